#include "mpi/bench/calls.h"

#include <array>
#include <cstring>
#include <memory>

namespace ringside::bench {
namespace {

template <typename Call>
Loop looped(const Call& call) {
  return [call](int times) {
    int status = MPI_SUCCESS;
    for (int i = 0; i < times && status == MPI_SUCCESS; ++i) status = call();
    return status;
  };
}

MPI_Datatype mpi_type(Element element) {
  const std::array<MPI_Datatype, 8> types = {MPI_INT8_T,  MPI_UINT8_T,  MPI_INT32_T, MPI_UINT32_T,
                                             MPI_INT64_T, MPI_UINT64_T, MPI_FLOAT,   MPI_DOUBLE};
  return types.at(static_cast<std::size_t>(element));
}

MPI_Op mpi_op(Reduction reduction) {
  const std::array<MPI_Op, 4> operations = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
  return operations.at(static_cast<std::size_t>(reduction));
}

/// The collectives that take a count and an offset for each member.
Loop vector_call(const Role& role, MPI_Comm comm, void* in, void* out, MPI_Datatype type, int root) {
  const int n = static_cast<int>(role.count);
  const std::vector<int> counts(role.members.size(), n);
  std::vector<int> offsets(counts.size());
  for (std::size_t member = 0; member < offsets.size(); ++member) offsets[member] = static_cast<int>(member) * n;
  switch (role.collective) {
    case Collective::allgatherv:
      return looped([=] { return MPI_Allgatherv(in, n, type, out, counts.data(), offsets.data(), type, comm); });
    case Collective::gatherv:
      return looped([=] { return MPI_Gatherv(in, n, type, out, counts.data(), offsets.data(), type, root, comm); });
    case Collective::scatterv:
      return looped([=] { return MPI_Scatterv(in, counts.data(), offsets.data(), type, out, n, type, root, comm); });
    default:
      return looped([=] {
        return MPI_Alltoallv(in, counts.data(), offsets.data(), type, out, counts.data(), offsets.data(), type, comm);
      });
  }
}

}  // namespace

Loop native_call(const Role& role, const Group& group, Payload& payload, const Options& options) {
  void* const in = payload.input.data();
  void* const out = payload.output.data();
  const int n = static_cast<int>(role.count);
  const int root = options.root;
  const int me = group.member;
  const int next = (me + 1) % group.size();
  const int previous = (me + group.size() - 1) % group.size();
  MPI_Datatype type = mpi_type(options.element);
  MPI_Op op = mpi_op(options.reduction);
  MPI_Comm comm = group.communicator;
  using enum Collective;
  switch (role.collective) {
    case allreduce:
      return looped([=] { return MPI_Allreduce(in, out, n, type, op, comm); });
    case allgather:
      return looped([=] { return MPI_Allgather(in, n, type, out, n, type, comm); });
    case reduce_scatter:
      return looped([=] { return MPI_Reduce_scatter_block(in, out, n, type, op, comm); });
    case alltoall:
      return looped([=] { return MPI_Alltoall(in, n, type, out, n, type, comm); });
    case broadcast:
      return looped([=, data = me == root ? in : out] { return MPI_Bcast(data, n, type, root, comm); });
    case reduce:
      return looped([=] { return MPI_Reduce(in, out, n, type, op, root, comm); });
    case gather:
      return looped([=] { return MPI_Gather(in, n, type, out, n, type, root, comm); });
    case scatter:
      return looped([=] { return MPI_Scatter(in, n, type, out, n, type, root, comm); });
    case scan:
      return looped([=] { return MPI_Scan(in, out, n, type, op, comm); });
    case exscan:
      return looped([=] { return MPI_Exscan(in, out, n, type, op, comm); });
    case barrier:
      return looped([=] { return MPI_Barrier(comm); });
    case sendrecv:
      return looped(
          [=] { return MPI_Sendrecv(in, n, type, next, 0, out, n, type, previous, 0, comm, MPI_STATUS_IGNORE); });
    case pingpong:
      return looped([=] {
        int status = me == 0 ? MPI_Send(in, n, type, next, 0, comm) : MPI_SUCCESS;
        if (status == MPI_SUCCESS) status = MPI_Recv(out, n, type, next, 0, comm, MPI_STATUS_IGNORE);
        return status == MPI_SUCCESS && me == 1 ? MPI_Send(in, n, type, next, 0, comm) : status;
      });
    default:
      return vector_call(role, comm, in, out, type, root);
  }
}

std::string emulation_of(Collective collective, const std::string& group) {
  if (collective == Collective::allreduce) return "reduce-broadcast";
  return collective == Collective::allgather && group != "world" ? "via-world" : "";
}

std::vector<Phase> emulated_call(const Role& role, const Group& group, Payload& payload, const Options& options) {
  void* const in = payload.input.data();
  std::byte* const out = payload.output.data();
  const int n = static_cast<int>(role.count);
  MPI_Datatype type = mpi_type(options.element);
  if (role.collective == Collective::allreduce) {
    MPI_Op op = mpi_op(options.reduction);
    MPI_Comm comm = group.communicator;
    const int root = options.root;
    return {{"reduce", looped([=] { return MPI_Reduce(in, out, n, type, op, root, comm); })},
            {"broadcast", looped([=] { return MPI_Bcast(out, n, type, root, comm); })}};
  }
  const std::size_t block = role.count * width_of(options.element);
  const auto all = std::make_shared<std::vector<std::byte>>(block * world_size() + 1);
  const auto pick = [=, members = role.members] {
    for (std::size_t i = 0; i < members.size(); ++i) std::memcpy(out + i * block, &(*all)[members[i] * block], block);
    return MPI_SUCCESS;
  };
  return {{"world-allgather", looped([=] { return MPI_Allgather(in, n, type, all->data(), n, type, MPI_COMM_WORLD); })},
          {"local-copy", looped(pick)}};
}

}  // namespace ringside::bench
