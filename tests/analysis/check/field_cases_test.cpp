// Faults and false worries from public bug reports, each retold as a made-up log.
#include "core/text.h"
#include "sample_job.h"

namespace ringside {
namespace {

using ::testing::AllOf;
using ::testing::Not;

const SampleOptions on_h100{.machine = "dgx-h100"};
SampleOptions on_a100_with(int nics) { return {.machine = "dgx-a100", .sets = {{"nics", std::to_string(nics)}}}; }
std::string ring_forced() { return info_on("a b", "NCCL_ALGO set by environment to Ring"); }

SampleJob failing_job(const std::string& debug, const std::string& reason = "unhandled system error") {
  return {.last_bytes = 0, .debug = debug, .ending = "a: Test NCCL failure common.cu:300 '" + reason + "'\n"};
}

TEST(FieldCase, SocketsOnABondInPlaceOfRdma) {
  const Check check = check_job({.busbw_gbs = 5,
                                 .debug = info_on("a b", "NET/IB : No device found.") +
                                          info_on("a b", "NET/Socket : Using [0]bond0:192.0.2.1<0>") +
                                          info_on("a b", "Using network Socket")});
  EXPECT_EQ(alarms_of(check), "below-expected socket-fallback");
  EXPECT_THAT(said_as(check, "socket-fallback"), AllOf(HasSubstr("No device found"), HasSubstr("ibv_devinfo")));
}

TEST(FieldCase, PeerMemoryModuleAbsentOnOneNode) {
  const Check check = check_job(
      {.gpu = sample_a100, .busbw_gbs = 30, .debug = rdma_on("a", 4, 4) + rdma_on("b", 4, 4, "")}, on_a100_with(4));
  EXPECT_EQ(check.verdict, Verdict::fail);
  EXPECT_EQ(alarms_of(check), "below-expected gdr-off");
  EXPECT_THAT(said_as(check, "gdr-off"), AllOf(HasSubstr("off on b, though it works on a"), HasSubstr("peermem")));
}

TEST(FieldCase, HalfTheRateWithoutATraceGivesRankedSuspects) {
  const Check check =
      check_job({.gpu = sample_a100, .busbw_gbs = 27, .debug = ring_forced() + rdma_on("a b", 2, 2)}, on_a100_with(2));
  EXPECT_EQ(alarms_of(check), "below-expected suspects");
  EXPECT_THAT(said_as(check, "suspects"), AllOf(HasSubstr("ACS"), HasSubstr("cores far from"),
                                                HasSubstr("each NIC alone"), Not(HasSubstr("sockets"))));
}

TEST(FieldCase, PeerToPeerOffWhileNoNvlsIsNormalOnA100) {
  const Check check =
      check_job({.gpu = sample_a100,
                 .hosts = {"a"},
                 .busbw_gbs = 6,
                 .debug = info_on("a", "NCCL_P2P_LEVEL set by environment to LOC") +
                          info_on("a", "Channel 00 : 0[0] -> 1[1] via SHM/direct/direct") +
                          info_on("a", "2 coll channels, 0 nvls channels, 2 p2p channels, 2 p2p channels per peer")});
  EXPECT_EQ(alarms_of(check), "below-expected p2p-off");
}

TEST(FieldCase, NvlsOffMattersOnOneOrTwoNodesButNotOnFour) {
  const std::string off = info_on("a", "NCCL_NVLS_ENABLE set by environment to 0.");
  for (const std::vector<std::string>& hosts : {std::vector<std::string>{"a"}, {"a", "b"}}) {
    const Check check = check_job({.hosts = hosts, .busbw_gbs = 330, .debug = off}, on_h100);
    EXPECT_THAT(said_as(check, "nvls-off"), HasSubstr("warning: NVLS is off by NCCL_NVLS_ENABLE=0"));
  }
  EXPECT_EQ(said_as(check_job({.hosts = {"a", "b", "c", "d"}, .busbw_gbs = 320, .debug = off}, on_h100), "nvls-off"),
            "");
  EXPECT_THAT(said_as(check_job({.hosts = {"a"}, .busbw_gbs = 365}), "nvls-off"), HasSubstr("probably"));
}

TEST(FieldCase, OneOfTwoNicsIdles) {
  const Check check = check_job({.gpu = sample_a100, .gpus = 2, .busbw_gbs = 24, .debug = rdma_on("a b", 2, 1)});
  EXPECT_THAT(said_as(check, "unused-nics"), AllOf(HasSubstr("warning"), HasSubstr("1 of the 2"), HasSubstr("TOPO")));
}

TEST(FieldCase, LinksCameUpAtHalfTheirRate) {
  const std::string speeds = info_on("a b", "NET/IB: [0] mlx5_0:uverbs0:1/IB provider=Mlx5 speed=100000 context=0x1") +
                             info_on("a b", "NET/IB: [1] mlx5_1:uverbs1:1/IB provider=Mlx5 speed=100000 context=0x2");
  const Check check = check_job(
      {.gpu = sample_a100, .busbw_gbs = 24, .debug = ring_forced() + speeds + rdma_on("a b", 2, 2)}, on_a100_with(2));
  EXPECT_EQ(alarms_of(check), "below-expected slow-link-rate");
  EXPECT_THAT(said_as(check, "slow-link-rate"), HasSubstr("runs at 100 Gb/s, where dgx-a100 has 200 Gb/s"));
}

Check check_pairs(const std::vector<std::pair<std::string, double>>& pairs) {
  std::vector<std::string> logs;
  logs.reserve(pairs.size());
  for (const auto& [names, gbs] : pairs)
    logs.push_back(log_of({.gpu = "Unknown", .hosts = {names.substr(0, 1), names.substr(1)}, .busbw_gbs = gbs}));
  return check_texts(logs);
}

TEST(FieldCase, FlowsCollideOnOnePath) {
  const Check check = check_pairs({{"ab", 25}, {"ac", 39}, {"bd", 39}, {"cd", 38}});
  EXPECT_EQ(check.verdict, Verdict::fail);
  EXPECT_EQ(alarms_of(check), "not-predicted slow-path");
  EXPECT_THAT(said_as(check, "slow-path"), HasSubstr("a with b gives 25"));
}

TEST(FieldCase, OneNodeIsInTwoSlowPairs) {
  const Check check = check_pairs({{"ab", 49}, {"ac", 49}, {"bd", 87}, {"ce", 88}, {"fg", 49}});
  EXPECT_EQ(alarms_of(check), "not-predicted slow-node slow-pair");
  EXPECT_THAT(said_as(check, "slow-node"), HasSubstr(": a gives 49"));
  EXPECT_THAT(said_as(check, "slow-pair"), HasSubstr("f with g"));
}

TEST(FieldCase, OneQueuePairStaysOnOnePortOfABond) {
  SampleJob job{.gpus = 1, .busbw_gbs = 23, .debug = rdma_on("a b", 1, 1, "/GDRDMA", "mlx5_bond_#:1/RoCE")};
  EXPECT_EQ(alarms_of(check_job(job, on_h100)), "below-expected bond-on-one-port");
  job.debug += info_on("a b", "NCCL_IB_QPS_PER_CONNECTION set by environment to 4.");
  EXPECT_EQ(alarms_of(check_job(job, on_h100)), "below-expected suspects");
}

TEST(FieldCase, MpiRanksBoundFarFromTheNic) {
  const Check check =
      check_texts({"# OSU MPI Latency Test v5.6\n# Size Latency (us)\n2097152 540.00\n4194304 1070.00\n"},
                  {.min_gbs = 11, .logs = {.nodes = 2}});
  EXPECT_EQ(alarms_of(check), "below-threshold suspects");
  EXPECT_THAT(said_as(check, "suspects"), AllOf(HasSubstr("cores far from the NIC"), HasSubstr("ib_write_bw")));
}

TEST(FieldCase, ANewVersionFindsNoPathAndUsesOnePort) {
  const Check check =
      check_job({.gpu = sample_a100,
                 .gpus = 4,
                 .busbw_gbs = 12,
                 .debug = warning_on("a b", "graph/search.cc",
                                     "Could not find a path for pattern 1, falling back to simple order") +
                          rdma_on("a b", 4, 1)});
  EXPECT_EQ(alarms_of(check), "below-expected no-path-found unused-nics");
  EXPECT_THAT(said_as(check, "unused-nics"), HasSubstr("NCCL_PXN_DISABLE=1"));
}

TEST(FieldCase, StaleTuningCostsAtMiddleSizesOnly) {
  SampleJob job{.hosts = {"a"}, .busbw_gbs = 480, .first_bytes = 128 << 20};
  SampleJob dipping = job;
  dipping.busbw_gbs = 150;
  std::string log = log_of(job);
  log.replace(log.find(row_of(job, 256 << 20)), row_of(job, 256 << 20).size(), row_of(dipping, 256 << 20));
  const Check check = check_texts({log}, on_h100);
  EXPECT_EQ(alarms_of(check), "bandwidth-dip");
  EXPECT_THAT(said_as(check, "bandwidth-dip"), HasSubstr("at 256 MiB"));
}

TEST(FieldCase, ADevelopmentBuildIsFlatAndSlow) {
  const Check check = check_job({.collective = Collective::allgather,
                                 .gpu = "NVIDIA GB10",
                                 .gpus = 1,
                                 .busbw_gbs = 3.04,
                                 .debug = rdma_on("a b", 2, 2, "", "rocep#s0f1:1/RoCE")},
                                {.min_gbs = 20});
  EXPECT_EQ(alarms_of(check), "below-expected below-threshold suspects");
  EXPECT_THAT(said_as(check, "suspects"), HasSubstr("build or version of NCCL"));
}

TEST(FieldCase, LatencyStepsUpAtOneRankCount) {
  const auto imb = [](int ranks, double us) {
    return text(
        "# Benchmarking Bcast\n# #processes = {}\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n"
        "4 1000 {} {} {}\n# All processes entering MPI_Finalize\n",
        ranks, us, us, us);
  };
  EXPECT_THAT(said_as(check_texts({imb(127, 3), imb(128, 30)}), "rank-count-step"), HasSubstr("on 127 ranks, but 30"));
  EXPECT_EQ(said_as(check_texts({imb(127, 3), imb(128, 4)}), "rank-count-step"), "");
}

TEST(FieldCase, AcsAbortsTheRun) {
  const Check check = check_job(failing_job("", "remote process exited or there was a network error / "));
  EXPECT_EQ(check.verdict, Verdict::invalid);
  EXPECT_EQ(alarms_of(check), "peer-lost run-failed");
  EXPECT_THAT(said_as(check, "peer-lost"), AllOf(HasSubstr("NCCL_NET_GDR_LEVEL=0"), HasSubstr("ACS")));
  const std::string refused =
      "NET/IB : Got completion from peer 192.0.2.2<1> with error 4, opcode 0, len 0, vendor err 81";
  EXPECT_THAT(said_as(check_job(failing_job(warning_on("a", "transport/net_ib.cc", refused))), "rdma-completion-error"),
              HasSubstr("ACS"));
}

TEST(FieldCase, TheIommuHangsOneNodeAndTheVerbsWarningIsUnrelated) {
  const Check check = check_job({.gpu = "GeForce GTX 1080 Ti",
                                 .hosts = {"a"},
                                 .gpus = 4,
                                 .last_bytes = 0,
                                 .debug = warning_on("a", "misc/ibvwrap.cc", "Failed to open libibverbs.so[.1]"),
                                 .ending = ""});
  EXPECT_EQ(alarms_of(check), "hang-in-node run-truncated");
  EXPECT_THAT(said_as(check, "hang-in-node"), AllOf(HasSubstr("IOMMU"), HasSubstr("NCCL_P2P_DISABLE=1")));
  EXPECT_THAT(said_as(check, "harmless-warning"), HasSubstr("libibverbs"));
}

TEST(FieldCase, TheFabricManagerIsInABadState) {
  const Check check = check_job(failing_job(warning_on("b", "transport/nvls.cc", "Cuda failure 999 'unknown error'")));
  EXPECT_EQ(alarms_of(check), "nvls-failed run-failed");
  EXPECT_THAT(said_as(check, "nvls-failed"), AllOf(HasSubstr("on b"), HasSubstr("fabric manager")));
}

TEST(FieldCase, AWrongGidIndexInEachVersionsWords) {
  for (const char* status :
       {"with error 12, opcode 0, len 0, vendor err 129", "with status=12 opcode=129 vendor err 129",
        "with status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_SEND(0) vendor_err=129 hca mlx5_3"}) {
    const Check check = check_job(failing_job(
        warning_on("a", "transport/net_ib.cc", text("NET/IB: Got completion from peer 192.0.2.2<1> {}", status)) +
        warning_on("b", "transport/net_ib.cc", "NET/IB : Got completion with error 5, opcode 0")));
    EXPECT_EQ(alarms_of(check), "peer-lost rdma-completion-error run-failed");
    EXPECT_EQ(first_cause_of(check), "rdma-completion-error");
    EXPECT_THAT(said_as(check, "rdma-completion-error"),
                AllOf(HasSubstr("with status 12"), HasSubstr("on a."), HasSubstr("NCCL_IB_GID_INDEX"),
                      Not(HasSubstr("flushed"))));
  }
}

/// The lines of two processes in turn, as mpirun prints them.
std::string interleaved(const std::string& first, const std::string& second) {
  const std::vector<std::string_view> others = split(second, '\n');
  std::string log;
  std::size_t at = 0;
  for (const std::string_view line : split(first, '\n')) log += text("{}\n{}\n", line, others.at(at++));
  return log;
}

TEST(FieldCase, ABuildWithoutMpiPrintsBelievableNumbers) {
  const auto alone = [](const char* host) { return log_of({.hosts = {host}, .gpus = 2, .busbw_gbs = 4.9}); };
  const Check check = check_texts({interleaved(alone("a"), alone("b"))});
  EXPECT_EQ(check.verdict, Verdict::invalid);
  EXPECT_EQ(alarms_of(check), "ranks-ran-alone");
  EXPECT_THAT(said_as(check, "ranks-ran-alone"), HasSubstr("make MPI=1"));
}

TEST(FieldCase, ABuildWithoutMpiPrintsZeros) {
  const auto alone = [](const char* host) { return log_of({.hosts = {host}, .gpus = 1}); };
  // mpirun may interleave the processes' output, or pass each one's on in one piece.
  for (const std::string& log :
       {interleaved(alone("a"), alone("b")), alone("a") + alone("a") + alone("b") + alone("b")}) {
    const Check check = check_texts({log});
    EXPECT_EQ(check.verdict, Verdict::invalid);
    EXPECT_EQ(alarms_of(check), "ranks-ran-alone");
  }
}

TEST(FieldCase, ATwoNodeTreeIsAboveTheLinkRate) {
  const Check check = check_job({.gpu = sample_a100, .busbw_gbs = 15.6},
                                {.machine = "dgx-a100", .sets = {{"nics", "1"}, {"nic_bandwidth", "100Gb/s"}}});
  EXPECT_EQ(alarms_of(check), "");
  EXPECT_THAT(said_as(check, "above-link-rate"), AllOf(HasSubstr("is valid"), HasSubstr("NCCL_ALGO=Ring")));
}

TEST(FieldCase, AlltoallIsFarBelowAllreduceByNature) {
  const Check check = check_job(
      {.collective = Collective::alltoall, .hosts = {"a", "b", "c", "d", "e", "f"}, .busbw_gbs = 54}, on_h100);
  EXPECT_EQ(alarms_of(check), "");
  EXPECT_THAT(said_as(check, "as-expected"), HasSubstr("far below allreduce by nature"));
}

TEST(FieldCase, TheSweepEndsTooEarlyAndTheColumnIsWrong) {
  const Check check = check_job({.hosts = {"a"}, .busbw_gbs = 440, .first_bytes = 64 << 20, .last_bytes = 256 << 20},
                                {.machine = "dgx-h100", .min_gbs = 450});
  EXPECT_EQ(alarms_of(check), "below-threshold sizes-too-small");
  EXPECT_THAT(said_as(check, "sizes-too-small"), HasSubstr("not algbw"));
}

TEST(FieldCase, FourNicsGive96AndTheFooterLess) {
  const Check check = check_job({.gpu = sample_a100, .hosts = {"a", "b", "c"}, .busbw_gbs = 96, .first_bytes = 1 << 18},
                                on_a100_with(4));
  EXPECT_EQ(alarms_of(check), "");
  EXPECT_THAT(said_as(check, "as-expected"),
              AllOf(HasSubstr("4 x 200 Gb/s"), HasSubstr("Nothing is wrong"), HasSubstr("footer's average")));
}

TEST(FieldCase, TheLimitIsThePcieSwitchInsideTheNode) {
  const Check check = check_texts({log_of({.gpu = "NVIDIA L40S", .hosts = {"a"}, .gpus = 4, .busbw_gbs = 22}),
                                   log_of({.gpu = "NVIDIA L40S", .gpus = 4, .busbw_gbs = 19.5})});
  EXPECT_EQ(alarms_of(check), "not-predicted");  // the NICs of such servers can't be guessed
  EXPECT_THAT(said_as(check, "limit-inside-node"), HasSubstr("faster network would gain little"));
}

}  // namespace
}  // namespace ringside
