#include "mpi/record/wrapper.h"

namespace ringside::record {
namespace {

/// Every function that makes a communicator gives it through its last parameter.
constexpr auto note_new_communicator = [](Recorder& recorder, std::string_view, auto... arguments) {
  MPI_Comm made = *static_cast<MPI_Comm*>(std::get<sizeof...(arguments) - 1>(std::tuple(arguments...)));
  recorder.add_communicator(made, made);
};

/// The copy can't be asked for its members until the request is complete.
void note_coming_copy(Recorder& recorder, std::string_view, MPI_Comm original, MPI_Comm* copy, MPI_Request*) {
  recorder.add_communicator(*copy, original);
}

[[maybe_unused]] constexpr auto note_coming_copy_with_info = [](Recorder& recorder, std::string_view, auto original,
                                                                auto, auto copy, auto) {
  recorder.add_communicator(*static_cast<MPI_Comm*>(copy), static_cast<MPI_Comm>(original));
};

/// The handle is forgotten beforehand, because another thread may be given it as soon as it is free.
int free_communicator(MPI_Comm* handle, int (*free)(MPI_Comm*)) {
  Interception call;
  call.record(MPI_SUCCESS, [&](Recorder& recorder) { recorder.communicators.erase(*handle); });
  return free(handle);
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
RINGSIDE_WRAP_NEWER(call, Comm_create_from_group, 5, note_new_communicator)
RINGSIDE_WRAP_NEWER(call, Comm_idup_with_info, 4, note_coming_copy_with_info)
RINGSIDE_WRAP_NEWER(call, Intercomm_create_from_groups, 8, note_new_communicator)

extern "C" int MPI_Comm_free(MPI_Comm* handle) { return free_communicator(handle, RINGSIDE_LIBRARY(Comm_free)); }

extern "C" int MPI_Comm_disconnect(MPI_Comm* handle) {
  return free_communicator(handle, RINGSIDE_LIBRARY(Comm_disconnect));
}

RINGSIDE_ALSO_FORTRAN(Comm_disconnect)
RINGSIDE_ALSO_FORTRAN(Comm_free)

}  // namespace ringside::record
