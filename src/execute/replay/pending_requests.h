#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "core/append.h"
#include "execute/simulation.h"

namespace ringside {

/// A rank's non-blocking requests, in the order of their posting.
class PendingRequests {
 public:
  struct Entry {
    Envelope envelope;
    Request request;
    bool tested_complete = false;  // a test has seen it complete, and so the next test or wait is free
    bool taken = false;
  };

  [[gnu::always_inline]] void add(const Entry& entry) {
    constexpr std::size_t first_capacity = 12;
    if (entries_.capacity() == 0) entries_.reserve(first_capacity);
    append(entries_, entry);
  }
  /// The oldest with that envelope, but for `skip` of them.
  std::optional<Entry> take_oldest(const Envelope& envelope, std::size_t skip = 0);
  std::optional<Entry> take_newest();

  template <typename Visit>
  void for_each(Visit&& visit) const {
    for (const Entry& entry : entries_) {
      if (!entry.taken) visit(entry);
    }
  }

  template <typename Visit>
  void take_all(Visit&& visit) {
    for_each(visit);
    entries_.clear();
    forget_places();
  }

 private:
  Entry take(std::size_t at);
  void forget_places();

  std::vector<Entry> entries_;
  std::size_t taken_ = 0;
  /// Short lists are searched. In long ones the first `indexed_` entries are found through this.
  std::multimap<Envelope, std::size_t> places_;
  std::size_t indexed_ = 0;
};

}  // namespace ringside
