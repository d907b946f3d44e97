#include "ladder.hpp"

#include <cassert>
#include <numeric>

namespace barynet {
namespace {

/// So many trials fix a rung's 90% quantile to within two points.
constexpr double trials_on_a_rung = 300;
constexpr double most_rungs = 8;
/// Closer rungs are one. A lattice's trials have only a few different gaps.
constexpr double least_step = 0.15;

}  // namespace

Ladder::Ladder(std::vector<double> logarithms, double independent) {
  assert(!logarithms.empty());
  std::ranges::sort(logarithms);
  const auto count =
      static_cast<Index>(std::clamp(independent / trials_on_a_rung, 1.0, most_rungs));
  for (Index k = 0; k < count; ++k) {
    const double rung = logarithms[size_of(logarithms) * (2 * k + 1) / (2 * count)];
    if (k == 0 || rung > rungs_.back() + least_step) rungs_.push_back(rung);
  }
}

double Ladder::position(double logarithm) const {
  const Index above = std::ranges::count_if(rungs_, [&](double rung) { return rung <= logarithm; });
  if (above == 0 || above == rungs()) return static_cast<double>(std::max<Index>(above - 1, 0));
  return static_cast<double>(above) -
         (rungs_[above] - logarithm) / (rungs_[above] - rungs_[above - 1]);
}

std::vector<double> Ladder::census(std::span<const double> positions) const {
  std::vector<double> counts(rungs_.size(), 0);
  for (const double position : positions) {
    for (Index rung = 0; rung < rungs(); ++rung) counts[rung] += share(position, rung);
  }
  return counts;
}

double relevance(double position, std::span<const double> trials, std::span<const double> queries) {
  double sum = 0;
  for (Index rung = 0; rung < size_of(trials); ++rung)
    sum += Ladder::share(position, rung) * queries[rung] / trials[rung];
  return sum * std::reduce(trials.begin(), trials.end()) /
         std::reduce(queries.begin(), queries.end());
}

double quantile(std::vector<double> numbers, double share) {
  assert(!numbers.empty());
  const auto place =
      numbers.begin() + std::llround(share * static_cast<double>(numbers.size() - 1));
  std::ranges::nth_element(numbers, place);
  return *place;
}

}  // namespace barynet
