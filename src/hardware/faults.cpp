#include "hardware/faults.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "core/units.h"
#include "hardware/hierarchy.h"
#include "hardware/link_names.h"
#include "hardware/random_cables.h"
#include "hardware/read_shape.h"

namespace ringside {
namespace {

constexpr double max_slowdown = 1e6;

struct Slowed {
  std::string_view what;
  double speed = 1;  // as a share of the healthy one
};

/// "WHAT=2x", "WHAT=50%", or a bare number, of which only one reading is slower: 2 and 0.5 mean the same.
Slowed parse_slowed(std::string_view fault) {
  const std::size_t sign = fault.find_last_of(fault.find('=') != std::string_view::npos ? '=' : ':');
  std::string_view amount = sign == std::string_view::npos ? "" : trim(fault.substr(sign + 1));
  const char unit = amount.empty() || is_digit(amount.back()) ? ' ' : amount.back();
  if (unit != ' ') amount.remove_suffix(1);
  const double number = to_number(amount).value_or(0);
  const double speed = unit == '%'                                 ? number / 100
                       : unit == ' ' || unit == 'x' || unit == 'X' ? std::min(number, 1 / number)
                                                                   : 0;
  if (speed < 1 / max_slowdown || speed > 1) {
    throw InputError("expected how slow it is after '=': 2x for twice as slow, or 50% for half the speed");
  }
  return {trim(fault.substr(0, sign)), speed};
}

/// "3", or with a noun before it, as in "node3".
int parse_index(std::string_view word, std::string_view noun, std::int64_t count, std::string_view other_noun = "") {
  const std::size_t digits = std::min(word.size(), word.find_first_of("-0123456789"));
  const std::int64_t index = to_integer(word.substr(digits)).value_or(-1);
  const std::string_view prefix = trim(word.substr(0, digits));
  const bool named_right =
      prefix.empty() || equal_ignoring_case(prefix, noun) || equal_ignoring_case(prefix, other_noun);
  if (index < 0 || index >= count || !named_right) {
    throw InputError(text("there is no {} {}; expected 0 to {}", noun, in_quotes(word), count - 1));
  }
  return static_cast<int>(index);
}

class FaultMaker {
 public:
  FaultMaker(Machine& machine, Hierarchy* wired)
      : machine_(machine),
        wired_(wired),
        seed_(wired == nullptr || wired->layers.empty() ? 0 : wired->layers.back().seed) {}

  void slow_link(std::string_view fault) {
    const Slowed slowed = parse_slowed(fault);
    add_links(lower(slowed.what), slowed.speed);
  }
  void dead_link(std::string_view fault) { add_links(cable_name(lower(fault)), 0); }

  void dead_nic(std::string_view fault) {
    const Shape& shape = machine_.shape;
    if (shape.nics_per_node == 0) throw InputError("this machine has no NICs; name a link in its place");
    const std::vector<std::string_view> parts = split(fault, fault.find(':') != std::string_view::npos ? ':' : '.');
    if (parts.size() > 2) throw InputError("expected NODE:NIC, such as 3:0");
    const LinkId out = machine_.topology->nic_link(
        node_named(parts[0]), parts.size() == 1 ? 0 : parse_index(parts[1], "NIC", shape.nics_per_node));
    speeds_[out].whole = speeds_[out + 1].whole = 0;
  }

  void slow_rank(std::string_view fault) {
    const Slowed slowed = parse_slowed(fault);
    const int rank =
        parse_index(slowed.what, "rank", std::int64_t{machine_.shape.nodes} * machine_.shape.ranks_per_node);
    slow_host(place_ranks(machine_, rank + 1).back(), slowed.speed);
  }

  void slow_node(std::string_view fault) {
    const Shape& shape = machine_.shape;
    const Slowed slowed = parse_slowed(fault);
    const int node = node_named(slowed.what);
    for (int host = 0; host < shape.hosts_per_node; ++host) slow_host(node * shape.hosts_per_node + host, slowed.speed);
    for (int nic = 0; nic < shape.nics_per_node; ++nic) {
      for (const LinkId way : {0, 1}) speeds_[machine_.topology->nic_link(node, nic) + way].whole *= slowed.speed;
    }
  }

  void finish(const Section& faults) {
    const std::vector<std::vector<NamedLink>> found = find_links(machine_, link_names_);
    for (std::size_t fault = 0; fault < found.size(); ++fault) {
      if (found[fault].empty()) {
        faults.refuse(link_speeds_[fault] == 0 ? "dead_link" : "slow_link",
                      text("there is no link {}; links here have names such as {}", in_quotes(link_names_[fault]),
                           example_link_names(machine_)));
      }
      for (const auto& [link, cable] : found[fault]) {
        (cable ? speeds_[link].cables.try_emplace(*cable, 1).first->second : speeds_[link].whole) *=
            link_speeds_[fault];
      }
    }
    for (const auto& [link, speed] : speeds_) {
      double lost_cables = 0;
      for (const auto& [cable, share] : speed.cables) lost_cables += 1 - share;
      const double left = speed.whole * (speed.cables.empty() ? 1 : 1 - lost_cables / class_of(machine_, link)->cables);
      machine_.links[link].bytes_per_second *= left;
      if (left < 1) machine_.faulty_links.push_back(link);
      if (lost_cables > 0 && wired_ != nullptr && class_of(machine_, link)->role == LinkClass::Role::trunk)
        wired_->layers[class_of(machine_, link)->level].wiring->mark_cables(machine_, link, speed.cables);
    }
    if (wired_ != nullptr) mark_faulty_lists();
    machine_.slow_hosts.assign(slow_hosts_.begin(), slow_hosts_.end());
  }

