#include "sheet.hpp"

#include <algorithm>
#include <numeric>

#include "barynet/basis/dual_basis.hpp"
#include "barynet/parallel/nearest_samples.hpp"

namespace barynet {
namespace {

/// Fewer samples cannot be told from a cloud.
constexpr Index least_samples = 40;
/// The samples that are looked at. Their vote is good to about a twentieth.
constexpr Index probe_count = 96;
/// Twice the terms of a pair of quadrics, for each of the sheet's dimensions.
constexpr Index chart_samples = 16;
/// A narrower view holds one line of a stretched mesh, or little more.
constexpr double least_breadth = 0.3;
/// In samples: about that of the widest patch.
constexpr Index widest_view = 2048;
constexpr Index views_in_all = 8;
/// Four times the samples reach 4 times as far along a curve, and twice as far over a surface.
constexpr double curve_growth = 2.8;
/// The squared cosine of the cone, of 30°, in which the next sheet of a stack is looked for.
constexpr double stack_cone = 0.75;

/// It takes enough neighbours to cross the cells of a stretched mesh, but not the turns of a coil.
Index sheet_dimension(DistributedSamples& samples, MatrixView probes) {
  if (probes.columns() == 2) return 1;
  const Index count = std::clamp<Index>(samples.total_points() / 32, 2 * chart_samples, 512);
  const Neighbours near = nearest_samples(samples, probes, count);
  Index curves = 0;
  for (Index i = 0; i < probes.rows(); ++i) {
    const auto squared = near.distances_of(i);
    curves += Index{squared.back() > curve_growth * curve_growth * squared[count / 4]};
  }
  return 2 * curves > probes.rows() ? 1 : 2;
}

/// Whether other probes lie both ways along every normal.
bool is_in_stack(const Chart& chart, MatrixView probes, Index probe) {
  for (Index n = 0; n < chart.normals; ++n) {
    std::array<bool, 2> found{};
    for (Index i = 0; i < probes.rows(); ++i) {
      const Triple<double> step = step_between(probes.row(probe), probes.row(i));
      const double height = along(chart.axes[chart.dimension + n], step);
      if (height * height > stack_cone * along(step, step)) found[height > 0 ? 1 : 0] = true;
    }
    if (!found[0] || !found[1]) return false;
  }
  return true;
}

/// Two quadrics pass through any six lines, but are then far from parallel.
bool has_stray_twin(const Chart& chart) {
  constexpr double most_stray = 0.5;  // In radii
  return chart.has_twin && squared_distance(&chart.twin.terms[1], &chart.heights[0].terms[1], 5) >
                               most_stray * most_stray;
}

/// A probe is judged in the first view that is broad, or else in the next, in which the two sides
/// of a wing may part. If it took several lines to make it broad, only the next counts: a quadric
/// passes through any three, such as boreholes.
bool are_on_sheet(DistributedSamples& samples, MatrixView probes, Index dimension) {
  const Index first = chart_samples * dimension;
  std::vector<Index> open(probes.rows());
  std::iota(open.begin(), open.end(), 0);
  ChartFitter fitter;
  Index votes = 0;
  for (Index count = first; count <= widest_view && !open.empty(); count *= 4) {
    const Neighbours near = nearest_samples(samples, select_rows(probes, open), 4 * count);
    // The next view would wrap round a small mesh.
    const bool is_last = 4 * count * views_in_all > samples.total_points();
    Index i = 0;
    std::erase_if(open, [&](Index probe) {
      const auto view = near.of(i++);
      const auto fit = [&](Index size) {
        return fitter.fit(samples.index().points(), view.first(std::min(size, near.width)),
                          dimension);
      };
      Chart chart = fit(count);
      if (chart.breadth < least_breadth) return count >= near.width;
      const bool may_settle =
          is_last || (count == first && fit(count / 4).breadth >= least_breadth);
      if (!chart.is_smooth() || !may_settle) chart = fit(near.width);
      votes += Index{chart.is_smooth() && (may_settle || !has_stray_twin(chart)) &&
                     !is_in_stack(chart, probes, probe)};
      return true;
    });
  }
  return 2 * votes > probes.rows();
}

std::vector<Triple<double>> weight_gradients(MatrixView corners) {
  const Index d = corners.columns();
  Matrix edges(d, d);
  for (Index k = 0; k < d; ++k) {
    for (Index j = 0; j < d; ++j) edges(k, j) = corners(k + 1, j) - corners(0, j);
  }
  to_dual_basis(edges.flat(), d);
  std::vector<Triple<double>> gradients(d + 1, Triple<double>{});
  for (Index k = 0; k < d; ++k) {
    for (Index j = 0; j < d; ++j) gradients[0][j] -= gradients[k + 1][j] = edges(k, j);
  }
  return gradients;
}

}  // namespace

std::unique_ptr<const Sheet> Sheet::find(DistributedSamples& samples) {
  const Index d = samples.index().dimension();
  if (d < 2 || d > 3 || samples.total_points() < least_samples) return nullptr;
  const FarSamples probes = FarSamples::scattered(samples, probe_count);
  const Index dimension = sheet_dimension(samples, probes.points());
  std::unique_ptr<const Sheet> sheet;
  if (are_on_sheet(samples, probes.points(), dimension)) {
    FarSamples corners = FarSamples::spanning(samples);
    if (corners.points().rows() == d + 1) {
      auto gradients = weight_gradients(corners.points());
      sheet = std::make_unique<Sheet>(Sheet{dimension, std::move(corners), std::move(gradients)});
    }
  }
  samples.dismiss_guests();
  return sheet;
}

}  // namespace barynet
