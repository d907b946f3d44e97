#pragma once

#include "barynet/core/buffer.hpp"

namespace barynet {

inline constexpr Index max_line_bytes = Index{16} << 20;
/// Text that is compressed, piped or converted, which every rank holds whole.
inline constexpr Index max_held_text_bytes = Index{2} << 30;
inline constexpr Index max_columns = 100'000;
inline constexpr Index max_rows = 1'000'000'000'000;

}  // namespace barynet
