// Each shortcut of MPI's predictions is held against the plain run of every message.
#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "core/text.h"
#include "execute/execute.h"
#include "execute/folded/one_host.h"
#include "execute/folded/rounds.h"
#include "execute/predict/estimate.h"
#include "execute/predict/run_plans.h"
#include "formats/machine/load.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/placed_group.h"
#include "support/support.h"

namespace ringside {
namespace {

std::vector<CollectivePlan> mpi_plans(const Machine& machine, Collective collective, const std::string& algorithm,
                                      std::uint64_t count, const Grouping& grouping = {}) {
  MpiCostModel costs(machine);
  const Groups groups = make_groups(machine, grouping);
  std::vector<CollectivePlan> plans;
  for (const std::vector<EndpointId>& hosts : groups) {
    const PlacedGroup group = place_group(machine, hosts, groups.size() == 1, costs);
    if (!why_unavailable(*find_algorithm(algorithm), *group.shape).empty()) return {};
    plans.push_back(plan_on(group, *find_algorithm(algorithm),
                            {.collective = collective, .members = group.shape->members, .count = count}));
  }
  return plans;
}

Machine small_cpu_cluster(int nodes, int per_node, std::vector<Override> more = {}) {
  more.insert(more.begin(), {{"nodes", std::to_string(nodes)},
                             {"ranks_per_node", std::to_string(per_node)},
                             {"nodes_per_router", "2"},
                             {"routers_per_group", "2"}});
  return load_machine("cpu-cluster", more);
}

Machine small_torus(const std::string& shape, int per_node, std::vector<Override> more = {}) {
  more.insert(more.begin(), {{"shape", shape}, {"ranks_per_node", std::to_string(per_node)}});
  return load_machine("bluegene-p", more);
}

/// Calls `check` with each algorithm that can run, for random collectives on healthy and faulty machines.
template <typename Check>
void for_random_mpi_jobs(unsigned seed, int trials, Check check) {
  const std::vector<Machine> machines{small_cpu_cluster(4, 3),
                                      small_cpu_cluster(8, 2),
                                      small_cpu_cluster(5, 2, {{"routing", "hashed"}}),
                                      small_cpu_cluster(4, 2, {{"slow_link", "node1.nic0=3x"}}),
                                      small_cpu_cluster(4, 2, {{"slow_node", "2=3x"}}),
                                      small_torus("2x4", 2),
                                      small_torus("3x3", 1, {{"slow_node", "4=2x"}})};
  std::mt19937 random(seed);
  for (int trial = 0; trial < trials; ++trial) {
    const Machine& machine = machines[trial % machines.size()];
    const auto collective = static_cast<Collective>(random() % (static_cast<int>(Collective::exscan) + 1));
    const Grouping grouping{text("{}x{}", machine.shape.nodes, machine.shape.ranks_per_node),
                            random() % 4 == 0 ? "column" : "world", random() % 4 == 0 ? "cyclic" : "block"};
    for (const Algorithm& algorithm : all_algorithms()) {
      if (!algorithm.does(collective) || algorithm.rounds == nullptr) continue;
      SCOPED_TRACE(text("trial {}, {} by {}", trial, name_of(collective), algorithm.name));
      const auto plans_at = [&](std::uint64_t count) {
        return mpi_plans(machine, collective, std::string(algorithm.name), count, grouping);
      };
      if (!plans_at(1).empty()) check(machine, plans_at, random);
    }
  }
}

std::uint64_t random_count(std::mt19937& random) { return 1 + random() % (1U << (3 + random() % 15)); }

TEST(MpiFolding, OneOfEachClassGivesTheExactRunAtEverySize) {
  double members = 0;
  double classes = 0;
  for_random_mpi_jobs(1, 21, [&](const Machine& machine, const auto& plans_at, std::mt19937& random) {
    const Patterns patterns(machine);
    for (int size = 0; size < 2; ++size) {
      const std::vector<CollectivePlan> plans = plans_at(random_count(random));
      const MessageGraph& graph = patterns.of(plans).graph(plans).value();
      const Outcome folded = run_message_graph(machine, graph, plans);
      const Outcome exact = simulate_exact(machine, plans);
      EXPECT_NEAR(folded.seconds, exact.seconds, 1e-6 * exact.seconds);
      EXPECT_EQ(folded.messages, exact.messages);
      for (LinkId link = 0; link < machine.links.size(); ++link)
        EXPECT_NEAR(folded.links[link].bytes, exact.links[link].bytes, 1e-6 * exact.links[link].bytes);
      EXPECT_LE(patterns.of(plans).busiest_link_seconds(plans, Senders::all), exact.seconds * (1 + 1e-6));
      members += static_cast<double>(plans.size() * plans[0].endpoints.size()) * plans[0].lanes;
      classes += static_cast<double>(graph.members.size());
    }
  });
  EXPECT_LT(classes, 0.8 * members);
}

TEST(MpiFolding, AHealthyTorusHasAsFewClassesAsOneNode) {
  const auto classes = [](const Machine& machine, const std::string& algorithm) {
    const std::vector<CollectivePlan> plans = mpi_plans(machine, Collective::allreduce, algorithm, 1 << 12);
    return Pattern(machine).graph(plans).value().members.size();
  };
  EXPECT_EQ(classes(small_torus("3x4", 2), "in-network-tree"), 3);  // a leader, the other rank, and the tree
  EXPECT_LE(classes(small_torus("3x4", 2), "torus"), 2 * 4);        // ranks times lanes
  EXPECT_EQ(classes(small_torus("3x4", 2, {{"slow_node", "5=2x"}}), "in-network-tree"), 5);
}

TEST(MpiFolding, RoundsThatServeEverySizeGiveThoseOfEachAndABound) {
  for_random_mpi_jobs(2, 14, [](const Machine& machine, const auto& plans_at, std::mt19937& random) {
    const Patterns patterns(machine);
    const std::vector<CollectivePlan> first = plans_at(random_count(random));
    patterns.of(first).rounds(first, {});
    const std::vector<CollectivePlan> plans = plans_at(random_count(random));
    const FoldedRounds shared = *patterns.of(plans).rounds(plans, {});
    const FoldedRounds own = fold_rounds(machine, plans, choose_sampling(machine, plans), false).value();
    const FoldedOutcome folded = simulate_folded(machine, plans, shared, {}, false);
    const Outcome exact = simulate_exact(machine, plans);
    EXPECT_NEAR(folded.outcome.seconds, simulate_folded(machine, plans, own, {}, false).outcome.seconds,
                0.01 * exact.seconds);
    EXPECT_EQ(folded.outcome.messages, exact.messages);
    for (LinkId link = 0; link < machine.links.size(); ++link)
      EXPECT_NEAR(folded.outcome.links[link].bytes, exact.links[link].bytes, 0.01 * exact.links[link].bytes);
    const auto repeats = [](const FoldedRounds::Round& round) { return round.times > 1; };
    if (std::none_of(shared.rounds.begin(), shared.rounds.end(), repeats)) {
      EXPECT_LE(folded_min_seconds(machine, plans, shared), exact.seconds * 1.002);
      // Messages of a few bytes hardly share their links, and then the members' clocks are all that counts.
      const std::vector<CollectivePlan> tiny = plans_at(1);
      const FoldedOutcome clocks = simulate_folded(machine, tiny, *patterns.of(tiny).rounds(tiny, {}), {}, false);
      EXPECT_NEAR(clocks.outcome.seconds / simulate_exact(machine, tiny).seconds, 1, 0.01);
    }
  });
}

TEST(MpiFolding, OneHostStandsForATorus) {
  std::mt19937 random(3);
  for (const auto& [shape, per_node] : {std::pair("3x3x3", 1), std::pair("4x4", 2), std::pair("2x3x4", 1)}) {
    const Machine machine = small_torus(shape, per_node);
    for (const char* algorithm : {"direct", "direct", "pairwise"}) {
      const std::vector<CollectivePlan> plans =
          mpi_plans(machine, Collective::alltoall, algorithm, random_count(random));
      const Outcome one = run_message_graph(machine, read_one_host(machine, plans).value(), plans);
      const Outcome exact = simulate_exact(machine, plans);
      EXPECT_NEAR(one.seconds / exact.seconds, 1, 0.03)
          << algorithm << " on " << shape << " at " << plans[0].call.count;
      EXPECT_EQ(one.messages, exact.messages);
    }
  }
}

TEST(MpiFolding, OneHostIsExactUnderOneSwitch) {
  const Machine machine = load_machine("cpu-cluster", {{"nodes", "3"}, {"ranks_per_node", "12"}});
  const std::vector<CollectivePlan> plans = mpi_plans(machine, Collective::alltoall, "pairwise", 2048);
  const Outcome one = run_message_graph(machine, read_one_host(machine, plans).value(), plans);
  EXPECT_NEAR(one.seconds / simulate_exact(machine, plans).seconds, 1, 1e-3);
}

TEST(MpiFolding, TheFirstHostsDriftApartAsAllDo) {
  // The four divide the first number of hosts, but not the second.
  for (const int nodes : {12, 11}) {
    const Machine machine = small_cpu_cluster(nodes, 8);
    const std::vector<CollectivePlan> plans = mpi_plans(machine, Collective::alltoall, "pairwise", 4096);
    const Outcome some = run_message_graph(machine, read_first_hosts(machine, plans, 4).value(), plans);
    EXPECT_NEAR(some.seconds / simulate_exact(machine, plans).seconds, 1, 0.04) << nodes;
  }
  const Machine faulty = small_cpu_cluster(40, 64, {{"slow_node", "2=3x"}});
  EXPECT_EQ(hosts_that_show_drift(faulty, mpi_plans(faulty, Collective::alltoall, "pairwise", 8)), 0);
}

TEST(MpiFolding, OneLaneStandsForAllOfASynthesisedSchedule) {
  const Machine machine = load_machine("chiplet-mesh", {{"nodes", "2"}});
  const std::vector<CollectivePlan> plans = mpi_plans(machine, Collective::allreduce, "synthesised", 1 << 20);
  ASSERT_GT(plans[0].lanes, 1);
  const MessageGraph graph = read_folded_graph(machine, plans).value();
  EXPECT_LE(graph.members.size(), 32);
  const Outcome folded = run_message_graph(machine, graph, plans);
  const Outcome exact = simulate_exact(machine, plans);
  EXPECT_NEAR(folded.seconds / exact.seconds, 1, 1e-6);
  EXPECT_EQ(folded.messages, exact.messages);
}

TEST(MpiFolding, ALongRunOnAGraphIsNotCalledExact) {
  const Machine machine = small_cpu_cluster(30, 3, {{"slow_node", "2=3x"}});
  EXPECT_EQ(run_plans(machine, mpi_plans(machine, Collective::allreduce, "ring", 1 << 16), {}).value().method,
            "folded");
  const std::vector<CollectivePlan> plans = mpi_plans(machine, Collective::allreduce, "bruck", 1 << 16);
  const MethodOutcome result = run_plans(machine, plans, {}).value();
  EXPECT_EQ(result.method, "exact");
  EXPECT_NEAR(result.outcome.seconds / simulate_exact(machine, plans).seconds, 1, 1e-6);
}

TEST(MpiFolding, OneHostBracketsAFabric) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 10; ++trial) {
    const Machine machine = small_cpu_cluster(static_cast<int>(5 + random() % 9), static_cast<int>(1 + random() % 6));
    const std::vector<CollectivePlan> plans = mpi_plans(
        machine, trial % 2 == 0 ? Collective::alltoall : Collective::allgather, "bruck", random_count(random));
    const MessageGraph graph = read_one_host(machine, plans).value();
    const double exact = simulate_exact(machine, plans).seconds;
    EXPECT_LE(run_message_graph(machine, graph, plans).seconds, 1.03 * exact) << trial;
    EXPECT_GE(run_message_graph(machine, graph, plans, {.longest_ways = true}).seconds, 0.97 * exact) << trial;
  }
}

