#pragma once

#include "commands/inputs/query_source.hpp"
#include "commands/inputs/sample_file.hpp"

namespace barynet {

/// Whether the targets are time steps or levels that can go to the output one after another.
[[nodiscard]] bool is_regridding(Job& job, const SampleFile& samples);
/// Predicts them so, in bounded memory. Collective.
void regrid(Job& job, const SampleFile& samples, QuerySource& queries, const ModelOptions& options);

}  // namespace barynet
