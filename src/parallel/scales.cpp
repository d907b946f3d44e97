#include "barynet/parallel/scales.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/parallel/stand_in.hpp"

namespace barynet {
namespace {

/// The widest input's range over the narrowest's, without the far samples that sway a deviation.
double bulk_ratio(MatrixView points) {
  double widest = 0;
  double narrowest = infinity;
  std::vector<double> x(points.rows());
  for (Index j = 0; j < points.columns() && !x.empty(); ++j) {
    for (Index i = 0; i < points.rows(); ++i) x[i] = points(i, j);
    std::ranges::sort(x);
    const std::size_t trimmed = x.size() / 20;
    const double bulk = x[x.size() - 1 - trimmed] - x[trimmed];
    const double range = bulk > 0 ? bulk : x.back() - x.front();
    widest = std::max(widest, range);
    if (range > 0) narrowest = std::min(narrowest, range);
  }
  return widest / narrowest;
}

}  // namespace

std::vector<double> spreads(const Communicator& communicator, MatrixView points) {
  return spreads(communicator, points, global_box(communicator, points));
}

std::vector<double> spreads(const Communicator& communicator, MatrixView points, const Box& box) {
  // Coordinates are cut to 26 bits, so that the sums are of integers, and exact in any order.
  constexpr int bits = 26;
  constexpr Index block = 1024;
  const Index d = points.columns();
  std::vector<Index> sums(3 * d, 0);  // Of x, then the high and low parts of x²
  std::vector<double> steps(d);
  for (Index j = 0; j < d; ++j)
    steps[j] = std::ldexp(box.upper[j], -bits) - std::ldexp(box.lower[j], -bits);
  for (Index first = 0; first < points.rows(); first += block) {
    const Index last = std::min(points.rows(), first + block);
    for (Index j = 0; j < d; ++j) {
      const double per_half = steps[j] > 0x1p-1000 ? 2 / steps[j] : 0;
      const double start = box.lower[j] / 2;
      Index sum = 0, high = 0, low = 0;
      for (Index i = first; i < last; ++i) {
        const auto x = static_cast<Index>((points(i, j) / 2 - start) * per_half);
        sum += x;
        high += x * x >> bits;
        low += x * x & ((Index{1} << bits) - 1);
      }
      sums[3 * j] += sum, sums[3 * j + 1] += high, sums[3 * j + 2] += low;
    }
  }
  communicator.sum_each(sums);
  const auto count = static_cast<long double>(communicator.sum(points.rows()));
  std::vector<double> result(d);
  for (Index j = 0; j < d; ++j) {
    const long double mean = sums[3 * j] / count;
    const long double square = (std::ldexp(1.0L, bits) * sums[3 * j + 1] + sums[3 * j + 2]) / count;
    const double largest = std::max(std::abs(box.lower[j]), std::abs(box.upper[j]));
    const bool varies = std::ldexp(steps[j], bits) > 0x1p-51 * largest;
    result[j] =
        varies ? steps[j] * static_cast<double>(std::sqrt(std::max(0.0L, square - mean * mean)))
               : 0;
  }
  return result;
}

std::vector<double> standard_multipliers(std::span<const double> spreads) {
  std::vector<double> multipliers;
  for (const double spread : spreads) multipliers.push_back(spread > 0 ? 1 / spread : 1);
  return multipliers;
}

Subsample shared_subsample(const Communicator& communicator, MatrixView points, MatrixView values,
                           Index wanted) {
  const double share =
      static_cast<double>(wanted) / static_cast<double>(communicator.sum(points.rows()));
  const auto distinct_rows = [](MatrixView x, MatrixView y, double kept_share) {
    std::vector<std::pair<std::uint64_t, Index>> keyed;
    for (Index i = 0; i < x.rows(); ++i) {
      const std::uint64_t hash = hash_point(x.row(i));
      // Repeats of one point share a hash; their values keep them from all coming at once. A value
      // that equals its one input must not cancel it.
      const std::uint64_t of_values = hash_point(y.row(i));
      const std::uint64_t key = mix(of_values == hash ? hash : hash ^ of_values);
      if (unit_interval(key) < kept_share) keyed.emplace_back(key, i);
    }
    std::ranges::sort(keyed);
    std::vector<Index> rows;
    for (Index i = 0; i < size_of(keyed); ++i) {
      if (i == 0 || keyed[i].first != keyed[i - 1].first) rows.push_back(keyed[i].second);
    }
    return Subsample{select_rows(x, rows), select_rows(y, rows)};
  };
  const Subsample own = distinct_rows(points, values, share);
  const Matrix all_points(communicator.all_gather(own.points.flat()).items, points.columns());
  const Buffer<double> all_values = communicator.all_gather(own.values.flat()).items;
  return distinct_rows(all_points, {all_values.data(), all_points.rows(), values.columns()}, 1);
}

ScaleChoice choose_scales(const Communicator& communicator, MatrixView points, MatrixView values,
                          const Box& box) {
  const std::vector<double> spread = spreads(communicator, points, box);
  const std::vector<double> none(points.columns(), 1);
  const double widest = std::ranges::max(spread);
  double narrowest = widest;
  for (const double x : spread) narrowest = x > 0 ? std::min(narrowest, x) : narrowest;
  if (widest <= 4 * narrowest)
    return {none, "none, as the inputs' spreads are within 4× of each other"};

  const std::vector<double> standard = standard_multipliers(spread);
  const Index wanted = std::min<Index>(16384, (1 << 21) / (points.columns() + values.columns()));
  const Subsample subsample = shared_subsample(communicator, points, values, wanted);
  // Left so, the narrow inputs would be lost in the rounding of the wide ones' squares.
  if (widest > 1e7 * narrowest && bulk_ratio(subsample.points) > 1e7) {
    return {standard,
            fmt::format("standard, as the inputs' spreads differ {:.2g}-fold", widest / narrowest)};
  }
  const double unscaled = stand_in_error(subsample, none);
  const double scaled = stand_in_error(subsample, standard);
  const bool leave = unscaled < 0.9 * scaled && scaled > 1e-6;
  return {leave ? none : standard,
          fmt::format("{} (relative left-out error of a stand-in: none {:.3g}, standard {:.3g})",
                      leave ? "none" : "standard", unscaled, scaled)};
}

}  // namespace barynet
