// An explicit list of cables, each "A B", with its own bandwidth and latency after that if they differ from the
// level's. A number is a member, and any other word is a switch. Messages take the ways of fewest hops.
//
// Between far members of a large grid, all those ways together cross hundreds of links. So a large list that forms a
// grid is routed like the built-in ones: one dimension after the other.

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "core/append.h"
#include "core/text.h"
#include "core/units.h"
#include "hardware/topologies/graph.h"
#include "hardware/topologies/grid_axes.h"

namespace ringside {
namespace {

constexpr int max_listed_vertices = 4096;  // the ways between all of them take 48 MiB
constexpr int min_members_routed_as_grid = 256;
constexpr std::uint16_t unreached = UINT16_MAX;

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
    destinations_ = std::vector<Destination>(arcs_.size());
    refuse_islands(plan);
    fabric.trunk_cables = std::ssize(cables);
    if (!switches_.empty()) fabric.switches = {{"listed", std::ssize(switches_)}};
  }

  void route(const Crossing& crossing, Port from, Port to) const override {
    const RouteMark mark(crossing);
    const Destination& destination = destination_of(to.station);
    for (int at = follow_only_way(crossing, destination, from.station); at != to.station;)
      at = follow_only_way(crossing, destination, follow_fork(crossing, destination, at));
    if (mark.undo_if_blocked()) go_around(crossing, graph(crossing), from.station, to.station, routing_);
  }

  void edges_of(const Crossing& crossing, int vertex, std::vector<GraphEdge>& edges) const override {
    for (const Arc& arc : arcs_[vertex]) edges.push_back({arc.to, crossing.link(arc.link, 0)});
  }

  bool ways_to(const Crossing& crossing, int station, std::vector<Forwarding>& ways) const override {
    if (routing_ == Routing::hashed) return false;
    std::vector<std::uint16_t> hops;
    const std::vector<int> order = search_from(station, hops);
    std::vector<const Arc*> closer;
    for (auto vertex = order.rbegin(); *vertex != station; ++vertex) {
      list_closer(hops, *vertex, closer);
      if (routing_ == Routing::fixed) closer = {closer[choice_at(crossing, *vertex, routing_) % closer.size()]};
      const double share = 1 / static_cast<double>(closer.size());
      for (const Arc* arc : closer)
        append(ways, {*vertex, arc->to, crossing.link(arc->link, 0), share, arc->latency_seconds});
    }
    return true;
  }

 private:
  struct Cable {
    std::array<int, 2> ends{};
    std::array<std::string, 2> names;
    double bytes_per_second = 0;
    double latency_seconds = 0;
  };
  struct Arc {
    int to = 0;
    int axis = 0;  // 0 for all, unless the list is routed as a grid
    LinkBlock link;
    double latency_seconds = 0;
  };
  /// The ways to one member from each vertex, as though no link were dead.
  struct Destination {
    static constexpr std::uint8_t no_only_arc = 255;

    std::atomic<bool> known = false;
    std::vector<std::uint16_t> hops;
    std::vector<std::uint8_t> only_arcs;  // where there is no choice, the arc's place among those of the vertex
  };
  /// A part of a message, at a vertex on its way.
  struct Share {
    int vertex = 0;
    double share = 0;
  };

  Graph graph(const Crossing& crossing) const { return graph_of(*this, crossing, static_cast<int>(arcs_.size())); }

  /// The vertices that can be reached from one, nearest first. `hops` gets the distance of each vertex.
  std::vector<int> search_from(int start, std::vector<std::uint16_t>& hops) const {
    hops.assign(arcs_.size(), unreached);
    hops[start] = 0;
    std::vector<int> order;
    order.reserve(arcs_.size());
    order.push_back(start);
    for (std::size_t next = 0; next < order.size(); ++next) {
      const int vertex = order[next];
      for (const Arc& arc : arcs_[vertex]) {
        if (hops[arc.to] != unreached) continue;
        hops[arc.to] = static_cast<std::uint16_t>(hops[vertex] + 1);
        append(order, int{arc.to});
      }
    }
    return order;
  }

