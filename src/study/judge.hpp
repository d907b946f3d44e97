#pragma once

#include "sample_rows.hpp"

namespace barynet {

/// The weighted squared error at each of this rank's trial rows, in the targets' units.
using Losses = std::vector<double>;

/// How many trial rows such a model answers in about a second.
[[nodiscard]] Index affordable_trials(Index dimension, int degree);

/// Predictions at `points` from a model of `samples`; missing for a target that the samples lack.
/// Collective.
[[nodiscard]] Matrix predictions_at(const Communicator& communicator, Samples samples,
                                    ModelOptions options, MatrixView points, bool leave_out);

/// Scores options by their errors at rows that the model has not seen. Every member is collective.
class Judge {
 public:
  Judge(const Communicator& communicator, const Samples& samples);

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }

  /// Leaves out each of about `count` rows.
  [[nodiscard]] Losses left_out(const Samples& samples, const ModelOptions& options,
                                Index count) const;
  /// Leaves out the first `folds` fifths of the rows, one at a time, and tries up to about `most`
  /// rows of each.
  [[nodiscard]] Losses folded(const Samples& samples, const ModelOptions& options, int folds,
                              Index most = std::numeric_limits<Index>::max()) const;

  /// The challenger's loss over the holder's, on the rows that both have.
  [[nodiscard]] double ratio(const Losses& challenger, const Losses& holder) const;
  /// Whether the challenger's errors are lower by `certainty` standard errors, and by enough to
  /// matter.
  [[nodiscard]] bool wins(const Losses& challenger, const Losses& holder, double certainty) const;

 private:
  struct Gain {
    double mean;
    double certainty;  ///< In standard errors
  };
  [[nodiscard]] Gain gain(const Losses& challenger, const Losses& holder,
                          double (*measure)(double)) const;
  void add_losses(const Samples& trials, MatrixView predicted, Losses& losses) const;

  Communicator communicator_;
  std::vector<double> units_;
  double heaviest_ = 0;
  double repeats_ = 1;  // Rows per distinct point: repeats are no further evidence
};

}  // namespace barynet
