#include "analysis/check/plateau.h"
#include "core/text.h"
#include "sample_job.h"

namespace ringside {
namespace {

using ::testing::AllOf;
using ::testing::Not;

const SampleOptions given_h100{.machine = "dgx-h100"};
const SampleJob one_node{.hosts = {"a"}, .busbw_gbs = 480};

SampleJob with_debug(SampleJob job, const std::string& debug) {
  job.debug = debug;
  return job;
}

SampleJob with_speed(SampleJob job, double gbs) {
  job.busbw_gbs = gbs;
  return job;
}

TEST(CheckValidity, WrongValuesOutrankTheSpeed) {
  SampleJob job = with_speed(one_node, 10);
  job.ending = row_of(job, std::uint64_t{16} << 30, 7) + "# Out of bounds values : 1 FAILED\n";
  const Check check = check_job(job, {.machine = "dgx-h100", .min_gbs = 400});
  EXPECT_EQ(check.verdict, Verdict::invalid);
  EXPECT_EQ(alarms_of(check), "wrong-data");
  EXPECT_THAT(said_as(check, "wrong-data"), HasSubstr("first at 16 GiB"));
}

TEST(CheckValidity, ACutLogIsInvalidButAFragmentIsJudged) {
  SampleJob job = one_node;
  job.ending = "";
  EXPECT_EQ(alarms_of(check_job(job, given_h100)), "run-truncated");
  const Check fragment = check_texts({row_of(job, job.first_bytes) + row_of(job, job.last_bytes)}, given_h100);
  EXPECT_EQ(fragment.verdict, Verdict::pass);
  EXPECT_THAT(said_as(fragment, "as-expected"), HasSubstr("allreduce on 8 ranks (1 node assumed)"));
}

TEST(CheckValidity, ATableWithoutRowsIsInvalidAndDebugOutputAloneIsUnjudged) {
  EXPECT_EQ(check_job({.last_bytes = 0}).verdict, Verdict::invalid);
  const Check debug = check_texts({rdma_on("a b", 2, 2)});
  EXPECT_EQ(debug.verdict, Verdict::unjudged);
  EXPECT_EQ(alarms_of(check_texts({rdma_on("a b", 2, 2)}, {.min_gbs = 1})), "no-timings threshold-not-checked");
}

TEST(CheckValidity, OneRankShowsNothing) {
  const Check check = check_job({.hosts = {"a"}, .gpus = 1});
  EXPECT_EQ(check.verdict, Verdict::unjudged);
  EXPECT_EQ(alarms_of(check), "one-rank");
  EXPECT_THAT(said_as(check, "one-rank"), HasSubstr("without MPI"));
}

TEST(CheckPlateau, OneBadSampleCountsOnlyIfInPlaceRepeatsIt) {
  std::vector<Row> curve = {{.total_bytes = 100, .seconds = 1, .busbw_gbs = 100},
                            {.total_bytes = 200, .seconds = 2, .busbw_gbs = 100},
                            {.total_bytes = 400, .seconds = 10, .busbw_gbs = 40, .in_place_seconds = 4}};
  EXPECT_EQ(plateau_of(curve), 100);
  curve.back().in_place_seconds = 10;
  EXPECT_EQ(plateau_of(curve), 40);
  EXPECT_EQ(plateau_of({}), std::nullopt);
}

TEST(CheckSpeed, AGivenMachineAndAGuessBothFailASlowRun) {
  const SampleJob slow = with_speed(one_node, 200);
  EXPECT_EQ(check_job(slow, given_h100).verdict, Verdict::fail);
  const Check guessed = check_job(slow);
  EXPECT_EQ(guessed.verdict, Verdict::fail);
  EXPECT_EQ(alarms_of(guessed), "below-expected suspects");
  EXPECT_THAT(said_as(guessed, "machine-guessed"), AllOf(HasSubstr("(assumed)"), HasSubstr("--machine dgx-h100")));
}

TEST(CheckSpeed, SaysWhenNoAlgorithmCanReachTheThreshold) {
  const SampleJob job{.collective = Collective::alltoall, .busbw_gbs = 90};
  const Check impossible = check_job(job, {.machine = "dgx-h100", .min_gbs = 400});
  EXPECT_EQ(impossible.verdict, Verdict::fail);
  EXPECT_EQ(alarms_of(impossible), "below-threshold impossible-threshold");
  EXPECT_EQ(alarms_of(check_job(job, {.machine = "dgx-h100", .min_gbs = 92})), "below-threshold");
  EXPECT_EQ(alarms_of(check_job(job, {.machine = "dgx-h100", .min_gbs = 85})), "");
}

TEST(CheckSpeed, AResultAboveTheCeilingQuestionsTheMachine) {
  const Check check = check_job({}, {.machine = "dgx-h100", .sets = {{"nics", "1"}}});
  EXPECT_EQ(alarms_of(check), "above-ceiling");
  EXPECT_EQ(alarms_of(check_job({.gpu = sample_a100, .hosts = {"a"}, .busbw_gbs = 230}, given_h100)),
            "below-expected machine-differs suspects");
}

TEST(CheckSpeed, TheSpeedOfARingOnTwoNodesPassesOnlyIfOneWasForced) {
  const SampleJob ring{.busbw_gbs = 95, .debug = rdma_on("a b", 2, 2)};
  EXPECT_EQ(check_job(ring).verdict, Verdict::unjudged);
  SampleOptions given{.machine = "dgx-h100", .sets = {{"nics", "2"}}};
  EXPECT_THAT(said_as(check_job(ring, given), "suspects"), HasSubstr("(1) a ring"));
  given.algorithm = "ring";
  EXPECT_EQ(alarms_of(check_job(ring, given)), "");
}

TEST(CheckSpeed, GuessesTheUsualMachineAndNamesALesserOneThatFits) {
  const SampleJob pair{.gpu = sample_a100, .hosts = {"a"}, .gpus = 2};
  EXPECT_THAT(said_as(check_job(with_speed(pair, 78)), "lesser-machine"), HasSubstr("--machine hgx-a100-quad"));
  EXPECT_EQ(check_job(with_speed(pair, 200)).runs.at(0).machine, "dgx-a100");
  const std::pair<const char*, double> healthy[] = {
      {"NVIDIA H800", 200}, {"NVIDIA H20", 470}, {"NVIDIA A800-SXM4-80GB", 155}, {"NVIDIA A100 80GB PCIe", 15}};
  for (const auto& [gpu, gbs] : healthy) {
    const Check check = check_job({.gpu = gpu, .hosts = {"a"}, .busbw_gbs = gbs});
    EXPECT_EQ(alarms_of(check), "") << gpu;
    EXPECT_NE(said_as(check, "as-expected"), "") << gpu;
  }
  EXPECT_EQ(check_job({.gpu = "NVIDIA A100 80GB PCIe", .hosts = {"a"}, .busbw_gbs = 8}).verdict, Verdict::unjudged);
  EXPECT_THAT(said_as(check_job({.gpu = "NVIDIA Z9000"}), "not-predicted"), HasSubstr("Z9000"));
}

TEST(CheckSpeed, PredictsAllTheGroupsOfASplitAtOnce) {
  // Each GPU forms a group with its like on the other host, and so has one NIC to itself.
  const SampleJob group{.gpus = 1, .busbw_gbs = 48};
  std::string log = "# Collective test starting: all_reduce_perf\n# Using devices\n";
  for (int rank = 0; rank < 16; ++rank) {
    log += text("#  Rank {} Group {} Pid 7 on {} device {} [0x10] {}\n", rank, rank % 8, rank < 8 ? "a" : "b", rank % 8,
                sample_h100);
  }
  log += row_of(group, group.last_bytes) + group.ending;
  EXPECT_NEAR(check_texts({log}, given_h100).runs.at(0).expected_busbw_gbs.value_or(0), 48, 3);
  EXPECT_NEAR(
      check_texts({log}, {.machine = "dgx-h100", .sets = {{"nics", "4"}}}).runs.at(0).expected_busbw_gbs.value_or(0),
      24, 2);
}

TEST(CheckSpeed, AsksForWhatAnMpiLogLacks) {
  const std::string log = "# OSU MPI Allreduce Latency Test v5.6\n# Size Avg Latency(us)\n1048576 400.00\n";
  EXPECT_THAT(said_as(check_texts({log}, {.machine = "cpu-cluster"}), "not-predicted"), HasSubstr("give --ranks"));
  EXPECT_NE(said_as(check_texts({log}, {.machine = "cpu-cluster", .logs = {.ranks = 4}}), "as-expected"), "");
}

TEST(CheckSpeed, JudgesAnMpiGatherByItsSlowestRank) {
  const auto checked = [](const std::string& table) {
    return check_texts({"# OSU MPI Gather Latency Test v5.6\n# Size Avg Latency(us)" + table},
                       {.machine = "cpu-cluster", .logs = {.ranks = 16, .nodes = 16}});
  };
  // The root's NIC takes 15 MiB in about a millisecond.
  const std::string more = " Min Latency(us) Max Latency(us) Iterations\n1048576 400.00 100.00 ";
  EXPECT_THAT(said_as(checked(more + "1500.00 100\n"), "as-expected"), HasSubstr("for the slowest rank"));
  EXPECT_EQ(checked(more + "1500.00 100\n").verdict, Verdict::pass);
  EXPECT_EQ(checked(more + "30000.00 100\n").verdict, Verdict::fail);
  EXPECT_THAT(said_as(checked("\n1048576 1500.00\n"), "within-model-error"), HasSubstr("only the mean"));
  EXPECT_EQ(checked("\n1048576 30000.00\n").verdict, Verdict::fail);
}

TEST(CheckShape, BlamesUnalignedBlocksAndNotTheHardware) {
  SampleJob job{.collective = Collective::alltoall, .hosts = {"a"}, .gpus = 5, .busbw_gbs = 350};
  job.first_bytes = job.last_bytes = std::uint64_t{80} << 24;
  job.ending.insert(0, row_of(with_speed(job, 9), (std::uint64_t{160} << 24) + 20));
  EXPECT_EQ(alarms_of(check_job(job)), "bandwidth-dip below-expected unaligned-blocks");
}

TEST(CheckShape, NoticesSamplesThatStall) {
  SampleJob job = one_node;
  for (int sample = 0; sample < 18; ++sample) job.ending.insert(0, row_of(job, job.last_bytes));
  EXPECT_EQ(alarms_of(check_job(job)), "");
  for (int sample = 0; sample < 2; ++sample)
    job.ending.insert(0, "8589934592 2147483648 float sum -1 200000 42.95 75.16 0 31350 274.00 479.50 0\n");
  EXPECT_EQ(alarms_of(check_job(job)), "tail-noise");
}

TEST(CheckShape, MentionsAHighLatencyThatLargeSizesHide) {
  SampleJob job = one_node;
  job.ending.insert(0, "8 2 float sum -1 900.0 0.00 0.00 0 900.0 0.00 0.00 0\n");
  EXPECT_THAT(said_as(check_job(job), "high-latency"), HasSubstr("900 us at 8 B"));
}

TEST(CheckCauses, SocketsMatterOnlyBetweenNodes) {
  const std::string sockets = info_on("a", "NET/Socket : Using [0]eth0:192.0.2.1<0>");
  EXPECT_EQ(alarms_of(check_job(with_debug(one_node, sockets + info_on("a", "Using network Socket")))), "");
  EXPECT_EQ(alarms_of(check_texts({sockets})), "no-timings socket-fallback");

  const std::string no_verbs = warning_on("a b", "misc/ibvwrap.cc", "Failed to open libibverbs.so[.1]");
  EXPECT_EQ(alarms_of(check_job({.busbw_gbs = 3, .debug = no_verbs})), "below-expected socket-fallback");
  EXPECT_EQ(alarms_of(check_job({.debug = no_verbs})), "");
}

TEST(CheckCauses, StorageNicsAndDistantOnesRaiseNoAlarm) {
  const std::string debug =
      rdma_on("a b", 10, 8) + info_on("a", "GPU Direct RDMA Disabled for GPU 18000 / HCA 9 (distance 7 > 4)");
  EXPECT_EQ(alarms_of(check_job({.debug = debug}, given_h100)), "");
}

TEST(CheckCauses, NamesTheCapOnChannels) {
  const Check check = check_job(
      with_debug(with_speed(one_node, 70), info_on("a", "NCCL_MAX_NCHANNELS set by environment to 2.") +
                                               info_on("a", "2 coll channels, 2 nvls channels, 2 p2p channels")));
  EXPECT_THAT(said_as(check, "fewer-channels"), HasSubstr("Rerun without NCCL_MAX_NCHANNELS"));
  EXPECT_THAT(said_as(check, "overrides"), HasSubstr("NCCL_MAX_NCHANNELS=2"));
}

TEST(CheckCauses, AForcedProtocolIsPredictedAndThenBlamed) {
  const Check check =
      check_job(with_debug(with_speed(one_node, 135), info_on("a", "NCCL_PROTO set by environment to LL")), given_h100);
  EXPECT_THAT(said_as(check, "slower-algorithm"), AllOf(HasSubstr("error"), HasSubstr("forces"), HasSubstr("LL")));
}

TEST(CheckCauses, NamesTheOddHost) {
  const Check check =
      check_job({.hosts = {"a", "b", "c"},
                 .busbw_gbs = 200,
                 .debug = info_on("a b", "NCCL version 2.22.3+cuda12.4") +
                          info_on("c", "NCCL version 2.19.3+cuda12.4") + rdma_on("a c", 8, 0) + rdma_on("b", 7, 0)});
  EXPECT_THAT(said_as(check, "hosts-differ"), AllOf(HasSubstr("2.19.3 on c"), HasSubstr("ports: 7 on b")));
}

TEST(CheckCauses, AHostOnWhichNcclFindsAPortLessNeverPasses) {
  const auto with_ports = [](int most, int on_b) {
    return check_job(
        {.hosts = {"a", "b", "c"}, .busbw_gbs = 370, .debug = rdma_on("a c", most, 0) + rdma_on("b", on_b, 0)});
  };
  EXPECT_EQ(with_ports(8, 7).verdict, Verdict::unjudged);
  EXPECT_THAT(said_as(with_ports(8, 7), "missing-hardware"), HasSubstr("7 RDMA ports on b"));
  EXPECT_EQ(with_ports(9, 8).verdict, Verdict::pass);
}

TEST(CheckCauses, OneNicThatAVariableLeavesIsNotTakenForTheDesign) {
  SampleJob job{.hosts = {"a", "b", "c"}, .busbw_gbs = 47, .debug = rdma_on("a b c", 1, 0)};
  EXPECT_EQ(check_job(job).verdict, Verdict::pass);
  job.debug += info_on("a b c", "NCCL_IB_HCA set to mlx5_0");
  EXPECT_EQ(check_job(job).verdict, Verdict::unjudged);
  EXPECT_EQ(check_job(job, {.sets = {{"nics", "1"}}}).verdict, Verdict::pass);
}

TEST(CheckCauses, NodesOfARackShouldUseNvlink) {
  SampleJob job{.gpu = "NVIDIA GB200", .gpus = 4, .busbw_gbs = 190, .debug = rdma_on("a b", 4, 4)};
  EXPECT_EQ(alarms_of(check_job(job)), "below-expected lesser-machine mnnvl-off");
  job.debug += info_on("a", "Channel 00/0 : 3[3] -> 4[0] via P2P/MNNVL");
  EXPECT_EQ(said_as(check_job(job), "mnnvl-off"), "");
}

TEST(CheckCauses, DebugOutputInAnotherFileExplainsTheRun) {
  const Check check = check_texts({log_of({.busbw_gbs = 150}), rdma_on("a", 8, 8, ""), rdma_on("b", 8, 8, "")});
  EXPECT_EQ(check.runs.size(), 1);
  EXPECT_EQ(alarms_of(check), "below-expected gdr-off");
  EXPECT_THAT(alarms_of(check_texts({log_of({}), rdma_on("c d", 8, 8)})), Not(HasSubstr("gdr-off")));
}

TEST(CheckCauses, ExplainsKnownWarnings) {
  const std::pair<const char*, const char*> warnings[] = {
      {"Cuda failure 'invalid device ordinal'", "gpu-unavailable"},
      {"Cuda failure 'uncorrectable NVLink error detected during the execution'", "gpu-error"},
      {"Cuda failure 2 'out of memory'", "out-of-memory"},
      {"Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 1000", "duplicate-gpu"},
      {"Call to ibv_reg_mr failed with error Cannot allocate memory", "registration-failed"},
      {"socketStartConnect: Connect to 192.0.2.2<1> failed : No route to host", "connection-failed"},
      {"Error while creating shared memory segment /dev/shm/nccl-x (size 9637888)", "shared-memory-failed"},
      {"NET/IB : mlx5_0:1 Got async event : port error", "port-event"},
      {"Something new", "other-warning"}};
  for (const auto& [message, code] : warnings)
    EXPECT_EQ(first_cause_of(check_texts({warning_on("a", "init.cc", message)})), code);
  EXPECT_EQ(alarms_of(check_texts({info_on("a", "ncclCommInitRank comm 0x1 rank 3 nranks 4 cudaDev 3 - Init START")})),
            "init-unfinished no-timings");
}

/// The logs of all pairs of the nodes a to f. A speed of zero stands for a run that never finished.
Check check_all_pairs(double (*speed)(char, char)) {
  std::vector<std::string> logs;
  for (char first = 'a'; first <= 'f'; ++first) {
    for (auto second = static_cast<char>(first + 1); second <= 'f'; ++second) {
      SampleJob job{.hosts = {{first}, {second}}, .busbw_gbs = speed(first, second)};
      if (job.busbw_gbs == 0) job = {.hosts = job.hosts, .last_bytes = 0, .ending = ""};
      logs.push_back(log_of(job));
    }
  }
  return check_texts(logs);
}

TEST(CheckMatrix, FindsGroupsAndOrdersTheNodesByThem) {
  const Check check = check_all_pairs([](char a, char b) {
    return a + b == 'a' + 'b' ? 0. : (a - b) % 2 == 0 ? 450. : 100.;
  });
  EXPECT_EQ(alarms_of(check), "below-expected run-truncated slow-groups unfinished-pairs");
  EXPECT_THAT(said_as(check, "slow-groups"), HasSubstr("Group 1: a, c and e. Group 2: b, d and f."));
  EXPECT_EQ(join(check.matrices.at(0).hosts, ""), "acebdf");
}

TEST(CheckMatrix, HealthyPairsGiveFewFindings) {
  const Check check = check_all_pairs([](char a, char b) { return 440. + a - b; });
  EXPECT_EQ(alarms_of(check), "");
  EXPECT_THAT(said_as(check, "nodes-alike"), HasSubstr("all 15 results"));
  EXPECT_THAT(said_as(check, "as-expected"), HasSubstr("more like this"));
  EXPECT_LT(check.findings.size(), 6);
}

TEST(CheckMatrix, FindsANodeThatIsSlowAlone) {
  const Check check = check_texts(
      {log_of(one_node), log_of({.hosts = {"b"}, .busbw_gbs = 390}), log_of({.hosts = {"c"}, .busbw_gbs = 478})});
  EXPECT_EQ(check.verdict, Verdict::fail);
  EXPECT_THAT(said_as(check, "slow-node"), AllOf(HasSubstr(": b gives"), HasSubstr("alone")));
}

TEST(CheckSpeed, AnOverrideThatCripplesTheMachineFails) {
  const SampleJob job{.busbw_gbs = 60, .debug = info_on("a b", "NCCL_PROTO set by environment to LL")};
  EXPECT_EQ(check_job(job, given_h100).verdict, Verdict::fail);
  EXPECT_THAT(said_as(check_job(job, given_h100), "slower-algorithm"), HasSubstr("error"));
  EXPECT_NE(check_job(job).verdict, Verdict::pass);
}

TEST(CheckEvidence, DebugOutputOfAJobThatDiedIsInvalid) {
  const std::string start = info_on("a", "Using network IB");
  EXPECT_EQ(check_texts({start + warning_on("a", "enqueue.cc", "Cuda failure 'uncorrectable ECC error'")}).verdict,
            Verdict::invalid);
  EXPECT_EQ(check_texts({start + warning_on("a", "ibvwrap.cc", "Failed to open libibverbs.so")}).verdict,
            Verdict::unjudged);
}

TEST(CheckEvidence, ALineThatWrapsInsideItsLastWordShowsNothingOfGpuDirect) {
  EXPECT_EQ(said_as(check_job({.busbw_gbs = 150, .debug = rdma_on("a b", 8, 8, "/GDR")}), "gdr-off"), "");
  EXPECT_NE(said_as(check_job({.busbw_gbs = 150, .debug = rdma_on("a b", 8, 8, "")}), "gdr-off"), "");
}

TEST(CheckEvidence, NotesASweepThatMemoryCutShort) {
  const SampleJob job{.debug = "# Reducing maxBytes to 8589934592 due to memory limitation\n"};
  EXPECT_EQ(alarms_of(check_job(job, {.min_gbs = 400})), "sweep-reduced");
}

TEST(CheckEvidence, DoubtsABandwidthThatDoesNotFollowFromItsTime) {
  const std::string heading = "collective,ranks,bytes,time_us,busbw_gbs\n";
  EXPECT_EQ(alarms_of(check_texts({heading + "allreduce,16,1073741824,45000,445\n"})),
            "inconsistent-row not-predicted");
  EXPECT_EQ(alarms_of(check_texts({heading + "allreduce,16,1073741824,4500,445\n"})), "not-predicted");
}

}  // namespace
}  // namespace ringside
