#pragma once

#include <algorithm>
#include <cctype>
#include <string>

#include "core/collective.h"

namespace ringside {

/// MPI's own name for the call that ringside-bench makes, in lower case.
inline std::string mpi_call_name(Collective collective) {
  if (collective == Collective::reduce_scatter) return "reduce_scatter_block";
  return collective == Collective::broadcast ? "bcast" : std::string(name_of(collective));
}

/// The settings that force that call's algorithm.
inline std::string open_mpi_algorithm_variable(Collective collective) {
  return "coll_tuned_" + mpi_call_name(collective) + "_algorithm";
}

inline std::string mpich_algorithm_variable(Collective collective) {
  std::string call = mpi_call_name(collective);
  std::transform(call.begin(), call.end(), call.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return "MPIR_CVAR_" + call + "_INTRA_ALGORITHM";
}

}  // namespace ringside
