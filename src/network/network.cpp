#include "network.hpp"

#include <fmt/format.h>

#include <optional>

#include "barynet/network/channels.hpp"
#include "input_layer.hpp"
#include "output_layer.hpp"
#include "refinement.hpp"
#include "weight_export.hpp"

namespace barynet {

Network::Network(const Communicator& communicator, TargetGroup group, const ModelOptions& options,
                 std::span<const double> multipliers, const Forecast& forecast, Reporter& reporter)
    : options_(options),
      reporter_(&reporter),
      targets_(std::move(group.targets)),
      rows_(std::move(group.rows)),
      row_weights_(std::move(group.samples.weights)),
      fitted_(group.fitted) {
  reporter.phase("index");
  samples_ = std::make_unique<DistributedSamples>(communicator, std::move(group.samples.points),
                                                  multipliers, forecast, options.copy_limit);
  if (const Index repeats = samples_->total_rows() - samples_->total_points(); repeats > 0) {
    reporter.note(
        fmt::format("merged {} repeated points: each place takes the mean of its values", repeats));
    deviations_ = repeat_deviations(*samples_, group.samples.values);
  }
  if (const InputMap& map = samples_->map(); map.dimension() < map.inputs()) {
    reporter.note(
        fmt::format("the samples span {} of {} dimensions; a query off their span is outside",
                    samples_->total_points() == 1 ? 0 : map.dimension(), map.inputs()));
  }
  check_degree(samples_->map().dimension(), options.degree);
  reporter.phase("train");
  gains_ = samples_->merge(std::move(group.samples.values), row_weights_);
  if (fitted_) {
    read_at_time(gains_.flat(), options.time);
  } else {
    targets_to_gains(communicator, gains_.flat(), options);
  }
  samples_->fill_halo(gains_);
}

Prediction Network::predict(MatrixView queries, Extras extras, bool leave_out) {
  if (extras.gradients && options_.basis != Basis::delaunay) {
    throw bad_input("gradients need --basis delaunay, whose surface is made of simplices");
  }
  if (extras.interval && input_extrapolates(options_)) {
    throw bad_input(
        "intervals need the hull's nearest point: use --basis delaunay or another --outside");
  }
  if (extras.interval && !intervals_) calibrate_intervals();
  const Index count = queries.rows();
  InputMap::Image image = samples_->map().apply(queries);
  const Route route = samples_->route(image);
  Buffer<Status> off_span;
  if (samples_->communicator().any(!image.status.empty())) {
    image.status.resize(count, Status::inside);
    off_span = route.forward<Status>(image.status);
  }
  Pass pass{options_.outside, extras, leave_out};
  std::optional<WeightExport> weights;
  if (extras.weights) {
    weights.emplace(*samples_, rows_, row_weights_);
    pass.weights = [&](WeightRows& rows) { weights->add(rows); };
  }
  image.points = route.forward(std::move(image.points));
  Prediction result = answer(image.points, off_span, pass);
  image = {};
  queries_owned_ += route.arrivals();
  queries_lowered_ += pass.lowered;
  result.values = route.backward(std::move(result.values), count);
  result.gradients = route.backward(std::move(result.gradients), count);
  result.interval = route.backward(std::move(result.interval), count);
  result.status = route.backward(std::move(result.status), 1, count, Status::missing_coordinate);
  result.bound = route.backward(std::move(result.bound), 1, count, missing);
  if (weights) {
    result.weights.push_back(weights->finish(route, count));
    result.weights.back().targets = targets_;
  }
  return result;
}

Index Network::weigh(MatrixView queries, const RowSink& sink) {
  Pass pass{reaching_rule()};
  pass.weights = [&](WeightRows& rows) {
    for (Slot& slot : rows.slots) slot = samples_->index().tree().rows[slot];
    sink(rows);
  };
  const InputMap::Image image = samples_->map().apply(queries);
  return std::ranges::count(answer(image.points, image.status, pass).status, Status::outside);
}

void Network::calibrate_intervals() {
  intervals_.emplace(*samples_, gains_, deviations_,
                     [&](MatrixView points, const WeightSink& sink) {
                       Pass pass{reaching_rule(), {}, true, sink};
                       return answer(points, {}, pass).values;
                     });
}

Prediction Network::answer(MatrixView queries, std::span<const Status> off_span, Pass& pass) {
  const Index count = queries.rows();
  Prediction result;
  result.values = Matrix(count, size_of(targets_));
  result.status.assign(count, Status::inside);
  result.bound.resize(count);
  const bool bounded =
      !fitted_ && options_.coefficients == Coefficients::trained && options_.time == 1;
  if (!bounded) std::ranges::fill(result.bound, missing);
  if (pass.extras.gradients) {
    result.gradients = Matrix(count, size_of(targets_) * samples_->map().inputs(), missing);
  }
  if (pass.extras.interval) result.interval = Matrix(count, size_of(targets_));
  StencilFinder finder(*samples_, gains_, pass.leave_out);
  Refinement refinement(finder, slopes_, {options_.basis, options_.degree, pass.outside, bounded},
                        off_span, result, pass.weights);

  Index answered = 0;
  const auto take = [&](SparseWeights& piece) {
    for (Index row = 0; row < piece.rows() && !off_span.empty(); ++row) {
      piece.status[row] = std::max(piece.status[row], off_span[piece.queries[row]]);
      if (input_extrapolates(options_) && off_span[piece.queries[row]] != Status::inside)
        piece.points(row, 0) = missing;
    }
    samples_->fill_guests(gains_, piece.slots);
    sum_channels(piece, gains_, result.values);
    if (bounded) ErrorBound(*samples_).set(piece, result.bound);
    apply_outside_rule(pass.outside, piece, result);
    refinement.apply(piece);
    if (pass.extras.interval) intervals_->measure(finder, piece, result);
    if (pass.watch) pass.watch(piece);
    reporter_->progress(answered += piece.rows(), count);
  };
  if (pass.leave_out) {
    if (!places_) places_.emplace(samples_->index());
    left_out_weights(finder, *places_, queries, options_, take);
  } else {
    input_weights(*samples_, queries, options_, take);
  }
  pass.lowered = refinement.lowered();
  return result;
}

void Network::apply_outside_rule(Outside rule, SparseWeights& piece, Prediction& result) const {
  for (Index row = 0; (row = next_not_inside(piece.status, row)) < piece.rows(); ++row) {
    const Index query = piece.queries[row];
    result.status[query] = Status::outside;
    if (!input_extrapolates(options_)) result.bound[query] = missing;
    if (rule != Outside::nan) continue;
    std::ranges::fill(result.values.row(query), missing);
    std::fill_n(piece.weights.begin() + row * piece.width, piece.width, 0);
  }
}

}  // namespace barynet
