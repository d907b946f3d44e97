#include "interval_rule.hpp"

#include <algorithm>
#include <cmath>

#include "barynet/core/matrix.hpp"

namespace barynet {
namespace {

constexpr double coverage = 0.9;

/// Covers a target that goes on changing as it does near the hull.
constexpr double steady_reach = 4;
constexpr double least_reach = 0.01;
/// In widths of the samples' box.
constexpr double far_distance = 0.3;

/// The conformal quantile, or else the largest score if there are too few for that.
double covering(std::vector<double> scores, double if_none) {
  if (scores.empty()) return if_none;
  const auto rank =
      static_cast<Index>(std::ceil(coverage * static_cast<double>(scores.size() + 1)));
  const auto place = scores.begin() + std::min(rank, size_of(scores)) - 1;
  std::nth_element(scores.begin(), place, scores.end());
  return *place;
}

/// Scales the rule to cover the trials, and returns its quantile loss.
double scale_to_cover(std::span<const Trial> trials, IntervalRule& rule) {
  std::vector<double> widths;
  std::vector<double> scores;
  for (const Trial& trial : trials) {
    widths.push_back(rule.width(trial.place));
    // Where the neighbours are predicted exactly, no factor helps.
    if (widths.back() > 0) scores.push_back(trial.error / widths.back());
  }
  const double factor = covering(std::move(scores), 1);
  rule = {rule.power, rule.reach * factor, rule.factor * factor, rule.far_reach * factor};
  double loss = 0;
  for (Index i = 0; i < size_of(trials); ++i) {
    const double miss = trials[i].error - factor * widths[i];
    loss += miss * (miss > 0 ? coverage : coverage - 1);
  }
  return loss;
}

IntervalRule best_rule(std::span<const Trial> trials, std::initializer_list<double> reaches) {
  IntervalRule best;
  double least = infinity;
  // Noise does not grow with the spread; a smooth target's error does.
  for (const double power : {0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0}) {
    for (const double reach : reaches) {
      IntervalRule rule{power, reach, 1, reach};
      const double loss = scale_to_cover(trials, rule);
      // A rule must win clearly, so that rounding does not choose.
      if (loss >= least * (1 - 1e-3)) continue;
      least = loss;
      best = rule;
    }
  }
  return best;
}

}  // namespace

double IntervalRule::width(const Place& place) const {
  const double farness = place.distance / (place.distance + far_distance);
  return factor * place.residual * std::pow(place.looseness, power) +
         std::lerp(reach, far_reach, farness) * place.overreach;
}

IntervalRule IntervalRule::fitted_to(std::span<const Trial> trials, bool outside_apart) {
  if (!outside_apart) return best_rule(trials, {1, 0.25, 0.0625, 0.015625});
  std::vector<Trial> inside;
  std::ranges::copy_if(trials, std::back_inserter(inside),
                       [](const Trial& trial) { return trial.place.distance == 0; });
  IntervalRule rule = best_rule(inside, {0});
  std::vector<double> scores;
  for (const auto& [place, error] : trials) {
    if (place.overreach > 0) scores.push_back((error - rule.width(place)) / place.overreach);
  }
  // Just outside a long, thin simplex the error is the simplex's, which no reach should pay for.
  rule.reach = std::clamp(covering(std::move(scores), steady_reach), least_reach, steady_reach);
  rule.far_reach = steady_reach;
  return rule;
}

}  // namespace barynet
