#include <nlohmann/json.hpp>

#include <filesystem>

#include "core/text.h"
#include "support/support.h"

namespace ringside {
namespace {

nlohmann::json plan_result(std::vector<std::string> words, int status, const std::string& folder = ".") {
  words.insert(words.end(), {"--format", "json"});
  const Ended ended = run_ringside(words, folder);
  EXPECT_EQ(ended.status, status) << ended.err << ended.out;
  return nlohmann::json::parse(ended.out);
}

std::string of_each(const nlohmann::json& list, const char* key) {
  std::vector<std::string> values;
  for (const nlohmann::json& item : list) values.push_back(item.at(key));
  return join(values, " ");
}

/// A plan whose benchmark prints the example log that $LOG names, and then runs $THEN. Its launcher starts that once.
class PlanOfLogs : public ::testing::Test {
 protected:
  void write_plan(const std::string& rest) {
    const std::string program = scratch_.write(
        "all_reduce_perf",
        text("#!/bin/sh\necho \"$LOG\" >> launches\ncat '{}'/\"$LOG\"\neval \"$THEN\"\n", project_path("examples")));
    std::filesystem::permissions(program, std::filesystem::perms::owner_all);
    const std::string launcher =
        scratch_.write("mpirun",
                       "#!/bin/sh\n[ $1 = --version ] && exec echo 'mpirun (Open MPI) 4.1.4'\n"
                       "until [ -f \"$1\" ]; do [ \"$1\" = -x ] && export \"$2\"; shift; done\n"
                       "exec \"$@\"\n");
    std::filesystem::permissions(launcher, std::filesystem::perms::owner_all);
    scratch_.write("p.yaml",
                   "format: 1\nenv: {LOG: logs/healthy.log}\nlauncher_path: ./mpirun\n"
                   "benchmark: {tool: nccl-tests, folder: ., collectives: allreduce, gpus_per_rank: 8}\n" +
                       rest);
  }
  nlohmann::json result_of(const std::vector<std::string>& words, int status) {
    return plan_result(words, status, scratch_.path());
  }
  std::string file(const std::string& name) const { return contents_of(scratch_.path(name)); }

