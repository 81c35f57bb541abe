#include "execute/predict/nccl_notes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.h"
#include "core/units.h"
#include "schedules/nccl/node_tree.h"

namespace ringside {
namespace {

std::string in_gbs(double rate) { return format_bandwidth(rate * 1e9); }

/// What NCCL takes for a node: all that NVLink joins, which may be a rack.
std::string domain_noun(const NcclCommunicator& communicator) {
  const Shape& shape = communicator.machine.shape;
  return std::cmp_greater(communicator.gpus_per_domain, shape.hosts_per_node) ? shape.levels.front().name : "node";
}

/// Empty unless a row's bus bandwidth is above what a node's NICs carry.
std::string above_nic_rate(const NcclCommunicator& communicator, const Row& best) {
  const NcclLayout& layout = communicator.layout();
  const int nics = layout.nics_per_node();
  const double total = std::max(nics * communicator.rates.nic, communicator.search.ring.total_gbs());
  if (layout.node_count() == 1 || best.busbw_gbs.value_or(0) <= total) return {};
  const std::string node = domain_noun(communicator);
  return text(
      "A bus bandwidth of {} is above the {} of a {}'s NICs ({} x {}), and that is no error. Bus bandwidth is "
      "the size over the time, multiplied by 2(N-1)/N = {:.3g} as though a ring had run. With {} on {}, "
      "a {} sends its sum over the network only once, so its NICs carry {}.",
      in_gbs(best.busbw_gbs.value_or(0)), in_gbs(total), node, nics, in_gbs(total / nics),
      bus_factor(Collective::allreduce, layout.members), best.algorithm, counted(layout.node_count(), node), node,
      in_gbs(best.algbw_gbs.value_or(0)));
}

std::string above_nvlink_rate(const NcclCommunicator& communicator, const Row& best) {
  if (best.algorithm != "nvls" || best.busbw_gbs <= best.algbw_gbs || communicator.layout().node_count() > 1) return {};
  return text(
      "With NVLS the switch does the adding, so a GPU sends its data about once, where a ring sends it twice. Bus "
      "bandwidth still counts a ring's bytes, and so it can exceed the {} of a GPU's NVLink.",
      in_gbs(communicator.rates.nvlink));
}

std::string alltoall_below_allreduce(const NcclCommunicator& communicator) {
  const NcclLayout& layout = communicator.layout();
  const int gpus = layout.gpus_per_node();
  if (layout.node_count() == 1 || gpus == 1 || layout.members != gpus * layout.node_count()) return {};
  const double total = layout.nics_per_node() * communicator.rates.nic;
  const double leaving = 1 - static_cast<double>(gpus) / layout.members;
  return text(
      "Alltoall is far below allreduce because nothing can be added up before it leaves a {0}. Each of a {0}'s {1} "
      "sends {2:.3g}% of its own data to other {0}s, through NICs of {3} in all: at most {4} of bus bandwidth. "
      "Allreduce sends one sum for the whole {0}, and can reach the {3}.",
      domain_noun(communicator), counted(gpus, "GPU"), 100 * leaving, in_gbs(total),
      in_gbs(total / gpus / leaving * bus_factor(Collective::alltoall, layout.members)));
}

/// The plateau is taken at a size so large that no latency counts, and followed down in halves.
std::string where_plateau_begins(const NcclCommunicator& communicator, const Run& run,
                                 const std::function<Row(std::uint64_t)>& row_at) {
  std::uint64_t size = std::uint64_t{1} << 36;
  while (size < static_cast<std::uint64_t>(communicator.layout().members) << 28) size *= 2;
  const double plateau = row_at(size).busbw_gbs.value_or(0);
  while (size > 1 && row_at(size / 2).busbw_gbs.value_or(0) >= 0.9 * plateau) size /= 2;
  std::string note = text("The plateau of {} begins at {}, where the bus bandwidth is within 10% of it.",
                          in_gbs(plateau), format_bytes(static_cast<double>(size)));
  const auto reaches_it = [&](const Row& row) { return row.total_bytes >= size; };
  if (std::none_of(run.rows.begin(), run.rows.end(), reaches_it)) {
    note += " No size here is that large, so the machine can do more than these figures show.";
  }
  return note;
}

std::string uneven_domains(const NcclCommunicator& communicator, const Row& best) {
  const std::vector<NcclNode>& nodes = communicator.layout().nodes;
  if (nodes.back().members.size() >= nodes.front().members.size() || best.bottleneck.kind != Bottleneck::Kind::nics)
    return {};
  return text("The last {0} has {1} of {2} GPUs, and their few NICs hold back the whole job. Whole {0}s are faster.",
              domain_noun(communicator), nodes.back().members.size(), nodes.front().members.size());
}

std::string unused_mpi_costs(const Machine& machine) {
  const Messaging& mpi = machine.messaging;
  const bool has_costs = mpi.call_overhead_seconds > 0 || mpi.send_overhead_seconds.lowest > 0 ||
                         std::isfinite(mpi.flow_bytes_per_second) ||
                         std::isfinite(machine.hosts[0].add_bytes_per_second);
  return has_costs ? "The keys under 'software', and add_bandwidth, are MPI's. NCCL's costs are under 'nccl'." : "";
}

std::string host_bound(const NcclCommunicator& communicator, const Run& run) {
  const auto is_host_bound = [](const Row& row) { return row.bottleneck.kind == Bottleneck::Kind::launch; };
  if (communicator.launches <= 1 || communicator.library.gpus_per_thread <= 1 ||
      std::none_of(run.rows.begin(), run.rows.end(), is_host_bound))
    return {};
  return "Small sizes assume that one thread launches on all GPUs of a node, as with nccl-tests' -g. For one "
         "process per GPU, add --set gpus_per_thread=1.";
}

std::string staging_note(const NcclCommunicator& communicator) {
  const std::vector<LinkClass>& classes = communicator.machine.link_classes;
  const auto is_staging = [](const LinkClass& links) { return links.role == LinkClass::Role::host_memory; };
  if (communicator.search.ring.inner_type < PathType::phb || std::none_of(classes.begin(), classes.end(), is_staging))
    return {};
  return text(
      "NCCL's rings cross {} between the GPUs of a node ({}). Where it uses no peer-to-peer access, they copy "
      "through host memory; 'ringside machines' lists the paths.",
      communicator.search.ring.inner_type == PathType::phb ? "a CPU" : "two CPUs",
      name_of(communicator.search.ring.inner_type));
}

}  // namespace

std::string describe_tree_collisions(const NcclCommunicator& communicator) {
  const Machine& machine = communicator.machine;
  std::vector<int> connections(machine.links.size());
  Route way;
  const auto count = [&](EndpointId from, EndpointId to) {
    way.clear();
    machine.topology->route(machine, from, to, 0, way);
    for (const Hop& hop : way.hops) ++connections[hop.link];
  };
  for (std::size_t group = 0; group < communicator.groups.size(); ++group) {
    const NcclLayout& layout = communicator.layouts[group];
    const auto gpu_of = [&](int node, int nic) {
      return communicator.groups[group][layout.nodes[node].members[layout.nodes[node].nic_gpus[nic]]];
    };
    for (int node = 0, nics = layout.nics_per_node(); node < layout.node_count(); ++node) {
      for (const bool second_tree : {false, true}) {
        const int parent = node_tree_links(layout.node_count(), node, second_tree).parent;
        for (int nic = 0; parent >= 0 && nic < nics; ++nic) {
          count(gpu_of(node, nic), gpu_of(parent, nic));
          count(gpu_of(parent, nic), gpu_of(node, nic));
        }
      }
    }
  }
  const auto busiest = [&](NcclCommunicator::LinkKind kind) {
    const auto load = [&](LinkId link) { return communicator.link_kinds[link] == kind ? connections[link] : 0; };
    LinkId found = 0;
    for (LinkId link = 0; link < connections.size(); ++link) found = load(link) > load(found) ? link : found;
    return std::pair(found, load(found));
  };
  const auto [trunk, on_trunk] = busiest(NcclCommunicator::LinkKind::fabric);
  const int on_nic = busiest(NcclCommunicator::LinkKind::nic).second;
  if (on_trunk <= on_nic) return {};
  return text(
      "The cause is NCCL's two trees, which join {0}s whose numbers differ by powers of two, and so often have the "
      "same "
      "place: {1} carries {2} of their connections, and a NIC at most {3}. One {0} more or fewer gives other trees.",
      domain_noun(communicator), machine.topology->link_name(trunk), on_trunk, on_nic);
}

std::vector<std::string> explain_nccl(const NcclCommunicator& communicator, const Prediction& prediction,
                                      const std::function<Row(std::uint64_t)>& row_at) {
  if (prediction.runs.empty() || prediction.runs.front().rows.empty() || communicator.layout().members == 1) return {};
  const Run& run = prediction.runs.front();
  const Row& best = *std::max_element(run.rows.begin(), run.rows.end(),
                                      [](const Row& a, const Row& b) { return a.busbw_gbs < b.busbw_gbs; });
  std::vector<std::string> notes{
      run.collective == Collective::allreduce ? above_nic_rate(communicator, best) : "",
      above_nvlink_rate(communicator, best),
      run.collective == Collective::alltoall ? alltoall_below_allreduce(communicator) : "",
      where_plateau_begins(communicator, run, row_at),
      host_bound(communicator, run),
      staging_note(communicator),
      uneven_domains(communicator, best),
      unused_mpi_costs(communicator.machine),
  };
  std::erase(notes, "");
  return notes;
}

}  // namespace ringside
