#include "schedules/simgrid_stand_ins.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace ringside {
namespace {

struct StandIn {
  Collective collective;
  std::string_view names;  // SimGrid's
  std::string_view ours;
};

/// Where a member knows only its own sizes, in a scatter and the v forms, no choice by size is possible. So a selector
/// has one algorithm there.
constexpr auto stand_in_rows() {
  using enum Collective;
  return std::to_array<StandIn>({
      {allreduce, "rdb", "recursive-doubling"},
      {allreduce, "lr ompi_ring_segmented", "ring"},
      {allreduce, "redbcast", "binomial-tree"},
      {allreduce, "rab rab1 rab_rdb mvapich2_rs", "halving-doubling"},
      {allreduce, "rab2", "direct"},
      {allreduce, "smp_binomial smp_binomial_pipeline smp_rdb mvapich2_two_level", "hierarchical"},
      {allreduce, "smp_rsag smp_rsag_lr", "hierarchical-ring"},
      {allreduce, "smp_rsag_rab", "hierarchical-halving"},
      {allreduce, "mpich", "recursive-doubling halving-doubling"},
      {allreduce, "ompi", "recursive-doubling halving-doubling ring binomial-tree"},
      {allreduce, "mvapich2", "recursive-doubling halving-doubling hierarchical"},
      {allreduce, "impi automatic", "recursive-doubling halving-doubling ring binomial-tree hierarchical"},

      {allgather, "rdb", "recursive-doubling"},
      {allgather, "rhv", "halving-doubling"},
      {allgather, "bruck", "bruck"},
      {allgather, "ring pair", "pairwise"},
      {allgather, "NTSLR NTSLR_NB", "ring"},
      {allgather, "spreading_simple", "direct"},
      {allgather, "GB", "binomial-tree"},
      {allgather, "smp_simple SMP_NTS mvapich2_smp", "hierarchical"},
      {allgather, "loosely_lr", "hierarchical-ring"},
      {allgather, "mpich ompi", "recursive-doubling bruck ring"},
      {allgather, "mvapich2 impi automatic", "recursive-doubling bruck ring hierarchical"},
      {allgatherv, "ring pair mpich_ring ompi mpich mvapich2 impi automatic", "pairwise"},

      {alltoall, "basic_linear mvapich2_scatter_dest", "direct"},
      {alltoall, "pair pair_rma ring", "pairwise"},
      {alltoall, "bruck", "bruck"},
      {alltoall, simgrid_selectors, "bruck pairwise direct"},
      {alltoallv, "pair ring ompi automatic", "pairwise"},
      {alltoallv, "ompi_basic_linear mpich mvapich2 impi", "direct"},

      {barrier, "ompi_basic_linear ompi_two_procs", "direct"},
      {barrier, "ompi_recursivedoubling mvapich2_pair mvapich2", "recursive-doubling"},
      {barrier, "ompi_bruck mpich", "bruck"},
      {barrier, "ompi_doublering", "ring"},
      {barrier, "ompi_tree", "binomial-tree"},
      {barrier, "mpich_smp", "hierarchical"},
      {barrier, "ompi impi automatic", "recursive-doubling bruck binomial-tree direct"},

      {broadcast, "binomial_tree", "binomial-tree"},
      {broadcast, "flattree flattree_pipeline", "direct"},
      {broadcast, "NTSL NTSL_Isend ompi_pipeline", "ring"},
      {broadcast, "NTSB ompi_split_bintree", "pipelined-tree"},
      {broadcast, "scatter_rdb_allgather", "halving-doubling"},
      {broadcast, "scatter_LR_allgather", "hierarchical-ring"},
      {broadcast, "SMP_binomial", "hierarchical"},
      {broadcast, "mpich mvapich2", "binomial-tree halving-doubling hierarchical"},
      {broadcast, "ompi impi automatic", "binomial-tree halving-doubling pipelined-tree ring direct"},

      {reduce, "binomial ompi_binomial", "binomial-tree"},
      {reduce, "flat_tree ompi_basic_linear", "direct"},
      {reduce, "NTSL ompi_pipeline ompi_chain", "ring"},
      {reduce, "ompi_binary ompi_in_order_binary", "pipelined-tree"},
      {reduce, "rab scatter_gather", "halving-doubling"},
      {reduce, "mvapich2_two_level", "hierarchical"},
      {reduce, "mpich mvapich2", "binomial-tree halving-doubling hierarchical"},
      {reduce, "ompi impi automatic", "binomial-tree halving-doubling pipelined-tree ring direct"},

      {reduce_scatter, "ompi_basic_recursivehalving ompi_butterfly mpich_noncomm", "halving-doubling"},
      {reduce_scatter, "ompi_ring", "ring"},
      {reduce_scatter, "mpich_pair", "pairwise"},
      {reduce_scatter, "mpich mvapich2 impi", "halving-doubling pairwise"},
      {reduce_scatter, "ompi automatic", "halving-doubling ring binomial-tree"},

      {gather, "ompi_binomial mpich", "binomial-tree"},
      {gather, "ompi_basic_linear ompi_linear_sync", "direct"},
      {gather, "mvapich2_two_level", "hierarchical"},
      {gather, "ompi mvapich2 impi automatic", "binomial-tree direct"},
      {scatter, "ompi_binomial ompi mpich mvapich2 impi automatic", "binomial-tree"},
      {scatter, "ompi_basic_linear ompi_linear_nb", "direct"},
      {scatter, "mvapich2_two_level_binomial mvapich2_two_level_direct", "hierarchical"},
  });
}

constexpr auto stand_ins = stand_in_rows();

}  // namespace

std::vector<std::string> simgrid_stand_ins(Collective collective, std::string_view name) {
  for (const StandIn& row : stand_ins) {
    const std::vector<std::string_view> names = split_blanks(row.names);
    const auto is_it = [&](std::string_view one) { return equal_ignoring_case(one, name); };
    if (row.collective != collective || std::none_of(names.begin(), names.end(), is_it)) continue;
    const std::vector<std::string_view> ours = split_blanks(row.ours);
    return {ours.begin(), ours.end()};
  }
  return {};
}

std::vector<std::string> names_with_stand_ins(Collective collective) {
  std::vector<std::string> names;
  for (const StandIn& row : stand_ins) {
    if (row.collective != collective) continue;
    for (const std::string_view name : split_blanks(row.names)) names.emplace_back(name);
  }
  return names;
}

}  // namespace ringside
