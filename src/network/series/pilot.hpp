#pragma once

#include "barynet/network/axis_map.hpp"
#include "barynet/network/regridder.hpp"
#include "step_masks.hpp"

namespace barynet {

/// Calls a series' reader, and checks what it gives. Collective.
void read_steps(const Communicator& communicator, const Regridder::Reader& reader,
                std::span<const Index> steps, Index samples, Matrix& values);
/// Those rows of `steps`, as columns.
[[nodiscard]] Matrix columns_of(MatrixView steps, std::span<const Index> rows);

/// Settles a series' options by training on as many of its steps as memory allows.
class Pilot {
 public:
  /// Collective.
  Pilot(const Communicator& communicator, Samples samples, const Regridder::Series& series,
        const MaskFinder& finder, const ModelOptions& options, Reporter& reporter);

  /// With every step's name.
  [[nodiscard]] const ModelOptions& options() const { return options_; }
  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] const AxisMap& map() const { return map_; }

  /// For a model of this step, once any logarithm or angle has been taken.
  [[nodiscard]] ModelOptions plain_options(Index step) const;
  /// The first later step whose options differ, as under a covariance for each target.
  [[nodiscard]] Index end_of_like_steps(Index step) const;

 private:
  AxisMap map_;
  ModelOptions options_;
  Box box_;
  Index steps_;
  std::map<Index, ModelOptions> from_step_;
};

}  // namespace barynet
