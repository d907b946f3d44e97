#pragma once

#include <numeric>

#include "packets/packet_order.hpp"
#include "single_stages.hpp"

namespace barynet {

using Rows = std::span<std::uint32_t>;

/// Answers a group of neighbouring queries in packets, and recovers those that a lane cannot
/// certify.
template <int D>
class PacketStage {
 public:
  /// The kernels are in double precision, then single.
  PacketStage(Batch& batch, SolverStage& solver, SingleStages<D>& singles,
              NeighbourhoodEstimate<D>& estimate, std::array<PacketKernel*, 2> kernels)
      : batch_(batch), solver_(solver), singles_(singles), estimate_(estimate), kernels_(kernels) {}

  void begin_packets() {
    singles_.begin_group(Order::rejects);
    reestimated_ = false;
  }

  void end_packets() {
    if (!watches_vertices()) estimate_.make_round();
    estimate_.adapt();
    groups_in_double_ = std::max(0, groups_in_double_ - 1);
  }

  /// The queries in a packet.
  [[nodiscard]] Index packet_size() const { return kernels_[!in_double()]->lanes(); }

  /// The samples around this box, or null if there are too many.
  PacketKernel* gather_pool(const double* lower, const double* upper, double widening = 1) {
    PacketKernel* pool = kernels_[!in_double()];
    Neighbourhood neighbourhood = estimate_.neighbourhood();
    neighbourhood.radius *= widening;
    return pool->gather(lower, upper, neighbourhood) ? pool : nullptr;
  }

  /// Takes up to `largest_group` rows, and a pool around them or null. Returns whether that pool
  /// still stands.
  bool answer_rows(Rows rows, PacketKernel* pool) {
    assert(size_of(rows) <= largest_group && lost_.empty());
    if (size_of(rows) > packet_size()) arrange(rows);
    if (pool != nullptr) rows = answer_from_pool(*pool, rows);
    const bool stands = rows.empty() && lost_.empty();
    answer_in_packets(rows);
    if (!lost_.empty()) retry_lost_rows();
    singles_.finish();
    return stands;
  }

 private:
  // About five to ten times the samples, in any dimension.
  static constexpr double retry_widening = D <= 3 ? 2.2 : 1.5;
  // In radii. Halving a smaller box of queries hardly shrinks its pool.
  static constexpr double widest_unsplit = 4;
  static constexpr Index trial_rows = 3;  // The fewest whose median ignores one odd ball
  // Double precision halves the lanes, which pays once 5 of the last 80 need a search, or 9 in a
  // slab. Single precision is tried again after a spell that makes the wasted packet negligible.
  static constexpr double doubt_memory = 80;
  static constexpr std::array<double, 2> most_doubt = {5, 9};
  static constexpr int double_spell = 32;

  /// Beside the hull or a void, simplices are far larger than their neighbours.
  void retry_lost_rows() {
    Rows rows = lost_;
    const auto [lower, upper] = bounds_of_rows<D>(batch_.found->points.data(), rows);
    PacketKernel* pool =
        size_of(rows) >= D ? gather_pool(lower.data(), upper.data(), retry_widening) : nullptr;
    if (pool != nullptr) {
      is_retry_ = true;
      answer_from_pool(*pool, rows);
      is_retry_ = false;
    } else {
      for (const Index row : rows) singles_.answer_singly(row);
    }
    lost_.clear();
  }

  [[nodiscard]] bool in_double() const { return groups_in_double_ > 0; }
  [[nodiscard]] Stage stage() const {
    if (is_retry_) return Stage::wider_packets;
    if (estimate_.neighbourhood().is_stretched) return Stage::stretched_packets;
    return in_double() ? Stage::double_packets : Stage::packets;
  }
  /// Thin simplices show first as doubtful lanes.
  [[nodiscard]] bool watches_vertices() const {
    return in_double() || estimate_.neighbourhood().is_stretched;
  }

  void arrange(Rows rows) const {
    const Neighbourhood& neighbourhood = estimate_.neighbourhood();
    std::array<double, D * largest_group> places;
    for (Index i = 0; i < size_of(rows); ++i) {
      const double* x = batch_.query<D>(rows[i]);
      for (int k = 0; k < D; ++k) places[i * D + k] = x[k];
      for (int k = 0; k < D && neighbourhood.is_stretched; ++k) {
        places[i * D + k] = std::inner_product(x, x + D, neighbourhood.stretch[k].begin(), 0.0);
      }
    }
    arrange_in_packets({places.data(), size_of(rows), D}, rows, packet_size());
  }

