#pragma once

#include <array>
#include <string_view>

#include "point_sets.hpp"

namespace barynet::testing {

inline constexpr std::array<std::string_view, 14> family_names = {
    "uniform",        "gaussian",     "lattice",           "rotated lattice",
    "lattice subset", "sphere",       "clusters",          "survey lines",
    "tilted flat",    "near repeats", "stretched lattice", "map coordinates",
    "binary",         "graded"};

/// About `count` samples of one family, most of them degenerate in some way.
inline Matrix draw_samples(Random& random, std::string_view family, Index count, Index d) {
  const Index side = std::max<Index>(2, std::lround(std::pow(count, 1.0 / static_cast<double>(d))));
  const auto lattice = [&] {
    if (d <= 8) return lattice_points(side, d);
    return tabulate(count, d,
                    [&](Index, Index) { return 0.5 * static_cast<double>(pick(random, 3)); });
  };
  if (family == "uniform") return uniform_points(random, count, d);
  if (family == "gaussian") return tabulate(count, d, [&](Index, Index) { return normal(random); });
  if (family == "lattice") return lattice();
  if (family == "rotated lattice") return rotated(random, lattice());
  if (family == "lattice subset") {
    return tabulate(
        count, d, [&](Index, Index) { return 0.1 * static_cast<double>(pick(random, side + 1)); });
  }
  if (family == "sphere") return sphere_points(random, count, d);
  if (family == "clusters") {
    const Matrix centres = uniform_points(random, 2 + pick(random, 2 * d + 2), d);
    const double width = std::pow(10, -uniform(random, 2, 10));
    return tabulate(count, d, [&](Index i, Index j) {
      return centres(i % centres.rows(), j) + width * normal(random);
    });
  }
  if (family == "survey lines") {
    const Matrix lines = uniform_points(random, 2 + pick(random, 3 * d), d);
    const bool even = pick(random, 2) == 0;
    Matrix points = tabulate(count, d, [&](Index i, Index j) {
      const Index station = i / lines.rows();
      if (j > 0) return lines(i % lines.rows(), j);
      return even ? static_cast<double>(station * lines.rows()) / static_cast<double>(count)
                  : uniform(random);
    });
    return pick(random, 2) == 0 ? points : rotated(random, points);
  }
  if (family == "tilted flat") {
    const Index spanned = 1 + pick(random, d);
    return rotated(random, tabulate(count, d, [&](Index, Index j) {
                     return j < spanned ? uniform(random) : 0.25;
                   }));
  }
  if (family == "near repeats") {
    const Matrix places = uniform_points(random, 1 + count / 3, d);
    return tabulate(count, d, [&](Index i, Index j) {
      const double x = places(i / 3, j);
      return pick(random, 2) == 0 ? x : std::nextafter(x, 2);
    });
  }
  if (family == "stretched lattice") {
    const Matrix nodes = lattice();
    const Matrix factors =
        tabulate(1, d, [&](Index, Index) { return std::pow(10, -uniform(random, 0, 5)); });
    return tabulate(nodes.rows(), d, [&](Index i, Index j) { return nodes(i, j) * factors(0, j); });
  }
  if (family == "map coordinates") {
    const Matrix local = pick(random, 2) == 0 ? lattice() : uniform_points(random, count, d);
    return tabulate(local.rows(), d,
                    [&](Index i, Index j) { return (j % 2 == 0 ? 5e5 : 5.4e6) + local(i, j); });
  }
  if (family == "binary") {
    return tabulate(count, d, [&](Index, Index) { return static_cast<double>(pick(random, 2)); });
  }
  return tabulate(count, d, [&](Index, Index) { return std::pow(uniform(random), 4); });
}

/// Queries inside, at samples, on edges, just outside and far outside.
inline Matrix draw_queries(Random& random, MatrixView samples, Index count) {
  const Index d = samples.columns();
  Matrix queries = mixtures(random, samples, count / 2, d + 1);
  queries.append(mixtures(random, samples, count / 8, 1).flat());
  queries.append(mixtures(random, samples, count / 8, 2).flat());
  while (queries.rows() < count) {
    const auto a = samples.row(pick(random, samples.rows()));
    const auto b = samples.row(pick(random, samples.rows()));
    const Index kind = pick(random, 4);
    const double step = std::pow(10, uniform(random, -12, 6));
    queries.append(tabulate(1, d, [&](Index, Index j) {
                     if (kind == 0) return (a[j] + b[j]) / 2;
                     if (kind == 1) return a[j] + (j == 0 ? step : 0);
                     return a[j] + (kind == 2 ? step : 0.3) * normal(random);
                   }).flat());
  }
  return queries;
}

}  // namespace barynet::testing
