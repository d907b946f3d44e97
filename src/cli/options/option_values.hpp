#pragma once

#include "barynet/core/options.hpp"
#include "barynet/io/result_writer.hpp"
#include "barynet/study/function.hpp"
#include "barynet/study/layout.hpp"
#include "settings.hpp"

namespace barynet {

[[nodiscard]] bool has_channel_file(const Settings& settings);
/// From those of the library's options that the command takes.
[[nodiscard]] ModelOptions model_options(const Settings& settings);
/// A layout with only what --write asks for filled in.
[[nodiscard]] ResultLayout requested_outputs(const Settings& settings);

/// From --bounds, which must be given.
[[nodiscard]] Box given_bounds(const Settings& settings, Index dimension);
[[nodiscard]] std::string bounds_text(const Box& bounds);
[[nodiscard]] std::vector<Index> grid_counts(const Settings& settings, Index dimension);
[[nodiscard]] std::vector<double> cell_sizes(const Settings& settings, Index dimension);

/// From --function and --dimension, or else the number of ranges in --bounds.
[[nodiscard]] Function given_function(const Settings& settings);
[[nodiscard]] Layout given_layout(const Settings& settings);
[[nodiscard]] std::uint64_t given_seed(const Settings& settings);

}  // namespace barynet
