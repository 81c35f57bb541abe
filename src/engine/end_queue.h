#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "core/append.h"

namespace ringside {

/// The flows of one group, by a key at which each ends. Most groups are small or end all at once, and flows often
/// change groups before they end. So the items stay in no order, and become a heap only when a long list has had to be
/// searched for a few of them.
class EndQueue {
 public:
  /// Each item's place in its queue. The caller keeps it, so that many queues can share one.
  using Places = std::vector<std::uint32_t>;

  bool empty() const { return items_.empty(); }
  /// Infinite if there is none.
  double first_key() const { return first_key_; }

  [[gnu::always_inline]] void prefetch() const { __builtin_prefetch(items_.data()); }

  void add(std::uint32_t id, double key, Places& places) {
    places[id] = static_cast<std::uint32_t>(items_.size());
    append(items_, {key, id});
    first_key_ = std::min(first_key_, key);
    if (is_heap_) sift(places[id], {key, id}, places);
  }

  /// Gives its key.
  double remove(std::uint32_t id, Places& places) {
    const std::uint32_t at = places[id];
    const double key = items_[at].key;
    const Item last = items_.back();
    if (is_heap_) {
      items_.pop_back();
      if (at < items_.size()) sift(at, last, places);
    } else {
      put(at, last, places);
      items_.pop_back();
    }
    if (key == first_key_) find_first(places);
    return key;
  }

  /// Removes the items whose key is at most `bound`, and calls `take` with each id.
  template <typename Take>
  void take_until(double bound, Places& places, Take&& take) {
    while (is_heap_ && first_key_ <= bound) {
      const std::uint32_t id = items_.front().id;
      remove(id, places);
      take(id);
    }
    if (first_key_ > bound) return;
    std::size_t kept = 0;
    for (const Item item : items_) item.key <= bound ? take(item.id) : put(kept++, item, places);
    items_.resize(kept);
    find_first(places);
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr std::size_t max_searched = 24;
  struct Item {
    double key;
    std::uint32_t id;
  };

  void put(std::size_t at, const Item& item, Places& places) {
    items_[at] = item;
    places[item.id] = static_cast<std::uint32_t>(at);
  }

  void find_first(Places& places) {
    if (!is_heap_ && items_.size() > max_searched) {
      std::make_heap(items_.begin(), items_.end(), [](const Item& a, const Item& b) { return a.key > b.key; });
      for (std::uint32_t at = 0; at < items_.size(); ++at) places[items_[at].id] = at;
      is_heap_ = true;
    }
    is_heap_ = is_heap_ && items_.size() > max_searched / 2;
    double first = is_heap_ ? items_.front().key : infinity;
    if (!is_heap_) {
      for (const Item& item : items_) first = std::min(first, item.key);
    }
    first_key_ = first;
  }

  /// Puts an item into the heap's hole at `at`, or above or below it.
  void sift(std::size_t at, Item item, Places& places) {
    for (; at > 0 && item.key < items_[(at - 1) / 2].key; at = (at - 1) / 2) put(at, items_[(at - 1) / 2], places);
    for (std::size_t child = 2 * at + 1; child < items_.size(); child = 2 * at + 1) {
      if (child + 1 < items_.size()) child += items_[child + 1].key < items_[child].key ? 1 : 0;
      if (items_[child].key >= item.key) break;
      put(at, items_[child], places);
      at = child;
    }
    put(at, item, places);
  }

  std::vector<Item> items_;
  double first_key_ = infinity;
  bool is_heap_ = false;
};

}  // namespace ringside
