#include "barynet/geometry/streams.hpp"

#include <algorithm>
#include <array>

#include "barynet/core/hash.hpp"
#include "bounds.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/streams.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The compiler vectorises these loops for each instruction set.
HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// So many rows stay in the first cache from column to column.
constexpr Index block_rows = 256;

/// Calls `work` with the width of a row, fixed for the compiler if it is small.
#define BARYNET_WITH_WIDTH(work, rows, ...)             \
  ((rows).columns() == 1   ? work<1>(rows, __VA_ARGS__) \
   : (rows).columns() == 2 ? work<2>(rows, __VA_ARGS__) \
   : (rows).columns() == 3 ? work<3>(rows, __VA_ARGS__) \
   : (rows).columns() == 4 ? work<4>(rows, __VA_ARGS__) \
                           : work<any_dimension>(rows, __VA_ARGS__))

bool are_finite(std::span<const double> numbers) {
  const double* x = numbers.data();
  double poison = 0;
#pragma omp simd reduction(+ : poison) simdlen(32)
  for (std::size_t i = 0; i < numbers.size(); ++i) poison += x[i] * 0;
  return poison == 0;
}

/// Takes a vector's worth of rows at a time, in which each lane keeps to one column.
template <int D>
void bound_rows(MatrixView points, double* lower, double* upper) {
  const hn::ScalableTag<double> tag;
  constexpr Index lanes = hn::MaxLanes(tag);
  const Index whole = D == any_dimension ? 0 : points.rows() / lanes * lanes;
  const Dimension<D> d(points.columns());
  find_bounds(points.data() + whole * d, points.rows() - whole, d, lower, upper);
  if constexpr (D != any_dimension) {
    hn::Vec<decltype(tag)> low[D], high[D];
    for (int k = 0; k < D; ++k) low[k] = hn::Set(tag, infinity), high[k] = hn::Neg(low[k]);
    for (Index row = 0; row < whole; row += lanes) {
      for (int k = 0; k < D; ++k) {
        // Comparisons, unlike Min and Max, pass over a missing number on every processor.
        const auto x = hn::LoadU(tag, points.data() + row * D + k * lanes);
        low[k] = hn::IfThenElse(x < low[k], x, low[k]);
        high[k] = hn::IfThenElse(x > high[k], x, high[k]);
      }
    }
    double lows[D * lanes], highs[D * lanes];
    for (int k = 0; k < D; ++k) {
      hn::StoreU(low[k], tag, lows + k * lanes);
      hn::StoreU(high[k], tag, highs + k * lanes);
    }
    for (Index i = 0; i < D * lanes; ++i) {
      lower[i % D] = std::min(lower[i % D], lows[i]);
      upper[i % D] = std::max(upper[i % D], highs[i]);
    }
  }
}

void bounds(MatrixView points, double* lower, double* upper) {
  BARYNET_WITH_WIDTH(bound_rows, points, lower, upper);
}

template <int D>
void hash_rows(MatrixView rows, std::uint64_t* HWY_RESTRICT hashes) {
  const Index d = Dimension<D>(rows.columns()), count = rows.rows();
  std::fill_n(hashes, count, 0);
  for (Index j = 0; j < d; ++j) {
    const double* x = rows.data() + j;
    for (Index i = 0; i < count; ++i) hashes[i] = hash_with(hashes[i], x[i * d]);
  }
}

void draws(MatrixView points, std::uint64_t salt, MatrixView values, double* drawn) {
  std::array<std::uint64_t, block_rows> of_points, of_values;
  for (Index first = 0; first < points.rows(); first += block_rows) {
    const Index count = std::min(block_rows, points.rows() - first);
    BARYNET_WITH_WIDTH(hash_rows, points.slice(first, count), of_points.data());
    BARYNET_WITH_WIDTH(hash_rows, values.slice(first, count), of_values.data());
    for (Index i = 0; i < count; ++i)
      drawn[first + i] = draw_of_hashes(of_points[i], salt, of_values[i]);
  }
}

