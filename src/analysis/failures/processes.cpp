// How a process ended, in the words of the loader, the shell, the scheduler, the launcher or Python.

#include "analysis/failures/known_failure.h"

namespace ringside {
namespace {

Explanation explain_gpu_call(const Symptom& symptom) {
  return {"A call of the GPU's runtime failed.",
          {{symptom.evidence.run.tool == job_output_tool ? "Run nccl-tests on that host alone."
                                                         : "Run the same test on that host alone."},
           {"Look for the GPU driver's lines in its dmesg."}}};
}

constexpr KnownFailure processes_rows[] = {
    {Code::program_not_loaded, Gravity::fatal_here,
     "error while loading shared libraries|symbol lookup error|not found (required by|undefined symbol|cannot open "
     "shared object",
     "The program could not load a library, or found the wrong version of it.",
     "Run ldd on it on that host, and pass LD_LIBRARY_PATH to the ranks (with mpirun, -x LD_LIBRARY_PATH)."},
    {Code::program_not_loaded, Gravity::fatal_here,
     "execve():|unable to launch the specified|unable to find the specified executable|HYDU_create_process|: line &: "
     "No such file or directory|sh: &: No such file or directory|: command not found|sh: &: not found|: line &: "
     "Permission denied",
     "The launcher could not start the program.", "Install it at the same path on every host."},
    {Code::job_killed, Gravity::vague,
     "TIME LIMIT|job killed: walltime|job killed: cput|TERM_RUNLIMIT|TERM_CPULIMIT|User defined signal "
     "2|job.exception&timeout",
     "The scheduler ended the job at its time limit.",
     "If it had stopped printing long before, it hung. Otherwise ask for more time."},
    {Code::job_killed, Gravity::vague, ": command timeout", "The parallel shell gave up waiting for a host.",
     "Run the benchmark on that host alone."},
    {Code::job_killed, Gravity::root, "DUE TO NODE FAILURE|Node failure on", "The scheduler lost a node of the job.",
     "Read the scheduler's reason (sinfo -R), and that node's console and dmesg."},
    {Code::job_killed, Gravity::echo, "killed by signal: Terminated"},
    {Code::job_killed, Gravity::fatal, "DUE TO PREEMPTION|DUE TO JOB REQUEUE|TERM_PREEMPT|TERM_OWNER|TERM_ADMIN",
     "The scheduler ended the job, for the reason that it gives.",
     "Read the scheduler's record of the job and its nodes (sacct, sinfo -R)."},
    {Code::collective_timeout, Gravity::echo,
     "Watchdog caught collective|detected by watchdog|Timeout at NCCL work|Received a dump signal|taking the entire "
     "process down"},
    {Code::rank_absent, Gravity::vague, "but didn't join collective",
     "PyTorch names ranks that never began the collective that the others wait in.",
     "Find out what those ranks were doing, as with py-spy dump."},
    {Code::collective_timeout, Gravity::victim, "watchdog got stuck|Heartbeat monitor timed out",
     "PyTorch's watchdog itself hung, usually in a call of the GPU's runtime.",
     "Look for an earlier error on any rank, and for the GPU driver's lines in dmesg."},
    {Code::run_failed, Gravity::echo,
     "Test NCCL failure|Test failure|Test timeout|NCCL failure |srun: error:&Exited with exit code|srun: "
     "error:&Aborted|srun: error:&Terminated|srun: error:&Timed out|NCCL "
     "error|DistBackendError|ncclSystemError|ncclInternalError|ncclUnhandledCudaError|ncclInvalidUsage|"
     "ncclInvalidArgument|ChildFailedError|ProcessRaisedException|ProcessExitedException|SignalException|"
     "CalledProcessError|watchdog thread terminated|terminate called"},
    {Code::gpu_error, Gravity::vague, "Cuda failure|HIP failure|CUDA error|HIP error|HSA_STATUS_ERROR",
     explain_gpu_call},
    {Code::process_crashed, Gravity::fatal_here,
     "Segmentation fault|SIGSEGV|signal 11|exitcode: -11|Illegal instruction|Floating point exception|stack "
     "smashing|double free",
     "A process crashed.",
     "Read its backtrace or core file. A program that was built with another MPI or NCCL than the one that "
     "it loads often ends so."},
    {Code::job_killed, Gravity::vague, "signal 9|SIGKILL|exitcode: -9|exit code 137|Killed",
     "A process was killed from outside, often for want of memory.",
     "Look for the out-of-memory killer in that host's dmesg, and read the scheduler's record of the job."},
    {Code::job_killed, Gravity::echo, "CANCELLED AT|Terminated"},
    {Code::run_failed, Gravity::echo, "srun: |slurmstepd|exit status "},
    {Code::program_error, Gravity::fatal_here, "KeyboardInterrupt|Error: |Exception: |AssertionError|what():",
     "The program itself stopped with this error; ranks that wait for it then time out.",
     "Read the traceback above that line."},
};

}  // namespace

std::span<const KnownFailure> process_failures() { return processes_rows; }

}  // namespace ringside
