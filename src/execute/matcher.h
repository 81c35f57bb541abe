#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "core/pool.h"

namespace ringside {

/// What sends and receives are matched by. A receive's source and tag may be wildcards (see records/trace.h).
struct Envelope {
  std::uint32_t context = no_index;  // keeps apart communicators, applications and kinds of collective
  int source = 0;
  int destination = 0;
  int tag = 0;

  auto operator<=>(const Envelope&) const = default;
};

/// Pairs each send with the oldest receive that fits it, and the other way round, without scanning.
/// Postings are known by small numbers, which the caller may use again once they are matched.
class Matcher {
 public:
  /// Takes and gives the oldest receive that fits. If there is none, queues `posting` and gives no_index.
  std::uint32_t match_send(const Envelope& envelope, std::uint32_t posting);
  /// Likewise for a receive.
  std::uint32_t match_receive(const Envelope& envelope, std::uint32_t posting);
  /// Whether a receive would match now.
  bool has_send(const Envelope& envelope);
  void prefetch(const Envelope& envelope) const { __builtin_prefetch(&buckets_[bucket_of(envelope)]); }

  struct Unmatched {
    Envelope envelope;
    std::uint32_t posting;
    bool is_send;
  };
  /// Oldest first.
  std::vector<Unmatched> unmatched() const;

 private:
  /// The postings with one envelope, which are all sends or all receives, form a ring from the oldest to the newest.
  /// The newest stands for them in a hash table with chains.
  struct alignas(32) Posted {
    Envelope envelope;
    std::uint64_t order = 0;  // the number of earlier postings x 2, and 1 more for a send
    std::uint32_t next_in_ring = no_index;
    std::uint32_t next_in_chain = no_index;

    bool is_send() const { return (order & 1) != 0; }
  };

  std::size_t bucket_of(const Envelope& envelope) const {
    const auto times = [](std::uint32_t field, std::uint64_t odd) { return field * odd; };
    const std::uint64_t sum = times(envelope.source, 0xD6E8FEB86659FD93) +
                              times(envelope.destination, 0xBF58476D1CE4E5B9) +
                              times(envelope.tag, 0x94D049BB133111EB) + envelope.context;
    return std::rotl(sum, 29) * 0x9E3779B97F4A7C15 >> shift_;
  }
  std::uint32_t& find(const Envelope& envelope);
  void grow();
  std::uint32_t match(const Envelope& envelope, std::uint32_t posting, bool is_send);
  std::uint32_t take_oldest(std::uint32_t& newest);
  Envelope resolve_send(const Envelope& sent);
  Envelope resolve_wildcards(const Envelope& receive);
  void index_send(const Posted& send, bool present);

  BigVector<std::uint32_t> buckets_ = BigVector<std::uint32_t>(64, no_index);
  int shift_ = std::countl_zero(buckets_.size() - 1);
  std::size_t rings_ = 0;
  BigVector<Posted> posted_;
  std::uint64_t postings_ = 0;
  /// From the first wildcard on, each waiting send also stands here under every pattern that it fits, by age.
  std::map<std::pair<Envelope, std::uint64_t>, Envelope> sends_by_pattern_;
  bool wildcards_seen_ = false;
};

}  // namespace ringside
