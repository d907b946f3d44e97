#include "barynet/basis/feet.hpp"

namespace barynet {

Matrix feet_of(const SparseWeights& piece, MatrixView samples) {
  Matrix feet = piece.points;
  for (Index row = 0; (row = next_not_inside(piece.status, row)) < piece.rows(); ++row) {
    const auto slots = piece.slots_of(row);
    const auto weights = piece.weights_of(row);
    const auto heaviest = std::ranges::max_element(weights);
    if (*heaviest == 0) continue;
    const auto base = samples.row(slots[heaviest - weights.begin()]);
    const auto foot = feet.row(row);
    std::ranges::fill(foot, 0);
    for (Index k = 0; k < piece.width; ++k) {
      if (weights[k] == 0) continue;
      for (Index j = 0; j < size_of(foot); ++j)
        foot[j] += weights[k] * (samples(slots[k], j) - base[j]);
    }
    for (Index j = 0; j < size_of(foot); ++j) foot[j] += base[j];
  }
  return feet;
}

}  // namespace barynet
