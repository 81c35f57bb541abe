// Each of Open MPI's algorithms is an exported function. The program defines functions of the same names, which the
// dynamic linker prefers; they note the call and pass it on.
#include "mpi/bench/witness_openmpi.h"

#include <dlfcn.h>

#include <array>
#include <cstdint>

namespace ringside::bench {
namespace {

struct Entered {
  const char* call;
  const char* algorithm;
};

std::array<Entered, 16> entered;
std::size_t entered_count = 0;

using Word = std::uintptr_t;

struct Witness {
  const char* symbol;
  Entered entry;
  int (*real)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) = nullptr;
};

/// Kept out of line, so that once the list is full a timed call costs only a test and a jump.
template <Witness& witness, typename... Words>
[[gnu::noinline]] int note_and_pass_on(Words... words) {
  if (witness.real == nullptr)
    witness.real = reinterpret_cast<decltype(witness.real)>(dlsym(RTLD_NEXT, witness.symbol));
  if (entered_count < entered.size()) entered[entered_count++] = witness.entry;
  return witness.real(words...);
}

}  // namespace

void forget_entered_algorithms() { entered_count = 0; }

std::vector<std::string> entered_algorithms(std::string_view call) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < entered_count; ++i) {
    if (entered[i].call == call) names.emplace_back(entered[i].algorithm);
  }
  return names;
}

// The functions take at most 12 integers and pointers, which Linux's calling conventions pass as one word each. Passing
// on more words than a function takes is harmless, and needs none of Open MPI's private headers.
#define RINGSIDE_WITNESS(call, function, name)                                                                      \
  extern "C" int ompi_coll_base_##call##_##function(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, \
                                                    Word i, Word j, Word k, Word l) {                               \
    static constinit Witness witness{"ompi_coll_base_" #call "_" #function, {#call, name}};                         \
    if (witness.real == nullptr || entered_count < entered.size())                                                  \
      return note_and_pass_on<witness>(a, b, c, d, e, f, g, h, i, j, k, l);                                         \
    return witness.real(a, b, c, d, e, f, g, h, i, j, k, l);                                                        \
  }

RINGSIDE_WITNESS(allgather, intra_basic_linear, "linear")
RINGSIDE_WITNESS(allgather, intra_bruck, "bruck")
RINGSIDE_WITNESS(allgather, intra_neighborexchange, "neighbor")
RINGSIDE_WITNESS(allgather, intra_recursivedoubling, "recursive_doubling")
RINGSIDE_WITNESS(allgather, intra_ring, "ring")
RINGSIDE_WITNESS(allgather, intra_sparbit, "sparbit")
RINGSIDE_WITNESS(allgather, intra_two_procs, "two_proc")
RINGSIDE_WITNESS(allgatherv, intra_basic_default, "gatherv_bcast")
RINGSIDE_WITNESS(allgatherv, intra_bruck, "bruck")
RINGSIDE_WITNESS(allgatherv, intra_neighborexchange, "neighbor")
RINGSIDE_WITNESS(allgatherv, intra_ring, "ring")
RINGSIDE_WITNESS(allgatherv, intra_sparbit, "sparbit")
RINGSIDE_WITNESS(allgatherv, intra_two_procs, "two_proc")
RINGSIDE_WITNESS(allreduce, intra_basic_linear, "basic_linear")
RINGSIDE_WITNESS(allreduce, intra_nonoverlapping, "nonoverlapping")
RINGSIDE_WITNESS(allreduce, intra_recursivedoubling, "recursive_doubling")
RINGSIDE_WITNESS(allreduce, intra_redscat_allgather, "rabenseifner")
RINGSIDE_WITNESS(allreduce, intra_ring, "ring")
RINGSIDE_WITNESS(allreduce, intra_ring_segmented, "segmented_ring")
RINGSIDE_WITNESS(alltoall, intra_basic_linear, "linear")
RINGSIDE_WITNESS(alltoall, intra_bruck, "modified_bruck")
RINGSIDE_WITNESS(alltoall, intra_linear_sync, "linear_sync")
RINGSIDE_WITNESS(alltoall, intra_pairwise, "pairwise")
RINGSIDE_WITNESS(alltoall, intra_two_procs, "two_proc")
RINGSIDE_WITNESS(alltoallv, intra_basic_linear, "basic_linear")
RINGSIDE_WITNESS(alltoallv, intra_pairwise, "pairwise")
RINGSIDE_WITNESS(barrier, intra_basic_linear, "linear")
RINGSIDE_WITNESS(barrier, intra_bruck, "bruck")
RINGSIDE_WITNESS(barrier, intra_doublering, "double_ring")
RINGSIDE_WITNESS(barrier, intra_recursivedoubling, "recursive_doubling")
RINGSIDE_WITNESS(barrier, intra_tree, "tree")
RINGSIDE_WITNESS(barrier, intra_two_procs, "two_proc")
RINGSIDE_WITNESS(bcast, intra_basic_linear, "basic_linear")
RINGSIDE_WITNESS(bcast, intra_binomial, "binomial")
RINGSIDE_WITNESS(bcast, intra_bintree, "binary_tree")
RINGSIDE_WITNESS(bcast, intra_chain, "chain")
RINGSIDE_WITNESS(bcast, intra_knomial, "knomial")
RINGSIDE_WITNESS(bcast, intra_pipeline, "pipeline")
RINGSIDE_WITNESS(bcast, intra_scatter_allgather, "scatter_allgather")
RINGSIDE_WITNESS(bcast, intra_scatter_allgather_ring, "scatter_allgather_ring")
RINGSIDE_WITNESS(bcast, intra_split_bintree, "split_binary_tree")
RINGSIDE_WITNESS(exscan, intra_linear, "linear")
RINGSIDE_WITNESS(exscan, intra_recursivedoubling, "recursive_doubling")
RINGSIDE_WITNESS(gather, intra_basic_linear, "basic_linear")
RINGSIDE_WITNESS(gather, intra_binomial, "binomial")
RINGSIDE_WITNESS(gather, intra_linear_sync, "linear_sync")
RINGSIDE_WITNESS(reduce, intra_basic_linear, "linear")
RINGSIDE_WITNESS(reduce, intra_binary, "binary")
RINGSIDE_WITNESS(reduce, intra_binomial, "binomial")
RINGSIDE_WITNESS(reduce, intra_chain, "chain")
RINGSIDE_WITNESS(reduce, intra_in_order_binary, "in-order_binary")
RINGSIDE_WITNESS(reduce, intra_pipeline, "pipeline")
RINGSIDE_WITNESS(reduce, intra_redscat_gather, "rabenseifner")
RINGSIDE_WITNESS(reduce_scatter_block, basic_linear, "basic_linear")
RINGSIDE_WITNESS(reduce_scatter_block, intra_butterfly, "butterfly")
RINGSIDE_WITNESS(reduce_scatter_block, intra_recursivedoubling, "recursive_doubling")
RINGSIDE_WITNESS(reduce_scatter_block, intra_recursivehalving, "recursive_halving")
RINGSIDE_WITNESS(scan, intra_linear, "linear")
RINGSIDE_WITNESS(scan, intra_recursivedoubling, "recursive_doubling")
RINGSIDE_WITNESS(scatter, intra_basic_linear, "basic_linear")
RINGSIDE_WITNESS(scatter, intra_binomial, "binomial")
RINGSIDE_WITNESS(scatter, intra_linear_nb, "linear_nb")

}  // namespace ringside::bench
