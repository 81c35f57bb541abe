// polls CALL POLLS PAIRS: run under the recorder, times so many polls that find nothing, in turn straight in the
// library and through the recorder. It prints the CPU seconds of each pair. Separate runs would differ by more than the
// recorder costs.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): for dladdr
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { count = 4 };
static MPI_Request requests[count];
static void* function;

// Each is one indirect jump, as is a program's call into a shared library.
__attribute__((noipa)) static int test(MPI_Request* request, int* found, MPI_Status* status) {
  return ((__typeof__(&MPI_Test))function)(request, found, status);
}
__attribute__((noipa)) static int test_any(int many, MPI_Request* some, int* index, int* found, MPI_Status* status) {
  return ((__typeof__(&MPI_Testany))function)(many, some, index, found, status);
}
__attribute__((noipa)) static int probe(int source, int tag, MPI_Comm comm, int* found, MPI_Status* status) {
  return ((__typeof__(&MPI_Iprobe))function)(source, tag, comm, found, status);
}

static double seconds_of(void* library, const char* call, long polls) {
  function = dlsym(library, call);
  int found;
  int index;
  MPI_Barrier(MPI_COMM_SELF);  // or the recorder would take the plain polls for work between its own
  const clock_t start = clock();
  if (strcmp(call, "MPI_Test") == 0) {
    for (long i = 0; i < polls; ++i) test(requests, &found, MPI_STATUS_IGNORE);
  } else if (strcmp(call, "MPI_Testany") == 0) {
    for (long i = 0; i < polls; ++i) test_any(count, requests, &index, &found, MPI_STATUS_IGNORE);
  } else {
    for (long i = 0; i < polls; ++i) probe(MPI_ANY_SOURCE, count, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  }
  return (double)(clock() - start) / CLOCKS_PER_SEC;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Dl_info unwrapped;
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &unwrapped);
  void* const library = dlopen(unwrapped.dli_fname, RTLD_NOW);
  char data[count];
  for (int i = 0; i < count; ++i) MPI_Irecv(data + i, 1, MPI_BYTE, MPI_ANY_SOURCE, i, MPI_COMM_WORLD, requests + i);
  for (int pair = 0; pair < atoi(argv[3]); ++pair) {
    const double plain = seconds_of(library, argv[1], atol(argv[2]));
    printf("polls %f %f\n", plain, seconds_of(RTLD_DEFAULT, argv[1], atol(argv[2])));
  }
  MPI_Status statuses[count];
  for (int i = 0; i < count; ++i) MPI_Cancel(requests + i);
  MPI_Waitall(count, requests, statuses);
  return MPI_Finalize();
}
