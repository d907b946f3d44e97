#include "barynet/parallel/scales.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <mutex>

#include "barynet/core/digits.hpp"
#include "barynet/core/threads.hpp"
#include "barynet/geometry/streams.hpp"
#include "barynet/parallel/stand_in.hpp"

namespace barynet {
namespace {

/// Spreads within this factor of each other are taken for the same unit.
constexpr double like_spreads = 4;
/// Past this factor, the narrow inputs would be lost in the rounding of the wide ones' squares.
constexpr double unworkable_spreads = 1e7;
/// Rescaling wins clearly if it leaves under this share of the stand-in's error, and lowers the
/// errors by this many standard errors. The more the spreads differ, the less likely are they in
/// one unit, and the less is asked: from this factor on, the unscaled inputs must win clearly
/// instead.
constexpr double unlike_spreads = 1e5;
constexpr double clear_win = 0.9;
constexpr double clear_certainty = 2;

/// Each input's standard deviation once the farthest hundredth on each side, and at least one
/// point, has been pulled in to the rest. An input that this would make constant keeps them.
std::vector<double> bulk_spreads(MatrixView points) {
  const Index count = points.rows();
  std::vector<double> found(points.columns(), 0);
  std::vector<double> x(count);
  for (Index j = 0; j < points.columns() && count > 0; ++j) {
    for (Index i = 0; i < count; ++i) x[i] = points(i, j);
    const Index pulled = std::min(1 + count / 100, (count - 1) / 2);
    std::ranges::nth_element(x, x.begin() + pulled);
    double lowest = x[pulled];
    std::nth_element(x.begin() + pulled, x.end() - 1 - pulled, x.end());
    double highest = x[count - 1 - pulled];
    if (highest == lowest) lowest = std::ranges::min(x), highest = std::ranges::max(x);
    const double half = highest / 2 - lowest / 2;
    if (half <= 0x1p-52 * std::max(std::abs(lowest), std::abs(highest)) + 0x1p-1000) continue;
    double sum = 0, squares = 0;
    for (const double value : x) {
      const double share = (std::clamp(value, lowest, highest) / 2 - lowest / 2) / half;
      sum += share / static_cast<double>(count);
      squares += share * share / static_cast<double>(count);
    }
    found[j] = half * (2 * std::sqrt(std::max(0.0, squares - sum * sum)));
  }
  return found;
}

/// The root mean square, without the largest hundredth, and at least one.
double bulk_error(std::vector<double> errors) {
  std::ranges::sort(errors);
  errors.resize(errors.size() - std::min(errors.size(), 1 + errors.size() / 100));
  return root_mean_square(errors);
}

/// By how many standard errors the second errors are the smaller. Each trial counts by their
/// ratio, so that a few large ones cannot decide.
double certainty_of_gain(std::span<const double> first, std::span<const double> second) {
  double sum = 0, squares = 0x1p-100;
  for (Index i = 0; i < size_of(first); ++i) {
    const double gain = (first[i] - second[i]) / (first[i] + second[i] + 1e-6);
    sum += gain;
    squares += gain * gain;
  }
  return sum / std::sqrt(squares);
}

/// The model is linear among the samples, but like the nearest of them at their edges, where a
/// plane would hide that the neighbours are ill chosen. So this is the geometric mean of both
/// errors.
std::vector<double> model_errors(const Subsample& samples, std::span<const double> multipliers) {
  std::vector<double> errors = stand_in_errors(samples, multipliers);
  const auto nearest = stand_in_errors(samples, multipliers, size_of(errors), StandIn::nearest);
  for (Index i = 0; i < size_of(errors); ++i) errors[i] = std::sqrt(errors[i] * nearest[i]);
  return errors;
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
    std::vector<std::pair<double, Index>> keyed;
    std::mutex mutex;
    parallel_ranges(x.rows(), streaming_grain, [&](Index first, Index last) {
      std::array<double, 1024> draws;
      for (; first < last; first += size_of(draws)) {
        const Index count = std::min(size_of(draws), last - first);
        stream_draws(x.slice(first, count), 0, y.slice(first, count), draws.data());
        for (Index i = 0; i < count; ++i) {
          if (draws[i] >= kept_share) continue;
          const std::lock_guard lock(mutex);
          keyed.emplace_back(draws[i], first + i);
        }
      }
    });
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

ScaleChoice choose_scales(const Communicator& communicator, MatrixView points, MatrixView values) {
  const Index d = points.columns();
  const auto subsample_of = [&](MatrixView targets, Index most) {
    return shared_subsample(communicator, points, targets,
                            std::min<Index>(most, (1 << 21) / (d + targets.columns())));
  };
  const std::vector<double> spread =
      bulk_spreads(subsample_of({nullptr, points.rows(), 0}, 4096).points);
  const std::vector<double> none(d, 1);
  const double widest = std::ranges::max(spread);
  double narrowest = widest;
  for (const double x : spread) narrowest = x > 0 ? std::min(narrowest, x) : narrowest;
  if (widest <= like_spreads * narrowest)
    return {none, "none, as the inputs' spreads are within 4× of each other"};

  std::vector<double> standard = standard_multipliers(spread);
  for (double& x : standard) x = rounded_to_digits(x, 3);
  if (widest > unworkable_spreads * narrowest) {
    return {standard, fmt::format("standardised, as the inputs' spreads differ {:.2g}-fold",
                                  widest / narrowest)};
  }
  const Subsample subsample = subsample_of(values, 16384);
  const std::vector<double> unscaled = model_errors(subsample, none);
  const std::vector<double> scaled = model_errors(subsample, standard);
  const double burden = 1 - 2 * std::min(1.0, std::log(widest / narrowest / like_spreads) /
                                                  std::log(unlike_spreads / like_spreads));
  const bool wins = bulk_error(scaled) < std::pow(clear_win, burden) * bulk_error(unscaled) &&
                    certainty_of_gain(unscaled, scaled) > burden * clear_certainty;
  return {
      wins ? standard : none,
      fmt::format("{} (relative left-out error of a stand-in: none {:.3g}, standardised {:.3g})",
                  wins ? "standardised" : "none", bulk_error(unscaled), bulk_error(scaled))};
}

}  // namespace barynet
