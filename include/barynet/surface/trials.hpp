#pragma once

#include <cstdint>
#include <optional>

#include "barynet/core/samples.hpp"
#include "barynet/geometry/streams.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

[[nodiscard]] Samples select_samples(const Samples& samples, const std::vector<Index>& rows);

/// What the rows that are left out with this one share: its label or, if it has none, its point.
[[nodiscard]] std::span<const double> group_of(const Samples& samples, Index row);

/// Deals the samples' groups into folds of about as many groups each, alike for any row order and
/// rank count.
class GroupFolds {
 public:
  /// Collective.
  GroupFolds(const Communicator& communicator, const Samples& samples, Index most_folds);

  [[nodiscard]] Index count() const { return count_; }
  /// Whether each group is a fold.
  [[nodiscard]] bool is_exact() const { return size_of(keys_) == count_; }
  [[nodiscard]] Index fold_of(const Samples& samples, Index row) const;

 private:
  std::vector<std::uint64_t> keys_;  // Of all groups, in order; none if they are very many
  Index count_;
};

/// Samples that are predicted from the others, to measure the error. Leaving out one sample shows
/// the error one spacing from the data, but queries in a cloud, between tracks or beside twins are
/// much farther. So the first round leaves out single points, and each later one hides random cells
/// of space, on a ladder of sizes. Where the samples have groups, every tried row's whole group is
/// hidden too. Of many samples, a round keeps only those in some windows. Every choice follows from
/// the rows' contents alone.
class Trials {
 public:
  struct Round {
    Samples kept;
    Samples tried;
    std::vector<double> draws;  ///< For each tried row, the `wanted` above which it is tried
    bool leave_out;  ///< Whether the tried rows are among the kept, and are left out in turn
  };

  /// The samples must outlive this, and have no missing coordinate. With `most_rounds` 0, rows
  /// are only left out singly, unless they have groups. Collective.
  Trials(const Communicator& communicator, const Samples& samples, std::vector<double> multipliers,
         Index most_rounds = 20);

  [[nodiscard]] Index rounds() const { return size_of(plans_); }
  /// Whether the first round leaves out single points.
  [[nodiscard]] bool starts_singly() const { return !folds_; }
  /// Up to about 2,000 distinct points, the same on every rank. None if `most_rounds` was 0.
  [[nodiscard]] MatrixView subsample() const { return subsample_; }
  /// Over all rounds, about `wanted` rows are left out singly and twice as many in cells. A round
  /// that would keep nothing tries nothing. `kept` is filled only if it is asked for. Collective.
  [[nodiscard]] Round round(Index number, Index wanted, bool with_kept = true) const;
  /// How much each of this rank's tried rows, round after round, must count for their gaps to be
  /// like those of all ranks' queries. Collective.
  [[nodiscard]] std::vector<double> relevances(Index wanted, MatrixView queries) const;

 private:
  struct Plan {
    double window = 0;      ///< The side of the windows, or 0 if all samples take part
    double share = 1;       ///< Of the windows that take part
    double margin = 0;      ///< Within this of a window's edge, no row is tried
    Index first_level = 0;  ///< Cells of this size and smaller are hidden
    bool is_frame = false;  ///< Whether all but a window's margin is hidden instead
    double trials = 1;      ///< For each that is wanted
  };

  [[nodiscard]] Round single_round(Index wanted, bool with_kept) const;
  void choose_axes();
  void choose_sides();
  void plan_whole_rounds(Index most_rounds);
  void plan_local_rounds();
  /// The rows that take part in a round, and whether each may be tried.
  void find_rows(Index number, std::vector<Index>& rows, std::vector<std::uint8_t>& within) const;
  /// The lattice of cells of this side, which the salt shifts.
  [[nodiscard]] std::vector<LatticeAxis> lattice(double side, std::uint64_t salt) const;
  /// Where the cell that holds each point falls in [0, 1).
  [[nodiscard]] Buffer<double> cell_draws(MatrixView points, double side, std::uint64_t salt) const;

  struct Axis {
    Index input;
    double lower;
    double factor;  ///< Takes half the offset from `lower` to units of the box's longest side
    double extent;  ///< In those units
  };

  Communicator communicator_;
  const Samples& samples_;
  std::vector<double> multipliers_;
  Index total_;
  std::optional<GroupFolds> folds_;
  Matrix subsample_;
  std::vector<Axis> axes_;
  std::vector<double> sides_;  // From the largest
  std::vector<double> held_;   // About how many samples a cell of each side holds
  std::vector<Plan> plans_;
};

/// How many rows such a model answers in about a second.
[[nodiscard]] Index affordable_trials(Index dimension, int degree);

}  // namespace barynet
