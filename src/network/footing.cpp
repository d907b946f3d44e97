#include "footing.hpp"

#include <algorithm>
#include <cmath>

#include "barynet/basis/dual_basis.hpp"
#include "barynet/basis/sites.hpp"

namespace barynet {
namespace {

/// Rounding alone may give a vertex less, on one route to the answer and not on another.
bool has_weight(double weight) { return std::abs(weight) > 0x1p-40; }

/// The first vertex that has weight, or the width if none has.
Index first_vertex(const SparseWeights& piece, Index row) {
  const auto weights = piece.weights_of(row);
  return std::ranges::find_if(weights, has_weight) - weights.begin();
}

}  // namespace

Footing::Footing(const SparseWeights& piece, MatrixView points, bool gradients)
    : piece_(piece), feet_(feet_of(piece, points)) {
  if (!gradients) return;
  ascents_ = Matrix(rows() * piece.width, dimension(), 0);
  std::vector<double> edges(piece.width * dimension());
  for (Index row = 0; row < rows(); ++row) find_ascents(row, points, edges);
}

Index Footing::vertices(Index row) const {
  return std::ranges::count_if(piece_.weights_of(row), has_weight);
}

void Footing::find_ascents(Index row, MatrixView points, std::vector<double>& edges) {
  const Index d = dimension();
  const Index first = first_vertex(piece_, row);
  const auto slots = piece_.slots_of(row);
  const auto weights = piece_.weights_of(row);
  double* edge = edges.data();
  for (Index k = first + 1; k < piece_.width; ++k) {
    if (!has_weight(weights[k])) continue;
    for (Index j = 0; j < d; ++j) *edge++ = points(slots[k], j) - points(slots[first], j);
  }
  to_dual_basis({edges.data(), edge}, d);
  edge = edges.data();
  for (Index k = first + 1; k < piece_.width; ++k) {
    if (!has_weight(weights[k])) continue;
    for (Index j = 0; j < d; ++j, ++edge) {
      ascents_(row * piece_.width + k, j) = *edge;
      ascents_(row * piece_.width + first, j) -= *edge;
    }
  }
}

void Footing::face_gradient(Index row, MatrixView values, Index target, double* gradient) const {
  const Index first = first_vertex(piece_, row);
  const auto slots = piece_.slots_of(row);
  std::fill_n(gradient, dimension(), 0);
  for (Index k = first + 1; k < piece_.width; ++k) {
    if (!has_weight(piece_.weights_of(row)[k])) continue;
    add_multiple(values(slots[k], target) - values(slots[first], target),
                 ascent(row * piece_.width + k), gradient, dimension());
  }
}

void Footing::keep_along_face(Index row, MatrixView points, double* vector) const {
  const Index d = dimension();
  const Index first = first_vertex(piece_, row);
  const auto slots = piece_.slots_of(row);
  const std::vector<double> whole(vector, vector + d);
  std::fill_n(vector, d, 0);
  for (Index k = first + 1; k < piece_.width; ++k) {
    if (!has_weight(piece_.weights_of(row)[k])) continue;
    double rise = 0;
    for (Index j = 0; j < d; ++j)
      rise += (points(slots[k], j) - points(slots[first], j)) * whole[j];
    add_multiple(rise, ascent(row * piece_.width + k), vector, d);
  }
}

}  // namespace barynet
