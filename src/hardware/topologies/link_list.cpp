// An explicit list of cables, each "A B", with its own bandwidth and latency after that if they differ from the
// level's. A number is a member, and any other word is a switch. Messages take the ways of fewest hops.
//
// Between far members of a large grid, all those ways together cross hundreds of links. So a large list that forms a
// grid is routed like the built-in ones: one dimension after the other.

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <memory>
#include <tuple>
#include <utility>

#include "core/append.h"
#include "core/text.h"
#include "core/units.h"
#include "hardware/topologies/graph.h"
#include "hardware/topologies/grid_axes.h"
#include "hardware/topologies/shortest_ways.h"

namespace ringside {
namespace {

constexpr int max_listed_vertices = 4096;  // the ways between all of them take 48 MiB, or 208 among unequal links
constexpr int min_members_routed_as_grid = 256;

class LinkListWiring : public Wiring {
 public:
  explicit LinkListWiring(const WiringPlan& plan) : routing_(plan.level.routing), arcs_(plan.stations) {
    const std::vector<std::string> lines = plan.keys.list("links");
    if (lines.empty()) plan.keys.refuse("links", "expected a list of links, such as [0-1, 1-2]");
    std::vector<Cable> cables;
    for (const std::string& line : lines) {
      try {
        cables.push_back(read_cable(plan, line));
      } catch (const InputError& error) {
        plan.keys.refuse("links", text("in {}: {}", in_quotes(line), error.what()));
      }
    }
    add_cables(plan, cables);
    healthy_.usual = std::make_unique<ShortestWays>(arcs_, routing_);
    refuse_islands(plan);
    fabric.trunk_cables = std::ssize(cables);
    if (!switches_.empty()) fabric.switches = {{"listed", std::ssize(switches_)}};
  }

  void route(const Crossing& crossing, Port from, Port to) const override {
    const RouteMark mark(crossing);
    const Ways& ways = ways_of(crossing);
    ways.usual->route(crossing, from.station, to.station);
    if (!mark.undo_if_blocked() || (ways.detours && ways.detours->route(crossing, from.station, to.station))) return;
    go_around(crossing, graph_of(*this, crossing, static_cast<int>(arcs_.size())), from.station, to.station, routing_);
  }

  void edges_of(const Crossing& crossing, int vertex, std::vector<GraphEdge>& edges) const override {
    for (const Arc& arc : arcs_[vertex]) edges.push_back({arc.to, crossing.link(arc.link, 0)});
  }

  bool ways_to(const Crossing& crossing, int station, std::vector<Forwarding>& ways) const override {
    if (routing_ == Routing::hashed) return false;
    const Ways& known = ways_of(crossing);
    std::vector<Forwarding> usual;
    known.usual->ways_to(crossing, station, known.detours ? usual : ways);
    if (known.detours) add_with_detours(crossing, station, usual, ways);
    return true;
  }

  void mark_faults(const Crossing& crossing) override {
    ShortestWays::Arcs all = arcs_;
    ShortestWays::Arcs live(arcs_.size());
    for (std::size_t vertex = 0; vertex < all.size(); ++vertex) {
      for (Arc& arc : all[vertex]) {
        const double rate = crossing.machine.links[crossing.link(arc.link, 0)].bytes_per_second;
        if (rate == 0) continue;
        if (!is_grid_) arc.weight = rate;
        live[vertex].push_back({arc.to, 0, arc.link, arc.latency_seconds, rate});
      }
    }
    Ways& ways = faulty_[crossing.unit];
    ways.usual = std::make_unique<ShortestWays>(std::move(all), routing_);
    ways.detours = std::make_unique<ShortestWays>(std::move(live), routing_);
  }

 private:
  struct Cable {
    std::array<int, 2> ends{};
    std::array<std::string, 2> names;
    double bytes_per_second = 0;
    double latency_seconds = 0;
  };
  using Arc = ShortestWays::Arc;
  struct Ways {
    std::unique_ptr<ShortestWays> usual;    // as though no link were dead
    std::unique_ptr<ShortestWays> detours;  // over live links, for the messages that would meet a dead one
  };

  const Ways& ways_of(const Crossing& crossing) const {
    const auto found = faulty_.find(crossing.unit);
    return found == faulty_.end() ? healthy_ : found->second;
  }

  /// A message on a detour stays on it, and so detours lead through a second copy of the vertices.
  void add_with_detours(const Crossing& crossing, int station, const std::vector<Forwarding>& usual,
                        std::vector<Forwarding>& ways) const {
    std::vector<bool> blocked(arcs_.size());
    for (auto way = usual.rbegin(); way != usual.rend(); ++way) {
      if (blocked[way->to] || !crossing.alive(way->link)) blocked[way->from] = true;
    }
    std::vector<Forwarding> detours;
    ways_of(crossing).detours->ways_to(crossing, station, detours);
    const auto copy_of = [&](int vertex) {
      return vertex == station ? vertex : vertex + static_cast<int>(arcs_.size());
    };
    for (Forwarding& way : detours) {
      way.to = copy_of(way.to);
      if (blocked[way.from]) ways.push_back(way);
      way.from = copy_of(way.from);
    }
    ways.insert(ways.end(), detours.begin(), detours.end());
    for (const Forwarding& way : usual) {
      if (!blocked[way.from]) ways.push_back(way);
    }
  }

