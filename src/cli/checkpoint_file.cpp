#include "checkpoint_file.hpp"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>

#include "barynet/io/checksum.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

volatile std::sig_atomic_t stop_signalled = 0;  // NOLINT: a signal handler can reach nothing else

constexpr const char* checkpoint_kind = "checkpoint";
constexpr const char* identity_path = "/identity";
constexpr const char* arrays_group = "/progress/";

/// Another version may choose other channels.
Index program_identity() { return static_cast<Index>(text_digest(BARYNET_VERSION) >> 1); }

}  // namespace

void listen_for_stop_signal() {
  std::signal(SIGUSR1, [](int /*number*/) { stop_signalled = 1; });
}

CheckpointFile::CheckpointFile(Job& job, Index fingerprint)
    : world_(job.world()),
      destination_(job.destination()),
      fingerprint_(fingerprint),
      interval_(job.settings().number(option::checkpoint_seconds)) {
  namespace fs = std::filesystem;
  const std::string& path = job.settings().text(option::checkpoint);
  const std::string output = std::exchange(destination_.path, path);
  if (path == "-" ||
      fs::weakly_canonical(fs::absolute(path)) == fs::weakly_canonical(fs::absolute(output))) {
    throw job.settings().fault(option::checkpoint, "it needs a file of its own");
  }
  // What may be replaced is judged here, by contents, since the file may have any extension.
  const bool overwrite = std::exchange(destination_.overwrite, true);
  static_cast<void>(new_output());  // Refuses a bad place now, rather than when time is short.
  std::error_code absent;
  const bool found = fs::file_size(path, absent) > 0 && !absent;
  if (!world_.any(found)) return;
  try {
    const bool verified = verify_checksum(world_, path) == checkpoint_kind;
    world_.together([&] { open_existing(verified); });
    job.console().note("resuming from " + path);
  } catch (const Error& error) {
    resumed_.reset();
    if (!overwrite) {
      throw bad_input(
          fmt::format("{}; to start afresh, remove it or add --overwrite", error.what()));
    }
    job.console().note(fmt::format("starting afresh, as {}", error.what()));
  }
}

void CheckpointFile::open_existing(bool verified) {
  const std::string& path = destination_.path;
  if (verified) resumed_.emplace(Hdf5File::open(path));
  const auto dataset = resumed_ ? resumed_->dataset(identity_path) : std::nullopt;
  if (!dataset || dataset->shape() != std::vector<Index>{2}) {
    throw bad_input(path + " is not a barynet checkpoint of this version");
  }
  std::array<Index, 2> identity{};
  dataset->read({0, 2}, ElementType::integer(), identity.data());
  if (identity[0] != fingerprint_) {
    throw bad_input(
        fmt::format("the inputs or options have changed since the checkpoint {} was saved", path));
  }
  if (identity[1] != program_identity()) {
    throw bad_input(fmt::format("the checkpoint {} is from another version of barynet", path));
  }
}

Output CheckpointFile::new_output() const {
  return {world_, destination_, checkpoint_kind, Protection::full};
}

Checkpoint::Request CheckpointFile::request() {
  const Request own = stop_signalled != 0                       ? Request::stop
                      : Clock::now() - last_saved_ >= interval_ ? Request::save
                                                                : Request::none;
  return static_cast<Request>(world_.max(static_cast<Index>(own)));
}

void CheckpointFile::save(const Arrays& arrays) {
  resumed_.reset();
  Output output = new_output();
  Hdf5File file = output.create_hdf5();
  const std::array identity{fingerprint_, program_identity()};
  file.write_shares(world_, identity_path, std::span(identity).first(world_.rank() == 0 ? 2 : 0));
  for (const auto& [name, own] : arrays)
    file.write_shares<double>(world_, arrays_group + name, own);
  output.close(file);
  output.commit();
  last_saved_ = Clock::now();
}

Index CheckpointFile::length(const std::string& name) const {
  const auto dataset = resumed_ ? resumed_->dataset(arrays_group + name) : std::nullopt;
  return dataset ? dataset->rows() : 0;
}

Buffer<double> CheckpointFile::read(const std::string& name, Share part) const {
  Buffer<double> numbers(part.count);
  world_.together([&] {
    if (part.count == 0) return;
    const auto dataset = resumed_ ? resumed_->dataset(arrays_group + name) : std::nullopt;
    if (!dataset || dataset->shape().size() != 1 || part.first + part.count > dataset->rows()) {
      throw bad_input(fmt::format("the checkpoint {} is damaged: remove it", destination_.path));
    }
    dataset->read({part.first, part.count}, ElementType::real(), numbers.data());
  });
  return numbers;
}

void CheckpointFile::remove() {
  resumed_.reset();
  world_.barrier();
  std::error_code ignored;
  if (world_.rank() == 0) std::filesystem::remove(destination_.path, ignored);
}

}  // namespace barynet
