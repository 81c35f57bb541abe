#include "mpi/bench/groups.h"

#include <array>

namespace ringside::bench {

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

std::vector<std::string> gather_hosts() {
  using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;
  Name own{};
  int length = 0;
  MPI_Get_processor_name(own.data(), &length);
  std::vector<Name> names(world_rank() == 0 ? world_size() : 0);
  MPI_Gather(own.data(), sizeof own, MPI_CHAR, names.data(), sizeof own, MPI_CHAR, 0, MPI_COMM_WORLD);
  std::vector<std::string> hosts;
  hosts.reserve(names.size());
  for (const Name& name : names) hosts.emplace_back(name.data());
  return hosts;
}

int group_size(const std::string& name, const Options& options) {
  return name == "row" ? options.grid_columns : name == "column" ? options.grid_rows : world_size();
}

Group make_group(const std::string& name, const Options& options, MPI_Info hints) {
  const int rank = world_rank();
  const int size = group_size(name, options);
  const int stride = name == "column" ? options.grid_columns : 1;
  Group group{.name = name, .member = rank / stride % size};
  for (int member = 0; member < size; ++member) group.members.push_back(rank + (member - group.member) * stride);
  // MPI_Comm_split takes no hints.
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, group.members[0], rank, &part);
  if (hints == MPI_INFO_NULL) {
    group.communicator = part;
  } else {
    MPI_Comm_dup_with_info(part, hints, &group.communicator);
    MPI_Comm_free(&part);
  }
  MPI_Comm_set_errhandler(group.communicator, MPI_ERRORS_RETURN);
  return group;
}

}  // namespace ringside::bench
