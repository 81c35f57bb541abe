#include <algorithm>
#include <bit>
#include <utility>

#include "core/text.h"
#include "hardware/faults.h"
#include "hardware/hierarchy.h"
#include "hardware/node/read_node.h"
#include "hardware/read_nccl.h"
#include "hardware/read_shape.h"
#include "hardware/software.h"
#include "hardware/spec.h"

namespace ringside {
namespace {

constexpr std::int64_t max_machine_links = 1 << 24;

const char* out_or_in(int index) { return index % 2 == 0 ? "out" : "in"; }

class MachineBuilder {
 public:
  explicit MachineBuilder(const MachineSpec& spec) : spec_(spec), wired_(std::make_shared<Hierarchy>()) {}

  Machine build() {
    Shape& shape = wired_->shape = read_shape(spec_);
    wired_->node_noun = node_noun_of(shape);
    next_endpoint_ = wired_->hosts = shape.nodes * shape.hosts_per_node;
    read_gpus();
    add_hosts();
    for (std::size_t level = 0; level < shape.levels.size(); ++level) add_level(static_cast<int>(level));
    add_tree_network();
    add_node_links();

    machine_.links.reserve(links_);
    for (const LinkClass& links : machine_.link_classes) {
      machine_.links.insert(machine_.links.end(), links.count,
                            {links.bytes_per_second, links.latency_seconds, links.first == copy_links_});
    }
    machine_.name = Section(spec_, "").word("name", spec_.file);
    machine_.shape = shape;
    machine_.topology = wired_;
    read_software(spec_, machine_);
    apply_faults(Section(spec_, "faults"), machine_, wired_.get());
    return std::move(machine_);
  }

 private:
  LinkBlock add_links(const Section& keys, LinkClass links, std::int64_t units, std::int64_t per_unit, LinkNamer name) {
    if (per_unit > max_machine_links || links_ + units * per_unit > max_machine_links) {
      keys.refuse("size", text("the machine has more than the limit of {} links", with_commas(max_machine_links)));
    }
    const LinkBlock block{static_cast<LinkId>(links_), static_cast<LinkId>(per_unit)};
    if (per_unit == 0) return block;
    links.first = block.first;
    links.count = static_cast<LinkId>(units * per_unit);
    links_ += links.count;
    machine_.link_classes.push_back(std::move(links));
    wired_->names.push_back({block, std::move(name)});
    return block;
  }

  void read_gpus() {
    if (!Section(spec_, "nccl").exists()) return;
    Shape& shape = wired_->shape;
    if (shape.levels.empty())
      throw InputError({spec_.file, 1}, "a machine with an 'nccl' section needs a level that joins its GPUs");
    machine_.nccl = read_nccl(Section(spec_, "nccl"));
    machine_.node = read_node(spec_, shape, *machine_.nccl);
    if (!machine_.node) return;
    machine_.nccl->amd_cpu = machine_.node->cpu == CpuKind::amd;
    if (!machine_.nccl->shm) find_islands();
    if (shape.nics_per_node == 0) return;
    shape.nic_hosts = nic_owners(*machine_.node);
    shape.nics_in_reach = nics_in_reach(*machine_.node, shape.ranks_per_node);
    shape.host_nics = nics_of_gpus(*machine_.node);
  }

  void find_islands() {
    Shape& shape = wired_->shape;
    const Section keys(spec_, "nccl");
    shape.hosts_per_island = at_place(keys.place("shm_disable"), [&] {
      return gpus_per_p2p_island(*machine_.node, std::min(shape.ranks_per_node, shape.hosts_per_node), *machine_.nccl);
    });
    if (shape.hosts_per_island > 0 && (shape.levels.size() < 2 || shape.levels[1].nics == 0))
      keys.refuse("shm_disable", "GPUs without P2P then need NICs to reach each other, and this machine has none");
  }

  void add_node_links() {
    if (!machine_.node) return;
    const Shape& shape = wired_->shape;
    const auto add = [&](LinkClass links, std::string cable) {
      return add_links(Section(spec_, "pcie"), std::move(links), divided_up(wired_->hosts, shape.hosts_per_node), 2,
                       [wired = wired_.get(), name = std::move(cable)](int node, int link) {
                         return text("{}.{}.{}", wired->node_name(node), name, out_or_in(link));
                       });
    };
    wired_->node_links = wire_node(*machine_.node, shape.ranks_per_node, *machine_.nccl, add);
  }