  void answer_in_packets(Rows rows) {
    while (!rows.empty()) {
      const auto [lower, upper] = bounds_of_rows<D>(batch_.found->points.data(), rows);
      if (PacketKernel* pool = gather_pool(lower.data(), upper.data())) {
        rows = answer_from_pool(*pool, rows);
      } else if (size_of(rows) > most_lanes &&
                 squared_distance(lower.data(), upper.data(), D) >
                     std::pow(widest_unsplit * estimate_.radius(), 2)) {
        const Index half = first_half(size_of(rows), packet_size());
        answer_in_packets(rows.first(half));
        rows = rows.subspan(half);
      } else {
        rows = reestimate(rows, reestimated_ ? size_of(rows) : trial_rows);
      }
    }
  }

  /// Returns the rows left when the pool needs gathering again.
  Rows answer_from_pool(PacketKernel& lanes, Rows rows) {
    while (!rows.empty()) {
      const Rows packet = rows.first(std::min(lanes.lanes(), size_of(rows)));
      std::array<const double*, most_lanes> queries;
      for (Index lane = 0; lane < size_of(packet); ++lane) {
        queries[lane] = batch_.query<D>(packet[lane]);
      }
      if (!lanes.solve({queries.data(), packet.size()}, batch_.leave_out, answers_)) {
        if (!reestimated_ && !is_retry_) return reestimate(rows, trial_rows);
        for (const Index row : packet) singles_.answer_singly(row);
        rows = rows.subspan(packet.size());
        continue;
      }
      const auto verdicts = std::span(answers_.verdicts).first(packet.size());
      const Index doubtful = std::ranges::count(verdicts, Verdict::doubtful);
      doubt_ = (1 - static_cast<double>(lanes.lanes()) / doubt_memory) * doubt_ +
               static_cast<double>(doubtful);
      if (!in_double() && doubt_ > most_doubt[estimate_.neighbourhood().is_stretched] &&
          !is_retry_ && batch_.stages.uses(Stage::double_packets)) {
        groups_in_double_ = double_spell;
        doubt_ = 0;
        return rows;
      }
      const Index rejected = accept(packet);
      rows = rows.subspan(packet.size());
      if (2 * (rejected - doubtful) > size_of(packet) + 1 && !reestimated_ && !is_retry_)
        return reestimate(rows, trial_rows - 1);
    }
    return rows;
  }

  /// Records the certified lanes and searches for the rest, whose number it returns.
  Index accept(Rows packet) {
    answers_.copy_lanes<D>(packet, *batch_.found);
    if (!is_retry_) estimate_.observe_reaches(std::span(answers_.reach).first(packet.size()));
    Index rejected = 0;
    for (Index lane = 0; lane < size_of(packet); ++lane) {
      if (answers_.verdicts[lane] != Verdict::certified) {
        ++rejected;
        recover(packet[lane], lane);
      } else if (lane % 4 == 0 && watches_vertices()) {
        estimate_.observe_vertices(batch_.index, *batch_.found, packet[lane]);
      }
    }
    batch_.stages.count(stage(), size_of(packet) - rejected);
    return rejected;
  }

  /// Answers the first `count` rows singly, takes the radius from them, and returns the others.
  Rows reestimate(Rows rows, Index count) {
    count = std::min(count, size_of(rows));
    estimate_.forget_balls();
    for (const Index row : rows.first(count)) singles_.answer_singly(row);
    singles_.finish();
    estimate_.restart();
    reestimated_ = true;
    return rows.subspan(count);
  }

  void recover(std::uint32_t row, Index lane) {
    const auto intruders =
        std::span(answers_.intruders[lane]).first(answers_.intruder_counts[lane]);
    guess_.assign(batch_.found->slots_of(row).begin(), batch_.found->slots_of(row).end());
    guess_.insert(guess_.end(), intruders.begin(), intruders.end());
    if (answers_.verdicts[lane] == Verdict::doubtful) {
      solver_.answer(row, guess_);  // A small simplex, and not worth caching.
      return;
    }
    if (singles_.answer_from_cache(row, row + 1) > row) return;
    if (answers_.verdicts[lane] == Verdict::lost && !is_retry_ &&
        batch_.stages.uses(Stage::wider_packets) &&
        batch_.surroundings.extent.contains(batch_.query<D>(row))) {
      lost_.push_back(row);
    } else {
      singles_.search(row, guess_, !intruders.empty());
    }
  }

  Batch& batch_;
  SolverStage& solver_;
  SingleStages<D>& singles_;
  NeighbourhoodEstimate<D>& estimate_;
  std::array<PacketKernel*, 2> kernels_;
  PacketAnswers answers_{};
  std::vector<std::uint32_t> lost_;  // This group's rows that found no simplex
  std::vector<Slot> guess_;
  int groups_in_double_ = 0;
  double doubt_ = 0;          // A running count of doubtful lanes
  bool reestimated_ = false;  // In this group
  bool is_retry_ = false;
};

}  // namespace barynet
