#include "judge.hpp"
#include "barynet/network/axis_map.hpp"

#include <array>
#include <cmath>
#include <functional>
#include <set>

#include "barynet/basis/input_layer.hpp"

namespace barynet {
namespace {

/// Added to every loss, so that rounding errors decide nothing.
constexpr double negligible_loss = 1e-20;
constexpr std::uint64_t fold_salt = 1;
/// Each trial of the options builds a model in every round.
constexpr Index most_rounds = 6;

}  // namespace

Prediction predictions_at(const Communicator& communicator, Samples samples, ModelOptions options,
                          MatrixView points, bool leave_out, Extras extras) {
  options = options_for_subset(std::move(options));
  const Index c = samples.values.columns();
  std::vector<Index> present(c, 0);
  for (Index i = 0; i < samples.values.rows(); ++i) {
    for (Index j = 0; j < c; ++j) present[j] += std::isnan(samples.values(i, j)) ? 0 : 1;
  }
  communicator.sum_each(present);
  const auto fill_absent = [&](Matrix& values, double fill) {
    for (Index j = 0; j < c; ++j) {
      const Index width = present[j] == 0 ? values.columns() / c : 0;
      for (Index i = 0; i < values.rows(); ++i)
        std::ranges::fill(values.row(i).subspan(j * width, width), fill);
    }
  };
  fill_absent(samples.values, options.log.empty() ? 0 : 1);
  Trained trained = train(communicator, std::move(samples), options);
  // A hidden sample is a node with a value, whichever node is now the nearest to it.
  for (TargetGroup& group : trained.groups) group.empty_nodes = {};
  if (options.reach == 0) trained.options.holes = Holes::fill;
  const Model model =
      Model::for_prediction(communicator, std::move(trained), Reporter::silent(), {}, 0);
  Prediction found =
      leave_out ? model.leave_one_out(points, extras) : model.predict(points, extras);
  for (Matrix* part : {&found.values, &found.gradients, &found.interval})
    fill_absent(*part, missing);
  return found;
}

Judge::Judge(const Communicator& communicator, const Samples& samples,
             std::vector<double> multipliers, MatrixView places)
    : communicator_(communicator),
      multipliers_(std::move(multipliers)),
      places_(places),
      trials_(
          communicator, samples, multipliers_,
          communicator.any(places.rows() > 0 || samples.groups.columns() > 0) ? most_rounds : 0),
      units_(target_units(communicator, samples.values)) {
  const Index most = affordable_trials(samples.points.columns(), 1);
  const bool placed = communicator.any(places.rows() > 0);
  const std::vector<double> weights =
      placed ? trials_.relevances(most, places) : std::vector<double>();
  for (Index number = 0, next = 0; number < trials_.rounds(); ++number) {
    relevances_.emplace_back();
    for (const double draw : trials_.round(number, most).draws)
      relevances_.back().emplace_back(draw, placed ? weights[next++] : 1);
  }
  for (const double weight : samples.weights.flat()) heaviest_ = std::max(heaviest_, weight);
  heaviest_ = communicator.max(heaviest_);

  const Matrix points = drawn_samples(communicator, samples, 2000).points;
  std::set<double> own;
  for (Index i = 0; i < points.rows(); ++i) own.insert(draw_of(points.row(i), 0));
  const auto all = communicator.all_gather<double>(std::vector(own.begin(), own.end())).items;
  repeats_ = static_cast<double>(communicator.sum(points.rows())) /
             static_cast<double>(std::set(all.begin(), all.end()).size());
}

void Judge::add_losses(Samples kept, ModelOptions options, const Samples& trials, bool leave_out,
                       Losses& losses) const {
  if (options.outside == Outside::nan) options.outside = Outside::near;
  Matrix predicted;
  try {
    predicted =
        predictions_at(communicator_, std::move(kept), options, trials.points, leave_out).values;
  } catch (const Error& error) {
    // A fit that does not converge loses; it does not end the search.
    if (error.fault() != Fault::not_converged) throw;
    losses.insert(losses.end(), trials.points.rows(), 1e100);
  }
  const AxisMap map(options, size_of(multipliers_), size_of(units_));
  for (Index i = 0; i < predicted.rows(); ++i) {
    double loss = negligible_loss;
    for (Index j = 0; j < predicted.columns(); ++j) {
      const double truth = trials.values(i, j);
      const double error = map.beside(j, predicted(i, j), truth) / units_[j] - truth / units_[j];
      if (!std::isnan(error)) loss += error * error;
    }
    losses.push_back(heaviest_ > 0 ? trials.weights(i, 0) / heaviest_ * loss : loss);
  }
}

Losses Judge::tried(const ModelOptions& options, Index wanted, bool singly) const {
  std::vector<std::pair<double, double>> drawn;
  for (Index number = 0; number < trials_.rounds(); ++number) {
    Trials::Round round = trials_.round(number, wanted);
    std::vector<Index> rows;
    const Index first = size_of(drawn);
    for (Index row = 0; const auto& entry : relevances_[number]) {
      if (entry.first >= static_cast<double>(wanted)) continue;
      if (entry.second > 0 && (singly || !round.leave_out)) {
        rows.push_back(row);
        drawn.push_back(entry);
      }
      ++row;
    }
    if (!communicator_.any(!rows.empty())) continue;
    Losses losses;
    add_losses(std::move(round.kept), options, select_samples(round.tried, rows), round.leave_out,
               losses);
    for (Index i = 0; i < size_of(losses); ++i) drawn[first + i].second *= losses[i];
  }
  std::ranges::stable_sort(drawn, {}, &std::pair<double, double>::first);
  Losses losses;
  for (const auto& [draw, loss] : drawn) losses.push_back(loss);
  return losses;
}

Losses Judge::folded(const Samples& samples, const ModelOptions& options, int folds,
                     Index most) const {
  Losses losses;
  for (int fold = 0; fold < folds; ++fold) {
    const auto is_in = [&](auto key) {
      return static_cast<int>(5 * draw_of(key, fold_salt)) == fold;
    };
    Samples kept = samples_where(samples, std::not_fn(is_in));
    if (!communicator_.any(kept.points.rows() > 0)) continue;
    add_losses(std::move(kept), options,
               drawn_samples(communicator_, samples_where(samples, is_in), most), false, losses);
  }
  return losses;
}

double Judge::ratio(const Losses& challenger, const Losses& holder) const {
  std::array<double, 2> sums{};
  for (std::size_t i = 0; i < std::min(challenger.size(), holder.size()); ++i) {
    sums[0] += challenger[i];
    sums[1] += holder[i];
  }
  communicator_.sum_each(sums);
  return sums[1] > 0 ? sums[0] / sums[1] : 1;
}

Judge::Gain Judge::gain(const Losses& challenger, const Losses& holder,
                        double (*measure)(double)) const {
  std::array<double, 3> sums{};
  for (std::size_t i = 0; i < std::min(challenger.size(), holder.size()); ++i) {
    const double difference = measure(holder[i]) - measure(challenger[i]);
    sums[0] += 1;
    sums[1] += difference;
    sums[2] += difference * difference;
  }
  communicator_.sum_each(sums);
  return {sums[1] / sums[0], sums[1] / std::sqrt(repeats_ * sums[2])};
}

bool Judge::wins(const Losses& challenger, const Losses& holder, double certainty) const {
  const double overall = ratio(challenger, holder);
  // The errors' sizes, since a few rows would swamp a test on their squares.
  const Gain sizes = gain(challenger, holder, [](double loss) { return std::sqrt(loss); });
  if (overall < 0.99 && sizes.certainty > certainty) return true;
  // On smooth data the hull's errors are most of the sum, and hide a large gain everywhere else.
  const Gain typical = gain(challenger, holder, [](double loss) { return std::log2(loss); });
  return overall < 1.1 && typical.mean > 1 && typical.certainty > certainty + 2;
}

}  // namespace barynet
