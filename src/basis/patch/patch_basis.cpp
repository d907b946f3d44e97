#include "blending/blend_driver.hpp"

namespace barynet {
namespace {

/// How many of a vertex's neighbours, itself included, form its patch. 0 in one dimension, where
/// the patches need no list of their own.
Index patch_size(Index dimension) { return dimension == 1 ? 0 : 2 * dimension + 1; }

void add_patch_row(MatrixView points, const Sites& sites, Index site, Blend& blend) {
  const auto slots = sites.delaunay.slots_of(site);
  const auto weights = sites.delaunay.weights_of(site);
  blend.add_row(site);
  if (points.columns() == 1) {
    // The nearer end's patch holds the site's two nearest samples. In the farther end's patch, the
    // two nearest are the interval's own ends.
    const double nearer = std::ranges::max(weights);
    blend.add_term_at_site(nearer);
    if (nearer < 1) blend.add_delaunay_term(1 - nearer);
    return;
  }
  const bool alone = std::ranges::count(weights, 0) == size_of(weights) - 1;
  for (Index k = 0; k < size_of(slots); ++k) {
    if (weights[k] != 0) blend.add_term_at_sample(points, slots[k], alone ? 1 : weights[k]);
  }
}

/// Lemma 4: the patch of each Delaunay vertex, by that vertex's weight.
class VertexPatches final : public InputLayer {
 public:
  void weigh(Workspace& workspace, const QueryRun& queries, const LayerRequest& request,
             const WeightSink& sink) const override {
    const Index d = workspace.samples().index().dimension();
    BlendDriver driver(workspace, request, sink, patch_size(d));
    driver.for_each_piece(queries, [&](Sites& sites) {
      sites.steady_places(driver.units());
      driver.blend_all(sites, d + 1, [&](Index site) {
        add_patch_row(driver.points(), sites, site, driver.blend());
      });
    });
  }
};

}  // namespace

const BasisTraits patch_basis{.is_simplicial = false,
                              .make_layer = make_plain_layer<VertexPatches>};

}  // namespace barynet
