#include "network.hpp"

#include <fmt/format.h>

#include "barynet/network/axis_map.hpp"
#include "barynet/network/channels.hpp"

namespace barynet {
namespace {

/// Multiplies each of the vectors by a square matrix, or by its transpose.
void multiply_rows(MatrixView matrix, bool transposed, std::span<double> vectors) {
  const Index d = matrix.rows();
  std::vector<double> old(d);
  for (Index first = 0; first < size_of(vectors); first += d) {
    std::copy_n(&vectors[first], d, old.begin());
    for (Index j = 0; j < d; ++j) {
      double sum = 0;
      for (Index k = 0; k < d; ++k) sum += (transposed ? matrix(k, j) : matrix(j, k)) * old[k];
      vectors[first + j] = sum;
    }
  }
}

}  // namespace

Network::Network(const Communicator& communicator, TargetGroup group, const ModelOptions& options,
                 const Forecast& forecast, Reporter& reporter, double copies)
    : reporter_(&reporter), options_(options) {
  reporter.phase("index");
  ModelOptions own = options;
  if (const EstimatorTraits* estimator = traits_of(options.basis).estimator)
    axes_ = estimator->take_axes(own);
  if (axes_.rows() > 0) multiply_rows(axes_, false, group.samples.points.flat());
  Matrix room;
  surface_ = std::make_unique<Surface>(communicator, std::move(group.samples.points), own,
                                       Forecast{turned(forecast.queries, room), forecast.count});
  const Index repeats =
      std::llround(static_cast<double>(samples().total_rows() - samples().total_points()) / copies);
  if (repeats > 0) {
    reporter.note(
        fmt::format("merged {} repeated points: each place takes the mean of its values", repeats));
  }
  if (const InputMap& map = samples().map(); map.dimension() < map.inputs()) {
    reporter.note(
        fmt::format("the samples span {} of {} dimensions; a query off their span is outside",
                    samples().total_points() == 1 ? 0 : map.dimension(), map.inputs()));
  }
  if (const Index sheet = surface_->sheet_dimension(); sheet > 0) {
    reporter.note(fmt::format("the samples lie on a {}: queries beside it get patches along it",
                              sheet == 1 ? "curve" : "surface"));
  }
  set_values(std::move(group));
  if (const std::string found = surface_->description(); !found.empty()) reporter.note(found);
}

bool Network::has_rows_of(const TargetGroup& group) const {
  const bool unlisted = rows_.listed.empty() && group.rows.listed.empty();
  return !samples().communicator().any(unlisted ? rows_.count != group.rows.count
                                                : rows_.all() != group.rows.all());
}

void Network::set_values(TargetGroup group) {
  const ModelOptions& options = surface_->options();
  reporter_->phase("train");
  Samples& given = group.samples;
  given.points = {};
  const bool repeated = samples().total_rows() > samples().total_points();
  Matrix gains =
      samples().merge(repeated ? given.values : std::exchange(given.values, {}), given.weights);
  if (group.fitted) {
    read_at_time(gains.flat(), options.time);
  } else {
    targets_to_gains(samples().communicator(), gains.flat(), options);
  }
  using Kind = GainField::Kind;
  surface_->set_gains(std::move(gains),
                      group.fitted                 ? Kind::fitted
                      : gains_are_targets(options) ? Kind::targets
                                                   : Kind::transformed,
                      given.weights);
  targets_ = std::move(group.targets);
  rows_ = std::move(group.rows);
  given_ = std::move(given);
  saved_calibration_ = std::move(group.calibration);
  estimate_.reset();
}

Prediction Network::predict(MatrixView queries, Extras extras, bool leave_out) const {
  const ModelOptions& options = surface_->options();
  check_extras(options, extras);
  const bool needs_status = extras.status || options.outside == Outside::nan || extras.interval;
  Surface::Request request{{options.outside, leave_out, needs_status}, extras.gradients};
  request.reporter = reporter_;
  if (extras.interval) estimate().ask_for_intervals(request);
  std::optional<WeightExport> weights;
  if (extras.weights) request.weights = &weights.emplace(samples(), rows_, given_.weights);
  Matrix room;
  Prediction result = surface_->predict(turned(queries, room), request);
  if (axes_.rows() > 0) multiply_rows(axes_, true, result.gradients.flat());
  result.interval = std::move(request.read);
  if (weights) result.weights.back().targets = targets_;
  queries_owned_ += request.answered;
  queries_lowered_ += request.lowered;
  return result;
}

std::vector<double> Network::expected_rmse(MatrixView queries) const {
  check_extras(surface_->options(), {.interval = true});
  Matrix room;
  return estimate().expected_rmse(*surface_, turned(queries, room));
}

MatrixView Network::turned(MatrixView points, Matrix& room) const {
  if (axes_.rows() == 0) return points;
  room = Matrix(points);
  multiply_rows(axes_, false, room.flat());
  return room;
}

const ErrorEstimate& Network::estimate() const {
  const std::lock_guard lock(estimate_mutex_);
  if (!estimate_) {
    reporter_->phase("estimate errors");
    estimate_.emplace(*surface_, owned_rows(), saved_calibration_);
    reporter_->phase("search");
  }
  return *estimate_;
}

Samples Network::owned_rows() const {
  const Route& route = samples().to_owners();
  const KdTree& tree = samples().index().tree();
  const bool repeated = given_.values.columns() > 0;
  const auto forward = [&](const Matrix& rows) {
    return rows.columns() > 0 ? route.forward(rows) : Matrix();
  };
  Samples rows{Matrix(route.arrivals(), samples().map().inputs()),
               forward(given_.values),
               forward(given_.weights),
               {},
               forward(given_.groups)};
  if (!repeated) {
    rows.values = Matrix(route.arrivals(), size_of(targets_));
  } else if (!gains_are_targets(surface_->options())) {
    targets_to_gains(samples().communicator(), rows.values.flat(), surface_->options());
  }
  for (const Slot slot : samples().owned_slots()) {
    const std::vector<double> point = samples().map().point_to_user(tree.points.row(slot));
    std::ranges::copy(point, rows.points.row(tree.rows[slot]).begin());
    if (!repeated) {
      std::ranges::copy(surface_->gains().row(slot), rows.values.row(tree.rows[slot]).begin());
      continue;
    }
    for (const auto& repeat : tree.repeats_of(slot))
      std::ranges::copy(point, rows.points.row(repeat.row).begin());
  }
  return rows;
}

Matrix calibration_of(const Ranks& communicator, const Trained& trained, const TargetGroup& group) {
  if (group.calibration.rows() > 0 || traits_of(trained.options.basis).estimator == nullptr)
    return group.calibration;
  const Communicator ranks(communicator);
  ModelOptions own = options_of_target(trained.options, group.targets[0], trained.targets);
  const AxisMap map = map_of(trained).for_network(ranks, group.samples.points, own);
  const Network network(ranks, map.of_targets(group.targets).group(group), own, {},
                        Reporter::silent());
  try {
    return Matrix(network.calibration());
  } catch (const Error& error) {
    // Samples that are too few for intervals still make a model.
    if (error.fault() != Fault::bad_input) throw;
    return {};
  }
}

}  // namespace barynet
