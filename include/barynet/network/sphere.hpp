#pragma once

#include <cmath>
#include <numbers>

#include "barynet/core/options.hpp"
#include "barynet/core/reporter.hpp"
#include "barynet/geometry/box.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// The Earth's mean radius, in km.
inline constexpr double sphere_radius = 6371.0088;
inline constexpr double km_per_degree = sphere_radius * std::numbers::pi / 180;

[[nodiscard]] inline bool is_on_sphere(const ModelOptions& options) {
  return options.sphere.rule == Sphere::Rule::given;
}

/// Where some samples lie.
struct Territory {
  Sphere sphere;  ///< Given or none
  /// On a sphere, its longitudes are the shortest range that holds the samples'. If those go all
  /// the way round, it is 360° wide, and reaches each pole on whose side a sample lies.
  Box box;
};

/// Settles the options' `sphere` by all ranks' points. Those with a missing coordinate do not
/// count. Collective.
[[nodiscard]] Territory territory_of(const Communicator& communicator, MatrixView points,
                                     const ModelOptions& options,
                                     Reporter& reporter = Reporter::silent());

/// The longitude and latitude among some inputs, and what a network takes in their place.
class SphereAxes {
 public:
  SphereAxes(Index longitude, Index latitude) : longitude_(longitude), latitude_(latitude) {}

  [[nodiscard]] Index longitude() const { return longitude_; }
  [[nodiscard]] Index latitude() const { return latitude_; }
  /// Whether they are degrees at all. A missing one passes.
  [[nodiscard]] static bool is_longitude(double degrees) {
    return !std::isfinite(degrees) || std::abs(degrees) <= largest_longitude;
  }
  [[nodiscard]] static bool is_latitude(double degrees) {
    return !std::isfinite(degrees) || std::abs(degrees) <= largest_latitude;
  }

  /// Tells it the territory's box.
  void set_box(const Box& box);
  [[nodiscard]] bool goes_round() const { return width_ >= 360; }
  /// Whether east and north point much the same ways all over the box.
  [[nodiscard]] bool is_region() const;
  /// Adds whole turns to the longitudes, to bring them within half a turn of the box's middle.
  void unwrap(Matrix& points) const;
  /// Moves points that are spread evenly over the box's degrees to be so over its area.
  void spread_by_area(Matrix& points) const;

  /// From now on the axes in space point east, north and up at the box's middle.
  void face_the_box();
  /// Points in space, in km, and then any other inputs.
  [[nodiscard]] Matrix in_space(MatrixView points) const;
  [[nodiscard]] Index column_in_space(Index other_input) const {
    return 3 + other_input - Index{other_input > longitude_} - Index{other_input > latitude_};
  }
  /// Turns gradients in space into gradients per degree, at points with no other inputs.
  void to_degrees(MatrixView points, Matrix& gradients) const;

 private:
  /// Beyond this, a double no longer places a longitude to a centimetre.
  static constexpr double largest_longitude = 1e9;
  /// A pole may be passed by the rounding of a float.
  static constexpr double largest_latitude = 90.0001;

  Index longitude_;
  Index latitude_;
  double middle_longitude_ = missing;
  double middle_latitude_ = missing;
  double width_ = 0;
  double height_ = 0;
  Matrix frame_;  // Empty for the Earth's own axes
};

}  // namespace barynet
