#include <array>

#include "barynet/geometry/box.hpp"
#include "barynet/geometry/dimension.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/box_sieve.cpp"
#include <hwy/foreach_target.h>

#include "load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

constexpr Index sieve_block = 512;

/// With no branch that depends on the points.
template <int D>
Index sift_block(const Box& box, MatrixView points, bool inside, std::uint32_t* kept) {
  const Dimension<D> d(points.columns());
  std::array<std::int32_t, sieve_block + 64> passed;
#pragma omp simd
  for (Index i = 0; i < points.rows(); ++i) {
    const double* x = points.data() + i * d;
    Index within = 1;
    for (Index j = 0; j < d; ++j)
      within &= Index{x[j] >= box.lower[j]} & Index{x[j] <= box.upper[j]};
    passed[i] = static_cast<std::int32_t>(within ^ Index{!inside});
  }
  std::fill_n(&passed[points.rows()], 64, 0);
  const hn::CappedTag<std::int32_t, 16> tag;
  return list_lanes(tag, points.rows(), kept,
                    [&](Index i) HWY_ATTR { return hn::LoadU(tag, &passed[i]) > hn::Zero(tag); });
}

Buffer<std::uint32_t> sift_rows(const Box& box, MatrixView points, bool inside) {
  Buffer<std::uint32_t> rows(points.rows() + 16);
  const auto sift = points.columns() == 2   ? sift_block<2>
                    : points.columns() == 3 ? sift_block<3>
                                            : sift_block<any_dimension>;
  Index kept = 0;
  for (Index first = 0; first < points.rows(); first += sieve_block) {
    const MatrixView block = points.slice(first, std::min(sieve_block, points.rows() - first));
    for (const Index end = kept + sift(box, block, inside, &rows[kept]); kept < end; ++kept)
      rows[kept] += first;
  }
  rows.resize(kept);
  return rows;
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(sift_rows);

Buffer<std::uint32_t> Box::rows_inside(MatrixView points) const {
  return HWY_DYNAMIC_DISPATCH(sift_rows)(*this, points, true);
}

Buffer<std::uint32_t> Box::rows_outside(MatrixView points) const {
  return HWY_DYNAMIC_DISPATCH(sift_rows)(*this, points, false);
}

}  // namespace barynet
#endif
