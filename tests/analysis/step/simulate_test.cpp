#include "analysis/step/simulate.h"

#include "analysis/step/prediction.h"
#include "execute/execute.h"
#include "formats/machine/load.h"
#include "support/support.h"

namespace ringside {
namespace {

/// A small dense model, with a vocabulary too small to matter, on a machine of GPUs.
struct StepJob {
  explicit StepJob(int gpus, std::vector<Override> overrides = {}, const char* name = "dgx-h100")
      : machine([&] {
          overrides.insert(overrides.begin(), {"nodes", std::to_string((gpus + 7) / 8)});
          return load_machine(name, overrides);
        }()),
        network(machine),
        training{{"test", 16, 8192, 64, 8, 128, 28672, 1, true}, 8192, 64, gpus, gpu_rates("H100", {})} {}

  LayoutResult run(Layout layout) {
    if (layout.shard_group == 1) layout.shard_group = layout.dp * layout.cp;
    EXPECT_EQ(why_impossible(training, layout), "");
    return simulate_step(training, layout, network);
  }

  Machine machine;
  StepNetwork network;
  Training training;
};

double exposed(const LayoutResult& result, Parallelism parallelism) {
  return result.parts.exposed_seconds[static_cast<std::size_t>(parallelism)];
}

TEST(Step, TheBubbleIsThatOfTheSchedule) {
  StepJob job(4);
  job.training.global_batch = 8;
  for (const int vp : {1, 2, 4}) {
    const LayoutResult result = job.run({.pp = 4, .vp = vp});
    EXPECT_NEAR(result.parts.bubble_seconds / result.parts.compute_seconds * 8 * vp / 3, 1, 0.1) << vp;
  }
}

TEST(Step, TheSlowestStageSetsThePace) {
  StepJob job(4);
  const double even = job.run({.pp = 4}).seconds;
  job.training.software.stage_layers = {4, 6, 4, 2};
  EXPECT_NEAR(job.run({.pp = 4}).seconds / even, (63 * 6 + 16) / (67 * 4.0), 0.02);
}

TEST(Step, ThePartsAddUpAndALongStepMatchesItsTimeline) {
  const Layout layouts[] = {{.dp = 2, .tp = 2, .pp = 4, .vp = 2},
                            {.dp = 2, .pp = 4, .cp = 2, .zero = 0},
                            {.dp = 8, .tp = 2, .zero = 3, .shard_group = 4},
                            {.dp = 8, .cp = 2, .zero = 2},
                            {.dp = 4, .pp = 4, .ep = 4, .zero = 3, .recompute = Recompute::full}};
  StepJob job(16);
  job.training.global_batch = 104;
  job.training.software.tensor_overlap = job.training.model.tied = true;
  job.training.model.experts = 8;
  job.training.model.experts_per_token = 2;
  job.training.model.expert_ffn = 4096;
  for (const Layout& layout : layouts) {
    job.training.software.overlap = layout.zero != 2;
    const LayoutResult result = job.run(layout);
    double sum = 0;
    for (const auto& [part, seconds] : result.parts.named()) sum += seconds;
    EXPECT_NEAR(sum / result.seconds, 1, 1e-3) << degrees_in_words(layout);
    double end = 0;
    for (const Gantt::Bar& bar : step_gantt(job.training, result.layout, job.network).bars)
      end = std::max(end, bar.end_seconds);
    EXPECT_NEAR(result.seconds / end, 1, 0.005) << degrees_in_words(layout);
  }
}

TEST(Step, AnyNumberOfMicrobatchesInterleavesWithoutDeadlock) {
  StepJob job(4);
  double fewer = 0;
  for (job.training.global_batch = 1; job.training.global_batch <= 11; ++job.training.global_batch) {
    job.training.software.overlap = job.training.global_batch % 2 == 0;
    const double seconds = job.run({.pp = 4, .vp = 4}).seconds;
    EXPECT_GT(seconds, std::exchange(fewer, seconds));
  }
}

TEST(Step, AStagesGroupsTakeAsLongAsWhenTheExecutorRunsEach) {
  StepJob job(32, {{"nodes_per_leaf", "1"}, {"oversubscription", "2"}});
  Groups groups(4);
  for (EndpointId gpu = 0; gpu < 32; ++gpu) groups[gpu % 4].push_back(gpu);
  Workload workload;
  add_repeated_calls(workload, groups, {.collective = Collective::allgather, .count = 1 << 27}, 1);
  const Load load = job.network.collective({8, 0, 32}, {4, 8}, Collective::allgather, 1 << 30, false);
  EXPECT_NEAR(load.seconds() / execute(job.machine, workload).seconds, 1, 0.05);
}

TEST(Step, OverlapHidesCommunicationAndCostsSomeComputing) {
  StepJob job(32);
  const Layout layout{.dp = 8, .tp = 4};
  const LayoutResult usual = job.run(layout);
  job.training.software.tensor_overlap = true;
  const LayoutResult hidden = job.run(layout);
  EXPECT_LT(exposed(hidden, Parallelism::tensor), exposed(usual, Parallelism::tensor) / 2);
  EXPECT_GT(hidden.parts.compute_seconds, usual.parts.compute_seconds);
  job.training.software.overlap = false;
  EXPECT_GT(exposed(job.run(layout), Parallelism::data), 3 * exposed(hidden, Parallelism::data));
}

TEST(Step, AWeakerNetworkShowsAsExposedCommunication) {
  const Layout fsdp{.dp = 8, .tp = 8, .zero = 3};
  const auto data_seconds = [&](std::vector<Override> overrides) {
    overrides.insert(overrides.begin(), {{"nic_bandwidth", "25Gb/s"}, {"nodes_per_leaf", "1"}});
    const LayoutResult result = StepJob(64, overrides).run(fsdp);
    EXPECT_EQ(bottleneck_of(result).first, "data");
    return exposed(result, Parallelism::data);
  };
  const double healthy = data_seconds({});
  EXPECT_GT(data_seconds({{"oversubscription", "2"}}), 1.8 * healthy);
  EXPECT_GT(data_seconds({{"faults.dead_nic", "5:3"}}), 1.8 * healthy);
}

TEST(Step, ASlowGpuSetsItsReplicaApart) {
  const auto seconds = [](const std::vector<Override>& faults) {
    StepJob job(8, faults);
    job.training.global_batch = 4;
    return job.run({.dp = 4, .pp = 2}).seconds;
  };
  const double healthy = seconds({});
  const double one = seconds({{"faults.slow_rank", "1=2x"}});
  EXPECT_NEAR(one / healthy, 1.5, 0.1);
  // Ranks 1 and 5 are the two stages of one replica, and rank 6 is in another.
  EXPECT_NEAR(seconds({{"faults.slow_rank", "1=2x,5=2x"}}) / healthy, 2, 0.1);
  EXPECT_NEAR(seconds({{"faults.slow_rank", "1=2x,6=2x"}}) / one, 1, 0.1);
}

TEST(Step, GroupsStayInNvlinkDomainsOrTheResultSaysSo) {
  StepJob nodes(16);
  EXPECT_THAT(nodes.run({.dp = 2, .tp = 8}).notes, ::testing::IsEmpty());
  EXPECT_THAT(nodes.run({.tp = 16}).notes, ::testing::ElementsAre(HasSubstr("tensor groups reach over 16 GPUs")));
  StepJob racks(128, {{"nodes", "36"}}, "gb200-nvl72");
  EXPECT_THAT(racks.run({.dp = 8, .tp = 16}).notes, ::testing::ElementsAre(HasSubstr("takes 64 of the 72 GPUs")));
}

TEST(Step, PrecisionAndRecomputationChangeTheComputing) {
  StepJob job(1);
  const double usual = job.run({}).seconds;
  EXPECT_NEAR(job.run({.recompute = Recompute::full}).seconds / usual, 4.0 / 3, 0.03);
  job.training.software.precision = Precision::fp8;
  EXPECT_THAT(usual / job.run({}).seconds, ::testing::AllOf(::testing::Gt(1.15), ::testing::Lt(1.7)));
}

TEST(StepSearch, FindsWhatSimulatingEveryLayoutFinds) {
  StepJob job(16);
  job.training.global_batch = 16;
  const LayoutSearch search = search_layouts(
      job.training, {.cp = 1, .vp = 1, .micro_batch = 1, .zero = 1, .recompute = Recompute::none}, job.network);
  double fastest = 1e9;
  std::size_t fitting = 0;
  for (int tp = 1; tp <= 16; tp *= 2) {
    for (int pp = 1; tp * pp <= 16; pp *= 2) {
      const LayoutResult result = job.run({.dp = 16 / tp / pp, .tp = tp, .pp = pp});
      if (!result.fits) continue;
      ++fitting;
      fastest = std::min(fastest, result.seconds);
    }
  }
  EXPECT_EQ(search.possible, 15);
  EXPECT_EQ(search.fitting, fitting);
  EXPECT_LT(fitting, 15);
  EXPECT_DOUBLE_EQ(search.layouts.front().seconds, fastest);
  for (const LayoutResult& result : search.layouts) EXPECT_TRUE(result.fits);
  EXPECT_THAT(why_best(search), HasSubstr("longer: it has"));
}

TEST(StepSearch, RecomputesOnlyToFitAndSaysIfNothingDoes) {
  StepJob job(8);
  const auto best_with = [&](double gibibytes) {
    job.training.gpu.memory_bytes = gibibytes * 0x1p30;
    return search_layouts(job.training, {.dp = 8, .micro_batch = 1, .zero = 3}, job.network).layouts.front();
  };
  EXPECT_EQ(best_with(200).layout.recompute, Recompute::none);
  EXPECT_EQ(best_with(48).layout.recompute, Recompute::full);
  EXPECT_TRUE(best_with(48).fits);
  EXPECT_FALSE(best_with(20).fits);
}

TEST(StepSearch, AnImpossibleLayoutNamesItsConstraint) {
  StepJob job(16);
  const auto error = [&](const LayoutChoices& choices) {
    return error_of([&] { search_layouts(job.training, choices, job.network); });
  };
  EXPECT_THAT(error({.tp = 3}), HasSubstr("tp 3 must divide the 64 attention heads"));
  EXPECT_THAT(error({.pp = 3}), HasSubstr("pp 3 x cp 1 must divide the 16 GPUs"));
  EXPECT_THAT(error({.dp = 3, .tp = 2, .pp = 2, .cp = 1}), HasSubstr("must equal the 16 GPUs"));
  EXPECT_THAT(error({.cp = 3}), HasSubstr("must divide half the sequence"));
  EXPECT_THAT(error({.ep = 2}), HasSubstr("the model has none"));
  EXPECT_THAT(error({.pp = 8, .vp = 4}), HasSubstr("more than the 16 layers"));
  EXPECT_THAT(error({.micro_batch = 5}), HasSubstr("must divide the global batch of 64"));
  EXPECT_THAT(error({.shard_group = 3}), HasSubstr("shard group of 3"));
}

TEST(StepSearch, AMeasuredStepIsMatchedOrRefused) {
  StepJob job(2);
  const Layout layout{.tp = 2};
  const double measured = 1.3 * job.run(layout).seconds;
  job.training.constants.compute_scale = calibrated_compute_scale(job.training, layout, job.network, measured);
  EXPECT_NEAR(job.run(layout).seconds / measured, 1, 1e-3);
  EXPECT_THAT(error_of([&] { calibrated_compute_scale(job.training, layout, job.network, 100 * measured); }),
              HasSubstr("can't be matched"));
}

}  // namespace
}  // namespace ringside
