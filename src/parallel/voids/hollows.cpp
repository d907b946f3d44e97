#include "hollows.hpp"

#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/geometry/sample_index.hpp"
#include "barynet/geometry/tangent_chart.hpp"

namespace barynet {
namespace {

/// About `count` of all ranks' points, at random, since a stride might keep to a lattice's planes.
Matrix gather_some(const Communicator& communicator, MatrixView points, Index count) {
  const Index total = std::max(count, communicator.sum(points.rows()));
  std::vector<double> own;
  for (Index k = 0; k < (count * points.rows() + total - 1) / total; ++k) {
    const auto point = points.row(static_cast<Index>(mix(k) % points.rows()));
    own.insert(own.end(), point.begin(), point.end());
  }
  return {communicator.all_gather<double>(own).items, 3};
}

/// Whether the others' offsets from the first are about a sixth as thick as wide, or thinner.
bool lie_flat(const SampleIndex& index, std::span<const Slot> slots) {
  Vector3 x{}, y{}, z{};  // The rows of their second moments
  for (const Slot slot : slots) {
    const Vector3 t = Vector3::at(index.point(slot)) - Vector3::at(index.point(slots[0]));
    x = x + t.x * t, y = y + t.y * t, z = z + t.z * t;
  }
  return dot(x, cross(y, z)) < 0.1 * std::pow((x.x + y.y + z.z) / 3, 3);
}

}  // namespace

Index count_in_hollows(const Communicator& communicator, MatrixView samples,
                       const Forecast& forecast) {
  // So many samples show a torus as flat, and so many votes are good to a twentieth.
  constexpr Index looked_at = 4096, votes = 128, neighbours = 16;
  assert(samples.columns() == 3);
  const SampleIndex index(gather_some(communicator, samples, looked_at));
  const Matrix probes = gather_some({}, index.points(), votes);
  const Matrix queries = gather_some(communicator, forecast.queries, votes);
  if (index.held() < 4 * neighbours || queries.rows() == 0) return 0;
  const Neighbours near = index.nearest(probes, neighbours);
  Index flat = 0;
  double squared_radius = 0;
  for (Index i = 0; i < probes.rows(); ++i) {
    flat += Index{lie_flat(index, near.of(i))};
    squared_radius += near.distances_of(i).back() / static_cast<double>(probes.rows());
  }
  if (2 * flat <= probes.rows()) return 0;
  const Index far = std::ranges::count_if(index.nearest(queries, 1).squared_distances,
                                          [&](double squared) { return squared > squared_radius; });
  return forecast.count * far / queries.rows();
}

}  // namespace barynet
