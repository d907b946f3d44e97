#include "judge.hpp"

#include <array>
#include <cmath>
#include <functional>
#include <set>

#include "barynet/basis/patches.hpp"
#include "barynet/network/model.hpp"

namespace barynet {
namespace {

/// Added to every loss, so that rounding errors decide nothing.
constexpr double negligible_loss = 1e-20;
constexpr std::uint64_t fold_salt = 1;

}  // namespace

Index affordable_trials(Index dimension, int degree) {
  const auto d = static_cast<double>(dimension);
  const double searches = std::clamp(1e5 / (d * d), std::clamp(2e6 / (d * d), 32.0, 500.0), 8000.0);
  const double fits = 2e9 / ((d + 1) * std::pow(patch_terms(dimension, degree), 3));
  return std::llround(degree == 1 ? searches : std::min(searches, std::max(fits, 150.0)));
}

Matrix predictions_at(const Communicator& communicator, Samples samples, ModelOptions options,
                      MatrixView points, bool leave_out) {
  const Index c = samples.values.columns();
  std::vector<Index> present(c, 0);
  for (Index i = 0; i < samples.values.rows(); ++i) {
    for (Index j = 0; j < c; ++j) present[j] += std::isnan(samples.values(i, j)) ? 0 : 1;
  }
  communicator.sum_each(present);
  if (std::ranges::max(present) == 0) return {points.rows(), c, missing};
  const auto fill_absent = [&](Matrix& values, double fill) {
    for (Index j = 0; j < c; ++j) {
      for (Index i = 0; i < values.rows() && present[j] == 0; ++i) values(i, j) = fill;
    }
  };
  fill_absent(samples.values, 0);
  if (options.outside == Outside::nan) options.outside = Outside::project;
  Model model(communicator.handle(), std::move(samples), options);
  Matrix values = (leave_out ? model.leave_one_out(points) : model.predict(points)).values;
  fill_absent(values, missing);
  return values;
}

Judge::Judge(const Communicator& communicator, const Samples& samples)
    : communicator_(communicator), units_(target_units(communicator, samples.values)) {
  for (const double weight : samples.weights.flat()) heaviest_ = std::max(heaviest_, weight);
  heaviest_ = communicator.max(heaviest_);

  const Matrix points = drawn_samples(communicator, samples, 2000).points;
  std::set<double> own;
  for (Index i = 0; i < points.rows(); ++i) own.insert(draw_of(points.row(i), 0));
  const auto all = communicator.all_gather<double>(std::vector(own.begin(), own.end())).items;
  repeats_ = static_cast<double>(communicator.sum(points.rows())) /
             static_cast<double>(std::set(all.begin(), all.end()).size());
}

void Judge::add_losses(const Samples& trials, MatrixView predicted, Losses& losses) const {
  for (Index i = 0; i < predicted.rows(); ++i) {
    double loss = negligible_loss;
    for (Index j = 0; j < predicted.columns(); ++j) {
      const double error = predicted(i, j) / units_[j] - trials.values(i, j) / units_[j];
      if (!std::isnan(error)) loss += error * error;
    }
    losses.push_back(heaviest_ > 0 ? trials.weights(i, 0) / heaviest_ * loss : loss);
  }
}

Losses Judge::left_out(const Samples& samples, const ModelOptions& options, Index count) const {
  const Samples trials = drawn_samples(communicator_, samples, count);
  Losses losses;
  add_losses(trials, predictions_at(communicator_, samples, options, trials.points, true), losses);
  return losses;
}

Losses Judge::folded(const Samples& samples, const ModelOptions& options, int folds,
                     Index most) const {
  Losses losses;
  for (int fold = 0; fold < folds; ++fold) {
    const auto is_in = [&](auto x) { return static_cast<int>(5 * draw_of(x, fold_salt)) == fold; };
    const Samples trials = drawn_samples(communicator_, samples_where(samples, is_in), most);
    try {
      add_losses(trials,
                 predictions_at(communicator_, samples_where(samples, std::not_fn(is_in)), options,
                                trials.points, false),
                 losses);
    } catch (const Error& error) {
      // A fit that does not converge loses; it does not end the search.
      if (error.fault() != Fault::not_converged) throw;
      losses.insert(losses.end(), trials.points.rows(), 1e100);
    }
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
