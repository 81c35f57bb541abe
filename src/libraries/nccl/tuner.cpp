// NCCL's own choice of algorithm and protocol. For each candidate NCCL estimates latency + bytes / bandwidth from
// built-in tables, and takes the lowest. These estimates only choose; the time that Ringside reports comes from
// simulating the choice. They know nothing of faults or of a forced number of channels.

#include "libraries/nccl/tuner.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ringside {
namespace {

// Times are in microseconds and rates in GB/s, as in NCCL.
struct TunerLatencies {
  double base = 0;
  double nvlink = 0;
  double pcie = 0;
  double network = 0;
};
using LatenciesByProtocol = std::array<TunerLatencies, all_protocols.size()>;
constexpr LatenciesByProtocol ring_latencies{{{6.6, 0.6, 1, 2.7}, {14, 1.9, 2.5, 4}, {8.4, 3.4, 5.7, 14}}};
constexpr LatenciesByProtocol tree_latencies{{{6.8, 0.6, 1, 5}, {14, 1.25, 1.9, 8.5}, {8.4, 4, 4, 14}}};

/// On one node, on two, and on more. All but `ll` are for one route.
struct TunerCaps {
  std::array<double, 3> tree;
  std::array<double, 3> tree_ll128;
  std::array<double, 3> ring_ll128;
  double ll = 0;  // on one node
};

TunerCaps caps_of(const NcclLibrary& library) {
  const int sm = library.sm();
  if (sm < 80) return {{26.5, 18.5, 10}, {20, 20, 20}, {20, 20, 20}, 39};
  if (sm < 90) return {{24, 23.6, 17.8}, {20, 20, 20}, {20, 20, 20}, 87.7};
  if (sm < 100) return {{38.7, 41.4, 36}, {36.7, 36.7, 29}, {36.7, 36.7, 36.7}, library.since(2, 21) ? 141 : 87.7};
  if (!library.since(2, 28)) return {{77.4, 82.8, 72}, {73.4, 73.4, 58}, {73.4, 73.4, 73.4}, 282};
  TunerCaps caps{{70, 42.8, 24}, {55.6, 31.67, 20}, {73.4, 34.6, 73.4}, 282};
  if (library.since(2, 29)) caps.ring_ll128 = {34.5, 34.6, 34.5};
  if (library.since(2, 29, 7)) caps.ring_ll128 = {40, 40, 40};
  return caps;
}

class Tuner {
 public:
  Tuner(const NcclCommunicator& communicator, Collective collective, Protocol protocol, double bytes)
      : communicator_(communicator),
        library_(communicator.library),
        search_(communicator.search),
        caps_(caps_of(library_)),
        collective_(collective),
        protocol_(protocol),
        bytes_(bytes),
        ranks_(communicator.layout().members),
        nodes_(communicator.layout().node_count()),
        scale_(std::min(nodes_, 3) - 1) {}

  TunerEstimate ring() const {
    const RouteGraph& graph = search_.ring;
    const double total = total_of(graph);
    const bool reduces = collective_ == Collective::allreduce || collective_ == Collective::reduce;
    const double ll_share = library_.since(2, 21) ? 0.5 : nodes_ > 1 || reduces ? 0.25 : 1.0 / 3;
    const double ll128_share = ranks_ == nodes_ && !library_.since(2, 23) ? 0.7 : 0.92;
    const double rate = by_protocol(std::min(total * ll_share, ll_cap()),
                                    std::min(ll128_share * total, graph.routes * caps_.ring_ll128[scale_]), total);
    const TunerLatencies& hop = ring_latencies[index()];
    if (collective_ == Collective::broadcast || collective_ == Collective::reduce) {
      const TunerLatencies chain = graph.same_order || protocol_ != Protocol::simple ? hop : tree_hop();
      return {hop.base + (graph.same_order ? 1 : ranks_) * (nodes_ > 1 ? chain.network : inner_of(chain, graph)), rate};
    }
    const double proxy = nodes_ > 1 ? (library_.amd_cpu ? 2 : 1) * by_protocol(1, 1, 3) : 0;
    const int laps = collective_ == Collective::allreduce ? 2 : 1;
    const int network_hops = nodes_ > 1 && laps == 2 && !library_.since(2, 23) ? 2 * nodes_ : laps * (nodes_ - 1);
    double latency = hop.base + (laps * (ranks_ - 1) - network_hops) * std::max(proxy, inner_of(hop, graph)) +
                     network_hops * network_of(ranks_ == nodes_ && library_.since(2, 23) ? tree_hop() : hop);
    if (laps == 2 && protocol_ == Protocol::simple && nodes_ > 1 && bytes_ >= 64.0 * communicator_.channels * ranks_)
      latency *= library_.sm() < 80 ? 1.9 : 1.4;
    return {latency, rate / bus_factor(collective_, ranks_)};
  }

