#pragma once

#include <vector>

#include "barynet/geometry/probe.hpp"

namespace barynet {

/// The last few planes that no held sample lies beyond. The many facets on one side of a tilted
/// lattice share a plane, and a tree could only certify it by visiting that whole side each time.
class KnownPlanes {
 public:
  /// Whether an open probe's plane is one of them, to within its own blur.
  [[nodiscard]] bool include(const Probe& probe) const {
    const Index d = probe.dimension();
    return std::ranges::any_of(planes_, [&](const Probe& plane) {
      const double blur = std::min(probe.least_spread(), plane.least_spread());
      if (squared_distance(probe.normal(), plane.normal(), d) > blur * blur) return false;
      double height = 0;
      for (Index j = 0; j < d; ++j)
        height += (probe.origin()[j] - plane.origin()[j]) * plane.normal()[j];
      return plane.spread() <= 4 * probe.spread() &&
             height * height <= blur * blur * squared_distance(probe.origin(), plane.origin(), d);
    });
  }

  void add(const Probe& probe) {
    if (size_of(planes_) < capacity) return planes_.push_back(probe);
    planes_[added_++ % capacity] = probe;
  }

 private:
  static constexpr Index capacity = 8;  // A box in four dimensions has so many sides.
  std::vector<Probe> planes_;
  Index added_ = 0;
};

}  // namespace barynet
