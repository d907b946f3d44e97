#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "barynet/core/matrix.hpp"

namespace barynet {

/// The Matérn correlations of smoothness ½, 3/2 and 5/2, and their limit.
enum class Family { matern12, matern32, matern52, gaussian };

/// The least noise that any kriging system gets, as a share of the sill. Rounding disturbs the
/// eigenvalues of a few thousand correlations by about 1e-14, so every system stays definite.
inline constexpr double least_nugget = 1e-13;

/// How a target's values at two places vary together, in the user's units.
struct Covariance {
  Family family = Family::matern32;
  double sill = 1;    ///< The variance of the surface
  double nugget = 0;  ///< The variance of each row's own noise
  /// Along each axis. One serves all axes. None means that all but the family is still to fit.
  std::vector<double> lengths;
  /// Degrees by which the axes are turned from the inputs': none, one in 2-D, or in 3-D three,
  /// about the third input, then the new second axis, then the new first.
  std::vector<double> angles;

  bool operator==(const Covariance&) const = default;
};

/// Reads text such as `matern32,sill=2.5,nugget=0.1,lengths=300:100,angles=30`.
[[nodiscard]] Covariance parse_covariance(std::string_view text);
/// Text that reads back as the same covariance.
[[nodiscard]] std::string to_text(const Covariance& covariance);
/// Refuses lengths or angles that do not suit this many inputs.
void check_covariance(const Covariance& covariance, Index inputs);

/// The linear map after which the covariance has length 1 in every direction: a rotation or shear,
/// and then a factor along each axis.
struct Metric {
  Matrix turn;  ///< Empty for none
  std::vector<double> factors;

  [[nodiscard]] static Metric uniform(Index axes, double factor = 1) {
    return {{}, std::vector<double>(axes, factor)};
  }

  [[nodiscard]] Matrix apply(MatrixView points) const;
  /// The length of the image of a unit step along each axis.
  [[nodiscard]] std::vector<double> stretches() const;
  /// Calls `use(l, entry)` for each coordinate l that a unit step along this axis changes.
  template <class Use>
  void for_image_of(Index axis, const Use& use) const {
    if (turn.rows() == 0) return use(axis, factors[axis]);
    for (Index l = 0; l < turn.rows(); ++l) use(l, factors[l] * turn(l, axis));
  }
};

[[nodiscard]] Metric metric_of(const Covariance& covariance, Index inputs);
/// Sets the lengths and angles that measure distances as `metric` does.
void set_axes(Covariance& covariance, const Metric& metric);

}  // namespace barynet
