#include "barynet/geometry/near_face.hpp"
#include "descent.hpp"
#include "space/rounding.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "descent/simplex_descent.cpp"
#include <hwy/foreach_target.h>

#include "lane_balls-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
Descent* new_descent(const SampleIndex& /*index*/, const Resolution& /*resolution*/) {
  return nullptr;
}
#else
namespace space {

/// The simplex method: a sample in the ball replaces the vertex that leaves the query in the
/// tetrahedron. The first vertices are stand-ins around the query, lifted so high that samples
/// replace them all unless it is outside the hull.
class SimplexDescent final : public Descent {
 public:
  SimplexDescent(const SampleIndex& index, const Resolution& resolution)
      : index_(index),
        shells_(index.shells().demand(index.tree())),
        rules_(resolution),
        balls_(index, outside_clearance(resolution.rounding)) {}

  const Outcome& answer(std::span<const Index> rows, SparseWeights& found, bool projects,
                        bool guesses) override {
    rows_ = rows;
    found_ = &found;
    projects_ = projects;
    guesses_ = guesses;
    outcome_.left.clear();
    outcome_.lost.clear();
    outcome_.radii.clear();
    outcome_.work = 0;
    for (int lane = 0; lane < lanes; ++lane) take_next(lane);
    while (busy_ != 0) {
      pivot();
      balls_.fit(open_);
      outcome_.work += cost_of_pivots;
      for (unsigned rest = busy_; rest != 0; rest &= rest - 1) examine(std::countr_zero(rest));
    }
    if (waiting_ > 0) weigh();
    for (Frontier<3>& frontier : frontiers_) outcome_.work += frontier.take_work();
    return outcome_;
  }

 private:
  using Verdict = Frontier<3>::Verdict;
  static constexpr double stand_in = LaneSimplices::stand_in;
  static constexpr std::array<std::array<double, 3>, 4> stand_ins{
      {{1.03, 0.91, 0.97}, {-0.93, 1.09, -1.01}, {0.99, -1.07, -0.89}, {-1.05, -0.95, 1.11}}};
  static constexpr int most_pivots = 256;       // Rounding may send a lane in circles.
  static constexpr Index cost_of_pivots = 150;  // In nanoseconds, for all lanes

  void take_next(int lane) {
    busy_ &= ~(1U << lane);
    if (rows_.empty()) return;
    busy_ |= 1U << lane;
    const double* query = &found_->points(open_.rows[lane] = rows_.front(), 0);
    rows_ = rows_.subspan(1);
    open_.queries.set(lane, query);
    for (int k = 0; k < 4; ++k) {
      for (int j = 0; j < 3; ++j) open_.corners[k].columns[j][lane] = query[j] + stand_ins[k][j];
    }
    for (Column& slots : open_.slots) slots[lane] = stand_in;
    joining_slots_[lane] = stand_in;
    pivots_[lane] = 0;
    is_tied_[lane] = false;
    frontiers_[lane].begin(index_, shells_, query);
    frontiers_[lane].add_samples(recent_);
  }

  HWY_NOINLINE void pivot() {
    const Point query = open_.queries.load(), joining = joining_.load();
    Offsets<V> from_query, from_joining;
    for (int k = 0; k < 4; ++k) {
      from_query[k] = minus(open_.corners[k].load(), query);
      from_joining[k] = minus(open_.corners[k].load(), joining);
    }
    const std::array<V, 4> weights = volumes_of(from_query), rates = volumes_of(from_joining);
    V weight = all(1.0), rate = all(0.0), leaving = all(-1.0);
    for (int k = 0; k < 4; ++k) {
      const auto is_first = hn::And(rates[k] > all(0.0), weights[k] * rate < weight * rates[k]);
      weight = hn::IfThenElse(is_first, weights[k], weight);
      rate = hn::IfThenElse(is_first, rates[k], rate);
      leaving = hn::IfThenElse(is_first, all(k), leaving);
    }
    const V slot = hn::LoadU(tag, joining_slots_.data());
    for (int k = 0; k < 4; ++k) {
      const auto leaves = hn::And(leaving == all(k), slot > all(stand_in));
      const auto replace = [&](Column& column, V by) HWY_ATTR {
        hn::StoreU(hn::IfThenElse(leaves, by, hn::LoadU(tag, column.data())), tag, column.data());
      };
      for (int j = 0; j < 3; ++j) replace(open_.corners[k].columns[j], joining[j]);
      replace(open_.slots[k], slot);
    }
  }

  /// Pivots among tied samples leave the frontier alone until they end.
  HWY_INLINE void examine(int lane) {
    const QueryBall<3> ball = balls_.of(lane);
    Slot deepest = 0;
    Verdict verdict = ball.error < infinity ? Verdict::empty : Verdict::doubtful;
    if (verdict == Verdict::empty && is_tied_[lane]) verdict = break_tie(lane, deepest);
    if (verdict == Verdict::empty) {
      is_tied_[lane] = false;
      verdict = frontiers_[lane].examine(ball, deepest);
      if (verdict == Verdict::empty) verdict = examine_edge(lane, ball, deepest);
    }
    if (verdict == Verdict::cut && ++pivots_[lane] < most_pivots) {
      joining_.set(lane, index_.points().data() + 3 * Index{deepest});
      joining_slots_[lane] = deepest;
      return;
    }
    recent_ = open_.vertices(lane);
    if (!balls_.parts(lane) && !open_.is_real(lane)) {
      outcome_.lost.push_back(open_.rows[lane]);
    } else if (verdict != Verdict::empty || !conclude(lane, ball)) {
      outcome_.left.push_back({open_.rows[lane], recent_});
    }
    take_next(lane);
  }

