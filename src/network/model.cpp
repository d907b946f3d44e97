#include "barynet/network/model.hpp"

#include <fmt/format.h>

#include <cmath>
#include <variant>

#include "axes/mapped_network.hpp"
#include "barynet/network/argument_checks.hpp"
#include "barynet/network/channels.hpp"
#include "joining.hpp"
#include "sharing.hpp"

namespace barynet {

struct Model::State {
  explicit State(const Ranks& given) : communicator(Communicator(given).duplicate()) {}

  /// Collective.
  void build(Trained trained, Reporter& listener, MatrixView expected_queries,
             Index expected_count) {
    options = trained.options;
    check_options(options);
    reporter = &listener;
    box = trained.box;
    targets = trained.targets;
    map = map_of(trained);
    if (expected_queries.columns() != box.dimension()) expected_queries = {};
    // A saved model may be given other options than it was trained with.
    for (Index k = size_of(trained.groups) - 1; k >= 0 && needs_masks_apart(options); --k) {
      TargetGroup& group = trained.groups[k];
      if (!communicator.any(!all_finite(group.samples.values.flat()))) continue;
      auto apart = groups_apart(group, find_masks(communicator, group.samples.values),
                                is_grid(communicator, group.samples.points, options));
      trained.groups.erase(trained.groups.begin() + k);
      std::ranges::move(apart, std::back_inserter(trained.groups));
    }
    for (TargetGroup& group : trained.groups) {
      fitted = fitted || group.fitted;
      const ModelOptions own = options_of_target(options, group.targets[0], targets);
      networks.push_back(std::make_unique<MappedNetwork>(communicator, std::move(group), map, own,
                                                         Forecast{expected_queries, expected_count},
                                                         listener));
    }
  }

  /// For each group, the network that has its rows, or else the number of networks. Collective.
  [[nodiscard]] std::vector<Index> networks_for(const Trained& next) const {
    std::vector<Index> found;
    for (const TargetGroup& group : next.groups) {
      const ModelOptions own = options_of_target(options, group.targets[0], next.targets);
      const auto same = std::ranges::find_if(networks, [&](const auto& network) {
        return std::ranges::count(found, &network - networks.data()) == 0 &&
               network->options() == own && network->has_rows_of(group);
      });
      found.push_back(same - networks.begin());
    }
    return found;
  }

