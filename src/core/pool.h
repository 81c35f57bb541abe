#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/big_vector.h"

namespace ringside {

/// The index of nothing.
constexpr std::uint32_t no_index = UINT32_MAX;

/// Records that are known by their index and reused once released, so that memory follows the number alive.
template <typename Record>
class Pool {
 public:
  /// Inlined for the same reason as append().
  [[gnu::always_inline]] std::uint32_t add(Record record) {
    std::uint32_t index = 0;
    if (free_.empty()) {
      index = extent();
      records_.emplace_back();
    } else {
      index = free_.back();
      free_.pop_back();
    }
    records_[index] = std::move(record);
    return index;
  }

  /// The index that add() will give next.
  std::uint32_t next_index() const { return free_.empty() ? extent() : free_.back(); }
  void release(std::uint32_t index) { free_.push_back(index); }

  Record& operator[](std::uint32_t index) { return records_[index]; }
  const Record& operator[](std::uint32_t index) const { return records_[index]; }
  /// One more than the highest index ever given.
  std::uint32_t extent() const { return static_cast<std::uint32_t>(records_.size()); }

 private:
  BigVector<Record> records_;
  std::vector<std::uint32_t> free_;
};

}  // namespace ringside
