#pragma once

#include "barynet/surface/weight_sums.hpp"
#include "faces.hpp"
#include "stencil_finder.hpp"

namespace barynet {

/// Refuses a degree whose patches would be absurdly large in this dimension.
void check_degree(Index dimension, int degree);

/// The samples in the usual stencil of this degree, and in the widest.
[[nodiscard]] Index stencil_size(Index dimension, int degree);
[[nodiscard]] Index widest_stencil(Index dimension, int degree);

/// Raises the linear interpolant to a higher degree. A query's weight goes to its vertices'
/// patches as far as they trust themselves there. The rest passes to wider patches at the samples
/// nearest to it, then to lower degrees, and last stays linear. Those shares are blind to the
/// values. A limiter then leaves linear whatever would magnify rough values. All of it is
/// continuous in the query.
class PatchBlend {
 public:
  /// The linear interpolant at the feet, which `raise` alters, and where the new weights go.
  struct Outputs {
    Matrix& values;       ///< By query
    Matrix* gradients;    ///< By row, in search coordinates; or null
    WeightSums* weights;  ///< Or null. With them, all targets share the strictest limit
    Matrix* clues;        ///< By row, or null
  };

  struct Round {
    Index widening;  ///< Of the degree's usual stencil
    double leverage;
  };

  PatchBlend(StencilFinder& finder, int degree, bool limited)
      : finder_(finder), degree_(degree), limited_(limited) {}

  /// Returns how many of these rows got some share of a lower degree, or were mostly held back.
  /// Collective.
  Index raise(const Faces& faces, std::vector<std::uint32_t> rows, const Outputs& outputs);

 private:
  void restart(const Faces& faces, const Outputs& outputs);
  void use_vertices(const Faces& faces);
  void use_nearest(const Faces& faces);
  void blend(const Faces& faces, const Outputs& outputs, int degree, Round round);
  template <int Targets>
  void add_values(const Stencils& stencils);
  void add_gradients(Index stencil, Index use);
  void finish(const Faces& faces, const Outputs& outputs);

  StencilFinder& finder_;
  int degree_;
  bool limited_;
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
  Matrix withheld_;  // By the limiter, for each target
  Matrix doubts_;
  Matrix left_gradients_;
  Matrix given_gradients_;  // Of the weight given to patches so far
  Matrix patch_gradients_;
};

}  // namespace barynet
