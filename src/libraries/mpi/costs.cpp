#include "libraries/mpi/costs.h"

#include <algorithm>
#include <cmath>

#include "core/append.h"

namespace ringside {

void MpiCostModel::add_hops(const Route& route, double share) {
  if (places_.empty()) places_.resize(machine_.links.size());
  for (const Hop& hop : route.hops) {
    const Link& link = machine_.links[hop.link];
    if (std::isinf(link.bytes_per_second)) continue;
    std::uint32_t& place = places_[hop.link];
    if (place < hops_.size() && hops_[place].link == hop.link) {
      double& total = hops_[place].share;
      total = link.fatpipe ? std::max(total, hop.share * share) : total + hop.share * share;
    } else {
      place = static_cast<std::uint32_t>(hops_.size());
      append(hops_, {hop.link, hop.share * share});
    }
  }
}

/// The cap to give the engine for a flow that may not exceed `bound`: none where a shared link enforces it anyway.
double MpiCostModel::rate_cap(double bound, double penalty) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double pipe_level = infinity;
  bool enforced = false;
  for (const Hop& hop : hops_) {
    const Link& link = machine_.links[hop.link];
    if (link.fatpipe) {
      pipe_level = std::min(pipe_level, link.bytes_per_second / (hop.share / penalty));
    } else {
      enforced = enforced || link.bytes_per_second <= bound * hop.share;
    }
  }
  if (pipe_level == infinity) return enforced ? infinity : bound;
  // A bound often equals a fat pipe's bandwidth. In SimGrid the rounding of these two expressions then decides
  // whether the pipe holds back its other flows too. The nudge carries that outcome through the engine's own rounding.
  constexpr double nudge = 1e-14;
  return bound * (bound * penalty < pipe_level ? 1 - nudge : 1 + nudge);
}

void MpiCostModel::describe(const Message& message, Flow& flow) {
  const Messaging& model = machine_.messaging;
  route_.clear();
  hops_.clear();
  machine_.topology->route(machine_, message.source, message.destination, message.lane, route_);
  add_hops(route_, 1);

  const double bytes = message.bytes + model.envelope_bytes;
  const double latency = route_.latency_seconds;
  const double efficiency = model.bandwidth_factor(bytes);
  double bound = model.flow_bytes_per_second / efficiency;
  if (model.window_bytes > 0 && latency > 0) bound = std::min(bound, model.window_bytes / (2 * latency));
  double penalty = 1;
  if (model.favour_short_routes) {
    double round_trip = latency;
    for (const Hop& hop : route_.hops) {
      const double bandwidth = machine_.links[hop.link].bytes_per_second;
      // With a window of 0, SimGrid drops this bound too.
      if (model.window_bytes > 0 || latency == 0) bound = std::min(bound, bandwidth);
      round_trip += model.queue_bytes / bandwidth;
    }
    if (latency > 0) penalty = round_trip;
  }
  if (model.reverse_share > 0) {
    route_.clear();
    machine_.topology->route(machine_, message.destination, message.source, message.lane, route_);
    add_hops(route_, model.reverse_share);
  }
  flow = {.hops = hops_,
          .bytes = bytes / efficiency,
          .latency_seconds = latency * model.latency_factor(bytes) + model.extra_latency_seconds(message.bytes),
          .max_bytes_per_second = rate_cap(bound, penalty),
          .weight = 1 / penalty};
}

}  // namespace ringside
