#include "fisher_scoring.hpp"

#include <Eigen/Cholesky>
#include <cmath>

namespace barynet {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The prior's standard deviations: of each log length about their mean, and of that mean about
/// the inputs' spread. They only decide what the data leave open.
constexpr double length_scatter = 3;
constexpr double mean_length_scatter = 5;

/// In standard deviations of an input. A double holds no finer detail than the shortest, and along
/// the longest the correlation changes by less than the least nugget.
constexpr double shortest_length = 1e-12;
constexpr double longest_length = 1e6;
/// At this share of the sill, the nugget leaves a flat surface.
constexpr double largest_nugget = 1e4;

/// No logarithm moves farther in one step. Longer steps were mostly refused.
constexpr double longest_step = 2;
constexpr int most_steps = 40;
/// A climb is given up if this many steps like the next would not reach its rival.
constexpr double hope = 20;

/// The score's gradient and expected curvature, in the order of `parameters_of`.
struct Slope {
  VectorXd gradient;
  MatrixXd information;
};

auto vector_of(const std::vector<double>& numbers) {
  return Eigen::Map<const VectorXd>(numbers.data(), size_of(numbers));
}

VectorXd parameters_of(const Guess& guess) {
  VectorXd parameters(size_of(guess.log_factors) + size_of(guess.shears) + 2);
  parameters << vector_of(guess.log_factors), vector_of(guess.shears), guess.log_nugget,
      guess.log_sill;
  return parameters;
}

Guess with_parameters(Guess guess, const VectorXd& parameters) {
  const double* next = parameters.data();
  for (double& x : guess.log_factors) x = *next++;
  for (double& x : guess.shears) x = *next++;
  guess.log_nugget = next[0];
  guess.log_sill = next[1];
  return guess;
}

std::vector<std::array<Index, 2>> pairs_of(const Guess& guess) {
  const Index d = size_of(guess.log_factors);
  std::vector<std::array<Index, 2>> pairs;
  for (Index j = 0; j < d; ++j) pairs.push_back({j, j});
  for (Index j = 0; j < d && !guess.shears.empty(); ++j) {
    for (Index l = j + 1; l < d; ++l) pairs.push_back({j, l});
  }
  return pairs;
}

/// Makes the rows, which are along the hypothesis's directions, rows along the parameters.
MatrixXd along_parameters(const Guess& guess, const Hypothesis& hypothesis, const MatrixXd& rows) {
  const Index d = size_of(guess.log_factors);
  const auto& log_factors = guess.log_factors;
  MatrixXd result = rows.topRows(rows.rows() - 1);
  // A shear adds a multiple of input l to axis j, and input 1 of three lies along axes 1 and 2.
  for (Index p = d; p < size_of(hypothesis.pairs); ++p) {
    const auto [j, l] = hypothesis.pairs[p];
    result.row(p) *= std::exp(log_factors[j] - log_factors[l]);
  }
  if (guess.shears.size() == 3) result.row(d) -= guess.shears[2] * result.row(d + 1);
  // A larger sill scales all but the known noise.
  result.bottomRows(1) = rows.bottomRows(1) - rows.row(hypothesis.known_direction());
  return result;
}

void add_prior(Guess& guess, Slope& slope) {
  const Index d = size_of(guess.log_factors);
  const auto inputs = static_cast<double>(d);
  const double own = 1 / (length_scatter * length_scatter);
  const double shared = 1 / (mean_length_scatter * mean_length_scatter * inputs * inputs);
  MatrixXd precision = MatrixXd::Constant(d, d, shared - own / inputs);
  precision.diagonal().array() += own;
  const VectorXd pull = precision * vector_of(guess.log_factors);
  guess.score -= pull.dot(vector_of(guess.log_factors)) / 2;
  slope.gradient.head(d) -= pull;
  slope.information.topLeftCorner(d, d) += precision;
}

/// Leaves the part of the slope along which the first `d` parameters all change alike.
void tie_lengths(Index d, Slope& slope) {
  MatrixXd mean = MatrixXd::Identity(slope.gradient.size(), slope.gradient.size());
  mean.topLeftCorner(d, d).fill(1 / static_cast<double>(d));
  slope.gradient = mean * slope.gradient;
  // Curvature across that line keeps rounding from leaving it.
  slope.information =
      mean * slope.information * mean + MatrixXd::Identity(mean.rows(), mean.rows()) - mean;
}

/// Sets the guess's score and, unless noise is known, its best sill.
Slope judge(const FitRows& rows, Guess& guess) {
  const bool free_sills = rows.known_noise.empty();
  const double nugget = std::max(std::exp(guess.log_nugget), least_nugget);
  std::vector<double> noise = rows.known_noise;
  for (double& variance : noise) variance = nugget + variance * std::exp(-guess.log_sill);
  const Matrix places = guess.metric().apply(rows.points);
  const Hypothesis hypothesis{
      {guess.family, places, Metric::uniform(places.columns()), nugget, noise},
      rows.values,
      pairs_of(guess)};
  const Likelihood likelihood = rows.conditioning
                                    ? vecchia_likelihood(hypothesis, *rows.conditioning)
                                    : exact_likelihood(hypothesis);

  const Index directions = hypothesis.directions();
  const auto count = static_cast<double>(likelihood.count);
  VectorXd gradient = VectorXd::Zero(directions);
  MatrixXd information = MatrixXd::Zero(directions, directions);
  guess.score = 0;
  for (const Likelihood::Target& target : likelihood.targets) {
    const double squares = std::max(target.squares, 0x1p-200);  // A target may fit exactly
    const double sill = free_sills ? squares / count : std::exp(guess.log_sill);
    if (&target == likelihood.targets.data()) guess.log_sill = std::log(sill);
    guess.score -= (count * std::log(sill) + likelihood.log_determinant + squares / sill) / 2;
    gradient -=
        (vector_of(likelihood.determinant_slopes) + vector_of(target.square_slopes) / sill) / 2;
    const Eigen::Map<const MatrixXd> scores(target.scores.data(), target.scores.columns(),
                                            directions);
    const MatrixXd own = scores.transpose() * scores / (2 * sill);
    information += own;
    // The best sill follows each step, which flattens the score.
    if (free_sills) information -= own.rightCols(1) * own.bottomRows(1) * (2 / count);
  }
  const MatrixXd half = along_parameters(guess, hypothesis, information).transpose();
  Slope slope{along_parameters(guess, hypothesis, gradient),
              along_parameters(guess, hypothesis, half)};
  add_prior(guess, slope);
  if (guess.is_isotropic) tie_lengths(size_of(guess.log_factors), slope);
  return slope;
}

struct Step {
  VectorXd end;
  double length;
  double expected_gain;
};

/// The damped Newton step that moves no parameter by over `radius`, nor past its limits.
Step step_from(const Guess& guess, Slope slope, double radius, bool sill_is_parameter) {
  const VectorXd start = parameters_of(guess);
  const Index count = start.size();
  const Index d = size_of(guess.log_factors);
  const Index nugget = count - 2;
  VectorXd lower = VectorXd::Constant(count, -infinity);
  VectorXd upper = -lower;
  lower.head(d).fill(-std::log(longest_length));
  upper.head(d).fill(-std::log(shortest_length));
  lower[nugget] = std::log(least_nugget);
  upper[nugget] = std::log(largest_nugget);
  if (!sill_is_parameter) lower[count - 1] = upper[count - 1] = start[count - 1];

  // The score hardly feels the logarithm of a nugget that is far too small. So that one rises by
  // sums, in units of its standard error.
  VectorXd units = VectorXd::Ones(count);
  if (slope.gradient[nugget] > 0 && start[nugget] < 0)
    units[nugget] = 1 / std::sqrt(std::clamp(slope.information(nugget, nugget), 1e-30, 1.0));
  for (Index p = 0; p < count; ++p) {
    if (slope.gradient[p] < 0 ? start[p] <= lower[p] : start[p] >= upper[p]) units[p] = 0;
  }
  const VectorXd gradient = units.cwiseProduct(slope.gradient);
  const MatrixXd information = units.asDiagonal() * slope.information * units.asDiagonal();
  for (double damping = 1e-6; damping < 1e30; damping *= 3) {
    const Eigen::LLT<MatrixXd> factor(information + damping * MatrixXd::Identity(count, count));
    const VectorXd step = factor.solve(gradient);
    if (factor.info() != Eigen::Success || !step.allFinite()) continue;
    const double length = step.cwiseAbs().maxCoeff();
    if (length <= radius) {
      VectorXd end = start + step;
      if (units[nugget] > 1 && step[nugget] > 0)
        end[nugget] = start[nugget] + std::log1p(units[nugget] * step[nugget]);
      return {end.cwiseMax(lower).cwiseMin(upper), length,
              step.dot(gradient - information * step / 2)};
    }
    // The step shrinks no faster than the damping grows.
    damping *= std::max(1.0, length / radius / 3);
  }
  return {start, 0, 0};
}

}  // namespace