  const Destination& destination_of(int member) const {
    Destination& destination = destinations_[member];
    if (destination.known) return destination;
    const std::lock_guard lock(mutex_);
    if (destination.known) return destination;
    destination.only_arcs.assign(arcs_.size(), Destination::no_only_arc);
    std::vector<const Arc*> ways;
    for (const int vertex : search_from(member, destination.hops)) {
      list_closer(destination.hops, vertex, ways);
      if (ways.size() == 1 && ways.front() - arcs_[vertex].data() < Destination::no_only_arc)
        destination.only_arcs[vertex] = static_cast<std::uint8_t>(ways.front() - arcs_[vertex].data());
    }
    destination.known = true;
    return destination;
  }

  /// The arcs that lead a hop closer, along the first dimension that has any.
  void list_closer(const std::vector<std::uint16_t>& hops, int vertex, std::vector<const Arc*>& ways) const {
    ways.clear();
    for (const Arc& arc : arcs_[vertex]) {
      if (!ways.empty() && arc.axis != ways.front()->axis) break;
      if (hops[arc.to] + 1 == hops[vertex]) ways.push_back(&arc);
    }
  }

  /// Goes on while there is no choice, and gives the vertex that it reached.
  int follow_only_way(const Crossing& crossing, const Destination& destination, int vertex) const {
    while (destination.only_arcs[vertex] != Destination::no_only_arc) {
      const Arc& arc = arcs_[vertex][destination.only_arcs[vertex]];
      append(crossing.route.hops, {crossing.link(arc.link, 0), crossing.share});
      crossing.route.latency_seconds += arc.latency_seconds;
      vertex = arc.to;
    }
    return vertex;
  }

  /// As descend(), but over dead links too. It stops where all parts of the message meet again, and gives that vertex.
  int follow_fork(const Crossing& crossing, const Destination& destination, int from) const {
    thread_local std::pair<std::vector<Share>, std::vector<const Arc*>> scratch;
    auto& [shares, ways] = scratch;
    shares.assign(1, {from, crossing.share});
    std::size_t at = 0;
    do {
      double latency_seconds = 0;
      for (const std::size_t end = shares.size(); at < end; ++at) {
        const Share here = shares[at];
        list_closer(destination.hops, here.vertex, ways);
        if (routing_ != Routing::spread) ways = {ways[choice_at(crossing, here.vertex, routing_) % ways.size()]};
        const double share = here.share / static_cast<double>(ways.size());
        for (const Arc* arc : ways) {
          append(crossing.route.hops, {crossing.link(arc->link, 0), share});
          latency_seconds = std::max(latency_seconds, arc->latency_seconds);
          std::size_t next = end;
          while (next < shares.size() && shares[next].vertex != arc->to) ++next;
          if (next == shares.size()) append(shares, {arc->to, 0});
          shares[next].share += share;
        }
      }
      crossing.route.latency_seconds += latency_seconds;
    } while (at + 1 < shares.size());
    return shares.back().vertex;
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

  std::vector<int> axes_of(const WiringPlan& plan, const std::vector<Cable>& cables) const {
    std::vector<CableEnds> ends;
    ends.reserve(cables.size());
    for (const Cable& cable : cables) ends.push_back({cable.ends[0], cable.ends[1]});
    std::vector<int> axes;
    if (switches_.empty() && plan.stations >= min_members_routed_as_grid) axes = grid_axes(plan.stations, ends);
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
        arcs_[cable.ends.at(way)].push_back({cable.ends.at(1 - way), axes[at], link, cable.latency_seconds});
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
    std::vector<std::uint16_t> hops;
    search_from(0, hops);
    std::vector<int> apart;
    for (int station = 0; station < plan.stations; ++station) {
      if (hops[station] == unreached) apart.push_back(station);
    }
    if (apart.empty()) return;
    plan.keys.refuse("links", text("the machine is cut in two: no link leads from member 0 to {}", as_ranges(apart)));
  }

  Routing routing_;
  std::vector<std::vector<Arc>> arcs_;  // members first, then switches
  std::map<std::string, int> switches_;
  mutable std::mutex mutex_;
  mutable std::vector<Destination> destinations_;  // each found when first needed
};

}  // namespace

std::unique_ptr<Wiring> wire_link_list(const WiringPlan& plan) { return std::make_unique<LinkListWiring>(plan); }

}  // namespace ringside
