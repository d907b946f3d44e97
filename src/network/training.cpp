#include "barynet/network/training.hpp"

#include <fmt/format.h>

#include <cmath>

#include "axes/axis_training.hpp"
#include "axes/holes.hpp"
#include "barynet/basis/input_layer.hpp"
#include "barynet/fit/channel_fit.hpp"
#include "barynet/network/channels.hpp"
#include "barynet/parallel/scales.hpp"
#include "sharing.hpp"

namespace barynet {
namespace {

/// A count that covers all the samples does not cover their images, so each query would solve a
/// system of that size alone.
constexpr Index most_periodic_neighbours = 128;

std::vector<double> resolve_scale(const Communicator& communicator, const Samples& given,
                                  const Trained& trained, AxisMap map, bool fewer,
                                  Reporter& reporter) {
  const Index d = given.points.columns();
  const Scale& scale = trained.options.scale;
  if (map.sphere() && d == 2 && scale.rule == Scale::Rule::automatic) return {1, 1};
  if (ModelOptions own = trained.options; d > 2 && !fewer)
    map = map.for_network(communicator, given.points, own);
  std::optional<Samples> mapped;
  if (map.maps_inputs() || map.maps_targets()) mapped = map.for_fitting(communicator, given);
  const Samples& samples = mapped ? *mapped : given;
  if (map.is_periodic() && scale.rule != Scale::Rule::none && scale.rule != Scale::Rule::given)
    return periodic_scales(communicator, samples.points, map, scale.rule);
  switch (scale.rule) {
    case Scale::Rule::none:
      return std::vector<double>(d, 1);
    case Scale::Rule::standard:
      return standard_multipliers(map.maps_inputs()
                                      ? spreads(communicator, samples.points)
                                      : spreads(communicator, samples.points, trained.box));
    case Scale::Rule::automatic: {
      if (d == 1) return {1};
      ScaleChoice choice = choose_scales(communicator, samples.points, samples.values);
      reporter.note("scale: " + choice.reason);
      return std::move(choice.multipliers);
    }
    case Scale::Rule::given:
      break;
  }
  if (size_of(scale.multipliers) != d ||
      !std::ranges::all_of(scale.multipliers, [](double x) { return x > 0 && std::isfinite(x); })) {
    throw bad_input(
        fmt::format("the scale needs one positive multiplier for each of the {} inputs, not {}", d,
                    fmt::join(scale.multipliers, ",")));
  }
  return scale.multipliers;
}

/// On a sphere it sees points in km: east and north on a region, and otherwise in space.
/// Collective.
void fit_estimator(const Communicator& communicator, const Samples& given, const AxisMap& of_model,
                   ModelOptions& options, Reporter& reporter) {
  ModelOptions own = options;
  const AxisMap map = of_model.for_network(communicator, given.points, own);
  std::optional<Samples> mapped;
  if (map.maps_inputs() || map.maps_targets()) mapped = map.for_fitting(communicator, given);
  if (const auto& sphere = map.sphere();
      mapped && is_on_sphere(own) && sphere && sphere->is_region()) {
    Matrix level(mapped->points.rows(), 2);
    for (Index i = 0; i < level.rows(); ++i) std::copy_n(&mapped->points(i, 0), 2, &level(i, 0));
    mapped->points = std::move(level);
  }
  traits_of(options.basis).estimator->fit(communicator, mapped ? *mapped : given, own, reporter);
  if (map.is_periodic() && options.neighbours == 0 && own.neighbours > most_periodic_neighbours) {
    own.neighbours = most_periodic_neighbours;
    reporter.note(fmt::format("neighbours: {} instead, since an input wraps", own.neighbours));
  }
  own.sphere = options.sphere;
  options = std::move(own);
}

/// Parts each mask's targets where neighbours' options differ.
std::vector<Mask> parted_by_options(const std::vector<Mask>& masks, const Trained& trained) {
  std::vector<Mask> parts;
  for (const Mask& mask : masks) {
    std::optional<ModelOptions> last;
    for (const Index target : mask.targets) {
      ModelOptions own = options_of_target(trained.options, target, trained.targets);
      if (own != last) parts.push_back({{}, mask.fingerprint});
      parts.back().targets.push_back(target);
      last = std::move(own);
    }
  }
  return parts;
}

}  // namespace

AxisMap map_of(const Trained& trained) {
  return AxisMap(trained.options, trained.box.dimension(), trained.targets).within(trained.box);
}

void check_options(const ModelOptions& options) {
  if (options.layers < 1) throw bad_input("the network needs at least one layer");
  if (options.channels < 0) throw bad_input("the number of channels cannot be negative");
  if (!(options.time >= 0 && options.time <= 1)) throw bad_input("the time must be from 0 to 1");
  if (options.degree < 0 || options.degree > 5) throw bad_input("the degree must be from 0 to 5");
  if (options.degree != 1 && !traits_of(options.basis).is_simplicial) {
    throw bad_input("only Delaunay simplices have degrees other than 1: use `basis` delaunay");
  }
  if (!(options.reach >= 0)) throw bad_input("`reach` cannot be negative");
  if (options.channels > 0) check_axes_of_fewer_channels(options);
  check_basis_options(options);
}

bool can_estimate_errors(const ModelOptions& options) {
  return options.channels == 0 && !input_extrapolates(options);
}

void check_extras(const ModelOptions& options, Extras extras) {
  if (extras.gradients && options.degree == 0) {
    throw bad_input("degree 0 is level between its steps, so gradients need degree 1 or more");
  }
  if (extras.gradients && !has_gradients(traits_of(options.basis))) {
    throw bad_input("gradients need `basis` delaunay, natural or kriging");
  }
  if (extras.interval && input_extrapolates(options)) {
    throw bad_input("intervals need a foot in the hull: use `basis` delaunay or another `outside`");
  }
  if (extras.weights && !gains_are_targets(options)) {
    throw bad_input(
        "weights give the result only if the gains are the samples' values: leave out `time` and "
        "`coefficients` asymptotic");
  }
}

void check_extras_of_fewer_channels(Extras extras) {
  if (extras.weights) {
    throw bad_input(
        "with fewer channels than samples, each result depends on every sample, so there are no "
        "sparse weights to write");
  }
  if (extras.interval) {
    throw bad_input(
        "intervals come from leaving samples out one by one, which needs a channel for each: leave "
        "out `channels`");
  }
}

Trained train(const Ranks& communicator, Samples samples, const ModelOptions& options,
              Reporter& reporter, Checkpoint* checkpoint) {
  ValueHistory none;
  return train_with(communicator, std::move(samples), options, reporter, checkpoint, none);
}

Trained train_with(const Ranks& communicator, Samples samples, const ModelOptions& options,
                   Reporter& reporter, Checkpoint* checkpoint, ValueHistory& history) {
  const Communicator ranks = Communicator(communicator).duplicate();
  check_options(options);
  reporter.phase("scale");
  const Matrix own_channels = std::move(samples.channels);
  const Index rows = ranks.sum(samples.points.rows());
  const EstimatorTraits* estimator = traits_of(options.basis).estimator;
  TargetGroup all = clean_samples(ranks, std::move(samples), estimator != nullptr, reporter);
  Territory territory = territory_of(ranks, all.samples.points, options, reporter);
  Trained trained{options, std::move(territory.box), size_of(all.targets), {}, rows};
  trained.options.sphere = territory.sphere;
  const Matrix channels = gather_channels(ranks, own_channels, trained.box.dimension());
  std::vector<Mask> masks = find_masks(ranks, all.samples.values);
  note_masks(masks, ranks.sum(all.samples.values.rows()), reporter);
  const bool fewer = options.channels > 0 || channels.rows() > 0;
  if (fewer && (estimator != nullptr || options.basis == Basis::grid))
    throw bad_input("this basis needs a channel at each sample: leave out `channels`");
  if (fewer && options.basis == Basis::automatic) trained.options.basis = Basis::delaunay;
  if (fewer) check_axes_of_fewer_channels(options);
  const AxisMap map = map_of(trained);
  ranks.together([&] { map.check_samples(all); });
  if (estimator != nullptr) {
    fit_estimator(ranks, all.samples, map, trained.options, reporter);
    masks = parted_by_options(masks, trained);
  } else {
    trained.options.scale = {Scale::Rule::given,
                             resolve_scale(ranks, all.samples, trained, map, fewer, reporter)};
  }
  const bool has_gaps = std::ranges::any_of(masks, &Mask::absent);
  if (has_gaps && !fewer && !history.is_grid)
    history.is_grid = is_grid(ranks, all.samples.points, options);
  trained.groups = fewer || needs_masks_apart(options)
                       ? groups_apart(all, masks, history.is_grid.value_or(false))
                       : groups_together(ranks, all, std::move(masks), options, history);
  all = {};
  if (fewer) fit_mapped_channels(ranks, channels, map, reporter, checkpoint, trained);
  return trained;
}

}  // namespace barynet
