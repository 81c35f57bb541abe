#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/flow.h"

namespace ringside {

/// The oracle for the engine: it solves the whole network anew at every event, by progressive filling.
struct PlainNetwork {
  struct Transfer {
    std::vector<Hop> hops;
    Flow flow;  // its latency is its starting time
  };
  std::vector<Link> links;
  std::vector<Transfer> transfers;

  double demand(const Transfer& transfer, const Hop& hop) const {
    return hop.share * transfer.flow.weight * (links[hop.link].fatpipe ? 1 : transfer.flow.copies);
  }

  /// The level at which each link would fill up, if all open transfers rose together.
  std::vector<double> full_levels(const std::vector<std::size_t>& open, std::vector<double> room) const {
    std::vector<double> usage(links.size());
    for (const std::size_t i : open) {
      for (const Hop& hop : transfers[i].hops) {
        const double own = demand(transfers[i], hop);
        usage[hop.link] = links[hop.link].fatpipe ? std::max(usage[hop.link], own) : usage[hop.link] + own;
      }
    }
    for (std::size_t link = 0; link < links.size(); ++link)
      room[link] = usage[link] > 0 ? room[link] / usage[link] : INFINITY;
    return room;
  }

  std::vector<double> rates(std::vector<std::size_t> open) const {
    std::vector<double> result(transfers.size());
    std::vector<double> room(links.size());
    for (std::size_t link = 0; link < links.size(); ++link) room[link] = links[link].bytes_per_second;
    while (!open.empty()) {
      const std::vector<double> levels = full_levels(open, room);
      const auto limit = [&](std::size_t i) {
        double level = transfers[i].flow.max_bytes_per_second / transfers[i].flow.weight;
        for (const Hop& hop : transfers[i].hops) level = std::min(level, levels[hop.link]);
        return level;
      };
      double lowest = INFINITY;
      for (const std::size_t i : open) lowest = std::min(lowest, limit(i));
      std::erase_if(open, [&](std::size_t i) {
        if (limit(i) > lowest) return false;
        result[i] = lowest * transfers[i].flow.weight;
        for (const Hop& hop : transfers[i].hops) {
          if (!links[hop.link].fatpipe) room[hop.link] -= demand(transfers[i], hop) * lowest;
        }
        return true;
      });
    }
    return result;
  }

  std::vector<double> end_times() const {
    std::vector<double> ends(transfers.size(), -1);
    std::vector<double> left(transfers.size());
    for (std::size_t i = 0; i < left.size(); ++i) left[i] = transfers[i].flow.bytes;
    for (double now = 0; std::count(ends.begin(), ends.end(), -1) > 0;) {
      std::vector<std::size_t> active;
      double next = INFINITY;
      for (std::size_t i = 0; i < left.size(); ++i) {
        if (transfers[i].flow.latency_seconds > now) {
          next = std::min(next, transfers[i].flow.latency_seconds);
        } else if (ends[i] < 0) {
          active.push_back(i);
        }
      }
      const std::vector<double> rate = rates(active);
      for (const std::size_t i : active) next = std::min(next, now + left[i] / rate[i]);
      for (const std::size_t i : active) {
        if (now + left[i] / rate[i] <= next) ends[i] = next;
        left[i] -= rate[i] * (next - now);
      }
      now = next;
    }
    return ends;
  }
};

}  // namespace ringside
