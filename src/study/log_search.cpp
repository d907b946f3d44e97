#include "log_search.hpp"

#include <cmath>

#include "barynet/network/axis_map.hpp"
#include "barynet/parallel/scales.hpp"
#include "judge.hpp"

namespace barynet {
namespace {

/// Over a narrower ratio than this, a logarithm is too nearly linear to matter.
constexpr double least_ratio = 10;
/// In standard errors. Several sets are tried, and one may be lucky.
constexpr double log_certainty = 2.5;
/// Up to this many columns are also tried one by one.
constexpr std::size_t most_single_tries = 8;
constexpr Index rows_for_median = 2000;

/// Whether the column is positive, and more evenly spread in its logarithm. Collective.
bool is_skewed(const Communicator& communicator, MatrixView own, MatrixView shared, Index column) {
  double lowest = infinity;
  double highest = -infinity;
  for (Index i = 0; i < own.rows(); ++i) {
    lowest = std::fmin(lowest, own(i, column));
    highest = std::fmax(highest, own(i, column));
  }
  lowest = communicator.min(lowest);
  highest = communicator.max(highest);
  std::vector<double> some;
  for (Index i = 0; i < shared.rows(); ++i) {
    if (!std::isnan(shared(i, column))) some.push_back(shared(i, column));
  }
  if (lowest <= 0 || highest < least_ratio * lowest || some.empty()) return false;
  const auto middle = some.begin() + size_of(some) / 2;
  std::ranges::nth_element(some, middle);
  const double plain = (*middle - lowest) / (highest - lowest);
  const double logged = std::log(*middle / lowest) / (std::log(highest) - std::log(lowest));
  return std::abs(logged - 0.5) < std::abs(plain - 0.5);
}

/// The inputs, and the targets, that are worth a try. Collective.
std::array<std::vector<std::string>, 2> candidates(const Communicator& communicator,
                                                   const Samples& samples,
                                                   const ModelOptions& given, MatrixView queries) {
  const Index d = samples.points.columns();
  const Index c = samples.values.columns();
  const ColumnFacts names = named_columns(given, d, c);
  const AxisMap map(given, d, c);
  const Subsample shared =
      shared_subsample(communicator, samples.points, samples.values, rows_for_median);
  const auto can_be_named = [&](const std::string& name) {
    return !name.empty() && name != "none" && name.find(',') == std::string::npos &&
           std::ranges::count(names.inputs, name) + std::ranges::count(names.targets, name) == 1;
  };
  std::array<std::vector<std::string>, 2> found;
  // Given multipliers are for the inputs as they are.
  for (Index j = 0; j < d && given.scale.rule != Scale::Rule::given; ++j) {
    if (!is_skewed(communicator, samples.points, shared.points, j)) continue;
    const auto& sphere = map.sphere();
    bool blocked = (sphere && (j == sphere->longitude() || j == sphere->latitude())) ||
                   map.periods()[j] > 0 || !can_be_named(names.inputs[j]);
    for (Index i = 0; i < queries.rows(); ++i) blocked = blocked || queries(i, j) <= 0;
    if (!communicator.any(blocked)) found[0].push_back(names.inputs[j]);
  }
  for (Index j = 0; const Index sine : map.sine_columns()) {
    if (sine < 0 && is_skewed(communicator, samples.values, shared.values, j) &&
        can_be_named(names.targets[j]))
      found[1].push_back(names.targets[j]);
    ++j;
  }
  return found;
}

}  // namespace

ModelOptions for_mapped_samples(ModelOptions options) {
  options.log.clear();
  options.angles.clear();
  options.holes = Holes::fill;
  return options;
}

ModelOptions with_axes_of(const ModelOptions& axes, ModelOptions chosen) {
  chosen.log = axes.log;
  chosen.angles = axes.angles;
  chosen.holes = axes.holes;
  return chosen;
}

std::vector<std::string> choose_logs(const Communicator& communicator, const Samples& samples,
                                     const ModelOptions& given,
                                     const std::vector<double>& multipliers, MatrixView queries) {
  const auto [inputs, targets] = candidates(communicator, samples, given, queries);
  std::vector<std::string> all = inputs;
  all.insert(all.end(), targets.begin(), targets.end());
  if (all.empty()) return {};

  ModelOptions linear;
  linear.scale = given.scale;
  linear.columns = given.columns;
  linear.periodic = given.periodic;
  linear.sphere = given.sphere;
  linear.angles = given.angles;
  linear.holes = Holes::fill;
  const Judge judge(communicator, samples, multipliers, queries);
  const Index trials = affordable_trials(samples.points.columns(), 1);
  Losses held = judge.tried(linear, trials);
  std::vector<std::vector<std::string>> seen{{}};
  const auto attempt = [&](std::vector<std::string> names) {
    if (std::ranges::count(seen, names) > 0) return;
    ModelOptions tried = linear;
    tried.log = seen.emplace_back(std::move(names));
    Losses losses = judge.tried(tried, trials);
    if (!judge.wins(losses, held, log_certainty)) return;
    linear = std::move(tried);
    held = std::move(losses);
  };
  // A power law is straight only with all its logarithms at once.
  for (const auto& names : {all, inputs, targets}) attempt(names);
  if (all.size() > most_single_tries) return linear.log;
  for (const std::string& toggled : all) {
    std::vector<std::string> names;
    std::ranges::copy_if(all, std::back_inserter(names), [&](const std::string& name) {
      return (std::ranges::count(linear.log, name) > 0) != (name == toggled);
    });
    attempt(std::move(names));
  }
  return linear.log;
}

}  // namespace barynet
