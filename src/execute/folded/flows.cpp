// Times many messages that start together, without a flow for each. On a regular machine most links carry the same load
// as many others, and most messages cross the same kinds of links. A first pass adds up each link's load, and merges
// links that are alike into one with their total capacity. A second pass merges the messages that cross the same merged
// links. The engine then runs the few flows that are left.
//
// Routing all messages twice is most of the cost. So the first pass also merges the messages that cross the same
// classes of links, and where all links of each class turn out alike, the second pass takes only those few.

#include "execute/folded/flows.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/huge_pages.h"
#include "engine/network.h"
#include "execute/folded/signature.h"

namespace ringside {
namespace {

// Links that are alike must also be busy at the same time, to within this share of the round.
constexpr double timing_resolution = 0.02;
// Their flows' own limits must agree too, which sets the links of a slow rank apart.
constexpr double rate_resolution = 0.1;

}  // namespace

Link merged_link(const Machine& machine, LinkId example, double count) {
  Link link = machine.links[example];
  if (!link.fatpipe) link.bytes_per_second *= count;
  return link;
}

void append_merged_hops(const Machine& machine, std::span<const Hop> hops, const std::vector<std::uint32_t>& kinds,
                        std::vector<Hop>& merged) {
  const auto first = std::ssize(merged);
  for (const Hop& hop : hops) {
    const auto same = std::ranges::find(merged.begin() + first, merged.end(), kinds[hop.link], &Hop::link);
    if (same == merged.end()) {
      merged.push_back({kinds[hop.link], hop.share});
    } else if (!machine.links[hop.link].fatpipe) {
      same->share += hop.share;
    }
  }
}

/// Fills `by_class`, if that is given, with a message for all that differ only in which links of a class they cross.
void FoldedFlows::merge_links(const Machine& machine, CostModel& cost_model, const RoundTraffic& traffic,
                              std::vector<RoundMessage>* by_class, bool by_latency) {
  constexpr std::uint32_t unused = -1;
  kind_of_link_.assign(machine.links.size(), unused);  // at first, places in loads_
  if (by_class != nullptr) reserve_on_huge_pages(loads_, machine.links.size());
  Flow flow;
  double latest = 0;
  double farthest = 0;
  ClassNumbers message_numbers;
  traffic([&](const RoundMessage& sent) {
    cost_model.describe(sent.message, flow);
    latest = std::max(latest, sent.delay_seconds);
    farthest = std::max(farthest, flow.latency_seconds);
    const double seconds_per_byte = 1 / flow.max_bytes_per_second;
    Digest digest;
    for (const Hop& hop : flow.hops) {
      std::uint32_t& place = kind_of_link_[hop.link];
      if (place == unused) {
        place = static_cast<std::uint32_t>(loads_.size());
        const LinkClass* part = class_of(machine, hop.link);
        loads_.push_back({.link = hop.link, .link_class = part != nullptr ? part->first : hop.link});
      }
      Load& load = loads_[place];
      const double bytes = flow.bytes * hop.share * sent.copies;
      load.bytes += bytes;
      load.byte_seconds += bytes * sent.delay_seconds;
      load.capped_seconds += bytes * seconds_per_byte;
      if (by_latency) load.byte_latency_seconds += bytes * flow.latency_seconds;
      digest.add(std::bit_cast<std::uint64_t>(hop.share) + load.link_class);
    }
    if (by_class == nullptr) return;
    for (const double value : {flow.bytes, flow.latency_seconds, sent.delay_seconds, seconds_per_byte, flow.weight})
      digest.add(value);
    const auto [number, is_new] = message_numbers.number_of(digest.signature());
    if (is_new) by_class->push_back({sent.message, 0, sent.delay_seconds});
    (*by_class)[number].copies += sent.copies;
  });
  double longest = 0;
  for (const Load& load : loads_) longest = std::max(longest, load.bytes / machine.links[load.link].bytes_per_second);
  ClassNumbers numbers;
  for (const Load& load : loads_) {
    const Link& link = machine.links[load.link];
    const LinkClass* part = class_of(machine, load.link);
    const auto step = load.bytes > 0 ? std::llround(std::log(load.bytes) / load_resolution) : 0;
    const auto timing = load.byte_seconds > 0
                            ? std::llround(load.byte_seconds / load.bytes / (timing_resolution * (longest + latest)))
                            : 0;
    const auto rate =
        load.capped_seconds > 0 ? std::llround(std::log(load.capped_seconds / load.bytes) / rate_resolution) : 0;
    const auto distance = load.byte_latency_seconds > 0
                              ? std::llround(load.byte_latency_seconds / load.bytes / (timing_resolution * farthest))
                              : 0;
    const auto [kind, is_new] = numbers.number_of(Signature()
                                                      .add(part != nullptr ? part->first : link.fatpipe)
                                                      .add_number(link.bytes_per_second)
                                                      .add(step)
                                                      .add(timing)
                                                      .add(rate)
                                                      .add(distance));
    if (is_new) {
      link_kinds_.push_back({load.link});
      links_.push_back(link);
    }
    ++link_kinds_[kind].count;
    kind_of_link_[load.link] = kind;
  }
}

bool FoldedFlows::keeps_classes_whole() const {
  ClassNumbers numbers;
  return std::ranges::all_of(loads_, [&](const Load& load) {
    // Classes and kinds are both numbered in the order of their first links.
    return numbers.number_of(Signature().add(load.link_class)).first == kind_of_link_[load.link];
  });
}

FoldedFlows::FoldedFlows(const Machine& machine, CostModel& cost_model, const RoundTraffic& traffic,
                         std::vector<std::uint32_t>* classes, bool by_latency) {
  std::vector<RoundMessage> by_class;
  merge_links(machine, cost_model, traffic, classes == nullptr ? &by_class : nullptr, by_latency);
  ClassNumbers numbers;
  Flow flow;
  const auto merge = [&](const RoundMessage& sent) {
    cost_model.describe(sent.message, flow);
    Signature signature;
    signature.add_number(flow.bytes).add_number(flow.latency_seconds).add_number(sent.delay_seconds);
    signature.add_number(flow.max_bytes_per_second).add_number(flow.weight);
    for (const Hop& hop : flow.hops)
      signature.add_unordered(Signature().add(kind_of_link_[hop.link]).add_number(hop.share));
    const auto [number, is_new] = numbers.number_of(signature);
    if (is_new) flows_.push_back({sent.message, 0, sent.delay_seconds});
    flows_[number].copies += sent.copies;
    if (classes != nullptr) classes->push_back(number);
  };
  if (classes == nullptr && keeps_classes_whole()) {
    std::ranges::for_each(by_class, merge);
  } else {
    traffic(merge);
  }
}

FoldedFlows::Timing FoldedFlows::time(CostModel& cost_model, double scale) const {
  // A merged link has the capacity of all that it stands for, so that each carries the mean of their flows.
  std::vector<Link> links = links_;
  for (std::size_t kind = 0; kind < links.size(); ++kind) {
    if (!links[kind].fatpipe) links[kind].bytes_per_second *= link_kinds_[kind].count;
  }
  Network network(links, {.tolerance = load_resolution});
  std::vector<double> busy(links.size());
  std::vector<Hop> hops;
  for (std::size_t at = 0; at < flows_.size(); ++at) {
    Message message = flows_[at].message;
    message.bytes *= scale;
    Flow flow;
    cost_model.describe(message, flow);
    hops.clear();
    for (const Hop& hop : flow.hops) {
      const LinkId kind = kind_of_link_[hop.link];
      const auto same = std::find_if(hops.begin(), hops.end(), [&](const Hop& other) { return other.link == kind; });
      if (same == hops.end()) {
        hops.push_back({kind, hop.share});
      } else if (!links[kind].fatpipe) {
        same->share += hop.share;
      }
      if (!links[kind].fatpipe) busy[kind] += flow.bytes * hop.share * flows_[at].copies / links[kind].bytes_per_second;
    }
    flow.hops = hops;
    flow.copies = flows_[at].copies;
    flow.latency_seconds += flows_[at].delay_seconds;
    network.start(flow, at);
  }

  Timing timing{.seconds = std::vector<double>(flows_.size())};
  for (auto ended = network.advance(); !ended.empty(); ended = network.advance()) {
    for (const Token at : ended) timing.seconds[at] = network.now() - flows_[at].delay_seconds;
    timing.last_seconds = network.now();
    timing.last = flows_[ended.back()];
  }
  timing.last.message.bytes *= scale;
  for (const RoundMessage& flow : flows_) timing.messages += flow.copies;
  for (std::size_t kind = 0; kind < busy.size(); ++kind) {
    if (busy[kind] <= timing.busiest_seconds) continue;
    timing.busiest_seconds = busy[kind];
    timing.busiest = link_kinds_[kind].example;
  }
  return timing;
}

}  // namespace ringside
