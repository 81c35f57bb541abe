#include <numeric>

#include "mpi/record/wrapper.h"

// Each describe_ function gives the arguments of a collective's trace line. Sizes are in bytes, whatever the datatype,
// except in reductions, whose algorithms cut the data by elements. Arguments that MPI ignores are never looked at.

namespace ringside::record {
namespace {

constexpr std::int64_t byte_code = 6;

struct Elements {
  std::int64_t per_item = 1;
  std::int64_t code = byte_code;
};

/// SimGrid's datatype of the same size, else bytes.
Elements elements_of(MPI_Datatype type) {
  const std::int64_t size = bytes_of(1, type);
  for (const auto& [bytes, code] : {std::pair(2, 3), std::pair(4, 1), std::pair(8, 0), std::pair(16, 14)}) {
    if (size == bytes) return {1, code};
  }
  return {size};
}

/// Zeros where the counts mean nothing on this rank.
Values bytes_by_member(const Communicator& on, const int* counts, MPI_Datatype type, bool significant = true) {
  Values bytes(on.size());
  for (int i = 0; significant && i < on.size(); ++i) bytes[i] = bytes_of(counts[i], type);
  return bytes;
}

Values joined(std::initializer_list<Values> parts) {
  Values all;
  for (const Values& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Values exchange_line(const Values& out, const Values& in) {
  const auto total = [](const Values& bytes) { return std::accumulate(bytes.begin(), bytes.end(), std::int64_t{0}); };
  return joined({{total(out)}, out, {total(in)}, in, {byte_code, byte_code}});
}

Values describe_barrier(const Communicator&) { return {}; }

Values describe_bcast(const Communicator&, void*, int count, MPI_Datatype type, int root) {
  return {bytes_of(count, type), root, byte_code};
}

Values describe_reduce(const Communicator&, const void*, void*, int count, MPI_Datatype type, MPI_Op, int root) {
  const Elements elements = elements_of(type);
  return {count * elements.per_item, 0, root, elements.code};
}

Values describe_allreduce(const Communicator&, const void*, void*, int count, MPI_Datatype type, MPI_Op) {
  const Elements elements = elements_of(type);
  return {count * elements.per_item, 0, elements.code};
}

Values describe_reduce_scatter(const Communicator& on, const void*, void*, const int* counts, MPI_Datatype type,
                               MPI_Op) {
  const Elements elements = elements_of(type);
  Values values(counts, counts + on.size());
  for (std::int64_t& count : values) count *= elements.per_item;
  return joined({values, {0, elements.code}});
}

Values describe_reduce_scatter_block(const Communicator& on, const void*, void*, int count, MPI_Datatype type, MPI_Op) {
  const Elements elements = elements_of(type);
  return joined({Values(on.size(), count * elements.per_item), {0, elements.code}});
}

Values describe_all_blocks(const Communicator&, const void*, int, MPI_Datatype, void*, int count, MPI_Datatype type) {
  return {bytes_of(count, type), bytes_of(count, type), byte_code, byte_code};
}

Values describe_gather(const Communicator& on, const void*, int count, MPI_Datatype type, void*, int in_count,
                       MPI_Datatype in_type, int root) {
  const std::int64_t bytes = on.own_member == root ? bytes_of(in_count, in_type) : bytes_of(count, type);
  return {bytes, bytes, root, byte_code, byte_code};
}

Values describe_scatter(const Communicator& on, const void*, int count, MPI_Datatype type, void*, int in_count,
                        MPI_Datatype in_type, int root) {
  const std::int64_t bytes = on.own_member == root ? bytes_of(count, type) : bytes_of(in_count, in_type);
  return {bytes, bytes, root, byte_code, byte_code};
}

Values describe_gatherv(const Communicator& on, const void*, int count, MPI_Datatype type, void*, const int* in_counts,
                        const int*, MPI_Datatype in_type, int root) {
  const Values in = bytes_by_member(on, in_counts, in_type, on.own_member == root);
  return joined({{on.own_member == root ? in[root] : bytes_of(count, type)}, in, {root, byte_code, byte_code}});
}

Values describe_scatterv(const Communicator& on, const void*, const int* counts, const int*, MPI_Datatype type, void*,
                         int in_count, MPI_Datatype in_type, int root) {
  const Values out = bytes_by_member(on, counts, type, on.own_member == root);
  return joined({out, {on.own_member == root ? out[root] : bytes_of(in_count, in_type), root, byte_code, byte_code}});
}

Values describe_allgatherv(const Communicator& on, const void*, int, MPI_Datatype, void*, const int* in_counts,
                           const int*, MPI_Datatype in_type) {
  const Values in = bytes_by_member(on, in_counts, in_type);
  return joined({{in[on.own_member]}, in, {byte_code, byte_code}});
}

Values describe_alltoallv(const Communicator& on, const void* out, const int* counts, const int*, MPI_Datatype type,
                          void*, const int* in_counts, const int*, MPI_Datatype in_type) {
  const Values in = bytes_by_member(on, in_counts, in_type);
  return exchange_line(out == MPI_IN_PLACE ? in : bytes_by_member(on, counts, type), in);
}

Values describe_alltoallw(const Communicator& on, const void* out, const int* counts, const int*,
                          const MPI_Datatype* types, void*, const int* in_counts, const int*,
                          const MPI_Datatype* in_types) {
  Values sent(on.size());
  Values in(on.size());
  for (int i = 0; i < on.size(); ++i) {
    in[i] = bytes_of(in_counts[i], in_types[i]);
    sent[i] = out == MPI_IN_PLACE ? in[i] : bytes_of(counts[i], types[i]);
  }
  return exchange_line(sent, in);
}

/// The handler for a collective's two forms, whose parameters are those of `describe`, the communicator, and in the
/// non-blocking one a request.
template <typename... Parameters>
auto collective_handler(Collective collective, Values (*describe)(const Communicator&, Parameters...)) {
  return [=](Recorder& recorder, std::string_view name, Parameters... arguments, MPI_Comm comm,
             MPI_Request* request = nullptr) {
    const std::shared_ptr<const Communicator> on = recorder.communicator(comm, name);
    if (!on || on->size() == 1) return recorder.post({}, request);
    recorder.write({.communicator = on->number, .kind = journal::Kind::collective, .collective = collective},
                   joined({{recorder.add_request(request)}, describe(*on, arguments...)}));
  };
}

}  // namespace

#define RINGSIDE_WRAP_COLLECTIVE(blocking, count, started, count_with_request, collective, describe) \
  RINGSIDE_WRAP(blocking, count, collective_handler(Collective::collective, describe))               \
  RINGSIDE_WRAP(started, count_with_request, collective_handler(Collective::collective, describe))

RINGSIDE_WRAP_COLLECTIVE(Barrier, 1, Ibarrier, 2, barrier, describe_barrier)
RINGSIDE_WRAP_COLLECTIVE(Bcast, 5, Ibcast, 6, broadcast, describe_bcast)
RINGSIDE_WRAP_COLLECTIVE(Reduce, 7, Ireduce, 8, reduce, describe_reduce)
RINGSIDE_WRAP_COLLECTIVE(Allreduce, 6, Iallreduce, 7, allreduce, describe_allreduce)
RINGSIDE_WRAP_COLLECTIVE(Scan, 6, Iscan, 7, scan, describe_allreduce)
RINGSIDE_WRAP_COLLECTIVE(Exscan, 6, Iexscan, 7, exscan, describe_allreduce)
RINGSIDE_WRAP_COLLECTIVE(Reduce_scatter, 6, Ireduce_scatter, 7, reduce_scatter, describe_reduce_scatter)
RINGSIDE_WRAP_COLLECTIVE(Reduce_scatter_block, 6, Ireduce_scatter_block, 7, reduce_scatter,
                         describe_reduce_scatter_block)
RINGSIDE_WRAP_COLLECTIVE(Allgather, 7, Iallgather, 8, allgather, describe_all_blocks)
RINGSIDE_WRAP_COLLECTIVE(Alltoall, 7, Ialltoall, 8, alltoall, describe_all_blocks)
RINGSIDE_WRAP_COLLECTIVE(Gather, 8, Igather, 9, gather, describe_gather)
RINGSIDE_WRAP_COLLECTIVE(Scatter, 8, Iscatter, 9, scatter, describe_scatter)
RINGSIDE_WRAP_COLLECTIVE(Gatherv, 9, Igatherv, 10, gatherv, describe_gatherv)
RINGSIDE_WRAP_COLLECTIVE(Scatterv, 9, Iscatterv, 10, scatterv, describe_scatterv)
RINGSIDE_WRAP_COLLECTIVE(Allgatherv, 8, Iallgatherv, 9, allgatherv, describe_allgatherv)
RINGSIDE_WRAP_COLLECTIVE(Alltoallv, 9, Ialltoallv, 10, alltoallv, describe_alltoallv)
RINGSIDE_WRAP_COLLECTIVE(Alltoallw, 9, Ialltoallw, 10, alltoallv, describe_alltoallw)

}  // namespace ringside::record
