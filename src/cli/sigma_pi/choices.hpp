#pragma once

#include <array>
#include <string_view>

#include "../settings.hpp"
#include "barynet/sigma_pi/model.hpp"

namespace barynet::sigma_pi {

/// In the order of `Layout`.
inline constexpr std::array<std::string_view, 5> layout_names{"neuron", "chain", "layered",
                                                              "window", "committee"};

/// From `option::sigma_pi_group`.
[[nodiscard]] Options given_options(Settings& settings);

enum class TargetType { automatic, labels, numbers };
[[nodiscard]] TargetType given_target_type(const Settings& settings);

}  // namespace barynet::sigma_pi