TEST(MpiFolding, OneHostDoesNotStandForUnlikeOnes) {
  const auto stands = [](const Machine& machine, const std::string& algorithm, const Grouping& grouping = {}) {
    return read_one_host(machine, mpi_plans(machine, Collective::allgather, algorithm, 8, grouping)).has_value();
  };
  EXPECT_TRUE(stands(small_torus("4x4", 2), "direct"));
  EXPECT_FALSE(stands(small_torus("4x4", 2), "recursive-doubling"));
  EXPECT_FALSE(stands(small_torus("4x4", 2), "bruck"));
  EXPECT_FALSE(stands(small_torus("4x4", 2), "direct", {.placement = "cyclic"}));
  EXPECT_FALSE(stands(small_torus("4x4", 2, {{"slow_node", "3=2x"}}), "direct"));
  EXPECT_FALSE(stands(small_torus("4x4", 2, {{"topology", "mesh"}}), "direct"));
  EXPECT_FALSE(stands(small_cpu_cluster(6, 2, {{"routing", "hashed"}}), "bruck"));
}

/// A 3x4 torus with a chord, and with a switch between three of its members.
Machine small_list(std::vector<Override> more = {}) {
  std::vector<std::string> cables = {"0-7 100MB/s", "1-hub", "5-hub", "10-hub"};
  for (int at = 0; at < 12; ++at) {
    cables.push_back(text("{}-{}", at, at / 3 * 3 + (at + 1) % 3));
    cables.push_back(text("{}-{}", at, (at + 3) % 12));
  }
  more.insert(more.begin(), {{"torus.topology", "links"}, {"torus.links", join(cables, ",")}});
  return small_torus("12", 2, more);
}

