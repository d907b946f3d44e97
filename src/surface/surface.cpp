#include "barynet/surface/surface.hpp"

#include "barynet/core/threads.hpp"
#include "errors/grid_clues.hpp"
#include "errors/sample_planes.hpp"
#include "evaluation.hpp"
#include "gaps/survey.hpp"

namespace barynet {

Surface::Surface(const Communicator& communicator, Matrix points, const ModelOptions& options,
                 const Forecast& forecast)
    : options_(options),
      samples_(std::make_unique<DistributedSamples>(
          communicator, std::move(points), options.scale.multipliers, forecast,
          traits_of(options.basis).needs_all_samples ? always_copy : options.copy_limit,
          options.sphere.rule == Sphere::Rule::given)),
      field_(std::make_unique<GainField>()) {
  check_degree(samples_->local_dimension(), options.degree);
  if (options.degree > 1 && traits_of(options.basis).is_simplicial && !samples_->is_on_sphere())
    sheet_ = Sheet::find(*samples_);
}

Surface::~Surface() = default;

void Surface::set_gains(Matrix owned, GainField::Kind kind, MatrixView row_weights, bool has_gaps) {
  assert(owned.rows() == samples_->index().held());
  *field_ = {std::move(owned), kind};
  samples_->fill_halo(field_->gains);
  if (SamplePlanes::suits(*samples_, field_->gains.columns()))
    field_->planes = std::make_shared<SamplePlanes>(samples_->index().held());
  if (options_.outside == Outside::extrapolate)
    field_->range = global_box(samples_->communicator(), field_->gains);
  const BasisTraits& traits = traits_of(options_.basis);
  grid_clues_.reset();
  if (!layer_ || !layer_->take_gains(field_->gains))
    layer_ = traits.make_layer(options_, *samples_, field_->gains);
  gaps_.clear();
  if (has_gaps) gaps_ = survey_gaps(options_, *samples_, *layer_, field_->gains);
  // A grid of few lines can pass for a sheet.
  if (layer_->shortcut() != nullptr) sheet_.reset();
  if (traits.estimator != nullptr)
    estimator_ = traits.estimator->make(options_, *samples_, field_->gains, row_weights);
}

const GridClues& Surface::grid_clues() const {
  const std::lock_guard lock(mutex_);
  if (!grid_clues_)
    grid_clues_ = std::make_unique<GridClues>(layer_->shortcut()->table(), options_.degree);
  return *grid_clues_;
}

std::string Surface::description() const {
  return layer_->shortcut() != nullptr ? layer_->shortcut()->description() : "";
}

StencilFinder Surface::stencil_finder() const { return {*samples_, *field_}; }

Index Surface::usual_width() const {
  if (estimator_) return estimator_->width();
  const Index d = samples_->local_dimension();
  return options_.degree > 1 ? widest_stencil(d, options_.degree) / 2 : d + 1;
}

Index Surface::sheet_dimension() const { return sheet_ ? sheet_->dimension : 0; }

Prediction Surface::predict(MatrixView queries, Request& request) const {
  assert(layer_ != nullptr && gaps_.empty() == (request.gaps == nullptr));
  const Communicator& communicator = samples_->communicator();
  if (request.layer.leave_out && samples_->total_points() < 2) {
    throw bad_input("leaving a sample out needs at least two distinct points");
  }
  const Index count = queries.rows();
  InputMap::Image image = samples_->map().apply(queries);
  const Route route = samples_->route(image);
  if (communicator.any(std::max(count, route.arrivals()) >= max_slots)) {
    throw bad_input("one rank has over 2^31 queries: pass them in batches");
  }
  Buffer<Status> off_span;
  if (communicator.any(!image.status.empty())) {
    image.status.resize(count, Status::inside);
    off_span = route.forward<Status>(image.status);
  }
  image.points = route.forward(std::move(image.points));

  // The export communicates, which only the calling thread may, and in step with the other ranks.
  const bool in_step = !samples_->is_whole() || (communicator.size() == 1 && thread_count() == 1);
  std::vector<WeightRows> waiting;
  std::mutex waiting_mutex;
  Refinement::Sinks sinks;
  if (request.weights != nullptr) {
    sinks.weights = [&](WeightRows& rows) {
      if (in_step) return request.weights->add({&rows, 1});
      const std::lock_guard lock(waiting_mutex);
      waiting.push_back(std::exchange(rows, {}));
    };
  }
  Matrix read(route.arrivals(), request.clue_columns, missing);
  if (request.read_clues) {
    sinks.clues = [&](std::span<const std::uint32_t> rows, MatrixView clues) {
      request.read_clues(rows, clues, read);
    };
  }
  Prediction result = Evaluation(*this, request, off_span, sinks).answer(image.points);
  image = {};
  if (request.weights != nullptr && !in_step) request.weights->add(std::exchange(waiting, {}));

  request.answered = route.arrivals();
  result.values = route.backward(std::move(result.values), count);
  result.gradients = route.backward(std::move(result.gradients), count);
  if (request.read_clues) request.read = route.backward(std::move(read), count);
  result.status = route.backward(std::move(result.status), 1, count, Status::missing_coordinate);
  result.bound = route.backward(std::move(result.bound), 1, count, missing);
  if (GapRequest* gaps = request.gaps)
    gaps->marks = route.backward(std::move(gaps->marks), size_of(gaps_), count, Mark::answered);
  if (request.weights != nullptr) result.weights.push_back(request.weights->finish(route, count));
  return result;
}

Index Surface::weigh(MatrixView queries, const RowSink& sink) const {
  assert(samples_->communicator().size() == 1);
  const ThreadScope alone(1);
  Request request{{reaching(options_.outside)}};
  const Refinement::Sinks sinks{[&](WeightRows& rows) {
    for (Slot& slot : rows.slots) slot = samples_->index().tree().rows[slot];
    sink(rows);
  }};
  const InputMap::Image image = samples_->map().apply(queries);
  return std::ranges::count(
      Evaluation(*this, request, image.status, sinks).answer(image.points).status, Status::outside);
}

}  // namespace barynet
