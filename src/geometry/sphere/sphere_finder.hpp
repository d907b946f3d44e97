#pragma once

#include "barynet/geometry/spherical_mesh.hpp"

namespace barynet {

/// Both arguments must outlive the finder.
[[nodiscard]] std::unique_ptr<SimplexFinder> make_sphere_finder(const SampleIndex& index,
                                                                const SphericalMesh& mesh);

}  // namespace barynet
