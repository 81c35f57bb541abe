#include <array>
#include <memory>

#include "mpi/record/wrapper.h"

namespace ringside::record {
namespace {

/// The oldest request with a handle.
auto find_request(Recorder& recorder, MPI_Request handle) {
  const auto found = recorder.requests.lower_bound(handle);
  return found != recorder.requests.end() && found->first == handle ? found : recorder.requests.end();
}

/// Room for values that are left uninitialised, on the stack unless they are many: a poll can't afford more.
template <typename Value>
class Scratch {
 public:
  explicit Scratch(int count) : many_(count > few ? new Value[count] : nullptr) {}

  Value* data() { return many_ ? many_.get() : few_.data(); }

 private:
  static constexpr int few = 64;

  std::array<Value, few> few_;
  std::unique_ptr<Value[]> many_;
};

/// One call that waits for requests or tests them. It keeps their handles, which MPI clears, and their statuses, which
/// say what a receive with wildcards got.
class Completion {
 public:
  [[gnu::always_inline]] Completion(int count, const MPI_Request* handles, MPI_Status* wanted, bool ignored)
      : handles_(count), own_statuses_(ignored ? count : 0), statuses_(ignored ? own_statuses_.data() : wanted) {
    // Volatile, or the loop would become a call of memmove, which takes longer for a few handles.
    volatile MPI_Request* copies = handles_.data();
    for (int i = 0; i < count; ++i) copies[i] = handles[i];
  }

  MPI_Status* statuses() const { return statuses_; }

  /// `count` requests have completed: those in `indices`, or without it all.
  void note(Recorder& recorder, int count, const int* indices = nullptr) {
    Values values;
    for (int i = 0; i < count; ++i) {
      const auto found = find_request(recorder, handles_.data()[indices == nullptr ? i : indices[i]]);
      if (found == recorder.requests.end()) continue;
      if (found->second.number != 0) describe(found->second, statuses_[i], values);
      recorder.requests.erase(found);
    }
    if (!values.empty()) recorder.write({.kind = journal::Kind::completion}, values);
  }

 private:
  static void describe(const ActiveRequest& request, const MPI_Status& status, Values& values) {
    int cancelled = 0;
    if (request.cancelling) PMPI_Test_cancelled(&status, &cancelled);
    if (cancelled != 0 || !request.receiving_on) {
      values.insert(values.end(), {request.number, 0, 0, cancelled != 0 ? journal::cancelled : journal::as_posted});
    } else {
      values.insert(values.end(), {request.number, request.receiving_on->world_rank(status.MPI_SOURCE), status.MPI_TAG,
                                   received_bytes(status)});
    }
  }