  Scratch scratch_;
};

TEST_F(PlanOfLogs, JudgesEachCaseByItsThresholdAndSoDoesCheck) {
  write_plan(
      "report: {folder: out, format: html}\ntopologies:\n"
      "- {nodes: 2, ranks_per_node: 1, label: <b>good, min_busbw: 450GB/s}\n"
      "- {nodes: 2, ranks_per_node: 1, label: =bad, min_busbw: 450GB/s, env: {LOG: logs/gdr-off.log}}\n");
  const nlohmann::json result = result_of({"run", "p.yaml"}, 1);
  EXPECT_EQ(result["verdict"], "fail");
  EXPECT_EQ(of_each(result["cases"], "verdict"), "pass fail");
  EXPECT_EQ(result["cases"][0]["threshold_gbs"], 450);
  EXPECT_GT(result["cases"][0]["peak_busbw_gbs"], 450);
  EXPECT_THAT(of_each(result["findings"], "code"),
              ::testing::AllOf(HasSubstr("below-threshold"), HasSubstr("gdr-off")));
  EXPECT_EQ(file(result["cases"][0]["log"]), contents_of(project_path("examples/logs/healthy.log")));

  const std::string folder = result["folder"];
  EXPECT_EQ(file(folder + "/plan.yaml"), file("p.yaml"));
  EXPECT_THAT(file(folder + "/report.html"), ::testing::AllOf(HasSubstr("&lt;b&gt;good"), HasSubstr(" / 450")));
  for (const std::string& path : {folder, std::string("out")})
    EXPECT_EQ(of_each(result_of({"check", path}, 1)["runs"], "verdict"), "pass fail");
  EXPECT_EQ(result_of({"check", folder, "--where", "topology=<b>good"}, 0)["runs"].size(), 1U);

  const nlohmann::json again = result_of({"run", "p.yaml"}, 1);
  EXPECT_NE(again["folder"], folder);
  EXPECT_EQ(of_each(result_of({"compare", folder, again["folder"]}, 0)["comparisons"], "verdict"), "same same");
  EXPECT_THAT(run_ringside({"run", "p.yaml", "--dry-run", "--format", "csv"}, scratch_.path()).out,
              HasSubstr("'=bad, allreduce"));
}

TEST_F(PlanOfLogs, AWholeTableIsNoProofOfSuccessAndResumeRunsOnlyTheRest) {
  write_plan(
      "timeout: 2s\ntopologies:\n"
      "- {nodes: 2, ranks_per_node: 1, env: {THEN: test -e mended}}\n"
      "- {nodes: 2, ranks_per_node: 1, env: {THEN: test -e mended || sleep 300}}\n"
      "- {nodes: 2, ranks_per_node: 1}\n");
  const nlohmann::json result = result_of({"run", "p.yaml"}, 1);
  EXPECT_EQ(of_each(result["cases"], "state"), "failed timed-out finished");
  EXPECT_EQ(of_each(result["cases"], "verdict"), "invalid invalid pass");
  scratch_.write("mended", "");
  const std::string folder = result["folder"];
  EXPECT_THAT(run_ringside({"run", folder}, scratch_.path()).err, HasSubstr("--resume"));
  EXPECT_EQ(of_each(result_of({"run", folder, "--resume", "--dry-run"}, 0)["cases"], "state"),
            "planned planned finished");
  EXPECT_EQ(result_of({"run", "p.yaml", "--resume"}, 0)["folder"], folder);
  EXPECT_EQ(split_blanks(file("launches")).size(), 5U);
  EXPECT_EQ(result_of({"check", folder}, 0)["runs"].size(), 3U);

  const nlohmann::json attempts =
      nlohmann::json::parse(file(folder + "/manifest.json"))["cases"][1]["earlier_attempts"];
  EXPECT_EQ(of_each(attempts, "state") + " " + of_each(attempts, "log"), "timed-out attempts/02_2x8_allreduce.1.log");
  std::filesystem::remove(scratch_.path(result["cases"][2]["log"]));
  EXPECT_EQ(result_of({"run", folder + "/", "--resume"}, 0)["folder"], folder);
  EXPECT_EQ(split_blanks(file("launches")).size(), 6U);

  scratch_.write("p.yaml", file("p.yaml") + "description: edited\n");
  EXPECT_THAT(run_ringside({"run", "p.yaml", "--resume"}, scratch_.path()).err, HasSubstr("the plan has changed"));
}

TEST_F(PlanOfLogs, AnExperimentTakesItsReasonsFromTheDebugRuns) {
  write_plan(
      "topologies: {nodes: 2, ranks_per_node: 1}\nvariants:\n- {name: base}\n- {name: twin, arguments: -z 1}\n"
      "- {name: no-gdr, env: {LOG: logs/gdr-off.log}}\n");
  const nlohmann::json result = result_of({"run", "p.yaml"}, 1);
  for (const nlohmann::json& judged : {result, result_of({"compare", result["folder"]}, 1)}) {
    EXPECT_EQ(of_each(judged["comparisons"], "variant"), "twin no-gdr");
    EXPECT_EQ(of_each(judged["comparisons"], "verdict"), "same slower");
    EXPECT_EQ(judged["comparisons"][1]["sizes"][0]["new"]["samples"], 2);
    EXPECT_THAT(of_each(judged["findings"], "message"), HasSubstr("arguments from unset to -z 1"));
    EXPECT_THAT(of_each(judged["findings"], "code"), HasSubstr("gdr-off"));
  }
}

TEST_F(PlanOfLogs, FewerRanksThanPlannedAreInvalid) {
  write_plan("topologies: {nodes: 2, ranks_per_node: 1}\n");
  std::string plan = file("p.yaml");
  scratch_.write("p.yaml", plan.replace(plan.find("rank: 8"), 7, "rank: 16"));
  EXPECT_EQ(result_of({"run", "p.yaml"}, 1)["findings"][0]["code"], "ranks-ran-alone");
}

TEST_F(PlanOfLogs, PreflightSkipsWhatCannotRun) {
  write_plan(
      "topologies: {nodes: 2, ranks_per_node: 1}\nreplicates: 1\ndebug: false\nvariants: [{name: a}, {name: b, cpus: "
      "8000}]\n");
  nlohmann::json result = result_of({"run", "p.yaml"}, 1);
  EXPECT_EQ(of_each(result["cases"], "state"), "finished skipped");
  EXPECT_EQ(result["findings"][0]["code"], "cpus-missing");
  std::filesystem::remove(scratch_.path("all_reduce_perf"));
  EXPECT_THAT(of_each(result_of({"run", "p.yaml"}, 1)["findings"], "code"), HasSubstr("program-missing"));
  std::filesystem::remove(scratch_.path("mpirun"));
  EXPECT_EQ(result_of({"run", "p.yaml"}, 1)["findings"][0]["code"], "launcher-missing");
}

TEST_F(PlanOfLogs, ADryRunOrADisabledPlanLeavesNothing) {
  write_plan("topologies: {nodes: 2, ranks_per_node: 1}\n");
  EXPECT_EQ(result_of({"run", "p.yaml", "--dry-run"}, 0)["verdict"], "planned");
  scratch_.write("off.yaml",
                 "multinode_nccl: {enabled: false, hosts: [localhost], tests: [all_reduce_perf], "
                 "mpirun_path: /no/mpirun, topologies: [{nodes: 1, gpus_per_node: 1}]}\n");
  EXPECT_EQ(of_each(result_of({"run", "off.yaml"}, 0)["findings"], "code"), "plan-disabled");
  EXPECT_FALSE(std::filesystem::exists(scratch_.path("launches")) || std::filesystem::exists(scratch_.path("runs")));
}

TEST(RunCommand, FindsTheTwoImpossibleThresholdsOfTheFieldPlan) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const nlohmann::json result =
      plan_result({"run", data_path("plans/two-node-acceptance.yaml"), "--dry-run", "--machine", "dgx-h100"}, 1);
  ASSERT_EQ(result["cases"].size(), 8U);
  EXPECT_EQ(of_each(result["findings"], "code"),
            "impossible-threshold impossible-threshold launcher-assumed hca-prefix");
  for (const int i : {0, 1})
    EXPECT_THAT(result["findings"][i]["message"].get<std::string>(), ::testing::StartsWith("2 nodes x 8 GPUs"));
  const std::string command = result["cases"][5]["command"];
  for (const char* part :
       {"openmpi-4.1.9a1/bin/mpirun ", " -np 8 -H 127.0.0.2:8,127.0.0.3:8 --map-by ppr:4:node", "-l root'",
        "oob_tcp_if_include bond0", "-x CUDA_VISIBLE_DEVICES=0,1,4,5", "-x NCCL_MIN_NCHANNELS=4",
        "-x NCCL_DMABUF_ENABLE=0", " /opt/gpu-test-tools/nccl-tests/build/alltoall_perf -b 16G -e 16G -f 2 -g 1 -w 10"})
    EXPECT_THAT(command, HasSubstr(part));
}

TEST(RunCommand, TheV100ExampleYieldsTheStudysCommands) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const nlohmann::json cases =
      plan_result({"run", project_path("examples/plans/v100-faults.yaml"), "--dry-run"}, 0)["cases"];
  ASSERT_EQ(cases.size(), 21U);
  const std::string published = contents_of(data_path("v100-study/regression/manifest.txt")) + "\n";
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(cases[i]["debug"], i >= 14);
    EXPECT_EQ(cases[i]["busy_commands"].size(), cases[i]["variant"] == "same_core_noise" ? 1U : 0U);
    std::string command = cases[i]["command"];
    command.replace(command.find("/opt"), 4, "/root/nccl-learning/third_party");
    if (i >= 14) continue;
    EXPECT_THAT(published, HasSubstr(text("command_{:02}={}\n", i + 1, command)));
  }
}

