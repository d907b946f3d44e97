#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>
#include <vector>

namespace barynet {

/// Counts and positions that may pass 2³¹.
using Index = std::int64_t;

template <class Container>
[[nodiscard]] constexpr Index size_of(const Container& container) {
  return static_cast<Index>(container.size());
}

namespace detail {

void* allocate_bulk(std::size_t bytes);

template <class T>
struct BulkAllocator {
  using value_type = T;
  BulkAllocator() = default;
  template <class U>
  explicit BulkAllocator(const BulkAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_bulk(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { ::operator delete(memory); }
  template <class U>
  void construct(U* place) {
    ::new (place) U;
  }
  bool operator==(const BulkAllocator&) const = default;
};

}  // namespace detail

/// A vector for bulk data: new elements are left uninitialised, and large ones use huge pages.
/// Zeroing and page faults otherwise cost as much as the search itself.
template <class T>
using Buffer = std::vector<T, detail::BulkAllocator<T>>;

}  // namespace barynet
