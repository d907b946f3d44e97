#pragma once

#include <string>
#include <string_view>

namespace barynet {

// How a file's contents show that barynet wrote it, and that nothing has been added since. So a
// copy is as good as the original.

/// The words for a comment in the first line of a text whose other lines are `body`.
[[nodiscard]] std::string seal_for(std::string_view kind, std::string_view body);

/// Ends a closed map with a digest of its size and ends, which its readers never reach. A tool that
/// copies or updates the map drops that, or writes past it. Messages call the file `name`.
void append_seal(const std::string& path, const std::string& name, std::string_view kind);

/// Why an existing file is not an output of this kind with nothing added, or "" if it is. `header`
/// is the first line of a CSV that would replace it.
[[nodiscard]] std::string reason_to_keep(const std::string& path, std::string_view kind,
                                         const std::string& header = "");

// A CSV has no place for a checksum, so `reason_to_keep` cannot see edited rows. These see to them.

/// Puts a digest in the last digits of a closed file's time, which any edit or plain copy spoils.
void stamp_time(const std::string& path);
/// Whether a file is absent, still has that stamp, or has the same bytes as its replacement.
[[nodiscard]] bool is_expendable(const std::string& path, const std::string& replacement);
/// Copies a file to the first free name PATH.~NUMBER~, and returns that.
std::string back_up(const std::string& path);
/// Whether a CSV of this kind has no column of barynet's own, and so may be a user's measurements.
[[nodiscard]] bool is_anonymous(std::string_view kind);

}  // namespace barynet
