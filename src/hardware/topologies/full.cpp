// A link of its own between every two members.

#include "core/text.h"
#include "hardware/topologies/graph.h"

namespace ringside {
namespace {

class FullWiring : public Wiring {
 public:
  explicit FullWiring(const WiringPlan& plan) : stations_(plan.stations), routing_(plan.level.routing) {
    const auto name = [others = stations_ - 1, station = plan.station_name](int unit, int index) {
      const int from = index / others;
      const int other = index % others;
      return text("{}->{}", station(unit, from), station(unit, other + (other >= from)));
    };
    links_ = plan.add_links(plan.direct_links(), std::int64_t{stations_} * (stations_ - 1), name);
    fabric.trunk_cables = links_.per_unit / 2;
    station_bytes_per_second = (stations_ - 1) * plan.bytes_per_second;
    min_latency_seconds = plan.latency_seconds;
  }

  void route(const Crossing& crossing, Port from, Port to) const override {
    if (from.station == to.station) return;
    const LinkId direct = between(crossing, from.station, to.station);
    if (crossing.alive(direct)) return crossing.cross(direct);
    go_around(crossing, graph_of(*this, crossing, stations_), from.station, to.station, routing_);
  }

  void edges_of(const Crossing& crossing, int vertex, std::vector<GraphEdge>& edges) const override {
    for (int other = 0; other < stations_; ++other) {
      if (other != vertex) edges.push_back({other, between(crossing, vertex, other)});
    }
  }

 private:
  LinkId between(const Crossing& crossing, int from, int to) const {
    return crossing.link(links_, from * (stations_ - 1) + to - (to > from));
  }

  int stations_;
  Routing routing_;
  LinkBlock links_;
};

}  // namespace

std::unique_ptr<Wiring> wire_full(const WiringPlan& plan) { return std::make_unique<FullWiring>(plan); }

}  // namespace ringside
