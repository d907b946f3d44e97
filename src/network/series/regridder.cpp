#include "barynet/network/regridder.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/basis/input_layer.hpp"
#include "barynet/core/cancellation.hpp"
#include "barynet/core/tiles.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/network/channels.hpp"
#include "pilot.hpp"

namespace barynet {
namespace {

/// Numbers in a block of steps that stored weights will serve. It stays in cache.
constexpr Index narrow_block = Index{1} << 17;
/// And in one that needs a search, whose cost its steps share.
constexpr Index wide_block = Index{1} << 22;
/// Each mask may need an index of its own, so a model has masks of only this many samples in all.
constexpr Index most_indexed_samples = Index{1} << 19;

/// Whether the weights depend on nothing but which samples there are. No limiter acts, and
/// kriging's would be too many to keep.
bool has_lasting_weights(const ModelOptions& options) {
  return options.degree <= 1 && options.outside != Outside::extrapolate &&
         traits_of(options.basis).estimator == nullptr && gains_are_targets(options);
}

/// Copies columns 0, `stride`, ... from `first` to those rows of `steps`.
void place_rows(MatrixView results, Index first, Index stride, std::span<const Index> rows,
                Matrix& steps) {
  for_each_in_tiles(results.rows(), size_of(rows),
                    [&](Index i, Index k) { steps(rows[k], i) = results(i, first + k * stride); });
}

/// Each model would repeat the pilot's notes.
class CancellingOnly final : public Reporter {
 public:
  explicit CancellingOnly(Reporter& listener) : listener_(listener) {}
  bool is_cancelled() override { return listener_.is_cancelled(); }

 private:
  Reporter& listener_;
};

}  // namespace

struct Regridder::State {
  Communicator communicator;
  Samples samples;
  Index steps;
  Reader reader;
  bool is_interleaved;
  Reporter* reporter;
  MaskFinder finder;
  Pilot pilot;

  class Run;
};

/// Logarithms and angles are taken here, so that one model serves targets of every kind.
class Regridder::State::Run {
 public:
  Run(const State& state, MatrixView queries, Extras extras)
      : state_(state), ranks_(state.communicator), queries_(queries), extras_(extras) {
    summary_.status.assign(queries.rows(), Status::inside);
    summary_.bound.assign(queries.rows(), 0);
  }

  Prediction stream(const std::function<void(const Block&)>& write) {
    const Index d = ranks_.max(state_.samples.points.columns());
    const Index results =
        queries_.rows() * (1 + Index{extras_.interval} + (extras_.gradients ? d : 0));
    const Index step_numbers =
        ranks_.max(std::max({state_.samples.points.rows(), results, Index{1}}));
    block_.gradients.resize(extras_.gradients ? d : 0);
    bool searched = false;
    for (Index first = 0; first < state_.steps; first += block_.values.rows()) {
      const Index numbers = searched || state_.is_interleaved ? wide_block : narrow_block;
      const Index end = std::min(first + std::max<Index>(numbers / step_numbers, 1),
                                 state_.pilot.end_of_like_steps(first));
      searched = solve_block(first, end - first);
      write(block_);
      if (ranks_.any(state_.reporter->is_cancelled())) throw cancellation();
      state_.reporter->progress(end, state_.steps);
    }
    if (state_.pilot.map().maps_targets()) std::ranges::fill(summary_.bound, missing);
    return std::move(summary_);
  }

 private:
  /// Tells whether some step had no stored weights.
  bool solve_block(Index first, Index count) {
    std::vector<Index> steps(count);
    std::iota(steps.begin(), steps.end(), first);
    state_.reporter->phase("read samples");
    read_steps(ranks_, state_.reader, steps, state_.samples.points.rows(), values_);
    state_.reporter->phase("regrid");
    block_.first = first;
    block_.values.reshape(count, queries_.rows());
    if (extras_.interval) block_.interval.reshape(count, queries_.rows());
    for (Matrix& gradient : block_.gradients) gradient.reshape(count, queries_.rows());
    adopt_options(first);

    const std::vector<Mask> masks = state_.finder.masks(values_);
    std::map<Mask, Index> uses;
    for (const Mask& mask : masks) ++uses[mask];
    std::vector<Index> unserved;
    for (Index k = 0; k < count; ++k) {
      const Mask& mask = masks[k];
      if (first + k == 0) first_mask_ = mask;
      if (extras_.weights && mask != first_mask_) refuse_weights(first + k);
      const Operator* weights = cache_.find(mask);
      if (mask[0] == 0) {
        leave_empty(k);
      } else if (weights != nullptr) {
        apply(*weights, k);
      } else if (stores_weights_ && (cache_.recurs(mask) || uses[mask] > 1 || first + k == 0)) {
        apply(cache_.add(ranks_, mask, weights_of(k), values_.columns()), k);
      } else {
        unserved.push_back(k);
      }
    }
    std::ranges::stable_sort(unserved, {}, [&](Index k) { return masks[k]; });
    std::vector<Index> rows;
    Index indexed = 0;
    for (const Index k : unserved) {
      if (rows.empty() || masks[k] != masks[rows.back()]) {
        if (indexed >= most_indexed_samples) predict(std::exchange(rows, {}));
        indexed = (rows.empty() ? 0 : indexed) + masks[k][0];
      }
      rows.push_back(k);
    }
    if (!rows.empty()) predict(rows);
    return !unserved.empty();
  }

