#include <algorithm>
#include <cmath>
#include <tuple>

#include "barynet/core/hash.hpp"
#include "barynet/sigma_pi/table.hpp"

namespace barynet::sigma_pi {

std::vector<Index> stratified_folds(const Samples& samples, Index folds) {
  // NaNs have many bit patterns and no order; no valid cell is infinite.
  const auto canonical = [](double x) { return std::isnan(x) ? infinity : x; };
  std::vector<std::tuple<double, std::uint64_t, Index>> keys;
  std::vector<double> cells(samples.cells.columns());
  for (Index row = 0; row < samples.cells.rows(); ++row) {
    std::ranges::transform(samples.cells.row(row), cells.begin(), canonical);
    keys.emplace_back(canonical(samples.targets[row]), hash_point(cells), row);
  }
  std::ranges::sort(keys);
  std::vector<Index> fold_of(keys.size());
  for (Index k = 0; k < size_of(keys); ++k) fold_of[std::get<2>(keys[k])] = k % folds;
  return fold_of;
}

}  // namespace barynet::sigma_pi
