// An explicit list of cables, each "A B", with its own bandwidth and latency after that if they differ from the
// level's. A number is a member, and any other word is a switch. Messages take the ways of fewest hops.

#include <algorithm>
#include <map>
#include <mutex>

#include "core/text.h"
#include "core/units.h"
#include "hardware/topologies/graph.h"

namespace ringside {
namespace {

constexpr int max_listed_vertices = 4096;  // the distances between all of them take 64 MiB

class LinkListWiring : public Wiring {
 public:
  explicit LinkListWiring(const WiringPlan& plan) : routing_(plan.level.routing), arcs_(plan.stations) {
    const std::vector<std::string> cables = plan.keys.list("links");
    if (cables.empty()) plan.keys.refuse("links", "expected a list of links, such as [0-1, 1-2]");
    min_latency_seconds = std::numeric_limits<double>::infinity();
    std::vector<double> rates(plan.stations);
    for (const std::string& cable : cables) {
      try {
        add_cable(plan, cable, rates);
      } catch (const InputError& error) {
        plan.keys.refuse("links", text("in {}: {}", in_quotes(cable), error.what()));
      }
    }
    station_bytes_per_second = *std::max_element(rates.begin(), rates.end());
    distances_ = std::vector<Distances>(arcs_.size());
    refuse_islands(plan);
    fabric.trunk_cables = std::ssize(cables);
    if (!switches_.empty()) fabric.switches = {{"listed", std::ssize(switches_)}};
  }

  void route(const Crossing& crossing, Port from, Port to) const override {
    const Graph graph{static_cast<int>(arcs_.size()), [&](int vertex, std::vector<Graph::Edge>& edges) {
                        for (const Arc& arc : arcs_[vertex])
                          edges.push_back({arc.to, crossing.link(arc.cable, arc.way)});
                      }};
    if (!crossing.machine.faulty_links.empty()) return go_around(crossing, graph, from.station, to.station, routing_);
    Distances& known = distances_[to.station];
    std::call_once(known.once, [&] { known.hops = distances_to(crossing, graph, from.station, to.station, false); });
    descend(crossing, graph, known.hops, from.station, routing_);
  }

 private:
  struct Arc {
    int to = 0;
    LinkBlock cable;
    int way = 0;
  };
  struct Distances {
    std::once_flag once;
    std::vector<int> hops;
  };

  int vertex_named(const WiringPlan& plan, std::string_view name) {
    if (const std::optional<std::int64_t> member = to_integer(name)) {
      if (*member >= 0 && *member < plan.stations) return static_cast<int>(*member);
      throw InputError(text("there is no member {}; expected 0 to {}", *member, plan.stations - 1));
    }
    const auto [entry, is_new] = switches_.emplace(lower(name), static_cast<int>(arcs_.size()));
    if (is_new) arcs_.emplace_back();
    return entry->second;
  }

  void add_cable(const WiringPlan& plan, std::string_view cable, std::vector<double>& rates) {
    std::vector<std::string_view> words = split_blanks(cable);
    if (words.size() > 1 && words[1] == "-") words.erase(words.begin() + 1);
    if (const auto ends = split(words[0], '-'); ends.size() == 2) {
      words[0] = ends[1];
      words.insert(words.begin(), ends[0]);
    }
    if (words.size() < 2 || words[0].empty() || words[1].empty() || words[0].find('-') != std::string_view::npos) {
      throw InputError("expected two ends, as in 0-1 or 3-spine; a switch's name has no hyphen");
    }
    const int ends[] = {vertex_named(plan, words[0]), vertex_named(plan, words[1])};
    if (ends[0] == ends[1]) throw InputError("the two ends are the same");
    if (arcs_.size() > max_listed_vertices) {
      throw InputError(text("a list may join at most {} members and switches", with_commas(max_listed_vertices)));
    }
    LinkClass links = plan.direct_links();
    for (std::size_t at = 2; at < words.size(); ++at) {
      std::string value(words[at]);
      if (to_number(value) && at + 1 < words.size() && !is_digit(words[at + 1][0])) value += words[++at];
      if (value.ends_with("/s") || value.ends_with("bps") || value.ends_with("Bps")) {
        links.bytes_per_second = parse_bandwidth(value) * plan.level.efficiency;
      } else {
        links.latency_seconds = parse_seconds(value);
      }
    }
    if (!is_computable(links.bytes_per_second) || !is_computable(links.latency_seconds))
      throw InputError("a value is beyond the limits of 1e-30 and 1e30");
    if (!(links.bytes_per_second > 0)) throw InputError("expected a bandwidth above 0, here or for the whole level");

    const auto name = [ends, first = lower(words[0]), second = lower(words[1]), stations = plan.stations,
                       station = plan.station_name, prefix = plan.prefix](int unit, int way) {
      const auto end = [&](int side) {
        return ends[side] < stations ? station(unit, ends[side]) : prefix(unit) + (side == 0 ? first : second);
      };
      return text("{}->{}", end(way), end(1 - way));
    };
    const LinkBlock block = plan.add_links(links, 2, name);
    for (const int way : {0, 1}) {
      arcs_[ends[way]].push_back({ends[1 - way], block, way});
      if (ends[way] < plan.stations) rates[ends[way]] += links.bytes_per_second;
    }
    min_latency_seconds = std::min(min_latency_seconds, links.latency_seconds);
  }

  void refuse_islands(const WiringPlan& plan) const {
    std::vector<bool> reached(arcs_.size());
    std::vector<int> queue = {0};
    reached[0] = true;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for (const Arc& arc : arcs_[queue[next]]) {
        if (!reached[arc.to]) queue.push_back(arc.to);
        reached[arc.to] = true;
      }
    }
    std::vector<int> apart;
    for (int station = 0; station < plan.stations; ++station) {
      if (!reached[station]) apart.push_back(station);
    }
    if (apart.empty()) return;
    plan.keys.refuse("links", text("the machine is cut in two: no link leads from member 0 to {}", as_ranges(apart)));
  }

  Routing routing_;
  std::vector<std::vector<Arc>> arcs_;  // members first, then switches
  std::map<std::string, int> switches_;
  mutable std::vector<Distances> distances_;  // to each member, found when first needed
};

}  // namespace

std::unique_ptr<Wiring> wire_link_list(const WiringPlan& plan) { return std::make_unique<LinkListWiring>(plan); }

}  // namespace ringside
