#include "least_squares.hpp"

#include <cmath>

#include "barynet/parallel/decomposition.hpp"

namespace barynet {

ScaledExamples::ScaledExamples(const Communicator& communicator, const Samples& samples)
    : values_(samples.values),
      weights_(samples.weights.flat()),
      per_weight_(1 / communicator.sum(weights_.empty()
                                           ? static_cast<double>(values_.rows())
                                           : std::reduce(weights_.begin(), weights_.end()))) {
  const Box range = global_box(communicator, values_);
  for (Index j = 0; j < values_.columns(); ++j) {
    scales_.push_back(
        {std::midpoint(range.lower[j], range.upper[j]), range.upper[j] / 2 - range.lower[j] / 2});
  }
}

LeastSquares weigh_rows(Design design, const ScaledExamples& examples, Index channels) {
  LeastSquares problem(channels, size_of(examples.scales()));
  problem.targets.resize_rows(design.rows());
  for (Index row = 0; row < design.rows(); ++row) {
    const Index example = design.examples[row];
    const double share = examples.share(example);
    const double factor = std::sqrt(share);
    // It is 1 unless the basis has negative weights.
    double size = 0;
    for (Index k = design.starts[row]; k < design.starts[row + 1]; ++k)
      size += std::abs(design.entries[k]);
    for (Index k = design.starts[row]; k < design.starts[row + 1]; ++k) {
      const double weight = std::abs(design.entries[k]);
      problem.masses[design.columns[k]] += share * size * weight;
      problem.touches[design.columns[k]] = std::max(problem.touches[design.columns[k]], weight);
      design.entries[k] *= factor;
    }
    for (Index j = 0; j < problem.targets.columns(); ++j)
      problem.targets(row, j) = factor * examples.target(example, j);
  }
  problem.rows = std::move(design);
  return problem;
}

}  // namespace barynet
