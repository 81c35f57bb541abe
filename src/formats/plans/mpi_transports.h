#pragma once

#include <string>
#include <vector>

#include "records/fact.h"

namespace ringside {

/// Topic::transport is NCCL's. What MPI uses between two ranks is a Topic::note with this subject.
constexpr const char* mpi_transport_note = "mpi transport";

/// The transports that Open MPI names in a log made with pml_base_verbose and btl_base_verbose, each once.
std::vector<Fact> read_mpi_transports(const std::string& path);

}  // namespace ringside
