#pragma once

#include <string>
#include <string_view>

namespace barynet {

// How a file's contents show that barynet wrote it, and that nothing has been added since. So a
// copy is as good as the original.

/// The words for a comment in the first line of a text whose other lines are `body`.
[[nodiscard]] std::string seal_for(std::string_view kind, std::string_view body);

/// Why an existing file is not an output of this kind with nothing added, or "" if it is.
[[nodiscard]] std::string reason_to_keep(const std::string& path, std::string_view kind);

/// A CSV of samples has no column that is barynet's own, so `reason_to_keep` cannot tell it from a
/// user's measurements. These serve for it instead.
[[nodiscard]] bool is_anonymous(const std::string& path, std::string_view kind);
/// Puts a digest in the last digits of a closed file's time, which any edit then spoils.
void stamp_time(const std::string& path);
/// Whether a file still has that stamp, or has the same bytes as its replacement.
[[nodiscard]] bool is_expendable(const std::string& path, const std::string& replacement);

}  // namespace barynet
