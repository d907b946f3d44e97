#pragma once

#include <string>

#include "commands/command.hpp"

namespace barynet {

[[nodiscard]] std::string program_help();
/// One screen, with an example. Where there are two methods, it has the options of one.
[[nodiscard]] std::string command_help(const Command& command, bool of_sigma_pi = false);

}  // namespace barynet
