#pragma once

#include "barynet/io/run_record.hpp"

namespace barynet {

struct PerRankArray {
  std::string path;
  ElementType type;
  Buffer<std::uint64_t> bits;  ///< One element a rank.
};

/// Collective.
[[nodiscard]] std::vector<PerRankArray> gather_per_rank(const Communicator& world,
                                                        const RunRecord& run);
/// Writes /run, which must come last: it records what the file holds.
void write_run_group(Hdf5File& file, const std::string& kind, const RunRecord& run,
                     std::span<const PerRankArray> arrays, Index ranks);
/// Whether the file's objects, shapes and attributes are still those that barynet wrote.
[[nodiscard]] bool has_original_contents(const Hdf5File& file);

}  // namespace barynet
