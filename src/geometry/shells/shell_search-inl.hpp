// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_SHELL_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_SHELL_SEARCH_INL
#undef BARYNET_SHELL_SEARCH_INL
#else
#define BARYNET_SHELL_SEARCH_INL
#endif

#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/probe.hpp"
#include "barynet/geometry/shortlist.hpp"
#include "index/load_points-inl.hpp"
#include "shell_tree.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Bounds on functions over a vector of one family's shells or, with `OneShell`, on a vector of
/// functions over the first of them.
template <int D, bool OneShell = false>
class ShellLanes {
 public:
  using Tag = hn::CappedTag<double, ShellTree::fan>;
  using V = hn::Vec<Tag>;
  static constexpr Tag tag{};
  static constexpr Index lanes = hn::MaxLanes(Tag());
  static constexpr Index room = D == any_dimension ? ShellTree::most_dimensions : D;

  /// Functions are of t = x − origin.
  template <class Number>
  HWY_INLINE ShellLanes(const double* rows, Dimension<D> d, const Number* origin)
      : rows_(rows), d_(d), radius_(row(at().radius())), farthest_(radius_) {
    for (Index j = 0; j < d_; ++j) {
      middle_[j] = row(at().middle(j)) - all(origin[j]);
      farthest_ = farthest_ + hn::Abs(middle_[j]);
    }
  }

  /// No sample's height along this unit vector is greater.
  template <class Number>
  HWY_INLINE V most_height(const Number* normal) const {
    V height = rounding() * farthest_, bend = hn::Zero(tag);
    for (Index k = 0; k < d_; ++k) {
      V slope = hn::Zero(tag);
      for (Index j = 0; j < d_; ++j)
        slope = hn::MulAdd(row(at().axis(k, j)), all(normal[j]), slope);
      height = hn::MulAdd(middle_[k], all(normal[k]), height) +
               hn::Max(slope * row(at().lower(k)), slope * row(at().upper(k)));
      bend = hn::MulAdd(slope, row(at().bend(k)), bend);
    }
    return hn::MulAdd(hn::Max(bend, hn::Zero(tag)), radius_ * radius_, height);
  }

  /// No sample's distance from the span of these orthonormal or zero axes is greater.
  HWY_INLINE V most_height_across(const double* axes, Index count) const {
    V squared = hn::Zero(tag);
    for (Index j = 0; j < d_; ++j) squared = hn::MulAdd(middle_[j], middle_[j], squared);
    squared = squared * all(1 + 0x1p-40);  // For the roundings of what cancels
    for (Index k = 0; k < count; ++k) {
      V along = hn::Zero(tag);
      for (Index j = 0; j < d_; ++j) along = hn::MulAdd(middle_[j], all(axes[k * d_ + j]), along);
      squared = hn::NegMulAdd(along, along, squared);
    }
    return hn::Sqrt(hn::Max(squared, hn::Zero(tag))) + radius_;
  }

