#include "core/huge_pages.h"

#include <sys/mman.h>

#include <cstdlib>
#include <memory>

#include "core/big_vector.h"

namespace ringside {
namespace {

constexpr std::size_t huge_page_bytes = HugePageAllocator<char>::page_bytes;

}  // namespace

void ask_for_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page_bytes, huge_page_bytes, memory, bytes) == nullptr) return;
  madvise(memory, bytes / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
}

void begin_heap_on_huge_pages() {
  // glibc maps a large block by itself at first. Once it has freed one, it lengthens the heap for the next, and keeps
  // that. Smaller blocks then come from the heap too, where old ones stay behind, so it must not be much larger.
  constexpr std::size_t bytes = 6 * huge_page_bytes - (16 << 10);
  void* volatile block = std::malloc(bytes);
  std::free(block);
  block = std::malloc(bytes);
  if (block == nullptr) return;
  ask_for_huge_pages(block, bytes);
  // The part before the first huge page is kept, so that nothing else goes there. It is never touched.
  void* first_page = block;
  std::size_t rest = bytes;
  std::align(huge_page_bytes, huge_page_bytes, first_page, rest);
  [[maybe_unused]] static void* volatile kept = std::realloc(block, bytes - rest + 1);
}

}  // namespace ringside
