#include "surface.hpp"

#include "input_layer.hpp"
#include "output_layer.hpp"

namespace barynet {

Surface::Surface(const Communicator& communicator, Matrix points, const ModelOptions& options,
                 const Forecast& forecast)
    : options_(options),
      samples_(communicator, std::move(points), options.scale.multipliers, forecast,
               options.copy_limit) {
  check_degree(samples_.map().dimension(), options.degree);
}

void Surface::set_gains(Matrix owned, Gains kind) {
  gains_ = std::move(owned);
  kind_ = kind;
  samples_.fill_halo(gains_);
}

Prediction Surface::predict(MatrixView queries, Request& request) {
  const Index count = queries.rows();
  InputMap::Image image = samples_.map().apply(queries);
  const Route route = samples_.route(image);
  Buffer<Status> off_span;
  if (samples_.communicator().any(!image.status.empty())) {
    image.status.resize(count, Status::inside);
    off_span = route.forward<Status>(image.status);
  }
  image.points = route.forward(std::move(image.points));
  Refinement::Sinks sinks;
  if (request.weights != nullptr)
    sinks.weights = [&](WeightRows& rows) { request.weights->add(rows); };
  Matrix read(route.arrivals(), request.clue_columns);
  if (request.read_clues) {
    sinks.clues = [&](std::span<const std::uint32_t> rows, MatrixView clues) {
      for (Index i = 0; i < size_of(rows); ++i) request.read_clues(clues.row(i), read.row(rows[i]));
    };
  }
  Prediction result = answer(image.points, off_span, request, sinks);
  image = {};
  request.answered = route.arrivals();
  result.values = route.backward(std::move(result.values), count);
  result.gradients = route.backward(std::move(result.gradients), count);
  if (request.read_clues) request.read = route.backward(std::move(read), count);
  result.status = route.backward(std::move(result.status), 1, count, Status::missing_coordinate);
  result.bound = route.backward(std::move(result.bound), 1, count, missing);
  if (request.weights != nullptr) result.weights.push_back(request.weights->finish(route, count));
  return result;
}

Index Surface::weigh(MatrixView queries, const RowSink& sink) {
  Request request{.outside = reaching(options_.outside)};
  const auto renumbered = [&](WeightRows& rows) {
    for (Slot& slot : rows.slots) slot = samples_.index().tree().rows[slot];
    sink(rows);
  };
  const InputMap::Image image = samples_.map().apply(queries);
  return std::ranges::count(answer(image.points, image.status, request, {renumbered}).status,
                            Status::outside);
}

Prediction Surface::answer(MatrixView queries, std::span<const Status> off_span, Request& request,
                           const Refinement::Sinks& sinks) {
  const Index count = queries.rows();
  Prediction result;
  result.values = Matrix(count, gains_.columns());
  result.status.assign(count, Status::inside);
  result.bound.resize(count);
  const bool bounded = kind_ == Gains::targets;
  if (!bounded) std::ranges::fill(result.bound, missing);
  if (request.gradients)
    result.gradients = Matrix(count, gains_.columns() * samples_.map().inputs(), missing);
  ModelOptions options = options_;
  options.outside = request.outside;
  finder_.set_leave_out(request.leave_out);
  Refinement refinement(
      finder_, slopes_,
      {options.basis, options.degree, options.outside, bounded, kind_ != Gains::fitted}, off_span,
      result, sinks);

  Index answered = 0;
  const auto take = [&](SparseWeights& piece) {
    for (Index row = 0; row < piece.rows() && !off_span.empty(); ++row) {
      piece.status[row] = std::max(piece.status[row], off_span[piece.queries[row]]);
      if (input_extrapolates(options_) && off_span[piece.queries[row]] != Status::inside)
        piece.points(row, 0) = missing;
    }
    samples_.fill_guests(gains_, piece.slots);
    sum_channels(piece, gains_, result.values);
    if (bounded) ErrorBound(samples_).set(piece, result.bound);
    apply_outside_rule(options.outside, piece, result);
    refinement.apply(piece);
    finder_.forget_guests();
    request.reporter->progress(answered += piece.rows(), count);
  };
  if (request.leave_out) {
    if (!places_) places_.emplace(samples_.index());
    left_out_weights(finder_, *places_, queries, options, take);
  } else {
    input_weights(samples_, queries, options, take);
  }
  request.lowered = refinement.lowered();
  return result;
}

void Surface::apply_outside_rule(Outside rule, SparseWeights& piece, Prediction& result) const {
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
