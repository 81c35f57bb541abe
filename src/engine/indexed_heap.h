#pragma once

#include <cstdint>
#include <vector>

#include "core/pool.h"

namespace ringside {

/// A min-heap whose items can be changed and removed. The caller keeps `positions`, which gives each item's place
/// or no_index, so that many heaps can share one.
class IndexedHeap {
 public:
  using Positions = std::vector<std::uint32_t>;
  struct Item {
    double key;
    std::uint32_t id;
  };

  bool empty() const { return items_.empty(); }
  const Item& top() const { return items_.front(); }
  double key_of(std::uint32_t id, const Positions& positions) const { return items_[positions[id]].key; }

  /// Inserts the item, or changes its key.
  void set(Item item, Positions& positions) {
    if (positions[item.id] == no_index) {
      positions[item.id] = static_cast<std::uint32_t>(items_.size());
      items_.emplace_back();
    }
    sift(positions[item.id], item, positions);
  }

  void remove(std::uint32_t id, Positions& positions) {
    const std::uint32_t at = positions[id];
    if (at == no_index) return;
    positions[id] = no_index;
    const Item last = items_.back();
    items_.pop_back();
    if (at < items_.size()) sift(at, last, positions);
  }

 private:
  void sift(std::size_t at, Item item, Positions& positions) {
    const auto put = [&](const Item& moved) {
      items_[at] = moved;
      positions[moved.id] = static_cast<std::uint32_t>(at);
    };
    for (; at > 0 && item.key < items_[(at - 1) / 2].key; at = (at - 1) / 2) put(items_[(at - 1) / 2]);
    for (std::size_t child = 2 * at + 1; child < items_.size(); child = 2 * at + 1) {
      if (child + 1 < items_.size()) child += items_[child + 1].key < items_[child].key ? 1 : 0;
      if (items_[child].key >= item.key) break;
      put(items_[child]);
      at = child;
    }
    put(item);
  }

  std::vector<Item> items_;
};

}  // namespace ringside
