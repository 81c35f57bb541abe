#pragma once

#include <dlfcn.h>

#include <atomic>
#include <tuple>

#include "mpi/record/recorder.h"

// Fortran's bindings convert their arguments and then call the C function: by its name PMPI_Name under Open MPI, and by
// either name under MPICH. So the recorder defines both names, which records mpif.h, mpi and mpi_f08 with any compiler,
// and finds the library's own function through the dynamic linker.
//
// RINGSIDE_WRAP(Name, N, handler) defines them with the N parameters of PMPI_Name, whose types differ between
// libraries. It calls the library and then, if the call is to be recorded, handler(recorder, "MPI_Name", arguments...).

namespace ringside::record {

template <typename Function>
struct Signature;
template <typename... Parameters>
struct Signature<int(Parameters...)> {
  template <std::size_t Index>
  using Parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;
};

/// The definition of `Own` that the recorder's hides. It is null if the library is too old to have one.
template <auto Own>
[[gnu::always_inline]] inline decltype(Own) hidden_function(const char* name) {
  static std::atomic<void*> known = nullptr;
  void* found = known.load(std::memory_order_relaxed);
  if (found == nullptr) known.store(found = dlsym(RTLD_NEXT, name), std::memory_order_relaxed);
  return reinterpret_cast<decltype(Own)>(found);
}

constexpr auto note_nothing = [](auto&&...) {};

}  // namespace ringside::record

#define RINGSIDE_LIBRARY(name) (hidden_function<&PMPI_##name>("PMPI_" #name))
/// After the definition of MPI_Name.
#define RINGSIDE_ALSO_FORTRAN(name) extern "C" [[gnu::alias("MPI_" #name)]] decltype(MPI_##name) PMPI_##name;

#define RINGSIDE_PARAMETER(name, i) Signature<decltype(PMPI_##name)>::Parameter<i> a##i
#define RINGSIDE_ARGUMENT(name, i) a##i
#define RINGSIDE_EACH_1(each, name) each(name, 0)
#define RINGSIDE_EACH_2(each, name) RINGSIDE_EACH_1(each, name), each(name, 1)
#define RINGSIDE_EACH_3(each, name) RINGSIDE_EACH_2(each, name), each(name, 2)
#define RINGSIDE_EACH_4(each, name) RINGSIDE_EACH_3(each, name), each(name, 3)
#define RINGSIDE_EACH_5(each, name) RINGSIDE_EACH_4(each, name), each(name, 4)
#define RINGSIDE_EACH_6(each, name) RINGSIDE_EACH_5(each, name), each(name, 5)
#define RINGSIDE_EACH_7(each, name) RINGSIDE_EACH_6(each, name), each(name, 6)
#define RINGSIDE_EACH_8(each, name) RINGSIDE_EACH_7(each, name), each(name, 7)
#define RINGSIDE_EACH_9(each, name) RINGSIDE_EACH_8(each, name), each(name, 8)
#define RINGSIDE_EACH_10(each, name) RINGSIDE_EACH_9(each, name), each(name, 9)
#define RINGSIDE_EACH_11(each, name) RINGSIDE_EACH_10(each, name), each(name, 10)
#define RINGSIDE_EACH_12(each, name) RINGSIDE_EACH_11(each, name), each(name, 11)
#define RINGSIDE_EACH_13(each, name) RINGSIDE_EACH_12(each, name), each(name, 12)

#define RINGSIDE_WRAP_AS(kind, name, count, handler)                                               \
  extern "C" int MPI_##name(RINGSIDE_EACH_##count(RINGSIDE_PARAMETER, name)) {                     \
    const auto library = RINGSIDE_LIBRARY(name);                                                   \
    if (library == nullptr) return MPI_ERR_UNSUPPORTED_OPERATION;                                  \
    Interception call(Interception::Kind::kind);                                                   \
    return call.record(library(RINGSIDE_EACH_##count(RINGSIDE_ARGUMENT, name)), [&](Recorder& r) { \
      (handler)(r, "MPI_" #name, RINGSIDE_EACH_##count(RINGSIDE_ARGUMENT, name));                  \
    });                                                                                            \
  }                                                                                                \
  RINGSIDE_ALSO_FORTRAN(name)
#define RINGSIDE_WRAP(name, count, handler) RINGSIDE_WRAP_AS(call, name, count, handler)
/// For a call that a program may repeat while it waits.
#define RINGSIDE_WRAP_POLL(name, count, handler) RINGSIDE_WRAP_AS(blocking_poll, name, count, handler)

// RINGSIDE_WRAP_NEWER is for MPI 4's functions that Open MPI 5 has too. What is built with Open MPI 4 runs with 5, but
// its header lacks them. Their arguments are all integers or pointers, and so can be passed on as words.
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#define RINGSIDE_WORD(name, i) void*
#define RINGSIDE_WRAP_NEWER(kind, name, count, handler)                   \
  extern "C" int PMPI_##name(RINGSIDE_EACH_##count(RINGSIDE_WORD, name)); \
  RINGSIDE_WRAP_AS(kind, name, count, handler)
#elif defined(OPEN_MPI) || MPI_VERSION >= 4
#define RINGSIDE_WRAP_NEWER RINGSIDE_WRAP_AS
#else
#define RINGSIDE_WRAP_NEWER(kind, name, count, handler)
#endif
