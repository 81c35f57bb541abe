#include "mpi/record/wrapper.h"

namespace ringside::record {
namespace {

/// Every function that makes a communicator gives it through its last parameter.
constexpr auto note_new_communicator = [](Recorder& recorder, std::string_view, auto... arguments) {
  MPI_Comm made = *std::get<sizeof...(arguments) - 1>(std::tuple(arguments...));
  recorder.add_communicator(made, made);
};

/// The copy can't be asked for its members until the request is complete.
void note_coming_copy(Recorder& recorder, std::string_view, MPI_Comm original, MPI_Comm* copy, MPI_Request*) {
  recorder.add_communicator(*copy, original);
}

}  // namespace

RINGSIDE_WRAP(Cart_create, 6, note_new_communicator)
RINGSIDE_WRAP(Cart_sub, 3, note_new_communicator)
RINGSIDE_WRAP(Comm_create, 3, note_new_communicator)
RINGSIDE_WRAP(Comm_create_group, 4, note_new_communicator)
RINGSIDE_WRAP(Comm_dup, 2, note_new_communicator)
RINGSIDE_WRAP(Comm_dup_with_info, 3, note_new_communicator)
RINGSIDE_WRAP(Comm_idup, 3, note_coming_copy)
RINGSIDE_WRAP(Comm_split, 4, note_new_communicator)
RINGSIDE_WRAP(Comm_split_type, 5, note_new_communicator)
RINGSIDE_WRAP(Dist_graph_create, 9, note_new_communicator)
RINGSIDE_WRAP(Dist_graph_create_adjacent, 10, note_new_communicator)
RINGSIDE_WRAP(Graph_create, 6, note_new_communicator)
RINGSIDE_WRAP(Intercomm_create, 6, note_new_communicator)
RINGSIDE_WRAP(Intercomm_merge, 3, note_new_communicator)

extern "C" int MPI_Comm_free(MPI_Comm* handle) {
  Interception call;
  // Beforehand, because another thread may be given the handle as soon as it is free.
  call.record(MPI_SUCCESS, [&](Recorder& recorder) { recorder.communicators.erase(*handle); });
  return PMPI_Comm_free(handle);
}

}  // namespace ringside::record