TEST(MpiFolding, AllPairsLoadEachLinkAsTheirRoutesDoAndTakeAsLong) {
  const std::vector<Machine> machines{small_torus("4x3x2", 1),
                                      small_torus("4x4", 2, {{"routing", "static"}}),
                                      small_torus("4x4", 2, {{"routing", "hashed"}}),
                                      small_torus("5x3", 2, {{"topology", "mesh"}}),
                                      small_torus("4x4", 2, {{"dead_link", "0-1"}}),
                                      small_torus("4x4", 2, {{"slow_link", "0-1=4x"}}),
                                      small_torus("4x4", 2, {{"slow_node", "3=2x"}}),
                                      small_list(),
                                      small_list({{"routing", "static"}}),
                                      small_list({{"dead_link", "3-4"}}),
                                      small_cpu_cluster(8, 4, {{"slow_link", "node1.nic0=3x"}})};
  std::mt19937 random(6);
  for (std::size_t trial = 0; trial < 2 * machines.size(); ++trial) {
    SCOPED_TRACE(trial);
    const Machine& machine = machines[trial / 2];
    const Collective collective = trial % 4 == 3 ? Collective::allreduce : Collective::alltoall;
    const std::vector<CollectivePlan> plans = mpi_plans(machine, collective, "direct", trial % 2 == 0 ? 8 : 1 << 20,
                                                        {.placement = random() % 3 == 0 ? "random" : "block"});
    const Outcome folded = AllPairs(machine).run(plans, all_pairs_phases(plans));
    const Outcome exact = simulate_exact(machine, plans, 1e-4);
    EXPECT_NEAR(folded.seconds / exact.seconds, 1, 0.03);
    EXPECT_EQ(folded.messages, exact.messages);
    for (LinkId link = 0; link < machine.links.size(); ++link)
      EXPECT_NEAR(folded.links[link].bytes, exact.links[link].bytes, 1e-6 * exact.links[link].bytes);
  }
}

