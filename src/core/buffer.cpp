#include "barynet/core/buffer.hpp"

#include <sys/mman.h>

namespace barynet::detail {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

}  // namespace

void* allocate_bulk(std::size_t bytes) {
  if (bytes < huge_page) return ::operator new(bytes);
  void* memory = ::operator new (bytes, std::align_val_t{huge_page});
  madvise(memory, bytes, MADV_HUGEPAGE);  // Advice only: the memory works without it.
  return memory;
}

void free_bulk(void* memory, std::size_t bytes) noexcept {
  if (bytes < huge_page) {
    ::operator delete(memory);
  } else {
    ::operator delete (memory, std::align_val_t{huge_page});
  }
}

}  // namespace barynet::detail
