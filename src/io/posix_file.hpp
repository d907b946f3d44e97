#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "barynet/core/buffer.hpp"
#include "barynet/core/error.hpp"

namespace barynet {

/// A file that is read from end to end goes in pieces that stay in the processor's cache.
inline constexpr Index cached_piece_bytes = Index{1} << 18;

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// A regular file, read at any offset.
class InputFile {
 public:
  /// Says why a path is not a file that can be read.
  explicit InputFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Index size() const { return size_; }
  void read(Index offset, Index bytes, char* into) const;
  /// At most that many bytes from there.
  [[nodiscard]] std::string text(Index offset, Index bytes) const;
  [[nodiscard]] std::string head(Index bytes) const { return text(0, bytes); }

 private:
  std::string path_;
  Descriptor descriptor_;
  Index size_ = 0;
};

/// A file or standard output, written in order by one rank.
class SequentialFile {
 public:
  enum class Opening { created, existing, emptied, appended };

  /// An empty path is standard output. Messages call the file `name`.
  SequentialFile(const std::string& path, const std::string& name,
                 Opening opening = Opening::created);
  void write(std::string_view bytes);
  void close();

 private:
  std::string name_;
  Descriptor descriptor_;
};

/// For a failed sync through MPI-IO, which gives no cause.
[[nodiscard]] Error lost_bytes(const std::string& name);

/// Waits until the disk has a file's bytes, or a folder's names. Messages call it `name`.
void sync_to_disk(const std::string& path, const std::string& name);

}  // namespace barynet
