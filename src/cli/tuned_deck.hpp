#pragma once

#include "barynet/io/output.hpp"

namespace barynet {

/// The deck, under a first line that holds its digest, so that an edit shows.
[[nodiscard]] std::string sealed_deck(const std::string& body);

/// The kind of output that may replace the file at `path` if that is a deck as `tune` left it.
[[nodiscard]] OutputKind tuned_deck_kind(const std::string& path);

/// The file's text if `tune` wrote it, edited or not; or else nothing. Collective.
[[nodiscard]] std::string read_tuned_deck(const Communicator& world, const std::string& path);

}  // namespace barynet
