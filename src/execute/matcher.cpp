#include "execute/matcher.h"

#include <algorithm>
#include <array>

#include "records/trace.h"

namespace ringside {
namespace {

std::array<Envelope, 3> patterns_of(const Envelope& sent) {
  return {{{sent.context, any_source, sent.destination, sent.tag},
           {sent.context, sent.source, sent.destination, any_tag},
           {sent.context, any_source, sent.destination, any_tag}}};
}

}  // namespace

void Matcher::index_send(const Envelope& envelope, std::uint64_t age, bool present) {
  for (const Envelope& pattern : patterns_of(envelope)) {
    if (present) {
      sends_by_pattern_[{pattern, age}] = envelope;
    } else {
      sends_by_pattern_.erase({pattern, age});
    }
  }
}

std::uint32_t Matcher::take_first(Queues::Slot* slot) {
  const std::uint32_t first = slot->value.first;
  if (wildcards_seen_ && slot->value.of_sends) index_send(slot->key, posted_[first].age, false);
  slot->value.first = posted_[first].next;
  if (slot->value.first == no_index) queues_.erase(slot);
  return first;
}

std::uint32_t Matcher::match(const Envelope& envelope, std::uint32_t posting, bool is_send) {
  const auto [slot, is_new] = queues_.insert(envelope);
  if (!is_new && slot->value.of_sends != is_send) return take_first(slot);
  if (posting >= posted_.size()) posted_.resize(posting + 1);
  posted_[posting] = {postings_++};
  if (is_new) {
    slot->value = {posting, posting, is_send};
  } else {
    posted_[std::exchange(slot->value.last, posting)].next = posting;
  }
  if (wildcards_seen_ && is_send) index_send(envelope, posted_[posting].age, true);
  return no_index;
}

std::uint32_t Matcher::match_send(const Envelope& envelope, std::uint32_t posting) {
  if (wildcards_seen_) {
    Queues::Slot* oldest = nullptr;
    const auto consider = [&](Queues::Slot* slot) {
      if (slot == nullptr || slot->value.of_sends) return;
      if (oldest == nullptr || posted_[slot->value.first].age < posted_[oldest->value.first].age) oldest = slot;
    };
    consider(queues_.find(envelope));
    for (const Envelope& pattern : patterns_of(envelope)) consider(queues_.find(pattern));
    if (oldest != nullptr) return take_first(oldest);
  }
  return match(envelope, posting, true);
}

/// The envelope of the oldest send that fits a receive with wildcards; otherwise the receive's own.
Envelope Matcher::resolve_wildcards(const Envelope& receive) {
  if (receive.source != any_source && receive.tag != any_tag) return receive;
  if (!std::exchange(wildcards_seen_, true)) {
    for (const Unmatched& waiting : unmatched()) {
      if (waiting.is_send) index_send(waiting.envelope, posted_[waiting.posting].age, true);
    }
  }
  const auto oldest = sends_by_pattern_.lower_bound({receive, 0});
  return oldest != sends_by_pattern_.end() && oldest->first.first == receive ? oldest->second : receive;
}

std::uint32_t Matcher::match_receive(const Envelope& envelope, std::uint32_t posting) {
  return match(resolve_wildcards(envelope), posting, false);
}

bool Matcher::has_send(const Envelope& envelope) {
  const Queues::Slot* slot = queues_.find(resolve_wildcards(envelope));
  return slot != nullptr && slot->value.of_sends;
}

std::vector<Matcher::Unmatched> Matcher::unmatched() const {
  std::vector<Unmatched> result;
  queues_.for_each([&](const Queues::Slot& slot) {
    for (std::uint32_t posting = slot.value.first; posting != no_index; posting = posted_[posting].next) {
      result.push_back({slot.key, posting, slot.value.of_sends});
    }
  });
  std::sort(result.begin(), result.end(),
            [&](const Unmatched& a, const Unmatched& b) { return posted_[a.posting].age < posted_[b.posting].age; });
  return result;
}

}  // namespace ringside
