#include "packet_finder.hpp"

#include <numeric>

#include "barynet/geometry/dimension.hpp"
#include "general_finder.hpp"
#include "neighbourhood_gauge.hpp"
#include "packet_order.hpp"
#include "simplex_cache.hpp"

namespace barynet {
namespace {

template <int D>
class PacketFinder final : public GeneralFinder {
 public:
  PacketFinder(const SampleIndex& index, const Surroundings& surroundings)
      : GeneralFinder(index, surroundings), cache_(index, surroundings.resolution) {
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
        is_sorted_ = false;
        singly_ = true;
        answer_in_order(start, end = rows);
        continue;
      }
      adjacent_ = is_sorted_ = true;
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
      answer_in_order(rows.front(), rows.back() + 1);
      singly_ = searched_inside_ * search_cost <= 2 * size_of(rows) || !gauge_.restart();
      return;
    }
    arrange(rows);
    regauged_ = false;
    answer_in_packets(rows);
    retry_lost_rows();
    if (!watches_vertices()) gauge_.make_round();
    gauge_.adapt();
    groups_in_double_ = std::max(0, groups_in_double_ - 1);
    singly_ = !leaves_out() && few_simplices(rows);
  }

  /// Beside the hull or a void, simplices are far larger than their neighbours.
  void retry_lost_rows() {
    Rows rows = lost_;
    Neighbourhood wider = gauge_.neighbourhood();
    wider.radius *= D <= 3 ? 2.2 : 1.5;
    PacketKernel& kernel = *kernels_[!in_double()];
    const auto [lower, upper] = bounds_of_rows<D>(found().points.data(), rows);
    if (size_of(rows) >= D && kernel.gather(lower.data(), upper.data(), wider)) {
      is_retry_ = true;
      answer_from_pool(kernel, rows);
      is_retry_ = false;
    } else {
      for (const Index row : rows) answer_singly(row);
    }
    lost_.clear();
  }

  [[nodiscard]] bool in_double() const { return groups_in_double_ > 0; }
  /// Thin simplices show first as doubtful lanes.
  [[nodiscard]] bool watches_vertices() const {
    return in_double() || gauge_.neighbourhood().is_stretched;
  }

