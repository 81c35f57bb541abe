! A stencil on a ring of ranks, of which rank R does R + 1 times the work, so that the others wait. MPIF_H, USE_MPI or
! USE_MPI_F08 chooses the bindings. With MIXED, the main program is that of mixed.c.
#if defined(USE_MPI_F08)
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

! Gives the CPU time of its own work.
function stencil_step() result(seconds) bind(C)
  use iso_c_binding
#if defined(USE_MPI_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if defined(MPIF_H)
  include 'mpif.h'
#endif
  integer, parameter :: cells = 20000, halo = 100
  real(c_double) :: seconds
  double precision, save :: old(1 - halo:cells + halo) = 1, new(cells)
  double precision :: start, total(1)
  integer :: rank, ranks, next, previous, sweep, error
  logical :: done
  HANDLE(MPI_Request) :: requests(2)
  HANDLE(MPI_Comm) :: reversed

  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  next = mod(rank + 1, ranks)
  previous = mod(rank + ranks - 1, ranks)

  call cpu_time(start)
  do sweep = 1, 400 * (rank + 1)
    new = (old(0:cells - 1) + old(1:cells) + old(2:cells + 1)) / 3
    old(1:cells) = new
  end do
  call cpu_time(seconds)
  seconds = seconds - start

  call MPI_Irecv(old(1 - halo), halo, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, requests(1), error)
  call MPI_Isend(old(cells - halo + 1), halo, MPI_DOUBLE_PRECISION, next, 1, MPI_COMM_WORLD, requests(2), error)
  done = .false.
  do while (.not. done)
    call MPI_Testall(2, requests, done, MPI_STATUSES_IGNORE, error)
  end do
  call MPI_Sendrecv(old(1), halo, MPI_DOUBLE_PRECISION, previous, 2, old(cells + 1), halo, MPI_DOUBLE_PRECISION, next, &
                    2, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  total = 1
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, reversed, error)
  call MPI_Comm_free(reversed, error)
  if (nint(total(1)) /= ranks) stop 1
end function

#ifndef MIXED
! stencil STEPS prints each rank's CPU time of work, and its time from MPI_Init to MPI_Finalize.
program stencil
  use iso_c_binding
#if defined(USE_MPI_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if defined(MPIF_H)
  include 'mpif.h'
#endif
  interface
    real(c_double) function stencil_step() bind(C)
      import
    end function
  end interface
  character(16) :: word
  integer :: steps, step, rank, error
  double precision :: start, work

  call get_command_argument(1, word)
  read (word, *) steps
  call MPI_Init(error)
  start = MPI_Wtime()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  work = 0
  do step = 1, steps
    work = work + stencil_step()
  end do
  print '(a, i0, a, f10.6, a, f10.6)', 'rank ', rank, ' work ', work, ' elapsed ', MPI_Wtime() - start
  call MPI_Finalize(error)
end program
#endif
