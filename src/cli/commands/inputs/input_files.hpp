#pragma once

#include "barynet/io/table_file.hpp"
#include "runtime/job.hpp"

namespace barynet {

/// From --missing and the text reader's overrides, for the samples or a run's only file.
[[nodiscard]] ReadingOptions reading_options(const Settings& settings);

/// The file of --samples. Collective.
[[nodiscard]] TableFile samples_file(Job& job);
/// The file of --queries. An override with one value is for them unless there are samples in text.
/// Collective.
[[nodiscard]] TableFile queries_file(Job& job, bool beside_text_samples);

}  // namespace barynet
