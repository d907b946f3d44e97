#pragma once

#include "barynet/parallel/communicator.hpp"

namespace barynet {

struct ErrorSummary {
  Index count = 0;
  double rmse = 0;
  double mae = 0;
  double largest = 0;
};

/// Adds up differences between predictions and the truth, without overflow at any magnitude.
class ErrorTally {
 public:
  /// A pair with a missing value is left out.
  void add(double predicted, double truth);
  /// Collective.
  [[nodiscard]] ErrorSummary summary(const Communicator& world) const;

 private:
  Index count_ = 0;
  double largest_ = 0;
  double sum_ = 0;             // In units of largest_.
  double sum_of_squares_ = 0;  // Likewise.
};

}  // namespace barynet
