// A server of PCIe cards. The level's own links are only the NVLinks that it lists, such as bridges between pairs;
// all else takes the node's PCIe tree, which hardware/node/ wires.

#include <algorithm>

#include "core/text.h"
#include "hardware/wiring.h"

namespace ringside {
namespace {

class PcieWiring : public Wiring {
 public:
  explicit PcieWiring(const WiringPlan& plan) : gpus_(plan.stations) {
    if (plan.node == nullptr || plan.level.nics > 0 || plan.level.hosts_per_member > 1 ||
        plan.node->gpu_count() != gpus_) {
      plan.keys.refuse("topology",
                       text("pcie joins the GPUs of one node, at most {}, on a machine that runs NCCL", max_node_gpus));
    }
    links_.resize(gpus_ * gpus_);
    double most_nvlink = 0;
    for (int from = 0; from < gpus_; ++from) {
      double total = 0;
      for (int to = 0; to < gpus_; ++to) {
        LinkClass links = plan.direct_links();
        total += links.bytes_per_second = plan.node->nvlink(from, to);
        if (links.bytes_per_second == 0) continue;
        links_[from * gpus_ + to] = plan.add_links(links, 1, [=, station = plan.station_name](int unit, int) {
          return text("{}->{}", station(unit, from), station(unit, to));
        });
      }
      most_nvlink = std::max(most_nvlink, total + plan.node->uplink(plan.node->gpus[from]));
    }
    station_bytes_per_second = most_nvlink;
  }

  void route(const Crossing& crossing, Port from, Port to) const override {
    if (from.station == to.station) return;
    const LinkId link = crossing.link(links_[from.station * gpus_ + to.station], 0);
    if (!crossing.alive(link)) crossing.cut_by({link});
    crossing.cross(link);
  }

 private:
  int gpus_;
  std::vector<LinkBlock> links_;  // by sender and then receiver
};

}  // namespace

std::unique_ptr<Wiring> wire_pcie(const WiringPlan& plan) { return std::make_unique<PcieWiring>(plan); }

}  // namespace ringside
