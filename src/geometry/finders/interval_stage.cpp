#include <array>

#include "solver_stage.hpp"

namespace barynet {
namespace {

/// On a line, a table of buckets narrows the binary search to a few of the sorted samples.
class IntervalStage final : public Shortcuts {
 public:
  IntervalStage(Batch& batch, SolverStage& solver)
      : batch_(batch),
        solver_(solver),
        gaps_(batch.index.held() - 1),
        lowest_(*batch.index.point(0)),
        highest_(*batch.index.point(gaps_)),
        buckets_per_unit_(static_cast<double>(gaps_ >> 1) / (highest_ - lowest_)),
        first_gaps_(gaps_ / 2 + 3, 0) {
    for (Slot slot = 1; slot < gaps_; ++slot)
      ++first_gaps_[bucket_of(*batch.index.point(slot)) + 1];
    for (Index b = 1; b < size_of(first_gaps_); ++b) first_gaps_[b] += first_gaps_[b - 1];
  }

 private:
  // Searches run side by side without branches, so that their cache misses overlap.
  static constexpr Index block = 128;

  [[nodiscard]] Index bucket_of(double x) const {
    return static_cast<Index>((std::min(std::max(x, lowest_), highest_) - lowest_) *
                              buckets_per_unit_);
  }

  void answer_all(const OrderedQueries& /*queries*/, Index /*first*/) override {
    if (!batch_.stages.uses(Stage::intervals)) return solver_.answer_all();
    const double* x = batch_.index.points().data();
    for (Index first = 0; first < batch_.found->rows(); first += block) {
      const Index count = std::min(block, batch_.found->rows() - first);
      const double* queries = batch_.found->points.data() + first;
      std::array<Slot, block> gaps;
      for (Index i = 0; i < count; ++i) {
        gaps[i] = static_cast<Slot>(bucket_of(queries[i]));
        __builtin_prefetch(&first_gaps_[gaps[i]]);
      }
      Slot choices = 1;
      for (Index i = 0; i < count; ++i) {
        const Slot* range = &first_gaps_[gaps[i]];
        gaps[i] = range[0];
        choices = std::max(choices, range[1] - range[0] + 1);
        __builtin_prefetch(x + range[0]);
        __builtin_prefetch(x + range[1] + 1);
      }
      for (const Slot last = gaps_ - 1; choices > 1; choices -= choices / 2) {
        for (Index i = 0; i < count; ++i) {
          const Slot later = std::min(gaps[i] + choices / 2, last);
          gaps[i] += (later - gaps[i]) * static_cast<Slot>(x[later] <= queries[i]);
        }
      }
      for (Index i = 0; i < count; ++i) weigh(first + i, queries[i], gaps[i], x);
    }
  }

  void weigh(Index row, double query, Slot gap, const double* x) {
    const double nearest = std::min(std::max(query, batch_.surroundings.extent.lower[0]),
                                    batch_.surroundings.extent.upper[0]);
    if (batch_.leave_out || nearest < lowest_ || nearest > highest_) {
      solver_.answer(row, {});
      return;
    }
    batch_.stages.count(Stage::intervals);
    SparseWeights& result = *batch_.found;
    const double share = (nearest - x[gap]) / (x[gap + 1] - x[gap]);
    result.slots[2 * row] = gap;
    result.slots[2 * row + 1] = gap + 1;
    result.weights[2 * row] = 1 - share;
    result.weights[2 * row + 1] = share;
    if (std::abs(query - nearest) > batch_.surroundings.resolution.rounding[0]) {
      result.status[row] = Status::outside;
    }
  }

  Batch& batch_;
  SolverStage& solver_;
  Slot gaps_;
  double lowest_;
  double highest_;
  double buckets_per_unit_;
  Buffer<Slot> first_gaps_;  // The first gap that meets each bucket
};

}  // namespace

std::unique_ptr<Shortcuts> make_interval_stage(Batch& batch, SolverStage& solver) {
  return std::make_unique<IntervalStage>(batch, solver);
}

}  // namespace barynet
