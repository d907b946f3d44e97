#pragma once

#include "barynet/io/columns.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/network/model.hpp"
#include "runtime/job.hpp"

namespace barynet {

/// From --inputs, --targets, --sample-weights and --groups.
[[nodiscard]] ColumnRequest column_request(const Settings& settings);

/// The file of --samples, and the columns taken from it.
struct SampleFile {
  std::shared_ptr<Table> table;
  SampleColumns columns;
  Index rows = 0;
};

/// Opens it, chooses its columns and says which. `queries` may be null. Collective.
[[nodiscard]] SampleFile open_samples(Job& job, const ColumnRequest& request, Table* queries);
/// The same for a file that is open already.
[[nodiscard]] SampleFile choose_samples(Job& job, std::unique_ptr<Table> opened,
                                        const ColumnRequest& request, Table* queries);
/// The options, with what the file says of its columns. Refuses a name that is none of them.
[[nodiscard]] ModelOptions options_for(Job& job, const SampleFile& file, ModelOptions options);
/// This rank's share of the rows. Collective.
[[nodiscard]] Samples read_samples(Job& job, const SampleFile& file);

}  // namespace barynet
