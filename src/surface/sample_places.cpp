#include "sample_places.hpp"

#include "barynet/core/hash.hpp"

namespace barynet {
namespace {

constexpr Slot vacant = std::numeric_limits<Slot>::max();

}  // namespace

SamplePlaces::SamplePlaces(const SampleIndex& index)
    : index_(&index), table_(std::bit_ceil<std::size_t>(2 * index.held() + 1), vacant) {
  const std::size_t mask = table_.size() - 1;
  for (Slot slot = 0; slot < index.held(); ++slot) {
    std::size_t place = hash_point(index.points().row(slot)) & mask;
    while (table_[place] != vacant) place = (place + 1) & mask;
    table_[place] = slot;
  }
}

bool SamplePlaces::contains(std::span<const double> point) const {
  const std::size_t mask = table_.size() - 1;
  for (std::size_t place = hash_point(point) & mask; table_[place] != vacant;
       place = (place + 1) & mask) {
    if (std::ranges::equal(point, index_->points().row(table_[place]))) return true;
  }
  return false;
}

}  // namespace barynet
