#pragma once

#include <filesystem>
#include <optional>

#include "removal_on_signal.hpp"

namespace barynet {

/// A hidden folder beside an output, in which the file is written. It also catches the lock files
/// of MPI-IO. Its name says which process made it, so that a later run can remove a killed job's.
class StagingFolder {
 public:
  /// A symbolic link is followed. Throws if the output's folder cannot be written.
  explicit StagingFolder(const std::string& output);
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder();

  [[nodiscard]] std::string file() const;
  /// Makes the file the output, with the owner and permissions of one that it replaces. If
  /// `synced`, a crash of the machine then leaves the old contents or the new.
  void publish(bool synced);

 private:
  void copy_into_output(bool synced);

  std::string name_;
  std::filesystem::path output_;
  std::filesystem::path folder_;
  bool kept_ = false;
  std::optional<RemovalOnSignal> removal_;
};

}  // namespace barynet
