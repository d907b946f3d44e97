#pragma once

#include <numeric>

#include "barynet/geometry/search.hpp"
#include "barynet/geometry/sparse_weights.hpp"
#include "solver/double_double.hpp"
#include "tetrahedra.hpp"

namespace barynet {

/// The mesh takes its samples for exact, but the search allows for their rounding. These tell where
/// the two are sure to agree. Volumes count six times, as in `volumes_of`.
class RoundingRules {
 public:
  static constexpr double rounding = 0x1p-53;

  using Corners = Tetrahedra::Corners;

  explicit RoundingRules(const Resolution& resolution)
      : resolution_(resolution),
        // The samples' box is under 2 wide, so that a facet's shadows are under 4.
        surely_thick_(4 * blur_in_resolutions *
                      std::reduce(resolution.rounding.begin(), resolution.rounding.end())) {}

  /// Whether a query is outside if it makes at least this volume with a ghost's facet. The search
  /// may take one for inside whose weights are within their tolerance.
  [[nodiscard]] bool is_beyond(const Corners& outer, int ghost, double volume) const {
    return volume > margin_along(shadows_of(outer, ghost), 2 * weight_tolerance);
  }
  /// Whether a query is outside if it is this far from the hull's nearest point.
  [[nodiscard]] bool is_clear(Vector3 away) const {
    return squared_length(away) >
           margin_along({std::abs(away.x), std::abs(away.y), std::abs(away.z)}, 0);
  }

  /// Whether it may be flat to within rounding, so that beside the hull the search would ignore it.
  [[nodiscard]] bool is_flat(const Corners& tetrahedron, double least_volume) const {
    return least_volume <= surely_thick_ && least_volume <= blur_of(tetrahedron);
  }
  [[nodiscard]] bool is_flat(const Corners& tetrahedron) const {
    return !(volume_of<double>(tetrahedron) > surely_thick_ + 512 * rounding) &&
           is_flat(tetrahedron, volume_of<DoubleDouble>(tetrahedron));
  }

 private:
  using Triple = std::array<double, 3>;

  template <class Real>
  [[nodiscard]] std::array<Real, 3> edge(const Corners& tetrahedron, int from, int to) const {
    const auto *a = tetrahedron[from], *b = tetrahedron[to];
    return {Real(b[0]) - a[0], Real(b[1]) - a[1], Real(b[2]) - a[2]};
  }

  template <class Real>
  [[nodiscard]] double volume_of(const Corners& tetrahedron) const {
    const auto a = edge<Real>(tetrahedron, 0, 1), b = edge<Real>(tetrahedron, 0, 2),
               c = edge<Real>(tetrahedron, 0, 3);
    Real sum = 0;
    for (int j = 0; j < 3; ++j)
      sum += a[j] * (b[(j + 1) % 3] * c[(j + 2) % 3] - b[(j + 2) % 3] * c[(j + 1) % 3]);
    return static_cast<double>(sum);
  }

  /// Twice the area of the facet opposite a corner, as seen along each axis, or a little more.
  [[nodiscard]] Triple shadows_of(const Corners& tetrahedron, int corner) const {
    const auto [first, second, third] = facet_corners[corner];
    const Triple a = edge<double>(tetrahedron, first, second),
                 b = edge<double>(tetrahedron, first, third);
    Triple shadows;
    for (int j = 0; j < 3; ++j) {
      const double left = a[(j + 1) % 3] * b[(j + 2) % 3], right = a[(j + 2) % 3] * b[(j + 1) % 3];
      shadows[j] = std::abs(left - right) + 4 * rounding * std::abs(left + right);
    }
    return shadows;
  }

  [[nodiscard]] double margin_along(const Triple& normal, double spare) const {
    double sum = 0;
    for (int j = 0; j < 3; ++j)
      sum += normal[j] * (2 * resolution_.rounding[j] + 8 * rounding + spare);
    return sum;
  }

  /// The most volume that blurring one of its facets could sweep.
  [[nodiscard]] double blur_of(const Corners& tetrahedron) const {
    Triple blurs;
    for (int j = 0; j < 3; ++j) {
      blurs[j] = resolution_.least_rounding[j];
      for (const double* vertex : tetrahedron)
        blurs[j] = std::max(blurs[j], 8 * rounding * std::abs(vertex[j]));
    }
    double most = 0;
    for (int corner = 0; corner < 4; ++corner) {
      const Triple shadows = shadows_of(tetrahedron, corner);
      most = std::max(most, std::inner_product(blurs.begin(), blurs.end(), shadows.begin(), 0.0));
    }
    return blur_in_resolutions * most;
  }

  const Resolution& resolution_;
  double surely_thick_;
};

}  // namespace barynet
