#include "barynet/basis/input_layer.hpp"
#include "barynet/parallel/nearest_samples.hpp"

namespace barynet {
namespace {

/// A query's barycentric coordinates in the Delaunay simplex around it.
class Simplices final : public InputLayer {
 public:
  void weigh(Workspace& workspace, const QueryRun& queries, const LayerRequest& request,
             const WeightSink& sink) const override {
    delaunay_weights(workspace, queries, sink, request.search_rules());
  }
};

/// Degree 0: all the weight is on the nearest sample.
class VoronoiCells final : public InputLayer {
 public:
  void weigh(Workspace& workspace, const QueryRun& queries, const LayerRequest& request,
             const WeightSink& sink) const override {
    const auto take = [&](SparseWeights& piece) {
      const Neighbours near =
          nearest_samples(workspace.samples(), piece.points, request.leave_out ? 2 : 1);
      piece.resize(piece.rows(), piece.points.columns(), 1);
      for (Index row = 0; row < piece.rows(); ++row) piece.slots[row] = near.of(row).back();
      std::ranges::fill(piece.weights, 1);
      sink(piece);
    };
    const SearchRules rules{.leave_out = request.leave_out, .only_status = true};
    if (request.status) return delaunay_weights(workspace, queries, take, rules);
    unweighted_pieces(workspace, queries, take);
  }
};

std::unique_ptr<InputLayer> make_layer(const ModelOptions& options, DistributedSamples& /*samples*/,
                                       const Matrix& /*gains*/) {
  if (options.degree == 0) return std::make_unique<VoronoiCells>();
  return std::make_unique<Simplices>();
}

}  // namespace

const BasisTraits delaunay_basis{.is_simplicial = true, .make_layer = make_layer};

}  // namespace barynet
