#include "posix_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "barynet/core/error.hpp"

namespace barynet {
namespace {

[[noreturn]] void fail_to_write(const std::string& name) {
  throw failure(fmt::format("cannot write {}: {}", name, std::strerror(errno)));
}

int flags_for(SequentialFile::Opening opening) {
  if (opening == SequentialFile::Opening::created) return O_CREAT | O_EXCL;
  if (opening == SequentialFile::Opening::appended) return O_APPEND;
  return opening == SequentialFile::Opening::emptied ? O_TRUNC : 0;
}

}  // namespace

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

std::string InputFile::text(Index offset, Index bytes) const {
  std::string text(std::min(bytes, size_ - offset), '\0');
  read(offset, size_of(text), text.data());
  return text;
}

SequentialFile::SequentialFile(const std::string& path, const std::string& name, Opening opening)
    : name_(path.empty() ? "standard output" : name),
      descriptor_(path.empty() ? dup(STDOUT_FILENO)
                               : open(path.c_str(), O_WRONLY | flags_for(opening), 0666)) {
  if (descriptor_.number() < 0) fail_to_write(name_);
}

void SequentialFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const Index written = ::write(descriptor_.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_to_write(name_);
    bytes.remove_prefix(std::max<Index>(written, 0));
  }
}

void SequentialFile::close() {
  if (::close(descriptor_.release()) != 0) fail_to_write(name_);
}

Error lost_bytes(const std::string& name) {
  return failure("cannot write " + name +
                 ": the file system did not take all its bytes; check the disk and your quota");
}

void sync_to_disk(const std::string& path, const std::string& name) {
  const bool folder = std::filesystem::is_directory(path);
  // NFS reports late errors to those who may write.
  Descriptor file(open(path.c_str(), (folder ? O_RDONLY : O_WRONLY) | O_CLOEXEC));
  // A folder may take files without being readable, and some file systems cannot sync one.
  if (folder && file.number() < 0 && errno == EACCES) return;
  if (file.number() < 0 || (fsync(file.number()) != 0 && errno != EINVAL) ||
      ::close(file.release()) != 0) {
    fail_to_write(name);
  }
}

}  // namespace barynet
