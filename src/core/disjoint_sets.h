#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace ringside {

/// Union-find over the numbers below a count.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : leaders_(count) { std::iota(leaders_.begin(), leaders_.end(), 0); }

  std::size_t leader_of(std::size_t item) {
    while (leaders_[item] != item) item = leaders_[item] = leaders_[leaders_[item]];
    return item;
  }
  /// False if the two were in one set already.
  bool join(std::size_t a, std::size_t b) {
    a = leader_of(a);
    b = leader_of(b);
    leaders_[a] = b;
    return a != b;
  }

 private:
  std::vector<std::size_t> leaders_;
};

}  // namespace ringside
