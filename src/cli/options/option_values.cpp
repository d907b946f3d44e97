#include "option_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "barynet/io/text.hpp"
#include "barynet/network/training.hpp"

namespace barynet {
namespace {

// One entry serves all axes.
std::vector<std::string> per_axis(const Settings& settings, const Option& option,
                                  std::vector<std::string> parts, Index dimension) {
  if (parts.size() == 1) return std::vector(dimension, parts[0]);
  if (size_of(parts) == dimension) return parts;
  throw settings.fault(option,
                       fmt::format("it has {} axes, but there {} {}", parts.size(),
                                   dimension == 1 ? "is" : "are", counted(dimension, "input")));
}

}  // namespace

bool has_channel_file(const Settings& settings) {
  return settings.has(option::channels) &&
         option::channels.names_file(settings.text(option::channels));
}

ModelOptions model_options(const Settings& settings) {
  ModelOptions model;
  for (const auto& entry : model_option_table()) {
    if (entry.name != option::channels.name || !has_channel_file(settings)) {
      settings.read_into(model, entry);
    }
  }
  check_options(model);
  return model;
}

ResultLayout requested_outputs(const Settings& settings) {
  ResultLayout layout;
  for (const std::string& name : settings.list(option::write)) {
    *settings.choice<bool*>(option::write, name,
                            {{"gradients", &layout.extras.gradients},
                             {"interval", &layout.extras.interval},
                             {"weights", &layout.extras.weights},
                             {"xdmf", &layout.xdmf},
                             {"status", &layout.status},
                             {"bound", &layout.bound}}) = true;
  }
  return layout;
}

Box given_bounds(const Settings& settings, Index dimension) {
  Box bounds;
  for (const std::string& range :
       per_axis(settings, option::bounds, settings.list(option::bounds), dimension)) {
    const std::vector<std::string> ends = split(range, ':');
    if (ends.size() != 2) {
      throw settings.fault(option::bounds, in_quotes(range) + " is not a range such as 0:1");
    }
    const double lower = bounds.lower.emplace_back(settings.number(option::bounds, ends[0]));
    const double upper = bounds.upper.emplace_back(settings.number(option::bounds, ends[1]));
    if (lower > upper || std::isinf(upper - lower)) {
      throw settings.fault(option::bounds,
                           in_quotes(range) + " must run from low to high, over a finite length");
    }
  }
  return bounds;
}

std::string bounds_text(const Box& bounds) {
  std::vector<std::string> ranges;
  for (Index j = 0; j < bounds.dimension(); ++j) {
    ranges.push_back(fmt::format("{}:{}", bounds.lower[j], bounds.upper[j]));
  }
  if (std::ranges::count(ranges, ranges[0]) == bounds.dimension()) return ranges[0];
  return fmt::format("{}", fmt::join(ranges, ","));
}

std::vector<Index> grid_counts(const Settings& settings, Index dimension) {
  std::string text = lowercase(settings.text(option::grid));
  std::ranges::replace(text, ',', 'x');
  std::vector<Index> counts;
  for (const std::string& part : per_axis(settings, option::grid, split(text, 'x'), dimension)) {
    counts.push_back(settings.integer(option::grid, part, 1, max_points));
  }
  return counts;
}

std::vector<double> cell_sizes(const Settings& settings, Index dimension) {
  std::string text = lowercase(settings.text(option::cell));
  std::ranges::replace(text, 'x', ',');
  std::vector<double> sizes;
  for (const std::string& part : per_axis(settings, option::cell, split(text, ','), dimension))
    sizes.push_back(settings.positive_number(option::cell, part));
  return sizes;
}

Function given_function(const Settings& settings) {
  std::optional<Index> dimension;
  const Index ranges = size_of(settings.list(option::bounds));
  if (ranges > 1 && ranges <= max_dimension) dimension = ranges;
  if (settings.has(option::dimension)) {
    dimension = settings.integer(option::dimension, 1, max_dimension);
  }
  return {settings.text(option::function), dimension};
}

Layout given_layout(const Settings& settings) {
  return settings.choice<Layout>(option::layout, {{"grid", Layout::grid},
                                                  {"random", Layout::random},
                                                  {"sobol", Layout::sobol},
                                                  {"clustered", Layout::clustered}});
}

std::uint64_t given_seed(const Settings& settings) {
  return settings.integer(option::seed, 0, std::numeric_limits<Index>::max());
}

}  // namespace barynet
