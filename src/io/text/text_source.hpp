#pragma once

#include <optional>
#include <string>

#include "barynet/parallel/communicator.hpp"
#include "posix_file.hpp"

namespace barynet {

/// A text's bytes, at any offset and on any rank. A plain file is read where it lies; text that is
/// compressed, piped or in another encoding is held in memory.
class TextSource {
 public:
  /// The path "-" is standard input. An empty `encoding` leaves the bytes as they are. Collective.
  TextSource(const Communicator& world, const std::string& path, const std::string& encoding);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Index size() const { return file_ ? file_->size() : size_of(held_); }
  void read(Index offset, Index bytes, char* into) const;
  /// At most that many bytes from the start.
  [[nodiscard]] std::string head(Index bytes) const;

 private:
  std::string name_;
  std::optional<InputFile> file_;
  Buffer<char> held_;
};

}  // namespace barynet
