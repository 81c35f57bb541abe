#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "hardware/wiring.h"

namespace ringside {

/// The ways of fewest hops through a graph of cables. It is safe to use from several threads.
class ShortestWays {
 public:
  struct Arc {
    int to = 0;
    int axis = 0;  // a message corrects the lowest first
    LinkBlock link;
    double latency_seconds = 0;
    double weight = 0;  // in proportion to what it can carry
  };
  /// Those that leave each vertex, by axis. Where one leads one way, another leads back.
  using Arcs = std::vector<std::vector<Arc>>;

  ShortestWays(Arcs all, Routing routing);

  /// Adds nothing where no way leads, and then gives false.
  bool route(const Crossing& crossing, int from, int to) const;
  /// As Wiring::ways_to, unless routing is hashed.
  void ways_to(const Crossing& crossing, int to, std::vector<Forwarding>& ways) const;
  bool joins(int from, int to) const;

  const Arcs arcs;

 private:
  struct Destination {
    static constexpr std::uint8_t no_only_arc = 255;

    std::atomic<bool> known = false;
    // By vertex.
    std::vector<std::uint16_t> hops;
    std::vector<std::uint8_t> only_arcs;  // where there is no choice, the arc's place among those of the vertex
    std::vector<std::uint16_t> meetings;  // the next vertex that all its ways pass; empty if splits are even
    std::vector<double> widths;           // what they can carry that far
  };
  struct Branch {
    const Arc* arc = nullptr;
    double weight = 1;
  };

  std::vector<int> search(int to, Destination& destination) const;
  const Destination& destination_of(int vertex) const;
  void list_closer(const Destination& destination, int vertex, std::vector<Branch>& branches) const;
  double list_taken(const Crossing& crossing, const Destination& destination, int vertex,
                    std::vector<Branch>& branches) const;
  static double weigh(const Destination& destination, int vertex, std::vector<Branch>& branches);
  int follow_only_way(const Crossing& crossing, const Destination& destination, int vertex) const;
  int follow_fork(const Crossing& crossing, const Destination& destination, int from) const;

  Routing routing_;
  bool splits_evenly_ = true;
  mutable std::mutex mutex_;
  mutable std::vector<Destination> destinations_;  // each found when first needed
};

}  // namespace ringside
