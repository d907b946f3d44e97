#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "barynet/io/output.hpp"
#include "barynet/network/training.hpp"

namespace barynet {

/// Training's progress in an HDF5 file. Every member is collective.
class CheckpointFile final : public Checkpoint {
 public:
  struct Plan {
    Destination destination;
    double seconds = infinity;  ///< Between saves
    /// Polled often. Once it is true on any rank, training saves and throws `Fault::stopped`.
    std::function<bool()> should_stop{};
  };

  /// Resumes from the file if there is one. Refuses one from other samples or options, unless the
  /// destination may be overwritten.
  CheckpointFile(const Communicator& world, Plan plan, const Samples& samples,
                 const ModelOptions& options, Reporter& reporter = Reporter::silent());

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
  std::function<bool()> should_stop_;
  Clock::time_point last_saved_ = Clock::now();
  std::optional<Hdf5File> resumed_;
};

}  // namespace barynet