Metric Guess::metric() const {
  const Index d = size_of(log_factors);
  Metric metric;
  for (const double log_factor : log_factors) metric.factors.push_back(std::exp(log_factor));
  if (shears.empty()) return metric;
  metric.turn.reshape(d, d, 0);
  const auto pairs = pairs_of(*this);
  for (Index p = 0; p < size_of(pairs); ++p)
    metric.turn(pairs[p][0], pairs[p][1]) = p < d ? 1 : shears[p - d];
  return metric;
}

Guess climb(const FitRows& rows, std::vector<Guess> starts, double rival) {
  Guess guess = starts[0];
  Slope slope = judge(rows, guess);
  for (Guess& start : std::span(starts).subspan(1)) {
    Slope start_slope = judge(rows, start);
    if (start.score <= guess.score) continue;
    guess = start;
    slope = std::move(start_slope);
  }
  // A gain of 10⁻⁴ for each residual changes the error by a hundredth of a per cent.
  const double negligible = 0.01 + 1e-4 * static_cast<double>(rows.terms());
  double radius = longest_step;
  for (int taken = 0; taken < most_steps; ++taken) {
    const Step step = step_from(guess, slope, radius, !rows.known_noise.empty());
    if (step.expected_gain < negligible || guess.score + hope * step.expected_gain < rival) break;
    Guess next = with_parameters(guess, step.end);
    Slope next_slope = judge(rows, next);
    const double gain = next.score - guess.score;
    radius = gain > step.expected_gain / 4 ? std::min(2 * radius, longest_step) : step.length / 3;
    if (gain > 0) {
      guess = std::move(next);
      slope = std::move(next_slope);
    }
  }
  return guess;
}

}  // namespace barynet
