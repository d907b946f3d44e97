#include "run_weights.hpp"

#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "finders/run_weights.cpp"
#include <hwy/foreach_target.h>

#include "index/load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

Index weigh_run(const SimplexView& simplex, SparseWeights& found, Index row, Index last) {
  constexpr int D = 3;
  const hn::CappedTag<double, 8> tag;
  constexpr Index lanes = hn::MaxLanes(tag);
  hn::Vec<decltype(tag)> origin[D], inverse[D][D];
  for (int j = 0; j < D; ++j) {
    origin[j] = hn::Set(tag, simplex.origin[j]);
    for (int k = 0; k < D; ++k) inverse[k][j] = hn::Set(tag, simplex.inverse[k * D + j]);
  }
  const auto error = hn::Set(tag, simplex.error);
  std::array<Slot, D + 1> vertices{};
  std::copy_n(simplex.vertices, D + 1, vertices.begin());
  const double* queries = found.points.data();
  double* weights = found.weights.data();
  Slot* slots = found.slots.data();

  for (; row + lanes < last; row += lanes) {
    hn::Vec<decltype(tag)> x[D], own[D + 1];
    load_points<D>(tag, queries + row * D, 0, lanes, x);
    own[0] = hn::Set(tag, 1);
    auto lowest = own[0];
    for (int k = 0; k < D; ++k) {
      own[k + 1] = inverse[k][0] * (x[0] - origin[0]);
      for (int j = 1; j < D; ++j)
        own[k + 1] = hn::MulAdd(inverse[k][j], x[j] - origin[j], own[k + 1]);
      own[0] = own[0] - own[k + 1];
      lowest = hn::Min(lowest, own[k + 1]);
    }
    hn::StoreInterleaved4(own[0], own[1], own[2], own[3], tag, weights + row * (D + 1));
    for (Index lane = 0; lane < lanes; ++lane) {
      std::memcpy(slots + (row + lane) * (D + 1), vertices.data(), sizeof vertices);
    }
    const int inside = std::countr_one(bits_of(tag, hn::Min(lowest, own[0]) > error));
    if (inside < lanes) return row + inside;
  }
  return row;
}

RunWeigher run_weigher(Index dimension) { return dimension == 3 ? weigh_run : nullptr; }

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(run_weigher);

RunWeigher run_weigher(Index dimension) { return HWY_DYNAMIC_DISPATCH(run_weigher)(dimension); }

}  // namespace barynet
#endif
