#include <cmath>

#include "blending/blend_driver.hpp"

namespace barynet {
namespace {

// Above three dimensions, the ball keeps the volume ratio that it has in three.
double cover_stretch(Index dimension) {
  return dimension <= 3 ? 1.5 : std::pow(1.5, 3 / static_cast<double>(dimension));
}

/// A list this long is enough for most sites.
Index usual_cover_size(Index dimension) {
  return dimension <= 2 ? 6 * dimension : 4 * (dimension + 1) + 4;
}

/// `near` lists the neighbours of the site's place in row `list`. Unless that is `whole`, with
/// every sample in it, it may end too soon: then nothing is added, and the result is false.
bool add_cover_row(MatrixView points, const Sites& sites, Index site, const Neighbours& near,
                   Index list, bool whole, Blend& blend) {
  const auto slots = near.of(list);
  const auto squares = near.distances_of(list);
  const Index d = points.columns();
  const auto counts = [&](Index k) { return !sites.excludes(site, points.row(slots[k])); };
  const Index first = counts(0) ? 0 : 1;
  if (squares[first] == 0) {
    blend.add_row(site);
    blend.add_term_at_sample(points, slots[first], 1);
    return true;
  }
  double radius = 0;
  for (Index k = first, seen = 0; k < near.width && seen <= d; ++k) {
    if (!counts(k)) continue;
    radius = squares[k];
    ++seen;
  }
  radius = cover_stretch(d) * std::sqrt(radius);
  if (!whole && squares.back() < radius * radius) return false;

  // In units of the nearest sample's distance, so that nothing overflows.
  const double least = std::sqrt(squares[first]);
  const auto weight = [&](Index k) {
    const double ratio = least / std::sqrt(squares[k]) - least / radius;
    return counts(k) ? ratio * ratio : 0;
  };
  Index end = first;
  double total = 0;
  for (; end < near.width && squares[end] < radius * radius; ++end) total += weight(end);
  blend.add_row(site);
  for (Index k = first; k < end; ++k) {
    if (counts(k)) blend.add_term_at_sample(points, slots[k], weight(k) / total);
  }
  return true;
}

/// Remark 2: each sample within the query's radius, by a weight that falls to 0 there.
class BallCover final : public InputLayer {
 public:
  void weigh(Workspace& workspace, const QueryRun& queries, const LayerRequest& request,
             const WeightSink& sink) const override {
    const Index d = workspace.samples().index().dimension();
    const Index all = workspace.samples().total_points();
    BlendDriver driver(workspace, request, sink, 0);
    driver.for_each_piece(queries, [&](const Sites& sites) {
      std::vector<Index> every(sites.places.rows());
      std::iota(every.begin(), every.end(), 0);
      driver.widen(sites.places, std::move(every), usual_cover_size(d), all, d + 1,
                   [&](std::span<const Index> chosen, const Neighbours& near,
                       std::vector<Index>& unsettled) {
                     driver.blend().restart(sites);
                     for (Index i = 0; i < size_of(chosen); ++i) {
                       if (!add_cover_row(driver.points(), sites, chosen[i], near, i,
                                          near.width == all, driver.blend())) {
                         unsettled.push_back(chosen[i]);
                       }
                     }
                     driver.emit();
                   });
    });
  }
};

}  // namespace

const BasisTraits cover_basis{.is_simplicial = false, .make_layer = make_plain_layer<BallCover>};

}  // namespace barynet
