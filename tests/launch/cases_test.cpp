#include "launch/cases.h"

#include <set>

#include "core/text.h"
#include "formats/plans/read_plan.h"
#include "records/secrets.h"
#include "support/support.h"

namespace ringside {
namespace {

std::vector<Case> cases_of(const std::string& source, Launcher launcher = Launcher::openmpi4) {
  return planned_cases(parse_plan("format: 1\n" + source, "p.yaml", "/base"),
                       {.launcher = launcher, .launcher_program = "L"});
}

const std::string two_node_plan =
    "hosts: [{name: a, slots: 8}, b]\nssh: {user: me, options: -p 2222}\ninterface: eth0\nlibrary_path: /lib1\n"
    "env: {UCX_A: 'x y', UCX_B: 1}\nbenchmark: {tool: nccl-tests, folder: /t, collectives: allgather, sizes: 8:16G:4}\n"
    "topologies: {nodes: 2, gpus_per_node: 2, env: {UCX_B: 2}, collective_env: {allgather: {UCX_B: '3,4'}}}\n";

TEST(LaunchCommands, SpeakEachLaunchersDialect) {
  const std::string benchmark = " /t/all_gather_perf -b 8 -e 16G -f 4 -g 1";
  const std::string open_mpi = "LD_LIBRARY_PATH=/lib1 L -np 4 -H a:8,b:2 --map-by ppr:2:node --bind-to none ";
  const std::string exports = " --mca btl_tcp_if_include eth0 -x 'UCX_A=x y' -x UCX_B=3,4 -x LD_LIBRARY_PATH=/lib1";
  const auto command = [](Launcher launcher) { return cases_of(two_node_plan, launcher).at(0).command_text; };
  EXPECT_EQ(command(Launcher::openmpi4),
            open_mpi + "--mca plm_rsh_args '-p 2222 -l me' --mca oob_tcp_if_include eth0" + exports + benchmark);
  EXPECT_EQ(
      command(Launcher::openmpi5),
      open_mpi + "--prtemca plm_ssh_args '-p 2222 -l me' --prtemca oob_tcp_if_include eth0" + exports + benchmark);
  EXPECT_EQ(command(Launcher::mpich),
            "LD_LIBRARY_PATH=/lib1 HYDRA_LAUNCHER_EXTRA_ARGS='-p 2222 -l me' L -n 4 -hosts a:2,b:2 -ppn 2 -iface eth0 "
            "-genv UCX_A 'x y' -genv UCX_B 3,4 -genv LD_LIBRARY_PATH /lib1" +
                benchmark);
  EXPECT_EQ(command(Launcher::srun),
            "OMPI_MCA_btl_tcp_if_include=eth0 UCX_A='x y' UCX_B=3,4 LD_LIBRARY_PATH=/lib1 L --nodes=2 --ntasks=4 "
            "--ntasks-per-node=2 --nodelist=a,b --mpi=pmix --export=ALL --kill-on-bad-exit=1 --cpu-bind=none "
            "--gpus-per-node=2 --cpus-per-task=4" +
                benchmark);
  EXPECT_THAT(error_of([&] { command(Launcher::local); }), HasSubstr("starts one process"));
}

TEST(LaunchCommands, ThePlansOptionReplacesOurs) {
  const std::string command = cases_of(two_node_plan + "launcher_options: --bind-to numa\n").at(0).command_text;
  EXPECT_THAT(command, HasSubstr("--bind-to numa"));
  EXPECT_THAT(command, ::testing::Not(HasSubstr("--bind-to none")));
}

TEST(LaunchCommands, SpeakEachBenchmarksDialect) {
  const auto command = [](const std::string& tool, const std::string& topology = "") {
    return cases_of(text("benchmark: {{tool: {}, collectives: bcast, sizes: 1K:1M, warmup: 0, iterations: 7}}\n"
                         "topologies: {{ranks_per_node: 1, {}}}\n",
                         tool, topology),
                    Launcher::local)
        .at(0)
        .command_text;
  };
  EXPECT_EQ(command("osu"), "osu_bcast -m 1024:1048576 -x 0 -i 7");
  EXPECT_EQ(command("ringside-bench"), "ringside-bench broadcast -b 1K -e 1M -f 2 -w 0 -n 7");
  EXPECT_EQ(command("rccl-tests", "devices: 3"),
            "HIP_VISIBLE_DEVICES=3 broadcast_perf -b 1K -e 1M -f 2 -g 1 -w 0 -n 7");
}

TEST(LaunchCommands, AShellReadsThemBackWordForWord) {
  const std::vector<std::string> words = {"",  "a b", "'",     "\"$HOME\"", "`id`;*", "\\",
                                          "~", "#",   "{a,b}", "=x",        "!!",     "é"};
  CommandLine command{{{"V", "$(id) 'x'"}}, {"sh", "-c", R"(printf '%s\n' "$V" "$@")", "sh"}};
  command.words.insert(command.words.end(), words.begin(), words.end());
  for (const char* shell : {"sh", "bash"})
    EXPECT_EQ(run_program({shell, "-c", to_string(command)}).out, "$(id) 'x'\n" + join(words, "\n") + "\n");
  const CommandLine parsed = parse_command_line(to_string(command));
  EXPECT_EQ(parsed.environment, command.environment);
  EXPECT_EQ(parsed.words, command.words);
}

TEST(LaunchCommands, ShowTheValuesOfSettingsAlone) {
  const std::string plan =
      "env: {HF: hunter1, NCCL_API_KEY: hunter2, NCCL_IB_PKEY: 7, NCCL_PROXY: 'http://me:hunter3@h'}\n"
      "launcher_options: -x B=hunter4 -genv c hunter5 --export=ALL,D=hunter6,NCCL_DEBUG=INFO\n"
      "benchmark: {tool: osu, collectives: bcast, arguments: --token hunter7 --api-key=hunter8 -k hunter1}\n"
      "topologies: {ranks_per_node: 2}\n";
  for (const Launcher launcher : {Launcher::openmpi4, Launcher::mpich, Launcher::srun}) {
    const Case one = cases_of(plan, launcher).at(0);
    EXPECT_THAT(one.command_text, ::testing::Not(HasSubstr("hunter")));
    EXPECT_THAT(one.command_text, ::testing::ContainsRegex("NCCL_IB_PKEY.7 .* -x B=\"[$]B\" .*,NCCL_DEBUG=INFO"));
    for (const auto& [name, value] : one.environment) EXPECT_THAT(value, ::testing::Not(HasSubstr("hunter")));
    for (int i = 1; i <= 8; ++i) EXPECT_THAT(to_string(one.command), HasSubstr(text("hunter{}", i)));
  }
}

TEST(LaunchCommands, TheirSecretsAreHiddenInQuotedLinesEvenWhereTheseAreCutShort) {
  Secrets secrets;
  secrets.add(Environment{{"HF", "hunter2-and-more"}, {"FLAG", "1"}, {"NCCL_ALGO", "NVLSTree"}});
  EXPECT_EQ(secrets.hidden("1 error: 'hunter2-and-more' with NVLSTree: hunter2-a"),
            "1 error: '$HF' with NVLSTree: $HF");
  EXPECT_EQ(secrets.hidden("MY_KEY='a b' NCCL_DEBUG=INFO token=x len=4"),
            "MY_KEY='$MY_KEY' NCCL_DEBUG=INFO token=$token len=4");
  EXPECT_EQ(secrets.hidden("NCCL_PROFILER_URL=https://a.example/b?sig=12 or not?"),
            "NCCL_PROFILER_URL=https://a.example/b?$QUERY or not?");
  EXPECT_EQ(secrets.hidden(Environment{{"NCCL_PROFILER_URL", "https://a.example/b?sig=12"}}).at(0).second, "(hidden)");
}

TEST(PlannedCases, CountTheGpusThatArgumentsAskFor) {
  const std::string plan = "benchmark: {tool: nccl-tests, collectives: bcast, arguments: -g 4 --nthreads=2}\n";
  EXPECT_EQ(cases_of(plan + "topologies: {nodes: 2, ranks_per_node: 1}\n").at(0).ranks(), 16);
}

TEST(PlannedCases, ReplicatesAlternateAndOnlyDebugRunsLog) {
  const std::vector<Case> cases =
      cases_of(two_node_plan + "replicates: 3\nvariants: [{name: p}, {name: q, busy_cpu: 5}]\n");
  std::string order;
  for (const Case& one : cases) {
    order += one.variant.name;
    EXPECT_EQ(variable_in(one.environment, "NCCL_DEBUG").has_value(), one.debug);
    EXPECT_EQ(one.busy_commands.size(), one.variant.name == "q" ? 2U : 0U);
  }
  EXPECT_EQ(order, "pqqppqpq");
  EXPECT_EQ(cases[5].log_name(), "logs/06_q_r3.log");
  EXPECT_EQ(cases[6].log_name(), "debug/07_p_debug.log");
  EXPECT_THAT(cases[1].busy_command_texts[1], HasSubstr("-l me b 'exec taskset -c 5 "));
}

TEST(PlannedCases, AFullScanTriesEveryNodeAndPairOnceInRoundsThatShareNoNode) {
  for (const std::size_t count : {3, 4, 7, 10}) {
    std::string source =
        "benchmark: {tool: osu, collectives: alltoall}\ntopologies: {ranks_per_node: 2}\nscan: {rounds: all}\nhosts:\n";
    for (std::size_t i = 0; i < count; ++i) source += text("- h{}\n", i);
    std::set<std::string> seen;
    std::set<std::pair<int, std::string>> busy;
    for (const Case& one : cases_of(source)) {
      EXPECT_TRUE(seen.insert(one.hosts.front().name + one.hosts.back().name).second);
      EXPECT_EQ(one.round == 1, one.nodes == 1);
      for (const PlanHost& host : one.hosts) EXPECT_TRUE(busy.emplace(one.round, host.name).second);
    }
    EXPECT_EQ(seen.size(), count * (count + 1) / 2);
  }
}

}  // namespace
}  // namespace ringside
