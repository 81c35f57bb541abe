#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <vector>

namespace ringside {

/// Asks for huge pages behind large arrays. In a short simulation, faulting in ordinary pages one by one can take
/// a third of the time.
template <typename Item>
struct HugePageAllocator {
  using value_type = Item;
  static constexpr std::size_t page_bytes = std::size_t{2} << 20;

  HugePageAllocator() = default;
  template <typename Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>&) {}

  static bool is_big(std::size_t count) { return count * sizeof(Item) >= page_bytes; }

  Item* allocate(std::size_t count) {
    if (!is_big(count)) return std::allocator<Item>().allocate(count);
    const std::size_t bytes = (count * sizeof(Item) + page_bytes - 1) / page_bytes * page_bytes;
    void* memory = ::operator new(bytes, std::align_val_t{page_bytes});
    madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<Item*>(memory);
  }

  void deallocate(Item* items, std::size_t count) {
    if (!is_big(count)) return std::allocator<Item>().deallocate(items, count);
    ::operator delete(items, std::align_val_t{page_bytes});
  }

  bool operator==(const HugePageAllocator&) const = default;
};

template <typename Item>
using BigVector = std::vector<Item, HugePageAllocator<Item>>;

}  // namespace ringside
