#include "job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "barynet/core/cores.hpp"
#include "barynet/core/threads.hpp"
#include "barynet/io/text.hpp"
#include "options/deck.hpp"
#include "runtime.hpp"
#include "usage_meter.hpp"

namespace barynet {
namespace {

constexpr Index most_threads = 4096;  // More than any node has cores

}  // namespace

Job::Job(const Communicator& world, const Command& command, Invocation invocation)
    : world_(world), command_(command), invocation_(std::move(invocation)), console_(world) {}

void Job::run() {
  if (!invocation_.ignored.empty()) {
    console_.note(
        fmt::format("{} does not use the deck's {}", command_.name, listed(invocation_.ignored)));
  }
  // A text output has no record of its own.
  std::vector<std::string> unseen = invocation_.petsc_options;
  std::erase_if(unseen, [&](const std::string& line) {
    return std::ranges::count(invocation_.petsc_arguments, line.substr(0, line.find(' '))) > 0;
  });
  if (!unseen.empty()) {
    console_.note(
        fmt::format("options from PETSc's environment or files: {}", fmt::join(unseen, " ")));
  }
  const bool timings = settings().flag(option::timings);
  const ThreadScope threads(settings().has(option::threads) ? static_cast<int>(settings().integer(
                                                                  option::threads, 1, most_threads))
                                                            : default_threads());
  command_.run(*this);
  console_.print_phase_table(timings);
}

Destination Job::destination() {
  const Settings& settings = invocation_.settings;
  std::vector<std::string> inputs = settings.input_files();
  inputs.insert(inputs.end(), invocation_.decks.begin(), invocation_.decks.end());
  return {settings.text(option::output), settings.flag(option::overwrite), std::move(inputs),
          &console_};
}

void Job::print_report(std::string_view text) {
  if (!invocation_.writes_standard_output()) return print_once(world_, text);
  console_.note(text.substr(0, text.size() - 1));
}

RunRecord Job::record() {
  RunRecord run;
  std::string deck = fmt::format("[{}]\n", command_.name);
  for (const auto& [name, value] : settings().resolved()) {
    run.attributes[name] = value;
    // Leave to destroy one file must not pass to whoever reuses the deck.
    if (name != option::overwrite.name) deck += deck_line(name, value);
  }
  for (const std::string& line : invocation_.petsc_options) deck += line + '\n';
  run.attributes["deck"] = deck;
  run.attributes["petsc_options"] = fmt::format("{}", fmt::join(invocation_.petsc_options, " "));
  run.attributes.emplace("version", std::string(BARYNET_VERSION));
  run.attributes["command"] = std::string(command_.name);
  run.attributes["command_line"] = invocation_.command_line;
  for (const auto& [name, version] : library_versions())
    run.attributes[name + "_version"] = version;

  const Usage usage = usage_so_far();
  run.per_rank = {{"peak_memory", usage.peak_memory}, {"compute_seconds", usage.compute_seconds},
                  {"bytes_sent", usage.bytes_sent},   {"rounds", usage.rounds},
                  {"samples_held", Index{0}},         {"queries_owned", Index{0}}};
  for (auto [name, seconds] : console_.phase_times()) {
    std::ranges::replace(name, ' ', '_');
    run.per_rank["phase_seconds/" + name] = seconds;
  }
  return run;
}

void print_once(const Communicator& world, std::string_view text) {
  Output(world, {}, {}).write_text(text);
}

}  // namespace barynet
