#pragma once

#include <algorithm>
#include <random>
#include <set>
#include <vector>

#include "barynet/sigma_pi/learner.hpp"

namespace barynet::sigma_pi {

using Rows = std::vector<std::vector<double>>;

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  Index between(Index low, Index high) {
    return low + static_cast<Index>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  double whole(Index low, Index high) { return static_cast<double>(between(low, high)); }
  template <class T>
  void shuffle(std::vector<T>& items) {
    std::ranges::shuffle(items, engine_);
  }

  /// Up to `count` rows whose zeros all differ. `draw` gives the entries that are not zero.
  template <class Draw>
  Rows distinct_supports(Index count, Index columns, Draw draw) {
    std::set<std::vector<bool>> seen;
    Rows rows;
    for (Index k = 0; k < count; ++k) {
      std::vector<bool> support(columns);
      std::vector<double> row(columns);
      for (Index j = 0; j < columns; ++j) {
        support[j] = between(0, 1) == 1;
        if (support[j]) row[j] = draw();
      }
      if (seen.insert(support).second) rows.push_back(row);
    }
    return rows;
  }

 private:
  std::mt19937_64 engine_;
};

inline Inputs<double> inputs_of(const Rows& rows, bool flags) {
  Inputs<double> inputs(size_of(rows));
  for (std::size_t j = 0; j < rows[0].size(); ++j) {
    std::vector<double> column;
    for (const auto& row : rows) column.push_back(row[j]);
    inputs.append(column, flags);
  }
  return inputs;
}

/// Whether a product is not zero at a row, worked out without bit sets.
inline bool covers(const MultiIndex& factors, const std::vector<double>& row) {
  return std::ranges::all_of(factors, [&](Factor factor) {
    return (row[column_of(factor)] != 0) != is_complement(factor);
  });
}

inline bool covers_any(const MultiIndex& factors, const Rows& rows) {
  return std::ranges::any_of(rows, [&](const auto& row) { return covers(factors, row); });
}

/// Whether the product is zero on the earlier rows, and would not be without any one factor.
inline bool is_minimal(const MultiIndex& factors, const Rows& earlier) {
  for (Index k = 0; k < size_of(factors); ++k) {
    MultiIndex fewer = factors;
    fewer.erase(fewer.begin() + k);
    if (!covers_any(fewer, earlier)) return false;
  }
  return !covers_any(factors, earlier);
}

/// Every neuron's output at one row, straight from the definition.
template <class Out>
std::vector<double> outputs_by_definition(const Network<double>& network, const Out& out,
                                          const std::vector<double>& row) {
  std::vector<double> outputs;
  for (const auto& neuron : network.neurons) {
    std::vector<double> x = row;
    for (const Index source : neuron.sources) {
      for (Index k = 0; k < out.sums(); ++k) x.push_back(out.signal(outputs[source], k));
    }
    std::vector<double> sums(out.sums());
    for (const auto& product : neuron.products) {
      double p = 1;
      for (const Factor factor : product.factors) {
        const double value = x[column_of(factor)];
        p = out.ring.multiply(p, is_complement(factor) ? 1 - value : value);
      }
      sums[product.sum] = out.ring.add(sums[product.sum], out.ring.multiply(p, product.weight));
    }
    outputs.push_back(out(sums));
  }
  return outputs;
}

}  // namespace barynet::sigma_pi
