#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "barynet/surface/gaps.hpp"
#include "target_groups.hpp"

namespace barynet {

class Network;

/// The targets of a network in which some values are missing. Its surface answers what the geometry
/// of all the rows can. What that leaves open goes to a network on just the rows that the target
/// has, which is made when it is needed, and kept only if that pays.
class GappyTargets {
 public:
  /// The network must outlive this, which takes over what still serves of the `old` one.
  /// Collective.
  GappyTargets(const Network& whole, std::vector<Mask> masks, GappyTargets* old);

  /// As the network's. Collective.
  [[nodiscard]] Prediction predict(MatrixView queries, Extras extras, bool leave_out) const;
  [[nodiscard]] std::vector<double> expected_rmse(MatrixView queries) const;

  /// Whether one set of trials serves this target with the others.
  [[nodiscard]] bool shares_trials(Index target) const;
  /// Whether large batches would spare some network being made again and again.
  [[nodiscard]] bool needs_large_batches(Extras extras) const;
  [[nodiscard]] Index queries_lowered() const;

 private:
  /// The targets that lack the same rows.
  struct Part {
    Mask mask;
    std::shared_ptr<Network> kept{};
    Index wasted_builds = 0;  ///< Those that served too few queries to be worth their cost
    Index lowered = 0;
  };

  [[nodiscard]] GapRequest request_for(Index queries, Extras extras) const;
  /// For each part, this rank's queries that are open, and how many all ranks have. Collective.
  [[nodiscard]] std::pair<std::vector<std::vector<Index>>, std::vector<Index>> open_queries(
      const GapRequest& request) const;
  /// For a call with this many queries on all ranks. Collective.
  [[nodiscard]] std::shared_ptr<const Network> network_of(Part& part, Index queries,
                                                          bool estimates) const;

  const Network& whole_;
  mutable std::mutex mutex_;  // Guards what changes in the parts
  mutable std::vector<Part> parts_;
  mutable Index kept_rows_ = 0;
};

}  // namespace barynet