  void adopt_options(Index step) {
    if (step < end_of_options_) return;
    if (extras_.weights && step > 0) refuse_weights(step);
    end_of_options_ = state_.pilot.end_of_like_steps(step);
    options_ = state_.pilot.plain_options(step);
    stores_weights_ = has_lasting_weights(options_) && !extras_.interval && !extras_.gradients;
    model_.reset();
  }

  [[noreturn]] void refuse_weights(Index step) const {
    const std::vector<std::string>& names = state_.pilot.options().columns.targets;
    throw bad_input(
        fmt::format("one matrix of weights cannot serve both {} and {}: give targets that lack the "
                    "same samples",
                    names[0], names[step]));
  }

  void leave_empty(Index k) {
    std::ranges::fill(block_.values.row(k), missing);
    if (extras_.interval) std::ranges::fill(block_.interval.row(k), missing);
    for (Matrix& gradient : block_.gradients) std::ranges::fill(gradient.row(k), missing);
    for (Status& status : summary_.status) status = worst(status, Status::hole);
    std::ranges::fill(summary_.bound, missing);
  }

  [[nodiscard]] AxisMap map_of_rows(std::span<const Index> rows) const {
    std::vector<Index> steps;
    for (const Index k : rows) steps.push_back(block_.first + k);
    return state_.pilot.map().of_targets(steps);
  }

  /// The block's rows as the columns that are interpolated.
  [[nodiscard]] Matrix mapped(const AxisMap& map, std::span<const Index> rows) const {
    TargetGroup group{{}, {Matrix(), columns_of(values_, rows)}, {}};
    if (std::ranges::count(map.logged_targets(), true) > 0) {
      group.samples.points = state_.samples.points;
      group.rows.first = ranks_.sum_before(values_.columns());
      ranks_.together([&] { map.check_samples(group); });
    }
    return map.values(std::move(group.samples.values));
  }

  void apply(const Operator& weights, Index k) {
    const AxisMap map = map_of_rows({&k, 1});
    if (!map.maps_targets())
      return weights.apply({values_.row(k).data(), values_.columns(), 1}, block_.values.row(k));
    Prediction result;
    result.values = weights.apply(mapped(map, {&k, 1}));
    map.restore_targets(result);
    std::ranges::copy(result.values.flat(), block_.values.row(k).begin());
  }

  Prediction evaluate(Matrix values, Extras extras) {
    if (model_) {
      model_->set_values(values);
    } else {
      Samples samples = state_.samples;
      samples.values = std::move(values);
      model_.emplace(ranks_, std::move(samples), options_, quiet_);
    }
    Prediction result = model_->predict(queries_, extras);
    for (Index i = 0; i < queries_.rows(); ++i) {
      summary_.status[i] = worst(summary_.status[i], result.status[i]);
      const double bound = result.bound[i];
      if (std::isnan(bound) || bound > summary_.bound[i]) summary_.bound[i] = bound;
    }
    if (extras_.weights && summary_.weights.empty()) summary_.weights = {result.weights[0]};
    return result;
  }

  [[nodiscard]] SampleWeights weights_of(Index k) {
    const Extras extras{.weights = true, .status = extras_.status};
    return std::move(evaluate(columns_of(values_, {&k, 1}), extras).weights[0]);
  }

  void predict(std::span<const Index> rows) {
    const AxisMap map = map_of_rows(rows);
    Extras extras = extras_;
    extras.weights = extras.weights && summary_.weights.empty();
    Prediction result = evaluate(mapped(map, rows), extras);
    if (map.maps_targets()) map.restore_targets(result);
    place_rows(result.values, 0, 1, rows, block_.values);
    if (extras.interval) place_rows(result.interval, 0, 1, rows, block_.interval);
    const Index d = size_of(block_.gradients);
    for (Index j = 0; j < d; ++j) place_rows(result.gradients, j, d, rows, block_.gradients[j]);
  }

  const State& state_;
  const Communicator& ranks_;
  MatrixView queries_;
  Extras extras_;
  ModelOptions options_;
  Index end_of_options_ = 0;
  bool stores_weights_ = false;
  CancellingOnly quiet_{*state_.reporter};
  std::optional<Model> model_;
  WeightCache cache_;
  Mask first_mask_{};
  Matrix values_;  // The block's, at the samples
  Block block_;
  Prediction summary_;
};

Regridder::Regridder(const Ranks& communicator, Samples samples, Series series,
                     const ModelOptions& options, Reporter& reporter) {
  const Communicator ranks = Communicator(communicator).duplicate();
  if (series.steps < 1) throw bad_input("a series needs at least one step");
  if (options.channels > 0 || ranks.any(samples.channels.rows() > 0))
    throw bad_input("a series of steps needs a channel at each sample: leave out `channels`");
  MaskFinder finder(ranks, samples);
  Pilot pilot(ranks, samples, series, finder, options, reporter);
  state_ = std::make_unique<State>(State{ranks, std::move(samples), series.steps,
                                         std::move(series.read), series.is_interleaved, &reporter,
                                         std::move(finder), std::move(pilot)});
}

Regridder::Regridder(Regridder&&) noexcept = default;
Regridder::~Regridder() = default;

const ModelOptions& Regridder::options() const { return state_->pilot.options(); }
const Box& Regridder::box() const { return state_->pilot.box(); }

Prediction Regridder::run(MatrixView queries, Extras extras,
                          const std::function<void(const Block&)>& write) const {
  check_extras(options(), extras);
  state_->pilot.map().check_extras(extras);
  return State::Run(*state_, queries, extras).stream(write);
}

}  // namespace barynet
