#pragma once

#include <cstdint>
#include <optional>

#include "barynet/network/training.hpp"
#include "barynet/study/grid.hpp"

namespace barynet {

inline constexpr Index max_suggestions = 100'000;

struct SuggestionRequest {
  Index count = 1;
  std::optional<Box> bounds{};  ///< The samples' box, if none
  std::uint64_t seed = 0;
};

/// Well-separated places where new samples would lower the model's error most, the best first.
/// Every rank gets them all. Collective.
[[nodiscard]] Matrix suggest(const Ranks& communicator, Samples samples,
                             const SuggestionRequest& request, ModelOptions options = {},
                             Reporter& reporter = Reporter::silent());

}  // namespace barynet