  int vertex_named(const WiringPlan& plan, std::string_view name) {
    if (const std::optional<std::int64_t> member = to_integer(name)) {
      if (*member >= 0 && *member < plan.stations) return static_cast<int>(*member);
      throw InputError(text("there is no member {}; expected 0 to {}", *member, plan.stations - 1));
    }
    const auto [entry, is_new] = switches_.emplace(lower(name), static_cast<int>(arcs_.size()));
    if (is_new) arcs_.emplace_back();
    return entry->second;
  }

  Cable read_cable(const WiringPlan& plan, std::string_view line) {
    std::vector<std::string_view> words = split_blanks(line);
    if (words.size() > 1 && words[1] == "-") words.erase(words.begin() + 1);
    if (const auto ends = split(words[0], '-'); ends.size() == 2) {
      words[0] = ends[1];
      words.insert(words.begin(), ends[0]);
    }
    if (words.size() < 2 || words[0].empty() || words[1].empty() || words[0].find('-') != std::string_view::npos) {
      throw InputError("expected two ends, as in 0-1 or 3-spine; a switch's name has no hyphen");
    }
    const std::array ends = {vertex_named(plan, words[0]), vertex_named(plan, words[1])};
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
    return {ends, {lower(words[0]), lower(words[1])}, links.bytes_per_second, links.latency_seconds};
  }

  std::vector<int> axes_of(const WiringPlan& plan, const std::vector<Cable>& cables) {
    std::vector<CableEnds> ends;
    ends.reserve(cables.size());
    for (const Cable& cable : cables) ends.push_back({cable.ends[0], cable.ends[1]});
    std::vector<int> axes;
    if (switches_.empty() && plan.stations >= min_members_routed_as_grid) axes = grid_axes(plan.stations, ends);
    is_grid_ = !axes.empty();
    axes.resize(cables.size());
    return axes;
  }

  /// Equal cables become one class of links, which lets folding merge them.
  void add_cables(const WiringPlan& plan, const std::vector<Cable>& cables) {
    const std::vector<int> axes = axes_of(plan, cables);
    std::map<std::tuple<int, double, double>, std::vector<Cable>> classes;
    const auto class_of_cable = [&](std::size_t at) {
      return std::tuple(axes[at], cables[at].bytes_per_second, cables[at].latency_seconds);
    };
    std::vector<LinkId> places(cables.size());
    for (std::size_t at = 0; at < cables.size(); ++at) {
      std::vector<Cable>& alike = classes[class_of_cable(at)];
      places[at] = static_cast<LinkId>(alike.size());
      alike.push_back(cables[at]);
    }
    std::map<std::tuple<int, double, double>, LinkBlock> blocks;
    std::vector<double> rates(arcs_.size());
    min_latency_seconds = std::numeric_limits<double>::infinity();
    for (std::size_t at = 0; at < cables.size(); ++at) {
      const Cable& cable = cables[at];
      const auto [block, is_new] = blocks.try_emplace(class_of_cable(at));
      if (is_new) block->second = add_class(plan, std::move(classes[class_of_cable(at)]));
      for (const LinkId way : {0, 1}) {
        const LinkBlock link{block->second.first + 2 * places[at] + way, block->second.per_unit};
        arcs_[cable.ends.at(way)].push_back(
            {cable.ends.at(1 - way), axes[at], link, cable.latency_seconds, is_grid_ ? 1 : cable.bytes_per_second});
        rates[cable.ends.at(way)] += cable.bytes_per_second;
      }
      min_latency_seconds = std::min(min_latency_seconds, cable.latency_seconds);
    }
    station_bytes_per_second = *std::max_element(rates.begin(), rates.begin() + plan.stations);
    for (std::vector<Arc>& arcs : arcs_) {
      std::stable_sort(arcs.begin(), arcs.end(), [](const Arc& a, const Arc& b) { return a.axis < b.axis; });
    }
  }

  static LinkBlock add_class(const WiringPlan& plan, std::vector<Cable> cables) {
    LinkClass links = plan.direct_links();
    links.bytes_per_second = cables.front().bytes_per_second;
    links.latency_seconds = cables.front().latency_seconds;
    const std::int64_t count = 2 * std::ssize(cables);
    return plan.add_links(links, count,
                          [all = std::move(cables), stations = plan.stations, station = plan.station_name,
                           prefix = plan.prefix](int unit, int index) {
                            const Cable& cable = all[index / 2];
                            const auto end = [&](int side) {
                              return cable.ends.at(side) < stations ? station(unit, cable.ends.at(side))
                                                                    : prefix(unit) + cable.names.at(side);
                            };
                            return text("{}->{}", end(index % 2), end(1 - index % 2));
                          });
  }

  void refuse_islands(const WiringPlan& plan) const {
    std::vector<int> apart;
    for (int station = 0; station < plan.stations; ++station) {
      if (!healthy_.usual->joins(station, 0)) apart.push_back(station);
    }
    if (apart.empty()) return;
    plan.keys.refuse("links", text("the machine is cut in two: no link leads from member 0 to {}", as_ranges(apart)));
  }

  Routing routing_;
  bool is_grid_ = false;     // its ties are then split in two, whatever the speeds
  ShortestWays::Arcs arcs_;  // members first, then switches
  std::map<std::string, int> switches_;
  Ways healthy_;
  std::map<int, Ways> faulty_;  // by unit
};

}  // namespace

std::unique_ptr<Wiring> wire_link_list(const WiringPlan& plan) { return std::make_unique<LinkListWiring>(plan); }

}  // namespace ringside
