#include <numeric>

#include "barynet/basis/patches.hpp"
#include "barynet/geometry/tangent_chart.hpp"

namespace barynet {
namespace {

/// Calls `visit(chart, use, query)` for each use.
template <class Visit>
void for_each_use(const PatchRequest& request, const Visit& visit) {
  const Stencils& stencils = request.stencils;
  for (Index i = 0; i < stencils.count(); ++i) {
    const TangentChart chart(Vector3::at(request.points.row(stencils.of(i)[0]).data()));
    for (Index use = stencils.starts[i]; use < stencils.starts[i + 1]; ++use)
      visit(chart, use, Vector3::at(request.queries.row(use).data()));
  }
}

void pull_back(const PatchRequest& request, Matrix& gradients) {
  const Index count = gradients.columns() / 2;
  Matrix wider(gradients.rows(), 3 * count);
  for_each_use(request, [&](const TangentChart& chart, Index use, Vector3 query) {
    for (Index k = 0; k < count; ++k)
      chart.pull_back(query, &gradients(use, 2 * k)).store(&wider(use, 3 * k));
  });
  gradients = std::move(wider);
}

}  // namespace

void place_in_chart(MatrixView points, std::span<const Slot> slots, double* places) {
  const TangentChart chart(Vector3::at(points.row(slots[0]).data()));
  for (const Slot slot : slots)
    places = std::ranges::copy(chart.place(Vector3::at(points.row(slot).data())), places).out;
}

void evaluate_patches_on_sphere(const PatchRequest& request, PatchResults& results) {
  const Stencils& stencils = request.stencils;
  Matrix places(stencils.count() * stencils.width, 2);
  for (Index i = 0; i < stencils.count(); ++i)
    place_in_chart(request.points, stencils.of(i), &places(i * stencils.width, 0));
  Buffer<Slot> rows(places.rows());
  std::iota(rows.begin(), rows.end(), 0);
  Matrix queries(request.queries.rows(), 2);
  for_each_use(request, [&](const TangentChart& chart, Index use, Vector3 query) {
    std::ranges::copy(chart.place(chart.lift(query)), &queries(use, 0));
  });
  PatchRequest flat = request;
  flat.points = places;
  flat.point_rows = rows;
  flat.queries = queries;
  evaluate_patches(flat, results);
  if (!request.gradients) return;
  for (Matrix* part :
       {&results.trust_gradients, &results.gradients, &results.magnification_gradients})
    pull_back(request, *part);
}

}  // namespace barynet
