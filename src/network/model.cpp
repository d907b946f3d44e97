#include "barynet/network/model.hpp"

#include <fmt/format.h>

#include <cmath>

#include "network.hpp"
#include "patch_blend.hpp"

namespace barynet {
namespace {

/// Copies each target's block of columns to that target's place among all `targets`.
void place_columns(MatrixView part, std::span<const Index> own, Index targets, Matrix& whole) {
  const Index width = part.columns() / size_of(own);
  if (whole.columns() == 0) whole = Matrix(part.rows(), width * targets);
  for (Index i = 0; i < part.rows(); ++i) {
    for (Index k = 0; k < size_of(own); ++k) {
      std::copy_n(part.row(i).begin() + k * width, width, whole.row(i).begin() + own[k] * width);
    }
  }
}

/// Status and bound are the worst over the targets.
void join(Prediction part, std::span<const Index> own, Index targets, Prediction& whole) {
  place_columns(part.values, own, targets, whole.values);
  place_columns(part.gradients, own, targets, whole.gradients);
  place_columns(part.interval, own, targets, whole.interval);
  whole.status.resize(part.status.size(), Status::inside);
  whole.bound.resize(part.bound.size(), 0);
  for (Index i = 0; i < size_of(part.status); ++i) {
    whole.status[i] = std::max(whole.status[i], part.status[i]);
    if (std::isnan(part.bound[i]) || part.bound[i] > whole.bound[i]) whole.bound[i] = part.bound[i];
  }
  std::ranges::move(part.weights, std::back_inserter(whole.weights));
}

}  // namespace

struct Model::State {
  explicit State(const Ranks& given) : communicator(Communicator(given).duplicate()) {}

  Communicator communicator;
  Reporter* reporter = nullptr;
  Box box;
  Index targets = 0;
  bool fitted = false;
  std::vector<double> scales;
  std::vector<Network> networks;
};

Model::Model(const Ranks& communicator, MatrixView points, MatrixView values,
             const ModelOptions& options, Reporter& reporter)
    : Model(communicator, Samples{Matrix(points), Matrix(values)}, options, reporter) {}

Model::Model(const Ranks& communicator, Samples samples, const ModelOptions& options,
             Reporter& reporter, MatrixView expected_queries, Index expected_count)
    : Model(communicator, train(communicator, std::move(samples), options, reporter), reporter,
            expected_queries, expected_count) {}

Model::Model(const Ranks& communicator, Trained trained, Reporter& reporter,
             MatrixView expected_queries, Index expected_count)
    : state_(std::make_unique<State>(communicator)) {
  State& state = *state_;
  const ModelOptions& options = trained.options;
  check_options(options);
  state.reporter = &reporter;
  state.box = std::move(trained.box);
  state.targets = trained.targets;
  state.scales = options.scale.multipliers;
  if (expected_queries.columns() != dimension()) expected_queries = {};
  for (TargetGroup& group : trained.groups) {
    state.fitted = state.fitted || group.fitted;
    state.networks.emplace_back(state.communicator, std::move(group), options,
                                Forecast{expected_queries, expected_count}, reporter);
  }
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Prediction Model::predict(MatrixView queries, Extras extras) {
  return evaluate(queries, extras, false);
}

Prediction Model::leave_one_out(MatrixView queries, Extras extras) {
  return evaluate(queries, extras, true);
}

std::vector<double> Model::expected_rmse(MatrixView queries) {
  check_queries(queries, {.interval = true}, false);
  std::vector<double> errors(targets());
  for (Network& network : state_->networks) {
    const std::vector<double> own = network.expected_rmse(queries);
    for (Index k = 0; k < size_of(own); ++k) errors[network.targets()[k]] = own[k];
  }
  return errors;
}

void Model::check_queries(MatrixView queries, Extras extras, bool leave_out) const {
  if (state_->fitted) check_extras_of_fewer_channels(extras);
  if (state_->fitted && leave_out) {
    throw bad_input("leaving a sample out needs a channel at each: leave out --channels");
  }
  if (state_->communicator.any(queries.rows() > 0 && queries.columns() != dimension())) {
    throw bad_input(
        fmt::format("each query needs {} coordinates, as the samples have", dimension()));
  }
}

Prediction Model::evaluate(MatrixView queries, Extras extras, bool leave_out) {
  check_queries(queries, extras, leave_out);
  state_->reporter->phase("search");
  if (state_->networks.size() == 1) return state_->networks[0].predict(queries, extras, leave_out);
  Prediction whole;
  for (Network& network : state_->networks) {
    join(network.predict(queries, extras, leave_out), network.targets(), targets(), whole);
  }
  return whole;
}

Index Model::batch_size(Extras extras) const {
  // Queries about as dense as the samples fill the SIMD packets, and denser ones share simplices.
  const DistributedSamples& samples = state_->networks[0].samples();
  const Index d = samples.index().dimension();
  const Index per_rank =
      samples.total_points() / (samples.is_whole() ? 1 : state_->communicator.size());
  const Index crowd = d == 2 ? 32 : d == 3 ? 128 : 16;
  const Index dense = d == 1 ? 0 : std::max(per_rank, std::min<Index>(crowd * per_rank, 1 << 20));
  const Index wanted = std::max(dense, Index{1} << 15);
  const int degree = state_->networks[0].degree();
  const Index weights = extras.weights && degree > 1 ? widest_stencil(d, degree) / 2 : 0;
  const Index width = dimension() + targets() * (extras.gradients ? dimension() + 1 : 1) + weights;
  return width <= 16 ? wanted : std::max<Index>(256, std::min(wanted, (Index{1} << 22) / width));
}

Index Model::dimension() const { return state_->box.dimension(); }
Index Model::targets() const { return state_->targets; }
std::span<const double> Model::lower() const { return state_->box.lower; }
std::span<const double> Model::upper() const { return state_->box.upper; }
std::span<const double> Model::scales() const { return state_->scales; }

bool Model::is_split() const { return !state_->networks[0].samples().is_whole(); }

Index Model::samples_held() const {
  Index held = 0;
  for (const Network& network : state_->networks)
    held = std::max(held, network.samples().index().held());
  return held;
}

Index Model::queries_owned() const { return state_->networks[0].queries_owned(); }

Index Model::queries_lowered() const {
  Index lowered = 0;
  for (const Network& network : state_->networks)
    lowered = std::max(lowered, network.queries_lowered());
  return lowered;
}

}  // namespace barynet
