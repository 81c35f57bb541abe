#include "ringside/ringside.h"
#include "support/support.h"

namespace ringside::api {
namespace {

std::string api_error(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Api, PredictsOnAChangedMachine) {
  const Machine whole("dgx-h100", {{"nodes", "8"}});
  const Machine halved("dgx-h100", {{"nodes", "8"}, {"nics", "4"}});
  EXPECT_EQ(std::tuple(whole.name(), whole.nodes(), whole.ranks()), std::tuple("dgx-h100", 8, 64));
  const auto ring = [](const Machine& machine) {
    return predict(machine, "all_reduce", {std::uint64_t{8} << 30}, {.algorithm = "ring"}).at(0);
  };
  EXPECT_EQ(ring(whole).collective, "allreduce");
  EXPECT_EQ(ring(whole).rows.at(0).algorithm, "ring");
  EXPECT_NEAR(ring(halved).rows.at(0).seconds / ring(whole).rows.at(0).seconds, 2, 0.3);
}

TEST(Api, ReplaysAsTheProgramDoes) {
  const std::string trace = project_path("examples/stencil/trace.txt");
  const std::string platform = project_path("examples/stencil/fat-tree.xml");
  const Replay result = replay(Machine(platform), trace, {.tolerance = 0});
  const std::string json = run_ringside({"replay", trace, "--machine", platform, "--exact", "--format", "json"}).out;
  EXPECT_TRUE(result.valid);
  EXPECT_DOUBLE_EQ(result.seconds, std::stod(json.substr(json.find("\"seconds\":") + 10)));
  EXPECT_GT(result.ranks.at(0).compute_seconds, 0);
}

TEST(Api, ReportsADeadlockAsAFinding) {
  const Scratch scratch;
  const Replay result = replay(Machine("cpu-cluster"), scratch.write("t.txt", "0 recv 1 0 8\n1 recv 0 0 8\n"));
  EXPECT_FALSE(result.valid);
  EXPECT_EQ(result.findings.at(0).code, "deadlock");
  EXPECT_THAT(result.findings.at(0).evidence.at(0), HasSubstr("t.txt:1"));
}

TEST(Api, ReadsALog) {
  const Scratch scratch;
  const Log log = read_log(scratch.write("t.csv", "bytes,time_us\n1000000,10\n"), {"allreduce", 2});
  EXPECT_EQ(log.runs.at(0).status, "ok");
  EXPECT_DOUBLE_EQ(log.runs.at(0).rows.at(0).busbw_gbs.value_or(0), 100);
}

TEST(Api, ThrowsItsOwnError) {
  EXPECT_THAT(api_error([] { Machine("dgx-h10"); }), HasSubstr("did you mean 'dgx-h100'?"));
  EXPECT_THAT(api_error([] { predict(Machine("cpu-cluster"), "allreduce", {}); }), HasSubstr("one size"));
  EXPECT_THAT(api_error([] { read_log("no/such.log"); }), HasSubstr("no/such.log"));
}

}  // namespace
}  // namespace ringside::api
