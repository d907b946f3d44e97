#pragma once

#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// Where some queries stand on the triangulation. All of it depends only on the vertices that have
/// weight, since the others vary with the route that the search took.
class Footing {
 public:
  /// With `gradients`, `ascent` and `keep_along_face` may be used.
  Footing(const SparseWeights& piece, MatrixView points, bool gradients);

  [[nodiscard]] const SparseWeights& piece() const { return piece_; }
  [[nodiscard]] Index rows() const { return piece_.rows(); }
  [[nodiscard]] Index dimension() const { return feet_.columns(); }
  [[nodiscard]] bool is_outside(Index row) const { return piece_.status[row] == Status::outside; }
  /// How many vertices have weight. None do if the query is to get no value.
  [[nodiscard]] Index vertices(Index row) const;
  [[nodiscard]] MatrixView feet() const { return feet_; }

  /// The gradient, within its face, of the weight at this place among the piece's.
  [[nodiscard]] const double* ascent(Index place) const { return ascents_.row(place).data(); }
  /// The gradient, within the face, of one target's linear interpolant.
  void face_gradient(Index row, MatrixView values, Index target, double* gradient) const;
  /// Projects a vector on the row's face.
  void keep_along_face(Index row, MatrixView points, double* vector) const;

 private:
  void find_ascents(Index row, MatrixView points, std::vector<double>& edges);

  const SparseWeights& piece_;
  Matrix feet_;
  Matrix ascents_;
};

}  // namespace barynet
