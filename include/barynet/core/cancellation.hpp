#pragma once

#include <utility>

#include "barynet/core/error.hpp"
#include "barynet/core/reporter.hpp"

namespace barynet {

[[nodiscard]] inline Error cancellation() { return {Fault::stopped, "the work was cancelled"}; }

/// While it lives, this reporter can cancel every search on the calling thread. That includes
/// those of the models that `tune` and `suggest` build for themselves, which report to no one.
class CancellationScope {
 public:
  explicit CancellationScope(Reporter& reporter) : outer_(std::exchange(current(), &reporter)) {}
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;
  ~CancellationScope() { current() = outer_; }

  /// That of the calling thread's innermost scope, or else the silent one.
  [[nodiscard]] static Reporter& reporter() { return *current(); }

 private:
  static Reporter*& current();

  Reporter* outer_;
};

}  // namespace barynet
