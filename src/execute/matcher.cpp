#include "execute/matcher.h"

#include <algorithm>
#include <array>

#include "records/trace.h"

namespace ringside {
namespace {

bool has_wildcard(const Envelope& receive) { return receive.source == any_source || receive.tag == any_tag; }

std::array<Envelope, 3> patterns_of(const Envelope& sent) {
  return {{{sent.context, any_source, sent.destination, sent.tag},
           {sent.context, sent.source, sent.destination, any_tag},
           {sent.context, any_source, sent.destination, any_tag}}};
}

}  // namespace

void Matcher::index_send(const Posted& send, bool present) {
  for (const Envelope& pattern : patterns_of(send.envelope)) {
    if (present) {
      sends_by_pattern_[{pattern, send.order}] = send.envelope;
    } else {
      sends_by_pattern_.erase({pattern, send.order});
    }
  }
}

/// The place in its chain that names the newest posting with this envelope; else the chain's end, with no_index.
inline std::uint32_t& Matcher::find(const Envelope& envelope) {
  std::uint32_t* place = &buckets_[bucket_of(envelope)];
  while (*place != no_index && posted_[*place].envelope != envelope) place = &posted_[*place].next_in_chain;
  return *place;
}

[[gnu::noinline]] void Matcher::grow() {
  const auto old = std::exchange(buckets_, BigVector<std::uint32_t>(4 * buckets_.size(), no_index));
  shift_ -= 2;
  for (std::uint32_t posting : old) {
    while (posting != no_index) {
      Posted& posted = posted_[posting];
      posting = std::exchange(posted.next_in_chain, std::exchange(buckets_[bucket_of(posted.envelope)], posting));
    }
  }
}

inline std::uint32_t Matcher::take_oldest(std::uint32_t& newest) {
  Posted& last = posted_[newest];
  const std::uint32_t oldest = last.next_in_ring;
  if (wildcards_seen_ && last.is_send()) index_send(posted_[oldest], false);
  if (oldest == newest) {
    newest = last.next_in_chain;
    --rings_;
  } else {
    last.next_in_ring = posted_[oldest].next_in_ring;
  }
  return oldest;
}

[[gnu::always_inline]] inline std::uint32_t Matcher::match(const Envelope& envelope, std::uint32_t posting,
                                                           bool is_send) {
  if (posting >= posted_.size()) [[unlikely]]
    posted_.resize(posting + 64);
  std::uint32_t& newest = find(envelope);
  if (newest != no_index && posted_[newest].is_send() != is_send) return take_oldest(newest);
  Posted& posted = posted_[posting];
  posted.envelope = envelope;
  posted.order = 2 * postings_++ + (is_send ? 1 : 0);
  if (const std::uint32_t previous = std::exchange(newest, posting); previous != no_index) {
    posted.next_in_ring = std::exchange(posted_[previous].next_in_ring, posting);
    posted.next_in_chain = posted_[previous].next_in_chain;
  } else {
    posted.next_in_ring = posting;
    posted.next_in_chain = no_index;
    if (4 * ++rings_ > buckets_.size()) grow();
  }
  if (wildcards_seen_ && is_send) index_send(posted, true);
  return no_index;
}

/// The envelope of the oldest receive that fits a send, with its wildcards; otherwise the send's own.
Envelope Matcher::resolve_send(const Envelope& sent) {
  Envelope fitting = sent;
  std::uint64_t oldest = UINT64_MAX;
  const auto consider = [&](const Envelope& envelope) {
    const std::uint32_t newest = find(envelope);
    if (newest == no_index) return;
    const Posted& first = posted_[posted_[newest].next_in_ring];
    if (first.is_send() || first.order > oldest) return;
    fitting = envelope;
    oldest = first.order;
  };
  consider(sent);
  for (const Envelope& pattern : patterns_of(sent)) consider(pattern);
  return fitting;
}

std::uint32_t Matcher::match_send(const Envelope& envelope, std::uint32_t posting) {
  if (wildcards_seen_) return match(resolve_send(envelope), posting, true);
  return match(envelope, posting, true);
}

/// The envelope of the oldest send that fits a receive with wildcards; otherwise the receive's own.
Envelope Matcher::resolve_wildcards(const Envelope& receive) {
  if (!std::exchange(wildcards_seen_, true)) {
    for (const Unmatched& waiting : unmatched()) {
      if (waiting.is_send) index_send(posted_[waiting.posting], true);
    }
  }
  const auto oldest = sends_by_pattern_.lower_bound({receive, 0});
  return oldest != sends_by_pattern_.end() && oldest->first.first == receive ? oldest->second : receive;
}

std::uint32_t Matcher::match_receive(const Envelope& envelope, std::uint32_t posting) {
  if (has_wildcard(envelope)) return match(resolve_wildcards(envelope), posting, false);
  return match(envelope, posting, false);
}

bool Matcher::has_send(const Envelope& envelope) {
  const std::uint32_t newest = find(has_wildcard(envelope) ? resolve_wildcards(envelope) : envelope);
  return newest != no_index && posted_[newest].is_send();
}

std::vector<Matcher::Unmatched> Matcher::unmatched() const {
  std::vector<Unmatched> result;
  if (rings_ == 0) return result;
  for (const std::uint32_t first : buckets_) {
    for (std::uint32_t newest = first; newest != no_index; newest = posted_[newest].next_in_chain) {
      std::uint32_t posting = newest;
      do {
        posting = posted_[posting].next_in_ring;
        result.push_back({posted_[posting].envelope, posting, posted_[posting].is_send()});
      } while (posting != newest);
    }
  }
  std::ranges::sort(result, {}, [&](const Unmatched& waiting) { return posted_[waiting.posting].order; });
  return result;
}

}  // namespace ringside
