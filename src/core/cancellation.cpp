#include "barynet/core/cancellation.hpp"

namespace barynet {

Reporter*& CancellationScope::current() {
  thread_local Reporter* reporter = &Reporter::silent();
  return reporter;
}

}  // namespace barynet
