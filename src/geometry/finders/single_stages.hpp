#pragma once

#include <numeric>

#include "descent_stage.hpp"
#include "packets/neighbourhood_estimate.hpp"
#include "simplex_cache.hpp"
#include "solver_stage.hpp"

namespace barynet {

/// How the coming queries follow each other. `rejects` are sorted ones that packets left.
enum class Order { scattered, grid, sorted, rejects };

/// Answers queries one at a time in low dimension: from the simplex cache if it can, else in one
/// lane of the SIMD kernel, else by a search that starts near the last.
template <int D>
class SingleStages {
 public:
  SingleStages(Batch& batch, SolverStage& solver, NeighbourhoodEstimate<D>& estimate,
               PacketKernel* kernel)
      : batch_(batch),
        solver_(solver),
        descent_(batch, solver),
        estimate_(estimate),
        kernel_(kernel),
        cache_(batch.index, batch.surroundings.resolution, batch.stages) {}

  void begin_group(Order order) {
    order_ = order;
    inside_misses_ = lone_lanes_ = descended_ = 0;
  }
  /// How many of this group's queries were inside the hull, but not in the cache.
  [[nodiscard]] Index inside_misses() const { return inside_misses_; }
  /// How many of those a lane answered.
  [[nodiscard]] Index lone_lanes() const { return lone_lanes_; }
  /// How many of the group went to a descent.
  [[nodiscard]] Index descended() const { return descended_; }

  /// Answers or defers rows from `first` on, and returns the first that it cannot, or `last`.
  Index answer_from_cache(Index first, Index last) {
    if (!uses_cache()) return first;
    const Index next = cache_.answer(*batch_.found, first, last);
    descent_.count_cache_hits(next - first);
    for (const Index row : cache_.provisional_rows()) batch_.defer(row);
    cache_.provisional_rows().clear();
    return next;
  }

  void answer_singly(Index row) { answer_in_order(row, row + 1); }

  void answer_in_order(Index first, Index last) {
    while ((first = answer_from_cache(first, last)) < last) {
      if (!answer_in_one_lane(first)) search(first, {}, false);
      for (++first; first < last && solver_.lies_in_void(first); ++first) batch_.defer(first);
    }
  }

  /// Answers the rows whose searches wait for each other.
  void finish() {
    for (const double radius : descent_.finish()) observe_inside(radius);
  }

  /// Starts from the guess and, unless that is a good one, from the last few faces.
  void search(Index row, std::span<const Slot> guess, bool is_good) {
    if (descent_.takes(row)) return void(++descended_);
    start_.assign(guess.begin(), guess.end());
    // In a grid's order, new simplices are met far apart: the nearest samples are a better start.
    if (order_ >= Order::sorted && !is_good) {
      start_.insert(start_.end(), recent_.begin(), recent_.end());
      if (guess.empty() && uses_cache()) cache_.append_last_vertices(start_);
    }
    const Index work = search_work();
    const Search* answered = solver_.answer(row, start_);
    if (D == 3) descent_.count_search(search_work() - work);
    if (answered == nullptr || order_ == Order::scattered) return;
    for (const Slot vertex : answered->vertices) {
      std::erase(recent_, vertex);
      recent_.push_back(vertex);
    }
    if (size_of(recent_) > 2 * (D + 1)) recent_.erase(recent_.begin(), recent_.end() - 2 * (D + 1));
    // A good guess comes from a small ball, which few other queries can share.
    if (uses_cache() && !is_good) cache_.insert(*answered, batch_.was_deferred(row));
    if (!answered->inside || batch_.was_deferred(row)) return;

    const double* centre = answered->probe.centre();
    const double radius = std::sqrt(std::inner_product(centre, centre + D, centre, 0.0));
    // A query at a sample has no ball; its neighbours give the scale.
    observe_inside(answered->at_sample ? spacing_at(row) : radius);
    if (guess.empty() && size_of(answered->vertices) == D + 1)
      estimate_.observe_vertices(batch_.index, *batch_.found, row);
  }

 private:
  // In typical radii: a ball's diameter, and a tenth more.
  static constexpr double lane_reach = 2.2;
  // A failure counts 2, a success −1 and any query inside −¼, so the lane rests while it fails
  // more than two times in five, and is tried again every eighth query.
  static constexpr double most_lane_failures = 8;

  /// Even with its other lanes idle, the kernel fills a gap in the cache faster than a search.
  bool answer_in_one_lane(Index row) {
    // Above four dimensions, too many samples would be gathered for one query. In two, such
    // queries go to a mesh.
    if (D == 2 || D > 4 || !batch_.stages.uses(Stage::single_lane)) return false;
    if (!(order_ != Order::rejects && uses_cache() && kernel_ && typical_ball_ > 0) ||
        lane_failures_ > most_lane_failures)
      return false;
    const double* query = batch_.query<D>(row);
    if (!batch_.surroundings.extent.contains(query)) return false;
    if (!kernel_->gather(query, query, {lane_reach * typical_ball_}) ||
        !kernel_->solve({&query, 1}, false, lone_answer_) ||
        lone_answer_.verdicts[0] != Verdict::certified) {
      lane_failures_ += 2;
      return false;
    }
    lane_failures_ = std::max(0.0, lane_failures_ - 1);
    ++lone_lanes_;
    batch_.stages.count(Stage::single_lane);
    lone_answer_.copy_lanes<D>(std::array{static_cast<std::uint32_t>(row)}, *batch_.found);
    cache_.insert(batch_.found->slots_of(row));
    observe_inside(lone_answer_.reach[0] / reach_in_radii);
    return true;
  }

  /// A query that missed the cache lies in a ball of this radius.
  void observe_inside(double radius) {
    ++inside_misses_;
    estimate_.observe_ball(radius);
    // A running mean of about ten, in which a ball beside the hull counts as three at most.
    typical_ball_ = typical_ball_ > 0
                        ? typical_ball_ * (0.9 + 0.1 * std::min(radius / typical_ball_, 3.0))
                        : radius;
    lane_failures_ = std::max(0.0, lane_failures_ - 0.25);
  }

  [[nodiscard]] bool uses_cache() const { return order_ != Order::scattered && !batch_.leave_out; }

  [[nodiscard]] double spacing_at(Index row) const {
    return std::sqrt(batch_.index.nearest(batch_.found->points.view().slice(row, 1), D + 1)
                         .squared_distances.back());
  }

  Batch& batch_;
  SolverStage& solver_;
  DescentStage descent_;
  NeighbourhoodEstimate<D>& estimate_;
  PacketKernel* kernel_;  // In double precision; null on a processor without SIMD
  SimplexCache<D> cache_;
  Order order_ = Order::scattered;
  Index inside_misses_ = 0;
  Index lone_lanes_ = 0;
  Index descended_ = 0;
  PacketAnswers lone_answer_{};
  double typical_ball_ = 0;
  double lane_failures_ = 0;  // A running count
  std::vector<Slot> recent_;  // The last few searches' vertices
  std::vector<Slot> start_;
};

}  // namespace barynet
