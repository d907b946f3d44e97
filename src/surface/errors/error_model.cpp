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
/// Even a query at a sample counts as this many spacings from it.
constexpr double least_gap = 0.03;
/// This quantile of a size among the trials is added to it, so that a level stretch of the target
/// cannot take the logarithms far out of their range.
constexpr double floor_share = 0.1;
/// A lattice's queries are nearer to its samples than any trial is. Their error goes on falling, at
/// most as a smooth target's would, over this much of the spread's logarithm.
constexpr double farthest_below = 1.5;
/// The trials' own power of the spread understates that fall, since their stencils grow too.
constexpr double steepening = 1.3;
constexpr double steepest_growth = 4;
/// Logarithms: how far a half-width may exceed the trials' largest error, and how far that of a
/// normal error exceeds its mean size.
constexpr double headroom = 0.7;
constexpr double normal_margin = 0.72;
/// A quadratic's mean error is about this many times its doubt, times (spread / spacing)².
constexpr double doubt_share = 2;
constexpr double most_doubt_share = 0.2;
/// A trial with under this share of that error is lucky. Most are if they lie along survey lines,
/// and the target varies across them.
constexpr double lucky_share = 0.003;

enum Feature {
  constant,
  spread,
  gap,
  spacing,
  doubt,
  residual,
  range,
  overreach,
  scatter,
  outside
};
using Features = ErrorModel::Features;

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
  using Vector = Eigen::Matrix<double, ErrorModel::terms, 1>;
  using Square = Eigen::Matrix<double, ErrorModel::terms, ErrorModel::terms>;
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
  for (Index i = 0; i < clues.rows(); ++i)
    spreads.push_back(places_.emplace_back(place_of(clues.row(i))).spread);
  ladder_.emplace(std::move(spreads), worth_ * static_cast<double>(clues.rows()));
  for (Place& place : places_) place.position = ladder_->position(place.spread);
}

TrialPlaces::Place TrialPlaces::place_of(std::span<const double> clues) const {
  const double radius = clues[clue::spacing] > 0 ? clues[clue::spacing] : usual_gap_;
  const double squared = std::pow(clues[clue::spread], 2) + std::pow(least_gap * radius, 2);
  const double log_spread = std::log(squared) / 2;
  return {log_spread,
          std::log(clues[clue::gap] + least_gap * radius),
          std::log(radius),
          clues[clue::beyond] / radius,
          std::pow(clues[clue::beyond], 2) / squared,
          ladder_ ? ladder_->position(log_spread) : 0};
}

ErrorModel::ErrorModel(const TrialPlaces& trials, MatrixView clues, Index target,
                       std::vector<double> errors, TargetScales scales, bool doubt_is_deviation)
    : target_(target), scales_(scales), errors_(std::move(errors)) {
  const double rounding = scales.rounding;
  const Index count = clues.rows();
  const auto& places = trials.places();
  std::vector<double> column;
  for (const Index size : {clue::range, clue::residual, clue::doubt}) {
    column.clear();
    for (Index i = 0; i < count; ++i) {
      const double value = clues(i, clue::column(target, size)) / rounding;
      if (value > 1) column.push_back(value);
    }
    floors_[size] = column.empty() ? 1 : quantile(column, floor_share);
  }
  std::vector<Features> features;
  std::vector<double> log_errors;
  Index lucky = 0;
  for (Index i = 0; i < count; ++i) {
    features.push_back(features_of(places[i], clues.row(i)));
    log_errors.push_back(std::log(errors_[i] = std::max(1.0, std::abs(errors_[i]) / rounding)));
    lucky += errors_[i] < lucky_share * curvature_error(places[i], clues.row(i)) ? 1 : 0;
  }
  luck_ = static_cast<double>(lucky) / static_cast<double>(count);
  largest_error_ = std::ranges::max(log_errors);
  column.resize(count);
  for (Index k = 0; k < terms; ++k) {
    for (Index i = 0; i < count; ++i) column[i] = features[i][k];
    highest_[k] = std::ranges::max(column);
    lowest_[k] = quantile(column, 0.005);
    for (Features& row : features) row[k] = std::max(row[k], lowest_[k]);
  }

  std::vector<double> weights(count, trials.worth());
  const Features whole =
      doubt_is_deviation
          ? fit_mean_size(features, log_errors, weights, deviation_prior, deviation_worth, 8)
          : fit_mean_size(features, log_errors, weights, prior, prior_worth, 8);
  const Index rungs = trials.ladder().rungs();
  for (Index rung = 0; rung < rungs; ++rung) {
    for (Index i = 0; i < count; ++i)
      weights[i] = trials.worth() * Ladder::share(places[i].position, rung, rung_reach);
    coefficients_.push_back(
        rungs == 1 ? whole : fit_mean_size(features, log_errors, weights, whole, whole_worth, 4));
  }
  std::vector<std::pair<double, double>> scores;
  for (Index i = 0; i < count; ++i) {
    log_means_.push_back(
        std::clamp(log_mean_of(features[i], places[i].position), 0.0, largest_error_));
    scores.emplace_back(log_errors[i] - log_means_[i], places[i].position);
  }
  std::ranges::sort(scores);
  for (Index rung = 0; rung < rungs; ++rung)
    margins_.push_back(covering_score(scores, rung, trials.worth()));
}

