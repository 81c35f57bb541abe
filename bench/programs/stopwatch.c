// Preloaded into an MPI program, this prints each rank's time from MPI_Init to MPI_Finalize: the span of a trace.
#include <mpi.h>
#include <stdio.h>

static double start;

int MPI_Init(int* argc, char*** argv) {
  const int status = PMPI_Init(argc, argv);
  start = MPI_Wtime();
  return status;
}

int MPI_Finalize(void) {
  printf("stopwatch %.6f\n", MPI_Wtime() - start);
  return PMPI_Finalize();
}
