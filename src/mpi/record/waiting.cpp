// Calls that leave nothing in a trace, but in which a rank can wait for others. MPI spins while it waits, and that CPU
// time is no computing.

#include <sched.h>
#include <unistd.h>

#include <ctime>

#include "mpi/record/wrapper.h"

namespace ringside::record {
namespace {

/// A loop that polls may pause between its calls. What that costs in the kernel is part of its waiting.
template <typename Function, typename... Arguments>
int pause_in(Function* pause, Arguments... arguments) {
  if (this_thread.is_in_any_call() || !this_thread.meter.is_polling()) return pause(arguments...);
  const Interception call(Interception::Kind::blocking_poll);
  return pause(arguments...);
}

}  // namespace

RINGSIDE_WRAP(Buffer_detach, 2, note_nothing)
RINGSIDE_WRAP(Comm_set_info, 2, note_nothing)
RINGSIDE_WRAP(File_delete, 2, note_nothing)
RINGSIDE_WRAP(File_get_position_shared, 2, note_nothing)
RINGSIDE_WRAP(File_set_atomicity, 2, note_nothing)
RINGSIDE_WRAP(File_set_info, 2, note_nothing)
RINGSIDE_WRAP(Lookup_name, 3, note_nothing)
RINGSIDE_WRAP(Open_port, 2, note_nothing)
RINGSIDE_WRAP(Publish_name, 3, note_nothing)
RINGSIDE_WRAP(Unpublish_name, 3, note_nothing)
RINGSIDE_WRAP(Win_attach, 3, note_nothing)
RINGSIDE_WRAP(Win_detach, 2, note_nothing)
RINGSIDE_WRAP(Win_set_info, 2, note_nothing)
RINGSIDE_WRAP_POLL(Win_sync, 1, note_nothing)
RINGSIDE_WRAP_NEWER(poll, Parrived, 3, note_nothing)
RINGSIDE_WRAP_NEWER(call, Pready, 2, note_nothing)
RINGSIDE_WRAP_NEWER(call, Pready_list, 3, note_nothing)
RINGSIDE_WRAP_NEWER(call, Pready_range, 3, note_nothing)
RINGSIDE_WRAP_NEWER(call, Precv_init, 9, note_nothing)
RINGSIDE_WRAP_NEWER(call, Psend_init, 9, note_nothing)
RINGSIDE_WRAP_NEWER(call, Session_finalize, 1, note_nothing)
RINGSIDE_WRAP_NEWER(call, Session_init, 3, note_nothing)
RINGSIDE_WRAP_NEWER(call, Allgather_init, 9, note_nothing)
RINGSIDE_WRAP_NEWER(call, Allgatherv_init, 10, note_nothing)
RINGSIDE_WRAP_NEWER(call, Allreduce_init, 8, note_nothing)
RINGSIDE_WRAP_NEWER(call, Alltoall_init, 9, note_nothing)
RINGSIDE_WRAP_NEWER(call, Alltoallv_init, 11, note_nothing)
RINGSIDE_WRAP_NEWER(call, Alltoallw_init, 11, note_nothing)
RINGSIDE_WRAP_NEWER(call, Barrier_init, 3, note_nothing)
RINGSIDE_WRAP_NEWER(call, Bcast_init, 7, note_nothing)
RINGSIDE_WRAP_NEWER(call, Exscan_init, 8, note_nothing)
RINGSIDE_WRAP_NEWER(call, Gather_init, 10, note_nothing)
RINGSIDE_WRAP_NEWER(call, Gatherv_init, 11, note_nothing)
RINGSIDE_WRAP_NEWER(call, Neighbor_allgather_init, 9, note_nothing)
RINGSIDE_WRAP_NEWER(call, Neighbor_allgatherv_init, 10, note_nothing)
RINGSIDE_WRAP_NEWER(call, Neighbor_alltoall_init, 9, note_nothing)
RINGSIDE_WRAP_NEWER(call, Neighbor_alltoallv_init, 11, note_nothing)
RINGSIDE_WRAP_NEWER(call, Neighbor_alltoallw_init, 11, note_nothing)
RINGSIDE_WRAP_NEWER(call, Reduce_init, 9, note_nothing)
RINGSIDE_WRAP_NEWER(call, Reduce_scatter_init, 8, note_nothing)
RINGSIDE_WRAP_NEWER(call, Reduce_scatter_block_init, 8, note_nothing)
RINGSIDE_WRAP_NEWER(call, Scan_init, 8, note_nothing)
RINGSIDE_WRAP_NEWER(call, Scatter_init, 10, note_nothing)
RINGSIDE_WRAP_NEWER(call, Scatterv_init, 11, note_nothing)

#if MPI_VERSION >= 4
RINGSIDE_WRAP(Buffer_detach_c, 2, note_nothing)
RINGSIDE_WRAP(Allgather_init_c, 9, note_nothing)
RINGSIDE_WRAP(Allgatherv_init_c, 10, note_nothing)
RINGSIDE_WRAP(Allreduce_init_c, 8, note_nothing)
RINGSIDE_WRAP(Alltoall_init_c, 9, note_nothing)
RINGSIDE_WRAP(Alltoallv_init_c, 11, note_nothing)
RINGSIDE_WRAP(Alltoallw_init_c, 11, note_nothing)
RINGSIDE_WRAP(Bcast_init_c, 7, note_nothing)
RINGSIDE_WRAP(Exscan_init_c, 8, note_nothing)
RINGSIDE_WRAP(Gather_init_c, 10, note_nothing)
RINGSIDE_WRAP(Gatherv_init_c, 11, note_nothing)
RINGSIDE_WRAP(Neighbor_allgather_init_c, 9, note_nothing)
RINGSIDE_WRAP(Neighbor_allgatherv_init_c, 10, note_nothing)
RINGSIDE_WRAP(Neighbor_alltoall_init_c, 9, note_nothing)
RINGSIDE_WRAP(Neighbor_alltoallv_init_c, 11, note_nothing)
RINGSIDE_WRAP(Neighbor_alltoallw_init_c, 11, note_nothing)
RINGSIDE_WRAP(Reduce_init_c, 9, note_nothing)
RINGSIDE_WRAP(Reduce_scatter_init_c, 8, note_nothing)
RINGSIDE_WRAP(Reduce_scatter_block_init_c, 8, note_nothing)
RINGSIDE_WRAP(Scan_init_c, 8, note_nothing)
RINGSIDE_WRAP(Scatter_init_c, 10, note_nothing)
RINGSIDE_WRAP(Scatterv_init_c, 11, note_nothing)
#endif

extern "C" {

int sched_yield() noexcept { return pause_in(hidden_function<&sched_yield>("sched_yield")); }

int usleep(useconds_t microseconds) { return pause_in(hidden_function<&usleep>("usleep"), microseconds); }

int nanosleep(const timespec* wanted, timespec* left) {
  return pause_in(hidden_function<&nanosleep>("nanosleep"), wanted, left);
}

}  // extern "C"

}  // namespace ringside::record
