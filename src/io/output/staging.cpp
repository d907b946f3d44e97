#include "staging.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "barynet/core/error.hpp"

namespace barynet {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view unique_part = "XXXXXX";

enum class Claim { won, lost, unsupported };

Claim claim_folder(const fs::path& folder, Descriptor& lock) {
  lock =
      Descriptor(open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (lock.number() < 0) return Claim::lost;
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK ? Claim::lost : Claim::unsupported;
  }
  // Another job may have locked and removed the folder since the file was opened.
  struct stat status {};
  return fstat(lock.number(), &status) == 0 && status.st_nlink > 0 ? Claim::won : Claim::lost;
}

void remove_folder(const fs::path& folder, Descriptor& lock) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  lock = Descriptor();
  fs::remove(folder, ignored);  // NFS keeps a folder while a file in it is open.
}

void remove_abandoned(const fs::path& parent, const std::string& prefix) {
  std::error_code error;
  for (fs::directory_iterator entry(parent, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix) || name.size() != prefix.size() + unique_part.size()) continue;
    if (entry->is_symlink(error)) continue;
    Descriptor lock;
    if (claim_folder(entry->path(), lock) == Claim::won) remove_folder(entry->path(), lock);
  }
}

}  // namespace

StagingFolder::StagingFolder(const std::string& output) {
  std::error_code error;
  output_ = fs::weakly_canonical(fs::absolute(output), error);
  if (error) throw bad_input(fmt::format("cannot write {}: {}", output, error.message()));
  const fs::path parent = output_.parent_path();
  const std::string prefix =
      fmt::format(".{}.partial-", output_.filename().string().substr(0, 100));
  remove_abandoned(parent, prefix);
  for (int attempt = 0; attempt < 10; ++attempt) {
    std::string folder = parent / (prefix + std::string(unique_part));
    if (mkdtemp(folder.data()) == nullptr) break;
    folder_ = folder;
    if (claim_folder(folder_, lock_) != Claim::lost) {
      removal_.emplace(file(), folder_ / "lock", folder_);
      return;
    }
    rmdir(folder.c_str());
  }
  throw bad_input(fmt::format(
      "cannot write {}: the folder {} {}", output, parent.string(),
      errno == ENOENT ? "does not exist" : fmt::format("refuses it ({})", std::strerror(errno))));
}

StagingFolder::~StagingFolder() { remove_folder(folder_, lock_); }

// Open MPI names a semaphore after the file, so the name too must be this job's alone.
std::string StagingFolder::file() const {
  const std::string folder = folder_;
  return folder_ / ("barynet-" + folder.substr(folder.size() - unique_part.size()));
}

void StagingFolder::publish() const {
  std::error_code error;
  const fs::file_status replaced = fs::status(output_, error);
  if (!error) fs::permissions(file(), replaced.permissions(), error);
  fs::rename(file(), output_, error);
  if (error) throw failure(fmt::format("cannot write {}: {}", output_.string(), error.message()));
}

}  // namespace barynet
