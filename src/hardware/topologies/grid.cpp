// Meshes and tori of any dimension; a ring is a torus of one. Messages correct one dimension after the other, the
// first one first, and go the shorter way round. Two members in a dimension have one cable between them, not two.

#include "core/append.h"
#include "core/text.h"
#include "hardware/topologies/graph.h"

namespace ringside {
namespace {

struct GridAxis {
  int size = 1;
  int stride = 1;
  bool wraps = false;
  LinkBlock links;  // two for each station: forwards, then backwards

  int position(int station) const { return station / stride % size; }
  /// -1 beyond the edge of a mesh.
  int neighbour(int station, bool backwards) const {
    const int at = position(station);
    const int next = at + (backwards ? -1 : 1);
    if (!wraps && (next < 0 || next == size)) return -1;
    return station + ((next + size) % size - at) * stride;
  }
};

class GridWiring : public Wiring {
 public:
  explicit GridWiring(const WiringPlan& plan) : stations_(plan.stations), routing_(plan.level.routing) {
    const std::vector<int>& sizes = plan.level.dimensions;
    int stride = 1;
    for (std::size_t dimension = 0; dimension < sizes.size(); stride *= sizes[dimension++]) {
      if (sizes[dimension] == 1) continue;
      GridAxis axis{sizes[dimension], stride, plan.level.kind != LevelKind::mesh && sizes[dimension] > 2};
      LinkClass links = plan.direct_links();
      if (sizes.size() > 3) {
        links.words += text(" along dimension {}", dimension);
      } else if (sizes.size() > 1) {
        links.words += text(" along {}", "xyz"[dimension]);
      }
      axis.links = plan.add_links(links, 2 * stations_, [axis, station = plan.station_name](int unit, int index) {
        const int to = axis.neighbour(index / 2, index % 2 != 0);
        return to < 0 ? std::string() : text("{}->{}", station(unit, index / 2), station(unit, to));
      });
      axes_.push_back(axis);
      fabric.trunk_cables += axis.wraps ? stations_ : stations_ - stations_ / axis.size;
      station_bytes_per_second += (axis.size > 2 ? 2 : 1) * plan.bytes_per_second;
    }
    min_latency_seconds = plan.latency_seconds;
  }

  void route(const Crossing& crossing, Port from, Port to) const override {
    const RouteMark mark(crossing);
    int station = from.station;
    for (const GridAxis& axis : axes_) {
      const int offset = axis.position(to.station) - axis.position(station);
      if (offset != 0) go_along(crossing, axis, station, offset);
      station += offset * axis.stride;
    }
    if (!mark.undo_if_blocked()) return;
    // All the shortest ways of a grid would make a long route, and so each message takes one of them.
    go_around(crossing, graph_of(*this, crossing, stations_), from.station, to.station,
              routing_ == Routing::fixed ? Routing::fixed : Routing::hashed);
  }

  void edges_of(const Crossing& crossing, int vertex, std::vector<GraphEdge>& edges) const override {
    for (const GridAxis& axis : axes_) {
      for (const bool backwards : {false, true}) {
        const int next = axis.neighbour(vertex, backwards);
        if (next >= 0) edges.push_back({next, crossing.link(axis.links, 2 * vertex + backwards)});
      }
    }
  }

  bool ways_to(const Crossing& crossing, int station, std::vector<Forwarding>& ways) const override {
    if (routing_ == Routing::hashed) return false;
    for (const GridAxis& axis : axes_) {
      // The lines along this axis that lie, in the dimensions before it, where the destination does.
      for (int origin = station % axis.stride; origin < stations_; origin += axis.stride * axis.size)
        add_ways_along(crossing, axis, origin, axis.position(station), ways);
    }
    return true;
  }

 private:
  void add_ways_along(const Crossing& crossing, const GridAxis& axis, int origin, int goal,
                      std::vector<Forwarding>& ways) const {
    const auto add = [&](int at, bool backwards, double share) {
      const auto station_at = [&](int place) {
        return origin + (place < 0 ? place + axis.size : place >= axis.size ? place - axis.size : place) * axis.stride;
      };
      const int from = station_at(at);
      append(ways, {from, station_at(at + (backwards ? -1 : 1)), crossing.link(axis.links, 2 * from + backwards), share,
                    min_latency_seconds});
    };
    const int half = (axis.size - 1) / 2;
    if (axis.wraps && axis.size % 2 == 0) {
      const int opposite = (goal + axis.size / 2) % axis.size;
      add(opposite, false, routing_ == Routing::spread ? 0.5 : 1);
      if (routing_ == Routing::spread) add(opposite, true, 0.5);
    }
    for (int at = axis.wraps ? goal - half : 0; at < goal; ++at) add(at, false, 1);
    for (int at = axis.wraps ? goal + half : axis.size - 1; at > goal; --at) add(at, true, 1);
  }

  void go_along(const Crossing& crossing, const GridAxis& axis, int station, int offset) const {
    int steps = std::abs(offset);
    bool backwards = offset < 0;
    if (axis.wraps && 2 * steps > axis.size) {
      steps = axis.size - steps;
      backwards = !backwards;
    }
    double share = crossing.share;
    if (axis.wraps && 2 * steps == axis.size) {
      backwards = routing_ == Routing::hashed && (scrambled(crossing.hash + axis.stride) & 1) != 0;
      if (routing_ == Routing::spread) walk(crossing, axis, station, steps, true, share /= 2);
    }
    walk(crossing, axis, station, steps, backwards, share);
    crossing.route.latency_seconds += steps * min_latency_seconds;
  }

  static void walk(const Crossing& crossing, const GridAxis& axis, int station, int steps, bool backwards,
                   double share) {
    int at = axis.position(station);
    const int origin = station - at * axis.stride;
    for (int step = 0; step < steps; ++step) {
      crossing.route.hops.push_back({crossing.link(axis.links, 2 * (origin + at * axis.stride) + backwards), share});
      at += backwards ? -1 : 1;
      at = at < 0 ? axis.size - 1 : at == axis.size ? 0 : at;
    }
  }

  int stations_;
  Routing routing_;
  std::vector<GridAxis> axes_;
};

}  // namespace

std::unique_ptr<Wiring> wire_grid(const WiringPlan& plan) { return std::make_unique<GridWiring>(plan); }

}  // namespace ringside
