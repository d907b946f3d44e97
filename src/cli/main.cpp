#include <fmt/format.h>

#include <algorithm>

#include "barynet/io/interruption.hpp"
#include "barynet/io/text.hpp"
#include "options/help.hpp"
#include "runtime/job.hpp"
#include "runtime/runtime.hpp"

namespace barynet {
namespace {

std::string version_text() {
  std::string text = "barynet " BARYNET_VERSION "\n";
  for (const auto& [name, version] : library_versions()) {
    text += fmt::format("  {:<6} {}\n", name, version);
  }
  return text;
}

Command find_command(const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    if (command.name == name) return command;
    names.emplace_back(command.name);
  }
  if (name.starts_with('-')) throw bad_input("start with a command: " + listed(names));
  throw bad_input(fmt::format("unknown command {}; did you mean {}?", in_quotes(name),
                              nearest_name(name, names)));
}

void run_program(Runtime& runtime, const std::vector<std::string>& words) {
  const Communicator world(runtime.world());
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  if (words.empty()) throw bad_input("give a command\n\n" + program_help());
  if (has("--version")) return print_once(world, version_text());
  if (words[0] == "help" || words[0] == "--help" || words[0] == "-h") {
    return print_once(world,
                      words.size() > 1 ? command_help(find_command(words[1])) : program_help());
  }
  const Command command = find_command(words[0]);
  if (has("--help") || has("-h"))
    return print_once(world, command_help(command, has("sigma-pi") || has("--method=sigma-pi")));

  runtime.require_connected_ranks();
  Invocation invocation = parse_invocation(world, command, std::span(words).subspan(1));
  invocation.petsc_options =
      runtime.start_solvers(invocation.petsc_arguments, invocation.writes_standard_output());
  Job(Communicator(runtime.world()), command, std::move(invocation)).run();
}

}  // namespace
}  // namespace barynet

int main(int count, char** words) {
  barynet::remove_partial_outputs_on_signals();
  barynet::Runtime runtime;
  try {
    barynet::run_program(runtime, {words + 1, words + count});
  } catch (const barynet::Error& error) {
    return runtime.fail(error);
  } catch (const std::bad_alloc&) {
    return runtime.fail(barynet::failure("out of memory: use more ranks, or more memory for each"));
  } catch (const std::exception& error) {
    return runtime.fail(barynet::failure(error.what()));
  }
  return runtime.finish();
}
