#include "staging.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "barynet/core/error.hpp"
#include "barynet/io/text.hpp"
#include "file_access.hpp"
#include "posix_file.hpp"

namespace barynet {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view unique_part = "XXXXXX";
// Longer than clusters let a job run.
constexpr std::chrono::days longest_job(30);

std::string first_line(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

/// The same for processes that see each other's numbers, and only for them. A lock would not do,
/// since many cluster file systems keep locks to one node.
std::string machine_tag() {
  std::error_code ignored;
  return fmt::format("{:016x}",
                     text_digest(first_line("/proc/sys/kernel/hostname") +
                                 first_line("/proc/sys/kernel/random/boot_id") +
                                 fs::read_symlink("/proc/self/ns/pid", ignored).string()));
}

bool has_ended(pid_t process) {
  if (kill(process, 0) != 0) return errno == ESRCH;
  const std::string status = first_line(fmt::format("/proc/{}/stat", process));
  return status.find(") Z ") != std::string::npos;  // Its parent has not yet noticed.
}

/// `maker` is the end of the folder's name: the machine's tag, the process and the unique part.
bool is_abandoned(const fs::path& folder, const std::string& maker) {
  const std::vector<std::string> parts = split(maker, '-');
  if (parts.empty() || parts.back().size() != unique_part.size()) return false;
  if (parts.size() == 3 && parts[0] == machine_tag()) return has_ended(std::atoi(parts[1].c_str()));
  std::error_code error;
  const auto made = fs::last_write_time(folder, error);
  return !error && fs::file_time_type::clock::now() - made > longest_job;
}

void remove_abandoned(const fs::path& parent, const std::string& prefix) {
  std::error_code error;
  std::error_code ignored;
  for (fs::directory_iterator entry(parent, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(prefix) && is_directory(entry->symlink_status(ignored)) &&
        is_abandoned(entry->path(), name.substr(prefix.size()))) {
      fs::remove_all(entry->path(), ignored);
    }
  }
}

/// Where a path leads, even through a link whose target does not exist yet.
fs::path place_of(const std::string& output) {
  try {
    fs::path place = fs::absolute(output);
    // `exists` throws on a loop, and on a link that the system forbids us to follow.
    while (is_symlink(place) && !exists(place)) place = place.parent_path() / read_symlink(place);
    return weakly_canonical(place);
  } catch (const fs::filesystem_error& error) {
    throw bad_input(fmt::format("cannot write {}: {}", output, error.code().message()));
  }
}

}  // namespace

StagingFolder::StagingFolder(const std::string& output) : name_(output), output_(place_of(output)) {
  const fs::path parent = output_.parent_path();
  const std::string prefix =
      fmt::format(".{}.partial-", output_.filename().string().substr(0, 100));
  remove_abandoned(parent, prefix);
  std::string folder =
      parent / fmt::format("{}{}-{}-{}", prefix, machine_tag(), getpid(), unique_part);
  if (mkdtemp(folder.data()) == nullptr) {
    throw bad_input(fmt::format(
        "cannot write {}: the folder {} {}", output, parent.string(),
        errno == ENOENT ? "does not exist" : fmt::format("refuses it ({})", std::strerror(errno))));
  }
  folder_ = folder;
  removal_.emplace(file(), folder_);
}

StagingFolder::~StagingFolder() {
  std::error_code ignored;
  if (!kept_) fs::remove_all(folder_, ignored);
}

// Open MPI names a semaphore after the file, so the name too must be this job's alone.
std::string StagingFolder::file() const {
  const std::string folder = folder_;
  return folder_ / ("barynet-" + folder.substr(folder.size() - unique_part.size()));
}

void StagingFolder::publish(bool synced) {
  std::error_code error;
  if (synced) sync_to_disk(file(), name_);
  if (fs::exists(output_, error) && !copy_access(output_, file())) return copy_into_output(synced);
  fs::rename(file(), output_, error);
  if (error) throw failure(fmt::format("cannot write {}: {}", name_, error.message()));
  if (synced) sync_to_disk(output_.parent_path(), name_);
}

// Only root may give a file away, so another user's file stays theirs only if it is written in
// place. That is not one step, so the staged file outlives any failure.
void StagingFolder::copy_into_output(bool synced) {
  removal_.reset();
  kept_ = true;
  try {
    const InputFile staged(file());
    SequentialFile output(output_, name_, SequentialFile::Opening::emptied);
    for (Index done = 0; done < staged.size(); done += cached_piece_bytes) {
      output.write(staged.text(done, cached_piece_bytes));
    }
    output.close();
    if (synced) sync_to_disk(output_, name_);
  } catch (const Error& error) {
    throw failure(
        fmt::format("{}; the new contents are in {} until the next run", error.what(), file()));
  }
  kept_ = false;
}

}  // namespace barynet
