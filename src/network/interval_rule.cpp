#include "interval_rule.hpp"

#include <algorithm>
#include <cmath>

#include "barynet/core/matrix.hpp"

namespace barynet {
namespace {

constexpr double coverage = 0.9;

double covering_factor(std::span<const Trial> trials, std::span<const double> scales) {
  std::vector<double> scores;
  for (Index i = 0; i < size_of(trials); ++i) {
    // Where the neighbours are predicted exactly, no factor helps.
    if (scales[i] > 0) scores.push_back(trials[i].error / scales[i]);
  }
  if (scores.empty()) return 1;
  const auto rank =
      static_cast<Index>(std::ceil(coverage * static_cast<double>(scores.size() + 1)));
  const auto place = scores.begin() + std::min(rank, size_of(scores)) - 1;
  std::nth_element(scores.begin(), place, scores.end());
  return *place;
}

}  // namespace

double IntervalRule::width(const Place& place) const {
  return factor * (place.residual * std::pow(place.looseness, power) + reach * place.overreach);
}

IntervalRule IntervalRule::fitted_to(std::span<const Trial> trials) {
  IntervalRule best{0, 1, 1};
  double least = infinity;
  std::vector<double> scales(trials.size());
  // Noise does not grow with the spread; a smooth target's error at degree r does, to (r + 1) / 2.
  for (const double power : {0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0}) {
    for (const double reach : {1.0, 0.25, 0.0625, 0.015625}) {
      IntervalRule rule{power, reach, 1};
      for (Index i = 0; i < size_of(trials); ++i) scales[i] = rule.width(trials[i].place);
      rule.factor = covering_factor(trials, scales);
      double loss = 0;
      for (Index i = 0; i < size_of(trials); ++i) {
        const double miss = trials[i].error - rule.factor * scales[i];
        loss += miss * (miss > 0 ? coverage : coverage - 1);
      }
      // A rule must win clearly, so that rounding does not choose.
      if (loss >= least * (1 - 1e-3)) continue;
      least = loss;
      best = rule;
    }
  }
  return best;
}

}  // namespace barynet
