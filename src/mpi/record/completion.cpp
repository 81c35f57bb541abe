#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>

#include "mpi/record/poll.h"

namespace ringside::record {
namespace {

/// The oldest request with a handle.
auto find_request(Recorder& recorder, MPI_Request handle) {
  const auto found = recorder.requests.lower_bound(handle);
  return found != recorder.requests.end() && found->first == handle ? found : recorder.requests.end();
}

void describe_completed(const ActiveRequest& request, const MPI_Status& status, Values& values) {
  int cancelled = 0;
  if (request.cancelling) PMPI_Test_cancelled(&status, &cancelled);
  if (cancelled != 0 || !request.receiving_on) {
    values.insert(values.end(), {request.number, 0, 0, cancelled != 0 ? journal::cancelled : journal::as_posted});
  } else {
    values.insert(values.end(), {request.number, request.receiving_on->world_rank(status.MPI_SOURCE), status.MPI_TAG,
                                 received_bytes(status)});
  }
}

/// `count` requests have completed: those in `indices`, or without it the first ones.
void note_completed(Recorder& recorder, const MPI_Request* handles, const MPI_Status* statuses, int count,
                    const int* indices = nullptr) {
  Values values;
  for (int i = 0; i < count; ++i) {
    const auto found = find_request(recorder, handles[indices == nullptr ? i : indices[i]]);
    if (found == recorder.requests.end()) continue;
    if (found->second.number != 0) describe_completed(found->second, statuses[i], values);
    recorder.requests.erase(found);
  }
  if (!values.empty()) recorder.write({.kind = journal::Kind::completion}, values);
}

/// Has the compiler lay out the other case without a jump.
[[gnu::always_inline]] inline bool seldom(bool condition) {
  return __builtin_expect(static_cast<long>(condition), 0) != 0;
}

constexpr int few_requests = 256;
constexpr bool are_few(int requests) { return requests > 0 && requests <= few_requests; }

/// Room for values that are left uninitialised, on the stack unless they are many. A quick poll never has many.
template <typename Value, bool Quick>
class Scratch {
 public:
  explicit Scratch(int count) {
    if constexpr (!Quick) many_.reset(count > few_requests ? new Value[count] : nullptr);
  }

  Value* data() {
    if constexpr (!Quick) return many_ ? many_.get() : few_.data();
    return few_.data();
  }

 private:
  struct None {};

  std::array<Value, few_requests> few_;
  std::conditional_t<Quick, None, std::unique_ptr<Value[]>> many_;
};

/// One call that waits for requests or tests them. It keeps their handles, which MPI clears, and their statuses, which
/// say what a receive with wildcards got.
template <bool Quick = false>
class Completion {
 public:
  [[gnu::always_inline]] Completion(int count, const MPI_Request* handles, MPI_Status* wanted, bool ignored)
      : own_statuses_(ignored ? count : 0), statuses_(ignored ? own_statuses_.data() : wanted), handles_(count) {
    // A few moves that overlap are quicker than a call of memcpy.
    constexpr std::ptrdiff_t block = 4;
    MPI_Request* const copies = handles_.data();
    if (count >= block) [[likely]] {
      const auto copy_block = [&](std::ptrdiff_t at) {
        std::memcpy(static_cast<void*>(copies + at), static_cast<const void*>(handles + at),
                    sizeof(MPI_Request[block]));
      };
      for (std::ptrdiff_t at = count - block; seldom(at > 0); at -= block) copy_block(at);
      copy_block(0);
    } else if (count > 0) {
      copies[0] = handles[0];
      copies[count / 2] = handles[count / 2];
      copies[count - 1] = handles[count - 1];
    }
  }

  MPI_Status* statuses() const { return statuses_; }
  void note(Recorder& recorder, int count, const int* indices = nullptr) {
    note_completed(recorder, handles_.data(), statuses_, count, indices);
  }

 private:
  Scratch<MPI_Status, Quick> own_statuses_;
  MPI_Status* statuses_;
  Scratch<MPI_Request, Quick> handles_;
};

/// MPI_UNDEFINED, as an index or a count, says that no request was active.
int unless_undefined(int answer, int count) { return answer == MPI_UNDEFINED ? 0 : count; }

constexpr auto test_one = [](auto& call, auto library, MPI_Request* request, int* found,
                             MPI_Status* wanted) __attribute__((always_inline)) {
  // In one struct, these take no register across the call.
  struct {
    MPI_Request handle;
    MPI_Status* status;
    MPI_Status own_status;
  } kept;
  kept.handle = *request;
  kept.status = wanted == MPI_STATUS_IGNORE ? &kept.own_status : wanted;
  const int result = library(request, found, kept.status);
  return call.record_poll(result, seldom(*found != 0) && kept.handle != MPI_REQUEST_NULL,
                          [&kept](Recorder& recorder) { note_completed(recorder, &kept.handle, kept.status, 1); });
};

constexpr auto test_all = []<typename Call>(Call& call, auto library, int count, MPI_Request* requests, int* found,
                                            MPI_Status* statuses) __attribute__((always_inline)) {
  Completion<Call::is_quick> done(count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
  const int result = library(count, requests, found, done.statuses());
  return call.record_poll(result, *found != 0, [&done, count](Recorder& recorder) { done.note(recorder, count); });
};

constexpr auto test_any = []<typename Call>(Call& call, auto library, int count, MPI_Request* requests, int* index,
                                            int* found, MPI_Status* status) __attribute__((always_inline)) {
  Completion<Call::is_quick> done(count, requests, status, status == MPI_STATUS_IGNORE);
  const int result = library(count, requests, index, found, done.statuses());
  return call.record_poll(result, seldom(*found != 0) && *index != MPI_UNDEFINED,
                          [&done, index](Recorder& recorder) { done.note(recorder, 1, index); });
};

constexpr auto test_some = []<typename Call>(Call& call, auto library, int count, MPI_Request* requests, int* some,
                                             int* indices, MPI_Status* statuses) __attribute__((always_inline)) {
  Completion<Call::is_quick> done(count, requests, statuses, statuses == MPI_STATUSES_IGNORE);
  const int result = library(count, requests, some, indices, done.statuses());
  return call.record_poll(result, unless_undefined(*some, *some) > 0,
                          [&done, some, indices](Recorder& recorder) { done.note(recorder, *some, indices); });
};

/// It leaves the request active, so the wait or test that frees it is what gets recorded.
constexpr auto get_status = [](auto& call, auto library, MPI_Request request, int* found, MPI_Status* status)
                                __attribute__((always_inline)) {
                                  const int result = library(request, found, status);
                                  return call.record_poll(result, *found != 0, note_nothing);
                                };

}  // namespace

RINGSIDE_POLL(Test, 3, true, test_one)
RINGSIDE_POLL(Testall, 4, are_few(a0), test_all)
RINGSIDE_POLL(Testany, 5, are_few(a0), test_any)
RINGSIDE_POLL(Testsome, 5, are_few(a0), test_some)
RINGSIDE_POLL(Request_get_status, 3, true, get_status)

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
RINGSIDE_ALSO_FORTRAN(Cancel)
RINGSIDE_ALSO_FORTRAN(Request_free)

}  // namespace ringside::record
