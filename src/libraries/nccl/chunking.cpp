// The sizes are NCCL's defaults.

#include "libraries/nccl/chunking.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ringside {
namespace {

constexpr double kib = 1024;
constexpr int buffer_slots = 8;

// Chosen on the public logs of trees, NVLS and broadcasts.
constexpr int ll128_tree_messages_per_chunk = 3;
constexpr int nvls_messages_per_chunk = 3;
constexpr int stream_messages_per_chunk = 8;

double slot_bytes(Protocol protocol) {
  return std::array{32 * kib, 576000.0, 512 * kib}[static_cast<std::size_t>(protocol)];
}

/// Less than this doesn't occupy all the threads of a channel.
double min_channel_bytes(Protocol protocol) {
  return std::array{4 * kib, 5 * kib, 32 * kib}[static_cast<std::size_t>(protocol)];
}

Slicing equal_chunks(double bytes, double max_chunk_bytes, int slices) {
  const double chunks = std::ceil(bytes / max_chunk_bytes);
  return {static_cast<std::int64_t>(chunks), slices, bytes / chunks / slices};
}

/// A pass takes a chunk from each member. Simple's chunks fill four slots, and go in two slices unless they are small.
Slicing ring_slicing(Protocol protocol, double block_bytes) {
  if (protocol != Protocol::simple) return equal_chunks(block_bytes, slot_bytes(protocol), 1);
  return equal_chunks(block_bytes, 4 * slot_bytes(protocol), block_bytes > 32 * kib ? 2 : 1);
}

/// LL128 halves its chunks until there are enough of them to fill the tree, and so does Simple in RCCL and up to
/// NCCL 2.18.
double tree_chunk_bytes(const NcclCommunicator& communicator, Protocol protocol, double channel_bytes) {
  const NcclLayout& layout = communicator.layout();
  const double gpus = static_cast<double>(layout.members) / layout.node_count();
  double chunk = slot_bytes(protocol);
  if (protocol == Protocol::simple && (communicator.is_rccl() || !communicator.library.since(2, 19))) {
    const double hops = gpus - 1 + std::ilogb(layout.node_count());
    for (const auto& [chunks_per_hop, least_kib] : {std::pair(8, 128), std::pair(4, 64), std::pair(1, 32)}) {
      while (channel_bytes / chunk < hops * chunks_per_hop && chunk > least_kib * kib) chunk /= 2;
    }
  }
  if (protocol != Protocol::ll128) return chunk;
  const double depth = 1 + std::ilogb(layout.node_count()) + 0.1 * gpus;
  while (channel_bytes / chunk < depth * 64 / gpus && chunk > 128 * kib) chunk /= 2;
  while (channel_bytes / chunk < depth * 16 / gpus && chunk > 32 * kib) chunk /= 2;
  return chunk;
}

NcclChunking nvls_chunking(const NcclCommunicator& communicator, Collective collective, int channels, double bytes) {
  const NcclLayout& layout = communicator.layout();
  const bool alone = layout.node_count() == 1;
  const int lanes = alone ? 1 : std::min(2, channels);
  const double chunk = (layout.node_count() < 4 ? 128 : 64) * kib * layout.gpus_per_node() * channels / lanes;
  Slicing slicing = equal_chunks(bytes / lanes, chunk, nvls_messages_per_chunk);
  const bool allreduce = collective == Collective::allreduce;
  if (!allreduce) slicing.slice_bytes /= layout.members;
  // In allreduce about half of a channel's threads write to the switch, and half read from it. Only a few work on the
  // head's own part, so that this can't run ahead while the links are idle.
  return {.channels = channels,
          .lanes = lanes,
          .slicing = slicing,
          .messages_per_chunk = nvls_messages_per_chunk,
          .channel_share = (allreduce ? 0.5 : 1) * channels / lanes,
          .share_follows_bytes = allreduce};
}

/// All channels are one lane. Its steps overlap only if the data comes in many more messages than there are steps.
NcclChunking pat_chunking(const NcclLayout& layout, int channels, double bytes) {
  constexpr int messages_per_step = 16;
  const double chunks = std::ceil(bytes / 2 / channels / slot_bytes(Protocol::simple));
  const int slices = static_cast<int>(std::ceil(messages_per_step * pat_steps(layout.members) / chunks));
  return {.channels = channels,
          .slicing = {static_cast<std::int64_t>(chunks), slices, bytes / layout.members / chunks / slices},
          .messages_per_chunk = slices,
          .channel_share = static_cast<double>(channels),
          .threads_in_use = std::min(1.0, bytes / channels / min_channel_bytes(Protocol::simple))};
}

double rounded_up(double bytes, double unit) { return std::ceil(bytes / unit) * unit; }

/// NCCL offers a call as many channels as it can keep all threads busy on. It then deals the data out in whole units,
/// which may leave the last channels without any.
int channels_with_data(const NcclCommunicator& communicator, Collective collective, NcclChoice choice, double bytes) {
  const NcclLibrary& library = communicator.library;
  const auto [algorithm, protocol, all_pairs] = choice;
  const int members = communicator.layout().members;
  const bool ring = algorithm == NcclAlgorithm::ring && !all_pairs;
  const bool narrow = ring && protocol == Protocol::simple && communicator.search.ring.total_gbs() <= 12;
  int threads = communicator.is_rccl() || narrow ? 256 : protocol == Protocol::ll128 ? 640 : 512;
  const double thread_bytes = protocol == Protocol::simple ? 64 : ring && protocol == Protocol::ll ? 8.0 * members : 8;
  int offered = communicator.channels;
  if (algorithm <= NcclAlgorithm::tree) {
    offered = static_cast<int>(std::clamp<double>(bytes / (threads * thread_bytes), 1, offered));
  } else if (uses_nvls(algorithm) && !communicator.forced_channels) {
    offered = std::max(communicator.nvls_channels, 16);
  }
  if (!library.since(2, 20)) return offered;

  const bool by_blocks = size_is_sum_of_blocks(collective);
  const double own = by_blocks ? bytes / members : bytes;
  double share = 0;
  if (library.since(2, 22)) {
    const int traffic = by_blocks ? members : 1 + static_cast<int>(collective == Collective::allreduce);
    const double weight = traffic * (protocol == Protocol::ll && library.since(2, 26) ? 4.0 : 1.0);
    const double least = library.since(2, 29) ? 32 * kib : library.since(2, 23) ? 16 * kib : 512;
    const double cell = rounded_up(least / weight, 16);
    share = rounded_up(std::max(least, own * weight) / (offered * weight), cell);
  } else {
    while (bytes < offered * threads * thread_bytes && threads % 128 == 0) threads /= 2;
    const double unit =
        protocol == Protocol::simple ? 4096 : (protocol == Protocol::ll ? 8 : 15) * std::max(threads, 96);
    share = rounded_up(rounded_up(own / offered, 16), unit);
  }
  return static_cast<int>(std::clamp<double>(std::ceil(own / share), 1, offered));
}

}  // namespace

