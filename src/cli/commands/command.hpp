#pragma once

#include <optional>
#include <string>
#include <vector>

#include "options/options.hpp"

namespace barynet {

class Job;

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
  std::vector<Option> options;
  /// Collective.
  void (*run)(Job& job);
  /// The option that a bare argument sets, if any.
  std::string_view positional{};
  /// Printed in the help, below the options.
  std::string remarks{};

  [[nodiscard]] const Option* find_option(std::string_view option_name) const;
};

/// Joins groups of options, such as `options_of(std::array{a, b}, option::model_group())`.
template <class... Groups>
[[nodiscard]] std::vector<Option> options_of(const Groups&... groups) {
  std::vector<Option> options;
  (options.insert(options.end(), std::begin(groups), std::end(groups)), ...);
  return options;
}

/// Each with the options that all commands take.
[[nodiscard]] std::vector<Command> all_commands();

/// The library's message, with each `option` in it written as the user types it: --option.
[[nodiscard]] std::string with_flags(std::string_view message);

// One file each.
[[nodiscard]] Command predict_command();
[[nodiscard]] Command train_command();
[[nodiscard]] Command validate_command();
[[nodiscard]] Command tune_command();
[[nodiscard]] Command suggest_command();
[[nodiscard]] Command generate_command();
[[nodiscard]] Command sweep_command();
[[nodiscard]] Command info_command();

}  // namespace barynet
