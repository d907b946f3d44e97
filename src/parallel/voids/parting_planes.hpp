#pragma once

#include <cmath>

#include "barynet/geometry/near_face.hpp"
#include "barynet/geometry/simplex_finder.hpp"

namespace barynet {

/// Planes that finished searches have shown to have no sample beyond them. A query that is to get
/// its near face needs only to lie beyond one.
class PartingPlanes {
 public:
  static constexpr std::int32_t none = -1;

  explicit PartingPlanes(const Surroundings& surroundings)
      : d_(surroundings.extent.dimension()),
        clearance_(outside_clearance(surroundings.resolution.rounding)),
        planes_(0, d_ + 1) {}

  /// Returns the plane's number, or `none` if the search ended inside the hull.
  std::int32_t add(const Search& search) {
    if (search.inside || !search.probe.is_open()) return none;
    const double* normal = search.probe.normal();
    const auto number = static_cast<std::int32_t>(planes_.rows());
    planes_.resize_rows(number + 1);
    std::copy_n(normal, d_, planes_.row(number).begin());
    planes_(number, d_) = std::inner_product(normal, normal + d_, search.probe.origin(), 0.0) +
                          search.probe.widest_blur(d_) + clearance_;
    return number;
  }

  [[nodiscard]] bool parts(std::int32_t number, const double* query) const {
    if (number == none) return false;
    double height = -planes_(number, d_);
    double length = 0;
    for (Index j = 0; j < d_; ++j) {
      height += planes_(number, j) * query[j];
      length += std::abs(query[j]);
    }
    return height > 0 && length < surely_near;
  }

 private:
  Index d_;
  double clearance_;
  Matrix planes_;  // A unit normal, and the height above which a query is outside
};

}  // namespace barynet
