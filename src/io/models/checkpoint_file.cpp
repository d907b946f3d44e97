#include "barynet/io/checkpoint_file.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "barynet/core/hash.hpp"
#include "barynet/io/checksum.hpp"
#include "barynet/io/named_options.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

constexpr const char* checkpoint_kind = "checkpoint";
constexpr const char* identity_path = "/identity";
constexpr const char* arrays_group = "/progress/";

/// Another version may choose other channels.
Index program_identity() { return static_cast<Index>(text_digest(BARYNET_VERSION) >> 1); }

/// Of all that the fit depends on, the same on any rank count.
Index fingerprint(const Communicator& world, const Samples& samples, const ModelOptions& options) {
  std::string facts = std::to_string(options.channels);
  for (const auto& option : model_option_table()) {
    if (option.kept >= Kept::fixed_if_fitted) facts += '\n' + option.write(options);
  }
  for (const Matrix* part :
       {&samples.points, &samples.values, &samples.weights, &samples.channels}) {
    const Index first = world.sum_before(part->rows());
    std::uint64_t own = 0;
    for (Index i = 0; i < part->rows(); ++i) own += mix(hash_point(part->row(i)) + mix(first + i));
    const auto sums = world.all_gather<std::uint64_t>({&own, 1}).items;
    facts += '\n' + std::to_string(std::reduce(sums.begin(), sums.end()));
  }
  return static_cast<Index>(text_digest(facts) >> 1);
}

}  // namespace

CheckpointFile::CheckpointFile(const Communicator& world, Plan plan, const Samples& samples,
                               const ModelOptions& options, Reporter& reporter)
    : world_(world),
      destination_(std::move(plan.destination)),
      fingerprint_(fingerprint(world, samples, options)),
      interval_(plan.seconds),
      should_stop_(std::move(plan.should_stop)) {
  namespace fs = std::filesystem;
  const std::string& path = destination_.path;
  // What may be replaced is judged here, by contents, since the file may have any extension.
  const bool overwrite = std::exchange(destination_.overwrite, true);
  static_cast<void>(new_output());  // Refuses a bad place now, rather than when time is short.
  std::error_code absent;
  const bool found = fs::file_size(path, absent) > 0 && !absent;
  if (!world_.any(found)) return;
  try {
    const bool verified = verify_checksum(world_, path) == checkpoint_kind;
    world_.together([&] { open_existing(verified); });
    reporter.note("resuming from " + path);
  } catch (const Error& error) {
    resumed_.reset();
    if (!overwrite) {
      throw bad_input(
          fmt::format("{}; to start afresh, remove it or add `overwrite`", error.what()));
    }
    reporter.note(fmt::format("starting afresh, as {}", error.what()));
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
  const Request own = should_stop_ && should_stop_()            ? Request::stop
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
