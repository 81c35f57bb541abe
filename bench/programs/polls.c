// polls CALL COUNT: one rank makes so many polls that find nothing, and prints the CPU time that they took.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  char data[4];
  MPI_Request requests[4];
  for (int i = 0; i < 4; ++i) MPI_Irecv(data + i, 1, MPI_BYTE, MPI_ANY_SOURCE, i, MPI_COMM_WORLD, requests + i);
  const long count = atol(argv[2]);
  int found;
  int index;
  const clock_t start = clock();
  if (strcmp(argv[1], "MPI_Test") == 0) {
    for (long i = 0; i < count; ++i) MPI_Test(requests, &found, MPI_STATUS_IGNORE);
  } else if (strcmp(argv[1], "MPI_Testany") == 0) {
    for (long i = 0; i < count; ++i) MPI_Testany(4, requests, &index, &found, MPI_STATUS_IGNORE);
  } else {
    for (long i = 0; i < count; ++i) MPI_Iprobe(MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  }
  printf("polls %f\n", (double)(clock() - start) / CLOCKS_PER_SEC);
  for (int i = 0; i < 4; ++i) MPI_Cancel(requests + i);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  return MPI_Finalize();
}
