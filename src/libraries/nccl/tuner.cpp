// NCCL's own choice of algorithm and protocol. For each candidate NCCL estimates latency + bytes / bandwidth from
// built-in tables, and takes the lowest. These estimates only choose; the time that Ringside reports comes from
// simulating the choice.

#include "libraries/nccl/tuner.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "schedules/nccl/pipeline.h"

namespace ringside {
namespace {

// Times are in microseconds and rates in GB/s, as in NCCL.
struct TunerEstimate {
  double latency = 0;
  double rate = 0;
};

struct TunerLatencies {
  double base = 0;
  double nvlink = 0;
  double network = 0;
};
using LatenciesByProtocol = std::array<TunerLatencies, all_protocols.size()>;
constexpr LatenciesByProtocol ring_latencies{{{6.6, 0.6, 2.7}, {14, 1.9, 4}, {8.4, 3.4, 14}}};
constexpr LatenciesByProtocol tree_latencies{{{6.8, 0.6, 5}, {14, 1.25, 8.5}, {8.4, 4, 14}}};

class Tuner {
 public:
  Tuner(const NcclCommunicator& communicator, Protocol protocol, double bytes)
      : communicator_(communicator),
        search_(communicator.search),
        figures_(figures_of(communicator.library.generation)),
        protocol_(protocol),
        bytes_(bytes),
        ranks_(communicator.layout().members),
        nodes_(communicator.layout().node_count()) {}

  TunerEstimate ring(Collective collective) const {
    const double total = search_.routes * search_.rate;
    const double rate = by_protocol(std::min(total / 2, ll_cap()),
                                    std::min(0.92 * total, search_.routes * figures_.ring_ll128_cap), total);
    TunerLatencies hop = ring_latencies[index()];
    if (ranks_ == nodes_) hop.network = tree_latencies[index()].network;
    if (collective == Collective::broadcast || collective == Collective::reduce) {
      const bool one_order = communicator_.layout().distinct_routes() == 1;
      const TunerLatencies& chain = one_order || protocol_ != Protocol::simple ? hop : tree_latencies[index()];
      return {hop.base + (one_order ? 1 : ranks_) * (nodes_ > 1 && one_order ? chain.network : chain.nvlink), rate};
    }
    if (nodes_ > 1) hop.nvlink = std::max(hop.nvlink, (communicator_.library.amd_cpu ? 2 : 1) * by_protocol(1, 1, 3));
    const int laps = collective == Collective::allreduce ? 2 : 1;
    double latency = hop.base + laps * ((ranks_ - nodes_) * hop.nvlink + (nodes_ - 1) * hop.network);
    if (laps == 2 && protocol_ == Protocol::simple && nodes_ > 1 && bytes_ >= 64.0 * search_.channels * ranks_) {
      latency *= communicator_.library.generation == GpuGeneration::volta ? 1.9 : 1.4;
    }
    return {latency, rate / bus_factor(collective, ranks_)};
  }

  TunerEstimate tree() const {
    const int scale = std::min(nodes_, 3) - 1;
    const double total = search_.routes * std::min(0.92 * (nodes_ <= 2 ? search_.tree_inner_rate : search_.rate),
                                                   figures_.tree_cap[scale]);
    const double ll128 =
        std::min(total * (nodes_ == 1 ? 7.0 / 9 : 15.0 / 16), search_.routes * figures_.tree_ll128_cap[scale]);
    // From Hopper on, the search prefers trees in which a node's first GPU has all of a route's network traffic.
    const bool after_ampere = communicator_.library.generation >= GpuGeneration::hopper;
    const double one_gpu_sends_all = nodes_ > 1 && (after_ampere || ranks_ == nodes_) ? 0.85 : 1;
    const TunerLatencies& hop = tree_latencies[index()];
    const int chain_hops = ranks_ / nodes_ - 1;
    return {hop.base + 2 * (chain_hops * hop.nvlink + levels() * hop.network),
            by_protocol(std::min(total / 3.8, ll_cap()), ll128, total) / 2 * one_gpu_sends_all * tree_correction()};
  }

  TunerEstimate nvls(bool with_tree) const {
    double rate = search_.nvls_inner_rate;
    if (nodes_ > 1) rate = std::min(rate, 0.96 * communicator_.rates.nic / (with_tree && nodes_ > 2 ? 2 : 1));
    const double across = with_tree ? 2.0 * levels() * 14 : nodes_ > 1 ? 18 : 0;
    return {25 + across, 5.0 / 6 * nvls_heads(communicator_.layout()) * rate};
  }

 private:
  std::size_t index() const { return static_cast<std::size_t>(protocol_); }
  double by_protocol(double ll, double ll128, double simple) const { return std::array{ll, ll128, simple}[index()]; }
  int levels() const { return std::bit_width(static_cast<unsigned>(nodes_)) - 1; }

  double ll_cap() const {
    if (nodes_ == 1) return figures_.ll_cap;
    if (communicator_.library.amd_cpu) return nodes_ == 2 ? 22.5 : 19;
    return nodes_ == 2 ? 39 : 20.4;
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
  const RouteSearch& search_;
  const GenerationFigures& figures_;
  Protocol protocol_;
  double bytes_;
  int ranks_;
  int nodes_;
};

/// What NCCL's tuner expects a call to take. It is a crude figure that serves only to choose, and so it knows nothing
/// of faults or of a forced number of channels. The formula and its tables are those of NCCL 2.27.
double tuner_seconds(const NcclCommunicator& communicator, Collective collective, NcclChoice choice, double bytes) {
  const Tuner tuner(communicator, choice.protocol, bytes);
  const TunerEstimate estimate = choice.algorithm == NcclAlgorithm::ring ? tuner.ring(collective)
                                 : choice.algorithm == NcclAlgorithm::tree
                                     ? tuner.tree()
                                     : tuner.nvls(choice.algorithm == NcclAlgorithm::nvls_tree);
  return estimate.latency * 1e-6 + bytes / (estimate.rate * 1e9);
}

}  // namespace

NcclChoice tune(const NcclCommunicator& communicator, Collective collective, std::span<const NcclChoice> candidates,
                double bytes) {
  return *std::min_element(candidates.begin(), candidates.end(), [&](NcclChoice a, NcclChoice b) {
    return tuner_seconds(communicator, collective, a, bytes) < tuner_seconds(communicator, collective, b, bytes);
  });
}

}  // namespace ringside
