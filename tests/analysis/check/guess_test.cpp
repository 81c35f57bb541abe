// Verdicts where the machine is guessed, or the model is known to be far off.
#include "core/text.h"
#include "sample_job.h"

namespace ringside {
namespace {

using ::testing::AllOf;
using ::testing::Not;

SampleJob four_nodes(double gbs) {
  return {.collective = Collective::allgather, .hosts = {"a", "b", "c", "d"}, .busbw_gbs = gbs};
}

std::string ibstat_of(int ports, int gigabits) {
  std::string listing;
  for (int port = 0; port < ports; ++port) {
    listing += text(
        "CA 'mlx5_{}'\n\tCA type: MT4129\n\tNumber of ports: 1\n\tPort 1:\n\t\tState: Active\n"
        "\t\tPhysical state: LinkUp\n\t\tRate: {}\n\t\tLink layer: InfiniBand\n",
        port, gigabits);
  }
  return listing;
}

TEST(Guess, ARunThatSuitsLesserNicsIsUnjudgedAndNamesThem) {
  const Check check = check_job(four_nodes(185));
  EXPECT_EQ(check.verdict, Verdict::unjudged);
  EXPECT_THAT(said_as(check, "lesser-machine"), AllOf(HasSubstr("200 Gb/s"), HasSubstr("--set nic_bandwidth=200Gb/s")));
}

TEST(Guess, ARunTooSlowForEveryMachineFails) {
  const Check check = check_job(four_nodes(2));
  EXPECT_EQ(check.verdict, Verdict::fail);
  EXPECT_THAT(said_as(check, "below-expected"), HasSubstr("Even with 1 NIC"));
}

TEST(Guess, AFastRunOnTheSameHostsRulesOutALesserMachine) {
  SampleJob fast = four_nodes(370);
  fast.collective = Collective::allgather;
  EXPECT_EQ(check_texts({log_of(four_nodes(185)), log_of(fast)}).verdict, Verdict::fail);
  fast.hosts.back() = "another";
  EXPECT_EQ(check_texts({log_of(four_nodes(185)), log_of(fast)}).verdict, Verdict::unjudged);
}

TEST(Guess, IbstatBesideTheLogSettlesTheNics) {
  const std::string log = log_of(four_nodes(185));
  EXPECT_EQ(check_texts({log, ibstat_of(8, 200)}).verdict, Verdict::pass);
  EXPECT_EQ(check_texts({log, ibstat_of(8, 400)}).verdict, Verdict::fail);
  EXPECT_EQ(check_texts({ibstat_of(8, 400)}).verdict, Verdict::unjudged);
}

TEST(Guess, IbstatOfManyHostsNamesTheOneWithASlowLink) {
  const std::string fast = ibstat_of(8, 400);
  const std::string slow = std::string(fast).replace(fast.rfind("400"), 3, "200");
  const std::vector<std::string_view> slow_lines = split(slow, '\n');
  std::string listing;
  std::size_t at = 0;
  for (const std::string_view line : split(fast, '\n'))
    listing += text("a: \t{0}\r\nb: \t{0}\r\nc.example: \t{1}\r\nelsewhere: \t{1}\r\n", line, slow_lines.at(at++));
  const Check check = check_texts({log_of(four_nodes(185)), listing});
  EXPECT_EQ(first_cause_of(check), "slow-link-rate");
  EXPECT_THAT(blamed_by(check.findings, check.verdict).hosts, testing::ElementsAre("c"));
}

TEST(Guess, IbstatusAboveTheTableCountsToo) {
  std::string listing;
  for (int port = 0; port < 8; ++port) {
    listing += text(
        "Infiniband device 'mlx5_{}' port 1 status:\n\tbase lid:\t 0x1\n\tstate:\t\t 4: ACTIVE\n"
        "\tphys state:\t 5: LinkUp\n\trate:\t\t 200 Gb/sec (4X HDR)\n\tlink_layer:\t InfiniBand\n\n",
        port);
  }
  EXPECT_EQ(check_texts({listing + log_of(four_nodes(185))}).verdict, Verdict::pass);
}

TEST(Guess, SetCorrectsIt) {
  EXPECT_EQ(check_job(four_nodes(185), {.sets = {{"nic_bandwidth", "200Gb/s"}}}).verdict, Verdict::pass);
  EXPECT_EQ(check_job(four_nodes(185), {.sets = {{"nic_bandwidth", "400Gb/s"}, {"nics", "8"}}}).verdict, Verdict::fail);
}

TEST(Guess, ACauseInTheLogLeavesNoExcuse) {
  SampleJob job = four_nodes(185);
  job.debug = rdma_on("a b c", 8, 8) + rdma_on("d", 8, 8, "");
  const Check check = check_job(job);
  EXPECT_EQ(check.verdict, Verdict::fail);
  EXPECT_EQ(first_cause_of(check), "gdr-off");
  EXPECT_THAT(blamed_by(check.findings, check.verdict).hosts, testing::ElementsAre("d"));
}

TEST(Guess, AB300IsHeldAgainstItsOwnNics) {
  SampleJob job = four_nodes(385);
  job.gpu = "NVIDIA B300 SXM6 AC";
  EXPECT_EQ(check_job(job).verdict, Verdict::unjudged);
}

TEST(Guess, CardsOnPcieAreJudged) {
  const auto cards = [](double gbs) {
    return check_job({.gpu = "NVIDIA GeForce RTX 5090", .hosts = {"a"}, .busbw_gbs = gbs}).verdict;
  };
  EXPECT_EQ(cards(30), Verdict::pass);
  EXPECT_EQ(cards(1), Verdict::fail);
}

TEST(Guess, CardsThatFillTheirSlotsPassWhateverTheirNics) {
  SampleJob job{.gpu = "NVIDIA L40S", .gpus = 4, .busbw_gbs = 23};
  const Check check = check_job(job);
  EXPECT_EQ(check.verdict, Verdict::pass);
  EXPECT_THAT(said_as(check, "machine-guessed"), HasSubstr("from the speed"));
  for (const double slowed : {23 * 0.75, 23 * 0.5, 2.0}) {
    job.busbw_gbs = slowed;
    EXPECT_NE(check_job(job).verdict, Verdict::pass) << slowed;
  }
  // Pairs of these may have bridges, and so be able to do more.
  EXPECT_EQ(check_job({.gpu = "NVIDIA A100 80GB PCIe", .gpus = 4, .busbw_gbs = 23}).verdict, Verdict::unjudged);
}

TEST(Guess, BridgedCardsThatOutrunTheirPathsStayUnjudged) {
  const SampleJob job{.gpu = "NVIDIA A100 80GB PCIe", .hosts = {"a"}, .gpus = 4, .busbw_gbs = 45};
  EXPECT_EQ(check_job(job, {.machine = "azure-ncv4"}).verdict, Verdict::unjudged);
}

TEST(Guess, TheSpeedShowsHowCardsReachEachOther) {
  const auto guess_at = [](const char* gpu, double gbs) {
    const Check check = check_job({.gpu = gpu, .hosts = {"a"}, .gpus = 4, .busbw_gbs = gbs});
    EXPECT_EQ(check.verdict, Verdict::pass) << gpu << " at " << gbs;
    return said_as(check, "machine-guessed");
  };
  EXPECT_THAT(guess_at("NVIDIA L40S", 14), testing::Not(HasSubstr("NCCL_P2P_LEVEL")));
  EXPECT_THAT(guess_at("NVIDIA L40S", 20), HasSubstr("NCCL_P2P_LEVEL=SYS"));
  EXPECT_THAT(guess_at("NVIDIA A100 80GB PCIe", 30), HasSubstr("pcie-bridged"));
}

TEST(Guess, TwoGb10AreHeldAgainstTheirOneCable) {
  const auto verdict_at = [](double gbs) {
    return check_job({.gpu = "NVIDIA GB10", .gpus = 1, .busbw_gbs = gbs}).verdict;
  };
  EXPECT_EQ(verdict_at(22), Verdict::pass);
  EXPECT_NE(verdict_at(12), Verdict::pass);
  EXPECT_EQ(verdict_at(2), Verdict::fail);
}

TEST(Guess, CardsWithNicsBesideThemHaveNarrowMarginsAcrossACpu) {
  const auto verdict_at = [](double gbs) {
    return check_job({.gpu = "NVIDIA RTX PRO 6000", .busbw_gbs = gbs},
                     {.machine = "rtx-pro-server", .sets = {{"NCCL_P2P_LEVEL", "PHB"}, {"NCCL_SHM_DISABLE", "1"}}})
        .verdict;
  };
  EXPECT_EQ(verdict_at(47), Verdict::pass);
  EXPECT_NE(verdict_at(37), Verdict::pass);
}

TEST(Guess, CardsOnDirectPathsHaveNarrowMargins) {
  const auto verdict_at = [](double gbs) {
    return check_job({.gpu = "NVIDIA L40S", .hosts = {"a"}, .gpus = 2, .busbw_gbs = gbs}, {.machine = "pcie-switched"})
        .verdict;
  };
  EXPECT_EQ(verdict_at(21), Verdict::pass);
  EXPECT_EQ(verdict_at(19.5), Verdict::unjudged);
  EXPECT_EQ(verdict_at(12), Verdict::fail);
}

TEST(Guess, CardsWithUnknownNicsDontFailForWantOfGpuDirect) {
  const Check check = check_job({.gpu = "Tesla T4", .gpus = 4, .busbw_gbs = 3, .debug = rdma_on("a b", 1, 1, "")});
  EXPECT_EQ(check.verdict, Verdict::unjudged);
  EXPECT_THAT(said_as(check, "not-predicted"), HasSubstr("any NICs"));
}

TEST(Guess, ANameThatHidesABetterGpuGivesNoPass) {
  for (const char* gpu : {"AMD Radeon Graphics", "NVIDIA L20Y"})
    EXPECT_EQ(check_job({.gpu = gpu, .hosts = {"a"}, .busbw_gbs = 14}).verdict, Verdict::unjudged) << gpu;
}

TEST(Guess, BridgedCardsAreHeldAgainstTheirBridges) {
  const auto verdict_of = [](const char* gpu, int gpus, double gbs) {
    return check_job({.gpu = gpu, .hosts = {"a"}, .gpus = gpus, .busbw_gbs = gbs}).verdict;
  };
  EXPECT_EQ(verdict_of("NVIDIA H200 NVL", 4, 340), Verdict::pass);
  EXPECT_NE(verdict_of("NVIDIA H200 NVL", 4, 170), Verdict::pass);
  EXPECT_EQ(verdict_of("AMD Instinct MI210", 4, 100), Verdict::pass);
  EXPECT_NE(verdict_of("AMD Instinct MI210", 4, 50), Verdict::pass);
}

TEST(Guess, ALoneGh200HasTheFastestUsualNic) {
  EXPECT_EQ(check_job({.gpu = "NVIDIA GH200 480GB", .gpus = 1, .busbw_gbs = 46}).verdict, Verdict::pass);
  EXPECT_EQ(check_job({.gpu = "NVIDIA GH200 480GB", .gpus = 1, .busbw_gbs = 23}).verdict, Verdict::unjudged);
}

TEST(Guess, AListOfRanksWithoutHostsStillNamesTheGpu) {
  const auto verdict_at = [](double gbs) {
    const std::string log = log_of({.busbw_gbs = gbs});
    const std::string shared =
        "# Using devices\n#  Rank  0 device  0 [0000:18:00] NVIDIA H100 80GB HBM3 (first node)\n#  ...\n" +
        log.substr(log.find('\n', log.rfind(" Rank ")) + 1);
    return check_texts({shared}, {.logs = {Collective::allreduce, 16, 2}}).verdict;
  };
  EXPECT_EQ(verdict_at(470), Verdict::pass);
  EXPECT_NE(verdict_at(235), Verdict::pass);
}

TEST(Guess, GraceNeedsALevelForGpuDirectAndNoModule) {
  const Check check =
      check_job({.gpu = "NVIDIA GH200 480GB", .gpus = 1, .busbw_gbs = 14, .debug = rdma_on("a b", 1, 1, "")});
  EXPECT_THAT(said_as(check, "gdr-off"), HasSubstr("NCCL_NET_GDR_LEVEL"));
}

TEST(Guess, TheStackComesFromTheLogOrFromTheUser) {
  SampleJob job = four_nodes(385);
  EXPECT_THAT(said_as(check_job(job), "machine-guessed"), HasSubstr("stack infiniband (assumed)"));
  EXPECT_THAT(said_as(check_job(four_nodes(70), {.sets = {{"stack", "tcpx"}}}), "machine-guessed"),
              HasSubstr("gcp-a3-high"));
  job.debug = info_on("a", "NET/OFI Selected Provider is efa");
  EXPECT_THAT(said_as(check_job(job), "machine-guessed"), AllOf(HasSubstr("efa (from the log)"), HasSubstr("aws-p5")));
}

TEST(Guess, AnUnknownCardIsJudgedWhereItsRingsShowItsPcieLink) {
  SampleJob job{.gpu = "NVIDIA Z9", .hosts = {"a"}, .gpus = 2, .busbw_gbs = 14};
  EXPECT_EQ(check_job(job).verdict, Verdict::unjudged);
  job.debug = info_on("a", "Pattern 4, crossNic 0, nChannels 1, bw 20.000000/20.000000, type PHB/PIX, sameChannels 1");
  EXPECT_EQ(check_job(job).verdict, Verdict::pass);
}

TEST(Paths, RingsThatTheHardwareShouldBeatAreAFinding) {
  const auto said_of = [](const std::string& rings, double gbs) {
    SampleJob job = four_nodes(gbs);
    job.debug = info_on("a", text("Pattern 4, crossNic 0, nChannels {}, sameChannels 0", rings));
    return said_as(check_job(job, {.machine = "dgx-h100"}), "unexpected-paths");
  };
  EXPECT_EQ(said_of("8, bw 48.000000/48.000000, type NVL/PXN", 385), "");
  EXPECT_THAT(said_of("8, bw 24.000000/24.000000, type NVL/PHB", 190), HasSubstr("cross a CPU on the way to the NICs"));
  EXPECT_THAT(said_of("8, bw 24.000000/24.000000, type NVL/PIX", 190), HasSubstr("should have 8 of 48 GB/s"));
  EXPECT_THAT(said_of("1, bw 20.000000/20.000000, type SYS/SYS", 20), HasSubstr("cross PCIe between the GPUs"));
}

TEST(Margins, WhereTheModelIsFarOffARunIsUnjudged) {
  const std::string row = "collective,ranks,nodes,bytes,busbw_gbs\nallreduce,512,64,17179869184,";
  const Check check = check_texts({row + "200\n"}, {.machine = "dgx-h100"});
  EXPECT_EQ(check.verdict, Verdict::unjudged);
  EXPECT_THAT(said_as(check, "within-model-error"), HasSubstr("hundreds of GPUs"));
  EXPECT_EQ(check_texts({row + "200\n"}, {.machine = "dgx-h100", .min_gbs = 190}).verdict, Verdict::pass);
}

TEST(Advice, SuspectsArePossibleOnTheMachine) {
  const Check check = check_job({.gpu = sample_a100, .gpus = 1, .busbw_gbs = 10, .debug = rdma_on("a b", 1, 1)},
                                {.machine = "dgx-a100", .sets = {{"nics", "1"}}});
  EXPECT_THAT(said_as(check, "suspects"), AllOf(HasSubstr("ACS"), Not(HasSubstr("idle NICs"))));
}

TEST(Advice, SeveralCollectivesGetOneDiagnosis) {
  const Check check =
      check_texts({log_of({.busbw_gbs = 120}), log_of({.collective = Collective::allgather, .busbw_gbs = 95}),
                   log_of({.collective = Collective::alltoall, .busbw_gbs = 22})},
                  {.machine = "dgx-h100"});
  const std::string said = said_as(check, "simulated-cause") + said_as(check, "no-simulated-cause");
  EXPECT_EQ(std::count(said.begin(), said.end(), '\n'), 1);
  EXPECT_THAT(said, HasSubstr("2 other collectives"));
}

TEST(Guess, ALinkThatTrainedBadlyLowersNoExpectation) {
  std::string one_lane = ibstat_of(8, 100);
  for (std::size_t at = one_lane.find("100\n"); at != std::string::npos; at = one_lane.find("100\n"))
    one_lane.insert(at + 3, " Gb/sec (1X NDR)");
  for (const auto& [listing, gbs] : {std::pair(ibstat_of(8, 40), 38), {one_lane, 95}}) {
    const Check check = check_texts({log_of(four_nodes(gbs)), listing});
    EXPECT_EQ(check.verdict, Verdict::fail);
    EXPECT_EQ(first_cause_of(check), "slow-link-rate");
  }
}

TEST(Guess, AHostWithFewerActivePortsIsNamedAndNeverPasses) {
  const std::string whole = ibstat_of(8, 400);
  const std::string down = std::string(whole).replace(whole.rfind("Active"), 6, "Down");
  const std::string rule = "---------------\n";
  for (const std::string& listing : {text("{0}a,b,d (3)\n{0}{1}{0}c\n{0}{2}", rule, whole, down),
                                     text("[root@a ~]# ibstat\n{}$ ssh root@c ibstat\n{}", whole, ibstat_of(7, 400))}) {
    const Check fast = check_texts({log_of(four_nodes(385)), listing});
    EXPECT_EQ(fast.verdict, Verdict::unjudged);
    EXPECT_THAT(said_as(fast, "missing-hardware"), HasSubstr("ports on c than"));
    const Check slow = check_texts({log_of(four_nodes(185)), listing});
    EXPECT_THAT(blamed_by(slow.findings, slow.verdict).hosts, testing::ElementsAre("c"));
  }
}

TEST(Guess, TheListingOfAHostThatTookNoPartSettlesNothing) {
  for (const auto& [name, prompt] :
       {std::pair("ibstat_login1.txt", ""), {"io2/ibstat.txt", ""}, {"ibstat.txt", "root@io2:~# ibstat\n"}}) {
    const Scratch scratch;
    const Check check = check_paths(
        {scratch.write("run.log", log_of(four_nodes(185))), scratch.write(name, prompt + ibstat_of(8, 200))});
    EXPECT_EQ(check.verdict, Verdict::unjudged) << name;
    EXPECT_THAT(said_as(check, "file-skipped"), HasSubstr("took no part"));
  }
}

TEST(Guess, ALesserMachineThanTheLogsGpuPassesNothing) {
  EXPECT_EQ(check_job({.hosts = {"a"}, .busbw_gbs = 235}, {.machine = "dgx-a100"}).verdict, Verdict::unjudged);
}

TEST(Guess, AWideBandOfSlowSizesFailsWithoutAJump) {
  const auto with_stall = [](double most_us) {
    const SampleJob job{.busbw_gbs = 470, .first_bytes = 1024};
    std::string log = log_of(job);
    for (std::uint64_t bytes = job.first_bytes; bytes <= job.last_bytes; bytes *= 2) {
      const double kilobytes = static_cast<double>(bytes) / 1e3;
      SampleJob slow = job;
      slow.busbw_gbs = std::min(job.busbw_gbs, 1.875 * kilobytes / std::min(most_us, 10 * kilobytes));
      const std::string row = "\n" + row_of(job, bytes);
      log.replace(log.find(row), row.size(), "\n" + row_of(slow, bytes));
    }
    return check_texts({log});
  };
  EXPECT_EQ(with_stall(20).verdict, Verdict::pass);
  EXPECT_THAT(said_as(with_stall(1500), "slow-sizes"), HasSubstr("error: "));
}

TEST(Guess, APcieServerThatBeatsItsPathsPassesOnlyNearItsCeiling) {
  const auto check_at = [](double gbs) {
    return check_job({.gpu = "NVIDIA L40S", .hosts = {"a"}, .busbw_gbs = gbs}, {.machine = "pcie-switched"});
  };
  EXPECT_EQ(check_at(14).verdict, Verdict::pass);
  EXPECT_EQ(alarms_of(check_at(20)), "machine-differs");
  EXPECT_EQ(check_at(20).verdict, Verdict::unjudged);
  EXPECT_EQ(check_at(25).verdict, Verdict::pass);
}

}  // namespace
}  // namespace ringside
