#include "core/text.h"
#include "report/json.h"
#include "support/support.h"

namespace ringside {
namespace {

/// Computing 1e6 flops and sending 1e6 bytes each take a second.
class SimgridOptions : public testing::Test {
 protected:
  SimgridOptions() { platform("<cluster id='c' prefix='n' suffix='' radical='0-3' speed='1Mf' bw='1MBps' lat='0'/>"); }

  void platform(const std::string& body) { scratch.write("p.xml", "<platform version='4.1'>" + body + "</platform>"); }
  Ended replay(const std::vector<std::string>& actions, const std::string& cfg) {
    std::string lines;
    for (int rank = 0; rank < 4; ++rank) {
      for (const std::string& action : actions) lines += text("{} {}\n", rank, action);
    }
    scratch.write("t.txt", lines);
    return run_ringside({"replay", "t.txt", "--machine", "p.xml", "--exact", "--format", "json", "--cfg",
                         "network/crosstraffic:no network/bandwidth-factor:1 " + cfg},
                        scratch.path());
  }
  double seconds(const std::vector<std::string>& actions, const std::string& cfg) {
    return Json::parse(replay(actions, cfg).out)["seconds"];
  }

  Scratch scratch;
  const std::vector<std::string> allreduce = {"allreduce 1000000 0 6"};
};

TEST_F(SimgridOptions, OurAlgorithmsStandInAndTheOutputSaysSo) {
  // Halving and doubling move 2 x 3/4 of the data, and recursive doubling all of it twice.
  EXPECT_NEAR(seconds(allreduce, "smpi/allreduce:rab_rdb"), 1.5, 1e-3);
  EXPECT_NEAR(seconds(allreduce, "smpi/coll-selector:mpich"), 1.5, 1e-3);
  EXPECT_NEAR(seconds(allreduce, "smpi/allreduce:rdb smpi/coll-selector:mpich"), 2, 1e-3);
  EXPECT_NEAR(seconds(allreduce, "smpi/allreduce:default smpi/coll-selector:ompi"), 3 + 2, 1e-3);
  EXPECT_THAT(replay(allreduce, "smpi/allreduce:rab_rdb").out, HasSubstr("Ringside's own"));
  EXPECT_THAT(replay(allreduce, "smpi/coll-selector:impi").out, HasSubstr("own-algorithms"));
  EXPECT_THAT(replay(allreduce, "smpi/allreduce:rdb").out, testing::Not(HasSubstr("own-algorithms")));
  EXPECT_THAT(replay(allreduce, "smpi/alltoall:2dmesh").err, HasSubstr("'2dmesh' is not supported"));
}

TEST_F(SimgridOptions, EverySelectorRunsEveryCollective) {
  const std::vector<std::string> calls = {"barrier",
                                          "bcast 900 1",
                                          "reduce 900 0 2",
                                          "allreduce 900 0",
                                          "gather 9 9 3",
                                          "scatter 9 9 3",
                                          "allgather 9 9",
                                          "alltoall 9 9",
                                          "reducescatter 9 9 9 9 0",
                                          "reducescatter 1 2 3 4 0",
                                          "allgatherv 9 9 9 9 9",
                                          "alltoallv 36 9 9 9 9 36 9 9 9 9",
                                          "scan 9 0"};
  for (const char* selector : {"ompi", "mpich", "mvapich2", "impi", "automatic"}) {
    const Ended ended = replay(calls, text("smpi/coll-selector:{}", selector));
    EXPECT_EQ(ended.status, 0) << selector << ended.err;
  }
}

TEST_F(SimgridOptions, AnOptionIsAppliedOrSaidToHaveNoEffect) {
  EXPECT_NEAR(seconds({"compute 5e6", "sleep 2", "allreduce 0 1e6"}, "smpi/simulate-computation:no"), 3, 1e-3);
  EXPECT_NEAR(seconds(allreduce, "network/model:CM02 smpi/bw-factor:0.5"), 10, 1e-3);
  EXPECT_THAT(replay(allreduce, "smpi/host-speed:1f").err,
              HasSubstr("without effect on a replay's time: smpi/host-speed"));
  platform(
      "<config><prop id='network/model' value='CM02'/></config><cluster id='c' prefix='n' suffix='' radical='0' "
      "speed='1f' bw='1Bps' lat='0'/>");
  EXPECT_THAT(replay({"init"}, "").err, HasSubstr("network/model 'CM02' is overridden"));
}

TEST_F(SimgridOptions, WhatWouldChangeSimgridsAnswerIsRefused) {
  for (const char* cfg : {"contexts/nthreads:2", "debug/breakpoint:1", "maxmin/precision:0.1", "network/optim:Quick",
                          "network/optim:Full network/maxmin-selective-update:yes", "smpi/grow-injected-times:no",
                          "contexts/stack:1", "tracing/smpi/compute:yes", "plugin:host_energy"}) {
    const Ended ended = replay(allreduce, cfg);
    EXPECT_EQ(ended.status, 2) << cfg;
    EXPECT_THAT(ended.err, HasSubstr("not supported")) << cfg;
  }
  EXPECT_EQ(replay(allreduce, "contexts/nthreads:1 smpi/init:0.0 debug/breakpoint:-1").err, "");
  EXPECT_EQ(seconds(allreduce, "host/solver:fairbottleneck maxmin/precision:1e-4 tracing/disable_link:yes"),
            seconds(allreduce, ""));
}

TEST_F(SimgridOptions, TheSolversOptionsAreApplied) {
  const Ended full = replay(allreduce, "network/optim:Full");
  const Ended lazy = replay(allreduce, "network/optim:Lazy");
  EXPECT_EQ(full.err + lazy.err, "");
  EXPECT_THAT(full.out, testing::Not(HasSubstr("own-algorithms")));
  EXPECT_THAT(lazy.out, HasSubstr("lazy update of the links' shares is Ringside's own"));
  platform(
      "<config><prop id='maxmin/precision' value='1e-4'/></config><cluster id='c' prefix='n' suffix='' radical='0-3' "
      "speed='1Mf' bw='1MBps' lat='0'/>");
  const auto tolerance = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"replay", "t.txt", "--machine", "p.xml", "--format", "json"});
    return Json::parse(run_ringside(words, scratch.path()).out)["tolerance"].get<double>();
  };
  EXPECT_EQ(tolerance({}), 1e-4);
  EXPECT_EQ(tolerance({"--cfg", "smpi/test:1 precision/work-amount:1e-6"}), 1e-6);
  EXPECT_EQ(tolerance({"--tolerance", "0.01"}), 0.01);
}

