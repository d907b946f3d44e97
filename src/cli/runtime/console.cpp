#include "console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "barynet/io/text.hpp"
#include "commands/command.hpp"

namespace barynet {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds long_run(5);

// Unlike fmt::print, this does not throw when the log cannot be written.
void say(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Console::Console(const Communicator& world)
    : world_(world), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Console::~Console() { erase_bar(); }

void Console::erase_bar() {
  if (std::exchange(bar_shown_, false)) say("\r\033[K");
}

void Console::note(std::string_view message) {
  erase_bar();
  if (world_.rank() == 0) say(printable(with_flags(message)) + "\n");
}

void Console::phase(std::string_view name) {
  const auto now = Clock::now();
  phases_[current_].seconds += Seconds(now - std::exchange(phase_start_, now)).count();
  current_ = std::ranges::find(phases_, name, &PhaseTime::name) - phases_.begin();
  if (current_ == phases_.size()) phases_.push_back({std::string(name)});
}

void Console::progress(Index done, Index total) {
  if (!in_batches_) show(phases_[current_].name, done, total);
}

void Console::batch_progress(std::string_view label, Index done, Index total) {
  in_batches_ = done > 0 && done < total;
  show(label, done, total);
}

void Console::show(std::string_view label, Index done, Index total) {
  if (world_.rank() != 0) return;
  if (done >= total) return erase_bar();
  const auto now = Clock::now();
  const Seconds elapsed = now - start_;
  // A log's lines thin out as the job goes on.
  const Seconds pause = on_terminal_ ? Seconds(0.2) : std::max(Seconds(10), elapsed / 10);
  if (elapsed < Seconds(1) || now - last_shown_ < pause) return;
  last_shown_ = now;
  const auto percent =
      static_cast<int>(100 * static_cast<double>(done) / static_cast<double>(total));
  if (on_terminal_) {
    say(fmt::format("\r{} [{:<25}] {}%\033[K", label, std::string(percent / 4, '#'), percent));
    bar_shown_ = true;
  } else {
    say(fmt::format("{}: {}% after {:.0f} s\n", label, percent, elapsed.count()));
  }
}

std::vector<Console::PhaseTime> Console::phase_times() {
  phase(phases_[current_].name);
  std::string names;
  for (const PhaseTime& each : phases_) names += (names.empty() ? "" : "\n") + each.name;
  world_.broadcast(names);
  std::vector<PhaseTime> times;
  for (const std::string& name : split(names, '\n')) {
    const auto own = std::ranges::find(phases_, name, &PhaseTime::name);
    times.push_back({name, own == phases_.end() ? 0 : own->seconds});
  }
  return times;
}

void Console::print_phase_table(bool always) {
  if (!world_.any(always || Clock::now() - start_ > long_run)) return;
  note(fmt::format("{:<16}{:>9}{:>9}{:>9}", "seconds in phase", "min", "mean", "max"));
  for (const auto& [name, seconds] : phase_times()) {
    const double least = world_.min(seconds);
    const double mean = world_.sum(seconds) / world_.size();
    note(fmt::format("{:<16}{:9.3f}{:9.3f}{:9.3f}", name, least, mean, world_.max(seconds)));
  }
}

}  // namespace barynet
