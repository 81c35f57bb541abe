#include "core/code.h"
#include "core/text.h"
#include "formats/plans/manifest_file.h"
#include "formats/plans/read_plan.h"
#include "support/support.h"

namespace ringside {
namespace {

const std::string small_plan =
    "format: 1\n"
    "benchmark: {tool: nccl-tests, collectives: [all_reduce_perf, bcast]}\n"
    "topologies: [{gpus_per_node: 4}]\n";

const std::string small_multinode_plan =
    "multinode_nccl:\n"
    "  hosts: [{name: a, addr: 127.0.0.2, slots: 8}, 127.0.0.3]\n"
    "  tests: [all_reduce_perf, alltoall_perf]\n";

Plan plan_from(const std::string& source) { return parse_plan(source, "p.yaml", "/base"); }

TEST(PlanFile, NeedsOnlyABenchmarkAndATopology) {
  const Plan plan = plan_from(small_plan);
  EXPECT_EQ(plan.name, "p");
  EXPECT_EQ(plan.kind, Plan::Kind::acceptance);
  EXPECT_EQ(plan.tests[0].program, "all_reduce_perf");
  EXPECT_EQ(plan.tests[1].program, "broadcast_perf");
  EXPECT_EQ(plan.topologies[0].label, "1 node x 4 GPUs");
}

TEST(PlanFile, ReadsUnitsListsAndPaths) {
  const Plan plan = plan_from(small_plan +
                              "timeout: 1.5 min\nlibrary_path: [lib, /opt/lib/]\nmin_busbw: {allreduce: 400Gb/s}\n"
                              "min_share: {broadcast: 80%}\nlauncher_options: --mca a 'b c'\nmachine: ./m.yaml\n");
  EXPECT_EQ(plan.timeout_seconds, 90);
  EXPECT_THAT(plan.library_path, ::testing::ElementsAre("/base/lib", "/opt/lib"));
  EXPECT_THAT(plan.launcher_options, ::testing::ElementsAre("--mca", "a", "b c"));
  EXPECT_EQ(plan.machine, "/base/m.yaml");
  EXPECT_EQ(plan.topologies[0].thresholds.at(Collective::allreduce).busbw_gbs, 50);
  EXPECT_EQ(plan.topologies[0].thresholds.at(Collective::broadcast).share, 0.8);
}

TEST(PlanFile, AVariantIsComparedWithTheFirstUnlessItSaysOtherwise) {
  const Plan plan = plan_from(small_plan +
                              "variants: [{name: a}, {name: b}, {name: c, reference: c, cpus: [0, 2-3]},"
                              " {name: d, reference: c}]\n");
  std::vector<std::string> references;
  references.reserve(plan.variants.size());
  for (const PlanVariant& variant : plan.variants) references.push_back(variant.reference);
  EXPECT_THAT(references, ::testing::ElementsAre("", "a", "", "c"));
  EXPECT_EQ(plan.variants[2].cpus, "0,2-3");
}

TEST(PlanFile, MultinodeKeysTreatNullAsUnsetAndZeroAsAValue) {
  const Plan plan = plan_from("tools: {install_dir: /opt/t}\n" + small_multinode_plan +
                              "  ib_sl: 0\n  ib_tc: null\n  net_plugin: none\n  debug: INFO\n"
                              "  extra_env: {NCCL_DEBUG: WARN}\n  min_peak_busbw_gbps: {allreduce: 10, alltoall: 5}\n"
                              "  topologies: [{nodes: 2, gpus_per_node: 8, min_peak_busbw_gbps: {alltoall: 0}}]\n");
  EXPECT_EQ(plan.environment, (Environment{{"NCCL_DEBUG", "WARN"}, {"NCCL_IB_SL", "0"}, {"NCCL_NET_PLUGIN", "none"}}));
  EXPECT_EQ(plan.tests[1].program, "/opt/t/nccl-tests/build/alltoall_perf");
  EXPECT_EQ(plan.topologies[0].thresholds.at(Collective::allreduce).busbw_gbs, 10);
  EXPECT_EQ(plan.topologies[0].thresholds.at(Collective::alltoall).busbw_gbs, std::nullopt);
}

TEST(PlanFile, RefusesWithTheLineAndWhatWasExpected) {
  const std::vector<std::pair<std::string, std::string>> additions = {
      {"timout: 5s", "did you mean 'timeout'"},
      {"timeout: 5", "expected a time such as 90s"},
      {"min_busbw: 400", "GB/s"},
      {"min_share: 80", "expected a share such as 80%"},
      {"launcher: mpih", "did you mean 'mpich'"},
      {"hosts: ['a;b']", "expected letters, digits"},
      {"hosts: [-oProxyCommand]", "no hyphen first"},
      {"hosts: [a, A]", "repeats"},
      {"ssh: {user: 'a b'}", "expected letters, digits"},
      {"ssh: {options: [-o, 'A b']}", "has a blank"},
      {"interface: $(id)", "expected letters, digits"},
      {"launcher_path: /a b/mpirun", "expected letters, digits"},
      {"library_path: ~/lib", "no shell expands it"},
      {"env: {A-B: 1}", "no name for a variable"},
      {R"(env: {A: "x\ny"})", "control character"},
      {"env: {OMPI_MCA_x: $HOME}", "remote shell"},
      {"launcher_options: \"a 'b\"", "never closed"},
      {"replicates: 3", "needs 'variants'"},
      {"variants: [{name: a}]", "from 2 to 200"},
      {"variants: [{name: a}, {name: a}]", "empty or taken"},
      {"variants: [{name: base}, {name: b, reference: bse}]", "did you mean 'base'"},
      {"variants: [{name: a}, {name: b, cpus: 3-1}]", "numbers and ranges"},
      {"scan: {}", "at least 3 hosts"},
      {"report: {format: pdf}", "unknown format"},
  };
  for (const auto& [line, expected] : additions) {
    const std::string error = error_of([&, &added = line] { plan_from(small_plan + added + "\n"); });
    EXPECT_THAT(error, ::testing::StartsWith("p.yaml:4: ")) << line;
    EXPECT_THAT(error, HasSubstr(expected));
  }
}

TEST(PlanFile, RefusesWhatCannotRun) {
  const auto error = [](const std::string& source) { return error_of([&] { plan_from(source); }); };
  const auto topology = [&](const std::string& keys) {
    return error(small_multinode_plan + "  gpus_per_rank: 2\n  topologies: [{" + keys + "}]\n");
  };
  EXPECT_THAT(error(""), ::testing::StartsWith("p.yaml"));
  EXPECT_THAT(error("format: 2\n"), HasSubstr("reads plans of format 1"));
  EXPECT_THAT(error(small_plan.substr(small_plan.find('\n'))), HasSubstr("expected 'format: 1'"));
  EXPECT_THAT(topology("nodes: 3, gpus_per_node: 2"), HasSubstr("at most the 2 hosts"));
  EXPECT_THAT(topology("nodes: 2, gpus_per_node: 18"), HasSubstr("at most the 8 slots"));
  EXPECT_THAT(topology("nodes: 2, gpus_per_node: 3"), HasSubstr("a multiple of gpus_per_rank"));
  EXPECT_THAT(topology("nodes: 2, gpus_per_node: 4, cuda_visible_devices: '0,1'"), HasSubstr("at least 4"));
  std::string variants = "replicates: 1000\nvariants:\n";
  for (int i = 0; i < 20; ++i) variants += text("- name: v{}\n", i);
  EXPECT_THAT(error(small_plan + variants), HasSubstr("beyond the limit of 20,000"));
}

Manifest manifest_with_one_case() {
  Manifest manifest{.name = "n", .kind = Plan::Kind::experiment, .versions = {{"kernel", "6.1"}}};
  manifest.cases.push_back({.id = "01_a",
                            .hosts = {{"a", "127.0.0.2", 8}},
                            .environment = {{"B", "1"}, {"A", "2"}},
                            .threshold = {48.9},
                            .variant = {.name = "a", .cpus = "0", .busy_cpu = 0},
                            .command_text = "true",
                            .state = CaseState::timed_out,
                            .exit_status = 1,
                            .earlier_attempts = {{"attempts/01_a.1.log"}}});
  return manifest;
}

TEST(ManifestFile, ReadsBackWhatItWrote) {
  const std::string written = manifest_text(manifest_with_one_case());
  const Manifest read = parse_manifest(written, "run");
  EXPECT_EQ(manifest_text(read), written);
  EXPECT_EQ(read.cases[0].environment, (Environment{{"B", "1"}, {"A", "2"}}));
  EXPECT_EQ(read.cases[0].state, CaseState::timed_out);
}

TEST(ManifestFile, ReadsBackStagesLimitsAndFindings) {
  Manifest manifest = manifest_with_one_case();
  manifest.kind = Plan::Kind::staged;
  manifest.hosts = manifest.cases[0].hosts;
  manifest.staging = {
      .stages = {{StageKind::burn_in, {Collective::alltoall}, 50, 600}}, .leaf_names = {"l"}, .leaf_of_host = {0}};
  manifest.same_within_percent = 3;
  manifest.findings = {{Code::wrong_placement, Severity::warning, "m", "n", {{"plan.yaml", 7}}, {"a"}}};
  manifest.cases[0].stage = StageKind::burn_in;
  manifest.cases[0].gpus = {0, 1};
  const Manifest read = parse_manifest(manifest_text(manifest), "run");
  EXPECT_EQ(manifest_text(read), manifest_text(manifest));
  EXPECT_EQ(read.findings.at(0).evidence.at(0), (Place{"run/plan.yaml", 7}));
  EXPECT_EQ(read.cases.at(0).stage, StageKind::burn_in);
  manifest.staging.leaf_of_host = {1};
  EXPECT_THAT(error_of([&] { parse_manifest(manifest_text(manifest), "run"); }), HasSubstr("one of its leaves"));
}

TEST(ManifestFile, RefusesDamageALaterFormatAndALogOutsideItsFolder) {
  const std::string written = manifest_text(manifest_with_one_case());
  const auto error_with = [&](const std::string& before, const std::string& after) {
    return error_of(
        [&] { parse_manifest(std::string(written).replace(written.find(before), before.size(), after), "run"); });
  };
  EXPECT_THAT(error_with("\"n\"", "n\""), ::testing::StartsWith("run/manifest.json:3: the manifest is damaged"));
  EXPECT_THAT(error_with("manifest\": 1", "manifest\": 2"), HasSubstr("reads manifests of format 1"));
  EXPECT_THAT(error_with("01_a", "../a"), HasSubstr("a case's id"));
  EXPECT_THAT(error_with("timed-out", "late"), HasSubstr("no state of a case"));
}

}  // namespace
}  // namespace ringside