  void arrange(Rows rows) const {
    const Neighbourhood& neighbourhood = gauge_.neighbourhood();
    std::array<std::array<double, D>, largest_group> places;
    for (Index i = 0; i < size_of(rows); ++i) {
      const double* x = found().points.data() + Index{rows[i]} * D;
      std::copy_n(x, D, places[i].begin());
      for (int k = 0; k < D && neighbourhood.is_stretched; ++k) {
        places[i][k] = std::inner_product(x, x + D, neighbourhood.stretch[k].begin(), 0.0);
      }
    }
    arrange_in_packets<D>(places.data(), rows, in_double() ? most_lanes / 2 : most_lanes);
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
      PacketKernel& kernel = *kernels_[!in_double()];
      const auto [lower, upper] = bounds_of_rows<D>(found().points.data(), rows);
      if (kernel.gather(lower.data(), upper.data(), gauge_.neighbourhood())) {
        rows = answer_from_pool(kernel, rows);
      } else if (size_of(rows) > 2 * most_lanes && squared_distance(lower.data(), upper.data(), D) >
                                                       16 * std::pow(gauge_.radius(), 2)) {
        const Index half = first_half(size_of(rows), most_lanes);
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
        if (!regauged_ && !is_retry_) return regauge(rows, 3);
        for (const Index row : packet) answer_singly(row);
        rows = rows.subspan(packet.size());
        continue;
      }
      const auto verdicts = std::span(answers_.verdicts).first(packet.size());
      const Index doubtful = std::ranges::count(verdicts, Verdict::doubtful);
      doubt_ = 0.9 * doubt_ + static_cast<double>(doubtful);
      if (!in_double() && doubt_ > (gauge_.neighbourhood().is_stretched ? 9 : 5) && !is_retry_) {
        groups_in_double_ = 32;
        doubt_ = 0;
        return rows;
      }
      const Index rejected = accept(packet);
      rows = rows.subspan(packet.size());
      if (2 * (rejected - doubtful) > size_of(packet) + 1 && !regauged_ && !is_retry_)
        return regauge(rows, 2);
    }
    return rows;
  }

  /// Records the certified lanes and searches for the rest, whose number it returns.
  Index accept(Rows packet) {
    Index rejected = 0;
    for (Index lane = 0; lane < size_of(packet); ++lane) {
      copy_lane(answers_, lane, packet[lane]);
      if (!is_retry_) gauge_.observe_reach(answers_.reach[lane]);
      if (answers_.verdicts[lane] != Verdict::certified) {
        ++rejected;
        recover(packet[lane], lane);
      } else if (lane % 4 == 0 && watches_vertices()) {
        observe_vertices(packet[lane]);
      }
    }
    return rejected;
  }

  /// Answers the first `count` rows singly, takes the radius from them, and returns the others.
  Rows regauge(Rows rows, Index count) {
    count = std::min(count, size_of(rows));
    gauge_.forget_balls();
    for (const Index row : rows.first(count)) answer_singly(row);
    gauge_.restart();
    regauged_ = true;
    return rows.subspan(count);
  }

  void recover(std::uint32_t row, Index lane) {
    const auto intruders =
        std::span(answers_.intruders[lane]).first(answers_.intruder_counts[lane]);
    guess_.assign(found().slots_of(row).begin(), found().slots_of(row).end());
    guess_.insert(guess_.end(), intruders.begin(), intruders.end());
    if (answers_.verdicts[lane] == Verdict::doubtful) {
      answer(row, guess_);  // A small simplex, and not worth caching.
      return;
    }
    if (uses_cache() && cache_.answer(found(), row, row + 1) > row) return;
    if (answers_.verdicts[lane] == Verdict::lost && !is_retry_ &&
        surroundings().extent.contains(found().points.row(row).data())) {
      lost_.push_back(row);
    } else {
      search(row, guess_, !intruders.empty());
    }
  }

  void observe_vertices(Index row) {
    for (const Slot vertex : found().slots_of(row)) {
      gauge_.observe_vertex(index().point(vertex), found().points.row(row).data());
    }
  }

  void answer_singly(Index row) { answer_in_order(row, row + 1); }

  void answer_in_order(Index first, Index last) {
    while ((first = uses_cache() ? cache_.answer(found(), first, last) : first) < last) {
      if (!answer_in_one_lane(first)) search(first, {}, false);
      ++first;
    }
  }

  /// Even with its other lanes idle, the kernel fills a gap in the cache faster than a search.
  bool answer_in_one_lane(Index row) {
    if (!(singly_ && uses_cache() && kernels_[0] && typical_ball_ > 0) || lane_failures_ > 8)
      return false;
    const double* query = found().points.row(row).data();
    if (!surroundings().extent.contains(query)) return false;
    if (!kernels_[0]->gather(query, query, {2.2 * typical_ball_}) ||
        !kernels_[0]->solve({&query, 1}, false, lone_answer_) ||
        lone_answer_.verdicts[0] != Verdict::certified) {
      lane_failures_ += 2;
      return false;
    }
    lane_failures_ = std::max(0.0, lane_failures_ - 1);
    copy_lane(lone_answer_, 0, row);
    cache_.insert(found().slots_of(row));
    observe_inside(lone_answer_.reach[0] / 1.5);
    return true;
  }

  void copy_lane(const PacketAnswers& answers, Index lane, Index row) {
    Slot* slots = &found().slots[row * (D + 1)];
    double* weights = &found().weights[row * (D + 1)];
    for (int k = 0; k <= D; ++k) {
      slots[k] = answers.vertices[k][lane];
      weights[k] = answers.weights[k][lane];
    }
  }

  /// A query that missed the cache lies in a ball of this radius.
  void observe_inside(double radius) {
    ++searched_inside_;
    gauge_.observe_ball(radius);
    typical_ball_ = typical_ball_ > 0
                        ? typical_ball_ * (0.9 + 0.1 * std::min(radius / typical_ball_, 3.0))
                        : radius;
    lane_failures_ = std::max(0.0, lane_failures_ - 0.25);
  }

  [[nodiscard]] bool uses_cache() const { return adjacent_ && !leaves_out(); }

  /// Starts from the guess and, unless that is a good one, from the last few faces.
  void search(Index row, std::span<const Slot> guess, bool is_good) {
    start_.assign(guess.begin(), guess.end());
    // In a grid's order, new simplices are met far apart: the nearest samples are a better start.
    if (is_sorted_ && !is_good) {
      start_.insert(start_.end(), recent_.begin(), recent_.end());
      if (guess.empty() && uses_cache()) cache_.append_last_vertices(start_);
    }
    const Search* answered = answer(row, start_);
    if (answered == nullptr || !adjacent_) return;
    for (const Slot vertex : answered->vertices) {
      std::erase(recent_, vertex);
      recent_.push_back(vertex);
    }
    if (size_of(recent_) > 2 * (D + 1)) recent_.erase(recent_.begin(), recent_.end() - 2 * (D + 1));
    if (uses_cache())
      cache_.insert(answered->vertices, answered->inside ? nullptr : answered->probe.normal());
    if (!answered->inside) return;

    const double* centre = answered->probe.centre();
    const double radius = std::sqrt(std::inner_product(centre, centre + D, centre, 0.0));
    // A query at a sample has no ball; its neighbours give the scale.
    observe_inside(answered->at_sample ? spacing_at(row) : radius);
    if (guess.empty() && size_of(answered->vertices) == D + 1) observe_vertices(row);
  }

  [[nodiscard]] double spacing_at(Index row) const {
    return std::sqrt(
        index().nearest(found().points.view().slice(row, 1), D + 1).squared_distances.back());
  }

  std::array<std::unique_ptr<PacketKernel>, 2> kernels_;  // Double precision, then single
  PacketAnswers answers_{};
  PacketAnswers lone_answer_{};
  double typical_ball_ = 0;
  double lane_failures_ = 0;  // A running count
  SimplexCache<D> cache_;
  NeighbourhoodGauge<D> gauge_;
  std::vector<Slot> recent_;         // The last few searches' vertices
  std::vector<std::uint32_t> lost_;  // This group's rows that found no simplex
  std::vector<Slot> guess_;
  std::vector<Slot> start_;
  Index searched_inside_ = 0;  // In this group
  int groups_in_double_ = 0;
  double doubt_ = 0;       // A running count of doubtful lanes
  bool singly_ = true;     // Packets did not pay in the last group
  bool regauged_ = false;  // In this group
  bool is_sorted_ = false;
  bool is_retry_ = false;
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
