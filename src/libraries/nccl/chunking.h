#pragma once

#include "libraries/nccl/tuner.h"
#include "schedules/nccl/pipeline.h"

namespace ringside {

/// How NCCL spreads one call over channels, and cuts each channel's share into chunks.
struct NcclChunking {
  int channels = 1;
  int lanes = 1;
  Slicing slicing;
  /// In trees, NVLS and chains a chunk is simulated as this many messages, which share the cost of its one hand-over.
  /// A GPU can then forward the start of a chunk before it has the end, and the pipeline fills as fast as measured.
  int messages_per_chunk = 1;
  /// The part of a channel's rate that goes to one connection.
  double channel_share = 1;
  /// Whether a connection that carries only a part of each slice gets only that part of this share.
  bool share_follows_bytes = false;
  double threads_in_use = 1;  // from 0 to 1
};

NcclChunking chunk_call(const NcclCommunicator& communicator, Collective collective, NcclChoice choice, double bytes);

/// The part of the bytes on the wire that is data, not flags.
double payload_share(Protocol protocol);
/// The data that one connection can have under way.
double buffer_bytes(Protocol protocol);

}  // namespace ringside
