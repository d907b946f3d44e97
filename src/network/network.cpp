#include "network.hpp"

#include <fmt/format.h>

#include "axes/holes.hpp"
#include "barynet/network/argument_checks.hpp"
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

/// To within rounding.
Matrix user_points(const DistributedSamples& samples, std::span<const Slot> slots) {
  const InputMap& map = samples.map();
  const std::vector<double> origin = map.point_to_user(std::vector<double>(map.dimension(), 0));
  Matrix points(size_of(slots), map.inputs());
  for (Index i = 0; i < size_of(slots); ++i) {
    map.offset_to_user(samples.index().point(slots[i]), &points(i, 0));
    for (Index j = 0; j < map.inputs(); ++j) points(i, j) += origin[j];
  }
  return points;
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
  Matrix& points = group.samples.points;
  const bool has_gaps = communicator.any(!all_finite(group.samples.values.flat()));
  // On a sphere, only a mesh of all the samples can answer without some of them.
  if (has_gaps && own.sphere.rule == Sphere::Rule::given) own.copy_limit = always_copy;
  surface_ =
      std::make_unique<Surface>(communicator, has_gaps ? points : std::exchange(points, {}), own,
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
  if (const std::string found = surface_->description(); !found.empty())
    reporter.note(found + (copies > 1 ? ", with their images" : ""));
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
  const Communicator& ranks = samples().communicator();
  const bool has_gaps = ranks.any(!all_finite(given.values.flat()));
  std::vector<Mask> masks = has_gaps ? find_masks(ranks, given.values) : std::vector<Mask>();
  if (has_gaps && !has_holes_)
    has_holes_ = leaves_holes(options) && is_grid(ranks, given.points, options);
  if (!has_gaps) given.points = {};
  const bool keeps_values = samples().total_rows() > samples().total_points() ||
                            (has_gaps && !gains_are_targets(options));
  Matrix gains =
      samples().merge(keeps_values ? given.values : std::exchange(given.values, {}), given.weights);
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
                      given.weights, has_gaps);
  targets_ = std::move(group.targets);
  rows_ = std::move(group.rows);
  given_ = std::move(given);
  saved_calibration_ = std::move(group.calibration);
  estimate_.reset();
  gappy_ =
      !has_gaps ? nullptr : std::make_unique<GappyTargets>(*this, std::move(masks), gappy_.get());
}

TargetGroup Network::rows_of(const std::vector<Index>& columns) const {
  const auto columns_of = [&](MatrixView all) {
    Matrix some(all.rows(), size_of(columns));
    for (Index i = 0; i < all.rows(); ++i) {
      for (Index k = 0; k < size_of(columns); ++k) some(i, k) = all(i, columns[k]);
    }
    return some;
  };
  const Matrix values =
      given_.values.columns() > 0
          ? columns_of(given_.values)
          : at_given_rows(samples(), columns_of(surface_->gains()), given_.points.rows());
  const std::vector<Index> kept = rows_with(values, {0});
  TargetGroup group{{},
                    {select_rows(given_.points, kept),
                     {},
                     select_rows(given_.weights, kept),
                     {},
                     select_rows(given_.groups, kept)},
                    {}};
  group.samples.values = select_rows(values, kept);
  for (const Index column : columns) group.targets.push_back(targets_[column]);
  for (const Index row : kept)
    group.rows.listed.push_back(rows_.listed.empty() ? rows_.first + row : rows_.listed[row]);
  return group;
}

Prediction Network::predict(MatrixView queries, Extras extras, bool leave_out) const {
  check_extras(surface_->options(), extras);
  if (gappy_) return gappy_->predict(queries, extras, leave_out);
  return predict_on_surface(queries, extras, leave_out, nullptr);
}

Prediction Network::predict_on_surface(MatrixView queries, Extras extras, bool leave_out,
                                       GapRequest* gaps) const {
  const ModelOptions& options = surface_->options();
  const bool needs_status = extras.status || options.outside == Outside::nan || extras.interval;
  Surface::Request request{{options.outside, leave_out, needs_status}, extras.gradients};
  request.reporter = reporter_;
  request.gaps = gaps;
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
  if (gappy_) return gappy_->expected_rmse(queries);
  Matrix room;
  return estimate().expected_rmse(*surface_, turned(queries, room), nullptr);
}

Matrix Network::calibration() const {
  for (Index j = 0; j < size_of(targets_); ++j) {
    if (!gappy_ || gappy_->shares_trials(j)) return estimate().calibration();
  }
  return {};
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
    estimate_.emplace(
        *surface_, [this] { return owned_rows(); }, saved_calibration_);
    reporter_->phase("search");
  }
  return *estimate_;
}

Samples Network::owned_rows() const {
  const KdTree& tree = samples().index().tree();
  const bool has_values = given_.values.columns() > 0;
  std::vector<Slot> slots = samples().owned_slots();
  std::vector<std::uint32_t> arrivals;
  if (has_values || given_.weights.columns() > 0 || given_.groups.columns() > 0) {
    for (const Slot slot : slots) arrivals.push_back(tree.rows[slot]);
    for (const auto [slot, row] : tree.repeats) {
      if (samples().owns(slot)) slots.push_back(slot), arrivals.push_back(row);
    }
  }
  const auto arrived = [&](const Matrix& rows) {
    return rows.columns() > 0 ? select_rows(samples().to_owners().forward(rows), arrivals)
                              : Matrix();
  };
  Samples rows{user_points(samples(), slots),
               has_values ? arrived(given_.values) : select_rows(surface_->gains(), slots),
               arrived(given_.weights),
               {},
               arrived(given_.groups)};
  if (has_values && !gains_are_targets(surface_->options()))
    targets_to_gains(samples().communicator(), rows.values.flat(), surface_->options());
  return rows;
}

}  // namespace barynet
