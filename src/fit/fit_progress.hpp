#pragma once

#include "least_squares.hpp"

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

  [[nodiscard]] bool holds_design(Index number) const;
  /// The saved rows of Φ for a group, given how many of its examples this rank has.
  [[nodiscard]] Design saved_design(Index number, Index examples) const;
  /// From now on, saves include these rows of Φ.
  void keep_design(Index number, const Design& design, Index examples);

  // The same for the normal equations.
  [[nodiscard]] bool holds_sums(Index number) const;
  void add_saved_sums(Index number, Index examples, LeastSquares& problem) const;
  void keep_sums(Index number, const LeastSquares& problem, Index examples);

  /// Whether it is time to call `save`.
  [[nodiscard]] bool is_due();
  /// Throws `Fault::stopped` afterwards, if that was asked.
  void save();

 private:
  [[nodiscard]] Index saved_length(Index number, std::string_view name) const;
  /// A saved array has runs of `width` numbers, and each goes to one rank.
  [[nodiscard]] Matrix saved_share(Index number, std::string_view name, Index width) const;
  /// This rank's `count` numbers of a saved array.
  [[nodiscard]] Buffer<double> saved_part(Index number, std::string_view name, Index count) const;

  Communicator communicator_;
  Checkpoint* checkpoint_;
  Checkpoint::Request request_ = Checkpoint::Request::none;
  std::vector<GroupProgress> groups_;
  Index kept_group_ = -1;
  std::map<std::string, Buffer<double>> kept_;  // Its rows of Φ or normal equations
};

}  // namespace barynet
