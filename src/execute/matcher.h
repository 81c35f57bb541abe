#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "core/flat_map.h"
#include "core/pool.h"

namespace ringside {

/// What sends and receives are matched by. A receive's source and tag may be wildcards (see records/trace.h).
struct Envelope {
  std::uint32_t context = no_index;  // keeps apart communicators, applications and kinds of collective
  int source = 0;
  int destination = 0;
  int tag = 0;

  std::uint64_t bits() const {
    const auto pair = [](std::uint32_t high, std::uint32_t low) { return std::uint64_t{high} << 32 | low; };
    const std::uint64_t mixed = pair(source, destination) * 0xD6E8FEB86659FD93 + pair(context, tag);
    return mixed ^ (mixed >> 32);
  }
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
  void prefetch(const Envelope& envelope) const { queues_.prefetch(envelope); }

  struct Unmatched {
    Envelope envelope;
    std::uint32_t posting;
    bool is_send;
  };
  /// Oldest first.
  std::vector<Unmatched> unmatched() const;

 private:
  /// The postings with one envelope are all sends or all receives.
  struct Queue {
    std::uint32_t first;
    std::uint32_t last;
    bool of_sends;
  };
  struct Posted {
    std::uint64_t age = 0;
    std::uint32_t next = no_index;
  };
  using Queues = FlatMap<Envelope, Queue>;

  std::uint32_t match(const Envelope& envelope, std::uint32_t posting, bool is_send);
  std::uint32_t take_first(Queues::Slot* slot);
  Envelope resolve_wildcards(const Envelope& receive);
  void index_send(const Envelope& envelope, std::uint64_t age, bool present);

  Queues queues_;
  BigVector<Posted> posted_;
  std::uint64_t postings_ = 0;
  /// From the first wildcard on, each waiting send also stands here under every pattern that it fits, by age.
  std::map<std::pair<Envelope, std::uint64_t>, Envelope> sends_by_pattern_;
  bool wildcards_seen_ = false;
};

}  // namespace ringside
