#include "engine/shares.h"

#include <algorithm>

namespace ringside {

Shares::Shares(std::span<const Link> links, double tolerance)
    : links_(links), wanted_tolerance_(tolerance), tolerance_(tolerance), link_limits_(links.size(), no_index) {}

LimitId Shares::new_limit(Kind kind, double capacity) {
  gauges_.push_back({.capacity = capacity, .kind = kind});
  limits_.emplace_back();
  const auto limit = static_cast<LimitId>(gauges_.size() - 1);
  watch(limit);
  return limit;
}

LinkId Shares::add_link(double capacity) {
  link_limits_.push_back(new_limit(Kind::shared, capacity));
  return static_cast<LinkId>(link_limits_.size() - 1);
}

LimitId Shares::limit_of_link(LinkId link) {
  if (link_limits_[link] == no_index) {
    link_limits_[link] = new_limit(links_[link].fatpipe ? Kind::fatpipe : Kind::shared, links_[link].bytes_per_second);
  }
  return link_limits_[link];
}

LimitId Shares::limit_of_cap(double level) {
  const auto [entry, is_new] = caps_.try_emplace(level);
  if (is_new) {
    if (free_caps_.empty()) free_caps_.push_back(new_limit(Kind::cap, infinity));
    entry->second = free_caps_.back();
    free_caps_.pop_back();
    gauges_[entry->second].level = level;
  }
  ++limits_[entry->second].flows;
  return entry->second;
}

FlowId Shares::add(const Flow& flow) {
  const bool capped = flow.most_bytes_per_second < infinity;
  const auto count = static_cast<std::uint32_t>(flow.hops.size() + (capped ? 1 : 0));
  if (free_crossings_.size() <= count) free_crossings_.resize(count + 1);
  auto at = static_cast<std::uint32_t>(crossings_.size());
  if (free_crossings_[count].empty()) {
    crossings_.resize(at + count);
  } else {
    at = free_crossings_[count].back();
    free_crossings_[count].pop_back();
  }
  const FlowId id = flows_.add({at, count});
  for (const Hop& hop : flow.hops) {
    const LimitId limit = limit_of_link(hop.link);
    const double share = hop.share * flow.copies;
    limits_[limit].bytes += flow.bytes * share;
    crossings_[at++] = {(gauges_[limit].kind == Kind::fatpipe ? hop.share : share) * flow.weight, limit, id};
  }
  if (capped) crossings_[at] = {0, limit_of_cap(flow.most_bytes_per_second / flow.weight), id};
  return id;
}

void Shares::count_in(FlowId flow) {
  const std::span<Crossing> crossings = crossings_of(flow);
  const Gauge& last = gauges_[crossings.back().limit];
  for (Crossing& crossing : crossings) {
    const Gauge& gauge = gauges_[crossing.limit];
    if (gauge.kind == Kind::cap) continue;
    Limit& limit = limits_[crossing.limit];
    limit.demand += crossing.demand;
    limit.starting_demand += crossing.demand;
    ++limit.flows;
    if (gauge.kind == Kind::fatpipe && (last.kind != Kind::cap || last.level >= gauge.capacity / crossing.demand)) {
      crossing.filler_at = static_cast<std::uint32_t>(limit.fillers.size());
      limit.fillers.push_back(static_cast<std::uint32_t>(&crossing - crossings_.data()));
      enqueue(crossing.limit);
    }
  }
}

/// All new flows are counted before any chooses its group, so that most of them guess right the first time.
void Shares::admit_starting_flows() {
  for (const FlowId flow : starting_) count_in(flow);
  for (const FlowId flow : starting_) {
    LimitId group = no_index;
    double lowest = infinity;
    for (const Crossing& crossing : crossings_of(flow)) {
      const Gauge& gauge = gauges_[crossing.limit];
      double level = gauge.level;
      if (crossing.filler_at != no_index) {
        level = std::min(level, gauge.capacity / crossing.demand);
      } else if (level == infinity && gauge.kind == Kind::shared) {
        const Limit& limit = limits_[crossing.limit];
        level = std::max(gauge.capacity / limit.demand,
                         (gauge.capacity - gauge.load) / std::max(limit.starting_demand, crossing.demand));
      }
      if (level < lowest) {
        lowest = level;
        group = crossing.limit;
      }
    }
    if (gauges_[group].level == infinity) {
      gauges_[group].level = lowest;
      gauges_[group].guessed = true;
      enqueue(group);
    }
    for (const Crossing& crossing : crossings_of(flow)) limits_[crossing.limit].starting_demand -= crossing.demand;
    join(flow, group);
  }
  starting_.clear();
}

void Shares::remove(FlowId flow) {
  leave(flow);
  for (const Crossing& crossing : crossings_of(flow)) {
    Limit& limit = limits_[crossing.limit];
    limit.demand -= crossing.demand;
    if (crossing.filler_at != no_index) {
      crossings_[limit.fillers.back()].filler_at = crossing.filler_at;
      limit.fillers[crossing.filler_at] = limit.fillers.back();
      limit.fillers.pop_back();
    }
    if (--limit.flows > 0) continue;
    // An idle link forgets the rounding errors of its sums.
    Gauge& gauge = gauges_[crossing.limit];
    gauge.load = gauge.highest_visitor = limit.demand = limit.starting_demand = 0;
    if (gauge.kind == Kind::cap) {
      caps_.erase(gauge.level);
      free_caps_.push_back(crossing.limit);
    }
  }
  free_crossings_[flows_[flow].crossings].push_back(flows_[flow].first_crossing);
  flows_.release(flow);
}

void Shares::join(FlowId flow, LimitId group) {
  flows_[flow].group = group;
  moved_.push_back(flow);
  Gauge& owner = gauges_[group];
  const double level = owner.level;
  std::vector<Outgoing>& outgoing = limits_[group].outgoing;
  ++owner.own_flows;
  for (Crossing& crossing : crossings_of(flow)) {
    if (crossing.limit == group) {
      owner.own_demand += crossing.demand;
    } else {
      const auto self = static_cast<std::uint32_t>(&crossing - crossings_.data());
      const auto [slot, is_new] = bundle_index_.insert({group, crossing.limit});
      crossing.previous = no_index;
      if (is_new) {
        std::vector<Incoming>& incoming = limits_[crossing.limit].incoming;
        slot->value = bundles_.add(
            {static_cast<std::uint32_t>(outgoing.size()), static_cast<std::uint32_t>(incoming.size()), self});
        outgoing.push_back({crossing.demand, crossing.limit, slot->value});
        incoming.push_back({group, slot->value});
        crossing.next = no_index;
      } else {
        Bundle& bundle = bundles_[slot->value];
        outgoing[bundle.outgoing_at].demand += crossing.demand;
        crossing.next = std::exchange(bundle.first_crossing, self);
        crossings_[crossing.next].previous = self;
      }
      crossing.bundle = slot->value;
      gauges_[crossing.limit].highest_visitor = std::max(gauges_[crossing.limit].highest_visitor, level);
    }
    add_load(crossing.limit, crossing.demand * level);
  }
}

void Shares::leave(FlowId flow) {
  const LimitId group = flows_[flow].group;
  Gauge& owner = gauges_[group];
  const double level = owner.level;
  if (--owner.own_flows == 0 && owner.kind == Kind::shared) {
    owner.level = infinity;
    owner.least_load = -infinity;
  }
  for (const Crossing& crossing : crossings_of(flow)) {
    if (crossing.limit == group) {
      owner.own_demand = owner.own_flows == 0 ? 0 : owner.own_demand - crossing.demand;
    } else if (crossing.previous == no_index && crossing.next == no_index) {
      drop_bundle(crossing.bundle, {group, crossing.limit});
    } else {
      Bundle& bundle = bundles_[crossing.bundle];
      limits_[group].outgoing[bundle.outgoing_at].demand -= crossing.demand;
      (crossing.previous == no_index ? bundle.first_crossing : crossings_[crossing.previous].next) = crossing.next;
      if (crossing.next != no_index) crossings_[crossing.next].previous = crossing.previous;
    }
    add_load(crossing.limit, -crossing.demand * level);
  }
}

void Shares::drop_bundle(std::uint32_t bundle, BundleKey key) {
  const Bundle dropped = bundles_[bundle];
  std::vector<Outgoing>& outgoing = limits_[key.group].outgoing;
  bundles_[outgoing.back().bundle].outgoing_at = dropped.outgoing_at;
  outgoing[dropped.outgoing_at] = outgoing.back();
  outgoing.pop_back();
  std::vector<Incoming>& incoming = limits_[key.limit].incoming;
  bundles_[incoming.back().bundle].incoming_at = dropped.incoming_at;
  incoming[dropped.incoming_at] = incoming.back();
  incoming.pop_back();
  bundle_index_.erase(bundle_index_.find(key));
  bundles_.release(bundle);
}

void Shares::gather_flows(std::uint32_t bundle) {
  for (std::uint32_t at = bundles_[bundle].first_crossing; at != no_index; at = crossings_[at].next) {
    gathered_.push_back(crossings_[at].flow);
  }
}

std::vector<LinkUse> Shares::link_use() const {
  std::vector<LinkUse> use(links_.size());
  for (std::size_t link = 0; link < use.size(); ++link) {
    if (link_limits_[link] != no_index) use[link].bytes = limits_[link_limits_[link]].bytes;
  }
  return use;
}

}  // namespace ringside
