// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_VOLUMES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_VOLUMES_INL
#undef BARYNET_VOLUMES_INL
#else
#define BARYNET_VOLUMES_INL
#endif

#include "index/load_points-inl.hpp"
#include "tetrahedra.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE::space {

using Tag = hn::CappedTag<double, 8>;
using V = hn::Vec<Tag>;
inline constexpr Tag tag{};
inline constexpr int lanes = hn::MaxLanes(Tag());

/// Double-double numbers that are never renormalised. A formula then errs by a few squared
/// roundings of its terms' sizes. It needs a fused multiply-add, and -ffp-contract=off.
struct Wide {
  V high, low;
};
HWY_INLINE Wide operator+(const Wide& a, const Wide& b) {
  const V sum = a.high + b.high, from_b = sum - a.high;
  return {sum, ((a.high - (sum - from_b)) + (b.high - from_b)) + (a.low + b.low)};
}
HWY_INLINE Wide wide_difference(V a, V b) {
  const V difference = a - b, from_b = a - difference;
  return {difference, (a - (difference + from_b)) + (from_b - b)};
}
HWY_INLINE Wide operator-(const Wide& a, const Wide& b) {
  const Wide difference = wide_difference(a.high, b.high);
  return {difference.high, difference.low + (a.low - b.low)};
}
HWY_INLINE Wide operator*(const Wide& a, const Wide& b) {
  const V product = a.high * b.high;
  return {product, hn::MulAdd(a.high, b.low,
                              hn::MulAdd(a.low, b.high, hn::MulSub(a.high, b.high, product)))};
}

/// A formula in these gives the sum of its terms' sizes.
struct Size {
  V sum;
};
HWY_INLINE Size operator+(Size a, Size b) { return {a.sum + b.sum}; }
HWY_INLINE Size operator-(Size a, Size b) { return a + b; }
HWY_INLINE Size operator*(Size a, Size b) { return {a.sum * b.sum}; }

// A volume's terms carry eight roundings, and a depth's twenty. Those of `Wide` are squared, and
// their number is too.
inline constexpr double plain_error = 0x1.8p-50;
inline constexpr double wide_error = 0x1p-97;

/// From a point to each of a tetrahedron's vertices; zero for the ghost.
template <class Number>
using Offsets = std::array<std::array<Number, 3>, 4>;

/// Six times the volume with the point in place of each vertex: its weights, but for their sum.
/// With the ghost, only its own is not zero, and is positive beyond the hull.
template <class Number>
HWY_INLINE std::array<Number, 4> volumes_of(const Offsets<Number>& offsets) {
  const auto& [a, b, c, d] = offsets;
  const Number ab = a[0] * b[1] - b[0] * a[1], ac = a[0] * c[1] - c[0] * a[1],
               ad = a[0] * d[1] - d[0] * a[1], bc = b[0] * c[1] - c[0] * b[1],
               bd = b[0] * d[1] - d[0] * b[1], cd = c[0] * d[1] - d[0] * c[1];
  return {b[2] * cd - c[2] * bd + d[2] * bc, c[2] * ad - a[2] * cd - d[2] * ac,
          a[2] * bd - b[2] * ad + d[2] * ab, b[2] * ac - a[2] * bc - c[2] * ab};
}

/// The lifted height of an offset.
template <class Number>
HWY_INLINE Number height_of(const std::array<Number, 3>& t, const std::array<Number, 3>& tilt) {
  const Number along = tilt[0] * t[0] + tilt[1] * t[1] + tilt[2] * t[2];
  return t[0] * t[0] + t[1] * t[1] + t[2] * t[2] - along * along;
}

/// Two coordinates, from this one on, of every other point.
template <class D>
HWY_INLINE hn::Vec<D> load_pairs(D d, const double* const* points, int coordinate) {
  if constexpr (hn::MaxLanes(d) == 2) {
    return hn::LoadU(d, points[0] + coordinate);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_pairs(half, points + hn::MaxLanes(half), coordinate),
                       load_pairs(half, points, coordinate));
  }
}

/// A point for each of so many lanes.
template <int Count>
struct LanePoints {
  HWY_INLINE void set(int lane, const double* x) {
    for (int j = 0; j < 3; ++j) columns[j][lane] = x[j];
  }
  HWY_INLINE void copy(int lane, const LanePoints& other) {
    for (int j = 0; j < 3; ++j) columns[j][lane] = other.columns[j][lane];
  }
  [[nodiscard]] HWY_INLINE std::array<double, 3> at(int lane) const {
    return {columns[0][lane], columns[1][lane], columns[2][lane]};
  }
  HWY_INLINE void store(const std::array<V, 3>& x) {
    for (int j = 0; j < 3; ++j) hn::StoreU(x[j], tag, columns[j].data());
  }
  HWY_INLINE std::array<V, 3> load(int first = 0) const {
    return {hn::LoadU(tag, &columns[0][first]), hn::LoadU(tag, &columns[1][first]),
            hn::LoadU(tag, &columns[2][first])};
  }

  std::array<std::array<double, Count>, 3> columns{};
};

/// A tetrahedron and a point in each lane.
class Volumes {
 public:
  using Point = std::array<V, 3>;