TEST_F(SimgridOptions, ThePlatformsPrecisionOfTimeIsOverriddenAsBySmpirun) {
  platform(
      "<config><prop id='surf/precision' value='10'/></config><cluster id='c' prefix='n' suffix='' radical='0-3' "
      "speed='1Mf' bw='1MBps' lat='0'/>");
  scratch.write("t.txt", "0 compute 1e6\n1 compute 2e6\n");
  const Ended ended = run_ringside({"replay", "t.txt", "--machine", "p.xml", "--format", "json"}, scratch.path());
  EXPECT_EQ(Json::parse(ended.out)["seconds"], 2);
  EXPECT_THAT(ended.err, HasSubstr("surf/precision '10' is overridden"));
}

TEST_F(SimgridOptions, ANamedAlgorithmIsSaidToComeFirst) {
  replay(allreduce, "");
  const Ended ended = run_ringside({"replay", "t.txt", "--machine", "p.xml", "--format", "json", "--cfg",
                                    "smpi/allreduce:rab_rdb", "--algorithm", "allreduce=ring"},
                                   scratch.path());
  EXPECT_THAT(ended.err, HasSubstr("allreduce runs as ring, in place of the rab_rdb"));
  EXPECT_THAT(ended.out, HasSubstr("--algorithm comes first: allreduce runs as ring"));
}

TEST_F(SimgridOptions, SurplusNumbersInAPieceAreSaidToHaveNoEffect) {
  EXPECT_THAT(replay(allreduce, "smpi/lat-factor:0:5:1000:9").err, HasSubstr("'0:5:1000:9' have no effect"));
  EXPECT_THAT(replay(allreduce, "smpi/os:0:1:0;9:1:0:100:5:0").err, HasSubstr("'9:1:0:100:5:0' have no effect"));
  EXPECT_EQ(replay(allreduce, "smpi/os:0:1:0;9:1:0 smpi/lat-factor:0:5:1 network/latency-factor:0:5;1000:9").err, "");
}

TEST_F(SimgridOptions, AMissingRouteToAGatewayHasNoLink) {
  platform(R"(<zone id="top" routing="Full">
      <zone id="y" routing="Full"><host id="a" speed="1f"/></zone>
      <zone id="z" routing="Full"><host id="b" speed="1f"/><router id="r"/></zone>
      <link id="l" bandwidth="1MBps" sharing_policy="FATPIPE"/>
      <zoneRoute src="y" dst="z" gw_src="a" gw_dst="r"><link_ctn id="l"/></zoneRoute></zone>)");
  const Json result = Json::parse(replay({"bcast 1000000 0 6"}, "").out);
  EXPECT_NEAR(result["seconds"], 1, 1e-3);
  EXPECT_EQ(result["findings"][0]["code"], "gateway-unrouted");
  EXPECT_THAT(result["findings"][0]["message"].get<std::string>(), HasSubstr("'b' and 'r'"));
}

TEST_F(SimgridOptions, PlatformsFromTheFieldGiveSimgridsTimes) {
  SKIP_WITHOUT_REFERENCE_DATA();
  for (const auto& [name, expected] :
       {std::pair("no-computation", 0.00483681), std::pair("gateway-unrouted", 0.17639)}) {
    const Ended ended =
        run_ringside({"replay", "trace.txt", "--machine", "platform.xml", "--exact", "--format", "json"},
                     data_path(text("field/simgrid-{}", name)));
    EXPECT_NEAR(Json::parse(ended.out)["seconds"].get<double>() / expected, 1, 1e-4);
  }
}

}  // namespace
}  // namespace ringside
