#include "lent_samples.hpp"

#include "barynet/geometry/nearest_within.hpp"
#include "barynet/geometry/shortlist.hpp"

namespace barynet {
namespace {

/// Lowers each reach to that of its list, if that is full.
void tighten(const Neighbours& lists, Index count, std::span<double> reach) {
  for (Index i = 0; i < size_of(reach) && lists.width == count; ++i)
    reach[i] = std::min(reach[i], lists.distances_of(i).back());
}

/// The nearest `count` of each two lists, which have no sample in common.
Neighbours merged(MatrixView points, const Neighbours& one, const Neighbours& other, Index rows,
                  Index count) {
  Neighbours all{count, Buffer<Slot>(rows * count), Buffer<double>(rows * count)};
  for (Index i = 0; i < rows; ++i) {
    const auto entry = [&](const Neighbours& lists, Index k) {
      const Index at = i * lists.width + k;
      return k < lists.width ? Shortlist::Entry{lists.squared_distances[at], lists.slots[at]}
                             : Shortlist::Entry{infinity, 0};
    };
    for (Index k = 0, taken = 0; k < count; ++k) {
      const auto first = entry(one, taken), second = entry(other, k - taken);
      const bool is_first = second.score == infinity ||
                            (first.score < infinity && Shortlist::before(points, first, second));
      all.slots[i * count + k] = is_first ? first.slot : second.slot;
      all.squared_distances[i * count + k] = is_first ? first.score : second.score;
      taken += is_first ? 1 : 0;
    }
  }
  return all;
}

}  // namespace

Neighbours LentSamples::nearest(MatrixView places, Index count) {
  const SampleIndex& index = samples_.index();
  count = std::min(count, samples_.total_points());
  std::vector<double> reach(places.rows(), infinity);
  if (samples_.is_whole()) return nearest_within(index, places, count, reach);

  Neighbours borrowed = nearest_borrowed(places, count, reach);
  tighten(borrowed, count, reach);
  const Neighbours held = nearest_within(index, places, count, reach);
  Neighbours all = merged(index.points(), held, borrowed, places.rows(), count);
  tighten(all, count, reach);
  if (!borrow(places, count, reach)) return all;
  return merged(index.points(), held, nearest_borrowed(places, count, reach), places.rows(), count);
}

Neighbours LentSamples::nearest_borrowed(MatrixView places, Index count,
                                         std::span<const double> reach) const {
  if (!index_) return {};
  Neighbours lists = nearest_within(*index_, places, count, reach);
  for (Slot& slot : lists.slots) slot = borrowed_[index_->tree().rows[slot]];
  return lists;
}

/// Returns whether any sample came. Collective.
bool LentSamples::borrow(MatrixView places, Index count, std::span<const double> reach) {
  const Communicator& communicator = samples_.communicator();
  const Region& known = samples_.surroundings().known;
  const Index d = samples_.index().dimension();
  samples_.invite_guests();
  std::vector<int> ranks;
  std::vector<std::uint32_t> sources;
  Matrix questions(places.rows(), d + 1);  // A place and its reach
  for (Index i = 0; i < places.rows(); ++i) {
    const double* place = places.row(i).data();
    std::copy_n(place, d, questions.row(i).begin());
    questions(i, d) = reach[i];
    const double squared = reach[i] * (1 + 4 * distance_rounding);
    if (reach[i] < infinity && known.contains(place, std::sqrt(1.001 * squared))) continue;
    samples_.owned_boxes().for_each_rank(
        [&](const double* lower, const double* upper) {
          return squared_gap(place, lower, upper, d) <= squared;
        },
        [&](int rank) {
          if (rank == communicator.rank()) return;
          ranks.push_back(rank);
          sources.push_back(static_cast<std::uint32_t>(i));
        });
  }
  const Route route(communicator, ranks, sources);
  const ByRank<double> loans =
      lend(route.forward(std::move(questions)), route.arrivals_by_rank(), count);
  const ByRank<double> arrived = communicator.exchange<double>(loans.items, loans.counts);
  const std::size_t before = borrowed_.size();
  const double* loan = arrived.items.data();
  for (int rank = 0; rank < communicator.size(); ++rank) {
    for (const double* end = loan + arrived.counts[rank]; loan < end; loan += d + 1) {
      if (!known.contains(loan))
        borrowed_.push_back(
            samples_.add_guest({rank, static_cast<Slot>(loan[d])}, {loan, loan + d}));
    }
  }
  if (borrowed_.size() == before) return false;
  index_.emplace(select_rows(samples_.index().points(), borrowed_));
  return true;
}

/// For each rank, the owned samples that it lacks: a point, then its slot.
ByRank<double> LentSamples::lend(MatrixView questions, std::span<const Index> counts, Index count) {
  const SampleIndex& index = samples_.index();
  const Index d = index.dimension();
  Matrix places(questions.rows(), d);
  std::vector<double> reach(questions.rows());
  for (Index i = 0; i < questions.rows(); ++i) {
    std::copy_n(questions.row(i).begin(), d, places.row(i).begin());
    reach[i] = questions(i, d);
  }
  const Neighbours lists = nearest_within(index, places, count, reach);
  ByRank<double> loans;
  for (Index rank = 0, at = 0; rank < size_of(counts); ++rank) {
    const Index before = size_of(loans.items);
    std::array<Slot, 256> recent;  // Spares most look-ups in the set
    recent.fill(~Slot{0});
    for (const Index end = at + counts[rank] * lists.width; at < end; ++at) {
      const Slot slot = lists.slots[at];
      const double squared = lists.squared_distances[at];
      if (squared == infinity || squared > reach[at / lists.width] ||
          std::exchange(recent[slot % recent.size()], slot) == slot || !samples_.owns(slot) ||
          !lent_.insert(static_cast<std::uint64_t>(rank) << 32 | slot).second)
        continue;
      loans.items.insert(loans.items.end(), index.point(slot), index.point(slot) + d);
      loans.items.push_back(slot);
    }
    loans.counts.push_back(size_of(loans.items) - before);
  }
  return loans;
}

}  // namespace barynet
