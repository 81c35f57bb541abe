#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ringside {

enum class Collective : std::uint8_t {
  allreduce,
  allgather,
  reduce_scatter,
  alltoall,
  broadcast,
  reduce,
  gather,
  scatter,
  sendrecv,
  barrier,
  scan,
  exscan,
  allgatherv,
  alltoallv,
  gatherv,
  scatterv,
  hypercube,  // nccl-tests' allgather made of sends and receives
  pingpong,   // one message each way between two ranks; its time is half a round trip

  // OSU's and IMB's bandwidth tests, which are read and compared but never simulated. A row's bandwidths are both the
  // one that was printed, and its time is the size divided by that.
  bw,
  bibw,
  mbw_mr,
  uniband,
  biband,
  pingping,
  exchange,
  put_bw,
  get_bw,
  put_bibw,
  get_bibw,
};
/// Without the bandwidth tests.
constexpr int collective_count = static_cast<int>(Collective::pingpong) + 1;

constexpr bool is_bandwidth_test(Collective collective) { return collective > Collective::pingpong; }

std::string_view name_of(Collective collective);

/// Accepts the spellings of other tools too: all_reduce, all_reduce_perf, AllReduce, MPI_Bcast.
std::optional<Collective> find_collective(std::string_view name);
/// By the name that name_of gives it, in any letter case.
std::optional<Collective> find_bandwidth_test(std::string_view name);
/// As find_collective, but throws an InputError with a suggestion.
Collective parse_collective(std::string_view name);

/// Bus bandwidth divided by algorithm bandwidth, as nccl-tests defines it.
double bus_factor(Collective collective, int ranks);

/// Whether nccl-tests' size for this collective is the sum of one block per rank.
bool size_is_sum_of_blocks(Collective collective);

/// What each member holds of a total size, rounded up to whole bytes.
std::uint64_t block_bytes(Collective collective, int members, std::uint64_t total_bytes);

}  // namespace ringside
