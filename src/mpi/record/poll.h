#pragma once

// Tests and probes. One that finds nothing can take as little as 12 ns, so the way around it is kept to thirty
// instructions while the meter skims. All else is in functions that it jumps to.
//
// A poll's wrapper has a body, called as body(call, library, arguments...). That calls the library's function, and ends
// with call.record_poll(). It captures nothing, so that the arguments stay in their registers.

#include <atomic>
#include <cstdint>

#include "mpi/record/wrapper.h"

namespace ringside::record {

/// Takes the place of an Interception while the meter skims. `Quick` polls have few requests.
template <bool Quick>
class SkimmedPoll {
 public:
  static constexpr bool is_quick = Quick;

  template <typename Note>
  [[gnu::always_inline]] int record_poll(int status, bool found, Note note) const {
    if (found) [[unlikely]]
      return record_finding(status, countdown_, note);
    if (!this_thread.meter.end_skimmed_poll(countdown_)) [[unlikely]]
      return restart_batch(status);
    return status;
  }

 private:
  template <typename Note>
  [[gnu::noinline, gnu::cold]] static int record_finding(int status, std::int64_t countdown, Note note) {
    this_thread.inside_mpi = true;
    this_thread.meter.end_skimming(countdown);
    this_thread.meter.leave(status != MPI_SUCCESS || !write_note(*active_recorder, note));
    this_thread.inside_mpi = false;
    return status;
  }
  [[gnu::noinline, gnu::cold]] static int restart_batch(int status) {
    this_thread.meter.restart_batch();
    return status;
  }

  std::int64_t countdown_ = this_thread.meter.begin_skimmed_poll();
};

/// The wrapper of the function `Own`. `Poll` has its name and its body.
template <auto Own, typename Poll, typename = decltype(Own)>
class PollWrapper;
template <auto Own, typename Poll, typename... Arguments>
class PollWrapper<Own, Poll, int (*)(Arguments...)> {
 public:
  [[gnu::always_inline]] static int call(bool has_few_requests, Arguments... arguments) {
    if (!has_few_requests || !this_thread.meter.can_skim()) [[unlikely]]
      return call_slowly(arguments...);
    const SkimmedPoll<true> poll;
    return Poll::body(poll, library.load(std::memory_order_relaxed), arguments...);
  }

 private:
  [[gnu::noinline]] static int call_slowly(Arguments... arguments) {
    if (this_thread.meter.can_skim() || this_thread.meter.next_batch()) {
      const SkimmedPoll<false> poll;
      return Poll::body(poll, library.load(std::memory_order_relaxed), arguments...);
    }
    Interception poll(Interception::Kind::poll);
    return Poll::body(poll, library.load(std::memory_order_relaxed), arguments...);
  }
  /// Stands in for the library's function until the first call, which spares the others a test.
  static int look_up(Arguments... arguments) {
    library = hidden_function<Own>(Poll::name);
    return library.load()(arguments...);
  }

  static inline std::atomic<decltype(Own)> library = look_up;
};

}  // namespace ringside::record

/// Defines MPI_Name and PMPI_Name with the N parameters of the latter, around a lambda as above. `has_few_requests` may
/// look at the arguments a0, a1 and so on.
#define RINGSIDE_POLL(function, count, has_few_requests, lambda)                                                    \
  namespace {                                                                                                       \
  struct function##Poll {                                                                                           \
    static constexpr const char* name = "PMPI_" #function;                                                          \
    static constexpr auto& body = lambda;                                                                           \
  };                                                                                                                \
  }                                                                                                                 \
  extern "C" [[gnu::aligned(64)]] int MPI_##function(RINGSIDE_EACH_##count(RINGSIDE_PARAMETER, function)) {         \
    return PollWrapper<&PMPI_##function, function##Poll>::call(has_few_requests,                                    \
                                                               RINGSIDE_EACH_##count(RINGSIDE_ARGUMENT, function)); \
  }                                                                                                                 \
  RINGSIDE_ALSO_FORTRAN(function)
