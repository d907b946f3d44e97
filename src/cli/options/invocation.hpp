#pragma once

#include <span>
#include <string>
#include <vector>

#include "barynet/parallel/communicator.hpp"
#include "commands/command.hpp"
#include "settings.hpp"

namespace barynet {

/// What the user asked of a command, on its command line and in its decks.
struct Invocation {
  Settings settings;
  std::vector<std::string> decks{};
  std::vector<std::string> petsc_arguments{};
  /// All that PETSc then held, with those from its environment variable and its own files.
  std::vector<std::string> petsc_options{};
  /// Options of other commands that a deck holds.
  std::vector<std::string> ignored{};
  std::string command_line{};  ///< For the record, so without --threads

  [[nodiscard]] bool writes_standard_output() const {
    return settings.has(option::output) && settings.text(option::output) == "-";
  }
};

/// `words` follow the command's name. Rank 0 reads the decks. Collective.
[[nodiscard]] Invocation parse_invocation(const Communicator& world, const Command& command,
                                          std::span<const std::string> words);

}  // namespace barynet
