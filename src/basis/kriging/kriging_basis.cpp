#include "barynet/basis/input_layer.hpp"
#include "kriging.hpp"

namespace barynet {
namespace {

/// Finds each query's simplex, for its status and its corners. The estimator does the rest.
class Corners final : public InputLayer {
 public:
  explicit Corners(bool needed) : needed_(needed) {}

  void weigh(Workspace& workspace, const QueryRun& queries, const LayerRequest& request,
             const WeightSink& sink) const override {
    if (needed_ || request.status || request.outside == Outside::project)
      return delaunay_weights(workspace, queries, sink, request.search_rules());
    unweighted_pieces(workspace, queries, sink);
  }

 private:
  bool needed_;
};

std::unique_ptr<InputLayer> make_layer(const ModelOptions& options, DistributedSamples& samples,
                                       const Matrix& /*gains*/) {
  return std::make_unique<Corners>(kriges_with_corners(options, samples));
}

constexpr EstimatorTraits estimator{check_kriging_options, fit_kriging, kriging_of_target,
                                    take_kriging_axes, make_kriging};

}  // namespace

const BasisTraits kriging_basis{
    .is_simplicial = false, .make_layer = make_layer, .estimator = &estimator};

}  // namespace barynet
