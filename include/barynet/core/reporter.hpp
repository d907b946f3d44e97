#pragma once

#include <string_view>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// Hears what the library is doing. The base class ignores it all, so the library prints nothing.
/// Every rank makes the same `note` and `phase` calls. Only the thread that called the library
/// makes any, and none may communicate.
class Reporter {
 public:
  virtual ~Reporter() = default;

  /// A fact that the user should know, such as the number of merged points.
  virtual void note(std::string_view /*message*/) {}
  /// Time from here to the next call belongs to this phase. A phase may recur.
  virtual void phase(std::string_view /*name*/) {}
  /// This rank has finished `done` of `total` steps of the current phase.
  virtual void progress(Index /*done*/, Index /*total*/) {}
  /// Asked every few milliseconds of a search. If any rank says yes, the call throws
  /// `Fault::stopped` on all, and its model stays usable.
  virtual bool is_cancelled() { return false; }

  static Reporter& silent() {
    static Reporter reporter;
    return reporter;
  }
};

}  // namespace barynet
