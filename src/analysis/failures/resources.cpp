// A process ran into a limit, or the host or a GPU ran out of something.

#include "analysis/failures/known_failure.h"

namespace ringside {
namespace {

Explanation explain_out_of_memory(const Symptom& symptom) {
  if (symptom.says("oom-kill|oom_kill|OOMKilled|: Out Of Memory|memory: Kill|TERM_MEMLIMIT|job memory|job killed: "
                   "mem|bad_alloc|malloc&bytes") &&
      !symptom.says("CUDA|HIP"))
    return {"The host's memory, or the job's share of it, ran out.",
            {{"Ask the scheduler for more memory (Slurm's --mem), or use fewer or smaller buffers and data loaders."}}};
  const bool benchmark = symptom.evidence.run.tool != job_output_tool;
  return {"A GPU's memory ran out.",
          {{benchmark ? "Lower the largest size, and look for other processes on the GPUs."
                      : "Leave more of the GPU's memory free, and look for other processes on it."},
           {"NVLS needs buffers of its own, which NCCL_NVLS_ENABLE=0 saves.", "NCCL_NVLS_ENABLE=0",
            symptom.says("nvls.cc")}}};
}

constexpr KnownFailure resources_rows[] = {
    {Code::process_limit, Gravity::fatal,
     "Too many open files|EMFILE|limit on number of files|maximum number of open files|RLIMIT_NOFILE",
     "The process reached its limit of open files. Each connection takes some, and an alltoall connects every "
     "pair of ranks.",
     "Raise ulimit -n inside the job, as with --ulimit nofile=1048576 for a container or "
     "PropagateResourceLimits for Slurm."},
    {Code::process_limit, Gravity::fatal,
     "pthread_create|can't start new thread|cannot create thread|Thread creation failed|RLIMIT_NPROC|fork&Resource "
     "temporarily unavailable|what():&Resource temporarily unavailable",
     "The process could not start a thread.",
     "Raise ulimit -u inside the job, and the container's or control group's limit of processes (pids.max)."},
    {Code::shared_memory_failed, Gravity::fatal,
     "/dev/shm|shared memory segment|posix_fallocate|shm_open|shmget|insufficient shared memory|Bus error|SIGBUS",
     "The job could not get shared memory.",
     "Enlarge /dev/shm; in a container, give --shm-size=1g or --ipc=host. If its files vanish while a job "
     "runs, set RemoveIPC=no for systemd-logind."},
    {Code::out_of_memory, Gravity::root,
     "out of memory|OutOfMemoryError|oom-kill|oom_kill|OOMKilled|TERM_MEMLIMIT|Exceeded job memory|job killed: "
     "mem|bad_alloc|Failed to CUDA calloc|Failed to CUDA malloc|Failed to "
     "malloc&bytes|HSA_STATUS_ERROR_OUT_OF_RESOURCES",
     explain_out_of_memory},
};

}  // namespace

std::span<const KnownFailure> resource_failures() { return resources_rows; }

}  // namespace ringside
