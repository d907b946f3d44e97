#include "blending/blend_driver.hpp"

namespace barynet {
namespace {

/// Definitions 8 and 9: a query's coordinates in its own nearest simplex.
class NearestSimplex final : public InputLayer {
 public:
  void weigh(Workspace& workspace, const QueryRun& queries, const LayerRequest& request,
             const WeightSink& sink) const override {
    BlendDriver driver(workspace, request, sink, 0);
    driver.for_each_piece(queries, [&](Sites& sites) {
      // The paper's rule needs no hull, so it extrapolates by itself.
      if (sites.rules.extrapolate) {
        sites.places = sites.points;
      } else {
        sites.steady_places(driver.units());
      }
      driver.blend_all(sites, 1, [&](Index site) {
        driver.blend().add_row(site);
        driver.blend().add_term_at_site(1);
      });
    });
  }
};

}  // namespace

const BasisTraits nearest_basis{.is_simplicial = false,
                                .make_layer = make_plain_layer<NearestSimplex>};

}  // namespace barynet
