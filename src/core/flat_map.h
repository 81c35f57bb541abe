#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "core/big_vector.h"

namespace ringside {

/// A hash table with linear probing, for the simulator's hot loops, where std::unordered_map's allocations cost
/// more than the work itself. Key needs `==` and `std::uint64_t bits() const`; the default Key marks a free slot.
template <typename Key, typename Value>
class FlatMap {
 public:
  struct Slot {
    Key key;
    Value value;
  };

  /// Null if there is none. Slots stay valid until the next insertion or erasure.
  Slot* find(const Key& key) {
    Slot& slot = slots_[position(key)];
    return slot.key == key ? &slot : nullptr;
  }

  /// The key's slot, and whether it is new. The value of a new slot is for the caller to set.
  std::pair<Slot*, bool> insert(const Key& key) {
    if (size_ * 2 > mask_) grow();
    Slot& slot = slots_[position(key)];
    if (slot.key == key) return {&slot, false};
    slot.key = key;
    ++size_;
    return {&slot, true};
  }

  void prefetch(const Key& key) const { __builtin_prefetch(&slots_[home(key)]); }

  void erase(Slot* slot) {
    std::size_t hole = slot - slots_.data();
    for (std::size_t at = (hole + 1) & mask_; !(slots_[at].key == Key{}); at = (at + 1) & mask_) {
      if (((at - home(slots_[at].key)) & mask_) >= ((at - hole) & mask_)) {
        slots_[hole] = slots_[at];
        hole = at;
      }
    }
    slots_[hole].key = Key{};
    --size_;
  }

  template <typename Visit>
  void for_each(Visit&& visit) const {
    for (const Slot& slot : slots_) {
      if (!(slot.key == Key{})) visit(slot);
    }
  }

 private:
  std::size_t home(const Key& key) const {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    return (key.bits() * golden_ratio) >> shift_;
  }

  std::size_t position(const Key& key) const {
    std::size_t at = home(key);
    while (!(slots_[at].key == key) && !(slots_[at].key == Key{})) at = (at + 1) & mask_;
    return at;
  }

  void grow() {
    const BigVector<Slot> old = std::exchange(slots_, BigVector<Slot>(slots_.size() * 2));
    mask_ = slots_.size() - 1;
    shift_ = std::countl_zero(mask_);
    for (const Slot& slot : old) {
      if (!(slot.key == Key{})) slots_[position(slot.key)] = slot;
    }
  }

  BigVector<Slot> slots_ = BigVector<Slot>(64);
  std::size_t mask_ = slots_.size() - 1;
  int shift_ = std::countl_zero(mask_);
  std::size_t size_ = 0;
};

}  // namespace ringside