TEST(MpiFolding, OnlySchedulesOfAllPairsAreTakenForThem) {
  const Machine machine = small_torus("3x3", 2);
  const auto phases = [&](Collective collective, const std::string& algorithm) {
    return all_pairs_phases(mpi_plans(machine, collective, algorithm, 1 << 10));
  };
  EXPECT_EQ(phases(Collective::allreduce, "direct").size(), 2);
  EXPECT_TRUE(phases(Collective::alltoall, "direct").at(0).at_once);
  EXPECT_FALSE(phases(Collective::alltoall, "pairwise").at(0).at_once);
  for (const char* other : {"ring", "bruck", "torus", "hierarchical-ring"})
    EXPECT_TRUE(phases(Collective::alltoall, other).empty()) << other;
  EXPECT_TRUE(phases(Collective::broadcast, "direct").empty());
}

TEST(MpiFolding, ALargeFaultyTorusHasAnAlltoall) {
  const auto row = [](const std::string& slow_link) {
    return predict(small_torus("4x4x16", 4, {{"slow_link", slow_link}}), {Collective::alltoall, {1 << 26}})
        .runs.at(0)
        .rows.at(0);
  };
  // A host sends 4 x 1,024 messages of 64 KiB, which go one hop along x on average, over two links. Along z they go
  // four.
  const double along_x_seconds = 2048.0 * 65536 / 374e6;
  EXPECT_NEAR(row("none").seconds / along_x_seconds, 4, 0.02);
  const Row slow = row("0-1=10x");
  EXPECT_NEAR(slow.seconds / along_x_seconds, 10, 0.05);
  EXPECT_TRUE(slow.bottleneck.words.starts_with("slow link node")) << slow.bottleneck.words;
}

