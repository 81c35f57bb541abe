#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace ringside {

/// The pairs of members that exchange messages. It is connected, and each pair has one rate for both directions.
struct NeighbourGraph {
  static constexpr std::size_t max_neighbours = 64;

  struct Arc {
    int peer = 0;
    std::uint32_t reverse = 0;    // the peer's arc to this member
    double bytes_per_second = 0;  // while all pairs send at once

    bool operator==(const Arc&) const = default;
  };

  std::vector<Arc> arcs;                  // by member, and then by peer
  std::vector<std::uint32_t> first_arcs;  // of each member, and then the end of the last one's

  int members() const { return static_cast<int>(first_arcs.size()) - 1; }
  std::uint32_t degree(int member) const { return first_arcs[member + 1] - first_arcs[member]; }
  bool operator==(const NeighbourGraph&) const = default;
};

/// How long the rounds of a flooding are.
struct Pace {
  int chunks = 1;  // into which each member's block is cut
  /// For each byte of a chunk. 0 makes each round long enough for all that is on offer.
  double round_seconds = 0;
  bool by_cluster = false;  // a chunk enters each cluster of fast links only once
};

/// An allgather in rounds, in which messages pass only between neighbours.
struct Flooding {
  /// Consecutive rounds in which every message has the same size.
  struct Stretch {
    std::int64_t first = 0;
    std::int64_t rounds = 1;
    std::vector<std::uint32_t> received;  // chunks, by arc
  };

  Pace pace;
  std::vector<Stretch> stretches;
  double seconds_per_byte = 0;  // of the whole data, without latencies

  std::int64_t rounds() const { return stretches.empty() ? 0 : stretches.back().first + stretches.back().rounds; }
};

/// Takes the chunks that a member receives by one arc in one round. Chunk k of member m is number m x chunks + k.
using OnMessage = std::function<void(std::int64_t round, int from, int to, const std::vector<std::uint32_t>& chunks)>;

Flooding flood(const NeighbourGraph& graph, const Pace& pace, const OnMessage& on_message = {});

/// Floodings at several paces, from one with the fewest rounds to one that uses the links best.
std::vector<Flooding> flood_at_several_paces(const NeighbourGraph& graph);

}  // namespace ringside
