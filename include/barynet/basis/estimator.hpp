#pragma once

#include <memory>

#include "barynet/core/options.hpp"
#include "barynet/core/reporter.hpp"
#include "barynet/core/samples.hpp"
#include "barynet/geometry/sparse_weights.hpp"
#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// One piece of queries, in search coordinates, and what is wanted at them besides the values.
struct EstimateRequest {
  const SparseWeights& piece;  ///< As the basis's input layer gave it
  MatrixView places;           ///< Where each row is to be answered
  MatrixView weight_slopes;    ///< With `gradients`: the gradient of each of the piece's weights
  Matrix& gains;               ///< The estimator fills the rows of the guests that it invites
  bool leave_out;              ///< Each of the piece's points is a sample, which it must not use
  bool gradients;
  bool deviations;
  bool weights;
};

/// A row for each of the piece's. What was not asked for has no columns.
struct Estimates {
  Matrix values;
  Matrix gradients;   ///< Each target's along every search axis in turn
  Matrix deviations;  ///< Each target's standard error for a new value, before any calibration
  Matrix weights;
  Buffer<Slot> slots;  ///< Of the weights: a row for each query, or one for all. They may repeat

  [[nodiscard]] std::span<const Slot> slots_of(Index row) const {
    return std::span(slots).subspan(row * weights.columns() % size_of(slots), weights.columns());
  }
};

/// Answers queries from a statistical model of the gains. Its weights need not reproduce planes, so
/// the error bound does not hold; it gives its own gradients, and a clue to its own error.
class Estimator {
 public:
  virtual ~Estimator() = default;

  /// About how many weights a query has.
  [[nodiscard]] virtual Index width() const = 0;
  /// Several threads may call this at once. Collective over the samples' peers.
  [[nodiscard]] virtual Estimates estimate(const EstimateRequest& request) const = 0;
};

/// How an estimator is trained and made. All that training finds goes into the options, which are
/// saved with the model. Sample weights are the inverses of known variances of noise.
struct EstimatorTraits {
  /// Sees the options of every basis, so that it can refuse its own beside another.
  void (*check)(const ModelOptions& options);
  /// Settles what the options leave open, and their scale. Values may be missing. Collective.
  void (*fit)(const Communicator& communicator, const Samples& samples, ModelOptions& options,
              Reporter& reporter);
  /// One target's part of fitted options. Targets whose parts differ get networks of their own.
  ModelOptions (*of_target)(const ModelOptions& options, Index target, Index targets);
  /// The orthonormal axes, as rows, along which one target's network is to work, or none for the
  /// inputs' own. It restates that target's options for them.
  Matrix (*take_axes)(ModelOptions& options);
  /// Called whenever the gains change. The samples outlive the estimator. Collective.
  std::unique_ptr<Estimator> (*make)(const ModelOptions& options, DistributedSamples& samples,
                                     MatrixView gains, MatrixView row_weights);
};

}  // namespace barynet
