#include "lent_samples.hpp"

#include "barynet/geometry/near_face.hpp"
#include "barynet/geometry/nearest_within.hpp"
#include "barynet/geometry/shortlist.hpp"

namespace barynet {
namespace {

/// On one rank, for one box. A longer list costs more than asking for each of a group's queries.
constexpr Index most_contenders = 4096;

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
  const Index d = places.columns();
  Matrix balls(places.rows(), d + 1);
  for (Index i = 0; i < places.rows(); ++i) {
    std::ranges::copy(places.row(i), balls.row(i).begin());
    balls(i, d) = reach[i];
  }
  const Route route = route_to_lenders(balls);
  balls = route.forward(std::move(balls));
  Matrix asked(balls.rows(), d);
  std::vector<double> asked_reach(balls.rows());
  for (Index i = 0; i < balls.rows(); ++i) {
    std::copy_n(balls.row(i).begin(), d, asked.row(i).begin());
    asked_reach[i] = balls(i, d);
  }
  const Neighbours lists = nearest_within(samples_.index(), asked, count, asked_reach);
  std::vector<Slot> within;
  return exchange_loans(route, [&](Index i) -> std::span<const Slot> {
    within.clear();
    for (Index k = 0; k < lists.width; ++k) {
      const double squared = lists.distances_of(i)[k];
      if (squared < infinity && squared <= asked_reach[i]) within.push_back(lists.of(i)[k]);
    }
    return within;
  });
}

LentSamples::Cover LentSamples::cover(std::span<const Box> boxes, Index count) {
  const SampleIndex& index = samples_.index();
  const Index d = index.dimension();
  const Index each = Index{1} << d;
  Matrix corners(size_of(boxes) * each, d);
  for (Index i = 0; i < corners.rows(); ++i) {
    const auto& [lower, upper] = boxes[i / each];
    for (Index j = 0; j < d; ++j) corners(i, j) = (i >> j & 1) != 0 ? upper[j] : lower[j];
  }
  const Neighbours rivals = nearest(corners, count);
  Matrix contests(size_of(boxes), (2 + each * rivals.width) * d);
  Matrix balls(size_of(boxes), d + 1);
  for (Index i = 0; i < size_of(boxes); ++i) {
    const auto& [lower, upper] = boxes[i];
    auto next = std::ranges::copy(upper, std::ranges::copy(lower, contests.row(i).begin()).out).out;
    double least = infinity;
    for (Index corner = i * each; corner < (i + 1) * each; ++corner) {
      for (const Slot slot : rivals.of(corner)) next = std::copy_n(index.point(slot), d, next);
      least = std::min(least, rivals.distances_of(corner).back());
    }
    // A sample that counts is no farther from its place in the box than any corner's rivals are.
    const double diagonal = std::sqrt(squared_distance(lower.data(), upper.data(), d));
    for (Index j = 0; j < d; ++j) balls(i, j) = (lower[j] + upper[j]) / 2;
    balls(i, d) = 1.001 * std::pow(std::sqrt(least) + 1.5 * diagonal, 2);
  }
  std::vector<Slot> listed;
  const auto list = [&](std::span<const double> contest) {
    const bool is_whole = list_contenders(index, {contest, d}, most_contenders, listed);
    if (!is_whole) listed.clear();
    return is_whole;
  };
  const Route route = route_to_lenders(balls);
  const Matrix asked = route.forward(Matrix(contests));
  std::vector<std::uint8_t> complete(asked.rows());
  exchange_loans(route, [&](Index i) -> std::span<const Slot> {
    complete[i] = list(asked.row(i)) ? 1 : 0;
    return listed;
  });

  Cover found{borrowed_, std::vector<bool>(boxes.size(), true)};
  for (Index k = 0; const std::uint8_t is_whole : route.collect<std::uint8_t>(complete)) {
    if (const Index box = route.sources()[k++]; is_whole == 0) found.is_whole[box] = false;
  }
  std::vector<bool> is_listed(index.held());
  for (Index i = 0; i < contests.rows(); ++i) {
    if (!found.is_whole[i] || !(found.is_whole[i] = list(contests.row(i)))) continue;
    for (const Slot slot : listed) {
      if (!is_listed[slot]) found.slots.push_back(slot);
      is_listed[slot] = true;
    }
  }
  return found;
}

/// Each ball is a centre and a squared radius. It goes to the other ranks that may have a sample in
/// it which this one lacks. Collective.
Route LentSamples::route_to_lenders(MatrixView balls) const {
  const Communicator& communicator = samples_.communicator();
  const Index d = balls.columns() - 1;
  std::vector<int> ranks;
  std::vector<std::uint32_t> sources;
  for (Index i = 0; i < balls.rows(); ++i) {
    const double* centre = balls.row(i).data();
    const double squared = centre[d] * (1 + 4 * distance_rounding);
    if (squared < infinity &&
        samples_.surroundings().known.contains(centre, std::sqrt(1.001 * squared)))
      continue;
    samples_.owned_boxes().for_each_rank(
        [&](const double* lower, const double* upper) {
          return squared_gap(centre, lower, upper, d) <= squared;
        },
        [&](int rank) {
          if (rank == communicator.rank()) return;
          ranks.push_back(rank);
          sources.push_back(static_cast<std::uint32_t>(i));
        });
  }
  return {communicator, ranks, sources};
}

/// Lends each rank the owned samples that its questions need and that it lacks. Returns whether any
/// came here. Collective.
bool LentSamples::exchange_loans(const Route& route, const Lister& needed) {
  const Communicator& communicator = samples_.communicator();
  const SampleIndex& index = samples_.index();
  const Index d = index.dimension();
  samples_.invite_guests();
  ByRank<double> loans;  // A point, then its slot
  for (Index rank = 0, question = 0; rank < communicator.size(); ++rank) {
    const Index before = size_of(loans.items);
    std::array<Slot, 1024> recent;  // Spares most look-ups in the set
    recent.fill(~Slot{0});
    for (const Index end = question + route.arrivals_by_rank()[rank]; question < end; ++question) {
      for (const Slot slot : needed(question)) {
        if (std::exchange(recent[slot % recent.size()], slot) == slot || !samples_.owns(slot) ||
            !lent_.insert(static_cast<std::uint64_t>(rank) << 32 | slot).second)
          continue;
        loans.items.insert(loans.items.end(), index.point(slot), index.point(slot) + d);
        loans.items.push_back(slot);
      }
    }
    loans.counts.push_back(size_of(loans.items) - before);
  }
  const ByRank<double> arrived = communicator.exchange<double>(loans.items, loans.counts);
  const std::size_t before = borrowed_.size();
  const double* loan = arrived.items.data();
  for (int rank = 0; rank < communicator.size(); ++rank) {
    for (const double* end = loan + arrived.counts[rank]; loan < end; loan += d + 1) {
      if (!samples_.surroundings().known.contains(loan))
        borrowed_.push_back(
            samples_.add_guest({rank, static_cast<Slot>(loan[d])}, {loan, loan + d}));
    }
  }
  if (borrowed_.size() == before) return false;
  index_.emplace(select_rows(index.points(), borrowed_));
  return true;
}

}  // namespace barynet
