#pragma once

#include "barynet/network/model.hpp"
#include "sample_rows.hpp"

namespace barynet {

/// The weighted squared error at each of this rank's trial rows, in the targets' units.
using Losses = std::vector<double>;

/// Predictions at `points` from a model of `samples`; missing for a target that the samples lack.
/// Collective.
[[nodiscard]] Prediction predictions_at(const Communicator& communicator, Samples samples,
                                        ModelOptions options, MatrixView points, bool leave_out,
                                        Extras extras = {});

/// Scores options by their errors at rows that the model has not seen. Every member is collective.
class Judge {
 public:
  /// Errors count as they would at the `places` of all ranks or, if there are none, at new points
  /// that lie as the samples do. The samples and places must outlive the judge.
  Judge(const Communicator& communicator, const Samples& samples, std::vector<double> multipliers,
        MatrixView places);

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }

  /// A judge of these samples in place of its own, for the same places.
  [[nodiscard]] Judge among(const Samples& samples) const {
    return {communicator_, samples, multipliers_, places_};
  }

  /// The losses in `Trials` with this `wanted`. Those with a smaller one are their start. Fewer
  /// channels cannot leave rows out `singly`.
  [[nodiscard]] Losses tried(const ModelOptions& options, Index wanted, bool singly = true) const;
  /// Leaves out the first `folds` fifths of the rows or groups, one at a time, and tries up to
  /// about `most` rows of each.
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
  void add_losses(Samples kept, ModelOptions options, const Samples& trials, bool leave_out,
                  Losses& losses) const;

  Communicator communicator_;
  std::vector<double> multipliers_;
  MatrixView places_;
  Trials trials_;
  std::vector<std::vector<std::pair<double, double>>> relevances_;  // By round: draw, relevance
  std::vector<double> units_;
  double heaviest_ = 0;
  double repeats_ = 1;  // Rows per distinct point: repeats are no further evidence
};

}  // namespace barynet
