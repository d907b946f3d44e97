#include "command.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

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
    command.options.insert(command.options.end(),
                           {option::threads, option::timings, option::config});
  }
  return commands;
}

std::string with_flags(std::string_view message) {
  std::string text(message);
  if (text.find('`') == std::string::npos) return text;
  for (const Command& command : all_commands()) {
    for (const Option& option : command.options) {
      const std::string name(option.name);
      boost::replace_all(text, '`' + name + '`', "--" + name);
    }
  }
  return text;
}

}  // namespace barynet
