#pragma once

#include "barynet/network/axis_map.hpp"
#include "barynet/network/model.hpp"
#include "prediction_report.hpp"

namespace barynet {

/// The errors of left-out samples: each target's totals, and its worst rows.
class ValidationReport {
 public:
  /// Collective.
  ValidationReport(const Communicator& world, std::vector<std::string> targets,
                   const Samples& samples, AxisMap map);

  /// Takes consecutive rows of the samples, from `first_row`.
  void add(Index first_row, const QueryBatch& rows, const Prediction& prediction);
  /// Collective.
  [[nodiscard]] std::string text(const Communicator& world, bool by_groups,
                                 std::span<const double> expected, std::string_view where) const;

 private:
  struct Miss {
    Index row;
    double truth;
    double predicted;
    bool operator<(const Miss& other) const;
  };
  struct Score {
    double reference = 0;  ///< The middle of the target's range
    ErrorTally errors;
    ErrorTally spread;  ///< Of the values that were predicted, about the reference
    long double offsets = 0;
    std::vector<Miss> worst;
  };
  [[nodiscard]] std::string target_text(const Communicator& world, Index target,
                                        std::string_view expectation) const;

  std::vector<std::string> targets_;
  std::vector<Score> scores_;
  AxisMap map_;
  Index outside_ = 0;
};

}  // namespace barynet
