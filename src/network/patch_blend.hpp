#pragma once

#include "footing.hpp"
#include "stencil_finder.hpp"
#include "weight_sums.hpp"

namespace barynet {

/// Refuses a degree whose patches would be absurdly large in this dimension.
void check_degree(Index dimension, int degree);

/// The samples in the widest stencil of this degree.
[[nodiscard]] Index widest_stencil(Index dimension, int degree);

/// Raises the linear interpolant to a higher degree. A query's weight goes to its vertices'
/// patches as far as they trust themselves there. The rest passes to wider patches at the samples
/// nearest to it, then to lower degrees, and last stays linear. Every share is continuous in the
/// query and blind to the values.
class PatchBlend {
 public:
  /// The linear interpolant at the feet, which `raise` alters, and where the new weights go.
  struct Surface {
    Matrix& values;     ///< By query
    Matrix* gradients;  ///< By row, in search coordinates; or null
    WeightSums* weights;
  };

  struct Round {
    Index widening;  ///< Of the degree's usual stencil
    double leverage;
  };

  PatchBlend(StencilFinder& finder, int degree) : finder_(finder), degree_(degree) {}

  /// Returns how many rows got some share of a lower degree. Collective.
  Index raise(const Footing& footing, const Surface& surface);

 private:
  void restart(const Footing& footing, const Surface& surface);
  void use_vertices(const Footing& footing);
  void use_nearest(const Footing& footing);
  void blend(const Footing& footing, const Surface& surface, int degree, Round round);
  template <int Targets>
  void add_values();
  void add_gradients(Index use);
  void finish(const Footing& footing, const Surface& surface);

  StencilFinder& finder_;
  int degree_;
  bool gradients_ = false;
  std::vector<std::uint32_t> open_;  // The rows with weight left to give

  // By a use's place: its share of what its row has left.
  Buffer<Use> uses_;
  Buffer<double> shares_;
  Matrix share_gradients_;
  Matrix queries_;
  PatchResults patches_;

  // By row.
  Buffer<double> left_;
  Buffer<double> passed_;  // Of what is left, the part that this round's patches decline
  Matrix linear_;
  Matrix changes_;
  Matrix left_gradients_;
  Matrix given_gradients_;  // Of the weight given to patches so far
  Matrix patch_gradients_;
};

}  // namespace barynet