TEST_F(PlanOfLogs, ResumingTakesUpAnEditedThreshold) {
  write_plan("topologies: {nodes: 2, ranks_per_node: 1, min_busbw: 500GB/s}\n");
  const std::string folder = result_of({"run", "p.yaml"}, 1)["folder"];
  std::string copy = file(folder + "/plan.yaml");
  scratch_.write(folder + "/plan.yaml", copy.replace(copy.find("500GB"), 3, "300"));
  EXPECT_EQ(result_of({"run", folder, "--resume"}, 0)["cases"][0]["threshold_gbs"], 300);
  EXPECT_EQ(file("launches"), "logs/healthy.log\n");
}

TEST_F(PlanOfLogs, ALogOfAnotherCollectiveIsInvalid) {
  write_plan("topologies: {nodes: 2, ranks_per_node: 1, env: {LOG: logs/osu-allgather.log}}\n");
  const nlohmann::json result = result_of({"run", "p.yaml"}, 1);
  EXPECT_EQ(result["verdict"], "invalid");
  EXPECT_THAT(of_each(result["findings"], "message"), HasSubstr("the program ran allgather"));
}

TEST(RunCommand, SaysWhereAPlanWouldNotBeJudgedAsItsAuthorMeans) {
  const std::tuple<std::string, std::string, std::string> cases[] = {
      {", arguments: -g 8", "machine: dgx-h100\nmin_share: 85%", "expected the key 'gpus_per_rank'"},
      {"", "min_busbw: {alltoall: 5GB/s}", "threshold-unused"},
      {"", "launcher: srun\nlauncher_options: --partition=mpi", "--mpi=pmix"},
      {"", "launcher_options: -np 4", "under 'topologies' alone"},
      {"", "launcher_options: -x A=2\nenv: {A: 1}", "expected it once"}};
  for (const auto& [in_benchmark, keys, expected] : cases) {
    const Scratch scratch;
    const std::string plan =
        scratch.write("p.yaml", text("benchmark: {{tool: nccl-tests, collectives: allreduce, sizes: 8G{}}}\n"
                                     "topologies: {{ranks_per_node: 2}}\nformat: 1\n{}\n",
                                     in_benchmark, keys));
    const Ended ended = run_ringside({"run", plan, "--dry-run"});
    EXPECT_THAT(ended.out + ended.err, HasSubstr(expected));
  }
}

}  // namespace
}  // namespace ringside
