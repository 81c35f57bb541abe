#include "execute/replay/pending_requests.h"

#include <algorithm>

namespace ringside {

void PendingRequests::forget_places() {
  if (indexed_ > 0) places_.clear();
  indexed_ = taken_ = 0;
}

PendingRequests::Entry PendingRequests::take(std::size_t at) {
  const Entry entry = entries_[at];
  entries_[at].taken = true;
  if (++taken_ > entries_.size() / 2) {
    std::erase_if(entries_, [](const Entry& old) { return old.taken; });
    forget_places();
  }
  return entry;
}

std::optional<PendingRequests::Entry> PendingRequests::take_oldest(const Envelope& envelope, std::size_t skip) {
  constexpr std::size_t longest_search = 64;
  if (entries_.size() <= longest_search) {
    for (std::size_t at = 0; at < entries_.size(); ++at) {
      if (!entries_[at].taken && entries_[at].envelope == envelope && skip-- == 0) return take(at);
    }
    return std::nullopt;
  }
  for (; indexed_ < entries_.size(); ++indexed_) places_.emplace(entries_[indexed_].envelope, indexed_);
  for (auto place = places_.lower_bound(envelope); place != places_.end() && place->first == envelope;) {
    const std::size_t at = place->second;
    if (!entries_[at].taken && skip-- > 0) {
      ++place;
      continue;
    }
    place = places_.erase(place);
    if (!entries_[at].taken) return take(at);
  }
  return std::nullopt;
}

std::optional<PendingRequests::Entry> PendingRequests::take_newest() {
  for (; !entries_.empty() && entries_.back().taken; --taken_) entries_.pop_back();
  if (indexed_ > entries_.size()) {
    places_.clear();
    indexed_ = 0;
  }
  if (entries_.empty()) return std::nullopt;
  return take(entries_.size() - 1);
}

}  // namespace ringside
