#include "barynet/parallel/workspace.hpp"

#include "barynet/core/threads.hpp"
#include "barynet/geometry/spherical_mesh.hpp"

namespace barynet {

std::span<const std::unique_ptr<SimplexFinder>> Workspace::finders() {
  while (size_of(finders_) < thread_count()) {
    finders_.push_back(samples_.is_on_sphere()
                           ? samples_.spherical_mesh().make_finder(
                                 samples_.is_whole() ? nullptr : &samples_.surroundings().known)
                           : SimplexFinder::make(samples_.index(), samples_.surroundings()));
  }
  return finders_;
}

}  // namespace barynet
