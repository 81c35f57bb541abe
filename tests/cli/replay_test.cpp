#include <algorithm>

#include "core/text.h"
#include "report/json.h"
#include "support/support.h"

namespace ringside {
namespace {

/// On its platform, computing 1e6 flops and sending 1e6 bytes each take a second, and nothing else takes time.
class ReplayCommand : public testing::Test {
 protected:
  ReplayCommand() {
    scratch.write("p.xml", R"(<platform version="4.1"><config><prop id="network/crosstraffic" value="no"/>
        <prop id="smpi/bw-factor" value="0:1"/></config>
        <cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Mf" bw="1MBps" lat="0"/></platform>)");
  }

  /// Lines are separated by semicolons.
  Ended replay(std::string lines, std::vector<std::string> options = {}) {
    std::replace(lines.begin(), lines.end(), ';', '\n');
    scratch.write("t.txt", lines);
    options.insert(options.begin(), {"replay", "t.txt", "--machine", machine});
    return run_ringside(options, scratch.path());
  }
  Json json(const std::string& lines, std::vector<std::string> options = {}) {
    options.insert(options.end(), {"--exact", "--format", "json"});
    const Ended ended = replay(lines, options);
    EXPECT_EQ(ended.err, "");
    return Json::parse(ended.out);
  }
  double seconds(const std::string& lines, const std::vector<std::string>& options = {}) {
    return json(lines, options)["seconds"];
  }
  static std::string on_ranks(int ranks, const std::string& action) {
    std::string lines;
    for (int rank = 0; rank < ranks; ++rank) lines += text("{} {};", rank, action);
    return lines;
  }

