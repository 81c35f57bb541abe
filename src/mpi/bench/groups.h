#pragma once

#include <mpi.h>

#include <string>
#include <vector>

#include "mpi/bench/options.h"

namespace ringside::bench {

int world_rank();
int world_size();
/// Each rank's host on rank 0; empty elsewhere.
std::vector<std::string> gather_hosts();

/// The row, column or world that this rank is in.
struct Group {
  std::string name;
  std::vector<int> members;  // as ranks of the world
  int member = 0;
  MPI_Comm communicator = MPI_COMM_NULL;  // its own, which returns errors; the caller frees it

  int size() const { return static_cast<int>(members.size()); }
};

int group_size(const std::string& name, const Options& options);
Group make_group(const std::string& name, const Options& options, MPI_Info hints = MPI_INFO_NULL);

}  // namespace ringside::bench
