#pragma once

#include "barynet/core/buffer.hpp"

namespace barynet {

inline constexpr Index max_line_bytes = Index{16} << 20;
inline constexpr Index max_columns = 100'000;
inline constexpr Index max_rows = 1'000'000'000'000;

}  // namespace barynet