  /// For a ball that holds no sample by more than its error.
  HWY_NOINLINE Verdict examine_edge(int lane, const QueryBall<3>& ball, Slot& deepest) {
    frontiers_[lane].list_touching(ball, ball.error, touching_);
    if (balls_.parts(lane) || !open_.is_real(lane))
      return touching_.empty() ? Verdict::empty : Verdict::doubtful;
    const std::array<Slot, 4> vertices = open_.vertices(lane);
    const auto is_vertex = [&](Slot slot) { return std::ranges::count(vertices, slot) > 0; };
    if (std::ranges::all_of(touching_, is_vertex)) return Verdict::empty;
    ties_[lane].assign(index_, touching_);
    is_tied_[lane] = true;
    return break_tie(lane, deepest);
  }

  HWY_NOINLINE Verdict break_tie(int lane, Slot& deepest) {
    const auto [found, error] = balls_.judge(open_, lane, ties_[lane]);
    outcome_.work += ties_[lane].cost();
    deepest = found.slot;
    return found.power < -error  ? Verdict::cut
           : found.power > error ? Verdict::empty
                                 : Verdict::doubtful;
  }

  HWY_NOINLINE bool conclude(int lane, const QueryBall<3>& ball) {
    if (balls_.parts(lane)) {
      if (projects_ || guesses_) return false;
      found_->set(open_.rows[lane], std::span(recent_).first(1), std::array{1.0});
      found_->status[open_.rows[lane]] = Status::outside;
      return true;
    }
    const double* centre = ball.centre();
    const double squared_radius = std::inner_product(centre, centre + 3, centre, ball.depth);
    outcome_.radii.push_back(std::sqrt(std::max(squared_radius, 0.0)));
    if (guesses_) return false;
    for (int k = 0; k < 4; ++k) {
      settled_.corners[k].set(waiting_, index_.point(recent_[k]));
      settled_.slots[k][waiting_] = recent_[k];
    }
    settled_.queries.set(waiting_, &found_->points(open_.rows[lane], 0));
    settled_.rows[waiting_] = open_.rows[lane];
    if (++waiting_ == lanes) weigh();
    return true;
  }

  /// A sliver's weights need twice the precision.
  HWY_NOINLINE void weigh() {
    const Point query = settled_.queries.load();
    Offsets<Wide> offsets;
    Offsets<Size> sizes;
    for (int k = 0; k < 4; ++k) {
      for (int j = 0; j < 3; ++j) {
        offsets[k][j] = wide_difference(settled_.corners[k].load()[j], query[j]);
        sizes[k][j] = {hn::Abs(offsets[k][j].high)};
      }
    }
    const std::array<Wide, 4> wide = volumes_of(offsets);
    const std::array<Size, 4> terms = volumes_of(sizes);
    std::array<V, 4> volumes;
    for (int k = 0; k < 4; ++k) volumes[k] = wide[k].high + wide[k].low;
    const V total = (volumes[0] + volumes[1]) + (volumes[2] + volumes[3]);
    const V error = ((terms[0] + terms[1]) + (terms[2] + terms[3])).sum * all(wide_error);
    const V noise = hn::MulAdd(total, all(8 * RoundingRules::rounding), error);
    auto is_sure = error < total * all(weight_tolerance);
    std::array<Column, 5> weights;  // And the volume
    for (int k = 0; k < 4; ++k) {
      is_sure = hn::And(is_sure, volumes[k] > noise);
      hn::StoreU(volumes[k] / total, tag, weights[k].data());
    }
    hn::StoreU(total - error, tag, weights[4].data());
    for (int lane = 0; lane < waiting_; ++lane) {
      const std::array<Slot, 4> slots = settled_.vertices(lane);
      const RoundingRules::Corners corners{index_.point(slots[0]), index_.point(slots[1]),
                                           index_.point(slots[2]), index_.point(slots[3])};
      if ((bits_of(tag, is_sure) >> lane & 1) == 0 || rules_.is_flat(corners, weights[4][lane])) {
        outcome_.left.push_back({settled_.rows[lane], slots});
        continue;
      }
      found_->set(
          settled_.rows[lane], slots,
          std::array{weights[0][lane], weights[1][lane], weights[2][lane], weights[3][lane]});
    }
    waiting_ = 0;
  }

  const SampleIndex& index_;
  const ShellTree& shells_;
  RoundingRules rules_;
  LaneBalls balls_;
  SparseWeights* found_ = nullptr;
  bool projects_ = false, guesses_ = false;
  std::span<const Index> rows_;  // Still to begin
  Outcome outcome_;

  unsigned busy_ = 0;
  std::array<Frontier<3>, lanes> frontiers_;
  std::array<int, lanes> pivots_{};
  LaneSimplices open_;
  LanePoints<lanes> joining_;
  Column joining_slots_{};
  std::array<Ties, lanes> ties_;
  std::array<bool, lanes> is_tied_{};

  std::array<Slot, 4> recent_{};  // The last query's vertices
  std::vector<Slot> touching_;
  LaneSimplices settled_;
  int waiting_ = 0;  // To be weighed
};

}  // namespace space

Descent* new_descent(const SampleIndex& index, const Resolution& resolution) {
  return new space::SimplexDescent(index, resolution);
}
#endif

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(new_descent);

std::unique_ptr<Descent> Descent::make(const SampleIndex& index, const Resolution& resolution) {
  assert(index.dimension() == 3);
  return std::unique_ptr<Descent>(HWY_DYNAMIC_DISPATCH(new_descent)(index, resolution));
}

}  // namespace barynet
#endif
