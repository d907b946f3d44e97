#pragma once

#include <memory>

#include "chart.hpp"
#include "slopes/far_samples.hpp"

namespace barynet {

/// A curve or a curved surface on which most samples lie, in 2-D or 3-D.
struct Sheet {
  /// Null if the samples fill space, or are a stack of lines or planes. Collective.
  [[nodiscard]] static std::unique_ptr<const Sheet> find(DistributedSamples& samples);

  Index dimension;
  /// The sheet says nothing of the slope across it, which the plane through these supplies.
  FarSamples corners;
  std::vector<Triple<double>> corner_gradients;  ///< Of each one's weight in that plane
};

}  // namespace barynet
