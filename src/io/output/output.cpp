#include "barynet/io/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <filesystem>

#include "barynet/io/table.hpp"
#include "ownership.hpp"
#include "posix_file.hpp"
#include "run_group.hpp"
#include "staging.hpp"
#include "xdmf.hpp"

namespace barynet {
namespace {

void require_replaceable(const Destination& destination, std::string_view kind) {
  const std::string& path = destination.path;
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  if (is_directory(status) || path.ends_with('/')) {
    throw bad_input(path + " is a folder: give the output a file's name");
  }
  if (!exists(status)) return;
  if (!is_regular_file(status)) {
    throw bad_input(path + " is a pipe or a device: give --output - for standard output");
  }
  for (const std::string& input : destination.inputs) {
    if (std::filesystem::equivalent(path, input, ignored)) {
      throw bad_input(path + " is an input of this run: choose another output");
    }
  }
  if (destination.overwrite) return;
  using std::filesystem::perms;
  const bool writable = (status.permissions() & perms::owner_write) != perms::none;
  const std::string reason = writable ? reason_to_keep(path, kind) : "is read-only";
  if (reason.empty()) return;
  throw bad_input(
      fmt::format("{} exists and {}: choose another output, or add --overwrite", path, reason));
}

}  // namespace

Output::Output(const Communicator& world, Destination destination, std::string kind)
    : world_(world), destination_(std::move(destination)), kind_(std::move(kind)) {
  if (is_standard_output()) return;
  world_.together([&] {
    if (world_.rank() != 0) return;
    require_replaceable(destination_, kind_);
    staging_ = std::make_unique<StagingFolder>(name());
    staged_path_ = staging_->file();
  });
  world_.broadcast(staged_path_);
}

Output::Output(Output&&) noexcept = default;
Output::~Output() = default;

bool Output::is_hdf5() const { return has_hdf5_extension(name()); }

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
  world_.barrier();
  world_.together([&] {
    if (world_.rank() != 0) return;
    if (is_hdf5()) {
      Hdf5File file = Hdf5File::update(staged_path_, name());
      for (const auto& [object, name, value] : annotations_)
        file.set_attribute(object, name, value);
      write_run_group(file, kind_, run, arrays, world_.size());
      file.close();
    }
    require_replaceable(destination_, kind_);  // The user may have saved a file there meanwhile.
    if (stamped_) stamp_file(staged_path_, staging_->output(), kind_);
    if (is_hdf5()) remove_xdmf_of(name());
    staging_->publish();
    staging_.reset();
  });
}

}  // namespace barynet
