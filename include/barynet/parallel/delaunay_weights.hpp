#pragma once

#include <functional>

#include "barynet/parallel/workspace.hpp"

namespace barynet {

/// Takes one piece of a batch's weights, and may alter it. It is called on the calling thread, and
/// equally often on all of the samples' peers, so it may communicate. The piece's guests are
/// dismissed when it returns.
using WeightSink = std::function<void(SparseWeights&)>;

struct SearchRules {
  bool leave_out = false;    ///< Each query is a sample, and is answered as if that were absent
  bool near = false;         ///< Outside the hull, take the near face and not the nearest point's
  bool only_status = false;  ///< An outside query may take any face
};

/// Barycentric weights of each query in its Delaunay simplex or, outside the hull, on a face. The
/// queries may lie anywhere, but are cheapest on the rank that `route` picks. Collective over the
/// samples' peers.
void delaunay_weights(Workspace& workspace, const QueryRun& queries, const WeightSink& sink,
                      SearchRules rules = {});
/// The same for a whole batch, in a workspace of its own.
void delaunay_weights(DistributedSamples& samples, MatrixView queries, const WeightSink& sink,
                      SearchRules rules = {});

/// Likewise, but searches for nothing: every row is inside, and has no weights.
void unweighted_pieces(Workspace& workspace, const QueryRun& queries, const WeightSink& sink);

}  // namespace barynet
