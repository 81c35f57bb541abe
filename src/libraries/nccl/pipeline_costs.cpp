// A connection joins two GPUs on one channel. Its sender copies a chunk into the receiver's buffer and then sets a
// flag, which is the hand-over. Two things cap its rate: how fast the channel's threads copy, and how much the buffer
// lets be under way in one round trip. Over NVLink the sender pays for the hand-over. Over the network a proxy thread
// on the CPU takes the chunk to the NIC, and the GPU goes on meanwhile.

#include "libraries/nccl/pipeline_costs.h"

#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

NcclCommunicator::Efficiencies efficiencies_of(const NcclCommunicator& communicator, NcclChoice choice) {
  const NcclLibrary& library = communicator.library;
  const NcclLayout& layout = communicator.layout();
  const bool several_peers =
      choice.algorithm != NcclAlgorithm::ring && choice.algorithm != NcclAlgorithm::nvls && layout.node_count() > 2;
  double nvlink = library.nvlink_efficiency * library.costs(choice.protocol).efficiency;
  if (uses_nvls(choice.algorithm)) {
    // A sum waits for the slowest of its GPUs, and so more of them leave the links idle for longer.
    const double doublings = std::max(0.0, std::log2(layout.gpus_per_node() / 8.0));
    nvlink = (layout.node_count() == 1 ? library.nvls_efficiency : library.nvls_tree_efficiency) *
             std::pow(library.nvls_scaling, doublings) * (several_peers ? library.nvls_fanout_efficiency : 1);
  }
  return communicator.efficiencies(nvlink, library.network_efficiency * (several_peers ? library.tree_efficiency : 1),
                                   payload_share(choice.protocol));
}

}  // namespace

PipelineCostModel::PipelineCostModel(const NcclCommunicator& communicator, NcclChoice choice,
                                     const NcclChunking& chunking)
    : CostModel(kernel_messaging()),
      communicator_(communicator),
      algorithm_(choice.algorithm),
      protocol_(choice.protocol),
      hop_ratio_(choice.all_pairs                          ? 1.0 / (communicator.layout().members - 1)
                 : choice.algorithm == NcclAlgorithm::tree ? communicator.library.tree_hop_ratio
                                                           : 1),
      chunking_(chunking),
      costs_(communicator.library.costs(choice.protocol)),
      efficiencies_(efficiencies_of(communicator, choice)) {
  charges_reduction = false;
}

void PipelineCostModel::describe(const Message& message, Flow& flow) {
  route_.clear();
  hops_.clear();
  communicator_.route(algorithm_, message, route_);
  communicator_.charge(route_, efficiencies_, hops_);

  const double slowdown = communicator_.slowdown(message.source, message.destination);
  const double channels_in_lane = static_cast<double>(chunking_.channels) / chunking_.lanes;
  const double part_of_slice = message.bytes / chunking_.slicing.slice_bytes;
  const double channel_rate = costs_.channel_bytes_per_second * chunking_.channel_share *
                              (chunking_.share_follows_bytes ? part_of_slice : 1) / slowdown;
  const double buffer_rate = buffer_bytes(protocol_) * channels_in_lane / (2 * route_.latency_seconds);
  limited_by_buffer_ = buffer_rate < channel_rate;
  flow = {.hops = hops_,
          .bytes = message.bytes,
          .max_bytes_per_second = std::min(channel_rate, buffer_rate),
          .weight = channels_in_lane * part_of_slice,
          .delivery_seconds = route_.latency_seconds};
  if (communicator_.crosses_network(message.source, message.destination)) {
    add_proxy_costs(flow, slowdown);
  } else {
    add_handover_costs(flow, slowdown);
  }
}

void PipelineCostModel::add_handover_costs(Flow& flow, double slowdown) const {
  const double handover =
      (costs_.hop_seconds * hop_ratio_ + (communicator_.crosses_pcie(route_) ? costs_.pcie_seconds : 0)) * slowdown;
  if (chunking_.messages_per_chunk > 1 || algorithm_ != NcclAlgorithm::ring) {
    // In a tree or a chain other channels use the link during a hand-over. It takes the channel's time, not the link's.
    flow.interval_seconds = flow.bytes / flow.max_bytes_per_second + handover / chunking_.messages_per_chunk;
    flow.delivery_seconds += handover;
    return;
  }
  // The channels of a ring move in step, so the link idles during a hand-over. If a chunk goes in two slices, though,
  // the second is copied while the first one's flag travels. That takes as long as a hop of LL, which has no fence.
  const double flag_seconds = std::min(handover, communicator_.library.costs(Protocol::ll).hop_seconds);
  const double overlapped = flag_seconds * (1 - 1.0 / chunking_.slicing.slices);
  flow.latency_seconds = handover - overlapped;
  flow.delivery_seconds += overlapped;
  if (algorithm_ != NcclAlgorithm::ring || protocol_ != Protocol::simple || flow.bytes == 0 ||
      communicator_.layout().node_count() > 1 || limited_by_buffer_)
    return;
  // The link idles too while the channels copy the last chunk of a pass, which they send to nobody. Over many passes
  // they drift apart, and others use the link meanwhile. The number is from rings of two A100 of up to 8 GiB.
  constexpr double passes_to_drift = 10;
  const double in_step = 1 / (1 + static_cast<double>(chunking_.slicing.chunks) / passes_to_drift);
  const double copying = flow.bytes / flow.max_bytes_per_second;
  const double idle = copying * std::max(0.0, 1 - chunking_.channel_share) * in_step;
  flow.latency_seconds += idle;
  flow.max_bytes_per_second = flow.bytes / (copying - idle);
}

void PipelineCostModel::add_proxy_costs(Flow& flow, double slowdown) const {
  const NcclLibrary& library = communicator_.library;
  const int messages = chunking_.messages_per_chunk;
  const double chunk_bytes = flow.bytes * messages * chunking_.lanes / chunking_.channels;
  flow.delivery_seconds += (costs_.network_seconds + costs_.pcie_seconds) * slowdown;
  if (protocol_ == Protocol::ll) flow.delivery_seconds += chunk_bytes / library.ll_proxy_bytes_per_second;
  if (chunk_bytes / payload_share(protocol_) >= library.eager_bytes)
    flow.delivery_seconds += library.rendezvous_seconds;
  flow.nic_gap_seconds = nic_gap_seconds();
}

double PipelineCostModel::nic_gap_seconds() const {
  // The NIC sees whole chunks, and there is no gap before the first.
  const int messages = chunking_.messages_per_chunk;
  const auto chunks = static_cast<double>(chunking_.slicing.chunks);
  const double gap = costs_.gap_seconds * (messages == 1 ? 1 : (chunks - 1) / (chunks * messages - 1));
  if (protocol_ != Protocol::ll) return gap;
  // One proxy thread checks LL's flags for all the channels of its NIC.
  return std::max(gap, chunking_.slicing.slice_bytes / communicator_.library.ll_proxy_bytes_per_second);
}

}  // namespace ringside
