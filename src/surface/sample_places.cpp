#include "sample_places.hpp"

#include <array>

#include "barynet/core/hash.hpp"

namespace barynet {
namespace {

constexpr Slot vacant = std::numeric_limits<Slot>::max();

}  // namespace

SamplePlaces::SamplePlaces(const SampleIndex& index)
    : index_(&index), table_(std::bit_ceil<std::size_t>(2 * index.held() + 1), vacant) {
  in_blocks(index.points().slice(0, index.held()), [&](Index slot, std::size_t place) {
    while (table_[place] != vacant) place = (place + 1) & (table_.size() - 1);
    table_[place] = static_cast<Slot>(slot);
  });
}

/// The table and the samples are far larger than the cache, so a block's entries are all asked for
/// before any is used.
template <class Visit>
void SamplePlaces::in_blocks(MatrixView points, const Visit& visit) const {
  std::array<std::size_t, 64> places;
  for (Index first = 0; first < points.rows(); first += size_of(places)) {
    const Index count = std::min(size_of(places), points.rows() - first);
    for (Index i = 0; i < count; ++i) {
      places[i] = hash_point(points.row(first + i)) & (table_.size() - 1);
      __builtin_prefetch(&table_[places[i]]);
    }
    for (Index i = 0; i < count; ++i) {
      const Slot slot = table_[places[i]];
      __builtin_prefetch(index_->points().data() + (slot != vacant ? slot : 0) * points.columns());
    }
    for (Index i = 0; i < count; ++i) visit(first + i, places[i]);
  }
}

std::vector<bool> SamplePlaces::contain(MatrixView points) const {
  std::vector<bool> found(points.rows());
  in_blocks(points, [&](Index row, std::size_t place) {
    while (table_[place] != vacant &&
           !std::ranges::equal(points.row(row), index_->points().row(table_[place])))
      place = (place + 1) & (table_.size() - 1);
    found[row] = table_[place] != vacant;
  });
  return found;
}

}  // namespace barynet
