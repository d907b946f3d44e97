#include "barynet/surface/vector_math.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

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

bool widen_floats(const float* in, float flag, std::span<double> out) {
  const hn::ScalableTag<double> tag;
  const hn::Rebind<float, decltype(tag)> narrow;
  const std::size_t lanes = hn::Lanes(tag);
  auto infinite = hn::FirstN(tag, 0);
  std::size_t i = 0;
  for (; i + lanes <= out.size(); i += lanes) {
    auto x = hn::PromoteTo(tag, hn::LoadU(narrow, in + i));
    x = hn::IfThenElse(x == hn::Set(tag, flag), hn::Set(tag, missing), x);
    infinite = hn::Or(infinite, hn::Abs(x) == hn::Set(tag, infinity));
    hn::StoreU(x, tag, &out[i]);
  }
  bool finite = hn::AllFalse(tag, infinite);
  for (; i < out.size(); ++i) {
    out[i] = in[i] == flag ? missing : in[i];
    finite = finite && !std::isinf(out[i]);
  }
  return finite;
}

/// A bit for each of up to 64 entries that passes a test of vectors.
template <class Test>
HWY_INLINE std::uint64_t passing_bits(std::span<const double> entries, const Test& test) {
  const hn::CappedTag<double, 8> tag;
  const std::size_t lanes = hn::Lanes(tag);
  std::uint64_t word = 0;
  std::uint8_t bits[8] = {};
  std::size_t i = 0;
  for (; i + lanes <= entries.size(); i += lanes) {
    hn::StoreMaskBits(tag, test(tag, hn::LoadU(tag, &entries[i])), bits);
    word |= std::uint64_t{bits[0]} << i;
  }
  for (; i < entries.size(); ++i)
    word |= std::uint64_t{hn::AllTrue(tag, test(tag, hn::Set(tag, entries[i])))} << i;
  return word;
}

void mark_numbers(std::span<const double> entries, std::uint64_t* words) {
  for (std::size_t first = 0; first < entries.size(); first += 64) {
    words[first / 64] =
        passing_bits(entries.subspan(first, std::min<std::size_t>(64, entries.size() - first)),
                     [](auto /*tag*/, auto x) HWY_ATTR { return hn::Not(hn::IsNaN(x)); });
  }
}

void list_below(std::span<const double> entries, double limit, Index first,
                std::vector<Index>& list) {
  for (Index start = 0; start < size_of(entries); start += 64) {
    std::uint64_t word =
        passing_bits(entries.subspan(start, std::min<Index>(64, size_of(entries) - start)),
                     [limit](auto tag, auto x) HWY_ATTR { return x < hn::Set(tag, limit); });
    for (; word != 0; word &= word - 1) list.push_back(first + start + std::countr_zero(word));
  }
}

void column_products(MatrixView block, Index count, Matrix& products) {
  const hn::CappedTag<double, product_tile / 2> tag;
  const auto lanes = static_cast<Index>(hn::Lanes(tag));
  const Index width = block.columns();
  products.reshape(count + 3, width);
  for (Index i = 0; i < count; i += 4) {
    for (Index k = i / product_tile * product_tile; k < width; k += 2 * lanes) {
      hn::Vec<decltype(tag)> sums[4][2];
      for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(tag);
      const double* row = block.data();
      for (Index r = 0; r < block.rows(); ++r, row += width) {
        const auto low = hn::LoadU(tag, row + k);
        const auto high = hn::LoadU(tag, row + k + lanes);
        for (Index a = 0; a < 4; ++a) {
          sums[a][0] = hn::MulAdd(hn::Set(tag, row[i + a]), low, sums[a][0]);
          sums[a][1] = hn::MulAdd(hn::Set(tag, row[i + a]), high, sums[a][1]);
        }
      }
      for (Index a = 0; a < 4; ++a) {
        hn::StoreU(sums[a][0], tag, &products(i + a, k));
        hn::StoreU(sums[a][1], tag, &products(i + a, k + lanes));
      }
    }
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(column_products);
HWY_EXPORT(exp_each);
HWY_EXPORT(list_below);
HWY_EXPORT(log_magnitude_each);
HWY_EXPORT(mark_numbers);
HWY_EXPORT(widen_floats);

bool widen_floats(const float* in, float flag, std::span<double> out) {
  return HWY_DYNAMIC_DISPATCH(widen_floats)(in, flag, out);
}

void mark_numbers(std::span<const double> entries, std::uint64_t* words) {
  HWY_DYNAMIC_DISPATCH(mark_numbers)(entries, words);
}

void list_below(std::span<const double> entries, double limit, Index first,
                std::vector<Index>& list) {
  HWY_DYNAMIC_DISPATCH(list_below)(entries, limit, first, list);
}

void exp_each(std::span<const double> in, double* out) { HWY_DYNAMIC_DISPATCH(exp_each)(in, out); }

void log_magnitude_each(std::span<const double> in, double* out) {
  HWY_DYNAMIC_DISPATCH(log_magnitude_each)(in, out);
}

void column_products(MatrixView block, Index count, Matrix& products) {
  HWY_DYNAMIC_DISPATCH(column_products)(block, count, products);
}

}  // namespace barynet
#endif
