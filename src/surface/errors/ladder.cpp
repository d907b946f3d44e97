#include "ladder.hpp"

#include <cassert>
#include <numeric>

namespace barynet {
namespace {

/// So many trials fix a rung's 90% quantile to within two points.
constexpr double trials_on_a_rung = 300;
/// Closer rungs are one. A lattice's trials have only a few different gaps.
constexpr double least_step = 0.15;

}  // namespace

Ladder::Ladder(std::vector<double> logarithms, double independent) {
  assert(!logarithms.empty());
  const auto count =
      static_cast<Index>(std::clamp<double>(independent / trials_on_a_rung, 1, most_rungs));
  Index kept = 0;
  auto first = logarithms.begin();
  for (Index k = 0; k < count; ++k) {
    const auto place = logarithms.begin() + size_of(logarithms) * (2 * k + 1) / (2 * count);
    std::nth_element(std::exchange(first, place), place, logarithms.end());
    if (k > 0 && *place <= rungs_[kept - 1] + least_step) continue;
    if (k > 0) per_step_[kept - 1] = 1 / (*place - rungs_[kept - 1]);
    rungs_[kept++] = *place;
  }
  count_ = static_cast<double>(kept);
}

void Ladder::add(double position, double amount, ByRung& sums) {
  const Index below = std::min(static_cast<Index>(position), most_rungs - 2);
  for (const Index rung : {below, below + 1}) sums[rung] += amount * share(position, rung);
}

Ladder::ByRung relevances(const Ladder::ByRung& trials, const Ladder::ByRung& queries) {
  const double ratio =
      std::reduce(trials.begin(), trials.end()) / std::reduce(queries.begin(), queries.end());
  Ladder::ByRung found{};
  for (Index rung = 0; rung < Ladder::most_rungs; ++rung)
    found[rung] = trials[rung] > 0 ? ratio * queries[rung] / trials[rung] : 0;
  return found;
}

double quantile(std::vector<double> numbers, double share) {
  assert(!numbers.empty());
  const auto place =
      numbers.begin() + std::llround(share * static_cast<double>(numbers.size() - 1));
  std::ranges::nth_element(numbers, place);
  return *place;
}

double column_quantile(MatrixView numbers, Index column, double share) {
  std::vector<double> finite;
  for (Index i = 0; i < numbers.rows(); ++i) {
    if (std::isfinite(numbers(i, column))) finite.push_back(numbers(i, column));
  }
  return finite.empty() ? 0 : quantile(std::move(finite), share);
}

}  // namespace barynet
