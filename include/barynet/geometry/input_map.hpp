#pragma once

#include <span>
#include <vector>

#include "barynet/core/prediction.hpp"
#include "barynet/geometry/search.hpp"

namespace barynet {

/// The affine map from the user's inputs to the coordinates that are searched. It scales the
/// inputs, brings the samples' box to about one unit, and drops directions in which the samples do
/// not vary.
class InputMap {
 public:
  /// For samples in `box`, with one multiplier for each input.
  InputMap(const Box& box, std::span<const double> multipliers);

  /// Confines the map to the flat through `origin` along these orthonormal rows, both given in its
  /// present coordinates. A point up to `tolerance` away counts as on the flat.
  void confine(std::span<const double> origin, Matrix axes, double tolerance);

  [[nodiscard]] Index inputs() const { return size_of(fixed_); }
  /// At least 1, even for a single sample.
  [[nodiscard]] Index dimension() const { return size_of(rounding_); }
  /// What a few roundings of the user's numbers amount to along each search axis.
  [[nodiscard]] std::span<const double> rounding() const { return rounding_; }
  /// The box around the images of the samples in the constructor's, before any `confine`.
  [[nodiscard]] const Box& extent() const { return extent_; }
  /// A unit of search coordinates is two to this power in the scaled inputs.
  [[nodiscard]] int exponent() const { return exponent_; }
  /// For samples whose images fill this box.
  [[nodiscard]] Resolution resolution(const Box& extent) const;

  struct Image {
    Matrix points;  ///< A point with a missing coordinate gets zeros
    /// `outside` for a point off the samples' span. Empty if every point is `inside`.
    Buffer<Status> status;
  };
  [[nodiscard]] Image apply(MatrixView points) const;
  /// For points known to lie in the span; reuses their memory.
  [[nodiscard]] Matrix apply_to_samples(Matrix points) const;
  /// For points that were mapped before `confine`.
  [[nodiscard]] Matrix rotate(MatrixView points) const;

  /// An offset between two search points, in the user's units.
  void offset_to_user(const double* offset, double* user) const;
  /// A gradient along the search axes, in the user's units; zero across the span.
  void gradient_to_user(const double* gradient, double* user) const;
  /// The user's coordinates of a search point, to within rounding.
  [[nodiscard]] std::vector<double> point_to_user(std::span<const double> point) const;
  /// The user's length of a unit step along each search axis. Empty if the axes are rotated.
  [[nodiscard]] std::vector<double> axis_units() const;

 private:
  struct Column {
    Index input;
    double shift;
    double factor;
  };
  /// An input in which all samples agree lies within `tolerance` of `value`; others may lie
  /// anywhere.
  struct Fixed {
    double value;
    double tolerance;
  };
  [[nodiscard]] bool is_columnwise() const;
  /// False if a coordinate is missing or out of range.
  bool scale_columns(MatrixView points, double* image) const;
  Status map_row(std::span<const double> point, std::vector<double>& scaled, double* image) const;
  void rotate_row(std::span<const double> scaled, double* image) const;
  [[nodiscard]] double unrotated(const double* vector, Index column) const;

  std::vector<Column> columns_;
  std::vector<Fixed> fixed_;
  std::vector<double> rounding_;
  Box extent_;
  int exponent_ = 0;
  std::vector<double> origin_;  // Empty unless confined
  Matrix axes_;
  double tolerance_ = 0;
};

}  // namespace barynet