 private:
  struct Speed {
    double whole = 1;
    CableSpeeds cables;  // of a pool
  };

  void mark_faulty_lists() {
    const std::vector<Level>& levels = machine_.shape.levels;
    std::set<std::pair<int, int>> units;  // each with its level first
    for (const LinkId link : machine_.faulty_links) {
      const LinkClass& links = *class_of(machine_, link);
      if (links.level < 0 || levels[links.level].kind != LevelKind::links) continue;
      if (links.role != LinkClass::Role::direct) continue;
      const auto block = std::find_if(wired_->names.begin(), wired_->names.end(),
                                      [&](const auto& named) { return named.block.first == links.first; });
      units.emplace(links.level, (link - links.first) / block->block.per_unit);
    }
    Route unused;
    for (const auto& [level, unit] : units)
      wired_->layers[level].wiring->mark_faults({.machine = machine_, .route = unused, .unit = unit});
  }

  void add_links(const std::string& name, double speed) {
    const std::vector<std::string> names =
        is_random_link(name) ? random_cables(machine_, name, ++seed_) : std::vector{full_link_name(name)};
    link_names_.insert(link_names_.end(), names.begin(), names.end());
    link_speeds_.resize(link_names_.size(), speed);
  }

  int node_named(std::string_view word) const {
    const Shape& shape = machine_.shape;
    for (int node = 0; shape.places && node < shape.nodes; ++node) {
      if (equal_ignoring_case(shape.places->names[node], word)) return node;
    }
    return parse_index(word, "node", shape.nodes, node_noun_of(shape));
  }

  void slow_host(EndpointId host, double speed) {
    machine_.hosts[host].slowdown /= speed;
    if (speed < 1) slow_hosts_.insert(host);
  }

  /// Spells out the ends that are bare numbers. "3-hub" is a cable as the outermost level's list of links writes it.
  std::string full_link_name(const std::string& wanted) const {
    const std::vector<Level>& levels = machine_.shape.levels;
    const std::vector<std::string_view> ends = split(wanted, '-');
    if (levels.empty() || levels.back().kind != LevelKind::links || ends.size() != 2 || ends[1].starts_with('>') ||
        to_integer(ends[0]).has_value() == to_integer(ends[1]).has_value())
      return between_hosts(wanted);
    const bool member_first = to_integer(ends[0]).has_value();
    const int index = parse_index(ends[member_first ? 0 : 1], "member", levels.back().members);
    const std::string member = lower(levels.size() == 1 ? machine_.topology->endpoint_name(index)
                                                        : text("{}{}", levels[levels.size() - 2].name, index));
    return text("{}-{}", member, ends[member_first ? 1 : 0]);
  }

  /// "3-4": the first link on the way from one host to another, by the name of its cable.
  std::string between_hosts(const std::string& wanted) const {
    const std::vector<std::string_view> ends = split(wanted, '-');
    if (ends.size() != 2 || !to_integer(ends[0]) || !to_integer(ends[1])) return wanted;
    const auto hosts = static_cast<std::int64_t>(machine_.hosts.size());
    Route route;
    machine_.topology->route(machine_, parse_index(ends[0], "host", hosts), parse_index(ends[1], "host", hosts), 0,
                             route);
    return route.hops.empty() ? wanted : cable_name(lower(machine_.topology->link_name(route.hops[0].link)));
  }

  Machine& machine_;
  Hierarchy* wired_;
  std::uint64_t seed_;                   // of the last draw
  std::vector<std::string> link_names_;  // to be looked up together
  std::vector<double> link_speeds_;
  std::map<LinkId, Speed> speeds_;
  std::set<EndpointId> slow_hosts_;
};

}  // namespace

void apply_faults(const Section& faults, Machine& machine, Hierarchy* wired) {
  using Make = void (FaultMaker::*)(std::string_view);
  constexpr std::pair<std::string_view, Make> kinds[] = {{"slow_link", &FaultMaker::slow_link},
                                                         {"dead_link", &FaultMaker::dead_link},
                                                         {"dead_nic", &FaultMaker::dead_nic},
                                                         {"slow_rank", &FaultMaker::slow_rank},
                                                         {"slow_node", &FaultMaker::slow_node}};
  FaultMaker maker(machine, wired);
  for (const auto& [key, make] : kinds) {
    for (const std::string& fault : faults.list(key)) {
      try {
        if (!equal_ignoring_case(fault, "none")) (maker.*make)(fault);
      } catch (const InputError& error) {
        faults.refuse(key, text("{}: {}", in_quotes(fault), error.what()));
      }
    }
  }
  maker.finish(faults);
}

}  // namespace ringside
