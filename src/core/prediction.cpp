#include "barynet/core/prediction.hpp"

#include <cstring>

namespace barynet {

Index next_not_inside(std::span<const Status> status, Index first) {
  for (std::uint64_t eight = 0; first + 8 <= size_of(status); first += 8) {
    std::memcpy(&eight, &status[first], sizeof eight);
    if (eight != 0) break;
  }
  while (first < size_of(status) && status[first] == Status::inside) ++first;
  return first;
}

}  // namespace barynet
