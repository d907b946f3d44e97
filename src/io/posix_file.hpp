#pragma once

#include <ctime>
#include <string>
#include <string_view>
#include <utility>

#include "barynet/core/buffer.hpp"

namespace barynet {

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
  [[nodiscard]] std::timespec modified() const { return modified_; }
  void read(Index offset, Index bytes, char* into) const;
  /// At most that many bytes from the file's start.
  [[nodiscard]] std::string head(Index bytes) const;

 private:
  std::string path_;
  Descriptor descriptor_;
  Index size_ = 0;
  std::timespec modified_{};
};

/// A new file or standard output, written in order by one rank.
class SequentialFile {
 public:
  /// An empty path is standard output. Messages call the file `name`.
  SequentialFile(const std::string& path, const std::string& name);
  void write(std::string_view bytes);
  void close();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  Descriptor descriptor_;
};

}  // namespace barynet
