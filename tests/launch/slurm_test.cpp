#include "launch/slurm.h"

#include "core/text.h"
#include "formats/plans/read_plan.h"
#include "launch/cases.h"
#include "support/support.h"

namespace ringside {
namespace {

std::string srun_line(const std::string& keys, const Slurm& slurm = {}) {
  const Site site{
      .launcher = Launcher::srun, .launcher_program = "srun", .inherited_settings = {"NCCL_X"}, .slurm = slurm};
  return planned_cases(parse_plan("format: 1\nhosts: a\n" + keys, "p.yaml", "/base"), site).at(0).command_text;
}

const std::string two_devices =
    "benchmark: {tool: nccl-tests, collectives: bcast, sizes: 0:1K}\ntopologies: {gpus_per_node: 2, devices: '2,3'}\n";

TEST(Slurm, AJobAsksForGpusAndCpusAndKeepsItsDevices) {
  Slurm slurm;
  EXPECT_THAT(srun_line(two_devices),
              HasSubstr("--gpus-per-node=4 --cpus-per-task=4 env CUDA_VISIBLE_DEVICES=2,3 broadcast_perf -b 1 -e 1K"));
  read_sinfo("a 6 idle gpu:h100:8(S:0,1),shard:16\n", slurm);
  EXPECT_THAT(srun_line(two_devices, slurm), HasSubstr("--gpus-per-node=8 --cpus-per-task=3 env"));
  EXPECT_THAT(srun_line(two_devices + "launcher_options: --gres=gpu:8 -c 9\n"),
              HasSubstr("=none --gres=gpu:8 -c 9 env"));
  read_sinfo("a 2 idle (null)\n", slurm);
  EXPECT_THAT(srun_line(two_devices, slurm), HasSubstr("--cpu-bind=none env"));
}

TEST(Slurm, AStepOverlapsAndLeavesItsJobsRequestBehind) {
  const std::string line = srun_line(two_devices, {.in_job = true, .inherited_requests = {"SLURM_GPUS_PER_TASK"}});
  EXPECT_THAT(line, HasSubstr("env -u SLURM_GPUS_PER_TASK srun "));
  EXPECT_THAT(line, HasSubstr("--overlap --gpus-per-node=4 env"));
}

TEST(Slurm, AContainerGetsThePlansVariables) {
  EXPECT_THAT(srun_line(two_devices + "env: {NCCL_A: 1}\ncontainer: {image: i.sqsh, mounts: ['/a:/b', /c]}\n"),
              HasSubstr("--container-image=/base/i.sqsh --container-mounts=/a:/b,/c "
                        "--container-env=NCCL_A,CUDA_VISIBLE_DEVICES,NCCL_X env"));
}

TEST(Slurm, KnowsTheStatesInWhichANodeTakesNoJob) {
  const auto usable = [](Slurm slurm, const std::string& state) {
    read_sinfo(text("a 8 {} (null)\n", state), slurm);
    return why_unusable(slurm, "a").empty();
  };
  for (const char* state : {"idle", "mixed", "allocated", "completing", "idle~", "powered_down", "planned"})
    EXPECT_TRUE(usable({}, state)) << state;
  for (const char* state : {"down", "drained", "draining", "fail", "failing", "inval", "future", "maint", "reserved",
                            "blocked", "idle*", "idle$", "unknown"})
    EXPECT_FALSE(usable({}, state)) << state;
  EXPECT_TRUE(usable({.reservation = true}, "maint"));
  EXPECT_TRUE(usable({.job_hosts = {"a"}, .in_job = true}, "draining"));
  EXPECT_FALSE(usable({.job_hosts = {"b"}, .in_job = true}, "idle"));
}

TEST(LaunchCommands, GiveOsuTheMemoryForItsLargestSize) {
  const auto line = [](const std::string& benchmark) {
    return srun_line(text("benchmark: {{tool: osu, {}}}\ntopologies: {{ranks_per_node: 256}}\n", benchmark));
  };
  EXPECT_THAT(line("collectives: alltoall, sizes: 4M"), HasSubstr("-M 1073741824"));
  EXPECT_THAT(line("collectives: allreduce, sizes: 2G"), HasSubstr("-M 2147483648"));
  EXPECT_THAT(line("collectives: allreduce, sizes: 2G, arguments: -M 5"), ::testing::EndsWith("2147483648 -M 5"));
}

}  // namespace
}  // namespace ringside
