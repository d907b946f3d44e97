#include <bit>

#include "barynet/geometry/box.hpp"
#include "barynet/geometry/dimension.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/box_sieve.cpp"
#include <hwy/foreach_target.h>

#include "load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Takes the rows in whole vectors, with no branch that depends on them, and returns the next row.
template <int D>
Index sift_vectors(const Box& box, MatrixView points, bool inside, std::uint32_t*& kept) {
  const hn::CappedTag<double, 4> tag;
  constexpr Index lanes = hn::MaxLanes(tag);
  hn::Vec<decltype(tag)> lower[D], upper[D], x[D];
  for (int j = 0; j < D; ++j) {
    lower[j] = hn::Set(tag, box.lower[j]);
    upper[j] = hn::Set(tag, box.upper[j]);
  }
  std::uint32_t* next = kept;
  Index row = 0;
  for (; row + lanes <= points.rows(); row += lanes) {
    load_points<D>(tag, points.data() + row * D, 0, lanes, x);
    auto depth = hn::Zero(tag);
    for (int j = 0; j < D; ++j) depth = hn::Min(depth, hn::Min(x[j] - lower[j], upper[j] - x[j]));
    const unsigned passed = bits_of(tag, depth < hn::Zero(tag)) ^ (inside ? ~0U : 0U);
    for (Index lane = 0; lane < lanes; ++lane) {
      *next = static_cast<std::uint32_t>(row + lane);
      next += passed >> lane & 1;
    }
  }
  kept = next;
  return row;
}

Buffer<std::uint32_t> sift_rows(const Box& box, MatrixView points, bool inside) {
  Buffer<std::uint32_t> rows(points.rows());
  std::uint32_t* kept = rows.data();
  Index row = 0;
  if (points.columns() == 2) row = sift_vectors<2>(box, points, inside, kept);
  if (points.columns() == 3) row = sift_vectors<3>(box, points, inside, kept);
  for (; row < points.rows(); ++row) {
    if (box.contains(points.row(row).data()) == inside) *kept++ = static_cast<std::uint32_t>(row);
  }
  rows.resize(kept - rows.data());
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
