#pragma once

#include <string>

#include "barynet/parallel/communicator.hpp"

namespace barynet {

// A model or checkpoint starts with a block that HDF5 leaves alone. It states the file's kind and
// size, and the CRC-32 of all that follows. So damage is found before HDF5 parses a byte.

inline constexpr Index checksum_block_bytes = 512;

/// Fills the block of a closed file, which messages call `name`. Collective.
void write_checksum(const Communicator& world, const std::string& path, const std::string& name,
                    const std::string& kind);

/// The kind that a file's block states, or "" if there is no such block. Throws if the bytes are
/// not those that were written. Each rank reads a share of them. Collective.
std::string verify_checksum(const Communicator& world, const std::string& path);

}  // namespace barynet
