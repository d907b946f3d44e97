#include "barynet/parallel/workspace.hpp"

#include "barynet/core/threads.hpp"

namespace barynet {

std::span<const std::unique_ptr<SimplexFinder>> Workspace::finders() {
  while (size_of(finders_) < thread_count())
    finders_.push_back(SimplexFinder::make(samples_.index(), samples_.surroundings()));
  return finders_;
}

}  // namespace barynet
