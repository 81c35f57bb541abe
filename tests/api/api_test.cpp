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

TEST(Api, PredictsATrainingStep) {
  const Step result = step(Machine("dgx-h100"), "llama3-8b",
                           {.sequence = 4096, .global_batch = 8, .settings = {{"tp", "4"}, {"pp", "2"}, {"vp", "1"}}});
  EXPECT_EQ(result.layouts.at(0).tp, 4);
  EXPECT_TRUE(result.layouts.at(0).fits);
  EXPECT_THAT(result.json, HasSubstr("mfu_percent"));
  EXPECT_THROW(step(Machine("dgx-h100"), "llama3-8b", {}), Error);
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

TEST(Api, ReplaysSeveralApplications) {
  const Scratch scratch;
  const std::string trace = scratch.write("t.txt", "0 send 1 0 8\n1 recv 0 0 8\n");
  const std::string apps = scratch.write("apps.txt", "a " + trace + " 2 0\nb " + trace + " 2 0\n");
  EXPECT_EQ(replay_apps(Machine("cpu-cluster"), apps).ranks.size(), 4);
  EXPECT_THAT(api_error([&] { replay(Machine("cpu-cluster"), trace, {.dialect = "2015"}); }), HasSubstr("2014b"));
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
  EXPECT_THAT(api_error([] { replay(Machine("cpu-cluster"), "t.txt", {.method = "exakt"}); }), HasSubstr("exakt"));
}

constexpr const char* small_machine = R"(format: 1
name: small
host: {name: node, cores: 1}
levels:
  - {name: fabric, size: 2, topology: switch, nics: 1, bandwidth: 100Gb/s, latency: 1us}
)";

/// Three samples of each size, as the machine predicts them.
File csv_of(const Machine& machine) {
  std::string table = "collective,ranks,nodes,size_bytes,time_us\n";
  const std::vector<Run> runs = predict(machine, "allreduce", {1 << 8, 1 << 12, 1 << 16, 1 << 20, 1 << 24});
  for (const Row& row : runs.at(0).rows) {
    for (const double noise : {0.999, 1.0, 1.001})
      table +=
          "allreduce,2,2," + std::to_string(row.total_bytes) + "," + std::to_string(row.seconds * noise * 1e6) + "\n";
  }
  return File::in_memory("memory.csv", table);
}

TEST(Api, AMachineComesFromTextAndGoesBackToIt) {
  const Machine machine = Machine::from_text(small_machine, {{"nodes", "5"}});
  EXPECT_EQ(Machine::from_text(machine.yaml()).nodes(), 5);
  EXPECT_THAT(machine.json(), HasSubstr("\"small\""));
  const Machine platform = Machine::from_text(contents_of(project_path("examples/stencil/fat-tree.xml")));
  EXPECT_EQ(platform.nodes(), Machine(project_path("examples/stencil/fat-tree.xml")).nodes());
  EXPECT_THAT(api_error([&] { platform.yaml(); }), HasSubstr("can't be saved as YAML"));
  EXPECT_THAT(machines(), testing::Contains(testing::Property(&Machine::name, "dgx-h100")));
}

TEST(Api, FindsTheHostThatDrifted) {
  const Judgement judged = history({project_path("examples/history")});
  EXPECT_EQ(std::tuple(judged.verdict, judged.exit_status), std::tuple("fail", 1));
  EXPECT_THAT(judged.blamed_hosts, testing::ElementsAre("node03"));
  EXPECT_EQ(history({project_path("examples/history")}, {.last = 2}).verdict, "unjudged");
}

TEST(Api, ProposesSettingsAndTheirPlan) {
  const Tuning tuning = tune(Machine("dgx-h100", {{"nodes", "4"}}), {.sizes = "16M"});
  EXPECT_EQ(std::tuple(tuning.judgement.verdict, tuning.measured), std::tuple("planned", false));
  EXPECT_THAT(tuning.plan, HasSubstr("{nodes: 4, gpus_per_node: 8}"));
  EXPECT_THAT(tuning.tuner_file, HasSubstr("allreduce,16777216,16777216,tree,ll128,0,4,32"));
  EXPECT_THAT(api_error([] { tune_run(project_path("examples")); }), HasSubstr("no run folder"));
}

