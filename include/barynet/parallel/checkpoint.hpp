#pragma once

#include <map>
#include <span>
#include <string>

#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// Where training keeps its progress: named arrays, each made of the ranks' parts in order. The
/// owner must make sure that what it holds came from the same samples and options. Every member is
/// collective.
class Checkpoint {
 public:
  enum class Request { none, save, stop };
  using Arrays = std::map<std::string, std::span<const double>>;

  virtual ~Checkpoint() = default;

  /// Polled often. Training answers `save` and `stop` with a call to `save`.
  [[nodiscard]] virtual Request request() = 0;
  /// Replaces all that is held.
  virtual void save(const Arrays& arrays) = 0;

  /// The length of an array that is held, or 0.
  [[nodiscard]] virtual Index length(const std::string& name) const = 0;
  [[nodiscard]] virtual Buffer<double> read(const std::string& name, Share part) const = 0;
};

}  // namespace barynet