  HWY_INLINE Volumes(const Tetrahedra& mesh, const Tetrahedron* const* tetrahedra,
                     const Point& point)
      : mesh_(mesh), point_(point) {
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      const double* from[lanes];
      for (int lane = 0; lane < lanes; ++lane)
        from[lane] = mesh.points[tetrahedra[lane]->vertices[k]].data();
      // Gathering is slower.
      for (int j = 0; j < 4; j += 2) {
        const V even = load_pairs(tag, from, j), odd = load_pairs(tag, from + 1, j);
        vertices_[k][j] = hn::InterleaveLower(tag, even, odd);
        vertices_[k][j + 1] = hn::InterleaveUpper(tag, even, odd);
      }
      for (int j = 0; j < 3; ++j)
        offsets_[k][j] = hn::NegMulAdd(is_finite(k), point[j], vertices_[k][j]);
    }
    Offsets<Size> sizes;
    for (int k = 0; k < 4; ++k) {
      for (int j = 0; j < 3; ++j) sizes[k][j] = {hn::Abs(offsets_[k][j])};
    }
    volumes_ = volumes_of(offsets_);
    sizes_ = volumes_of(sizes);
  }

  HWY_INLINE V volume(int k) const { return volumes_[k]; }
  /// Of that volume. It is zero only if the volume is exactly so.
  HWY_INLINE V error(int k) const { return sizes_[k].sum * hn::Set(tag, error_); }
  /// 1, or 0 for the ghost.
  HWY_INLINE V is_finite(int k) const { return vertices_[k][3]; }

  /// In each lane, the corner opposite the facet by which the line from `origin` to the point
  /// leaves, among those that surely hide the point, or else 4. Returns a bit for each 4. Any of
  /// those facets would lead to the point, but among slivers the way may be far longer.
  HWY_INLINE unsigned choose_exits(const Point& origin, std::int32_t* exits) const {
    Offsets<V> offsets;
    for (int k = 0; k < 4; ++k) {
      for (int j = 0; j < 3; ++j)
        offsets[k][j] = hn::NegMulAdd(is_finite(k), origin[j], vertices_[k][j]);
    }
    const std::array<V, 4> before = volumes_of(offsets);
    V ahead = hn::Zero(tag), behind = hn::Set(tag, 1.0), corner = hn::Set(tag, 4.0);
    for (int k = 0; k < 4; ++k) {
      const V passed = hn::Max(before[k], hn::Zero(tag)) + error(k);
      const auto is_first =
          hn::And(volumes_[k] < hn::Neg(error(k)), volumes_[k] * behind <= ahead * passed);
      ahead = hn::IfThenElse(is_first, volumes_[k], ahead);
      behind = hn::IfThenElse(is_first, passed, behind);
      corner = hn::IfThenElse(is_first, hn::Set(tag, k), corner);
    }
    const hn::Rebind<std::int32_t, Tag> whole;
    hn::StoreU(hn::DemoteTo(whole, corner), whole, exits);
    return bits_of(tag, ahead == hn::Zero(tag));
  }

  /// Makes the volumes as good as in twice the precision.
  HWY_INLINE void refine() {
    const std::array<Wide, 4> wide = volumes_of(wide_offsets());
    for (int k = 0; k < 4; ++k) volumes_[k] = wide[k].high + wide[k].low;
    error_ = wide_error;
  }

  /// A bit for each lane whose point is surely within the tetrahedron's ball, and for each whose
  /// point is surely not. A ghost's ball is what lies strictly beyond its facet.
  struct Verdict {
    unsigned inside, outside;
    unsigned level;  ///< Some of those that lie exactly in the plane of a ghost's facet
  };
  HWY_INLINE Verdict judge_ball(unsigned wanted) const {
    const Point tilt{hn::Set(tag, mesh_.tilt[0]), hn::Set(tag, mesh_.tilt[1]),
                     hn::Set(tag, mesh_.tilt[2])};
    V depth = hn::Zero(tag), size = hn::Zero(tag);
    for (int k = 0; k < 4; ++k) {
      const V height = height_of(offsets_[k], tilt) + ghost_height(k);
      depth = hn::MulAdd(height, volumes_[k], depth);
      size = hn::MulAdd(height, sizes_[k].sum, size);
    }
    Verdict verdict = verdict_on(depth, size, 2 * plain_error);
    if ((wanted & ~(verdict.inside | verdict.outside | verdict.level)) == 0) return verdict;

    const V zero = hn::Zero(tag);
    const Offsets<Wide> offsets = wide_offsets();
    const std::array<Wide, 4> volumes = volumes_of(offsets);
    Wide sum{zero, zero};
    for (int k = 0; k < 4; ++k) {
      Wide height =
          height_of<Wide>(offsets[k], {{{tilt[0], zero}, {tilt[1], zero}, {tilt[2], zero}}});
      height.high = height.high + ghost_height(k);
      sum = sum + height * volumes[k];
    }
    return verdict_on(sum.high + sum.low, size, 2 * wide_error);
  }

 private:
  static constexpr double underflow = 0x1p-1000;

  HWY_INLINE V ghost_height(int k) const { return hn::Set(tag, 1.0) - is_finite(k); }

  HWY_INLINE Offsets<Wide> wide_offsets() const {
    Offsets<Wide> offsets;
    for (int k = 0; k < 4; ++k) {
      for (int j = 0; j < 3; ++j)
        offsets[k][j] = wide_difference(vertices_[k][j], is_finite(k) * point_[j]);
    }
    return offsets;
  }

  static HWY_INLINE Verdict verdict_on(V depth, V size, double error) {
    const V margin = hn::MulAdd(size, hn::Set(tag, error), hn::Set(tag, underflow));
    return {bits_of(tag, depth > margin), bits_of(tag, depth < hn::Neg(margin)),
            bits_of(tag, size == hn::Zero(tag))};
  }

  const Tetrahedra& mesh_;
  Point point_;
  std::array<std::array<V, 4>, 4> vertices_;
  Offsets<V> offsets_;
  std::array<V, 4> volumes_;
  std::array<Size, 4> sizes_;
  double error_ = plain_error;
};

}  // namespace barynet::HWY_NAMESPACE::space
HWY_AFTER_NAMESPACE();
#endif

#endif
