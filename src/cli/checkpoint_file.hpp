#pragma once

#include <chrono>
#include <optional>

#include "barynet/parallel/checkpoint.hpp"
#include "job.hpp"

namespace barynet {

/// From now on, SIGUSR1 asks a checkpointed run to stop, and does nothing to any other.
void listen_for_stop_signal();

/// The HDF5 file of --checkpoint. Every member is collective.
class CheckpointFile final : public Checkpoint {
 public:
  /// Resumes from the file if there is one. Refuses one with another fingerprint, unless the run
  /// has leave to overwrite.
  CheckpointFile(Job& job, Index fingerprint);

  [[nodiscard]] Request request() override;
  void save(const Arrays& arrays) override;
  [[nodiscard]] Index length(const std::string& name) const override;
  [[nodiscard]] Buffer<double> read(const std::string& name, Share part) const override;

  void remove();

 private:
  using Clock = std::chrono::steady_clock;

  void open_existing(bool verified);
  [[nodiscard]] Output new_output() const;

  Communicator world_;
  Destination destination_;
  Index fingerprint_;
  std::chrono::duration<double> interval_;
  Clock::time_point last_saved_ = Clock::now();
  std::optional<Hdf5File> resumed_;
};

}  // namespace barynet