double scaled(std::span<const double> numbers, std::span<const double> shifts,
              const double* factors, double* image) {
  double squares = 0;
  for (Index first = 0; first < size_of(numbers); first += size_of(shifts)) {
    const Index count = std::min(size_of(shifts), size_of(numbers) - first);
    const double *from = numbers.data() + first, *by = shifts.data();
    double* to = image + first;
#pragma omp simd reduction(+ : squares) simdlen(16)
    for (Index i = 0; i < count; ++i) {
      const double x = not_tiny((from[i] - by[i]) * factors[i]);
      squares += x * x;
      to[i] = x;
    }
  }
  return squares;
}

template <int D>
void number_cells(MatrixView points, std::span<const CellAxis> axes, std::uint16_t* numbers) {
  const Index d = Dimension<D>(points.columns());
  for (Index first = 0; first < points.rows(); first += block_rows) {
    const Index count = std::min(block_rows, points.rows() - first);
    std::array<int, block_rows> sums{};
    for (const CellAxis axis : axes) {
      const double* x = points.data() + first * d + axis.column;
      for (Index i = 0; i < count; ++i) {
        const auto cell = static_cast<int>((x[i * d] - axis.start) * axis.cells_per_unit);
        sums[i] = sums[i] * axis.cells + std::min(cell, axis.cells - 1);
      }
    }
    for (Index i = 0; i < count; ++i) numbers[first + i] = static_cast<std::uint16_t>(sums[i]);
  }
}

void cells(MatrixView points, std::span<const CellAxis> axes, std::uint16_t* numbers) {
  BARYNET_WITH_WIDTH(number_cells, points, axes, numbers);
}

template <int D>
void draw_cells(MatrixView points, std::span<const LatticeAxis> axes, std::uint64_t salt,
                double* drawn) {
  const Index d = Dimension<D>(points.columns());
  std::array<std::uint64_t, block_rows> names;
  for (Index first = 0; first < points.rows(); first += block_rows) {
    const Index count = std::min(block_rows, points.rows() - first);
    names.fill(salt);
    for (const LatticeAxis axis : axes) {
      const double* x = points.data() + first * d + axis.column;
      for (Index i = 0; i < count; ++i)
        names[i] += axis.stride * static_cast<Index>(axis.place(x[i * d]));
    }
    for (Index i = 0; i < count; ++i) drawn[first + i] = unit_interval(mix(names[i]));
  }
}

void cell_draws(MatrixView points, std::span<const LatticeAxis> axes, std::uint64_t salt,
                double* drawn) {
  BARYNET_WITH_WIDTH(draw_cells, points, axes, salt, drawn);
}

#undef BARYNET_WITH_WIDTH

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(are_finite);
HWY_EXPORT(bounds);
HWY_EXPORT(draws);
HWY_EXPORT(scaled);
HWY_EXPORT(cells);
HWY_EXPORT(cell_draws);

bool all_finite(std::span<const double> numbers) {
  return HWY_DYNAMIC_DISPATCH(are_finite)(numbers);
}

void stream_bounds(MatrixView points, double* lower, double* upper) {
  HWY_DYNAMIC_DISPATCH(bounds)(points, lower, upper);
}

void stream_draws(MatrixView points, std::uint64_t salt, MatrixView values, double* drawn) {
  HWY_DYNAMIC_DISPATCH(draws)(points, salt, values, drawn);
}

double stream_scaled(std::span<const double> numbers, std::span<const double> shifts,
                     const double* factors, double* image) {
  return HWY_DYNAMIC_DISPATCH(scaled)(numbers, shifts, factors, image);
}

void stream_cell_draws(MatrixView points, std::span<const LatticeAxis> axes, std::uint64_t salt,
                       double* drawn) {
  HWY_DYNAMIC_DISPATCH(cell_draws)(points, axes, salt, drawn);
}

void stream_cells(MatrixView points, std::span<const CellAxis> axes, std::uint16_t* numbers) {
  HWY_DYNAMIC_DISPATCH(cells)(points, axes, numbers);
}

}  // namespace barynet
#endif
