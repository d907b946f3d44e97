#pragma once

#include <optional>

#include "barynet/parallel/cells.hpp"

namespace barynet {

/// The queries that a model will be asked about, as far as they are known.
struct Forecast {
  MatrixView queries;  ///< This rank's part of a subsample
  Index count = 0;     ///< How many there will be in all; as many as the samples, if 0
};

/// The box around every rank's points. Collective.
[[nodiscard]] Box global_box(const Communicator& communicator, MatrixView points);

/// Which rank owns each sample, and which answers each query. Usually one set of cells decides
/// both, with a like share of the work in each. Queries that crowd into a part of the samples, the
/// *focus*, get cells of their own, so that no rank has to own most of the other samples.
class Decomposition {
 public:
  struct Focus {
    Box box;
    Cells cells;
    double samples;  ///< About how many lie in the box
    double queries;
  };

  /// If every rank is to hold all samples, all of space is the focus. Collective.
  Decomposition(const Communicator& communicator, MatrixView samples, const Box& extent,
                const Forecast& forecast, bool all_held);

  [[nodiscard]] const Cells& homes() const { return *homes_; }
  [[nodiscard]] const std::optional<Focus>& focus() const { return focus_; }
  [[nodiscard]] Buffer<int> query_ranks(MatrixView queries) const;

 private:
  std::optional<Cells> homes_;
  std::optional<Focus> focus_;
};

}  // namespace barynet
