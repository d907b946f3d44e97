#include "vector_math.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vector_math.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <bool Logarithm>
void map_each(std::span<const double> in, double* out) {
  const hn::ScalableTag<double> tag;
  const std::size_t lanes = hn::Lanes(tag);
  for (std::size_t first = 0; first < in.size(); first += lanes) {
    const std::size_t count = std::min(lanes, in.size() - first);
    double rest[hn::MaxLanes(tag)] = {};
    if (count < lanes) std::copy_n(&in[first], count, rest);
    auto x = hn::LoadU(tag, count < lanes ? rest : &in[first]);
    if constexpr (Logarithm) {
      x = hn::IfThenZeroElse(x == hn::Zero(tag), hn::Log(tag, hn::Abs(x)));
    } else {
      x = hn::Exp(tag, hn::Min(x, hn::Set(tag, 700)));
    }
    hn::StoreU(x, tag, count < lanes ? rest : out + first);
    if (count < lanes) std::copy_n(rest, count, out + first);
  }
}

void exp_each(std::span<const double> in, double* out) { map_each<false>(in, out); }
void log_magnitude_each(std::span<const double> in, double* out) { map_each<true>(in, out); }

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(exp_each);
HWY_EXPORT(log_magnitude_each);

void exp_each(std::span<const double> in, double* out) { HWY_DYNAMIC_DISPATCH(exp_each)(in, out); }

void log_magnitude_each(std::span<const double> in, double* out) {
  HWY_DYNAMIC_DISPATCH(log_magnitude_each)(in, out);
}

}  // namespace barynet
#endif
