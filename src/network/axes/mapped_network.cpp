#include "mapped_network.hpp"

#include <cmath>

#include "axis_training.hpp"

namespace barynet {
namespace {

/// The root of the sum of squares of some columns' entries, over all ranks. Collective.
double norm(const Communicator& communicator, MatrixView matrix, std::span<const Index> columns) {
  double largest = 0;
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (const Index j : columns) largest = std::fmax(largest, matrix(i, j));
  }
  largest = communicator.max(largest);
  double squares = 0;
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (const Index j : columns)
      squares += matrix(i, j) > 0 ? std::pow(matrix(i, j) / largest, 2) : 0;
  }
  return largest * std::sqrt(communicator.sum(squares));
}

}  // namespace

MappedNetwork::MappedNetwork(const Communicator& communicator, TargetGroup group,
                             const AxisMap& map, const ModelOptions& options,
                             const Forecast& forecast, Reporter& reporter)
    : communicator_(communicator), options_(options) {
  if (group.fitted) check_axes_of_fewer_channels(options);
  ModelOptions own = options;
  if (group.fitted) own.channels = communicator.sum(group.samples.points.rows());
  map_ = map.for_network(communicator, group, own);
  if (leaves_holes(options)) holes_.emplace(communicator, group, map_, own);
  Forecast mapped = forecast;
  Matrix expected;
  if (map_.maps_inputs() && forecast.queries.rows() > 0) {
    expected = map_.points(Matrix(forecast.queries));
    mapped.queries = expected;
  }
  const Index rows = communicator.sum(group.samples.points.rows());
  group = adopt(std::move(group), map);
  const double copies = static_cast<double>(communicator.sum(group.samples.points.rows())) /
                        static_cast<double>(rows);
  network_ =
      std::make_unique<Network>(communicator, std::move(group), own, mapped, reporter, copies);
}

TargetGroup MappedNetwork::adopt(TargetGroup group, const AxisMap& map) {
  map_.take_targets(map.of_targets(group.targets));
  targets_ = group.targets;
  with_fewer_images_.reset();
  if (map_.is_periodic()) periodic_rows_ = group;
  return map_.group(std::move(group));
}

bool MappedNetwork::has_rows_of(const TargetGroup& group) const {
  if (!map_.is_periodic()) return network_->has_rows_of(group);
  return !communicator_.any(periodic_rows_.rows.all() != group.rows.all());
}

void MappedNetwork::set_values(TargetGroup group, const AxisMap& map) {
  network_->set_values(adopt(std::move(group), map));
}

// A sample on the hull lies between its two images, which would give its value away.
const Network& MappedNetwork::network_for_leaving_out() const {
  if (!map_.is_periodic()) return *network_;
  const std::lock_guard lock(mutex_);
  if (!with_fewer_images_) {
    with_fewer_images_ =
        std::make_unique<Network>(communicator_, map_.group(periodic_rows_, 0.5),
                                  network_->options(), Forecast{}, Reporter::silent());
  }
  return *with_fewer_images_;
}

MappedNetwork::Asked MappedNetwork::ask(MatrixView queries, bool leave_out) const {
  Asked asked{{}, queries, {}};
  if (holes_) asked.holes = holes_->find(queries, leave_out);
  if (!map_.maps_inputs() && asked.holes.empty()) return asked;
  Matrix& changed = asked.changed.emplace(map_.points(Matrix(queries)));
  for (const Index row : asked.holes) changed(row, 0) = missing;
  asked.points = changed;
  return asked;
}

Prediction MappedNetwork::predict(MatrixView queries, Extras extras, bool leave_out) const {
  const Asked asked = ask(queries, leave_out);
  Prediction result =
      (leave_out ? network_for_leaving_out() : *network_).predict(asked.points, extras, leave_out);
  map_.restore(queries, result);
  for (const Index row : asked.holes) result.status[row] = Status::hole;
  return result;
}

std::vector<double> MappedNetwork::expected_rmse(MatrixView queries) const {
  const Asked asked = ask(queries, false);
  std::vector<double> errors = network_->expected_rmse(asked.points);
  if (!map_.maps_targets()) return errors;
  // The errors are spread over the queries as the intervals are, so the map stretches them alike.
  Prediction result = network_->predict(asked.points, {.interval = true});
  const Matrix widths = result.interval;
  map_.restore(queries, result);
  for (Index j = 0; const Index sine : map_.sine_columns()) {
    const std::vector<Index> columns = sine < 0 ? std::vector{j} : std::vector{j, sine};
    if (sine >= 0) errors[j] = std::hypot(errors[j], errors[sine]);
    errors[j] *=
        norm(communicator_, result.interval, {&j, 1}) / norm(communicator_, widths, columns);
    ++j;
  }
  errors.resize(targets_.size());
  return errors;
}

Index MappedNetwork::queries_owned() const {
  const std::lock_guard lock(mutex_);
  return network_->queries_owned() + (with_fewer_images_ ? with_fewer_images_->queries_owned() : 0);
}

Index MappedNetwork::queries_lowered() const {
  const std::lock_guard lock(mutex_);
  return network_->queries_lowered() +
         (with_fewer_images_ ? with_fewer_images_->queries_lowered() : 0);
}

}  // namespace barynet
