// Preloaded into ringside-bench, this makes MPI wrong or slow, as $FAULT says. The bench's own statistics use no
// floats.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int has(const char* fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static int rank_in(MPI_Comm comm) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

static int size_of(MPI_Comm comm) {
  int size;
  MPI_Comm_size(comm, &size);
  return size;
}

// Spoils one value on one rank.
static int spoiled(int status, void* out, int count, MPI_Datatype type) {
  if (has("wrong") && type == MPI_FLOAT && rank_in(MPI_COMM_WORLD) == 1) ((float*)out)[count - 1] += 1;
  return status;
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  static int calls;
  if (type != MPI_FLOAT) return PMPI_Allreduce(in, out, count, type, op, comm);
  if (has("lazy") && calls++ > 0) return MPI_SUCCESS;
  if (has("cold") && calls++ == 0) usleep(500000);
  const int status = PMPI_Allreduce(in, out, count, type, op, comm);
  if (has("straggler") && rank_in(comm) == 1) usleep(500000);
  return spoiled(status, out, count, type);
}

int MPI_Allgather(const void* in, int n, MPI_Datatype in_type, void* out, int count, MPI_Datatype type, MPI_Comm comm) {
  if (has("slow-groups") && size_of(comm) < size_of(MPI_COMM_WORLD)) usleep(500000);
  return spoiled(PMPI_Allgather(in, n, in_type, out, count, type, comm), out, count * size_of(comm), type);
}

int MPI_Alltoall(const void* in, int n, MPI_Datatype in_type, void* out, int count, MPI_Datatype type, MPI_Comm comm) {
  return spoiled(PMPI_Alltoall(in, n, in_type, out, count, type, comm), out, count * size_of(comm), type);
}

int MPI_Bcast(void* out, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return spoiled(PMPI_Bcast(out, count, type, root, comm), out, count, type);
}

int MPI_Reduce_scatter_block(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return spoiled(PMPI_Reduce_scatter_block(in, out, count, type, op, comm), out, count, type);
}
