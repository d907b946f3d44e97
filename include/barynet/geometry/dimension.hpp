#pragma once

#include "barynet/core/buffer.hpp"

namespace barynet {

/// As a template's dimension: known only at run time.
inline constexpr int any_dimension = 0;

/// Up to this dimension a query's simplex lies among its near samples, so that nearby queries are
/// solved together, and a rank needs few of the others' samples.
inline constexpr int most_local_dimensions = 6;

/// A dimension that the compiler knows, unless D is `any_dimension`.
template <int D>
class Dimension {
 public:
  explicit Dimension(Index value) : value_(value) {}
  operator Index() const {  // NOLINT(google-explicit-constructor)
    return D == any_dimension ? value_ : D;
  }

 private:
  Index value_;
};

/// Calls `work.operator()<D>()`, with D fixed if the dimension is from First to Last.
template <int First, int Last, class Work>
decltype(auto) with_dimension(Index dimension, Work&& work) {
  if constexpr (First > Last) {
    return work.template operator()<any_dimension>();
  } else {
    if (dimension == First) return work.template operator()<First>();
    return with_dimension<First + 1, Last>(dimension, work);
  }
}

}  // namespace barynet
