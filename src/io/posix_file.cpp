#include "posix_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "barynet/core/error.hpp"

namespace barynet {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

// O_NONBLOCK, or opening a pipe would wait for its writer.
InputFile::InputFile(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  struct stat status {};
  if (descriptor_.number() < 0 || fstat(descriptor_.number(), &status) != 0) {
    throw bad_input(fmt::format("cannot read {}: {}", path_, std::strerror(errno)));
  }
  if (S_ISDIR(status.st_mode)) throw bad_input(path_ + " is a folder, not a file");
  if (!S_ISREG(status.st_mode)) {
    throw bad_input(path_ + " is a pipe or a device: save its contents to a file first");
  }
  size_ = status.st_size;
  modified_ = status.st_mtim;
}

void InputFile::read(Index offset, Index bytes, char* into) const {
  for (Index done = 0; done < bytes;) {
    const Index got = pread(descriptor_.number(), into + done, bytes - done, offset + done);
    if (got == 0) throw failure(path_ + " changed while it was being read");
    if (got < 0 && errno != EINTR) {
      throw failure(fmt::format("cannot read {}: {}", path_, std::strerror(errno)));
    }
    done += std::max<Index>(got, 0);
  }
}

std::string InputFile::head(Index bytes) const {
  std::string text(std::min(bytes, size_), '\0');
  read(0, size_of(text), text.data());
  return text;
}

SequentialFile::SequentialFile(const std::string& path, const std::string& name)
    : name_(path.empty() ? "standard output" : name),
      descriptor_(path.empty() ? dup(STDOUT_FILENO)
                               : open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666)) {
  if (descriptor_.number() < 0) fail();
}

void SequentialFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const Index written = ::write(descriptor_.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    bytes.remove_prefix(std::max<Index>(written, 0));
  }
}

void SequentialFile::close() {
  if (::close(descriptor_.release()) != 0) fail();
}

void SequentialFile::fail() const {
  throw failure(fmt::format("cannot write {}: {}", name_, std::strerror(errno)));
}

}  // namespace barynet