TEST(Api, AnErrorInTextHasItsNameAndLine) {
  try {
    Machine::from_text("format: 1\nname: m\nlevles: []\n", {}, "mine");
    FAIL() << "no error";
  } catch (const Error& error) {
    EXPECT_EQ(error.file, "mine");
    EXPECT_EQ(error.line, 3);
  }
}

TEST(Api, ChecksALogInMemoryAsTheProgramChecksItsFile) {
  const std::string path = project_path("examples/logs/healthy.log");
  const File log = File::in_memory(path, contents_of(path));
  const Judgement good = check({log}, {.min_busbw_gbs = 100});
  EXPECT_EQ(std::pair(good.verdict, good.exit_status), std::pair(std::string("pass"), 0));
  EXPECT_EQ(good.json, run_ringside({"check", path, "--min-busbw", "100GB/s", "--format", "json"}).out);
  const Judgement cut = check({File::in_memory("cut.log", log.contents->substr(0, log.contents->size() - 400))});
  EXPECT_EQ(cut.exit_status, 1);
  EXPECT_EQ(cut.findings.at(0).code, "run-truncated");
  EXPECT_THAT(cut.findings.at(0).evidence.at(0), testing::StartsWith("cut.log:"));
  EXPECT_THAT(api_error([] { check({}); }), HasSubstr("at least one log"));
  EXPECT_THAT(api_error([&] { check({log}, {.timeline = Scratch().path("t.json")}); }), HasSubstr("needs traces"));
}

TEST(Api, ComparesAndFitsLogsInMemory) {
  const Machine machine = Machine::from_text(small_machine);
  const File before = csv_of(machine);
  const File after = csv_of(Machine::from_text(small_machine, {{"fabric.efficiency", "0.5"}}));
  EXPECT_EQ(compare({before}, {before}).verdict, "same");
  const Judgement compared = compare({before}, {after});
  EXPECT_EQ(std::pair(compared.verdict, compared.exit_status), std::pair(std::string("slower"), 1));

  const Fit fitted = fit(machine, {after}, {.free = {"fabric.efficiency"}, .hold = {"all"}});
  EXPECT_NEAR(fitted.constants.at("levels.fabric.efficiency"), 0.5, 0.005);
  EXPECT_EQ(compare({csv_of(fitted.machine)}, {after}).verdict, "same");
}

TEST(Api, ComparesVariants) {
  const std::string path = project_path("examples/regression/variants.csv");
  EXPECT_EQ(compare_variants({path}, "", "default").json,
            run_ringside({"compare", path, "--reference", "default", "--format", "json"}).out);
}

TEST(Api, ConvertsATrace) {
  const Scratch scratch;
  const std::string old = project_path("examples/old-trace.txt");
  EXPECT_GT(convert(old, scratch.path("t.txt")), 1);
  EXPECT_EQ(contents_of(scratch.path("t.txt")), run_ringside({"convert", old}).out);
}

TEST(Api, PlansARunWithoutLaunchingIt) {
  const Judgement planned = run(project_path("examples/plans/acceptance.yaml"), {.dry_run = true});
  EXPECT_EQ(std::pair(planned.verdict, planned.exit_status), std::pair(std::string("planned"), 0));
  EXPECT_THAT(planned.json, HasSubstr("mpirun"));
  EXPECT_THAT(run("accept", {.dry_run = true, .hosts = {"n[1-2]"}, .programs = "/t", .burn_in = "0"}).json,
              HasSubstr("/t/all_gather_perf"));
  EXPECT_THAT(api_error([] { record({}, "t.txt"); }), HasSubstr("a command to record"));
}

TEST(Api, AStopThrowsItsOwnException) {
  std::stop_source source;
  source.request_stop();
  EXPECT_THROW(predict(Machine::from_text(small_machine), "allreduce", {8}, {}, {.stop = source.get_token()}),
               Cancelled);
}

}  // namespace
}  // namespace ringside::api
