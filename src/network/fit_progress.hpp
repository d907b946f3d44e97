#pragma once

#include "design.hpp"

namespace barynet {

/// How far the fit of one group of targets has come.
struct GroupProgress {
  /// A row for each channel, on every rank: the fitted values, in the user's units. NaN where
  /// there is none yet. No rows until Φ is complete.
  Matrix values;
  std::vector<double> history;
  bool finished = false;
};

/// The progress of all groups, which it moves to and from a checkpoint. Every member is collective.
class FitProgress {
 public:
  /// `checkpoint` may be null.
  FitProgress(const Communicator& communicator, Checkpoint* checkpoint,
              const std::vector<TargetGroup>& groups);

  [[nodiscard]] GroupProgress& group(Index number) { return groups_[number]; }

  /// The saved rows of Φ for a group, given how many of its examples this rank has.
  [[nodiscard]] Design saved_design(Index number, Index examples) const;
  /// From now on, saves include these rows of Φ.
  void keep_design(Index number, const Design& design, Index examples);

  /// Whether it is time to call `save`.
  [[nodiscard]] bool is_due();
  /// Throws `Fault::stopped` afterwards, if that was asked.
  void save();

 private:
  Communicator communicator_;
  Checkpoint* checkpoint_;
  Checkpoint::Request request_ = Checkpoint::Request::none;
  std::vector<GroupProgress> groups_;
  Index design_group_ = -1;
  Buffer<double> lengths_;  // By example; 0 for a row not yet found
  Buffer<double> terms_;    // Channel and weight, in turn
};

}  // namespace barynet