  void add_hosts() {
    const Section keys(spec_, "host");
    Host host{.cores = keys.count("cores", 1)};
    host.flops_per_second = keys.value("flops").value_or(host.flops_per_second);
    host.add_bytes_per_second = keys.value("add_bandwidth").value_or(host.add_bytes_per_second);
    machine_.hosts.assign(wired_->hosts, host);

    double latency_seconds = keys.value("memory_latency").value_or(0);
    const auto add_memory = [&](double rate, const char* words, const char* name) {
      const LinkClass links{.role = LinkClass::Role::memory,
                            .words = words,
                            .bytes_per_second = rate,
                            .latency_seconds = std::exchange(latency_seconds, 0)};
      wired_->memory.push_back(add_links(keys, links, wired_->hosts, 1, [wired = wired_.get(), name](int unit, int) {
        return text("{}.{}", wired->member_name(0, unit), name);
      }));
    };
    if (const auto rate = keys.value("memory_bandwidth")) add_memory(*rate, "memory systems", "memory");
    if (const auto rate = keys.value("copy_bandwidth")) {
      copy_links_ = static_cast<LinkId>(links_);
      add_memory(*rate, "copies through shared memory", "copy");
    }
    if (latency_seconds > 0) keys.refuse("memory_latency", "expected memory_bandwidth or copy_bandwidth with it");
  }

  void add_level(int index) {
    Shape& shape = wired_->shape;
    Level& level = shape.levels[index];
    const Section keys(spec_, "levels." + level.name);
    const TopologyEntry& topology = topology_entry(level.kind);
    const std::int64_t units = divided_up(wired_->hosts, level.hosts_per_unit());
    const double efficiency = level.efficiency = keys.value("efficiency").value_or(1);
    const bool may_lack_bandwidth = level.kind == LevelKind::links && level.nics == 0;
    level.bytes_per_second =
        efficiency * (may_lack_bandwidth ? keys.value("bandwidth").value_or(0) : keys.required("bandwidth"));
    level.latency_seconds = keys.value("latency").value_or(0);

    Hierarchy::Layer layer{.switched = topology.switched, .nics = level.nics > 0 ? shape.nics_per_node : 0};
    layer.hosts_per_port = layer.nics > 0 ? shape.hosts_per_node : level.hosts_per_member;
    layer.hosts_per_station = layer.switched ? layer.hosts_per_port : level.hosts_per_member;
    layer.seed = scrambled(keys.count("seed", 0) + 1 + (std::uint64_t{1} << 32) * index);
    if (level.routing == Routing::hashed) layer.queue_pairs = keys.count("queue_pairs", 1);
    layer.reduction_seconds = keys.value("reduction_latency").value_or(0);
    if (layer.switched || layer.nics > 0) layer.ports = add_ports(keys, index, layer);

    const Hierarchy* wired = wired_.get();
    const int stations = level.hosts_per_unit() / layer.hosts_per_station;
    const bool outermost = index + 1 == static_cast<int>(shape.levels.size());
    const std::optional<double> trunk_rate = layer.ports ? keys.value("trunk_bandwidth") : std::nullopt;
    const std::string member_noun = index == 0 ? shape.host_noun : shape.levels[index - 1].name;
    layer.wiring = topology.wire({
        .keys = keys,
        .level = level,
        .node = machine_.node ? &*machine_.node : nullptr,
        .places = outermost && layer.hosts_per_station == shape.hosts_per_node && stations <= shape.nodes
                      ? shape.places.get()
                      : nullptr,
        .stations = stations,
        .nics = std::max(1, layer.nics),
        .member_noun = member_noun,
        .station_noun = layer.hosts_per_station == shape.hosts_per_node ? wired_->node_noun : member_noun,
        .bytes_per_second = trunk_rate ? *trunk_rate * efficiency : level.bytes_per_second,
        .latency_seconds =
            layer.ports ? keys.value("trunk_latency").value_or(level.latency_seconds) : level.latency_seconds,
        .station_name = [=](int unit, int station) { return wired->member_name(index, unit * stations + station); },
        .prefix = [=](int unit) { return outermost ? std::string() : wired->member_name(index + 1, unit) + "."; },
        .add_links =
            [&](LinkClass links, std::int64_t per_unit, LinkNamer name) {
              links.level = index;
              return add_links(keys, std::move(links), units, per_unit, std::move(name));
            },
    });
    describe_cut(layer, level);
    level.fabric = whole_fabric(layer, units, stations);
    if (keys.has("gateway") && !layer.switched) layer.gateway = keys.count("gateway", 0);
    if (layer.gateway >= level.members)
      keys.refuse("gateway", text("expected a member from 0 to {}", level.members - 1));
    if (keys.flag("reduction") && layer.switched) {
      level.first_reducer = std::exchange(next_endpoint_, next_endpoint_ + static_cast<EndpointId>(units));
    }
    wired_->layers.push_back(std::move(layer));
  }

