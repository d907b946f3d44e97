#pragma once

#include <span>

#include "barynet/core/matrix.hpp"

namespace barynet {

/// out = exp(in), for arguments up to 700; they may be one array.
void exp_each(std::span<const double> in, double* out);

/// out = ln |in|, but 0 for 0; they may be one array.
void log_magnitude_each(std::span<const double> in, double* out);

inline constexpr Index product_tile = 8;

/// The products of the first `count` columns with themselves and with each later one, as a row for
/// each. The block's width is a multiple of `product_tile`.
void column_products(MatrixView block, Index count, Matrix& products);

/// Copies floats, with NaN for each `flag`. False if some other one is infinite.
[[nodiscard]] bool widen_floats(const float* in, float flag, std::span<double> out);

/// Appends `first` + i for each entry i that is below the limit. It is quickest if few are.
void list_below(std::span<const double> entries, double limit, Index first,
                std::vector<Index>& list);

/// Sets bit i % 64 of word i / 64 where entry i is not NaN, and clears the words' other bits.
void mark_numbers(std::span<const double> entries, std::uint64_t* words);

}  // namespace barynet