  TunerEstimate tree() const {
    const RouteGraph& graph = search_.tree;
    const double total = std::min(0.92 * total_of(graph), graph.routes * caps_.tree[scale_]);
    const double ll128 = std::min(total * (nodes_ == 1 ? 7.0 / 9 : 15.0 / 16), graph.routes * caps_.tree_ll128[scale_]);
    const TunerLatencies hop = tree_hop();
    const int chain_hops = ranks_ / nodes_ - 1;
    return {hop.base + 2 * (chain_hops * inner_of(hop, graph) + levels() * network_of(hop)),
            by_protocol(std::min(total / 3.8, ll_cap()), ll128, total) / 2 * (graph.plain_tree ? 0.85 : 1) *
                tree_correction()};
  }

  TunerEstimate nvls(bool with_tree) const {
    const double base = library_.since(2, 21) ? 25 : 23;
    const double rate =
        search_.nvls.routes * (collective_ == Collective::allreduce ? sum_rate(with_tree) : gather_rate());
    if (!with_tree) return {base + (nodes_ > 1 ? 18 : 0), rate};
    if (!library_.since(2, 19)) return {base + 2 * (nodes_ - 1) * network_of({.network = 19}), rate};
    const double latency = base + 2 * levels() * network_of({.network = library_.since(2, 28) ? 20.9 : 14});
    if (!library_.since(2, 29) || library_.sm() < 100 || communicator_.has_arm_cpu()) return {latency, rate};
    return {latency, rate * (std::ilogb(bytes_) == 29 ? 0.9 : tree_correction())};
  }

  TunerEstimate pat() const {
    return {8 + levels() * network_of(tree_hop()) / 3.5 + 2.8 * ranks_,
            total_of(search_.tree) * (library_.since(2, 24) ? 0.75 : 0.85)};
  }

 private:
  std::size_t index() const { return static_cast<std::size_t>(protocol_); }
  double by_protocol(double ll, double ll128, double simple) const { return std::array{ll, ll128, simple}[index()]; }
  int levels() const { return std::bit_width(static_cast<unsigned>(nodes_)) - 1; }
  double total_of(const RouteGraph& graph) const {
    return graph.routes * (nodes_ <= 2 ? graph.inner_gbs : graph.network_gbs);
  }
  static double inner_of(const TunerLatencies& hop, const RouteGraph& graph) {
    return graph.inner_type == PathType::nvl ? hop.nvlink : hop.pcie;
  }
  double network_of(const TunerLatencies& hop) const {
    return hop.network + library_.reported_latency_seconds * 1e6 * by_protocol(1, 1, 2);
  }

  TunerLatencies tree_hop() const {
    if (protocol_ != Protocol::simple || library_.since(2, 23)) return tree_latencies[index()];
    return library_.since(2, 19) ? TunerLatencies{0, 28, 28, 28} : TunerLatencies{0, 4, 6, 14};
  }

  double ll_cap() const {
    if (nodes_ == 1) return caps_.ll;
    if (library_.amd_cpu) return nodes_ == 2 ? 22.5 : 19;
    return nodes_ == 2 ? 39 : 20.4;
  }

  // NVLS, for one head.
  double switch_rate() const {
    const RouteGraph& graph = search_.nvls;
    return graph.inner_gbs * (graph.routes - 1) / graph.routes * (library_.sm() >= 100 ? 0.74 : 0.85);
  }
  double sum_rate(bool with_tree) const {
    const RouteGraph& graph = search_.nvls;
    if (!library_.since(2, 19) && with_tree)
      return 0.35 * nodes_ / (nodes_ - 1) * (nodes_ == 2 ? graph.inner_gbs : graph.network_gbs);
    if (!library_.since(2, 28))
      return 5.0 / 6 * std::min(graph.inner_gbs, graph.network_gbs / (with_tree && nodes_ > 2 ? 2 : 1));
    double rate = std::min(2 * switch_rate(), graph.network_gbs * (nodes_ <= 2 && with_tree ? 2 : 1));
    const double beyond_two = library_.sm() < 100 ? 45.5 : library_.since(2, 30) ? 80 : 43.8;
    if (with_tree) rate = std::min(rate, nodes_ > 2 ? beyond_two : library_.sm() < 100 ? 57.7 : 96);
    return rate / bus_factor(collective_, ranks_);
  }
  double gather_rate() const {
    const RouteGraph& graph = search_.nvls;
    const double others = 1 - static_cast<double>(nodes_) / ranks_;
    if (library_.since(2, 28)) return std::min(switch_rate() * others, graph.network_gbs);
    if (library_.since(2, 27)) return std::min(graph.inner_gbs * others, 0.9 * graph.network_gbs);
    return std::min(graph.inner_gbs, graph.network_gbs) * (library_.since(2, 23) ? 1 : 5.0 / 6);
  }

