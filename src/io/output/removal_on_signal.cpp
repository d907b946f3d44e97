#include "removal_on_signal.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <csignal>

#include "barynet/io/interruption.hpp"

namespace barynet {
namespace {

struct PendingRemoval {
  std::atomic<bool> armed;
  std::array<std::array<char, PATH_MAX>, 2> paths;
};

// More than any command has open. A folder that finds no place waits for the next run.
std::array<PendingRemoval, 4> pending_removals;  // NOLINT: a signal handler can reach nothing else

void remove_and_end(int number) {
  for (const auto& [armed, paths] : pending_removals) {
    if (!armed) continue;
    unlink(paths[0].data());
    rmdir(paths[1].data());
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void remove_partial_outputs_on_signals() {
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) {
    if (std::signal(number, remove_and_end) == SIG_IGN) std::signal(number, SIG_IGN);  // nohup
  }
}

RemovalOnSignal::RemovalOnSignal(const std::string& file, const std::string& folder) {
  while (place_ < pending_removals.size() && pending_removals[place_].armed) ++place_;
  if (place_ == pending_removals.size()) return;
  auto& [armed, paths] = pending_removals[place_];
  paths = {};
  file.copy(paths[0].data(), PATH_MAX - 1);
  folder.copy(paths[1].data(), PATH_MAX - 1);
  armed = true;
}

RemovalOnSignal::~RemovalOnSignal() {
  if (place_ < pending_removals.size()) pending_removals[place_].armed = false;
}

}  // namespace barynet
