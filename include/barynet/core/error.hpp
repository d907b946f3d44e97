#pragma once

#include <stdexcept>
#include <string>

namespace barynet {

/// Why a run ends. The values are the program's exit statuses.
enum class Fault : int { failure = 1, bad_input = 2, not_converged = 3, stopped = 75 };

/// What barynet throws. A collective function throws the same error on every rank.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  [[nodiscard]] Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

/// A user's mistake. The message says what to change.
[[nodiscard]] inline Error bad_input(const std::string& message) {
  return {Fault::bad_input, message};
}

[[nodiscard]] inline Error failure(const std::string& message) { return {Fault::failure, message}; }

}  // namespace barynet
