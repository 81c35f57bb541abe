#pragma once

#include <optional>

#include "hardware/simgrid/platform.h"

namespace ringside::simgrid {

/// A zone with routing="Cluster": a flat cluster whose links are declared one by one.
struct StarZone : Zone {
  struct Spoke {
    LinkId up = 0;
    LinkId down = 0;
  };

  std::vector<std::optional<Spoke>> spokes;  // by member; a router has none
  std::optional<LinkId> backbone;

  Gateways route(std::uint32_t from, std::uint32_t to, const Walk& walk) const override {
    const std::optional<Spoke>& source = spokes[from];
    const std::optional<Spoke>& destination = spokes[to];
    if (source) walk.cross(source->up);
    if (backbone && (source || destination)) walk.cross(*backbone);
    if (destination && !(source && source->up == destination->down)) walk.cross(destination->down);
    return {};
  }
};

}  // namespace ringside::simgrid
