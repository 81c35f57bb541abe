#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "core/collective.h"

namespace ringside {

/// A value that depends on a message's size: constant + per_byte x bytes, piece by piece.
struct BySize {
  struct Piece {
    double above_bytes = 0;  // the piece holds for sizes strictly above this
    double constant = 0;
    double per_byte = 0;
  };
  double lowest = 0;  // the constant up to the first piece
  double lowest_per_byte = 0;
  std::vector<Piece> pieces;  // ascending

  double operator()(double bytes) const {
    for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
      if (bytes > piece->above_bytes) return piece->constant + piece->per_byte * bytes;
    }
    return lowest + lowest_per_byte * bytes;
  }
};

/// What a machine's MPI library and transport add to the bare links. The defaults add nothing.
/// SimGrid's options are named beside the fields that they set.
struct Messaging {
  // One transfer.
  double envelope_bytes = 0;
  BySize latency_factor{.lowest = 1};                                      // smpi/lat-factor
  BySize bandwidth_factor{.lowest = 1};                                    // smpi/bw-factor
  BySize extra_latency_seconds;                                            // such as a rendezvous handshake
  double flow_bytes_per_second = std::numeric_limits<double>::infinity();  // the most that one message can reach
  double window_bytes = 0;                                                 // network/TCP-gamma; 0 for no limit
  bool favour_short_routes = false;  // shares are inversely proportional to the round-trip time, as with TCP
  double queue_bytes = 0;            // network/weight-S: what each link adds to that round trip
  double reverse_share = 0;          // network/crosstraffic: the acknowledgements' load on the way back

  // Sends and receives.
  double detached_below_bytes = 0;   // smpi/send-is-detached-thresh: such a send completes at once
  double eager_below_bytes = 0;      // smpi/async-small-thresh: such a transfer doesn't wait for its receive
  BySize send_overhead_seconds;      // smpi/os: before a blocking, detached send
  BySize isend_overhead_seconds;     // smpi/ois: before any non-blocking send
  BySize receive_overhead_seconds;   // smpi/or: after receiving a detached message
  double call_overhead_seconds = 0;  // once per collective
  double test_seconds = 0;           // smpi/test
  double probe_seconds = 0;          // smpi/iprobe
  bool barrier_at_end = false;       // smpi/finalization-barrier
  bool skips_computing = false;      // smpi/simulate-computation, when off: a trace's compute lines take no time

  double event_window_seconds = 0;  // surf/precision: events closer than this happen together

  /// The algorithm that replay uses for a collective, by name (smpi/allreduce and so on); else the default.
  std::map<Collective, std::string> algorithms;
};

}  // namespace ringside
