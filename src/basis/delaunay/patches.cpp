#include "barynet/basis/patches.hpp"

#include <hwy/aligned_allocator.h>

#include <array>
#include <numeric>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/dimension.hpp"
#include "monomials.hpp"
#include "patch_design.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "delaunay/patches.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "patch_fit-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

using LaneUses = std::array<Index, pack_size>;

HWY_INLINE void scatter(Pack pack, const LaneUses& uses, double* column, Index stride) {
  alignas(Pack) double numbers[pack_size];
  hn::Store(pack, LaneTag(), numbers);
  for (Index lane = 0; lane < pack_size; ++lane) column[uses[lane] * stride] = numbers[lane];
}

template <class Fit>
HWY_INLINE void evaluate_uses(Fit& patch, const LaneUses& uses, bool is_rough,
                              const PatchRequest& request, PatchResults& results) {
  const Index d = request.points.columns();
  const Index c = request.values.columns();
  std::array<const double*, pack_size> queries;
  for (Index lane = 0; lane < pack_size; ++lane)
    queries[lane] = request.queries.data() + uses[lane] * d;
  patch.move_to(queries);
  scatter(patch.trust(), uses, results.trust.data(), 1);
  for (Index j = 0; j < c; ++j) scatter(patch.rise(j), uses, results.rises.data() + j, c);
  const bool magnifies = is_rough && !hn::AllTrue(LaneTag(), patch.trust() == spread(0));
  const Pack* weights = magnifies || request.weights ? patch.weigh() : nullptr;
  if (magnifies) scatter(patch.magnification(), uses, results.magnification.data(), 1);
  for (Index axis = 0; axis < d && request.gradients; ++axis) {
    scatter(patch.differentiate(axis), uses, results.trust_gradients.data() + axis, d);
    for (Index j = 0; j < c; ++j) {
      scatter(patch.slope(j), uses, results.gradients.data() + j * d + axis, c * d);
    }
    scatter(magnifies ? patch.magnification_slope() : spread(0), uses,
            results.magnification_gradients.data() + axis, d);
  }
  const Index width = results.weights.columns();
  for (Index k = 0; k < width; ++k) scatter(weights[k], uses, results.weights.data() + k, width);
}

/// Returns whether the values are rough in any lane.
template <class Fit>
HWY_INLINE bool report_fits(const Fit& patch, const LaneUses& stencils, const PatchRequest& request,
                            PatchResults& results) {
  const Index c = request.values.columns();
  scatter(patch.mean_radius(), stencils, results.radii.data(), 1);
  Pack roughest = spread(0);
  for (Index j = 0; j < c; ++j) {
    scatter(patch.range(j), stencils, results.ranges.data() + j, c);
    scatter(patch.range(j) * patch.roughness(j), stencils, results.residuals.data() + j, c);
    scatter(patch.roughness(j), stencils, results.roughness.data() + j, c);
    roughest = hn::Max(roughest, patch.roughness(j));
  }
  return !hn::AllFalse(LaneTag(), roughest > spread(request.least_roughness));
}

/// A lane that runs out of stencils or uses repeats its last one.
template <int D, int Terms, int Neighbours = any_dimension>
void evaluate_fits(const PatchRequest& request, std::span<const Index> order,
                   PatchResults& results) {
  const Buffer<Index>& starts = request.stencils.starts;
  PatchFit<D, Terms, Neighbours> patch(request);
  for (Index first = 0; first < size_of(order); first += pack_size) {
    LaneUses stencils;
    LaneUses uses;
    LaneUses last;
    Index steps = 0;
    for (Index lane = 0; lane < pack_size; ++lane) {
      const Index stencil = order[std::min(first + lane, size_of(order) - 1)];
      stencils[lane] = stencil;
      uses[lane] = starts[stencil];
      last[lane] = starts[stencil + 1] - 1;
      steps = std::max(steps, last[lane] - uses[lane] + 1);
    }
    patch.fit(stencils);
    const bool is_rough = report_fits(patch, stencils, request, results);
    for (Index step = 0; step < steps; ++step) {
      evaluate_uses(patch, uses, is_rough, request, results);
      for (Index lane = 0; lane < pack_size; ++lane)
        uses[lane] = std::min(uses[lane] + 1, last[lane]);
    }
  }
}

void evaluate_in_order(const PatchRequest& request, std::span<const Index> order,
                       PatchResults& results) {
  // The smallest patches would spend much of their time on loops of unknown length.
  const Index d = request.points.columns(), neighbours = request.stencils.width - 1;
  if (d == 2 && request.degree == 1 && neighbours == 8) {
    evaluate_fits<2, 2, 8>(request, order, results);
  } else if (d == 3 && request.degree == 1 && neighbours == 12) {
    evaluate_fits<3, 3, 12>(request, order, results);
  } else if (d != 2) {
    evaluate_fits<any_dimension, any_dimension>(request, order, results);
  } else if (request.degree == 2) {
    evaluate_fits<2, 5>(request, order, results);
  } else {
    evaluate_fits<2, any_dimension>(request, order, results);
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {
namespace {

/// Stencils with about as many uses come together, so that no lane idles.
std::vector<Index> order_by_uses(const Stencils& stencils) {
  constexpr Index most = 1023;
  const auto uses = [&](Index i) {
    return std::min(stencils.starts[i + 1] - stencils.starts[i], most);
  };
  std::vector<Index> places(most + 2, 0);
  for (Index i = 0; i < stencils.count(); ++i) ++places[uses(i) + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<Index> order(stencils.count());
  for (Index i = 0; i < stencils.count(); ++i) order[places[uses(i)]++] = i;
  return order;
}

}  // namespace

HWY_EXPORT(evaluate_in_order);

double patch_terms(Index dimension, int degree) {
  double count = 1;
  for (int order = 1; order <= degree; ++order)
    count = count * static_cast<double>(dimension + order) / order;
  return count - 1;
}

void evaluate_patches(const PatchRequest& request, PatchResults& results) {
  const Index uses = request.queries.rows();
  const Index d = request.gradients ? request.points.columns() : 0;
  results.trust.resize(uses);
  results.rises.reshape(uses, request.values.columns());
  results.trust_gradients.reshape(uses, d);
  results.gradients.reshape(uses, request.values.columns() * d);
  results.weights.reshape(uses, request.weights ? request.stencils.width : 0);
  results.magnification.assign(uses, 0);
  results.magnification_gradients.reshape(uses, d);
  results.radii.resize(request.stencils.count());
  results.ranges.reshape(request.stencils.count(), request.values.columns());
  results.residuals.reshape(request.stencils.count(), request.values.columns());
  results.roughness.reshape(request.stencils.count(), request.values.columns());
  if (request.stencils.count() == 0) return;
  const std::vector<Index> order = order_by_uses(request.stencils);
  parallel_ranges(size_of(order), 64, [&](Index first, Index last) {
    HWY_DYNAMIC_DISPATCH(evaluate_in_order)
    (request, std::span(order).subspan(first, last - first), results);
  });
}

}  // namespace barynet
#endif
