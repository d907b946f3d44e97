#include <fmt/format.h>

#include <cmath>

#include "barynet/fit/channel_fit.hpp"

namespace barynet {

Matrix gather_channels(const Communicator& communicator, MatrixView own, Index dimension) {
  const Index first = communicator.sum_before(own.rows());
  communicator.together([&] {
    if (own.rows() > 0 && own.columns() != dimension) {
      throw bad_input(fmt::format("each channel needs {} coordinates, as the samples have, not {}",
                                  dimension, own.columns()));
    }
    for (Index k = 0; k < size_of(own.flat()); ++k) {
      if (std::isfinite(own.flat()[k])) continue;
      throw bad_input(fmt::format("input {} of channel {} is missing or infinite",
                                  k % dimension + 1, first + k / dimension + 1));
    }
  });
  return {communicator.all_gather(own.flat()).items, dimension};
}

}  // namespace barynet
