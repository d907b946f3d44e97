#pragma once

#include "barynet/core/buffer.hpp"
#include "barynet/core/error.hpp"

namespace barynet {

/// A search that ran out of steps. Whoever knows the query by its coordinates reports it.
class Unsolved : public Error {
 public:
  explicit Unsolved(Index row)
      : Error(Fault::failure, "the simplex search did not finish"), row_(row) {}
  [[nodiscard]] Index row() const { return row_; }

 private:
  Index row_;
};

}  // namespace barynet