  /// No sample's power is less. With u along the axes and g = u − bend·|u|², it is a constant plus
  /// Σ slope·g + curvature·|u|², in which each axis takes its own worst.
  template <class Ball>
  HWY_INLINE V least_power(const Ball& probe, const double* tilt) const {
    V tilted = hn::Zero(tag);
    for (Index j = 0; j < d_; ++j) tilted = hn::MulAdd(middle_[j], all(tilt[j]), tilted);
    V power = hn::NegMulAdd(tilted, tilted, all(-probe.band()));
    V gradient[room], slopes[room];  // Halved
    double centre_size = 0;
    for (Index j = 0; j < d_; ++j) {
      const V outward = hn::MulSub(middle_[j], all(probe.square()), all(probe.centre()[j]));
      power = hn::MulAdd(middle_[j], outward - all(probe.centre()[j]), power);
      gradient[j] = hn::NegMulAdd(tilted, all(tilt[j]), outward);
      centre_size += std::abs(probe.centre()[j]);
    }
    V curvature = all(probe.square() - tilt_squared_norm);
    for (Index k = 0; k < d_; ++k) {
      V slope = hn::Zero(tag);
      for (Index j = 0; j < d_; ++j) slope = hn::MulAdd(row(at().axis(k, j)), gradient[j], slope);
      slopes[k] = slope;
      curvature = hn::MulAdd(slope + slope, row(at().bend(k)), curvature);
    }
    power = hn::MulAdd(hn::Min(curvature, hn::Zero(tag)), radius_ * radius_, power);
    curvature = hn::Max(curvature, all(least_curvature));
    const V inverse = all(-1) / curvature;
    for (Index k = 0; k < d_; ++k) {
      const auto is_flat = row(at().bend(k)) == hn::Zero(tag);
      const V best = slopes[k] * hn::IfThenElse(is_flat, inverse, all(-1 / least_curvature));
      const V u = hn::Min(hn::Max(best, row(at().lower(k))), row(at().upper(k)));
      power = hn::MulAdd(
          u, hn::MulAdd(hn::IfThenElseZero(is_flat, curvature), u, slopes[k] + slopes[k]), power);
    }
    return hn::NegMulAdd(rounding() * farthest_, farthest_ + all(2 * centre_size), power);
  }

  /// No sample's squared distance to the point is less.
  HWY_INLINE V least_squared_distance(const double* point) const {
    V squared = hn::Zero(tag);
    for (Index j = 0; j < d_; ++j) {
      const V apart = row(at().middle(j)) - all(point[j]);
      squared = hn::MulAdd(apart, apart, squared);
    }
    const V gap = hn::MulSub(hn::Sqrt(squared), all(1 - distance_rounding), radius_);
    return hn::IfThenElseZero(gap > hn::Zero(tag), gap * gap);
  }

  static HWY_INLINE V all(double x) { return hn::Set(tag, x); }
  static HWY_INLINE V all(V x) { return x; }

 private:
  static constexpr double least_curvature = 0x1p-200;  // As good as none, but it has an inverse.

  [[nodiscard]] ShellTree::Layout at() const { return {d_}; }
  HWY_INLINE V row(Index number) const {
    const double* first = rows_ + number * ShellTree::fan;
    return OneShell ? all(*first) : hn::LoadU(tag, first);
  }
  /// A sum of d products, here or in the probe, errs by d + 2 roundings of its terms.
  HWY_INLINE V rounding() const { return all(0x1p-52 * static_cast<double>(d_ + 2)); }

  const double* rows_;
  Dimension<D> d_;
  V radius_;
  V farthest_;  // Bounds |t|
  V middle_[room];
};

/// As `search_tree`. `scorer.least_of(rows, family, least)` bounds the scores of a family's
/// children.
template <class Scorer>
void search_shells(const KdTree& tree, const ShellTree& shells, const Scorer& scorer,
                   Shortlist& best) {
  struct Pending {
    double least;
    ShellTree::Child child;
  };
  thread_local std::vector<Pending> storage;
  std::vector<Pending>& stack = storage;
  Index size = 0;
  for (std::uint32_t number = 0;;) {
    if (size + ShellTree::fan > size_of(stack)) stack.resize(2 * (size + ShellTree::fan));
    const ShellTree::Family& family = shells.family(number);
    std::array<double, ShellTree::fan> least;
    unsigned rest = scorer.least_of(shells.rows(number), family, best.cutoff(), least.data());
    for (const Index first = size; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      Index place = size++;
      for (; place > first && stack[place - 1].least < least[lane]; --place)
        stack[place] = stack[place - 1];
      stack[place] = {least[lane], family.children[lane]};
    }
    for (number = 0; number == 0;) {
      if (size == 0) return;
      const auto [bound, child] = stack[--size];
      if (bound > best.cutoff()) continue;
      number = child.family;
      if (number == 0) scorer.scan(tree.nodes[child.node].first, tree.nodes[child.node].last, best);
    }
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
