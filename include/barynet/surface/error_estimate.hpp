#pragma once

#include "barynet/surface/surface.hpp"
#include "barynet/surface/trials.hpp"

namespace barynet {

class ErrorModel;
class TrialPlaces;

/// A surface's error wherever the queries are, learned from `Trials` on its samples.
class ErrorEstimate {
 public:
  /// `rows` are this rank's part of those that the surface was made from. A `saved`
  /// calibration of the same surface spares the trials. Collective.
  ErrorEstimate(const Surface& surface, const Samples& rows, MatrixView saved = {});
  ~ErrorEstimate();

  /// Makes the request read each target's half-width of a 90% interval. This must outlive it.
  void ask_for_intervals(Surface::Request& request) const;
  /// For each target, over all ranks' queries that get a value. Collective.
  [[nodiscard]] std::vector<double> expected_rmse(const Surface& surface, MatrixView queries) const;
  /// For each trial, its clues and then each target's error.
  [[nodiscard]] MatrixView calibration() const { return calibration_; }

 private:
  Matrix calibration_;
  std::unique_ptr<TrialPlaces> trials_;
  std::vector<std::unique_ptr<ErrorModel>> models_;
};

}  // namespace barynet