  Scratch<MPI_Request> handles_;
  Scratch<MPI_Status> own_statuses_;
  MPI_Status* statuses_;
};

/// MPI_UNDEFINED, as an index or a count, says that no request was active.
int unless_undefined(int answer, int count) { return answer == MPI_UNDEFINED ? 0 : count; }

}  // namespace

extern "C" {

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  Interception call;
  Completion done(1, request, status, status == MPI_STATUS_IGNORE);
  return call.record(RINGSIDE_LIBRARY(Wait)(request, done.statuses()),
                     [&](Recorder& recorder) { done.note(recorder, 1); });
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  Interception call;
  Completion done(count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
  return call.record(RINGSIDE_LIBRARY(Waitall)(count, requests, done.statuses()),
                     [&](Recorder& recorder) { done.note(recorder, count); });
}

int MPI_Waitany(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  Interception call;
  Completion done(count, requests, status, status == MPI_STATUS_IGNORE);
  return call.record(RINGSIDE_LIBRARY(Waitany)(count, requests, index, done.statuses()),
                     [&](Recorder& recorder) { done.note(recorder, unless_undefined(*index, 1), index); });
}

int MPI_Waitsome(int count, MPI_Request* requests, int* some, int* indices, MPI_Status* statuses) {
  Interception call;
  Completion done(count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
  return call.record(RINGSIDE_LIBRARY(Waitsome)(count, requests, some, indices, done.statuses()),
                     [&](Recorder& recorder) { done.note(recorder, unless_undefined(*some, *some), indices); });
}

int MPI_Test(MPI_Request* request, int* found, MPI_Status* wanted) {
  return intercept_poll([=](auto& call) __attribute__((always_inline)) {
    MPI_Request handle = *request;
    StatusOf status(wanted);
    const int result = RINGSIDE_LIBRARY(Test)(request, found, status.get());
    return call.record_poll(
        result, *found != 0 && handle != MPI_REQUEST_NULL,
        [handle, got = status.get()](Recorder& recorder) { Completion(1, &handle, got, false).note(recorder, 1); });
  });
}

int MPI_Testall(int count, MPI_Request* requests, int* found, MPI_Status* statuses) {
  return intercept_poll([=](auto& call) __attribute__((always_inline)) {
    Completion done(count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
    const int result = RINGSIDE_LIBRARY(Testall)(count, requests, found, done.statuses());
    return call.record_poll(result, *found != 0, [&](Recorder& recorder) { done.note(recorder, count); });
  });
}

int MPI_Testany(int count, MPI_Request* requests, int* index, int* found, MPI_Status* status) {
  return intercept_poll([=](auto& call) __attribute__((always_inline)) {
    Completion done(count, requests, status, status == MPI_STATUS_IGNORE);
    const int result = RINGSIDE_LIBRARY(Testany)(count, requests, index, found, done.statuses());
    return call.record_poll(result, *found != 0 && *index != MPI_UNDEFINED,
                            [&](Recorder& recorder) { done.note(recorder, 1, index); });
  });
}

int MPI_Testsome(int count, MPI_Request* requests, int* some, int* indices, MPI_Status* statuses) {
  return intercept_poll([=](auto& call) __attribute__((always_inline)) {
    Completion done(count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
    const int result = RINGSIDE_LIBRARY(Testsome)(count, requests, some, indices, done.statuses());
    return call.record_poll(result, unless_undefined(*some, *some) > 0,
                            [&](Recorder& recorder) { done.note(recorder, *some, indices); });
  });
}

/// It leaves the request active, so the wait or test that frees it is what gets recorded.
int MPI_Request_get_status(MPI_Request request, int* found, MPI_Status* status) {
  return intercept_poll([=](auto& call) __attribute__((always_inline)) {
    const int result = RINGSIDE_LIBRARY(Request_get_status)(request, found, status);
    return call.record_poll(result, *found != 0, note_nothing);
  });
}

int MPI_Cancel(MPI_Request* request) {
  Interception call;
  return call.record(RINGSIDE_LIBRARY(Cancel)(request), [&](Recorder& recorder) {
    const auto found = find_request(recorder, *request);
    if (found != recorder.requests.end()) found->second.cancelling = true;
  });
}

int MPI_Request_free(MPI_Request* request) {
  Interception call;
  call.record(MPI_SUCCESS, [&](Recorder& recorder) {
    recorder.persistent.erase(*request);
    const auto found = find_request(recorder, *request);
    if (found == recorder.requests.end()) return;
    // Nobody will learn whether the cancellation worked; on a receive it nearly always does.
    if (found->second.cancelling && found->second.receiving_on) {
      recorder.write({.kind = journal::Kind::completion}, Values{found->second.number, 0, 0, journal::cancelled});
    }
    recorder.requests.erase(found);
  });
  return RINGSIDE_LIBRARY(Request_free)(request);
}

}  // extern "C"

RINGSIDE_ALSO_FORTRAN(Wait)
RINGSIDE_ALSO_FORTRAN(Waitall)
RINGSIDE_ALSO_FORTRAN(Waitany)
RINGSIDE_ALSO_FORTRAN(Waitsome)
RINGSIDE_ALSO_FORTRAN(Test)
RINGSIDE_ALSO_FORTRAN(Testall)
RINGSIDE_ALSO_FORTRAN(Testany)
RINGSIDE_ALSO_FORTRAN(Testsome)
RINGSIDE_ALSO_FORTRAN(Request_get_status)
RINGSIDE_ALSO_FORTRAN(Cancel)
RINGSIDE_ALSO_FORTRAN(Request_free)

}  // namespace ringside::record
