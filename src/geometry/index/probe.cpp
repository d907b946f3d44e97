#include "barynet/geometry/probe.hpp"

#include "barynet/core/hash.hpp"

namespace barynet {

std::vector<double> tie_breaking_tilt(Index dimension) {
  // Unrelated components of like size: no lattice or symmetry lines up with them.
  std::vector<double> tilt(dimension);
  double squared = 0;
  for (Index j = 0; j < dimension; ++j) {
    tilt[j] = 1 + unit_interval(mix(j));
    squared += tilt[j] * tilt[j];
  }
  for (double& component : tilt) component *= 0.999 * std::sqrt(tilt_squared_norm / squared);
  return tilt;
}

bool Probe::ball_lies_in(const Box& box, const Box& extent) const {
  // That part lies in a smaller ball, about the point of the extent nearest to the centre.
  const double stretch = 1 / (square() - tilt_squared_norm);
  double squared_radius = band() * stretch;
  double room = infinity;
  for (Index j = 0; j < dimension_; ++j) {
    const double middle = centre()[j] * stretch;
    const double t =
        std::clamp(middle, extent.lower[j] - origin()[j], extent.upper[j] - origin()[j]);
    squared_radius += t * (2 * middle - t);
    room = std::min({room, t - (box.lower[j] - origin()[j]), box.upper[j] - origin()[j] - t});
  }
  return room > 0 && squared_radius < 0.999 * room * room;
}

}  // namespace barynet
