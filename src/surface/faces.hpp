#pragma once

#include <cmath>

#include "stencil_finder.hpp"

namespace barynet {

/// The faces on which some queries stand, and their *feet*: the points that their weights give
/// back. All of it depends only on the vertices that have weight, since the others vary with the
/// route that the search took.
class Faces {
 public:
  /// With `gradients`, the members from `weight_gradient` on may be used.
  Faces(const SparseWeights& piece, const DistributedSamples& samples, bool gradients);

  /// Rounding alone may give a vertex less, on one route to the answer and not on another.
  [[nodiscard]] static bool has_weight(double weight) { return std::abs(weight) > 0x1p-40; }

  [[nodiscard]] const SparseWeights& piece() const { return piece_; }
  [[nodiscard]] Index rows() const { return piece_.rows(); }
  [[nodiscard]] Index dimension() const { return feet_.columns(); }
  [[nodiscard]] bool is_outside(Index row) const { return piece_.status[row] == Status::outside; }
  /// How many vertices have weight. None do if the query is to get no value.
  [[nodiscard]] Index vertices(Index row) const;
  /// The rows that are to get one.
  [[nodiscard]] std::vector<std::uint32_t> answered() const;
  [[nodiscard]] MatrixView feet() const { return feet_; }

  /// The gradient, within its face, of the weight at this place among the piece's.
  [[nodiscard]] const double* weight_gradient(Index place) const {
    return weight_gradients_.row(place).data();
  }
  /// The gradient, within the face, of one target's linear interpolant.
  void face_gradient(Index row, MatrixView values, Index target, double* gradient) const;
  /// Projects a vector on the row's face.
  void keep_along_face(Index row, MatrixView points, double* vector) const;

  /// Tells `follow_foot` that the rows outside the hull stand on near faces. Collective.
  void find_slides(StencilFinder& finder);
  /// Turns a gradient with respect to an outside row's foot into one with respect to its query.
  void follow_foot(Index row, MatrixView points, double* gradient) const;

 private:
  void find_slide(Index row, MatrixView points, const double* neighbour);
  void find_weight_gradients(Index row, MatrixView points, std::vector<double>& edges);
  void follow_ray(Index row, MatrixView points, double* gradient) const;

  const SparseWeights& piece_;
  bool on_sphere_;
  Matrix feet_;
  Matrix weight_gradients_;
  // A near foot is P + μ (P − m), for the query's projection P and the face's circumcentre m.
  Matrix slides_;  // μ, its gradient, then P − m
};

}  // namespace barynet
