#pragma once

#include "dense_system.hpp"

namespace barynet {

/// Ordinary kriging from all the samples. Each query costs the square of their count, and half of
/// that for its variance alone.
void krige_globally(const DenseSystem& system, MatrixView queries, bool weights,
                    KrigingWeights& result);

/// The same, with the weights and perhaps their slopes, as if one sample were absent for each
/// query. There must be two.
void krige_without(const DenseSystem& system, std::span<const Index> absent, MatrixView queries,
                   bool slopes, KrigingWeights& result);

/// The same surface as a sum of correlations, of which a query costs only the samples' count.
class DualSurface {
 public:
  /// The system must outlive it. `values` has a row for each of its samples.
  DualSurface(const DenseSystem& system, MatrixView values);

  /// `gradients`, if given, gets each target's along every axis in turn.
  void evaluate(MatrixView queries, Matrix& values, Matrix* gradients = nullptr) const;

 private:
  const DenseSystem& system_;
  std::vector<double> means_;
  Matrix coefficients_;
};

}  // namespace barynet
