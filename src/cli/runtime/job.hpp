#pragma once

#include "barynet/io/output.hpp"
#include "console.hpp"
#include "options/invocation.hpp"

namespace barynet {

/// One run of a command: all that the command's function needs.
class Job {
 public:
  Job(const Communicator& world, const Command& command, Invocation invocation);

  /// Collective.
  void run();

  [[nodiscard]] const Communicator& world() const { return world_; }
  [[nodiscard]] Settings& settings() { return invocation_.settings; }
  [[nodiscard]] Console& console() { return console_; }

  /// From --output and --overwrite, with every input file protected.
  [[nodiscard]] Destination destination();
  /// On standard output, unless the output goes there. Collective.
  void print_report(std::string_view text);
  /// The options as resolved, the versions, and what each rank has used so far. Collective.
  [[nodiscard]] RunRecord record();

 private:
  Communicator world_;
  const Command& command_;
  Invocation invocation_;
  Console console_;
};

/// Prints rank 0's text on standard output. Collective.
void print_once(const Communicator& world, std::string_view text);

}  // namespace barynet
