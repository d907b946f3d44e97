#pragma once

#include "barynet/surface/surface.hpp"
#include "barynet/surface/trials.hpp"

namespace barynet {

class ErrorModel;

/// A surface's error wherever the queries are, learned from `Trials` on its samples.
class ErrorEstimate {
 public:
  /// `own_rows` gives this rank's part of those that the surface was made from. A `saved`
  /// calibration of the same surface spares the trials. Collective.
  ErrorEstimate(const Surface& surface, const std::function<Samples()>& own_rows,
                MatrixView saved = {});
  ~ErrorEstimate();

  /// Whether this target had trials. It may have none if some of its values are missing.
  [[nodiscard]] bool serves(Index target) const;
  /// Makes the request read each target's half-width of a 90% interval. This must outlive it.
  void ask_for_intervals(Surface::Request& request) const { ask_for(false, request); }
  /// For each target, over all ranks' queries that get a value. Collective.
  [[nodiscard]] std::vector<double> expected_rmse(const Surface& surface, MatrixView queries,
                                                  GapRequest* gaps) const;
  /// All that was learned, as a row for each target.
  [[nodiscard]] Matrix calibration() const;

 private:
  void ask_for(bool means, Surface::Request& request) const;

  std::vector<ErrorModel> models_;
};

}  // namespace barynet
