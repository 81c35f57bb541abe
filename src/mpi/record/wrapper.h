#pragma once

#include <tuple>

#include "mpi/record/recorder.h"

// RINGSIDE_WRAP(Name, N, handler) defines MPI_Name with the N parameters of PMPI_Name, whose types differ between
// libraries. It calls PMPI_Name and then, if that is to be recorded, handler(recorder, "MPI_Name", arguments...).

namespace ringside::record {

template <typename Function>
struct Signature;
template <typename... Parameters>
struct Signature<int(Parameters...)> {
  template <std::size_t Index>
  using Parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;
};

}  // namespace ringside::record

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

#define RINGSIDE_WRAP(name, count, handler)                                                            \
  extern "C" int MPI_##name(RINGSIDE_EACH_##count(RINGSIDE_PARAMETER, name)) {                         \
    Interception call;                                                                                 \
    return call.record(PMPI_##name(RINGSIDE_EACH_##count(RINGSIDE_ARGUMENT, name)), [&](Recorder& r) { \
      (handler)(r, "MPI_" #name, RINGSIDE_EACH_##count(RINGSIDE_ARGUMENT, name));                      \
    });                                                                                                \
  }
