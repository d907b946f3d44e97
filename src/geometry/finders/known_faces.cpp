#include "barynet/geometry/known_faces.hpp"

#include "barynet/geometry/dimension.hpp"
#include "simplex_cache.hpp"

namespace barynet {
namespace {

template <int D>
class CachedFaces final : public KnownFaces {
 public:
  CachedFaces(const SampleIndex& index, const Resolution& resolution)
      : cache_(index, resolution, stages_) {}

  void insert(const Search& search) override { cache_.insert(search); }
  bool answer(SparseWeights& found, Index row) override {
    return cache_.answer(found, row, row + 1) > row;
  }
  [[nodiscard]] std::int32_t last_place() const override { return cache_.last_place(); }
  void expect(std::int32_t place) override { cache_.expect(place); }
  void append_last_vertices(std::vector<Slot>& slots) const override {
    cache_.append_last_vertices(slots);
  }

 private:
  Stages stages_;
  SimplexCache<D> cache_;
};

}  // namespace

std::unique_ptr<KnownFaces> KnownFaces::make(const SampleIndex& index,
                                             const Resolution& resolution) {
  if (resolution.lopsided) return nullptr;
  return with_dimension<2, 4>(index.dimension(), [&]<int D>() -> std::unique_ptr<KnownFaces> {
    if constexpr (D == any_dimension) {
      return nullptr;
    } else {
      return std::make_unique<CachedFaces<D>>(index, resolution);
    }
  });
}

}  // namespace barynet
