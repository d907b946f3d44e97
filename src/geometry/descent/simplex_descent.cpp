#include "barynet/geometry/near_face.hpp"
#include "descent.hpp"
#include "space/rounding.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "descent/simplex_descent.cpp"
#include <hwy/foreach_target.h>

#include "frontier-inl.hpp"
#include "space/volumes-inl.hpp"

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
        clearance_(outside_clearance(resolution.rounding)) {}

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
      fit_balls();
      outcome_.work += cost_of_pivots;
      for (unsigned rest = busy_; rest != 0; rest &= rest - 1) examine(std::countr_zero(rest));
    }
    if (waiting_ > 0) weigh();
    for (Frontier<3>& frontier : frontiers_) outcome_.work += frontier.take_work();
    return outcome_;
  }

 private:
  using Verdict = Frontier<3>::Verdict;
  using Point = std::array<V, 3>;
  using Column = std::array<double, lanes>;
  static constexpr double stand_in = -1;  // For a slot
  // They stay for a query within about its inverse of the hull, or in a ball about this large.
  static constexpr double lift = 0x1p26;
  static constexpr std::array<std::array<double, 3>, 4> stand_ins{
      {{1.03, 0.91, 0.97}, {-0.93, 1.09, -1.01}, {0.99, -1.07, -0.89}, {-1.05, -0.95, 1.11}}};
  static constexpr int most_pivots = 256;       // Rounding may send a lane in circles.
  static constexpr Index cost_of_pivots = 150;  // In nanoseconds, for all lanes
  // A power's terms carry a few roundings each, and a centre a dozen before its rows magnify them.
  static constexpr double power_error = 0x1p-48;

  struct LaneSimplices {
    std::array<LanePoints<lanes>, 4> corners;
    std::array<Column, 4> slots{};
    LanePoints<lanes> queries;
    std::array<Index, lanes> rows{};

    [[nodiscard]] std::array<Slot, 4> vertices(int lane) const {
      std::array<Slot, 4> real;
      for (int k = 0; k < 4; ++k) real[k] = static_cast<Slot>(std::max(slots[k][lane], 0.0));
      return real;
    }
  };

  static HWY_INLINE V all(double x) { return hn::Set(tag, x); }
  static HWY_INLINE V dot(const Point& a, const Point& b) {
    return lane_dot<3>(a.data(), b.data());
  }
  static HWY_INLINE Point minus(const Point& a, const Point& b) {
    return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  }
  static HWY_INLINE Point cross(const Point& a, const Point& b) {
    return {hn::MulSub(a[1], b[2], a[2] * b[1]), hn::MulSub(a[2], b[0], a[0] * b[2]),
            hn::MulSub(a[0], b[1], a[1] * b[0])};
  }

  void take_next(int lane) {
    busy_ &= ~(1U << lane);
    if (rows_.empty()) return;
    busy_ |= 1U << lane;
    const double* query = &found_->points(open_.rows[lane] = rows_.front(), 0);
    rows_ = rows_.subspan(1);
    open_.queries.set(lane, query);
    double farthest = 0;
    for (int j = 0; j < 3; ++j) {
      const double gap =
          std::max(query[j] - index_.tree().lower(0)[j], index_.tree().upper(0)[j] - query[j]);
      farthest += gap * gap;
      for (int k = 0; k < 4; ++k) open_.corners[k].columns[j][lane] = query[j] + stand_ins[k][j];
    }
    farthest_[lane] = farthest;
    for (Column& slots : open_.slots) slots[lane] = stand_in;
    joining_slots_[lane] = stand_in;
    pivots_[lane] = 0;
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
    V weight = all(1), rate = all(0), leaving = all(-1);
    for (int k = 0; k < 4; ++k) {
      const auto is_first = hn::And(rates[k] > all(0), weights[k] * rate < weight * rates[k]);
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

  /// Each vertex gives an equation along its shortest edge to an earlier one. Two long edges to
  /// neighbours on a curve would nearly cancel.
  HWY_NOINLINE void fit_balls() {
    const Point query = open_.queries.load();
    const Point tilt{all(index_.tilt()[0]), all(index_.tilt()[1]), all(index_.tilt()[2])};
    std::array<Point, 4> corners;
    std::array<V, 4> lifts;
    for (int k = 0; k < 4; ++k) {
      corners[k] = open_.corners[k].load();
      lifts[k] = hn::IfThenElseZero(hn::LoadU(tag, open_.slots[k].data()) < all(0), all(lift));
    }
    std::array<Point, 3> edges;
    Point rises;
    V lengths = all(1);
    for (int k = 1; k < 4; ++k) {
      Point edge = minus(corners[k], corners[0]);
      V squared = dot(edge, edge), base = lifts[0];
      for (int i = 1; i < k; ++i) {
        const Point other = minus(corners[k], corners[i]);
        const auto is_shorter = dot(other, other) < squared;
        for (int j = 0; j < 3; ++j) edge[j] = hn::IfThenElse(is_shorter, other[j], edge[j]);
        base = hn::IfThenElse(is_shorter, lifts[i], base);
        squared = hn::Min(squared, dot(other, other));
      }
      const Point offset = minus(corners[k], query);
      const Point middle{hn::MulAdd(edge[0], all(-0.5), offset[0]),
                         hn::MulAdd(edge[1], all(-0.5), offset[1]),
                         hn::MulAdd(edge[2], all(-0.5), offset[2])};
      rises[k - 1] = hn::NegMulAdd(dot(tilt, edge), dot(tilt, middle), dot(edge, middle)) +
                     (lifts[k] - base) * all(0.5);
      edges[k - 1] = edge;
      lengths = lengths * squared;
    }
    const Point a = cross(edges[1], edges[2]), b = cross(edges[2], edges[0]),
                c = cross(edges[0], edges[1]);
    const V inverse = all(1) / dot(edges[0], a);
    Point centre;
    for (int j = 0; j < 3; ++j) {
      centre[j] = dot(rises, {a[j], b[j], c[j]}) * inverse;
      hn::StoreU(centre[j], tag, centres_.columns[j].data());
    }
    const Point first = minus(corners[0], query);
    const V depth = hn::NegMulAdd(all(2), dot(centre, first), height_of(first, tilt)) + lifts[0];
    const V away = hn::Sqrt(dot(centre, centre));
    // No sample on the ball is farther from the query.
    const V span = hn::Min(away + hn::Sqrt(hn::MulAdd(away, away, hn::Abs(depth))),
                           hn::Sqrt(hn::LoadU(tag, farthest_.data())));
    const V magnified = hn::Sqrt(lengths) * hn::Abs(inverse);
    // Samples that this ball spares are all clearly behind a plane through the query.
    const V parting =
        hn::MulAdd(away, all(2 * clearance_), hn::LoadU(tag, farthest_.data()) * all(1.001));
    outside_ = bits_of(tag, depth > parting);
    hn::StoreU(hn::Min(depth, parting), tag, depths_.data());
    hn::StoreU(all(power_error) * magnified * span * (span + away), tag, errors_.data());
  }

  HWY_INLINE void examine(int lane) {
    QueryBall<3> ball{{}, depths_[lane], errors_[lane], errors_[lane]};
    for (int j = 0; j < 3; ++j) ball.middle[j] = centres_.columns[j][lane];
    Slot deepest = 0;
    const Verdict verdict =
        ball.error < infinity ? frontiers_[lane].examine(ball, deepest) : Verdict::too_wide;
    if (verdict == Verdict::cut && ++pivots_[lane] < most_pivots) {
      joining_.set(lane, index_.points().data() + 3 * Index{deepest});
      joining_slots_[lane] = deepest;
      return;
    }
    recent_ = open_.vertices(lane);
    const auto is_real = [&](const Column& slots) { return slots[lane] > stand_in; };
    if ((outside_ >> lane & 1) == 0 && !std::ranges::all_of(open_.slots, is_real)) {
      outcome_.lost.push_back(open_.rows[lane]);
    } else if (verdict != Verdict::empty || !conclude(lane, ball)) {
      outcome_.left.push_back({open_.rows[lane], recent_});
    }
    take_next(lane);
  }

  HWY_NOINLINE bool conclude(int lane, const QueryBall<3>& ball) {
    frontiers_[lane].list_touching(ball, ball.error, touching_);
    if ((outside_ >> lane & 1) != 0) {
      if (projects_ || guesses_ || !touching_.empty()) return false;
      found_->set(open_.rows[lane], std::span(recent_).first(1), std::array{1.0});
      found_->status[open_.rows[lane]] = Status::outside;
      return true;
    }
    const double* centre = ball.centre();
    const double squared_radius = std::inner_product(centre, centre + 3, centre, ball.depth);
    outcome_.radii.push_back(std::sqrt(std::max(squared_radius, 0.0)));
    if (guesses_ || !std::ranges::is_permutation(touching_, recent_)) return false;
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
  double clearance_;
  SparseWeights* found_ = nullptr;
  bool projects_ = false, guesses_ = false;
  std::span<const Index> rows_;  // Still to begin
  Outcome outcome_;

  unsigned busy_ = 0;
  unsigned outside_ = 0;  // The lanes whose balls would show that, if empty
  std::array<Frontier<3>, lanes> frontiers_;
  std::array<int, lanes> pivots_{};
  LaneSimplices open_;
  Column farthest_{};  // Squared, from each query to the samples' box
  LanePoints<lanes> joining_;
  Column joining_slots_{};
  LanePoints<lanes> centres_;
  Column depths_{}, errors_{};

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