  /// Trees fall short of their bandwidth at middle sizes: in tenths, for 64 B, 128 B ... 256 MiB.
  double tree_correction() const {
    constexpr int sizes = 23;
    constexpr std::array<std::array<int, sizes>, all_protocols.size()> tenths{{
        {10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
        {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
        {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9},
    }};
    const int size = std::ilogb(std::max(1.0, bytes_ / 64));
    return size < sizes ? tenths[index()][size] / 10.0 : 1;
  }

  const NcclCommunicator& communicator_;
  const NcclLibrary& library_;
  const RouteSearch& search_;
  TunerCaps caps_;
  Collective collective_;
  Protocol protocol_;
  double bytes_;
  int ranks_;
  int nodes_;
  int scale_;
};

/// RCCL's tables have the same form. The latencies within a node are those that it logs, and those of the network are
/// recalled. It also corrects its rates size by size; the shares here are those at which its logged choices come out.
TunerEstimate rccl_estimate(const NcclCommunicator& communicator, Collective collective, NcclChoice choice,
                            double bytes) {
  // Across nodes, three clusters' curves follow LL's line about this far, although Simple would be faster by then.
  constexpr double most_ll_bytes_per_channel = 32 << 10;
  const bool simple = choice.protocol == Protocol::simple;
  const int ranks = communicator.layout().members;
  const int nodes = communicator.layout().node_count();
  const double total = communicator.search.ring.total_gbs();
  const double base = simple ? 17 : 12;
  if (choice.algorithm == NcclAlgorithm::tree) {
    const int chain_hops = ranks / nodes - 1;
    const int levels = std::bit_width(static_cast<unsigned>(nodes)) - 1;
    const bool full_rate = nodes > 1 && (simple || bytes <= most_ll_bytes_per_channel * communicator.channels);
    return {base + 2 * (simple ? chain_hops * 2.3 + levels * 25 : chain_hops * 0.9 + levels * 10.5),
            total * (full_rate ? 0.59 : 0.06) / 2};
  }
  const int laps = collective == Collective::allreduce ? 2 : 1;
  if (simple) {
    const double network = laps == 2 ? 320 : 25;
    return {base + laps * ((ranks - nodes) * 2.1 + (nodes - 1) * network), total / bus_factor(collective, ranks)};
  }
  const double over_network = nodes > 1 ? static_cast<double>(nodes) / ranks : 0;  // the share of the hops
  return {base + laps * (ranks - 1) * std::lerp(0.8, 9.5, over_network),
          total * (laps == 2 && nodes > 1 ? 0.03 : 0.12) / bus_factor(collective, ranks)};
}

}  // namespace

TunerEstimate tuner_estimate(const NcclCommunicator& communicator, Collective collective, NcclChoice choice,
                             double bytes) {
  if (communicator.is_rccl() && choice.algorithm <= NcclAlgorithm::tree)
    return rccl_estimate(communicator, collective, choice, bytes);
  const Tuner tuner(communicator, collective, choice.protocol, bytes);
  if (uses_nvls(choice.algorithm)) return tuner.nvls(choice.algorithm == NcclAlgorithm::nvls_tree);
  if (choice.algorithm == NcclAlgorithm::pat) return tuner.pat();
  return choice.algorithm == NcclAlgorithm::ring ? tuner.ring() : tuner.tree();
}

NcclChoice tune(const NcclCommunicator& communicator, Collective collective, std::span<const NcclChoice> candidates,
                double bytes) {
  // In single precision, as in NCCL, where near ties go to the tree.
  const auto rank = [&](NcclChoice choice) {
    const TunerEstimate estimate = tuner_estimate(communicator, collective, choice, bytes);
    return std::pair(static_cast<float>(estimate.latency_us + bytes / (1000 * estimate.gbs)),
                     choice.algorithm != NcclAlgorithm::tree);
  };
  return *std::min_element(candidates.begin(), candidates.end(),
                           [&](NcclChoice a, NcclChoice b) { return rank(a) < rank(b); });
}

}  // namespace ringside
