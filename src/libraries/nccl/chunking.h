#pragma once

#include "libraries/nccl/tuner.h"
#include "schedules/nccl/pipeline.h"

namespace ringside {

/// How NCCL spreads one call over channels, and cuts each channel's share into chunks.
struct NcclCut {
  int channels = 1;
  int lanes = 1;
  Slicing slicing;
  /// The messages among which one hand-over between GPUs is divided. A chain's first chunk runs ahead of the pace that
  /// shared links allow the rest, and this makes up for it.
  int messages_per_handover = 1;
  /// The part of a channel's rate that goes to one connection.
  double channel_share = 1;
  double threads_in_use = 1;  // from 0 to 1
};

NcclCut cut_call(const NcclCommunicator& communicator, Collective collective, NcclChoice choice, double bytes);

/// The part of the bytes on the wire that is data, not flags.
double payload_share(Protocol protocol);
/// The data that one connection can have under way.
double buffer_bytes(Protocol protocol);

}  // namespace ringside
