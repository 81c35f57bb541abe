#include <array>

#include "mpi/record/poll.h"

namespace ringside::record {
namespace {

using journal::Kind;

template <Kind Mode>
constexpr auto note_posting = [](Recorder& recorder, std::string_view name, const void*, MPI_Count count,
                                 MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request = nullptr) {
  recorder.post({Mode, recorder.communicator(comm, name), peer, tag, bytes_of(count, type)}, request);
};

template <Kind Mode>
constexpr auto note_persistent = [](Recorder& recorder, std::string_view name, const void*, MPI_Count count,
                                    MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request* request) {
  recorder.persistent[*request] = {Mode, recorder.communicator(comm, name), peer, tag, bytes_of(count, type)};
};

void note_start(Recorder& recorder, std::string_view name, MPI_Request* request) {
  if (const auto found = recorder.persistent.find(*request); found != recorder.persistent.end()) {
    recorder.post(found->second, request);
  } else {
    ++recorder.unrecorded[name];
  }
}

void note_starts(Recorder& recorder, std::string_view name, int count, MPI_Request* requests) {
  for (int i = 0; i < count; ++i) note_start(recorder, name, requests + i);
}

Posting as_received(std::shared_ptr<const Communicator> communicator, const MPI_Status& status) {
  // MPICH leaves the rest of such a status undefined.
  if (status.MPI_SOURCE == MPI_PROC_NULL) return {};
  return {Kind::receive, std::move(communicator), status.MPI_SOURCE, status.MPI_TAG, received_bytes(status)};
}

/// A receive and a send that are posted together, and then both waited for.
void note_exchange(Recorder& recorder, const Posting& send, const Posting& receive) {
  Values completed;
  for (const Posting* posting : {&receive, &send}) {
    const MPI_Request stand_in = MPI_REQUEST_NULL;
    recorder.post(*posting, &stand_in);
    const std::int64_t number = recorder.requests.extract(stand_in).mapped().number;
    if (number != 0) completed.insert(completed.end(), {number, 0, 0, journal::as_posted});
  }
  if (!completed.empty()) recorder.write({.kind = Kind::completion}, completed);
}

void note_probe(Recorder& recorder, std::string_view name, MPI_Comm comm, const MPI_Status& status,
                const MPI_Message* message = nullptr) {
  const std::shared_ptr<const Communicator> communicator = recorder.communicator(comm, name);
  if (!communicator || status.MPI_SOURCE == MPI_PROC_NULL) return;
  const std::array<std::int64_t, 2> values = {communicator->world_rank(status.MPI_SOURCE), status.MPI_TAG};
  recorder.write({.communicator = communicator->number, .kind = Kind::probe}, values);
  if (message != nullptr) recorder.matched_messages[*message] = as_received(communicator, status);
}

void note_matched_receive(Recorder& recorder, MPI_Message message, const MPI_Request* request) {
  const auto matched = recorder.matched_messages.extract(message);
  recorder.post(matched ? matched.mapped() : Posting{}, request);
}

constexpr auto poll_for_message = [](auto& call, auto library, int source, int tag, MPI_Comm comm, int* found,
                                     MPI_Status* wanted) __attribute__((always_inline)) {
  StatusOf status(wanted);
  const int result = library(source, tag, comm, found, status.get());
  return call.record_poll(result, *found != 0, [comm, &status](Recorder& recorder) {
    note_probe(recorder, "MPI_Iprobe", comm, *status.get());
  });
};

constexpr auto poll_for_match = [](auto& call, auto library, int source, int tag, MPI_Comm comm, int* found,
                                   MPI_Message* message, MPI_Status* wanted) __attribute__((always_inline)) {
  StatusOf status(wanted);
  const int result = library(source, tag, comm, found, message, status.get());
  return call.record_poll(result, *found != 0, [comm, message, &status](Recorder& recorder) {
    note_probe(recorder, "MPI_Improbe", comm, *status.get(), message);
  });
};

}  // namespace

RINGSIDE_WRAP(Send, 6, note_posting<Kind::send>)
RINGSIDE_WRAP(Rsend, 6, note_posting<Kind::send>)
RINGSIDE_WRAP(Ssend, 6, note_posting<Kind::ssend>)
RINGSIDE_WRAP(Bsend, 6, note_posting<Kind::bsend>)
RINGSIDE_WRAP(Isend, 7, note_posting<Kind::send>)
RINGSIDE_WRAP(Irsend, 7, note_posting<Kind::send>)
RINGSIDE_WRAP(Issend, 7, note_posting<Kind::ssend>)
RINGSIDE_WRAP(Ibsend, 7, note_posting<Kind::bsend>)
RINGSIDE_WRAP(Irecv, 7, note_posting<Kind::receive>)
RINGSIDE_WRAP(Send_init, 7, note_persistent<Kind::send>)
RINGSIDE_WRAP(Rsend_init, 7, note_persistent<Kind::send>)
RINGSIDE_WRAP(Ssend_init, 7, note_persistent<Kind::ssend>)
RINGSIDE_WRAP(Bsend_init, 7, note_persistent<Kind::bsend>)
RINGSIDE_WRAP(Recv_init, 7, note_persistent<Kind::receive>)
RINGSIDE_WRAP(Start, 1, note_start)
RINGSIDE_WRAP(Startall, 2, note_starts)
RINGSIDE_POLL(Iprobe, 5, true, poll_for_message)
RINGSIDE_POLL(Improbe, 6, true, poll_for_match)

extern "C" {

int MPI_Recv(void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status* wanted) {
  Interception call;
  StatusOf status(wanted);
  return call.record(RINGSIDE_LIBRARY(Recv)(buffer, count, type, source, tag, comm, status.get()),
                     [&](Recorder& recorder) {
                       recorder.post(as_received(recorder.communicator(comm, "MPI_Recv"), *status.get()), nullptr);
                     });
}

int MPI_Sendrecv(const void* out, int count, MPI_Datatype type, int destination, int tag, void* in, int in_count,
                 MPI_Datatype in_type, int source, int in_tag, MPI_Comm comm, MPI_Status* wanted) {
  Interception call;
  StatusOf status(wanted);
  const int result = RINGSIDE_LIBRARY(Sendrecv)(out, count, type, destination, tag, in, in_count, in_type, source,
                                                in_tag, comm, status.get());
  return call.record(result, [&](Recorder& recorder) {
    const auto on = recorder.communicator(comm, "MPI_Sendrecv");
    note_exchange(recorder, {Kind::send, on, destination, tag, bytes_of(count, type)}, as_received(on, *status.get()));
  });
}

int MPI_Sendrecv_replace(void* buffer, int count, MPI_Datatype type, int destination, int tag, int source, int in_tag,
                         MPI_Comm comm, MPI_Status* wanted) {
  Interception call;
  StatusOf status(wanted);
  const int result =
      RINGSIDE_LIBRARY(Sendrecv_replace)(buffer, count, type, destination, tag, source, in_tag, comm, status.get());
  return call.record(result, [&](Recorder& recorder) {
    const auto on = recorder.communicator(comm, "MPI_Sendrecv_replace");
    note_exchange(recorder, {Kind::send, on, destination, tag, bytes_of(count, type)}, as_received(on, *status.get()));
  });
}

int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status* wanted) {
  Interception call;
  StatusOf status(wanted);
  return call.record(RINGSIDE_LIBRARY(Probe)(source, tag, comm, status.get()),
                     [&](Recorder& recorder) { note_probe(recorder, "MPI_Probe", comm, *status.get()); });
}

int MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* wanted) {
  Interception call;
  StatusOf status(wanted);
  return call.record(RINGSIDE_LIBRARY(Mprobe)(source, tag, comm, message, status.get()),
                     [&](Recorder& recorder) { note_probe(recorder, "MPI_Mprobe", comm, *status.get(), message); });
}

int MPI_Mrecv(void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Status* status) {
  Interception call;
  MPI_Message matched = *message;
  return call.record(RINGSIDE_LIBRARY(Mrecv)(buffer, count, type, message, status),
                     [&](Recorder& recorder) { note_matched_receive(recorder, matched, nullptr); });
}

int MPI_Imrecv(void* buffer, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
  Interception call;
  MPI_Message matched = *message;
  return call.record(RINGSIDE_LIBRARY(Imrecv)(buffer, count, type, message, request),
                     [&](Recorder& recorder) { note_matched_receive(recorder, matched, request); });
}

}  // extern "C"

RINGSIDE_ALSO_FORTRAN(Recv)
RINGSIDE_ALSO_FORTRAN(Sendrecv)
RINGSIDE_ALSO_FORTRAN(Sendrecv_replace)
RINGSIDE_ALSO_FORTRAN(Probe)
RINGSIDE_ALSO_FORTRAN(Mprobe)
RINGSIDE_ALSO_FORTRAN(Mrecv)
RINGSIDE_ALSO_FORTRAN(Imrecv)

}  // namespace ringside::record
