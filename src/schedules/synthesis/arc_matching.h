#pragma once

// In one round of a flooding, a member may fetch each chunk over any link whose peer holds it, and each link carries
// only so many. Which link takes which chunk is a bipartite matching, solved by augmenting paths. It is the inner loop
// of synthesis, and so all of it is inline.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "schedules/synthesis/flooding.h"

namespace ringside {

using ArcSet = std::uint64_t;  // a bit for each arc of one member

/// The whole chunks that an arc carries in a time, in seconds for each byte of a chunk.
inline std::uint32_t chunks_within(double time, const NeighbourGraph::Arc& arc) {
  constexpr double rounding = 1e-6;
  return static_cast<std::uint32_t>(std::min(time * arc.bytes_per_second + rounding, 1e9));
}

struct Offer {
  std::uint32_t chunk = 0;
  ArcSet arcs = 0;  // whose peers hold it
};

/// Puts the chunks that one member fetches in one round on its arcs.
class ArcMatching {
 public:
  void begin(const NeighbourGraph::Arc* arcs, int count, double time) {
    arcs_ = arcs;
    with_room_ = closed_ = 0;
    for (int arc = 0; arc < count; ++arc) {
      taken[arc].clear();
      capacities_[arc] = chunks_within(time, arcs[arc]);
      (capacities_[arc] > 0 ? with_room_ : closed_) |= ArcSet{1} << arc;
    }
  }

  /// False if there is no room for it, however the earlier ones are moved.
  bool add(const Offer& offer) {
    if ((offer.arcs & with_room_) == 0) return (offer.arcs & ~closed_) != 0 && make_room(offer);
    put(offer);
    return true;
  }

  bool is_full() const { return with_room_ == 0; }

  std::array<std::vector<Offer>, NeighbourGraph::max_neighbours> taken;  // by arc

 private:
  /// On the arc with room that would be done soonest.
  void put(const Offer& offer) {
    ArcSet open = offer.arcs & with_room_;
    int best = std::countr_zero(open);
    while ((open &= open - 1) != 0) {
      const int arc = std::countr_zero(open);
      if (static_cast<double>(taken[arc].size() + 1) * arcs_[best].bytes_per_second <
          static_cast<double>(taken[best].size() + 1) * arcs_[arc].bytes_per_second) {
        best = arc;
      }
    }
    taken[best].push_back(offer);
    if (taken[best].size() == capacities_[best]) with_room_ &= ~(ArcSet{1} << best);
  }

  /// Searches breadth first for a chain of chunks, each of which moves on to the next arc, that ends on one with room.
  bool make_room(const Offer& offer) {
    ArcSet seen = closed_;
    int reached = 0;
    const auto reach = [&](ArcSet arcs, int parent, Offer* mover) {
      for (ArcSet fresh = arcs & ~seen; fresh != 0; fresh &= fresh - 1)
        search_[reached++] = {std::countr_zero(fresh), parent, mover};
      seen |= arcs;
    };
    reach(offer.arcs, -1, nullptr);
    for (int at = 0; at < reached; ++at) {
      std::vector<Offer>& here = taken[search_[at].arc];
      for (auto other = here.rbegin(); other != here.rend(); ++other) {
        if ((other->arcs & with_room_) == 0) {
          reach(other->arcs, at, &*other);
          continue;
        }
        put(*other);
        Offer* vacant = &*other;
        for (int link = at; search_[link].parent >= 0; link = search_[link].parent) {
          *vacant = *search_[link].mover;
          vacant = search_[link].mover;
        }
        *vacant = offer;
        return true;
      }
    }
    closed_ = seen;
    return false;
  }

  struct Reached {
    int arc = 0;
    int parent = -1;
    Offer* mover = nullptr;  // on the parent's arc, from where it could come here
  };

  const NeighbourGraph::Arc* arcs_ = nullptr;
  std::array<std::uint32_t, NeighbourGraph::max_neighbours> capacities_{};
  ArcSet with_room_ = 0;
  ArcSet closed_ = 0;  // full, and no chain leads from them to room
  std::array<Reached, NeighbourGraph::max_neighbours> search_;
};

}  // namespace ringside
