// A C program around the Fortran step of stencil.F90, which it follows with a broadcast. It prints as that one does.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

double stencil_step(void);

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const double start = MPI_Wtime();
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double work = 0;
  for (int step = 0; step < atoi(argv[1]); ++step) {
    work += stencil_step();
    MPI_Bcast(&step, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  printf("rank %d work %f elapsed %f\n", rank, work, MPI_Wtime() - start);
  return MPI_Finalize();
}
