#pragma once

#include "barynet/parallel/communicator.hpp"
#include "dialect.hpp"

namespace barynet {

/// Where a text table's rows are, in a bounded number of landmarks. With it any rank can start
/// reading near any row.
class RowIndex {
 public:
  struct Landmark {
    TextPosition position;
    Index row;
  };

  /// Each rank scans a share of the bytes. Collective.
  RowIndex(const Communicator& world, const TextSource& file, const Dialect& dialect);

  [[nodiscard]] Index rows() const { return rows_; }
  /// The skipped lines of separators alone that have a row below them.
  [[nodiscard]] Index gaps() const { return gaps_; }
  /// The last landmark at or before a row that exists.
  [[nodiscard]] const Landmark& before(Index row) const;

 private:
  Buffer<Landmark> landmarks_;
  Index rows_ = 0;
  Index gaps_ = 0;
};

}  // namespace barynet
