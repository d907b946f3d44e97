#include "barynet/geometry/near_face.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "packets/contenders.cpp"
#include <hwy/foreach_target.h>

#include "contenders-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

template <int D>
bool list_with(const SampleIndex& index, MatrixView contest, Index most, std::vector<Slot>& slots) {
  FixedBox<D> box;
  std::copy_n(contest.row(0).begin(), D, box.lower.begin());
  std::copy_n(contest.row(1).begin(), D, box.upper.begin());
  return Contenders<D, 1 << D>(index, box, contest.slice(2, contest.rows() - 2), tilt_lead)
      .list(most, slots);
}

bool list_contenders(const SampleIndex& index, MatrixView contest, Index most,
                     std::vector<Slot>& slots) {
  return (index.dimension() == 2 ? list_with<2> : list_with<3>)(index, contest, most, slots);
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(list_contenders);

bool list_contenders(const SampleIndex& index, MatrixView contest, Index most,
                     std::vector<Slot>& slots) {
  assert(index.dimension() == 2 || index.dimension() == 3);
  slots.clear();
  return index.held() == 0 || HWY_DYNAMIC_DISPATCH(list_contenders)(index, contest, most, slots);
}

}  // namespace barynet
#endif
