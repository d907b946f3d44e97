#pragma once

#include "barynet/basis/estimator.hpp"
#include "barynet/geometry/dimension.hpp"
#include "covariance.hpp"

namespace barynet {

// The members of kriging's `EstimatorTraits`.

void check_kriging_options(const ModelOptions& options);
void fit_kriging(const Communicator& communicator, const Samples& samples, ModelOptions& options,
                 Reporter& reporter);
[[nodiscard]] ModelOptions kriging_of_target(const ModelOptions& options, Index target,
                                             Index targets);
[[nodiscard]] Matrix take_kriging_axes(ModelOptions& options);
[[nodiscard]] std::unique_ptr<Estimator> make_kriging(const ModelOptions& options,
                                                      DistributedSamples& samples, MatrixView gains,
                                                      MatrixView row_weights);

/// Whether one system of all the samples serves every query. Otherwise each query has its own,
/// which needs a sample beyond its neighbours, even if one is left out.
[[nodiscard]] inline bool kriges_globally(const ModelOptions& options,
                                          const DistributedSamples& samples) {
  return samples.total_points() <= options.neighbours + 1;
}

/// Whether a query's simplex lends it its corners. In more dimensions they are among its nearest.
[[nodiscard]] inline bool kriges_with_corners(const ModelOptions& options,
                                              const DistributedSamples& samples) {
  return !kriges_globally(options, samples) && samples.index().dimension() <= most_local_dimensions;
}

}  // namespace barynet
