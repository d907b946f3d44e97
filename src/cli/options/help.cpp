#include "help.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commands/method.hpp"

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

std::string command_help(const Command& command, bool of_sigma_pi) {
  std::string help = fmt::format("barynet {}: {}\n", command.name, command.summary);
  std::vector<Option> hidden;
  if (command.find_option(option::method.name) != nullptr) {
    hidden = of_sigma_pi ? options_of(option::model_group(), option::training_group)
                         : option::sigma_pi_group();
  }
  const bool folds = command.find_option(option::samples.name) != nullptr;
  const std::vector<Option> folded =
      folds ? options_of(option::text_group, std::array{option::timings}) : options_of();
  // These share a line each, so that the help fits a screen. Few users need the first.
  constexpr std::array<std::string_view, 5> of_depth{"layers", "coefficients", "time", "copy-limit",
                                                     "checkpoint-seconds"};
  constexpr std::array<std::string_view, 6> of_axes{"sphere", "log",   "periodic",
                                                    "angles", "reach", "holes"};
  constexpr std::array<std::string_view, 2> of_kriging{"neighbours", "covariance"};
  const bool folds_depth = folds && !of_sigma_pi && command.find_option(of_depth[0]) != nullptr;
  std::vector<std::string_view> rare;
  for (const Option& option : command.options) {
    if ((folds_depth && std::ranges::count(of_depth, option.name) > 0) ||
        (!folds && std::ranges::count(of_kriging, option.name) > 0)) {
      rare.push_back(option.name);
      continue;
    }
    if ((folds_depth || !folds) && std::ranges::count(of_axes, option.name) > 0) continue;
    if (option.name == option::cell.name) continue;  // The line for --grid tells of it.
    if (std::ranges::count(hidden, option.name, &Option::name) > 0) continue;
    if (std::ranges::count(folded, option.name, &Option::name) > 0) continue;
    help += fmt::format("  {:<23} {}", fmt::format("--{} {}", option.name, option.placeholder),
                        option.help);
    help += option.fallback.empty() ? "\n" : fmt::format(" [{}]\n", option.fallback);
  }
  if (folds_depth) help += fmt::format("  --{}: see docs/axes.md\n", fmt::join(of_axes, ", --"));
  if (!rare.empty())
    help += fmt::format("  --{}: see docs/reference.md\n", fmt::join(rare, ", --"));
  if (folds)
    help +=
        "  --delimiter, --decimal, --header-line, --encoding, --timings: see barynet info --help\n";
  if (!hidden.empty() && !of_sigma_pi)
    help += "--method sigma-pi --help lists that method's options.\n";
  return fmt::format("{}{}Example:\n  {}\n", help, command.remarks, command.example);
}

}  // namespace barynet
