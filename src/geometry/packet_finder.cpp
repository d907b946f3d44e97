#include "packet_finder.hpp"

#include <numeric>

#include "barynet/geometry/dimension.hpp"
#include "general_finder.hpp"
#include "packet_order.hpp"
#include "simplex_cache.hpp"

namespace barynet {
namespace {

/// Predicts how far around a packet to gather, from the balls of the queries just before. It only
/// affects speed: too short a radius sends queries to the general solver.
class RadiusGauge {
 public:
  [[nodiscard]] double radius() const { return radius_; }

  void observe_reach(double reach) {
    // Unbounded and hull-side balls say little of the next one's size.
    const double share = std::min(std::max(reach / radius_, 0.25), 1.25);
    if (!(reach < 2 * radius_)) return;
    count_ += 1;
    sum_ += share;
    squares_ += share * share;
  }

  void adapt(double deviations) {
    if (count_ >= 16) {
      const double mean = sum_ / count_;
      const double deviation = std::sqrt(std::max(0.0, squares_ / count_ - mean * mean));
      const double wanted = mean + deviations * deviation + 0.02;
      radius_ *= wanted > 1 || wanted < 0.8 ? wanted : (1 + wanted) / 2;
      count_ = sum_ = squares_ = 0;
    }
  }

  void observe_ball(double radius) { recent_[seen_++ % recent_.size()] = radius; }
  void forget_balls() { seen_ = 0; }

  /// Starts again from the balls observed. False if there were none.
  bool restart() {
    const auto count = std::min(seen_, recent_.size());
    if (count == 0) return false;
    auto sorted = recent_;
    std::nth_element(sorted.begin(), sorted.begin() + count / 2, sorted.begin() + count);
    radius_ = 1.5 * sorted[count / 2];
    count_ = sum_ = squares_ = 0;
    return true;
  }

 private:
  double radius_ = 0;
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  std::array<double, 7> recent_{};
  std::size_t seen_ = 0;
};

template <int D>
class PacketFinder final : public GeneralFinder {
 public:
  PacketFinder(const SampleIndex& index, const Surroundings& surroundings)
      : GeneralFinder(index, surroundings) {
    for (const bool single : {false, true}) {
      kernels_[single] = make_packet_kernel(index, surroundings.extent, surroundings.known, single);
    }
  }

 private:
  using Rows = std::span<std::uint32_t>;
  // A search by the general solver costs about as much as this many lanes.
  static constexpr Index search_cost = 16;

  void answer_all(const OrderedQueries& queries, Index first) override {
    const Index rows = found().rows();
    for (Index start = 0, end = 0; start < rows; start = end) {
      end = std::min(rows, queries.group_end(first + start) - first);
      if (!queries.is_sorted()) {
        adjacent_ = rows >= 16;
        for (Index row = start; row < end; ++row) answer_singly(row);
        continue;
      }
      adjacent_ = true;
      std::array<std::uint32_t, largest_group> storage;
      const Rows group(storage.data(), end - start);
      std::iota(group.begin(), group.end(), start);
      answer_group(group);
    }
  }

  void answer_group(Rows rows) {
    searched_inside_ = 0;
    if (singly_ || !kernels_[0]) {
      gauge_.forget_balls();
      for (const Index row : rows) answer_singly(row);
      singly_ = searched_inside_ * search_cost <= 2 * size_of(rows) || !gauge_.restart();
      return;
    }
    arrange_in_packets<D>(found().points.data(), rows);
    regauged_ = false;
    answer_in_packets(rows);
    gauge_.adapt(D == 2 ? 2.9 : 2.6);
    groups_in_double_ = std::max(0, groups_in_double_ - 1);
    singly_ = !leaves_out() && few_simplices(rows);
  }

  [[nodiscard]] bool few_simplices(Rows rows) const {
    std::uint64_t seen = 0;
    for (Index i = 0; i < size_of(rows) && std::popcount(seen) * search_cost <= size_of(rows);
         ++i) {
      const Slot* slots = &found().slots[Index{rows[i]} * (D + 1)];
      seen |= std::uint64_t{1} << (mix(std::reduce(slots, slots + D + 1)) % 64);
    }
    return std::popcount(seen) * search_cost <= size_of(rows);
  }

  void answer_in_packets(Rows rows) {
    while (!rows.empty()) {
      PacketKernel& kernel = *kernels_[groups_in_double_ == 0];
      const auto [lower, upper] = bounds_of_rows<D>(found().points.data(), rows);
      if (kernel.gather(lower.data(), upper.data(), gauge_.radius())) {
        rows = answer_from_pool(kernel, rows);
      } else if (size_of(rows) > 2 * most_lanes && squared_distance(lower.data(), upper.data(), D) >
                                                       16 * std::pow(gauge_.radius(), 2)) {
        const Index half = first_half(size_of(rows));
        answer_in_packets(rows.first(half));
        rows = rows.subspan(half);
      } else {
        rows = regauge(rows, regauged_ ? size_of(rows) : 3);
      }
    }
  }

