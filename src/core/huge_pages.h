#pragma once

// In a short run, faulting in ordinary pages one by one can take a third of the time. These are hints: where the system
// has no huge pages to give, they change nothing.

#include <cstddef>
#include <vector>

namespace ringside {

/// For the whole huge pages within this memory, which should not have been touched yet.
void ask_for_huge_pages(void* memory, std::size_t bytes);

/// For a vector whose type can't be BigVector, and which will be filled.
template <typename Item>
void reserve_on_huge_pages(std::vector<Item>& items, std::size_t count) {
  items.reserve(count);
  ask_for_huge_pages(items.data(), count * sizeof(Item));
}

/// For the next ten megabytes of allocations. Only for the start of a program, as it affects the whole process.
void begin_heap_on_huge_pages();

}  // namespace ringside
