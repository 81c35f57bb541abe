// Small MPI programs for the recorder's tests: `patterns NAME` runs one of them.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, size, next, previous;
static double out[1 << 16], in[1 << 16];

static void work(double cpu_seconds) {
  const clock_t start = clock();
  while ((double)(clock() - start) < cpu_seconds * CLOCKS_PER_SEC) continue;
}

// Needs nothing beyond SimGrid's format.
static void plain(void) {
  MPI_Comm ring;
  MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
  MPI_Datatype column;
  MPI_Type_vector(100, 3, 7, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  MPI_Request requests[2];
  MPI_Irecv(in, 9000, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, ring, &requests[0]);
  MPI_Isend(out, 2, column, next, 5, ring, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Barrier(WORLD);
  MPI_Sendrecv(out, 30000, MPI_INT, next, 6, in, 30000, MPI_INT, previous, 6, ring, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(out, 1, MPI_INT, rank == 0 ? 1 : MPI_PROC_NULL, 7, rank == 1 ? 0 : MPI_PROC_NULL, 7, ring,
                       MPI_STATUS_IGNORE);

  int counts[16], places[16], own[16];
  for (int i = 0; i < size; ++i) counts[i] = i + 1, places[i] = 100 * i, own[i] = rank + 1;
  const int root = rank == 1;
  MPI_Bcast(out, 1, column, 1, WORLD);
  MPI_Reduce(out, in, 11, MPI_FLOAT, MPI_SUM, 1, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, in, 12, MPI_DOUBLE, MPI_SUM, ring);
  MPI_Scan(out, in, 13, MPI_INT, MPI_SUM, WORLD);
  MPI_Exscan(out, in, 14, MPI_INT, MPI_SUM, WORLD);
  MPI_Gather(root ? MPI_IN_PLACE : out, 2, root ? MPI_DATATYPE_NULL : MPI_INT, in, 2,
             root ? MPI_INT : MPI_DATATYPE_NULL, 1, WORLD);
  MPI_Scatter(out, 3, root ? MPI_INT : MPI_DATATYPE_NULL, in, 3, MPI_INT, 1, WORLD);
  MPI_Gatherv(out, rank + 1, MPI_INT, in, root ? counts : NULL, root ? places : NULL, MPI_INT, 1, WORLD);
  MPI_Scatterv(out, root ? counts : NULL, root ? places : NULL, MPI_INT, in, rank + 1, MPI_INT, 1, WORLD);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 4, MPI_INT, WORLD);
  MPI_Allgatherv(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, WORLD);
  MPI_Alltoall(out, 5, MPI_INT, in, 5, MPI_INT, WORLD);
  MPI_Alltoallv(out, counts, places, MPI_INT, in, own, places, MPI_INT, WORLD);
  MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
  MPI_Reduce_scatter_block(out, in, 6, MPI_INT, MPI_SUM, WORLD);
  MPI_Barrier(WORLD);
}

static void communicators(void) {
  MPI_Comm half, twin;
  MPI_Comm_split(WORLD, rank % 2, -rank, &half);
  MPI_Comm_dup(half, &twin);
  int member;
  MPI_Comm_rank(half, &member);
  MPI_Bcast(out, 100 + rank % 2, MPI_BYTE, 0, half);
  MPI_Request requests[2];
  if (member == 0) {
    MPI_Isend(out, 100000, MPI_BYTE, 1, 0, twin, &requests[0]);
    MPI_Send(out, 1, MPI_BYTE, 1, 0, half);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  } else {
    MPI_Recv(in, 1, MPI_BYTE, MPI_ANY_SOURCE, 0, half, MPI_STATUS_IGNORE);
    MPI_Recv(in, 100000, MPI_BYTE, 0, 0, twin, MPI_STATUS_IGNORE);
  }
  MPI_Comm_free(&twin);
  MPI_Iallreduce(out, in, 1000, MPI_DOUBLE, MPI_SUM, WORLD, &requests[0]);
  MPI_Ibarrier(half, &requests[1]);
  MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void requests(void) {
  MPI_Request pair[2];
  MPI_Message message;
  int found = 0;
  if (rank == 0) {
    MPI_Buffer_attach(malloc(1 << 20), 1 << 20);
    usleep(200000);
    MPI_Ssend(out, 1, MPI_BYTE, 1, 1, WORLD);
    MPI_Bsend(out, 2, MPI_BYTE, 1, 2, WORLD);
    MPI_Send(out, 3, MPI_BYTE, 1, 3, WORLD);
    MPI_Send(out, 4, MPI_BYTE, 1, 4, WORLD);
    MPI_Send(out, 5, MPI_BYTE, 1, 4, WORLD);
    MPI_Send_init(out, 6, MPI_BYTE, 1, 6, WORLD, &pair[0]);
  } else {
    MPI_Irecv(in, 9, MPI_BYTE, 0, 99, WORLD, &pair[0]);
    MPI_Irecv(in + 9, 9, MPI_BYTE, MPI_ANY_SOURCE, 1, WORLD, &pair[1]);
    for (int index; !found;) MPI_Testany(2, pair, &index, &found, MPI_STATUS_IGNORE);
    MPI_Cancel(&pair[0]);
    MPI_Waitany(2, pair, &found, MPI_STATUS_IGNORE);
    for (found = 0; !found;) MPI_Iprobe(MPI_ANY_SOURCE, 2, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(in, 9, MPI_BYTE, 0, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(0, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 9, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 9, MPI_BYTE, 0, 4, WORLD, &pair[0]);
    MPI_Irecv(in + 9, 9, MPI_BYTE, 0, 4, WORLD, &pair[1]);
    MPI_Wait(&pair[1], MPI_STATUS_IGNORE);
    MPI_Wait(&pair[0], MPI_STATUS_IGNORE);
    MPI_Recv_init(in, 9, MPI_BYTE, 0, 6, WORLD, &pair[0]);
  }
  for (int i = 0; i < 2; ++i) {
    MPI_Start(&pair[0]);
    MPI_Wait(&pair[0], MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&pair[0]);
}

static void one_sided(void) {
  MPI_Win window;
  double* memory;
  MPI_Win_allocate(8, 8, MPI_INFO_NULL, WORLD, (void*)&memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(out, 1, MPI_DOUBLE, next, 0, 1, MPI_DOUBLE, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

// Well under a microsecond of work between polls, for a fifth of a second.
static void work_between_polls(void) {
  const clock_t start = clock();
  while ((double)(clock() - start) < 0.2 * CLOCKS_PER_SEC) {
    for (int turn = 0, found; turn < 1000; ++turn) {
      for (const double begin = MPI_Wtime(); MPI_Wtime() - begin < 500e-9;) continue;
      MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
    }
  }
}

// Rank 0 comes late to each of these, and rank 1 waits: in calls that leave nothing in a trace, and in loops.
static void late(void) {
  if (rank == 0) usleep(100000);
}

static void waits(void) {
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  late();
  MPI_Comm_disconnect(&copy);
#if MPI_VERSION >= 4
  MPI_Group all;
  MPI_Comm_group(WORLD, &all);
  late();
  MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &copy);
#endif
  for (int loop = 0; loop < 2; ++loop) {
    MPI_Request pair[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    late();
    MPI_Ibarrier(WORLD, &pair[1]);
    for (int found = 0; !found;) {
      MPI_Test(&pair[0], &found, MPI_STATUS_IGNORE);
      MPI_Test(&pair[1], &found, MPI_STATUS_IGNORE);
      if (loop == 1) usleep(1);
    }
  }
}

// Long runs of polls with work between them, 0.2 s in all: in one piece, and in pieces shorter than the recorder's
// tick.
static void work_among_spins(void) {
  for (int piece = 0; piece <= 100; ++piece) {
    int found;
    for (int turn = 0; turn < 3000; ++turn) MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
    work(piece == 0 ? 0.1 : 0.001);
  }
}

// At most one of the requests is active.
static int test_by(int kind, int count, MPI_Request* pending, MPI_Status* statuses) {
  int found = 0;
  int index;
  if (kind == 0) MPI_Test(pending, &found, statuses);
  if (kind == 1) MPI_Testany(count, pending, &index, &found, statuses);
  if (kind == 2) MPI_Testall(count, pending, &found, statuses);
  if (kind == 3) MPI_Testsome(count, pending, &found, &index, statuses);
  return found;
}

// Each kind of test fails for long enough to be skimmed, and then finds the last of so many receives.
static void test_until_found(void) {
  enum { most = 300 };
  const int counts[] = {1, 2, 3, 4, 7, 13, most};
  for (int turn = 0; turn < 4 * 7; ++turn) {
    const int count = turn < 7 ? 1 : counts[turn % 7];
    MPI_Request pending[most];
    MPI_Status statuses[most];
    int other;
    char data[64];
    const char sent[64] = {0};
    for (int i = 0; i < count; ++i) pending[i] = MPI_REQUEST_NULL;
    MPI_Irecv(data, sizeof data, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &pending[count - 1]);
    for (int found = 0, polls = 0; !found; ++polls) {
      found = test_by(turn / 7, count, pending, turn % 2 ? statuses : MPI_STATUSES_IGNORE);
      if (polls == 3000) {
        MPI_Send(sent, turn + 1, MPI_BYTE, rank, turn, WORLD);
        // The poll after a send is measured in full, so let that be another one.
        MPI_Iprobe(0, 99, WORLD, &other, MPI_STATUS_IGNORE);
      }
    }
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  next = (rank + 1) % size;
  previous = (rank + size - 1) % size;
  if (strcmp(argv[1], "plain") == 0) plain();
  if (strcmp(argv[1], "communicators") == 0) communicators();
  if (strcmp(argv[1], "requests") == 0) requests();
  if (strcmp(argv[1], "one-sided") == 0) one_sided();
  if (strcmp(argv[1], "work") == 0) work(0.2), usleep(500000);
  if (strcmp(argv[1], "polls") == 0) work_between_polls();
  if (strcmp(argv[1], "waits") == 0) waits();
  if (strcmp(argv[1], "spins") == 0) work_among_spins();
  if (strcmp(argv[1], "tests") == 0) test_until_found();
  if (strcmp(argv[1], "abort") == 0) MPI_Abort(WORLD, 3);
  if (strcmp(argv[1], "hang") == 0) puts("started"), fflush(stdout), sleep(60);
  return MPI_Finalize();
}
