#include "command.hpp"

#include <algorithm>

namespace barynet {

const Option* Command::find_option(std::string_view option_name) const {
  const auto found = std::ranges::find(options, option_name, &Option::name);
  return found == options.end() ? nullptr : &*found;
}

std::vector<Command> all_commands() {
  std::vector<Command> commands = {
      predict_command(), train_command(),    validate_command(), tune_command(),
      suggest_command(), generate_command(), sweep_command(),    info_command(),
  };
  for (Command& command : commands) {
    command.options.insert(command.options.end(), {option::timings, option::config});
  }
  return commands;
}

}  // namespace barynet