  Scratch scratch;
  std::string machine = "p.xml";
  const std::string extended = "# ringside-trace 1;";
  static constexpr double envelopes = 1e-3;  // more than the 16 bytes of each message add up to
};

TEST_F(ReplayCommand, SaysWhereTheTimeGoes) {
  const std::string lines = "0 compute 2e6;0 send 1 0 3e9;1 recv 0 0 3e9";
  const Json result = json(lines);
  EXPECT_NEAR(result["seconds"], 3002, envelopes);
  EXPECT_EQ(result["messages"], 1);
  EXPECT_NEAR(result["ranks"][0]["compute_seconds"], 2, envelopes);
  EXPECT_NEAR(result["ranks"][1]["waiting_seconds"], 2, envelopes);
  EXPECT_NEAR(result["ranks"][1]["transfer_seconds"], 3000, envelopes);
  EXPECT_EQ(result["links"][0]["name"], "n0 -> c");
  EXPECT_THAT(replay(lines).out, testing::AllOf(HasSubstr("tolerance 0.001"), HasSubstr("Busiest links")));
  EXPECT_EQ(replay(lines, {"--exact", "--tolerance", "0.1"}).status, 2);
}

TEST_F(ReplayCommand, ADeadlockNamesEachRankItsLineAndItsPeer) {
  const Ended ended = replay(extended + "0 recv 1 4 1;1 send 2 0 1e6;2 recv 0 0 -1;3 probe -555 0");
  EXPECT_EQ(ended.status, 1);
  const Json findings = json(extended + "0 recv 1 4 1;1 send 2 0 1e6;2 recv 0 0 -1;3 probe -555 0")["findings"];
  EXPECT_EQ(findings[0]["message"], "Rank 0 is blocked in recv on line 2, waiting for rank 1 to send (tag 4).");
  EXPECT_THAT(findings[1]["message"].dump(), HasSubstr("rank 2 to receive"));
  EXPECT_THAT(findings[2]["message"].dump(), HasSubstr("rank 0 to send"));
  EXPECT_THAT(findings[3]["message"].dump(), HasSubstr("any rank to send"));
  EXPECT_THAT(json(extended + "0 init;1 init;2 comm x 2 1;2 ibarrier comm=x")["findings"].dump(),
              testing::AllOf(HasSubstr("waiting for rank 1 to send"), HasSubstr("The communicator is 'x'")));
}

TEST_F(ReplayCommand, ReportsMismatchesAndLostMessages) {
  EXPECT_THAT(json("0 bcast 5;1 reduce 5 0")["findings"].dump(), HasSubstr("calls broadcast, but rank 1 calls reduce"));
  EXPECT_EQ(replay("0 bcast 5 0;1 bcast 5 1").status, 1);
  EXPECT_THAT(json("0 bcast 5;1 init")["findings"].dump(), HasSubstr("rank 1 ends without"));
  EXPECT_THAT(json("0 bcast 5;1 bcast 6")["findings"].dump(), HasSubstr("with 6 bytes"));
  const Ended lost = replay("0 send 1 3 10;1 init");
  EXPECT_EQ(lost.status, 0);
  EXPECT_THAT(lost.out, HasSubstr("never received"));
}

TEST_F(ReplayCommand, SendsCompleteByTheirMode) {
  const auto sender_ends = [&](const std::string& send) -> double {
    return json(extended + "1 sleep 5;1 recv 0 0 1;0 " + send)["ranks"][0]["seconds"];
  };
  EXPECT_NEAR(sender_ends("send 1 0 1"), 0, envelopes);
  EXPECT_NEAR(sender_ends("ssend 1 0 1"), 5, envelopes);
  EXPECT_NEAR(sender_ends("issend 1 0 1;0 sleep 1;0 wait 0 1 0"), 5, envelopes);
  EXPECT_NEAR(sender_ends("send 1 0 1e6"), 6, envelopes);
  EXPECT_NEAR(sender_ends("bsend 1 0 1e6"), 0, envelopes);
}

TEST_F(ReplayCommand, PollsTakeGrowingTimeAndProbesNone) {
  // Polls of 0.1, 0.2 and 0.3 s.
  const std::string late = "0 sleep 0.5;0 send 1 0 1;";
  EXPECT_NEAR(seconds(late + "1 irecv 0 0 -1;1 waitall", {"--cfg", "smpi/iprobe:0.1"}), 0.6, envelopes);
  EXPECT_NEAR(
      seconds(late + "1 irecv 0 0 1;1 test 0 1 0;1 test 0 1 0;1 test 0 1 0;1 test 0 1 0", {"--cfg", "smpi/test:0.1"}),
      0.6, envelopes);
  EXPECT_NEAR(seconds(extended + late + "1 probe 0 0;1 sleep 1;1 recv 0 0 1"), 1.5, envelopes);
}

TEST_F(ReplayCommand, WaitsChooseTheirRequest) {
  const std::string start = extended + "0 send 1 0 1;0 sleep 3;0 send 1 0 1;1 irecv 0 0 1;1 irecv 0 0 1;";
  EXPECT_NEAR(seconds(start + "1 wait 0 1 0;1 sleep 2"), 3, envelopes);
  EXPECT_NEAR(seconds(start + "1 wait 0 1 0 skip=1;1 sleep 2"), 5, envelopes);
}

TEST_F(ReplayCommand, CommunicatorsKeepTheirMessagesApart) {
  EXPECT_NEAR(seconds(extended + "0 comm a 0 2;1 comm b 3 1;0 bcast 1e6 comm=a;2 bcast 1e6 comm=a;"
                                 "3 sleep 2;1 bcast 1e6 comm=b;3 bcast 1e6 comm=b"),
              3, envelopes);
  EXPECT_NEAR(seconds(extended + "0 comm a 0-1;0 isend 1 0 1e6 comm=a;0 sleep 4;0 send 1 0 1;1 recv 0 0 1;"
                                 "1 recv 0 0 1e6 comm=a"),
              5, envelopes);
}

TEST_F(ReplayCommand, NonBlockingCollectivesOverlapComputingAndEachOther) {
  const std::string start = extended + on_ranks(2, "ibcast 3e6 0") + on_ranks(2, "ibcast 1e6 1");
  const Json result = json(start + on_ranks(2, "compute 2e6") + on_ranks(2, "wait_collective"));
  EXPECT_NEAR(result["seconds"], 3, envelopes);
  EXPECT_NEAR(result["ranks"][1]["transfer_seconds"], 1, envelopes);
  EXPECT_NEAR(seconds(start + on_ranks(2, "wait_collective skip=1") + on_ranks(2, "sleep 5")), 6, envelopes);
}

TEST_F(ReplayCommand, TakesTheTimeThatPredictGivesAnAlgorithm) {
  for (const auto& [name, algorithm] : {std::pair("cpu-cluster", "ring"), std::pair("bluegene-p", "torus"),
                                        std::pair("bluegene-p", "in-network-tree"), std::pair("cpu-cluster", "")}) {
    machine = name;
    std::vector<std::string> scale = {"--nodes", "8", "--ranks-per-node", "1"};
    std::vector<std::string> predict = {"predict", "allreduce", "--machine", name, "--sizes", "1M", "--format", "json"};
    predict.insert(predict.end(), scale.begin(), scale.end());
    if (*algorithm != '\0') {
      predict.insert(predict.end(), {"--algorithm", algorithm});
      scale.insert(scale.end(), {"--algorithm", text("allreduce={}", algorithm)});
    }
    const double predicted = Json::parse(run_ringside(predict).out)["runs"][0]["rows"][0]["seconds"];
    const std::string call = on_ranks(8, "allreduce 262144 0 5");
    EXPECT_NEAR(seconds(call, scale) / predicted, 1, 0.01) << name << " " << algorithm;
    EXPECT_NEAR(seconds(text("{0}{0}{0}", call), scale) / predicted, 3, 0.1) << name << " " << algorithm;
  }
  EXPECT_THAT(replay("0 init", {"--algorithm", "allreduce=rng"}).err, HasSubstr("ring"));
}

TEST_F(ReplayCommand, RecordedTimeDoesNotDependOnTheMachinesFlops) {
  machine = "cpu-cluster";
  EXPECT_DOUBLE_EQ(seconds("# ringside-trace 1 cpu-time;0 compute 2e9"), 2);
  EXPECT_LT(seconds("0 compute 2e9"), 1);
}

TEST_F(ReplayCommand, ApplicationsShareHostsAndSweepsCompare) {
  scratch.write("work.txt", "0 compute 1e6");
  scratch.write("apps.txt", "a work.txt 1 0\nb work.txt 1 1e6\n");
  scratch.write("hosts.txt", "n2\n");
  const Json apps = Json::parse(run_ringside({"replay", "--apps", "apps.txt", "--machine", "p.xml", "--hostfile",
                                              "hosts.txt", "--exact", "--format", "json"},
                                             scratch.path())
                                    .out)["applications"];
  EXPECT_NEAR(apps[0]["seconds"], 2, envelopes);
  EXPECT_NEAR(apps[1]["seconds"], 3, envelopes);
  const Json sweep = json("0 send 1 0 1e6;1 recv 0 0 1e6", {"--sweep", "smpi/bw-factor=0:1,0:0.5"})["sweep"];
  EXPECT_NEAR(sweep[1]["seconds"], 2, envelopes);
}

TEST_F(ReplayCommand, TheTimelineHasASpanPerOperation) {
  replay("0 compute 1e6;0 send 1 0 1e6;1 recv 0 0 1e6", {"--timeline", "line.json"});
  const Json events = Json::parse(contents_of(scratch.path("line.json")))["traceEvents"];
  ASSERT_EQ(events.size(), 6);
  EXPECT_EQ(events[0],
            Json::parse(R"({"ph":"X","name":"compute","pid":1,"tid":1,"ts":0,"dur":1e6,"args":{"line":1}})"));
  EXPECT_EQ(events[5]["args"]["name"], "rank 1 on n1");
}

TEST(ConvertCommand, WritesTodaysDialect) {
  const Ended ended = run_ringside({"convert", "-"}, ".",
                                   "0 init 1\n0 Isend 1 1e6\n0 wait\n0 wait\n1 recv 0 1e6 9\n"
                                   "0 allToAllV 3 1e0 2 0 1 3 1 2 0 1\n1 comm_size 2\n1 finalize");
  EXPECT_EQ(ended.out,
            "1 init 1\n0 init 1\n0 isend 1 0 1000000\n0 wait 0 1 0\n1 recv 0 0 1000000 0\n0 alltoallv 3 1 2 3 1 2\n"
            "1 comm_size 2\n1 finalize\n");
  EXPECT_THAT(ended.err, HasSubstr("smpirun -np 2"));
}

TEST(ConvertCommand, KeepsTheOldFileAfterABadLine) {
  const Scratch scratch;
  const std::string output = scratch.write("new.txt", "kept");
  for (const std::string lines : {"0 init\n0 compute x", "# ringside-trace 1\n0 ibarrier"}) {
    const Ended ended = run_ringside({"convert", "-", "-o", output}, ".", lines);
    EXPECT_EQ(ended.status, 2);
    EXPECT_THAT(ended.err, HasSubstr("standard input:2: "));
    EXPECT_EQ(contents_of(output), "kept");
  }
}

TEST_F(ReplayCommand, TakesTheAlgorithmThatTheMachineNames) {
  const auto output = [](const std::string& option, const std::string& value) {
    return run_ringside(
               {"replay", project_path("examples/stencil/trace.txt"), "--machine", "cpu-cluster", option, value})
        .out;
  };
  EXPECT_EQ(output("--set", "replay=allreduce=ring"), output("--algorithm", "allreduce=ring"));
  EXPECT_NE(output("--set", "replay=allreduce=ring"), output("--set", "replay=allreduce=rdb"));
}

TEST_F(ReplayCommand, SaysWhenItLeavesNcclOut) {
  machine = "dgx-h100";
  const std::string call = on_ranks(16, "allreduce 8 0");
  EXPECT_THAT(json(call)["findings"], testing::IsEmpty());
  EXPECT_THAT(replay(call, {"--ranks-per-node", "16"}).out, HasSubstr("nccl-left-out"));
  EXPECT_THAT(replay(call, {"--algorithm", "allreduce=bruck"}).out, HasSubstr("nccl-left-out"));
}

TEST_F(ReplayCommand, RunsNcclOnSubCommunicatorsWithAnyRoot) {
  machine = "dgx-h100";
  const Ended ended = run_ringside({"predict", "allreduce", "--machine", machine, "--nodes", "2", "--grid", "2x8",
                                    "--group", "column", "--sizes", "64M", "--format", "json"});
  const double predicted = Json::parse(ended.out)["runs"][0]["rows"][0]["seconds"];
  std::string columns = extended;
  for (int rank = 0; rank < 16; ++rank) {
    columns += text("{0} comm c{1} {1} {2};{0} allreduce 67108864 0 comm=c{1};", rank, rank % 8, rank % 8 + 8);
  }
  EXPECT_NEAR(seconds(columns) / predicted, 1, 0.01);
  const std::string rooted = on_ranks(4, "bcast 1e6 2") + on_ranks(4, "reduce 1e6 0 3") + on_ranks(4, "bcast 1e6 1") +
                             on_ranks(4, "gather 1e6 1e6 1") + on_ranks(4, "barrier");
  EXPECT_NEAR(seconds(rooted, {"--method", "folded"}) / seconds(rooted, {"--method", "exact"}), 1, 0.05);
  EXPECT_EQ(replay(rooted, {"--method", "fast"}).status, 2);
}

TEST_F(ReplayCommand, JobsOnGpusShareTheNics) {
  scratch.write("job.txt", "0 allreduce 1e9 0\n1 allreduce 1e9 0\n");
  scratch.write("apps.txt", "a job.txt 2 0\nb job.txt 2 0\n");
  scratch.write("hosts.txt", "node0.gpu0\nnode1.gpu0\nnode0.gpu1\nnode1.gpu1\n");
  const auto with_nics = [&](const std::string& nics) -> double {
    return Json::parse(run_ringside({"replay", "--apps", "apps.txt", "--machine", "dgx-h100", "--nodes", "2", "--set",
                                     nics, "--hostfile", "hosts.txt", "--format", "json"},
                                    scratch.path())
                           .out)["seconds"];
  };
  EXPECT_NEAR(with_nics("nics=1") / with_nics("nics=8"), 2, 0.05);
}

TEST_F(ReplayCommand, ADeadlockInAnNcclCallNamesWhoIsMissing) {
  machine = "dgx-h100";
  const std::string lines = "0 allreduce 8 0;1 allreduce 8 0;2 recv 0 0 1;2 allreduce 8 0";
  EXPECT_EQ(replay(lines).status, 1);
  EXPECT_THAT(json(lines)["findings"].dump(), HasSubstr("waiting for rank 2 to call it"));
}

TEST_F(ReplayCommand, ATraceThatIsCutOffIsRefused) {
  const Ended ended = replay("0 init;0 compute 1;0 finalize;1 init;1 compute 1");
  EXPECT_EQ(ended.status, 2);
  EXPECT_THAT(ended.err, HasSubstr("t.txt:5: the trace is cut off: rank 1"));
  EXPECT_EQ(replay("0 compute 1;0 finalize;1 compute 1;1 finalize").status, 0);
}

TEST_F(ReplayCommand, ReportsAReceiveThatIsSmallerThanItsMessage) {
  for (const std::string first : {"0 sleep 1;", "1 sleep 1;"}) {
    const Json findings = json(first + "0 send 1 0 100 1;1 recv 0 0 399 2")["findings"];
    ASSERT_EQ(findings.size(), 1);
    EXPECT_EQ(findings[0]["code"], "message-truncated");
    EXPECT_THAT(findings[0]["message"].dump(), HasSubstr("400 bytes to rank 1, whose receive takes 399"));
    EXPECT_THAT(json(first + "0 send 1 0 100 1;1 recv 0 0 50 0")["findings"], testing::IsEmpty());
  }
}

TEST_F(ReplayCommand, TakesOpenMpisHostfilesAndLaterSimGridsOptions) {
  scratch.write("hosts.txt", "n3 slots=2  # two ranks\nn1 slots=1\n");
  const Json ranks = json(on_ranks(3, "init"), {"--hostfile", "hosts.txt"})["ranks"];
  EXPECT_EQ(ranks[1]["host"], "n3");
  EXPECT_EQ(ranks[2]["host"], "n1");
  EXPECT_NEAR(seconds("0 send 1 0 1e6;1 recv 0 0 1e6", {"--cfg", "network/bandwidth-factor:0.1"}), 10, envelopes);
}

TEST_F(ReplayCommand, RefusesToWriteOverItsInput) {
  scratch.write("t.txt", "0 compute 1\n");
  const Ended ended = run_ringside({"replay", "t.txt", "--machine", "cpu-cluster", "-o", "./t.txt"}, scratch.path());
  EXPECT_THAT(ended.err, HasSubstr("also an input"));
  EXPECT_EQ(contents_of(scratch.path("t.txt")), "0 compute 1\n");
}

TEST_F(ReplayCommand, RecordedCpuTimeStaysTimeAfterConvertAndOnOneHost) {
  scratch.write("t.txt", "# ringside-trace 1 cpu-time\n0 compute 1e9\n");
  scratch.write("m.yaml", "format: 1\nname: m\nhost: {flops: 1e10}\n");
  EXPECT_EQ(run_ringside({"convert", "t.txt", "-o", "c.txt"}, scratch.path()).status, 0);
  EXPECT_THAT(run_ringside({"replay", "c.txt", "--machine", "m.yaml"}, scratch.path()).out,
              HasSubstr("Simulated time: 1 s"));
}

TEST_F(ReplayCommand, ATraceWithFewerRanksThanItStatesIsRefused) {
  const Ended ended = run_ringside({"replay", "-", "--machine", "cpu-cluster"}, ".",
                                   "0 comm_size 4\n0 barrier\n1 comm_size 4\n1 barrier\n");
  EXPECT_THAT(ended.err, HasSubstr("ranks 2-3 are missing"));
}

}  // namespace
}  // namespace ringside
