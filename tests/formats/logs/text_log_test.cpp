#include <sstream>

#include "formats/logs/samples.h"

namespace ringside {
namespace {

void expect_same_after(const std::function<std::string(const std::string&)>& change) {
  for (const std::string& sample : {nccl_sample, osu_sample, imb_sample}) {
    const Logs logs = logs_in(change(sample), {.ranks = 4});
    EXPECT_EQ(outlines(logs), outlines(logs_in(sample, {.ranks = 4}))) << change(sample);
    EXPECT_THAT(warnings_in(logs), IsEmpty()) << change(sample);
  }
}

TEST(TextLog, IgnoresWhatStandsBeforeEachLine) {
  for (const std::string prefix : {"[1,0]<stdout>:",
                                   "[prterun-a1-77@1,0]<stdout>: ",
                                   " 0: ",
                                   "[0] ",
                                   "a1: ",
                                   "a1 0: ",
                                   "[default0]:",
                                   "worker-1  | ",
                                   "> ",
                                   "2026-01-02T03:04:05.678Z ",
                                   "[pod/launcher/main] 2026-01-02T03:04:05Z ",
                                   "2026-01-02T03:04:05Z stdout F ",
                                   "Fri Jan  2 03:04:05 2026<stdout>:",
                                   "Fri Jan  2 03:04:05 2026[1,0]<stdout>:",
                                   "Jan 02 03:04:05 a1 job[77]: ",
                                   "2026-01-02 03:04:05,678 - INFO - ",
                                   "2026-01-02 03:04:05.678 | INFO | run:main:7 - ",
                                   "(Worker pid=77) ",
                                   "\x1b[1;32m",
                                   "\x1b(B\x1b[m",
                                   "\x1b[36ma1 |\x1b[0m "}) {
    expect_same_after(
        [&](const std::string& log) { return text("{}{}", prefix, with_each(log, "\n", "\n" + prefix)); });
  }
}

TEST(TextLog, IgnoresHowItWasSavedOrPasted) {
  expect_same_after([](const std::string& log) { return "\xEF\xBB\xBF" + with_each(log, "\n", "\r\n\r\n"); });
  expect_same_after([](const std::string& log) { return with_each(log, "  ", "\t"); });
  expect_same_after([](const std::string& log) { return with_each(log, "  ", "\xC2\xA0 "); });
  expect_same_after([](const std::string& log) { return "Here is my log:\n```\n" + log + "```\nAny idea?"; });
  expect_same_after([](const std::string& log) { return "a warning without a line ending" + log; });
}

std::string with_each_line(const std::string& log, const std::function<std::string(std::string_view)>& change) {
  std::string changed;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) changed += change(line);
  return changed;
}

TEST(TextLog, IgnoresWrappersAndHoles) {
  expect_same_after([](const std::string& log) { return "{code:bash}" + log.substr(0, log.size() - 1) + "{code}"; });
  expect_same_after([](const std::string& log) { return "{noformat}\n" + log + "{noformat}\n"; });
  expect_same_after([](const std::string& log) { return "```" + log.substr(0, log.size() - 1) + "```"; });
  expect_same_after([](const std::string& log) { return with_each("\n" + log, "\n# ", "\n"); });
  expect_same_after(
      [](const std::string& log) { return std::string(100'000, '\0') + with_each(log, "\n", {"\n\0\0", 3}); });
  // Runtimes cut lines into pieces, between which the other stream may write.
  expect_same_after([](const std::string& log) {
    return with_each_line(log, [](std::string_view line) {
      const auto record = [](std::string_view words, std::string_view stream) {
        return text(R"({{"log":"{}","stream":"{}","time":"2026-01-02T03:04:05Z"}})", words, stream) + "\n";
      };
      return record(line.substr(0, 7), "stdout") + record("noise\\n", "stderr") +
             record(text("{}\\r\\n", line.substr(7)), "stdout");
    });
  });
  expect_same_after([](const std::string& log) {
    return with_each_line(log, [](std::string_view line) {
      return text("{0} stdout P {1}\n{0} stderr F noise\n{0} stdout F {2}\n", "2026-01-02T03:04:05.6Z",
                  line.substr(0, 7), line.substr(7));
    });
  });
}

TEST(TextLog, JoinsWhatATerminalFolded) {
  const std::string debug = "7a1:11:21 [0] NCCL INFO Channel 00/0 : 0[0] -> 2[0] [send] via NET/IB/0/GDRDMA\n";
  const std::string log = nccl_preamble + debug + nccl_heading + nccl_table + nccl_footer;
  for (std::size_t width = 50; width < 120; ++width) {
    const std::string folded = run_program({"fold", "-w", std::to_string(width)}, ".", log).out;
    const Logs logs = logs_in(folded);
    ASSERT_THAT(outlines(logs), ElementsAre(nccl_outline)) << folded;
    EXPECT_EQ(logs.runs[0].rows[1].in_place_seconds, 202e-6) << folded;
    EXPECT_EQ(logs.runs[0].facts.size(), logs_in(log).runs.at(0).facts.size()) << folded;
    EXPECT_EQ(value_of(logs.runs[0].facts, Topic::gpudirect, "send"), "on") << folded;
    EXPECT_THAT(warnings_in(logs), IsEmpty()) << folded;
  }
}

TEST(TextLog, JoinsFoldedTablesOfOsuAndImb) {
  const std::string osu =
      "# OSU MPI Broadcast Latency Test v7.5\n"
      "# Size       Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations\n"
      "8                       3.10              2.80              3.45        1000\n"
      "16                      3.20              2.90              3.55        1000\n";
  for (const std::string& log : {osu, imb_sample}) {
    for (const char* width : {"50", "54", "60"}) {
      const Logs logs = logs_in(run_program({"fold", "-w", width}, ".", log).out);
      EXPECT_EQ(outlines(logs), outlines(logs_in(log))) << width;
      EXPECT_THAT(warnings_in(logs), IsEmpty()) << width;
    }
  }
}

/// Two jobs' lines in turn, the second twice as slow.
std::string interleaved_jobs(const std::string& log, const std::string& first, const std::string& second) {
  return with_each_line(log, [&](std::string_view line) {
    const std::string slower =
        with_each(with_each(std::string(line), "200.0  20.97  31.46", "400.0 10.49 15.73"), "4.25", "8.50");
    return text("{}{}\n{}{}\n", first, line, second, slower);
  });
}

TEST(TextLog, SeparatesTheRunsOfSeveralHosts) {
  for (const std::string prefix :
       {"n@: ", "192.0.2.@: ", "[pod/job-@/main] ", "worker-@  | ", "n@\t", "2026-01-02T03:04:05Z n@: "}) {
    const Logs logs = logs_in(interleaved_jobs(nccl_sample, with_each(prefix, "@", "1"), with_each(prefix, "@", "2")));
    EXPECT_THAT(outlines(logs), ElementsAre(nccl_outline, with_each(nccl_outline, "200", "400"))) << prefix;
  }
  const Logs silent = logs_in("n3: not today\nnote: done\n" + interleaved_jobs(nccl_sample, "n1: ", "n2: "));
  ASSERT_THAT(outlines(silent), ElementsAre(nccl_outline, HasSubstr("ok"), HasSubstr("failed")));
  EXPECT_THAT(silent.runs[2].hosts, ElementsAre("n3"));
  const Logs osu = logs_in(interleaved_jobs(osu_sample, "a1: ", "b2: "), {.ranks = 2});
  ASSERT_THAT(outlines(osu), ElementsAre(HasSubstr("4.25 us"), HasSubstr("8.5 us")));
  EXPECT_THAT(osu.runs[1].hosts, ElementsAre("b2"));
}

TEST(TextLog, KeepsOneJobTogetherWhateverItsPrefixes) {
  const Logs ranks = logs_in(interleaved_jobs(nccl_sample, "0: ", "1: "));
  EXPECT_THAT(facts_about(ranks.runs.back().facts, Topic::ran_alone), ::testing::Not(IsEmpty()));
  const Logs pods =
      logs_in("[pod/worker/main] b2:11:21 [0] NCCL INFO Using network Socket\n" +
              with_each_line(nccl_sample, [](auto line) { return text("[pod/launcher/main] {}\n", line); }));
  EXPECT_EQ(value_of(pods.runs.at(0).facts, Topic::network), "Socket");
}

TEST(TextLog, HoldsSeveralTools) {
  const Logs logs = logs_in(osu_sample + nccl_sample + imb_sample + osu_sample, {.ranks = 4});
  EXPECT_THAT(outlines(logs), ElementsAre(HasSubstr("allgather"), nccl_outline, HasSubstr("alltoall on 4 ranks, ok"),
                                          HasSubstr("allgather")));
  EXPECT_THAT(warnings_in(logs), IsEmpty());
}

TEST(TextLog, KeepsTuningVariablesAndNoOthers) {
  const Logs logs = logs_in("+ export NCCL_ALGO=\"Ring\"\nexport HOME=/x\nexport NCCL_TOKEN=abc\n" + nccl_sample);
  EXPECT_THAT(values_of(facts_about(logs.runs.at(0).facts, Topic::environment)), ElementsAre("Ring"));
}

TEST(DebugOutput, BecomesFacts) {
  struct Case {
    std::string message;
    Topic topic;
    std::string fact;
  };
  const std::vector<Case> cases = {
      {"NCCL version 2.27.7+cuda12.9", Topic::library_version, "=2.27.7"},
      {"Using network AWS Libfabric", Topic::network, "=AWS Libfabric"},
      {"NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/RoCE [RO]; OOB eth0:192.0.2.1<0>", Topic::nics,
       "IB=mlx5_0:1/IB mlx5_1:1/RoCE"},
      {"NET/Socket : Using [0]eth0:192.0.2.1<0>", Topic::nics, "Socket=eth0"},
      {"NET/IB : No device found.", Topic::no_rdma, "=NET/IB : No device found."},
      {"NET/OFI Selected Provider is efa (found 4 nics)", Topic::provider, "=efa"},
      {"Ring 00 : 0[0] -> 1[1] via P2P/IPC", Topic::transport, "=P2P"},
      {"Channel 00 : 0[1b000] -> 1[3d000] via direct shared memory", Topic::transport, "=SHM"},
      {"Channel 00/0 : 3[3] -> 4[0] via P2P/MNNVL", Topic::transport, "=MNNVL"},
      {"Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/2(3)/GDRDMA/Shared", Topic::gpudirect, "send=on"},
      {"Channel 00/0 : 8[0] -> 0[0] [receive] via NET/IB/2", Topic::gpudirect, "receive=off"},
      {"Channel 00/0 : 8[0] -> 0[0] [receive] via NET/IB/2", Topic::nic_used, "=2"},
      {"Channel 03/12 :    0   1   2", Topic::channels, "rings=12"},
      {"24 coll channels, 0 collnet channels, 16 nvls channels", Topic::channels, "coll=24"},
      {"Pattern 4, crossNic 0, nChannels 6, bw 20.000000/12.000000, type NVL/PIX, sameChannels 1", Topic::graph,
       "ring=6 x 20/12 GB/s NVL/PIX"},
      {"NVLS multicast support is not available on dev 0", Topic::nvls, "=not available"},
      {"1024 Bytes -> Algo 1 proto 0 time 7.2", Topic::tuning, "1024=ring LL"},
      {"AllGather: 512 Bytes -> Algo NVLS_TREE proto SIMPLE channel{Lo..Hi}={0..3}", Topic::tuning,
       "allgather 512=nvls_tree Simple"},
      {"NCCL_P2P_DISABLE set by environment to 1.", Topic::environment, "NCCL_P2P_DISABLE=1"},
      {"NCCL_IB_HCA set to mlx5_0,mlx5_1", Topic::environment, "NCCL_IB_HCA=mlx5_0,mlx5_1"},
      {"comm 0x1 rank 0 nRanks 16 nNodes 2 localRanks 8 localRank 0 MNNVL 0", Topic::nodes, "=2"},
      {"ncclCommInitRank comm 0x1 rank 5 nranks 8 cudaDev 0 - Init START", Topic::unfinished_init, "=5"},
  };
  for (const Case& one : cases) {
    const Logs logs = logs_in("a1:11:21 [0] NCCL INFO " + one.message);
    const FactList facts = facts_about(logs.evidence.at(0).facts, one.topic);
    ASSERT_FALSE(facts.empty()) << one.message;
    EXPECT_EQ(facts[0]->subject + "=" + facts[0]->value, one.fact);
  }
}

TEST(DebugOutput, CountsARepeatedFactOncePerHost) {
  const std::string warning = ":11:21 [0] transport/net_ib.cc:1295 (ncclIbTest) NCCL WARN NET/IB : Got async event\n";
  const Logs logs = logs_in("a1" + warning + "[2026-01-02 03:04:05] b2" + warning + "a1" + warning);
  EXPECT_THAT(logs.evidence.at(0).hosts, ElementsAre("a1", "b2"));
  ASSERT_EQ(logs.evidence[0].facts.size(), 1);
  const Fact& fact = logs.evidence[0].facts[0];
  EXPECT_EQ(fact.subject, "transport/net_ib.cc");
  EXPECT_EQ(fact.count, 3);
  EXPECT_EQ(fact.hosts.at(1).line, 2);
}

TEST(DebugOutput, KeepsABoundedNumberOfFacts) {
  std::string log;
  for (int i = 0; i < 3000; ++i) log += text("a1:11:21 [0] init.cc:1 NCCL WARN trouble {}\n", i);
  EXPECT_EQ(logs_in(log).evidence.at(0).facts.size(), 1024);
}

TEST(DebugOutput, IsFoundAtTheEndOfALongLine) {
  std::string line;
  while (line.size() < 1 << 20) line += "NCCL";
  EXPECT_EQ(value_of(logs_in(line + " INFO Using network IB").evidence.at(0).facts, Topic::network), "IB");
}

TEST(TextLog, AJobSummaryOfAScriptIsNotThatOfNcclras) {
  EXPECT_THAT(outlines(logs_in("Job summary\n===========\n" + nccl_sample)), ElementsAre(nccl_outline));
}

TEST(TextLog, ASelectionKeepsAJobThatDiedBeforeItSaidWhatItRan) {
  const std::string log = osu_sample + nccl_sample + nccl_preamble;
  EXPECT_THAT(outlines(logs_in(log, {.where = {{"collective", "allreduce"}}})),
              ElementsAre(nccl_outline, HasSubstr("truncated")));
  EXPECT_THAT(outlines(logs_in(log, {.where = {{"tool", "osu"}}})), ElementsAre(HasSubstr("allgather")));
}

}  // namespace
}  // namespace ringside
