#pragma once

#include <functional>
#include <span>
#include <vector>

#include "barynet/geometry/shortlist.hpp"
#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// One round of asking other ranks for samples: each question is a row of doubles, and each rank
/// that gets it answers with some of its slots.
class RemoteRequest {
 public:
  using Answerer = std::function<void(MatrixView questions, std::span<std::vector<Slot>> found)>;

  RemoteRequest(DistributedSamples& samples, Index question_width);

  /// Puts a question to the other ranks whose samples' boxes pass `test(lower, upper)`. Questions
  /// are numbered from 0.
  template <class Test>
  void ask(std::span<const double> question, const Test& test) {
    samples_.owned_boxes().for_each_rank(test, [&](int rank) {
      if (rank == samples_.communicator().rank()) return;
      ranks_.push_back(rank);
      sources_.push_back(static_cast<std::uint32_t>(questions_.rows()));
    });
    questions_.append(question);
  }

  /// Collective.
  void exchange(const Answerer& answer);

  /// The longest list that any rank found for this question.
  [[nodiscard]] Index longest_answer(Index question) const;

  /// Of the answering samples that this rank does not hold, makes guests of up to `limit` with the
  /// lowest `score(point)`, and sets `guests` to them.
  void admit(Index question, Index limit, const std::function<double(const double*)>& score,
             std::vector<Shortlist::Entry>& guests);

 private:
  // An answering row: the list's length, the owner's rank and slot, then the point. An unowned
  // sample is left to its owner, and sends only its list's length.
  static constexpr Index header = 3;

  DistributedSamples& samples_;
  Matrix questions_;
  std::vector<int> ranks_;
  std::vector<std::uint32_t> sources_;
  Route::Lists<double> answers_;
  Matrix candidates_;
  Shortlist shortlist_;
};

}  // namespace barynet