Features ErrorModel::features_of(const TrialPlaces::Place& place,
                                 std::span<const double> clues) const {
  const auto size = [&](Index which) {
    const double value = clues[clue::column(target_, which)] / scales_.rounding;
    return value > 1 ? value - 1 : 0;
  };
  const double own_doubt = size(clue::doubt) + floors_[clue::doubt];
  Features features;
  features[constant] = 1;
  features[spread] = place.spread;
  features[gap] = place.gap;
  features[spacing] = place.spacing;
  features[doubt] = std::log(own_doubt);
  features[residual] = std::log(size(clue::residual) + floors_[clue::residual]);
  features[range] = std::log(size(clue::range) + floors_[clue::range]);
  features[overreach] =
      place.overreach > 0 ? std::log1p(size(clue::range) * place.overreach / own_doubt) : 0;
  features[scatter] = std::log(size(clue::scatter) + own_doubt);
  features[outside] = place.outside;
  return features;
}

double ErrorModel::log_mean_of(const Features& features, double position) const {
  const auto below = static_cast<Index>(position);
  const Index above = std::min(below + 1, size_of(coefficients_) - 1);
  return std::lerp(dot(coefficients_[below].data(), features.data(), terms),
                   dot(coefficients_[above].data(), features.data(), terms),
                   position - static_cast<double>(below));
}

double ErrorModel::curvature_error(const TrialPlaces::Place& place,
                                   std::span<const double> clues) const {
  const double share =
      std::min(most_doubt_share, doubt_share * std::exp(2 * (place.spread - place.spacing)));
  return share * clues[clue::column(target_, clue::doubt)] / scales_.rounding;
}

/// The model holds only within the trials' range. Below it, see `farthest_below`. Beyond it, the
/// error goes on growing as it did in the widest gaps, and at least in proportion to the distance.
ErrorModel::Sizes ErrorModel::sizes_at(const TrialPlaces::Place& place,
                                       std::span<const double> clues) const {
  const auto power = [](const Features& coefficients) {
    return steepening * (coefficients[spread] + coefficients[gap]);
  };
  Features features = features_of(place, clues);
  const double nearer = std::clamp(features[spread] - lowest_[spread], -farthest_below, 0.0);
  const double beyond = std::max(0.0, features[gap] - highest_[gap]);
  const double farther = std::clamp(power(coefficients_.back()), 1.0, steepest_growth) * beyond;
  features[gap] -= nearer;
  for (Index k = 0; k < terms; ++k) features[k] = std::clamp(features[k], lowest_[k], highest_[k]);
  const double log_mean =
      std::clamp(log_mean_of(features, place.position) +
                     std::clamp(power(coefficients_.front()), 0.0, 2.0) * nearer,
                 0.0, largest_error_);
  const auto below = static_cast<Index>(place.position);
  const double margin =
      std::lerp(margins_[below], margins_[std::min(below + 1, size_of(margins_) - 1)],
                place.position - static_cast<double>(below));
  // Growth faster than the distance stops at the target's range.
  const double room =
      beyond + std::max(largest_error_, std::log1p(scales_.range / scales_.rounding));
  // No trial can disprove the noise at repeats, nor a lucky one the curvature of the neighbours.
  const double least =
      std::log(std::max({1.0, scales_.noise / scales_.rounding,
                         std::min(1.0, 2 * luck_) * curvature_error(place, clues)}));
  return {
      std::max(least, std::min(log_mean + farther, room)),
      std::max(least + normal_margin,
               std::min(std::min(log_mean + margin, largest_error_ + headroom) + farther, room))};
}

}  // namespace barynet
