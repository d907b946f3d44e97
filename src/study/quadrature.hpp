#pragma once

#include <optional>

#include "barynet/parallel/communicator.hpp"
#include "barynet/study/layout.hpp"

namespace barynet {

/// One rank's nodes of a rule for integrating the error. In one dimension it is Simpson's between
/// each pair of neighbouring samples, where the error is smooth. Above, it takes Sobol points.
class Quadrature {
 public:
  struct Nodes {
    Matrix points;
    std::vector<double> weights;  ///< Over all ranks they sum to 1
    std::vector<double> nudges;  ///< Moves this small, as parts of a side, keep to one smooth piece
  };

  /// Collective.
  Quadrature(const Communicator& world, const Box& bounds, const PointLayout& samples,
             Index wanted);

  [[nodiscard]] Index size() const { return share_.count; }
  [[nodiscard]] Nodes nodes(Index first, Index count) const;
  /// The domain's length, area or volume. It is 1 above three dimensions, where it may underflow.
  [[nodiscard]] double measure() const { return measure_; }

 private:
  void find_breaks(const Communicator& world, const Box& bounds, const PointLayout& samples);

  Share share_;
  double measure_ = 1;
  double nudge_;  // In one dimension, for each unit of a gap's length
  std::optional<PointLayout> sobol_;
  std::vector<double> breaks_;  // This rank's samples, in order
  Index steps_ = 0;             // Between two breaks
};

}  // namespace barynet
