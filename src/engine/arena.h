#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "core/big_vector.h"

namespace ringside {

/// Plain items in an Arena, which makes the list longer and frees it.
template <typename Item>
struct List {
  Item* items = nullptr;
  std::uint32_t size = 0;
  std::uint32_t capacity = 0;

  bool empty() const { return size == 0; }
  Item* begin() const { return items; }
  Item* end() const { return items + size; }
  Item& operator[](std::size_t at) const { return items[at]; }
};

/// Memory for many small records and lists, all freed together. Unlike the heap's, it lies on huge pages once there is
/// much of it, and each list begins on a cache line. A list's old memory goes to the next list of that size.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    for (const Slab& slab : slabs_) HugePageAllocator<Line>().deallocate(slab.lines, slab.count);
  }

  /// Aligned to the largest power of two, up to a cache line, that divides all sizes asked for so far.
  void* allocate(std::size_t bytes) {
    if (bytes > left_) add_slab(bytes);
    left_ -= bytes;
    next_ += bytes;
    return next_ - bytes;
  }

  template <typename Item>
  [[gnu::noinline]] void reserve(List<Item>& list, std::size_t count) {
    const std::size_t bytes = std::bit_ceil(std::max(count * sizeof(Item), sizeof(Line)));
    void*& free = free_[std::countr_zero(bytes)];
    void* memory = free;
    if (memory == nullptr) {
      memory = allocate(bytes);
    } else {
      std::memcpy(static_cast<void*>(&free), memory, sizeof free);
    }
    const List<Item> longer{static_cast<Item*>(memory), list.size, static_cast<std::uint32_t>(bytes / sizeof(Item))};
    if (!list.empty()) std::memcpy(memory, list.items, list.size * sizeof(Item));
    release(list);
    list = longer;
  }

  template <typename Item>
  void release(List<Item>& list) {
    static_assert(std::has_single_bit(sizeof(Item)));
    if (list.capacity == 0) return;
    void*& free = free_[std::countr_zero(list.capacity * sizeof(Item))];
    std::memcpy(static_cast<void*>(list.items), static_cast<void*>(&free), sizeof free);
    free = list.items;
    list = {};
  }

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  struct Slab {
    Line* lines;
    std::size_t count;
  };

  [[gnu::noinline]] void add_slab(std::size_t bytes) {
    constexpr std::size_t huge_bytes = HugePageAllocator<Line>::page_bytes;
    const std::size_t usual = slab_bytes_ < huge_bytes ? std::max<std::size_t>(slab_bytes_ / 4, 8 << 10)
                                                       : std::bit_ceil(std::max(slab_bytes_ / 16, huge_bytes));
    const std::size_t count = std::max(bytes + sizeof(Line) - 1, usual) / sizeof(Line);
    slab_bytes_ += count * sizeof(Line);
    slabs_.push_back({HugePageAllocator<Line>().allocate(count), count});
    next_ = reinterpret_cast<std::byte*>(slabs_.back().lines);
    left_ = count * sizeof(Line);
  }

  std::vector<Slab> slabs_;
  std::size_t slab_bytes_ = 0;
  std::byte* next_ = nullptr;
  std::size_t left_ = 0;
  std::array<void*, 64> free_{};  // by the logarithm of their size; each block begins with the address of the next
};

}  // namespace ringside
