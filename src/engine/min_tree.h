#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include "core/big_vector.h"

namespace ringside {

/// A key for each of the numbers from 0 on, infinite at first, and the lowest of them. Unlike in a heap, keys stay in
/// their places, and changing one mostly takes a single step.
///
/// Node n holds the lowest key of the nodes 8n to 8n + 7, which are one cache line. Node 0 is unused.
class MinTree {
 public:
  double min() const { return min_; }

  /// Makes room for the numbers below `count`.
  void reserve(std::size_t count) {
    count_ = count;
    if (count <= (fan - 1) * first_leaf_) return;
    MinTree larger;
    larger.count_ = count;
    while (count > (fan - 1) * larger.first_leaf_) larger.first_leaf_ *= fan;
    larger.lines_.resize(larger.first_leaf_);
    for (std::uint32_t id = 0; id < (fan - 1) * first_leaf_; ++id) {
      if (node(first_leaf_ + id) < infinity) larger.set(id, node(first_leaf_ + id));
    }
    *this = std::move(larger);
  }

  [[gnu::always_inline]] void prefetch(std::uint32_t id) const {
    __builtin_prefetch(&lines_[(first_leaf_ + id) / fan]);
  }

  /// Gives each of `ids` the key `key_of(id)`.
  template <typename KeyOf>
  void set(std::span<const std::uint32_t> ids, KeyOf&& key_of) {
    // Many keys share the nodes above them, which are then better worked out once, and all.
    const std::size_t last_line = (first_leaf_ + count_ - 1) / fan;
    if (2 * ids.size() > count_ / fan) {
      for (const std::uint32_t id : ids) node(first_leaf_ + id) = key_of(id);
      for (std::size_t first = first_leaf_ / fan, last = last_line; first > 0; first /= fan, last /= fan) {
        for (std::size_t line = first; line <= last; ++line) node(line) = min_of(line);
      }
      min_ = min_of(0);
    } else {
      for (const std::uint32_t id : ids) set(id, key_of(id));
    }
  }

  /// Calls `visit` with each number whose key is at most the finite `bound`, in ascending order. It must set no key.
  template <typename Visit>
  void for_each_until(double bound, Visit&& visit) const {
    std::array<unsigned, 12> left;  // by depth: the children yet to be visited, a bit for each
    std::size_t depth = 0;
    std::uint32_t parent = 0;
    for (unsigned children = children_until(0, bound); children != 0 || depth > 0;) {
      if (children == 0) {
        children = left[--depth];
        parent /= fan;
        continue;
      }
      const std::uint32_t at = parent * fan + std::countr_zero(children);
      children &= children - 1;
      if (at >= first_leaf_) {
        visit(at - first_leaf_);
      } else {
        left[depth++] = std::exchange(children, children_until(at, bound));
        parent = at;
      }
    }
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr std::uint32_t fan = 8;
  struct alignas(64) Line {
    std::array<double, fan> keys = {infinity, infinity, infinity, infinity, infinity, infinity, infinity, infinity};
  };

  double& node(std::size_t at) { return lines_[at / fan].keys[at % fan]; }

  double min_of(std::size_t line) const {
    const std::array<double, fan>& keys = lines_[line].keys;
    return std::min(std::min(std::min(keys[0], keys[1]), std::min(keys[2], keys[3])),
                    std::min(std::min(keys[4], keys[5]), std::min(keys[6], keys[7])));
  }

  unsigned children_until(std::uint32_t parent, double bound) const {
    unsigned children = 0;
    for (unsigned child = fan; child-- > 0;) children += children + unsigned{lines_[parent].keys[child] <= bound};
    return children;
  }

  void set(std::uint32_t id, double key) {
    for (std::size_t at = first_leaf_ + id; at > 0; at /= fan) {
      if (std::exchange(node(at), key) == key) return;
      key = min_of(at / fan);
    }
    min_ = key;
  }

  std::size_t count_ = 0;
  std::uint32_t first_leaf_ = 1;
  BigVector<Line> lines_ = BigVector<Line>(1);
  double min_ = infinity;
};

}  // namespace ringside
