#include "least_squares.hpp"

#include <cmath>

#include "barynet/basis/patches.hpp"
#include "barynet/parallel/decomposition.hpp"

namespace barynet {
namespace {

template <class Channel>
void add_masses(std::span<const Channel> channels, std::span<const double> weights, double share,
                LeastSquares& problem) {
  // It is 1 unless the basis has negative weights.
  double size = 0;
  for (const double weight : weights) size += std::abs(weight);
  for (Index k = 0; k < size_of(channels); ++k) {
    const double weight = std::abs(weights[k]);
    problem.masses[channels[k]] += share * size * weight;
    problem.touches[channels[k]] = std::max(problem.touches[channels[k]], weight);
  }
}

}  // namespace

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

LeastSquares LeastSquares::summed(Index channels, Index target_count) {
  LeastSquares problem(channels, target_count);
  problem.gram = GramMatrix(channels, target_count);
  return problem;
}

LeastSquares weigh_rows(Design design, const ScaledExamples& examples, Index channels) {
  LeastSquares problem(channels, size_of(examples.scales()));
  problem.targets.resize_rows(design.rows());
  for (Index row = 0; row < design.rows(); ++row) {
    const Index example = design.examples[row];
    const double share = examples.share(example);
    const double factor = std::sqrt(share);
    const Index length = design.starts[row + 1] - design.starts[row];
    const auto weights = std::span(design.entries).subspan(design.starts[row], length);
    add_masses<PetscInt>(std::span(design.columns).subspan(design.starts[row], length), weights,
                         share, problem);
    for (double& weight : weights) weight *= factor;
    for (Index j = 0; j < problem.targets.columns(); ++j)
      problem.targets(row, j) = factor * examples.target(example, j);
  }
  problem.rows = std::move(design);
  return problem;
}

bool is_crowded(MatrixView channels, Index examples_per_rank, int degree) {
  const auto count = static_cast<double>(channels.rows());
  const auto d = static_cast<double>(channels.columns());
  const double terms = patch_terms(channels.columns(), degree);
  const double per_example = std::min(count, degree == 1 ? d + 1 : 6 * terms);
  // A channel meets others that are twice as far away as an example's are.
  const double per_channel = std::min(count, per_example * std::exp2(d));
  return static_cast<double>(examples_per_rank) * per_example >= count * per_channel;
}

void complete_sums(const Placing& placing, const ScaledExamples& examples, LeastSquares& problem) {
  Buffer<double> shares;
  Matrix targets;
  placing.find_rows(problem.rows.examples, [&](const WeightRows& rows, std::span<const Index> own) {
    examples.gather(own, 0, shares, targets, problem.constants);
    problem.gram.add_rows(rows, targets, shares);
    for (Index row = 0; row < rows.rows(); ++row)
      add_masses(rows.slots_of(row), rows.weights_of(row), shares[row], problem);
  });
}

}  // namespace barynet