  LinkId add_ports(const Section& keys, int index, const Hierarchy::Layer& layer) {
    const Level& level = wired_->shape.levels[index];
    const LinkClass links{.role = layer.nics > 0 ? LinkClass::Role::nic : LinkClass::Role::access,
                          .level = index,
                          .words = layer.nics > 0 ? "NICs" : text("links to the {} switch", level.name),
                          .bytes_per_second = level.bytes_per_second,
                          .latency_seconds = level.latency_seconds};
    const auto name = [wired = wired_.get(), index, nics = layer.nics](int owner, int link) {
      return nics > 0 ? text("{}.nic{}.{}", wired->node_name(owner), link / 2, out_or_in(link))
                      : text("{}.link.{}", wired->member_name(index, owner), out_or_in(link));
    };
    const std::int64_t owners = divided_up(wired_->hosts, layer.hosts_per_port);
    return add_links(keys, links, owners, 2 * std::max(1, layer.nics), name).first;
  }

  std::shared_ptr<const Fabric> whole_fabric(const Hierarchy::Layer& layer, std::int64_t units, int stations) const {
    Fabric fabric = layer.wiring->fabric;
    if (layer.ports && !layer.switched) fabric.switches.push_back({"router", stations});
    for (SwitchTier& tier : fabric.switches) tier.count *= units;
    fabric.trunk_cables *= units;
    if (layer.ports) fabric.port_cables = divided_up(wired_->hosts, layer.hosts_per_port) * std::max(1, layer.nics);
    fabric.queue_pairs = layer.queue_pairs;
    return std::make_shared<const Fabric>(std::move(fabric));
  }

  static void describe_cut(const Hierarchy::Layer& layer, Level& level) {
    const double at_ports = std::max(1, level.nics) * level.bytes_per_second;
    const double direct = layer.wiring->station_bytes_per_second;
    level.member_bytes_per_second = layer.switched ? at_ports : layer.ports ? std::min(at_ports, direct) : direct;
    level.min_latency_seconds = (layer.ports ? 2 * level.latency_seconds : 0) + layer.wiring->min_latency_seconds;
  }

  void add_tree_network() {
    const Section keys(spec_, "tree_network");
    if (!keys.exists()) return;
    const int depth = std::bit_width(wired_->hosts - 1);  // of a binary tree
    TreeNetwork& tree = wired_->shape.tree;
    tree = {next_endpoint_++, keys.required("bandwidth"), depth * keys.value("latency").value_or(0)};
    const LinkClass links{.role = LinkClass::Role::tree,
                          .words = "links of the tree network",
                          .bytes_per_second = tree.bytes_per_second,
                          .latency_seconds = tree.latency_seconds};
    wired_->tree = add_links(keys, links, wired_->hosts, 2, [wired = wired_.get()](int host, int link) {
      return text("{}.tree.{}", wired->member_name(0, host), out_or_in(link));
    });
  }

  const MachineSpec& spec_;
  std::shared_ptr<Hierarchy> wired_;
  Machine machine_;
  std::int64_t links_ = 0;
  std::optional<LinkId> copy_links_;  // the class whose links limit each message by itself
  EndpointId next_endpoint_ = 0;
};

}  // namespace

Machine build_machine(const MachineSpec& spec) { return MachineBuilder(spec).build(); }

}  // namespace ringside
