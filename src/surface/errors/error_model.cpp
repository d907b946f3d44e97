#include "error_model.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "barynet/basis/dual_basis.hpp"
#include "barynet/surface/vector_math.hpp"

// The constants here were chosen by the quantile loss and the coverage on some seventy smooth,
// rough, noisy, gappy and real sets. Halving or doubling any of them changes that loss by under 2%.

namespace barynet {
namespace {

constexpr double coverage = 0.9;
/// However often it is tried, a point is worth this many trials.
constexpr double trials_in_a_point = 3;
/// This quantile of a size among the trials is added to it, so that a level stretch of the target
/// cannot take the logarithms far out of their range.
constexpr double floor_share = 0.1;
/// A trial with under this share of the error that its neighbours' curvature implies is lucky. Most
/// are if they lie along survey lines, and the target varies across them.
constexpr double lucky_share = 0.003;
/// Trials with other gaps than the queries' still count this much, for errors of a size that none
/// of the relevant ones has.
constexpr double least_relevance = 0.01;

using enum ErrorLaw::Feature;
using Features = ErrorLaw::Features;

/// Where the trials say little, the error is like that of a Brownian surface.
constexpr Features prior{0, 0, 0.5, -0.5, 0.7, 0, 0, 0.5, 0, 0};
/// In trials: how firmly the fit to all of them keeps to that, and each rung's fit to the former.
constexpr double prior_worth = 10;
constexpr double whole_worth = 50;
/// An estimator's own deviation is a far better guess. Keeping to it this firmly raised the
/// coverage on designs of 50 runs from 83% to 86%, and changed nothing on large sets.
constexpr Features deviation_prior{0, 0, 0, 0, 1, 0, 0, 0, 0, 0};
constexpr double deviation_worth = 100;
/// In rungs: how far the trials that fit a rung's coefficients may lie from it.
constexpr double rung_reach = 3;

/// Fits a gamma model with a logarithmic link, by Fisher scoring, whose matrix is constant.
Features fit_mean_size(std::span<const Features> features, std::span<const double> log_errors,
                       std::span<const double> weights, const Features& start, double start_worth,
                       int steps) {
  using Vector = Eigen::Matrix<double, terms, 1>;
  using Square = Eigen::Matrix<double, terms, terms>;
  const auto vector = [](const Features& x) { return Eigen::Map<const Vector>(x.data()); };
  Vector ridge = Vector::Constant(start_worth);
  ridge[constant] = 0;
  Square normal = ridge.asDiagonal();
  std::vector<Index> rows;
  Vector found = vector(start);
  double misfit = 0;
  for (Index i = 0; i < size_of(features); ++i) {
    if (weights[i] == 0) continue;
    rows.push_back(i);
    normal.noalias() += weights[i] * vector(features[i]) * vector(features[i]).transpose();
    misfit += weights[i] * (log_errors[i] - vector(features[i]).dot(vector(start)));
  }
  // The mean of a normal error's size is 0.4 above the mean of its logarithm.
  found[constant] += misfit / normal(constant, constant) + 0.4;
  const Eigen::LLT<Square> factor(normal);
  std::vector<double> ratios(rows.size());
  for (int step = 0; step < steps; ++step) {
    // Capped, so that a few wild errors cannot throw the step.
    for (Index k = 0; k < size_of(rows); ++k)
      ratios[k] =
          std::clamp(log_errors[rows[k]] - vector(features[rows[k]]).dot(found), -40.0, 1.8);
    exp_each(ratios, ratios.data());
    Vector score = ridge.cwiseProduct(vector(start) - found);
    for (Index k = 0; k < size_of(rows); ++k)
      score += weights[rows[k]] * (ratios[k] - 1) * vector(features[rows[k]]);
    found += factor.solve(score);
  }
  Features result;
  std::ranges::copy(found, result.begin());
  return result;
}

/// The conformal quantile of the scores on one rung, which come sorted with their positions.
double covering_score(std::span<const std::pair<double, double>> scores, Index rung, double worth) {
  double total = 0;
  for (const auto& [score, position] : scores) total += Ladder::share(position, rung);
  double wanted = std::min(total, coverage * (total + 1 / worth));
  double covering = 0;
  for (const auto& [score, position] : scores) {
    const double share = Ladder::share(position, rung);
    if (share == 0) continue;
    covering = score;
    if ((wanted -= share) <= 1e-9) break;
  }
  return covering;
}

double log_spread(std::span<const double> clues, double usual_gap) {
  const double least =
      ErrorLaw::least_gap * (clues[clue::spacing] > 0 ? clues[clue::spacing] : usual_gap);
  return std::log(std::max(std::pow(clues[clue::spread], 2) + least * least, 0x1p-1000)) / 2;
}

}  // namespace

TrialPlaces::TrialPlaces(MatrixView clues, Index points)
    : worth_(std::min(1.0, trials_in_a_point * static_cast<double>(points) /
                               static_cast<double>(clues.rows()))) {
  std::vector<double> gaps;
  for (Index i = 0; i < clues.rows(); ++i) {
    if (clues(i, clue::gap) > 0) gaps.push_back(clues(i, clue::gap));
  }
  usual_gap_ = gaps.empty() ? 1 : quantile(std::move(gaps), 0.5);
  std::vector<double> spreads;
  for (Index i = 0; i < clues.rows(); ++i) spreads.push_back(log_spread(clues.row(i), usual_gap_));
  ladder_ = Ladder(std::move(spreads), worth_ * static_cast<double>(clues.rows()));
}

double TrialPlaces::position_of(std::span<const double> clues) const {
  return ladder_.position(log_spread(clues, usual_gap_));
}

ErrorModel::ErrorModel(const TrialPlaces& trials, MatrixView clues, std::span<const double> errors,
                       TargetScales scales, LatticeFloor lattice, bool doubt_is_deviation)
    : law_{trials.usual_gap_, scales, lattice} {
  find_floors(clues, errors);
  std::vector<Features> features(clues.rows());
  std::vector<double> curvature_errors(clues.rows());
  find_features(law_, clues, features, curvature_errors);
  std::vector<double> log_errors;
  for (Index i = 0; i < clues.rows(); ++i) {
    if (std::isnan(errors[i])) continue;
    features[log_errors.size()] = features[i];
    log_errors.push_back(
        std::clamp(std::abs(errors[i]) / scales.rounding, 1.0, ErrorLaw::largest_size));
    law_.luck += log_errors.back() < lucky_share * curvature_errors[i] ? 1 : 0;
  }
  const Index count = size_of(log_errors);
  if (count == 0) return;
  features.resize(count);
  log_magnitude_each(log_errors, log_errors.data());
  trials_ = static_cast<double>(count);
  law_.luck /= trials_;
  law_.largest_error = std::ranges::max(log_errors);
  std::vector<double> column(count);
  std::vector<double> positions(count);
  for (Index k = 0; k < terms; ++k) {
    for (Index i = 0; i < count; ++i) column[i] = features[i][k];
    if (k == spread) {
      law_.places =
          count == clues.rows() ? trials.ladder_ : Ladder(column, trials.worth() * trials_);
      for (Index i = 0; i < count; ++i) positions[i] = law_.places.position(column[i]);
    }
    law_.highest[k] = std::ranges::max(column);
    law_.lowest[k] = quantile(column, 0.005);
    for (Features& row : features) row[k] = std::max(row[k], law_.lowest[k]);
  }

  std::vector<double> weights(count, trials.worth());
  const Features whole =
      doubt_is_deviation
          ? fit_mean_size(features, log_errors, weights, deviation_prior, deviation_worth, 8)
          : fit_mean_size(features, log_errors, weights, prior, prior_worth, 8);
  const Index rungs = law_.places.rungs();
  for (Index rung = 0; rung < rungs; ++rung) {
    for (Index i = 0; i < count; ++i)
      weights[i] = trials.worth() * Ladder::share(positions[i], rung, rung_reach);
    law_.coefficients[rung] =
        rungs == 1 ? whole : fit_mean_size(features, log_errors, weights, whole, whole_worth, 4);
  }
  for (Index i = 0; i < count; ++i)
    column[i] = std::clamp(log_mean_of(features[i], positions[i]), 0.0, law_.largest_error);
  tally(log_errors, column, positions, trials.worth());
}

bool ErrorModel::is_sound() const {
  return layout_ == current_layout && law_.places.is_sound() && means_.is_sound() &&
         law_.largest_error >= 0;
}

void ErrorModel::find_floors(MatrixView clues, std::span<const double> errors) {
  for (const Index size : {clue::range, clue::residual, clue::doubt}) {
    std::vector<double> column;
    for (Index i = 0; i < clues.rows(); ++i) {
      const double value = clues(i, clue::column(0, size)) / law_.scales.rounding;
      if (value > 1 && !std::isnan(errors[i]))
        column.push_back(std::min(value, ErrorLaw::largest_size));
    }
    law_.floors[size] = column.empty() ? 1 : quantile(std::move(column), floor_share);
  }
}

void ErrorModel::tally(std::span<const double> log_errors, const std::vector<double>& log_means,
                       std::span<const double> positions, double worth) {
  means_ = Ladder(log_means, worth * trials_);
  std::vector<std::pair<double, double>> scores;
  for (Index i = 0; i < size_of(log_errors); ++i) {
    scores.emplace_back(log_errors[i] - log_means[i], positions[i]);
    Ladder::add(positions[i], 1, tried_);
    const double size = means_.position(log_means[i]);
    const double found = std::exp(2 * log_errors[i]);
    const double foreseen = std::exp(2 * log_means[i]);
    const Index below = std::min(static_cast<Index>(size), Ladder::most_rungs - 2);
    for (const Index rung : {below, below + 1}) {
      Ladder::add(positions[i], Ladder::share(size, rung) * found, found_[rung]);
      Ladder::add(positions[i], Ladder::share(size, rung) * foreseen, foreseen_[rung]);
    }
  }
  std::ranges::sort(scores);
  for (Index rung = 0; rung < law_.places.rungs(); ++rung)
    law_.margins[rung] = covering_score(scores, rung, worth);
}

inline double ErrorModel::log_mean_of(const Features& features, double position) const {
  const Index below = std::min(static_cast<Index>(position), Ladder::most_rungs - 2);
  double lower = 0;
  double upper = 0;
  for (Index k = 0; k < terms; ++k) {
    lower += law_.coefficients[below][k] * features[k];
    upper += law_.coefficients[below + 1][k] * features[k];
  }
  return lower + (position - static_cast<double>(below)) * (upper - lower);
}

void ErrorModel::count(double mean, double position, Census& census) const {
  Ladder::add(position, 1, census.places);
  Ladder::add(means_.position(std::log(mean)), mean * mean, census.squares);
}

/// The queries' mean squared error is that of the trials whose predicted size is like theirs.
double ErrorModel::expected_rmse(const Census& census) const {
  const double queries = std::reduce(census.places.begin(), census.places.end());
  if (queries == 0) return missing;
  Ladder::ByRung weights = relevances(tried_, census.places);
  for (double& weight : weights) weight += least_relevance;
  double sum = 0;
  for (Index rung = 0; rung < means_.rungs(); ++rung) {
    sum += census.squares[rung] * dot(weights.data(), found_[rung].data(), Ladder::most_rungs) /
           dot(weights.data(), foreseen_[rung].data(), Ladder::most_rungs);
  }
  return law_.scales.rounding * std::sqrt(sum / queries);
}

}  // namespace barynet
