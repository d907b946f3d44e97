#pragma once

#include "barynet/io/model_file.hpp"
#include "query_source.hpp"
#include "sample_file.hpp"

namespace barynet {

/// Opens --samples with --queries or --grid, each read in the light of the other. Collective.
[[nodiscard]] std::pair<SampleFile, std::unique_ptr<QuerySource>> open_inputs(Job& job);
/// Opens --queries, and finds a saved model's columns in it. Collective.
[[nodiscard]] std::pair<std::unique_ptr<Table>, QueryColumns> match_queries(Job& job,
                                                                            const ModelFile& file);
/// Opens --queries or --grid for a saved model. Collective.
[[nodiscard]] std::unique_ptr<QuerySource> open_queries_for(Job& job, const ModelFile& file);

}  // namespace barynet