double payload_share(Protocol protocol) {
  return std::array{0.5, 120.0 / 128, 1.0}[static_cast<std::size_t>(protocol)];
}
double buffer_bytes(Protocol protocol) { return buffer_slots * slot_bytes(protocol); }

NcclChunking chunk_call(const NcclCommunicator& communicator, Collective collective, NcclChoice choice, double bytes) {
  const bool is_tree = choice.algorithm == NcclAlgorithm::tree;
  const NcclLayout& layout = communicator.layout();
  const int channels = channels_with_data(communicator, collective, choice, bytes);
  if (uses_nvls(choice.algorithm)) return nvls_chunking(communicator, collective, channels, bytes);
  if (choice.algorithm == NcclAlgorithm::pat) return pat_chunking(layout, channels, bytes);
  // Simple has one flag for a whole chunk, so a GPU of a tree can pass none of it on before it has all. In the logs
  // of V100 and GH200, short calls fill their tree faster than that.
  const int simple_messages = bytes <= channels * 128 * kib ? 2 : 1;
  const int tree_messages_per_chunk =
      choice.protocol == Protocol::simple ? simple_messages : ll128_tree_messages_per_chunk;
  const double min_bytes = min_channel_bytes(choice.protocol);
  const double share = bytes / channels;
  NcclChunking chunking{.channels = channels, .lanes = channels, .threads_in_use = std::min(1.0, share / min_bytes)};
  if (is_tree) {
    const bool streams = choice.protocol == Protocol::ll || communicator.is_rccl();
    chunking.messages_per_chunk = streams ? stream_messages_per_chunk : tree_messages_per_chunk;
    chunking.slicing =
        equal_chunks(share, tree_chunk_bytes(communicator, choice.protocol, share), chunking.messages_per_chunk);
    // Half of the threads work on the way up, and half on the way down. Three clusters' logs show RCCL's chains at
    // less.
    const bool slow_chain = communicator.is_rccl() && choice.protocol == Protocol::simple && layout.gpus_per_node() > 2;
    chunking.channel_share = slow_chain ? 1.0 / 3 : 0.5;
  } else if (collective == Collective::broadcast || collective == Collective::reduce) {
    chunking.slicing = equal_chunks(share, slot_bytes(choice.protocol), stream_messages_per_chunk);
    chunking.messages_per_chunk = stream_messages_per_chunk;
  } else {
    chunking.slicing = ring_slicing(choice.protocol, share / layout.members);
    // After the sends of a pass, a channel still has to copy the last chunk that it receives. On AMD's GPUs that is
    // quick beside a store to another GPU: a channel has the same rate in a ring of two as in one of sixteen.
    const double sends = bus_factor(collective, layout.members) * layout.members;
    chunking.channel_share = communicator.is_rccl() ? 1 : sends / (sends + 1);
  }
  return chunking;
}

}  // namespace ringside
