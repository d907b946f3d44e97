#include "chart_patches.hpp"

#include <numeric>

#include "degree/limiter.hpp"
#include "degree/patch_blend.hpp"

namespace barynet {

void ChartPatches::evaluate(StencilFinder& finder, Buffer<Use>& uses, const SparseWeights& piece,
                            const Request& request) {
  const Index usual = stencil_size(request.dimension, request.degree);
  const Stencils near =
      finder.around(uses, piece, request.widening * usual, StencilFinder::Shape::nearest);
  const MatrixView points = finder.points();
  // A wide stencil is thinned out, and takes half as many again to hold on to its near samples.
  local_.width = std::min(near.width, usual + usual / 2);
  local_.starts.assign(1, 0);
  slots_.clear();
  points_.reshape(near.count() * local_.width, request.dimension);
  values_.reshape(points_.rows(), finder.gains().columns() + points.columns());
  queries_.reshape(size_of(uses), request.dimension);
  charts_.resize(near.count());
  sources_.resize(uses.size());
  for (Index i = 0; i < near.count(); ++i) {
    const Chart& chart = charts_[i] = fitter_.fit(points, near.of(i), request.dimension);
    const auto chosen = chart.is_smooth() ? fitter_.spread(local_.width) : std::span<const Index>();
    Index next = local_.starts.back();
    for (Index use = near.starts[i]; use < near.starts[i + 1]; ++use) {
      sources_[use] = {i, chosen.empty() ? -1 : local_.count(), next};
      if (chosen.empty()) continue;
      const auto place = chart.coordinates(
          step_between(points.row(uses[use].centre), piece.points.row(uses[use].row)));
      for (Index a = 0; a < request.dimension; ++a) queries_(next, a) = place[a];
      ++next;
    }
    if (chosen.empty()) continue;
    add_stencil(finder, chart, near.of(i), chosen);
    local_.starts.push_back(next);
  }
  queries_.resize_rows(local_.starts.back());
  local_.slots.resize(slots_.size());
  std::iota(local_.slots.begin(), local_.slots.end(), 0);
  evaluate_patches(
      {request.degree, request.leverage, points_, values_, local_, queries_, request.gradients,
       request.weights, request.limited ? Limiter::least_roughness : infinity},
      results_);
}

void ChartPatches::add_stencil(const StencilFinder& finder, const Chart& chart,
                               std::span<const Slot> near, std::span<const Index> chosen) {
  const MatrixView points = finder.points();
  const Matrix& gains = finder.gains();
  for (const Index member : chosen) {
    const Index row = size_of(slots_);
    const Slot slot = near[member];
    slots_.push_back(slot);
    const Triple<double> step = step_between(points.row(near[0]), points.row(slot));
    const auto place = chart.coordinates(step);
    for (Index a = 0; a < chart.dimension; ++a) points_(row, a) = place[a];
    for (Index j = 0; j < gains.columns(); ++j) values_(row, j) = gains(slot, j);
    for (Index a = 0; a < points.columns(); ++a) values_(row, gains.columns() + a) = step[a];
  }
}

}  // namespace barynet