TEST(MpiFolding, AScatterAndItsRingsRunOneAfterTheOther) {
  const Machine machine = small_torus("3x6", 3);
  for (const Collective collective : {Collective::broadcast, Collective::reduce}) {
    const std::vector<CollectivePlan> plans = mpi_plans(machine, collective, "torus", 1 << 22);
    const std::vector<GraphStage> stages = read_stages(machine, plans);
    ASSERT_EQ(stages.size(), 2);
    EXPECT_LE(stages[collective == Collective::broadcast ? 1 : 0].graph.members.size(), 3 * 4);
    const Outcome folded = run_stages(machine, stages, plans);
    const Outcome exact = simulate_exact(machine, plans);
    EXPECT_NEAR(folded.seconds / exact.seconds, 1, 0.03);
    EXPECT_EQ(folded.messages, exact.messages);
  }
  EXPECT_TRUE(read_stages(machine, mpi_plans(machine, Collective::allreduce, "torus", 1 << 22)).empty());
  EXPECT_TRUE(read_stages(machine, mpi_plans(machine, Collective::broadcast, "ring", 1 << 26)).empty());
}

TEST(MpiFolding, CallsBackToBackTakeWhatTheExecutorGivesForTheirLoop) {
  constexpr int calls = 10;
  const Machine machine = small_cpu_cluster(12, 1);
  for (const auto& [collective, algorithm] :
       {std::pair(Collective::broadcast, "ring"), std::pair(Collective::reduce, "binomial-tree")}) {
    Workload loop;
    add_repeated_calls(loop, make_groups(machine, {}), {.collective = collective, .count = 64}, calls);
    PredictRequest request{.collective = collective, .sizes = {64}, .algorithm = algorithm};
    const double one = predict(machine, request).runs.at(0).rows.at(0).seconds;
    request.calls = calls;
    const double each = predict(machine, request).runs.at(0).rows.at(0).seconds;
    EXPECT_NEAR(calls * each / execute(machine, loop, {.algorithms = {{collective, algorithm}}}).seconds, 1, 0.02);
    EXPECT_LT(each, 0.6 * one) << algorithm;
  }
}

TEST(MpiFolding, APipelineThatIsCutShortExtrapolates) {
  std::mt19937 random(5);
  for (const char* algorithm : {"ring", "pipelined-tree", "double-binary-tree"}) {
    for (const Machine& machine : {small_torus("2x3", 2), small_cpu_cluster(3, 3)}) {
      const Collective collective = random() % 2 == 0 ? Collective::broadcast : Collective::reduce;
      const std::vector<CollectivePlan> plans = mpi_plans(machine, collective, algorithm, (1 << 28) + random() % 1000);
      const MessageGraph graph = read_message_graph(machine, plans).value();
      ASSERT_GT(shortest_long_repeat(graph), long_repeat) << algorithm;
      const Outcome extended = extrapolate_repeats(machine, graph, plans, 18);
      const Outcome exact = simulate_exact(machine, plans);
      EXPECT_NEAR(extended.seconds / exact.seconds, 1, 0.03) << algorithm << " on " << machine.name;
      EXPECT_NEAR(static_cast<double>(extended.messages), static_cast<double>(exact.messages), 1);
    }
  }
}

TEST(MpiFolding, AnEstimateFollowsTheConstantsAsTheSimulationDoes) {
  const Machine usual = small_cpu_cluster(6, 4);
  const Machine slower = small_cpu_cluster(6, 4, {{"nic_latency", "2us"}, {"nic_efficiency", "0.5"}});
  MpiCostModel usual_costs(usual);
  MpiCostModel slower_costs(slower);
  for (const Collective collective : {Collective::allreduce, Collective::allgather, Collective::alltoall}) {
    const PredictRequest request{.collective = collective, .sizes = {24, 24 << 10, 24 << 20}, .explain = false};
    const Estimate estimate = Estimate::of(usual, request).value();
    ASSERT_TRUE(estimate.suits(slower));
    const std::vector<Row> before = predict(usual, request).runs.at(0).rows;
    const std::vector<Row> after = predict(slower, request).runs.at(0).rows;
    for (std::size_t at = 0; at < before.size(); ++at) {
      SCOPED_TRACE(text("{} at {}", name_of(collective), request.sizes[at]));
      const double factor = before[at].seconds / estimate.seconds(usual, request.sizes[at], usual_costs);
      EXPECT_NEAR(factor, 1, 0.25);
      EXPECT_NEAR(factor * estimate.seconds(slower, request.sizes[at], slower_costs) / after[at].seconds, 1, 0.15);
    }
  }
}

}  // namespace
}  // namespace ringside
