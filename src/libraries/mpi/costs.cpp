#include "libraries/mpi/costs.h"

#include <algorithm>
#include <limits>

#include "core/pool.h"

namespace ringside {

/// Those of `route_`.
inline void MpiCostModel::add_hops(double share) {
  if (hops_.size() < hop_count_ + route_.hops.size()) hops_.resize(hop_count_ + 2 * route_.hops.size());
  const Link* const links = machine_.links.data();
  Hop* const hops = hops_.data();
  std::uint32_t* const places = places_.data();
  std::uint32_t count = hop_count_;
  for (const Hop hop : route_.hops) {
    const Link& link = links[hop.link];
    if (link.bytes_per_second == std::numeric_limits<double>::infinity()) continue;
    const std::uint32_t place = std::min(places[hop.link], count);
    hops[count].link = no_index;
    if (hops[place].link == hop.link) {
      double& total = hops[place].share;
      total = link.fatpipe ? std::max(total, hop.share * share) : total + hop.share * share;
    } else {
      places[hop.link] = count;
      hops[count].link = hop.link;
      hops[count++].share = hop.share * share;
    }
  }
  hop_count_ = count;
}

/// The cap to give the engine for a flow that may not exceed `bound`: none where a shared link enforces it anyway.
double MpiCostModel::rate_cap(std::span<const Hop> hops, double bound, double penalty) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (bound == infinity) return infinity;
  double pipe_level = infinity;
  bool enforced = false;
  for (const Hop& hop : hops) {
    const Link& link = machine_.links[hop.link];
    if (link.fatpipe) {
      pipe_level = std::min(pipe_level, link.bytes_per_second / (hop.share / penalty));
    } else {
      enforced |= link.bytes_per_second <= bound * hop.share;
    }
  }
  if (pipe_level == infinity) return enforced ? infinity : bound;
  // A bound often equals a fat pipe's bandwidth. In SimGrid the rounding of these two expressions then decides
  // whether the pipe holds back its other flows too. The nudge carries that outcome through the engine's own rounding.
  constexpr double nudge = 1e-14;
  return bound * (bound * penalty < pipe_level ? 1 - nudge : 1 + nudge);
}

MpiCostModel::Path MpiCostModel::find_path(const Message& message) {
  const Messaging& model = machine_.messaging;
  if (places_.empty()) places_.resize(machine_.links.size());
  route_.clear();
  hop_count_ = 0;
  machine_.topology->route(machine_, message.source, message.destination, message.lane, route_);
  add_hops(1);

  const double latency = route_.latency_seconds;
  double bound = std::numeric_limits<double>::infinity();
  if (model.window_bytes > 0 && latency > 0) bound = model.window_bytes / (2 * latency);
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
    add_hops(model.reverse_share);
  }
  return {latency, penalty, bound, rate_cap(hops(), bound, penalty)};
}

MpiCostModel::SizeCosts MpiCostModel::costs_of_size(double bytes) const {
  const Messaging& model = machine_.messaging;
  const double sent = bytes + model.envelope_bytes;
  const double efficiency = model.bandwidth_factor(sent);
  return {sent / efficiency, model.flow_bytes_per_second / efficiency, model.latency_factor(sent),
          model.extra_latency_seconds(bytes)};
}

void MpiCostModel::make_flow(const Path& path, std::span<const Hop> hops, const SizeCosts& size, Flow& flow) const {
  flow = {.hops = hops,
          .bytes = size.bytes,
          .latency_seconds = path.latency_seconds * size.latency_factor + size.extra_latency_seconds,
          .max_bytes_per_second = size.bound < path.bound ? rate_cap(hops, size.bound, path.penalty) : path.rate_cap,
          .weight = 1 / path.penalty};
}

void MpiCostModel::describe(const Message& message, Flow& flow) {
  const Path path = find_path(message);
  make_flow(path, hops(), costs_of_size(message.bytes), flow);
}

}  // namespace ringside
