#include "axis_training.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/fit/channel_fit.hpp"
#include "barynet/parallel/scales.hpp"
#include "holes.hpp"

namespace barynet {
namespace {

/// Inputs whose spreads are within this factor are taken to share their units.
constexpr double like_spreads = 4;

}  // namespace

void check_axes_of_fewer_channels(const ModelOptions& options) {
  const auto refuse = [](bool given, std::string_view option) {
    if (!given) return;
    throw bad_input(
        fmt::format("`{}` needs a channel at each sample: leave out `channels`", option));
  };
  refuse(!options.periodic.empty(), "periodic");
  refuse(!options.angles.empty(), "angles");
  refuse(options.reach > 0 && leaves_holes(options), "reach");
  refuse(options.holes == Holes::nan, "holes");
}

std::vector<double> periodic_scales(const Communicator& communicator, MatrixView points,
                                    const AxisMap& map, Scale::Rule rule) {
  std::vector<double> spread = spreads(communicator, points);
  for (Index j = 0; const double period : map.periods()) {
    if (period > 0) spread[j] = period / std::sqrt(12.0);  // Of points spread evenly
    ++j;
  }
  const double widest = std::ranges::max(spread);
  const bool alike =
      std::ranges::all_of(spread, [&](double x) { return x == 0 || widest <= like_spreads * x; });
  if (rule == Scale::Rule::automatic && alike) spread.assign(spread.size(), 1);
  return standard_multipliers(spread);
}

void fit_mapped_channels(const Communicator& communicator, MatrixView channels, const AxisMap& map,
                         Reporter& reporter, Checkpoint* checkpoint, Trained& trained) {
  map.check_points(channels, "channel", 0);
  for (TargetGroup& group : trained.groups) {
    const AxisMap own = map.of_targets(group.targets);
    group = own.group(std::move(group));
  }
  fit_channels(communicator, map.points(Matrix(channels)), reporter, checkpoint, trained.options,
               trained.groups);
  for (TargetGroup& group : trained.groups) {
    Samples& samples = group.samples;
    samples.points = map.user_points(std::move(samples.points));
    samples.values = map.of_targets(group.targets).user_values(std::move(samples.values));
  }
}

}  // namespace barynet
