#include "barynet/io/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "barynet/io/checksum.hpp"
#include "barynet/io/map_writer.hpp"
#include "barynet/io/table.hpp"
#include "ownership.hpp"
#include "posix_file.hpp"
#include "run_group.hpp"
#include "staging.hpp"
#include "xdmf.hpp"

namespace barynet {
namespace {

void keep_for(const std::string& reason, const std::string& path) {
  if (reason.empty()) return;
  throw bad_input(
      fmt::format("{} exists and {}: choose another output, or add `overwrite`", path, reason));
}

/// Refuses what not even `overwrite` may replace.
void require_place_for_file(const Destination& destination, const struct stat& existing) {
  const std::string& path = destination.path;
  if (!S_ISREG(existing.st_mode)) {
    throw bad_input(path + " is a pipe or a device: give `output` - for standard output");
  }
  std::error_code ignored;
  for (const std::string& input : destination.inputs) {
    if (std::filesystem::equivalent(path, input, ignored)) {
      throw bad_input(path + " is an input of this run: choose another output");
    }
  }
  if (existing.st_uid != geteuid() && eaccess(path.c_str(), W_OK) != 0) {
    throw bad_input(
        path + " belongs to another user, who has not let you write it: choose another output");
  }
}

}  // namespace

Output::Output(const Communicator& world, Destination destination, std::string kind,
               Protection protection, std::string csv_header)
    : world_(world),
      destination_(std::move(destination)),
      kind_(std::move(kind)),
      protection_(protection),
      csv_header_(std::move(csv_header)) {
  if (is_standard_output()) return;
  world_.together([&] {
    if (world_.rank() != 0) return;
    require_replaceable();
    staging_ = std::make_unique<StagingFolder>(name());
    staged_path_ = staging_->file();
  });
  if (world_.size() > 1) share_staged_path();
}

void Output::require_replaceable() {
  struct stat existing {};
  const bool found = stat(name().c_str(), &existing) == 0;
  if (S_ISDIR(existing.st_mode) || name().ends_with('/')) {
    throw bad_input(name() + " is a folder: give the output a file's name");
  }
  const std::string version = fmt::format("{} {} {}.{}", existing.st_ino, existing.st_size,
                                          existing.st_ctim.tv_sec, existing.st_ctim.tv_nsec);
  if (!found || std::exchange(judged_version_, version) == version) return;
  require_place_for_file(destination_, existing);
  if (destination_.overwrite) return;
  keep_for((existing.st_mode & S_IWUSR) == 0 ? "is read-only"
                                             : reason_to_keep(name(), kind_, csv_header_),
           name());
}

// Open MPI overflows a buffer with a path of over about 230 bytes, and ROMIO takes what precedes a
// colon for the file system's type. A path through a descriptor of the folder has neither.
void Output::share_staged_path() {
  world_.broadcast(staged_path_);
  const std::filesystem::path file = staged_path_;
  world_.together([&] {
    const int folder = open(file.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
      throw bad_input(fmt::format("cannot write {}: rank {} does not see its folder ({})", name(),
                                  world_.rank(), std::strerror(errno)));
    }
    staging_descriptor_ = std::make_unique<Descriptor>(folder);
    staged_path_ = fmt::format("/proc/self/fd/{}/{}", folder, file.filename().string());
  });
}

Output::Output(Output&&) noexcept = default;
Output::~Output() = default;

bool Output::is_hdf5() const { return has_hdf5_extension(name()); }

Hdf5File Output::create_hdf5() const {
  return Hdf5File::create(world_, staged_path_, name(),
                          protection_ == Protection::full ? checksum_block_bytes : 0);
}

void Output::close(Hdf5File& file) const {
  world_.together([&] { file.close(); });
}

void Output::require_space(double bytes) const {
  if (is_standard_output()) return;
  const auto require = [&](double room, std::string_view what) {
    if (bytes <= room) return;
    throw failure(fmt::format("cannot write {}: it needs at least {:.3g} MB, but {} {:.3g} MB",
                              name(), bytes / 1e6, what, room / 1e6));
  };
  world_.together([&] {
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0) {
      require(static_cast<double>(limit.rlim_cur), "the file size limit is");
    }
    if (world_.rank() != 0) return;
    std::error_code error;
    const auto space =
        std::filesystem::space(std::filesystem::path(staged_path_).parent_path(), error);
    // Some network file systems report no size at all.
    if (!error && space.capacity > 0) require(static_cast<double>(space.free), "the disk has");
  });
}

void Output::reserve(Index bytes) const {
  if (world_.rank() != 0) return;
  const Descriptor file(open(staged_path_.c_str(), O_WRONLY | O_CLOEXEC));
  // Advice only: where it fails, the writes find their blocks or report why they cannot.
  static_cast<void>(fallocate(file.number(), FALLOC_FL_KEEP_SIZE, 0, bytes));
}

void Output::write_text(std::string_view text) const {
  world_.together([&] {
    if (world_.rank() != 0) return;
    SequentialFile file(staged_path_, name());
    file.write(text);
    file.close();
  });
}

void Output::write_sealed_text(std::string_view comment_start, std::string_view comment_end,
                               std::string_view text) const {
  write_text(fmt::format("{}{}{}\n{}", comment_start, seal_for(kind_, text), comment_end, text));
}

void Output::annotate(std::string object, std::string name, Attribute value) {
  annotations_.push_back({std::move(object), std::move(name), std::move(value)});
}

void Output::commit(const RunRecord& run) {
  if (is_standard_output()) return;
  const auto arrays = is_hdf5() ? gather_per_rank(world_, run) : std::vector<PerRankArray>{};
  // MPI-IO hides the errors of what a library writes as it closes the file.
  world_.together([&] {
    if (world_.size() > 1) sync_to_disk(staged_path_, name());
  });
  world_.together([&] {
    if (world_.rank() != 0 || !is_hdf5()) return;
    Hdf5File file = Hdf5File::update(staged_path_, name());
    for (const auto& [object, name, value] : annotations_) file.set_attribute(object, name, value);
    write_run_group(file, kind_, run, arrays, world_.size());
    file.close();
  });
  if (protection_ == Protection::full) write_checksum(world_, staged_path_, name(), kind_);
  std::string backup;
  world_.together([&] {
    if (world_.rank() != 0) return;
    if (has_map_extension(name())) append_seal(staged_path_, name(), kind_);
    require_replaceable();  // The user may have saved a file there meanwhile.
    if (!is_hdf5() && !csv_header_.empty()) {
      if (!destination_.overwrite && !is_expendable(name(), staged_path_)) {
        keep_for(is_anonymous(kind_) ? "holds samples that may be yours" : "", name());
        backup = back_up(name());
      }
      stamp_time(staged_path_);
    }
    staging_->publish(protection_ == Protection::full);
    staging_.reset();
    if (is_hdf5()) remove_xdmf_of(name());
  });
  world_.broadcast(backup);
  if (backup.empty()) return;
  destination_.reporter->note(
      fmt::format("the old {} may have been edited, so it is kept as {}", name(), backup));
}

}  // namespace barynet
