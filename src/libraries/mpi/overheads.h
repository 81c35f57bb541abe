#pragma once

#include "hardware/machine.h"
#include "schedules/schedule.h"

// MPI's rules for sending and receiving. The executor, its folded form and the lower bounds all take them from here.

namespace ringside {

/// Such a send completes as soon as it is posted, since the library buffers the data.
inline bool is_buffered(const Messaging& model, double bytes) { return bytes < model.detached_below_bytes; }

/// Such a message leaves before its receive is posted. Others wait for it: a rendezvous.
inline bool is_eager(const Messaging& model, double bytes) { return bytes < model.eager_below_bytes; }

/// The sender's processor time before a send.
inline double send_overhead_seconds(const Messaging& model, double bytes, bool blocking) {
  if (!blocking) return model.isend_overhead_seconds(bytes);
  return is_buffered(model, bytes) ? model.send_overhead_seconds(bytes) : 0;
}

/// The receiver's processor time once a message has arrived.
inline double receive_overhead_seconds(const Messaging& model, double bytes) {
  return is_buffered(model, bytes) ? model.receive_overhead_seconds(bytes) : 0;
}

/// The factor on these overheads at an endpoint. A switch runs no software, and so pays none of them.
inline double overhead_factor(const Machine& machine, EndpointId endpoint) {
  return endpoint < machine.hosts.size() ? machine.hosts[endpoint].slowdown : 0;
}

/// The time to reduce received data into one's own. A switch does it at line rate.
inline double reduction_seconds(const Machine& machine, EndpointId endpoint, double bytes) {
  if (endpoint >= machine.hosts.size()) return 0;
  return bytes / machine.hosts[endpoint].add_bytes_per_second * machine.hosts[endpoint].slowdown;
}

/// The least time of a call that reduces. Lanes add side by side, but together no faster than the host can, and with
/// the work shared out evenly each member adds all but its own part of the vector.
inline double min_reduction_seconds(const Machine& machine, EndpointId endpoint, const Call& call) {
  using enum Collective;
  if (call.collective != allreduce && call.collective != reduce && call.collective != reduce_scatter) return 0;
  const double part_bytes = call.collective == reduce_scatter ? call.bytes() : call.bytes() / call.members;
  return reduction_seconds(machine, endpoint, part_bytes * (call.members - 1));
}

}  // namespace ringside
