#pragma once

#include <filesystem>
#include <optional>

#include "posix_file.hpp"
#include "removal_on_signal.hpp"

namespace barynet {

/// A hidden folder beside an output, in which the file is written. It also catches the lock files
/// of MPI-IO. A lock marks it as in use, so that the next run can remove those of killed jobs.
class StagingFolder {
 public:
  /// A symbolic link is followed. Throws if the output's folder cannot be written.
  explicit StagingFolder(const std::string& output);
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder();

  [[nodiscard]] std::string file() const;
  [[nodiscard]] const std::filesystem::path& output() const { return output_; }
  /// Gives the file the output's name, in one step.
  void publish() const;

 private:
  std::filesystem::path output_;
  std::filesystem::path folder_;
  Descriptor lock_;
  std::optional<RemovalOnSignal> removal_;
};

}  // namespace barynet
