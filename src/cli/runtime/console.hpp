#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "barynet/core/reporter.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// Times the phases on every rank, and speaks on rank 0's standard error.
class Console final : public Reporter {
 public:
  struct PhaseTime {
    std::string name;
    double seconds = 0;
  };

  explicit Console(const Communicator& world);
  ~Console() override;

  void note(std::string_view message) override;
  void phase(std::string_view name) override;
  void progress(Index done, Index total) override;
  /// Progress of a loop over batches. From its first step to its last, that of phases is hidden.
  void batch_progress(std::string_view label, Index done, Index total);

  /// This rank's wall time in each of rank 0's phases so far. Collective.
  [[nodiscard]] std::vector<PhaseTime> phase_times();
  /// Prints the time per phase, if `always` or the run was long. Collective.
  void print_phase_table(bool always);

 private:
  using Clock = std::chrono::steady_clock;

  void show(std::string_view label, Index done, Index total);
  void erase_bar();

  Communicator world_;
  bool on_terminal_;
  bool bar_shown_ = false;
  bool in_batches_ = false;
  std::vector<PhaseTime> phases_{{"start"}};
  std::size_t current_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point phase_start_ = start_;
  Clock::time_point last_shown_ = start_;
};

}  // namespace barynet
