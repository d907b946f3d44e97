#pragma once

#include <string>

namespace barynet {

/// While this lives, an ending signal removes the file and then its folder.
class RemovalOnSignal {
 public:
  RemovalOnSignal(const std::string& file, const std::string& folder);
  RemovalOnSignal(const RemovalOnSignal&) = delete;
  RemovalOnSignal& operator=(const RemovalOnSignal&) = delete;
  ~RemovalOnSignal();

 private:
  std::size_t place_ = 0;
};

}  // namespace barynet
