// The output of jobs that died or hung, with no benchmark's table. All of it is made up.
#include "core/text.h"
#include "sample_job.h"

namespace ringside {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

std::string timeout_on(int rank, int sequence = 40, const std::string& operation = "ALLREDUCE", int elements = 64) {
  return text(
      "[rank{0}]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:616] [Rank {0}] Watchdog caught collective operation timeout: "
      "WorkNCCL(SeqNum={1}, OpType={2}, NumelIn={3}, NumelOut={3}, Timeout(ms)=600000) ran for 600010 milliseconds "
      "before timing out.\n",
      rank, sequence, operation, elements);
}

std::vector<int> blamed_ranks(const Check& check) { return blamed_by(check.findings, check.verdict).ranks; }

TEST(Watchdog, BlamesTheSilentRankAndNotThoseThatWait) {
  const Check check = check_texts({timeout_on(0) + timeout_on(1) + timeout_on(3)});
  EXPECT_EQ(check.verdict, Verdict::invalid);
  EXPECT_EQ(first_cause_of(check), "rank-absent");
  EXPECT_THAT(blamed_ranks(check), ElementsAre(2));
  EXPECT_THAT(said_as(check, "collective-timeout"), HasSubstr("ALLREDUCE number 40"));
}

TEST(DeadJob, ALibraryThatNcclCanDoWithoutIsNotHarmlessToTheLoader) {
  EXPECT_EQ(first_cause_of(check_texts({"./all_reduce_perf: error while loading shared libraries: libibverbs.so.1: "
                                        "cannot open shared object file: No such file or directory\n"})),
            "program-not-loaded");
}

TEST(Watchdog, JoinsTheFilesOfOneJob) {
  EXPECT_THAT(blamed_ranks(check_texts({timeout_on(0), timeout_on(1, 39), timeout_on(2), timeout_on(3)})),
              ElementsAre(1));
}

TEST(Watchdog, BlamesTheRankWhoseCallDiffers) {
  for (const std::string& odd : {timeout_on(1, 40, "BROADCAST"), timeout_on(1, 40, "ALLREDUCE", 65)}) {
    const Check check = check_texts({timeout_on(0) + odd + timeout_on(2)});
    EXPECT_EQ(first_cause_of(check), "calls-differ");
    EXPECT_THAT(blamed_ranks(check), ElementsAre(1));
  }
}

TEST(Watchdog, BlamesNobodyWhenAllWait) {
  const Check check = check_texts({timeout_on(0) + timeout_on(1) + timeout_on(2)});
  EXPECT_EQ(first_cause_of(check), "ranks-all-waiting");
  EXPECT_THAT(blamed_ranks(check), IsEmpty());
}

TEST(Watchdog, TheRankThatRaisedComesBeforeItsVictims) {
  const Check check = check_texts({timeout_on(0) + timeout_on(2) +
                                   "[rank1]: Traceback (most recent call last):\n[rank1]:   File \"train.py\", line 3\n"
                                   "[rank1]: ValueError: the batch is empty\n"});
  EXPECT_EQ(first_cause_of(check), "program-error");
  EXPECT_THAT(blamed_ranks(check), ElementsAre(1));
}

TEST(DeadJob, TheCauseComesFirstWithAdviceThatFitsIt) {
  const struct {
    const char* source;
    const char* message;
    const char* code;
    const char* advice;
  } warnings[] = {
      {"misc/ibvwrap.cc", "Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory", "registration-failed",
       "ulimit -l"},
      {"misc/ibvwrap.cc", "Call to ibv_reg_dmabuf_mr failed with error Operation not supported", "registration-failed",
       "NCCL_DMABUF_ENABLE=0"},
      {"init.cc", "MNNVL (cliqueSize 8) is available but not working. Check the IMEX channel", "imex-missing",
       "nvidia-imex"},
      {"transport/shm.cc", "Cuda failure 217 'peer access is not supported between these two devices'",
       "cumem-host-failed", "NCCL_CUMEM_HOST_ENABLE=0"},
      {"enqueue.cc", "Cuda failure 'no kernel image is available for execution on the device'", "build-mismatch",
       "NVCC_GENCODE"},
      {"hipify/src/transport/p2p.cc", "hipIpcGetMemHandle failed : invalid argument", "ipc-failed",
       "HSA_ENABLE_IPC_MODE_LEGACY"},
      {"nccl_ofi_rdma.c", "NET/OFI Request 0x1 completed with error. RC: 103. Error: 4126 (Unresponsive receiver)",
       "libfabric-failed", "security group"},
      {"misc/socket.cc", "socketTryAccept: Accept failed: Too many open files", "process-limit", "ulimit -n"},
      {"init.cc", "Error: network AWS Libfabric not found.", "network-missing", "NCCL_NET"},
      {"enqueue.cc", "Error : no algorithm/protocol available for function AllGather", "bad-setting", "NCCL_ALGO"},
      {"init.cc", "Multiple Ranks are using the same GPU/Partition", "duplicate-gpu", "CUDA_VISIBLE_DEVICES"},
      {"transport/net_ib.cc", "NET/IB : mlx5_2:1 async fatal event on QP (0x1): invalid request", "port-event",
       "dmesg"},
  };
  // What made the job slow, and what followed from its death, are printed first.
  const std::string before = rdma_on("a b", 2, 2, "") +
                             warning_on("a", "misc/socket.cc", "socketProgress: Connection closed by remote peer b<1>");
  for (const auto& [source, message, code, advice] : warnings) {
    SCOPED_TRACE(message);
    const Check check = check_texts({before + warning_on("b", source, message)});
    EXPECT_EQ(check.verdict, Verdict::invalid);
    EXPECT_EQ(first_cause_of(check), code);
    EXPECT_THAT(said_as(check, code), HasSubstr(advice));
  }
}

TEST(DeadJob, OutputWithoutNcclsLinesIsRead) {
  const std::pair<const char*, const char*> outputs[] = {
      {"Traceback (most recent call last):\n  File \"a.py\", line 1\ntorch.distributed.DistBackendError: NCCL error "
       "in: "
       "NCCLUtils.hpp:1, internal error\nncclInternalError: Internal check failed.\nLast error:\n"
       "Bootstrap : no socket interface found\n",
       "connection-failed"},
      {"--------------------------------------------------------------------------\n"
       "WARNING: Open MPI failed to TCP connect to a peer MPI process.  This\nshould not happen.\n"
       "--------------------------------------------------------------------------\n",
       "mpi-failed"},
      {"[1700000000.1] [a:7:0] select.c:630 UCX  ERROR no active messages transport to <no debug data>\n",
       "ucx-failed"},
      {"./all_reduce_perf: error while loading shared libraries: libnccl.so.2: cannot open shared object file\n",
       "program-not-loaded"},
      {"srun: error: b: task 9: Segmentation fault (core dumped)\n", "process-crashed"},
      {"slurmstepd: error: Detected 1 oom_kill event in StepId=7.0.\n", "out-of-memory"},
      {"TERM_RUNLIMIT: job killed after reaching LSF run time limit.\n", "job-killed"}};
  for (const auto& [output, code] : outputs) {
    const Check check = check_texts({output});
    EXPECT_EQ(check.verdict, Verdict::invalid) << output;
    EXPECT_EQ(first_cause_of(check), code) << output;
  }
}

TEST(DeadJob, OneAddressOnTwoHostsIsNamed) {
  const Check check =
      check_texts({info_on("a b", "Bootstrap : Using eth0:172.17.0.2<0>") +
                   warning_on("b", "misc/socket.cc",
                              "socketStartConnect: Connect to 172.17.0.2<4000> failed : Connection refused")});
  EXPECT_EQ(first_cause_of(check), "connection-failed");
  EXPECT_THAT(said_as(check, "connection-failed"), AllOf(HasSubstr("same address"), HasSubstr("--network=host")));
}

TEST(DeadJob, AdviceLeavesOutWhatWasDone) {
  const std::string failure = warning_on(
      "a", "misc/ibvwrap.cc",
      "Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_0:1, curr state INIT, next state RTR, "
      "local GID index 3, local GID ::ffff:192.0.2.1, remote GID ::ffff:198.51.100.2");
  EXPECT_THAT(
      said_as(check_texts({failure}), "connection-failed"),
      AllOf(HasSubstr("different subnets"), HasSubstr("NCCL_CROSS_NIC=0"), Not(HasSubstr("NCCL_IB_GID_INDEX"))));
  EXPECT_THAT(
      said_as(check_texts({info_on("a", "NCCL_CROSS_NIC set by environment to 0.") + failure}), "connection-failed"),
      Not(HasSubstr("NCCL_CROSS_NIC")));
}

TEST(DeadJob, ShowsEachDistinctUnknownWarning) {
  const Check check = check_texts({warning_on("a b", "new.cc", "The first oddity, number 1") +
                                   warning_on("a", "new.cc", "The first oddity, number 2") +
                                   warning_on("b", "new.cc", "A second oddity")});
  EXPECT_NE(check.verdict, Verdict::pass);
  EXPECT_THAT(said_as(check, "other-warning"),
              AllOf(HasSubstr("number 1"), Not(HasSubstr("number 2")), HasSubstr("A second oddity")));
}

TEST(DeadJob, AnUnknownErrorBesideAWholeTableIsUnjudged) {
  SampleJob job{.hosts = {"a"}, .busbw_gbs = 480, .debug = warning_on("a", "new.cc", "Could not frob the widget")};
  EXPECT_EQ(check_job(job).verdict, Verdict::unjudged);
  job.debug = warning_on("a", "misc/rocm.cc", "NUMA auto balancing enabled which can lead to variability");
  EXPECT_EQ(check_job(job).verdict, Verdict::pass);
  EXPECT_EQ(alarms_of(check_job(job)), "host-setting");
}

TEST(DeadJob, WrongDataOverPciePointsToTheIommu) {
  SampleJob job{.gpu = "NVIDIA RTX A6000", .hosts = {"a"}, .gpus = 2, .busbw_gbs = 10};
  job.ending = row_of(job, std::uint64_t{16} << 30, 7) + "# Out of bounds values : 1 FAILED\n";
  const Check check = check_job(job);
  EXPECT_EQ(first_cause_of(check), "p2p-corrupts");
  EXPECT_THAT(said_as(check, "wrong-data"), AllOf(HasSubstr("NCCL_P2P_DISABLE=1"), Not(HasSubstr("GDR"))));
}

TEST(Watchdog, JoinsTorchrunsFoldersByAttempt) {
  const Scratch scratch;
  std::vector<std::string> paths;
  for (const int rank : {0, 1, 2, 3}) {
    paths.push_back(scratch.write(text("run_{}/attempt_0/{}/stderr.log", rank / 2, rank % 2),
                                  timeout_on(rank, rank == 2 ? 39 : 40)));
  }
  EXPECT_THAT(blamed_ranks(check_paths(paths)), ElementsAre(2));
}

TEST(Watchdog, SendsAndReceivesAreNotNumberedAlike) {
  EXPECT_THAT(
      blamed_ranks(check_texts({timeout_on(0, 40, "SEND") + timeout_on(1, 80, "RECV") + timeout_on(2, 80, "RECV")})),
      IsEmpty());
}

TEST(Watchdog, AnExceptionThatWasSurvivedTakesNoBlame) {
  const std::string traceback = "[rank1]: Traceback (most recent call last):\n[rank1]: OSError: the disk is full\n";
  const std::string hang = timeout_on(0) + timeout_on(1) + timeout_on(3);
  EXPECT_THAT(blamed_ranks(check_texts({traceback + hang})), ElementsAre(2));
  EXPECT_THAT(
      blamed_ranks(check_texts({traceback + "Worker group FAILED. 2/3 attempts left; will restart worker group\n"
                                            "[rank2]: ValueError: the batch is empty\n"})),
      ElementsAre(2));
  EXPECT_EQ(check_texts({"--- Logging error ---\n" + traceback + log_of({.hosts = {"a"}})}).verdict, Verdict::pass);
}

TEST(DeadJob, AMonitoredBarrierBlamesTheRanksThatItNames) {
  EXPECT_THAT(blamed_ranks(check_texts({"[rank0]: Traceback (most recent call last):\n[rank0]: RuntimeError: [Rank 0]: "
                                        "Ranks 2, 5 failed to pass monitoredBarrier in 60000 ms\n"})),
              ElementsAre(2, 5));
}

TEST(DeadJob, ALostHostOutranksItsPeersEarlierErrors) {
  const std::string victim = warning_on("a", "net_ib.cc", "NET/IB : Got completion from peer with error 12, opcode 0");
  for (const char* line : {"srun: error: Node failure on c\n", "srun: error: c: task 9: Out Of Memory\n"}) {
    const Check check = check_texts({victim + line});
    EXPECT_NE(first_cause_of(check), "rdma-completion-error");
    EXPECT_THAT(blamed_by(check.findings, check.verdict).hosts, ElementsAre("c"));
  }
}

TEST(DeadJob, AProgramsOwnErrorsGetNoAdviceAboutHardware) {
  for (const char* error : {"RuntimeError: CUDA error: device-side assert triggered",
                            "ConnectionRefusedError: [Errno 111] Connection refused"})
    EXPECT_EQ(first_cause_of(check_texts({text("Traceback (most recent call last):\n{}\n", error)})), "program-error");
}

}  // namespace
}  // namespace ringside
