#include "remote_request.hpp"

namespace barynet {

RemoteRequest::RemoteRequest(DistributedSamples& samples, Index question_width)
    : samples_(samples),
      questions_(0, question_width),
      candidates_(0, samples.index().dimension()) {
  samples.invite_guests();
}

void RemoteRequest::exchange(const Answerer& answer) {
  const Index asked = questions_.rows();
  const Route route(samples_.communicator(), ranks_, sources_);
  const Matrix arrived = route.forward(std::move(questions_));
  std::vector<std::vector<Slot>> found(arrived.rows());
  answer(arrived, found);

  Route::Lists<double> replies;
  for (const std::vector<Slot>& slots : found) {
    const Index start = size_of(replies.items);
    for (const Slot slot : slots) {
      const bool owned = samples_.owns(slot);
      if (!owned && size_of(replies.items) > start) continue;
      const auto point = samples_.index().points().row(slot);
      replies.items.insert(replies.items.end(), {static_cast<double>(slots.size()),
                                                 owned ? samples_.communicator().rank() : -1.0,
                                                 static_cast<double>(slot)});
      replies.items.insert(replies.items.end(), point.begin(), point.end());
    }
    replies.end_row();
  }
  answers_ = route.backward(std::move(replies), asked);
}

Index RemoteRequest::longest_answer(Index question) const {
  const MatrixView rows(answers_.row(question), header + candidates_.columns());
  double longest = 0;
  for (Index i = 0; i < rows.rows(); ++i) longest = std::max(longest, rows(i, 0));
  return static_cast<Index>(longest);
}

void RemoteRequest::admit(Index question, Index limit,
                          const std::function<double(const double*)>& score,
                          std::vector<Shortlist::Entry>& guests) {
  const MatrixView rows(answers_.row(question), header + candidates_.columns());
  candidates_.resize_rows(0);
  for (Index i = 0; i < rows.rows(); ++i) candidates_.append(rows.row(i).subspan(header));
  shortlist_.restart(candidates_, limit);
  for (Index i = 0; i < rows.rows(); ++i) {
    const double* point = candidates_.row(i).data();
    if (rows(i, 1) < 0 || samples_.surroundings().known.contains(point)) continue;
    shortlist_.offer(score(point), static_cast<Slot>(i));
  }
  guests = shortlist_.finish();
  for (auto& guest : guests) {
    const Address address{static_cast<int>(rows(guest.slot, 1)),
                          static_cast<Slot>(rows(guest.slot, 2))};
    guest.slot = samples_.add_guest(address, candidates_.row(guest.slot));
  }
}

}  // namespace barynet
