#pragma once

#include <string_view>

namespace barynet {

[[nodiscard]] bool is_same_in_any_case(std::string_view column, std::string_view name);

}  // namespace barynet
