#include "sweep_plan.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "barynet/io/text.hpp"
#include "options/option_values.hpp"

namespace barynet {
namespace {

/// The options of a model with this entry of a list in its place.
ModelOptions options_with(Settings settings, const std::string& layers, const std::string& degree,
                          const std::string& coefficients) {
  settings.resolve(option::layers, layers);
  settings.resolve(option::degree, degree);
  settings.resolve(option::coefficients, coefficients);
  return model_options(settings);
}

std::vector<ModelOptions> swept_networks(Settings& settings) {
  const auto layers = settings.list(option::layers);
  const auto degrees = settings.list(option::degree);
  // Trained coefficients alone would show nothing of N.
  if (layers.size() > 1 && !settings.given(option::coefficients)) {
    settings.resolve(option::coefficients, "trained,asymptotic");
  }
  const auto modes = settings.list(option::coefficients);
  const double sizes =
      std::max<double>(1, static_cast<double>(settings.list(option::side).size())) *
      static_cast<double>(settings.list(option::count).size() +
                          settings.list(option::spacing).size());
  if (sizes * static_cast<double>(layers.size() * degrees.size() * modes.size()) >
      most_sweep_cases) {
    throw bad_input(
        fmt::format("a sweep has at most {} cases: shorten its lists", most_sweep_cases));
  }
  std::vector<ModelOptions> networks;
  for (const std::string& depth : layers) {
    for (const std::string& degree : degrees) {
      for (const std::string& mode : modes) {
        networks.push_back(options_with(settings, depth, degree, mode));
      }
    }
  }
  return networks;
}

Study given_study(Settings& settings, const ModelOptions& options) {
  for (const char* name : {"log", "periodic", "angles", "reach"}) {
    if (!option_text(options, name).empty())
      throw settings.fault(option::model_option(name), "a sweep measures the plain network");
  }
  Function function = given_function(settings);
  if (function.targets() != 1) throw settings.fault(option::function, "a sweep takes one formula");
  const Index d = function.dimension();
  Box bounds = settings.has(option::bounds) ? given_bounds(settings, d) : function.bounds();
  for (Index j = 0; j < d && !settings.has(option::side); ++j) {
    if (bounds.lower[j] == bounds.upper[j]) {
      throw settings.fault(option::bounds, "each range needs a length above 0");
    }
  }
  settings.resolve(option::dimension, std::to_string(d));
  settings.resolve(option::bounds, bounds_text(bounds));
  if (!settings.has(option::layout)) {
    settings.resolve(option::layout, settings.has(option::side) ? "random"
                                     : d <= 3                   ? "grid"
                                                                : "sobol");
  }
  if (!settings.has(option::quadrature)) {
    settings.resolve(option::quadrature, d <= 4     ? "65536"
                                         : d <= 16  ? "4096"
                                         : d <= 128 ? "256"
                                                    : "16");
  }
  return {std::move(function), std::move(bounds), options,
          settings.integer(option::quadrature, 1, max_points)};
}

/// Of all that a case's result depends on and that its row does not show. It fits a double.
Index study_digest(const Settings& settings) {
  std::string text = fmt::format("{} {}", BARYNET_VERSION, settings.has(option::side));
  for (const Option& shared :
       {option::function, option::dimension, option::bounds, option::layout, option::seed,
        option::basis, option::outside, option::scale, option::time, option::quadrature}) {
    text += '\n' + settings.text(shared);
  }
  return static_cast<Index>(text_digest(text) >> 16);
}

/// The step of a grid with these counts on its axes; their geometric mean, if they differ.
double mean_step(const Box& bounds, const std::vector<double>& counts) {
  const auto step = [&](Index j) { return (bounds.upper[j] - bounds.lower[j]) / (counts[j] - 1); };
  double logarithms = 0;
  for (Index j = 0; j < bounds.dimension(); ++j) logarithms += std::log(step(j) / step(0));
  return step(0) * std::exp(logarithms / static_cast<double>(bounds.dimension()));
}

/// The samples and their h, by their number.
using Sizes = std::map<Index, std::pair<PointLayout, double>>;

Sizes swept_sizes(Settings& settings, const Box& bounds) {
  const Layout layout = given_layout(settings);
  const Index d = bounds.dimension();
  Sizes sizes;
  if (settings.prefers(option::count, option::spacing)) {
    for (const std::string& part : settings.list(option::count)) {
      const PointLayout points = PointLayout::with_count(
          layout, bounds, settings.integer(option::count, part, 2, max_points),
          given_seed(settings));
      const double root = std::pow(points.size(), 1 / static_cast<double>(d));
      const std::vector counts(d, layout == Layout::grid ? std::round(root) : root);
      sizes.try_emplace(points.size(), points, mean_step(bounds, counts));
    }
    return sizes;
  }
  if (settings.has(option::side)) throw settings.fault(option::side, "it goes with --count");
  for (const std::string& part : settings.list(option::spacing)) {
    const double spacing = settings.positive_number(option::spacing, part);
    const PointLayout points =
        PointLayout::with_spacing(layout, bounds, spacing, given_seed(settings));
    const std::vector<Index> counts = Grid::counts_for_spacing(bounds, spacing);
    sizes.try_emplace(points.size(), points, mean_step(bounds, {counts.begin(), counts.end()}));
  }
  return sizes;
}

std::set<double> cube_sides(Settings& settings, std::span<const ModelOptions> networks) {
  if (!settings.has(option::side)) return {};
  if (settings.given(option::basis) && networks[0].basis != Basis::nearest) {
    throw settings.fault(option::side, "it measures the nearest basis, with delaunay beside it");
  }
  settings.resolve(option::basis, "nearest");
  if (std::ranges::any_of(networks, [](const ModelOptions& each) { return each.degree != 1; })) {
    throw settings.fault(option::side, "it measures degree 1 alone");
  }
  std::set<double> sides;
  for (const std::string& part : settings.list(option::side)) {
    sides.insert(settings.positive_number(option::side, part));
  }
  return sides;
}

// Groups are dealt like cards, which spreads the large ones.
void keep_piece(const Settings& settings, std::vector<CaseGroup>& groups) {
  const std::vector<std::string> parts = split(settings.text(option::piece), '/');
  if (parts.size() != 2)
    throw settings.fault(option::piece, "write it as 2/8, the second of eight");
  const Index pieces = settings.integer(option::piece, parts[1], 1, max_points);
  const Index piece = settings.integer(option::piece, parts[0], 1, pieces);
  std::vector<CaseGroup> kept;
  for (Index k = piece - 1; k < size_of(groups); k += pieces) kept.push_back(groups[k]);
  groups = std::move(kept);
}

}  // namespace

SweepPlan plan_sweep(Settings& settings) {
  std::ignore = settings.prefers(option::count, option::spacing);
  const std::vector<ModelOptions> networks = swept_networks(settings);
  const std::set<double> sides = cube_sides(settings, networks);
  SweepPlan plan{given_study(settings, networks[0]), 0, !sides.empty(), {}};
  const Index d = plan.study.bounds.dimension();
  const Box unit_cube{std::vector(d, -0.5), std::vector(d, 0.5)};
  plan.digest = study_digest(settings);
  for (const auto& [count, size] :
       swept_sizes(settings, plan.at_centre ? unit_cube : plan.study.bounds)) {
    std::map<int, std::vector<SweepCase>> by_degree;
    for (const double h : plan.at_centre ? sides : std::set{size.second}) {
      for (const ModelOptions& each : networks) {
        by_degree[each.degree].push_back(
            {count, h, each.layers, each.degree, each.coefficients, plan.digest});
      }
    }
    for (auto& [degree, cases] : by_degree) plan.groups.push_back({size.first, std::move(cases)});
  }
  if (settings.has(option::piece)) keep_piece(settings, plan.groups);
  return plan;
}

}  // namespace barynet
