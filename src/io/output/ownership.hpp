#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace barynet {

// How an output shows that barynet wrote it, and that nothing has been added since. HDF5 has its
// /run group, and text with comments a seal in its first line. CSV has no room for either, and its
// header could be anyone's, so it gets a stamp outside its contents.

/// The words for a comment in the first line of a text whose other lines are `body`.
[[nodiscard]] std::string seal_for(std::string_view kind, std::string_view body);

/// Records the kind, size and time of the closed file `staged`, which is about to become `output`.
/// The record is an extended attribute or, where there are none, a hidden file beside `output`.
void stamp_file(const std::filesystem::path& staged, const std::filesystem::path& output,
                std::string_view kind);

/// Why an existing file is not an output of this kind as barynet left it, or "" if it is.
[[nodiscard]] std::string reason_to_keep(const std::string& path, std::string_view kind);

}  // namespace barynet
