#pragma once

#include <string>

#include "command.hpp"

namespace barynet {

[[nodiscard]] std::string program_help();
/// One screen, with an example.
[[nodiscard]] std::string command_help(const Command& command);

}  // namespace barynet
