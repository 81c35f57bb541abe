#include "execute/bottleneck.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace ringside {
namespace {

/// A link that is busy for this share of the time is the limit, whatever else happens meanwhile.
constexpr double saturated_share = 0.7;
/// With less of the time than this accounted for, the rest is spent waiting for somebody.
constexpr double accounted_share = 0.6;

struct TimeSink {
  double seconds = 0;
  Bottleneck bottleneck;
};

TimeSink busiest_link_of(const Machine& machine, const Outcome& outcome) {
  double seconds = 0;
  LinkId busiest = 0;
  for (LinkId link = 0; link < outcome.links.size(); ++link) {
    const Link& capacity = machine.links[link];
    // The margin keeps rounding from choosing among equals.
    if (capacity.fatpipe || outcome.links[link].bytes <= seconds * capacity.bytes_per_second * (1 + 1e-6)) continue;
    seconds = outcome.links[link].bytes / capacity.bytes_per_second;
    busiest = link;
  }
  if (seconds == 0) return {};
  Bottleneck bottleneck = bottleneck_at(machine, busiest);
  bottleneck.words += text(", busy {:.0f}% of the time", 100 * seconds / outcome.seconds);
  return {seconds, bottleneck};
}

std::string slow_host_words(const Machine& machine) {
  const std::string first = machine.topology->endpoint_name(machine.slow_hosts.front());
  const auto others = static_cast<std::int64_t>(machine.slow_hosts.size()) - 1;
  return others == 0 ? "slow " + first : text("slow {} and {}", first, counted(others, "other"));
}

}  // namespace

Bottleneck bottleneck_at(const Machine& machine, LinkId link, const std::string& name) {
  const LinkClass* links = class_of(machine, link);
  const std::string own_name = machine.topology->link_name(link);
  if (links == nullptr) return {Bottleneck::Kind::links, "link " + own_name};
  const auto kind = links->role == LinkClass::Role::nic ? Bottleneck::Kind::nics : Bottleneck::Kind::links;
  const std::vector<LinkId>& faulty = machine.faulty_links;
  if (std::binary_search(faulty.begin(), faulty.end(), link)) {
    if (links->cables == 1) return {kind, "slow link " + own_name};
    return {kind, text("{} (faults leave {:.3g} of {} cables)", own_name,
                       links->cables * machine.links[link].bytes_per_second / links->bytes_per_second, links->cables)};
  }
  const std::string& words = name.empty() ? links->words : name;
  // A detour loads some links of a class more than the rest, and a list may give its links unequal speeds.
  const auto is_dead = [&](LinkId other) { return machine.links[other].bytes_per_second == 0; };
  const auto is_unlike = [&](const LinkClass& other) {
    return other.level == links->level && other.words == links->words &&
           other.bytes_per_second != links->bytes_per_second;
  };
  const bool differ = std::any_of(faulty.begin(), faulty.end(), is_dead) ||
                      (links->role == LinkClass::Role::direct && std::ranges::any_of(machine.link_classes, is_unlike));
  return {kind, differ ? text("{} ({})", words, own_name) : words};
}

Bottleneck bottleneck_at(const NcclCommunicator& communicator, LinkId link) {
  const std::string nvlink = communicator.is_rccl() ? "xGMI" : "NVLink";
  return bottleneck_at(communicator.machine, link,
                       communicator.link_kinds[link] == NcclCommunicator::LinkKind::nvlink ? nvlink : "");
}

Bottleneck find_bottleneck(const Machine& machine, const Outcome& outcome,
                           const std::function<CriticalPath()>& find_path) {
  using enum Bottleneck::Kind;
  if (outcome.seconds <= 0) return {unknown, "nothing to send"};
  const TimeSink link = busiest_link_of(machine, outcome);
  if (link.seconds >= saturated_share * outcome.seconds) return link.bottleneck;

  const CriticalPath path = find_path();
  // A pipeline's path passes each stage once, but every segment pays a latency of its own.
  const std::int64_t steps = std::max(path.messages, outcome.steps);
  const double stretch = path.messages > 0 ? static_cast<double>(steps) / static_cast<double>(path.messages) : 1;
  const std::optional<LinkId> slowest = path.longest.slowest_link;
  Bottleneck moving = slowest ? bottleneck_at(machine, *slowest) : Bottleneck{links, "one message's top rate"};
  if (steps > 1) moving.words += text(", {} in series", counted(steps, "step"));
  const std::array<TimeSink, 5> sinks = {{
      {path.latency_seconds * stretch, {latency, text("latency of {}", counted(steps, "step"))}},
      {std::max(path.overhead_seconds, outcome.overhead_seconds), {processor, "software overhead"}},
      {std::max(path.add_seconds, outcome.add_seconds), {processor, "adding"}},
      {path.moving_seconds * stretch, moving},
      link,
  }};
  const auto shorter = [](const TimeSink& a, const TimeSink& b) { return a.seconds < b.seconds; };
  const Bottleneck& largest = std::max_element(sinks.begin(), sinks.end(), shorter)->bottleneck;
  if (machine.slow_hosts.empty()) return largest;
  if (largest.kind == processor) return {processor, text("{}, with {}", largest.words, slow_host_words(machine))};
  const bool accounted = std::max(path.seconds() * stretch, link.seconds) >= accounted_share * outcome.seconds;
  return accounted ? largest : Bottleneck{processor, "waiting for " + slow_host_words(machine)};
}

}  // namespace ringside
