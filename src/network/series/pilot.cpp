#include "pilot.hpp"

#include <fmt/format.h>

#include "barynet/basis/input_layer.hpp"
#include "barynet/core/tiles.hpp"
#include "barynet/network/axis_map.hpp"

namespace barynet {
namespace {

constexpr Index most_numbers = Index{1} << 20;
/// Kriging fits one covariance to 8 evenly chosen targets if there are more. Twice as many even
/// steps hold those very 8.
constexpr Index kriged_steps = 16;

std::vector<Index> even_steps(Index steps, Index samples, const ModelOptions& options) {
  const Index room = std::max<Index>(most_numbers / std::max<Index>(samples, 1), 1);
  const bool is_kriged = traits_of(options.basis).estimator != nullptr;
  const bool is_listed = options.covariance.find('/') != std::string::npos;
  const Index count =
      steps <= room || is_listed ? steps : std::min(is_kriged ? kriged_steps : room, steps);
  std::vector<Index> chosen;
  for (Index k = 0; k < count; ++k) chosen.push_back(k * steps / count);
  return chosen;
}

/// The options for some of the targets, which keep their names and their logarithms and angles.
ModelOptions for_targets(ModelOptions options, const AxisMap& map, std::span<const Index> targets) {
  const std::vector<std::string> names = std::exchange(options.columns.targets, {});
  options.log.clear();
  options.angles.clear();
  for (Index j = 0; const bool is_logged : map.logged_inputs()) {
    if (is_logged) options.log.push_back(options.columns.inputs[j]);
    ++j;
  }
  for (const Index target : targets) {
    const AxisMap own = map.of_targets({&target, 1});
    options.columns.targets.push_back(names[target]);
    if (own.maps_targets())
      (own.has_angles() ? options.angles : options.log).push_back(names[target]);
  }
  return options;
}

}  // namespace

void read_steps(const Communicator& communicator, const Regridder::Reader& reader,
                std::span<const Index> steps, Index samples, Matrix& values) {
  communicator.together([&] {
    reader(steps, values);
    if (values.rows() == size_of(steps) && values.columns() == samples) return;
    throw bad_input(fmt::format("the reader must give {} rows of {} values, not {} of {}",
                                steps.size(), samples, values.rows(), values.columns()));
  });
}

Matrix columns_of(MatrixView steps, std::span<const Index> rows) {
  Matrix columns(steps.columns(), size_of(rows));
  for_each_in_tiles(columns.rows(), columns.columns(),
                    [&](Index i, Index k) { columns(i, k) = steps(rows[k], i); });
  return columns;
}

Pilot::Pilot(const Communicator& communicator, Samples samples, const Regridder::Series& series,
             const MaskFinder& finder, const ModelOptions& options, Reporter& reporter)
    : options_(options), steps_(series.steps) {
  const Index d = communicator.max(samples.points.columns());
  const Index rows = samples.points.rows();
  options_.columns = named_columns(options, d, steps_);
  map_ = AxisMap(options_);

  std::vector<Index> steps;
  const auto take_filled = [&](const std::vector<Index>& tried) {
    Matrix values;
    read_steps(communicator, series.read, tried, rows, values);
    std::vector<Index> filled;
    for (Index k = 0; const Mask& mask : finder.masks(values)) {
      if (mask[0] > 0) filled.push_back(k);
      ++k;
    }
    // If every step is empty, training says so of the last.
    if (filled.empty() && tried == std::vector{steps_ - 1}) filled = {0};
    for (const Index k : filled) steps.push_back(tried[k]);
    samples.values = columns_of(values, filled);
  };
  reporter.phase("read samples");
  take_filled(even_steps(steps_, communicator.sum(rows), options));
  for (Index step = 0; steps.empty(); ++step) take_filled({step});

  if (size_of(steps) < steps_) {
    reporter.note(
        fmt::format("the options are settled on {} of the {} steps", steps.size(), steps_));
  }
  const Trained trained =
      train(communicator, std::move(samples), for_targets(options_, map_, steps), reporter);
  box_ = trained.box;
  const ModelOptions given = std::exchange(options_, trained.options);
  options_.columns.targets.clear();
  const ModelOptions plain = for_targets(options_, map_, {});
  for (Index k = 0; k < size_of(steps); ++k) {
    ModelOptions own = options_of_target(plain, k, size_of(steps));
    if (k == 0 || own != from_step_.rbegin()->second)
      from_step_[k == 0 ? 0 : steps[k]] = std::move(own);
  }
  options_.columns.targets = given.columns.targets;
  options_.log = given.log;
  options_.angles = given.angles;
}

ModelOptions Pilot::plain_options(Index step) const {
  return std::prev(from_step_.upper_bound(step))->second;
}

Index Pilot::end_of_like_steps(Index step) const {
  const auto next = from_step_.upper_bound(step);
  return next == from_step_.end() ? steps_ : next->first;
}

}  // namespace barynet
