#pragma once

#include "barynet/basis/input_layer.hpp"
#include "barynet/basis/node_table.hpp"

namespace barynet {

/// Interpolates some queries on a grid, by products of each axis's polynomials. One serves one
/// thread.
class TensorProduct {
 public:
  TensorProduct(const NodeTable& table, const InputMap& map, int degree,
                const DirectRequest& request);

  /// Answers the rows from `first` to `last`, but adds to `left` those whose cell lacks a node.
  void answer(Index first, Index last, std::vector<std::uint32_t>& left);

 private:
  template <int D>
  [[nodiscard]] bool answer_multilinear(Index row);
  [[nodiscard]] bool answer_in_full(Index row);
  /// Sets the query's taps, and returns its bound. Sets `outside_` too.
  double find_taps(const double* query);
  /// Sets `products_` to those of the taps' weights, with the slopes along one axis, if that is
  /// one.
  void multiply_taps(Index differentiated);
  /// Sets a row of the targets' sums under `products_`, less the gains at `base`.
  void sum_rises(Index base, double* sums, Index stride) const;

  const NodeTable& table_;
  const InputMap& map_;
  const DirectRequest& request_;
  bool is_plain_;  // Only multilinear values are wanted
  std::vector<double> units_;
  std::vector<Taps> taps_;
  bool outside_ = false;
  std::vector<Index> nodes_;
  std::vector<double> products_;
  std::vector<double> gradients_;
};

}  // namespace barynet
