#include "barynet/core/buffer.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace barynet::detail {

// Aligning to huge pages would leave gaps that later buffers cannot use.
void* allocate_bulk(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  void* memory = ::operator new(bytes);
  if (bytes < huge_page / 4) return memory;
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(memory) % getpagesize();
  // Advice only: the memory works without it.
  madvise(static_cast<char*>(memory) - into_page, bytes + into_page, MADV_HUGEPAGE);
  return memory;
}

}  // namespace barynet::detail
