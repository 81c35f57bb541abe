#include "formats/plans/host_file.h"

#include "core/text.h"
#include "formats/plans/read_plan.h"
#include "support/support.h"

namespace ringside {
namespace {

std::string hosts_and_slots(const std::vector<PlanHost>& hosts) {
  std::vector<std::string> words;
  words.reserve(hosts.size());
  for (const PlanHost& host : hosts) words.push_back(host.slots ? text("{}:{}", host.name, *host.slots) : host.name);
  return join(words, " ");
}

TEST(HostFile, ReadsSlurmsOpenMpisAndMpichsWays) {
  const Scratch scratch;
  const auto read = [&](const std::string& lines) {
    return hosts_and_slots(read_host_file(scratch.write("h", lines)));
  };
  EXPECT_EQ(read("\xEF\xBB\xBF# rack 1\r\ng-[08-10] slots=8 max_slots=8\r\n\r\n b\tSLOTS = 4 # new\r\n"),
            "g-08:8 g-09:8 g-10:8 b:4");
  EXPECT_EQ(read("a.x.svc:8 ifhn=a-ib binding=user:0,1\nb:2,c[1,3]"), "a.x.svc:8 b:2 c1 c3");
  EXPECT_EQ(read("a\na\nb\na\n"), "a:3 b");
  EXPECT_EQ(read("HOSTNAMES\na\n"), "a");
  for (const char* line : {"b slots=0", "b 8", "b:x", "b slot=2", "slots=2", "b;c", "me@b", "b[1-", "b[1-9999]",
                           "192.0.2.1 b", "b,192.0.2.1"})
    EXPECT_THAT(error_of([&] { read(text("a\n{}\n", line)); }), HasSubstr("h:2: ")) << line;
  EXPECT_EQ(read("a.x\na.y\n192.0.2.1 192.0.2.2"), "a.x a.y 192.0.2.1 192.0.2.2");
  EXPECT_THAT(error_of([&] { read("a\nA.example\n"); }), HasSubstr("name the same host"));
  EXPECT_THAT(error_of([&] { read("# none\n"); }), HasSubstr("names no host"));
}

TEST(HostFile, APlanTakesTheSameUnderHosts) {
  const auto read = [](const std::string& hosts) {
    return hosts_and_slots(parse_plan("format: 1\nstages: all\nhosts: " + hosts + "\n", "p", "/").hosts);
  };
  EXPECT_EQ(read("gpu-[001-002,064]"), "gpu-001 gpu-002 gpu-064");
  EXPECT_EQ(read("['a[1-2]:8', b slots=2, {name: 'c[1-2]', addr: '127.0.0.[1-2]', slots: 4}]"),
            "a1:8 a2:8 b:2 c1:4 c2:4");
  EXPECT_EQ(read("|\n  a slots=8 # first\n  b slots=8"), "a:8 b:8");
  EXPECT_THAT(error_of([&] { read("[a[1-2], b]"); }), HasSubstr("a range needs quotes"));
  EXPECT_THAT(error_of([&] { read("a[1-3],a2"); }), HasSubstr("'a2' repeats"));
}

TEST(StagedPlan, AStagesKeysBeatThePlans) {
  const Plan plan = parse_plan(
      "format: 1\nmin_busbw: 300GB/s\nbenchmark: {tool: nccl-tests, sizes: 1G}\n"
      "stages: [{Burn_In: {duration: 2h, collectives: bcast, sizes: 2G}}, rails]\n",
      "p", "/");
  ASSERT_EQ(plan.stages.size(), 2U);
  EXPECT_EQ(plan.stages[0].sizes.last, 1U << 30);
  EXPECT_TRUE(plan.stages[0].thresholds.empty());
  EXPECT_EQ(plan.stages[1].sizes.last, 2U << 30);
  EXPECT_EQ(plan.stages[1].seconds, 7200);
  EXPECT_EQ(plan.stages[1].thresholds.at(Collective::broadcast).busbw_gbs, 300);
}

TEST(StagedPlan, RefusesWithTheLine) {
  for (const auto& [keys, expected] : std::vector<std::pair<std::string, std::string>>{
           {"stages: [pair]", "did you mean 'pairs'"},
           {"stages: []", "no stage"},
           {"stages: {pairs: {duration: 1h}}", "only the stage burn-in"},
           {"stages: {pairs: {sizes: 0}}", "never ends"},
           {"topologies: {nodes: 1}\nstages: all", "either 'stages' or"},
           {"container: a.sqsh\nlauncher: mpich\nstages: all", "expected the launcher srun"}}) {
    EXPECT_THAT(error_of([&, &added = keys] { parse_plan("format: 1\n" + added + "\n", "p", "/"); }),
                ::testing::AllOf(::testing::StartsWith("p:2: "), HasSubstr(expected)));
  }
}

}  // namespace
}  // namespace ringside