  /// Returns the rows left when the pool needs gathering again.
  Rows answer_from_pool(PacketKernel& kernel, Rows rows) {
    while (!rows.empty()) {
      const Rows packet = rows.first(std::min(kernel.lanes(), size_of(rows)));
      std::array<const double*, most_lanes> queries;
      for (Index lane = 0; lane < size_of(packet); ++lane) {
        queries[lane] = found().points.data() + Index{packet[lane]} * D;
      }
      if (!kernel.solve({queries.data(), packet.size()}, leaves_out(), answers_)) {
        if (!regauged_) return regauge(rows, 3);
        for (const Index row : packet) answer_singly(row);
        rows = rows.subspan(packet.size());
        continue;
      }
      const auto verdicts = std::span(answers_.verdicts).first(packet.size());
      const Index doubtful = std::ranges::count(verdicts, Verdict::doubtful);
      doubt_ = 0.9 * doubt_ + static_cast<double>(doubtful);
      if (groups_in_double_ == 0 && doubt_ > 5) {
        groups_in_double_ = 32;
        doubt_ = 0;
        return rows;
      }
      gauge_.forget_balls();
      const Index rejected = accept(packet);
      rows = rows.subspan(packet.size());
      if (2 * (rejected - doubtful) > size_of(packet) + 1 && !regauged_) return regauge(rows, 0);
    }
    return rows;
  }

  /// Records the certified lanes and searches for the rest, whose number it returns.
  Index accept(Rows packet) {
    Index rejected = 0;
    for (Index lane = 0; lane < size_of(packet); ++lane) {
      Slot* slots = &found().slots[Index{packet[lane]} * (D + 1)];
      double* weights = &found().weights[Index{packet[lane]} * (D + 1)];
      for (int k = 0; k <= D; ++k) {
        slots[k] = answers_.vertices[k][lane];
        weights[k] = answers_.weights[k][lane];
      }
      gauge_.observe_reach(answers_.reach[lane]);
      if (answers_.verdicts[lane] == Verdict::certified) continue;
      ++rejected;
      if (answers_.reach[lane] < 4 * gauge_.radius()) {
        search(packet[lane], {slots, D + 1});
      } else {
        answer_singly(packet[lane], {slots, D + 1});
      }
    }
    return rejected;
  }

  /// Answers the first `count` rows singly, takes the radius from them, and returns the others.
  Rows regauge(Rows rows, Index count) {
    count = std::min(count, size_of(rows));
    if (count > 0) gauge_.forget_balls();
    for (const Index row : rows.first(count)) answer_singly(row);
    gauge_.restart();
    regauged_ = true;
    return rows.subspan(count);
  }

  void answer_singly(Index row, std::span<const Slot> guess = {}) {
    SparseWeights& result = found();
    if (leaves_out() || !cache_.find(result.points.data() + row * D, &result.slots[row * (D + 1)],
                                     &result.weights[row * (D + 1)])) {
      search_near_last(row, guess);
    }
  }

  void search_near_last(Index row, std::span<const Slot> guess) {
    if (!adjacent_) recent_.clear();
    recent_.insert(recent_.end(), guess.begin(), guess.end());
    const Search* answered = search(row, recent_);
    if (answered == nullptr) return recent_.clear();
    // The last few faces' vertices make the next search's first working set.
    recent_.resize(recent_.size() - std::min(guess.size(), recent_.size()));
    for (const Slot vertex : answered->vertices) {
      std::erase(recent_, vertex);
      recent_.push_back(vertex);
    }
    if (size_of(recent_) > 2 * (D + 1)) recent_.erase(recent_.begin(), recent_.end() - 2 * (D + 1));
    if (size_of(answered->vertices) == D + 1 && !leaves_out() && adjacent_) {
      cache_.insert(index(), answered->vertices);
    }
  }

  const Search* search(Index row, std::span<const Slot> guess) {
    const Search* answered = answer(row, guess);
    if (answered != nullptr && answered->inside) {
      ++searched_inside_;
      const double* centre = answered->probe.centre();
      const double radius = std::sqrt(std::inner_product(centre, centre + D, centre, 0.0));
      // A query at a sample has no ball; its neighbours give the scale.
      gauge_.observe_ball(answered->at_sample ? spacing_at(row) : radius);
    }
    return answered;
  }

  [[nodiscard]] double spacing_at(Index row) const {
    if (!adjacent_) return 0;
    return std::sqrt(
        index().nearest(found().points.view().slice(row, 1), D + 1).squared_distances.back());
  }

  std::array<std::unique_ptr<PacketKernel>, 2> kernels_;  // Double precision, then single
  PacketAnswers answers_{};
  SimplexCache<D> cache_;
  RadiusGauge gauge_;
  std::vector<Slot> recent_;
  Index searched_inside_ = 0;  // In this group
  int groups_in_double_ = 0;
  double doubt_ = 0;       // A running count of doubtful lanes
  bool singly_ = true;     // Packets did not pay in the last group
  bool regauged_ = false;  // In this group
  bool adjacent_ = false;  // Each query lies near the one before
};

}  // namespace

std::unique_ptr<SimplexFinder> make_packet_finder(const SampleIndex& index,
                                                  const Surroundings& surroundings) {
  return with_dimension<2, most_packet_dimensions>(
      index.dimension(), [&]<int D>() -> std::unique_ptr<SimplexFinder> {
        if constexpr (D == any_dimension) {
          return nullptr;
        } else {
          return std::make_unique<PacketFinder<D>>(index, surroundings);
        }
      });
}

}  // namespace barynet