  Communicator communicator;
  Reporter* reporter = nullptr;
  ModelOptions options;  // With the scale given as multipliers
  Box box;
  Index targets = 0;
  bool fitted = false;
  AxisMap map;
  ValueHistory history;
  std::vector<std::unique_ptr<MappedNetwork>> networks;
  // What the networks came from: every row that was given, where those are known.
  std::variant<std::monostate, Samples, Trained> source;
};

Model::Model(std::unique_ptr<State> state) : state_(std::move(state)) {}

Model::Model(const Ranks& communicator, MatrixView points, MatrixView values,
             const ModelOptions& options, Reporter& reporter)
    : Model(communicator, checked_samples(communicator, points, values), options, reporter) {}

Model::Model(const Ranks& communicator, Samples samples, const ModelOptions& options,
             Reporter& reporter, MatrixView expected_queries, Index expected_count)
    : state_(std::make_unique<State>(communicator)) {
  const bool fewer = state_->communicator.any(options.channels > 0 || samples.channels.rows() > 0);
  if (!fewer) state_->source = samples;
  Trained trained = train(communicator, std::move(samples), options, reporter);
  if (fewer) state_->source = trained;
  state_->build(std::move(trained), reporter, expected_queries, expected_count);
}

Model::Model(const Ranks& communicator, Trained trained, Reporter& reporter,
             MatrixView expected_queries, Index expected_count)
    : state_(std::make_unique<State>(communicator)) {
  check_trained(state_->communicator, trained);
  const TargetGroup* only = trained.groups.size() == 1 ? trained.groups.data() : nullptr;
  if (!state_->communicator.any(only == nullptr || only->fitted || !only->rows.listed.empty())) {
    state_->source = only->samples;
  } else {
    state_->source = trained;
  }
  state_->build(std::move(trained), reporter, expected_queries, expected_count);
}

Model Model::for_prediction(const Ranks& communicator, Trained trained, Reporter& reporter,
                            MatrixView expected_queries, Index expected_count) {
  auto state = std::make_unique<State>(communicator);
  state->build(std::move(trained), reporter, expected_queries, expected_count);
  return Model(std::move(state));
}

void Model::set_values(MatrixView values) {
  State& state = *state_;
  Samples* source = std::get_if<Samples>(&state.source);
  if (source == nullptr) {
    throw bad_input(
        "new values need the point of every sample, which a model lacks if it has fewer channels "
        "or was "
        "saved with rows missing");
  }
  state.communicator.together([&] { check_view(values, "values"); });
  const auto retrained = [&] {
    return train_with(state.communicator,
                      {source->points, Matrix(values), source->weights, {}, source->groups},
                      state.options, Reporter::silent(), nullptr, state.history);
  };
  Trained next = retrained();
  std::vector<Index> reused = state.networks_for(next);
  if (!state.history.masks_change && std::ranges::max(reused) == size_of(state.networks)) {
    state.history.masks_change = true;
    next = retrained();
    reused = state.networks_for(next);
  }
  AxisMap map = map_of(next);
  // Only this can still fail, and it must not do so with half of the networks changed.
  if (state.options.coefficients == Coefficients::asymptotic) {
    Matrix gains = map.values(Matrix(values));
    asymptotic_gains(state.communicator, gains.flat(), state.options.layers);
  }
  std::vector<std::unique_ptr<MappedNetwork>> networks(next.groups.size());
  for (Index k = 0; k < size_of(next.groups); ++k) {
    if (reused[k] < size_of(state.networks)) continue;
    const ModelOptions own =
        options_of_target(state.options, next.groups[k].targets[0], next.targets);
    networks[k] = std::make_unique<MappedNetwork>(state.communicator, std::move(next.groups[k]),
                                                  map, own, Forecast{}, *state.reporter);
  }
  for (Index k = 0; k < size_of(networks); ++k) {
    if (networks[k]) continue;
    networks[k] = std::move(state.networks[reused[k]]);
    networks[k]->set_values(std::move(next.groups[k]), map);
  }
  state.networks = std::move(networks);
  state.targets = next.targets;
  state.map = std::move(map);
  source->values = Matrix(values);
}

Trained Model::trained() const {
  if (const Trained* kept = std::get_if<Trained>(&state_->source)) return *kept;
  const Samples* source = std::get_if<Samples>(&state_->source);
  if (source == nullptr) throw bad_input("this model was made for prediction alone");
  return train(state_->communicator, *source, state_->options);
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Prediction Model::predict(MatrixView queries, Extras extras) const {
  return evaluate(queries, extras, false);
}

Prediction Model::leave_one_out(MatrixView queries, Extras extras) const {
  return evaluate(queries, extras, true);
}

std::vector<double> Model::expected_rmse(MatrixView queries) const {
  check_queries(queries, {.interval = true}, false);
  std::vector<double> errors(targets());
  for (const auto& network : state_->networks) {
    const std::vector<double> own = network->expected_rmse(queries);
    for (Index k = 0; k < size_of(own); ++k) errors[network->targets()[k]] = own[k];
  }
  return errors;
}

void Model::check_queries(MatrixView queries, Extras extras, bool leave_out) const {
  if (state_->fitted) check_extras_of_fewer_channels(extras);
  state_->map.check_extras(extras);
  if (state_->fitted && leave_out) {
    throw bad_input("leaving a sample out needs a channel at each: leave out `channels`");
  }
  state_->communicator.together([&] {
    check_view(queries, "queries");
    if (queries.rows() == 0 || queries.columns() == dimension()) return;
    throw bad_input(
        fmt::format("each query needs {} coordinates, as the samples have", dimension()));
  });
  if (!state_->map.maps_inputs()) return;
  const Index first = state_->communicator.sum_before(queries.rows());
  state_->communicator.together([&] { state_->map.check_points(queries, "query", first); });
}

Prediction Model::evaluate(MatrixView queries, Extras extras, bool leave_out) const {
  check_queries(queries, extras, leave_out);
  state_->reporter->phase("search");
  if (state_->networks.size() == 1) return state_->networks[0]->predict(queries, extras, leave_out);
  Prediction whole;
  for (const auto& network : state_->networks) {
    join(network->predict(queries, extras, leave_out), network->targets(), targets(), nullptr,
         whole);
  }
  return whole;
}

Index Model::batch_size(Extras extras) const {
  // Queries about as dense as the samples fill the SIMD packets, and denser ones share simplices.
  const DistributedSamples& samples = state_->networks[0]->samples();
  const Index d = samples.local_dimension();
  const Index per_rank =
      samples.total_points() / (samples.is_whole() ? 1 : state_->communicator.size());
  const Index crowd = d == 2 ? 32 : d == 3 ? 128 : 16;
  const Index dense = d == 1 ? 0 : std::max(per_rank, std::min<Index>(crowd * per_rank, 1 << 20));
  const Index wanted = std::max(dense, Index{1} << 15);
  const Index weights = extras.weights ? state_->networks[0]->usual_width() : 0;
  const Index width = dimension() + targets() * (extras.gradients ? dimension() + 1 : 1) + weights;
  // A network that is made anew for each batch must serve about as many queries as it has samples.
  const Index fewest =
      state_->networks[0]->needs_large_batches(extras) ? std::max<Index>(256, per_rank) : 256;
  return width <= 16 ? wanted : std::max(fewest, std::min(wanted, (Index{1} << 22) / width));
}

const ModelOptions& Model::options() const { return state_->options; }
Index Model::dimension() const { return state_->box.dimension(); }
Index Model::targets() const { return state_->targets; }
std::span<const double> Model::lower() const { return state_->box.lower; }
std::span<const double> Model::upper() const { return state_->box.upper; }
std::span<const double> Model::scales() const { return state_->options.scale.multipliers; }

bool Model::is_split() const { return !state_->networks[0]->samples().is_whole(); }

Index Model::samples_held() const {
  Index held = 0;
  for (const auto& network : state_->networks)
    held = std::max(held, network->samples().index().held());
  return held;
}

Index Model::queries_owned() const { return state_->networks[0]->queries_owned(); }

Index Model::queries_lowered() const {
  Index lowered = 0;
  for (const auto& network : state_->networks)
    lowered = std::max(lowered, network->queries_lowered());
  return lowered;
}

}  // namespace barynet
