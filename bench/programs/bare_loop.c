// `bare_loop CALL BYTES CALLS CYCLES` prints the seconds per call of each cycle, as the mean over the ranks.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int count = atoi(argv[2]) / sizeof(float), calls = atoi(argv[3]), cycles = atoi(argv[4]);
  // In the middle of a page, like those of ringside-bench: the speed of copying depends on it.
  const size_t page = 4096, bytes = (count * sizeof(float) / page + 2) * page;
  float* in = (float*)aligned_alloc(page, bytes) + page / 2 / sizeof(float);
  float* out = (float*)aligned_alloc(page, bytes) + page / 2 / sizeof(float);
  for (int i = 0; i < count; ++i) in[i] = out[i] = 1;
  for (int cycle = 0; cycle < cycles; ++cycle) {
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    if (strcmp(argv[1], "barrier") == 0) {
      for (int i = 0; i < calls; ++i) MPI_Barrier(MPI_COMM_WORLD);
    } else {
      for (int i = 0; i < calls; ++i) MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    }
    seconds += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%.12f\n", seconds / ranks / calls);
  }
  return MPI_Finalize();
}
