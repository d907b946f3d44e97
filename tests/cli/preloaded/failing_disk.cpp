// Preloaded into the program, this gives staged outputs a disk with the fault that DISK_FAULT
// names:
//   quota   Writes seem to succeed and are dropped. As on NFS, the descriptor that took them
//           reports it once, when it is synced or closed.
//   close   Closing a descriptor that can write fails.
//   fsync   Syncing fails.
// DISK_FAULT_RANK keeps the fault to one rank. DISK_LOG names a file that lists syncs and renames.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/uio.h>

#include <bitset>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

std::bitset<4096> lost_writes;  // NOLINT: the C library's calls carry no context

std::string variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

std::string path_of(int file) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), ignored);
}

bool suffers(int file, const std::string& fault) {
  const std::string rank = variable("OMPI_COMM_WORLD_RANK", "0");
  if (variable("DISK_FAULT") != fault || variable("DISK_FAULT_RANK", rank.c_str()) != rank) {
    return false;
  }
  // The lock files of MPI-IO have an extension.
  const std::filesystem::path path = path_of(file);
  return path.string().find(".partial-") != std::string::npos &&
         path.filename().string().starts_with("barynet-") && !path.has_extension();
}

bool drops_write(int file) {
  if (!suffers(file, "quota")) return false;
  lost_writes[file] = true;
  return true;
}

bool reports_lost_write(int file) {
  if (file < 0 || file >= static_cast<int>(lost_writes.size()) || !lost_writes[file]) return false;
  lost_writes[file] = false;
  return true;
}

int fail_with(int cause) {
  errno = cause;
  return -1;
}

void record(const std::string& line) {
  const std::string log = variable("DISK_LOG");
  if (!log.empty()) std::ofstream(log, std::ios::app) << line + '\n';
}

template <class Result, class... Arguments>
Result pass_on(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
extern "C" {

ssize_t write(int file, const void* data, size_t bytes) {
  return drops_write(file) ? static_cast<ssize_t>(bytes)
                           : pass_on<ssize_t>("write", file, data, bytes);
}

ssize_t pwrite(int file, const void* data, size_t bytes, off_t offset) {
  return drops_write(file) ? static_cast<ssize_t>(bytes)
                           : pass_on<ssize_t>("pwrite", file, data, bytes, offset);
}

ssize_t pwrite64(int file, const void* data, size_t bytes, off64_t offset) {
  return pwrite(file, data, bytes, offset);
}

ssize_t pwritev(int file, const iovec* parts, int count, off_t offset) {
  if (!drops_write(file)) return pass_on<ssize_t>("pwritev", file, parts, count, offset);
  size_t bytes = 0;
  for (int k = 0; k < count; ++k) bytes += parts[k].iov_len;
  return static_cast<ssize_t>(bytes);
}

int close(int file) {
  const bool fails = reports_lost_write(file) ||
                     (suffers(file, "close") && (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY);
  const int result = pass_on<int>("close", file);
  return fails ? fail_with(EDQUOT) : result;
}

int fsync(int file) {
  record("fsync " + path_of(file));
  if (reports_lost_write(file)) return fail_with(EDQUOT);
  return suffers(file, "fsync") ? fail_with(EIO) : pass_on<int>("fsync", file);
}

int rename(const char* from, const char* to) noexcept {
  record(std::string("rename ") + to);
  return pass_on<int>("rename", from, to);
}

// As where each node keeps its own locks.
int flock(int /*file*/, int /*operation*/) noexcept { return 0; }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
