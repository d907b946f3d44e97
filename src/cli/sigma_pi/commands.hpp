#pragma once

#include <array>
#include <string>

#include "../job.hpp"
#include "barynet/io/model_file.hpp"

namespace barynet::option {

inline constexpr Option network{"network", "NAME",
                                "sigma-pi: committee, neuron, chain, layered or window"};
inline constexpr Option members{"members", "M", "a committee's neurons (25)"};
inline constexpr Option products{"products", "K", "the most that a linked neuron learns (16)"};
inline constexpr Option length{"length", "L", "a linked network's layers, instead"};
inline constexpr Option width{"width", "m", "of a layered network (3)"};
inline constexpr Option window{"window", "l", "of a window network (2)"};
inline constexpr Option categories{"categories", "a,b", "columns to take as categories or classes"};
inline constexpr Option target_type{"target-type", "TYPE", "auto, labels or numbers"};
inline constexpr Option numbers{"numbers", "MODE", "numeric inputs as thresholds, or raw"};
inline constexpr Option thresholds{"thresholds", "T", "the most for one column (1024)"};
inline constexpr Option ring{"ring", "NAME", "integers, reals, or a prime"};

/// Their defaults are the library's.
inline constexpr std::array sigma_pi_group{network, members,    products,   length,
                                           width,   window,     categories, target_type,
                                           numbers, thresholds, ring,       seed};

}  // namespace barynet::option

/// The commands' work under this method. Each function is collective.
namespace barynet::sigma_pi {

void run_train(Job& job);
void run_validate(Job& job);
void run_predict(Job& job, const ModelFile& file);
/// For `info`.
[[nodiscard]] std::string describe_model(const Communicator& world, const ModelFile& file);

}  // namespace barynet::sigma_pi
