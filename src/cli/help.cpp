#include "help.hpp"

#include <fmt/format.h>

namespace barynet {

std::string program_help() {
  std::string help =
      "barynet predicts values between scattered samples, each with an error bound.\n\n"
      "Usage: [mpirun -n RANKS] barynet COMMAND [OPTION]...\n\n";
  for (const Command& command : all_commands()) {
    help += fmt::format("  {:<10}{}\n", command.name, command.summary);
  }
  return help +
         "\nbarynet COMMAND --help lists a command's options, and barynet --version the "
         "libraries.\nPETSc's options, such as -tao_monitor and -log_view, pass through.\n";
}

std::string command_help(const Command& command) {
  std::string help = fmt::format("barynet {}: {}\n", command.name, command.summary);
  for (const Option& option : command.options) {
    help += fmt::format("  {:<23} {}", fmt::format("--{} {}", option.name, option.placeholder),
                        option.help);
    help += option.fallback.empty() ? "\n" : fmt::format(" [{}]\n", option.fallback);
  }
  return fmt::format("{}{}Example:\n  {}\n", help, command.remarks, command.example);
}

}  // namespace barynet
