#pragma once

#include "barynet/network/axis_map.hpp"
#include "barynet/network/model.hpp"
#include "barynet/parallel/distributed_samples.hpp"
#include "spaced_choice.hpp"

namespace barynet {

/// Relative to a target's spread. A smaller estimate is rounding, and counts as 0.
inline constexpr double negligible_error = 1e-9;

/// Estimates a model's error at places that every rank knows, each rank at a share of them.
/// Distances are between scaled inputs. Every member is collective, and gives all ranks the same.
class Surveyor {
 public:
  /// The options give the scale as multipliers.
  Surveyor(const Communicator& ranks, const Samples& samples, const ModelOptions& options);

  /// Of the samples' `points`, up to `count` that the others predict worst.
  [[nodiscard]] Matrix worst_samples(MatrixView points, Index count) const;
  /// The distance from each place to the farthest of its few nearest samples.
  [[nodiscard]] Buffer<double> spacings(MatrixView places);
  [[nodiscard]] Buffer<Prospect> survey(MatrixView places);

  /// From the origin to each place, in coordinates whose distances are the scaled ones.
  [[nodiscard]] Matrix offsets(MatrixView places, std::span<const double> origin) const;

 private:
  /// The places, or on a sphere their points in space.
  [[nodiscard]] Matrix measured(MatrixView places) const;
  struct Vicinity {
    double clearance;
    double spacing;
    double residual;  ///< The mean of the nearest samples'
  };
  [[nodiscard]] std::vector<Vicinity> vicinities(MatrixView places);
  [[nodiscard]] MatrixView own_share(MatrixView places) const;
  [[nodiscard]] double size_of_errors(std::span<const double> errors) const;

  Communicator ranks_;
  std::vector<double> units_;
  AxisMap in_space_;
  std::vector<double> multipliers_;  // Of `measured` places
  DistributedSamples samples_;
  Model model_;
  std::vector<double> own_residuals_;  // Left-out errors, by this rank's rows
  Matrix residuals_;                   // The same, as a field
};

}  // namespace barynet
