#pragma once

#include <span>
#include <string_view>

#include "barynet/io/model_file.hpp"
#include "runtime/job.hpp"

namespace barynet {

namespace option {

inline constexpr Option method{"method", "NAME", "simplex or sigma-pi", "simplex"};
inline constexpr Option model{"model", "FILE", "from barynet train, in place of --samples", "",
                              Option::Kind::input};

}  // namespace option

/// From --method. Refuses sigma-pi's options under the other method.
[[nodiscard]] Method given_method(const Settings& settings);

/// For a sigma-pi run. Options that would change nothing only get a note.
void refuse_simplex_options(Job& job);
/// Says which of `options` the user gave in vain, and why.
void note_unused(Job& job, std::span<const Option> options, std::string_view reason);

}  // namespace barynet
