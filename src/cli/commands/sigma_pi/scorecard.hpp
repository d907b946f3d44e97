#pragma once

#include <string>
#include <vector>

#include "barynet/sigma_pi/table.hpp"
#include "barynet/study/error_tally.hpp"

namespace barynet::sigma_pi {

/// Compares one target's predictions with the truth.
class Scorecard {
 public:
  explicit Scorecard(Column target);

  /// A missing truth is left out. A label that the model never saw counts as an error.
  void add(double predicted, double truth);
  /// One line, or none if no truth was known. Collective.
  [[nodiscard]] std::string verdict(const Communicator& world) const;
  /// True against predicted classes; empty for numbers. Collective.
  [[nodiscard]] std::string confusion_table(const Communicator& world) const;

 private:
  Column target_;
  ErrorTally errors_;
  Index known_ = 0;
  Index right_ = 0;
  std::vector<Index> confusion_;
};

}  // namespace barynet::sigma_pi
