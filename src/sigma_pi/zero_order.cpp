#include <algorithm>
#include <numeric>

#include "barynet/sigma_pi/order.hpp"
#include "barynet/sigma_pi/rows_error.hpp"

namespace barynet::sigma_pi {

Order zero_order(const BitTable& support, const std::vector<bool>& flags) {
  std::vector<Index> sizes(support.rows());
  std::vector<Index> rows;
  for (Index j = 0; j < support.columns(); ++j) {
    if (flags[j]) continue;
    support.rows_where(MultiIndex{factor_of(j)}, rows);
    for (const Index row : rows) ++sizes[row];
  }
  const BitRows bits(support);
  rows.resize(support.rows());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, [&](Index a, Index b) {
    if (sizes[a] != sizes[b]) return sizes[a] < sizes[b];
    return std::ranges::lexicographical_compare(bits.row(a), bits.row(b));
  });
  const auto twin = std::ranges::adjacent_find(
      rows, [&](Index a, Index b) { return std::ranges::equal(bits.row(a), bits.row(b)); });
  if (twin != rows.end()) {
    throw RowsError({twin[0], twin[1]},
                    "their zeros are in the same places, so no product tells them apart");
  }
  Order order;
  for (const Index row : rows) order.push_back({{row}, {}});
  return order;
}

std::optional<MultiIndex> minimal_index(const BitTable& support, const MultiIndex& candidates,
                                        const RowSet& earlier) {
  std::vector<Index> columns(candidates.size());
  std::ranges::transform(candidates, columns.begin(), column_of);
  std::vector<Index> survivors(candidates.size());
  MultiIndex factors;
  // A greedy hitting set: each factor is the one that is zero on the most rows still left.
  for (RowSet left = earlier; left.size() > 0; left.narrow(support, factors.back())) {
    left.count(support, columns, survivors);
    for (Index k = 0; k < size_of(candidates); ++k) {
      if (is_complement(candidates[k])) survivors[k] = left.size() - survivors[k];
    }
    const auto best = std::ranges::min_element(survivors);
    if (best == survivors.end() || *best == left.size()) return std::nullopt;
    factors.push_back(candidates[best - survivors.begin()]);
  }
  drop_spare_factors(support, factors, earlier);
  return factors;
}

void drop_spare_factors(const BitTable& support, MultiIndex& factors, const RowSet& earlier) {
  MultiIndex others;
  for (Index k = 0; k < size_of(factors);) {
    others = factors;
    others.erase(others.begin() + k);
    if (earlier.meets(support, others)) {
      ++k;
    } else {
      factors.swap(others);
    }
  }
}

}  // namespace barynet::sigma_pi
