#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barynet/core/options.hpp"
#include "barynet/core/prediction.hpp"
#include "barynet/core/samples.hpp"
#include "barynet/network/sphere.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// The options' names of the inputs and the targets, or else x1, x2, ... and value, or value1, ...
[[nodiscard]] ColumnFacts named_columns(const ModelOptions& options, Index inputs, Index targets);

/// Takes the user's inputs and targets to those that a network interpolates, and its results back.
/// Logarithms stand for what `log` names, periodic inputs are wrapped into one period, and an angle
/// becomes its cosine, with its sine in a further column after all targets. A sphere counts only
/// once the options give it.
class AxisMap {
 public:
  /// Changes nothing.
  AxisMap() = default;
  /// Refuses names that the samples lack, or that are given two meanings.
  AxisMap(const ModelOptions& options, Index inputs, Index targets);
  /// For options that name all their columns.
  explicit AxisMap(const ModelOptions& options)
      : AxisMap(options, size_of(options.columns.inputs), size_of(options.columns.targets)) {}
  /// The map of these targets alone.
  [[nodiscard]] AxisMap of_targets(std::span<const Index> targets) const;
  void take_targets(AxisMap other) { targets_ = std::move(other.targets_); }
  /// The same, but it also brings longitudes to the range of this territory's box.
  [[nodiscard]] AxisMap within(const Box& box) const;
  /// From such a map, that of a network on these samples, for which it restates the options.
  /// Scattered points on a sphere go into space. On a grid, or beside other inputs, they stay
  /// degrees, and longitude is periodic if it goes all the way round. Collective.
  [[nodiscard]] AxisMap for_network(const Communicator& communicator, MatrixView samples,
                                    ModelOptions& options) const;
  /// The same for a group, whose empty nodes show that it is a grid. Collective.
  [[nodiscard]] AxisMap for_network(const Communicator& communicator, const TargetGroup& group,
                                    ModelOptions& options) const;
  /// A map under which distances are in the user's units, or km on a sphere.
  [[nodiscard]] AxisMap for_distances() const;
  /// Gives the columns new names, in the options that refer to them too.
  static void rename(ModelOptions& options, std::vector<std::string> inputs,
                     std::vector<std::string> targets);

  [[nodiscard]] bool maps_inputs() const {
    return any(inputs_, Kind::log) || is_periodic() || sphere_;
  }
  [[nodiscard]] bool maps_targets() const { return any(targets_, Kind::log) || has_angles(); }
  [[nodiscard]] bool is_periodic() const { return any(inputs_, Kind::periodic); }
  [[nodiscard]] bool has_angles() const { return any(targets_, Kind::angle); }
  [[nodiscard]] const std::optional<SphereAxes>& sphere() const { return sphere_; }
  [[nodiscard]] std::vector<bool> logged_inputs() const;
  [[nodiscard]] std::vector<bool> logged_targets() const;
  /// Of each input, or 0.
  [[nodiscard]] std::vector<double> periods() const;

  /// These refuse numbers that have no logarithm, or are no degrees. Row i of `points` is the
  /// `noun` with the number `first` + i × `stride`, from 0.
  void check_samples(const TargetGroup& all) const;
  void check_points(MatrixView points, std::string_view noun, Index first, Index stride = 1) const;
  /// Refuses the extras that would be wrong.
  void check_extras(Extras extras) const;

  [[nodiscard]] Matrix points(Matrix points) const;
  [[nodiscard]] Matrix values(Matrix values) const;
  /// The group as its network takes it, with the `images` of its rows.
  [[nodiscard]] TargetGroup group(TargetGroup group, double margin = 1) const;
  /// Repeats mapped rows a period up and down, as far as so many periods beyond the first.
  [[nodiscard]] TargetGroup images(TargetGroup group, double widest_margin) const;
  /// Mapped samples from which to choose scales and covariances. Each target keeps one column, so
  /// an angle becomes its cosine or its sine, whichever varies more. Collective.
  [[nodiscard]] Samples for_fitting(const Communicator& communicator, Samples samples) const;

  /// These undo the logarithms.
  [[nodiscard]] Matrix user_points(Matrix points) const;
  [[nodiscard]] Matrix user_values(Matrix values) const;
  /// Restates a network's results at the images of the user's `queries`.
  void restore(MatrixView queries, Prediction& results) const;
  /// The targets' part of that.
  void restore_targets(Prediction& results) const;
  /// The network's column for each target's sine, or -1.
  [[nodiscard]] std::vector<Index> sine_columns() const;
  /// The prediction, or for an angle that direction within half a turn of the truth.
  [[nodiscard]] double beside(Index target, double predicted, double truth) const;

 private:
  enum class Kind { plain, log, periodic, angle, longitude, latitude };
  struct Axis {
    std::string name;
    Kind kind = Kind::plain;
    double period = 0;
    double margin = 1;  ///< The most periods that its images need to reach
  };
  /// How a grid that goes round the sphere continues across the poles.
  struct Poles {
    std::vector<double> meridians;
    double south = -infinity;  ///< The rows up to this latitude are mirrored
    double north = infinity;
  };
  using Axes = std::vector<Axis>;

  [[nodiscard]] static bool any(const Axes& axes, Kind kind);
  void assign(std::string_view option, const std::string& name, Kind kind, double period = 0);
  void check_point(std::span<const double> point, std::string_view noun, Index number) const;
  /// Whether the samples form a grid, whose missing nodes may be `marked` as such. If it goes
  /// round, sets its margin and poles. Collective.
  bool adopt_grid(const Communicator& communicator, MatrixView degrees, bool marked);
  [[nodiscard]] TargetGroup images_across_poles(TargetGroup group) const;
  [[nodiscard]] static TargetGroup with_rows(TargetGroup group, const std::vector<Index>& rows);

  Axes inputs_;
  Axes targets_;
  std::optional<SphereAxes> sphere_;
  bool in_space_ = false;
  Poles poles_;
};

struct Trained;
/// The map of all its targets, within its box.
[[nodiscard]] AxisMap map_of(const Trained& trained);

}  // namespace barynet
