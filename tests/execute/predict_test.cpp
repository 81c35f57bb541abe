#include "execute/predict/predict.h"

#include <cmath>
#include <random>

#include "core/text.h"
#include "execute/exact.h"
#include "formats/machine/load.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/lower_bounds.h"
#include "libraries/mpi/placed_group.h"
#include "support/support.h"
#include "workload/groups.h"

namespace ringside {
namespace {

Machine machine_of_levels(const std::string& levels, const std::vector<Override>& overrides = {},
                          const std::string& more = "") {
  const Scratch scratch;
  const std::string yaml = "format: 1\nname: sample\nhost: {add_bandwidth: 20GB/s}\nlevels: [" + levels + "]\n" + more;
  return load_machine(scratch.write("sample.yaml", yaml), overrides);
}

Row predicted_row(const Machine& machine, Collective collective, const std::string& algorithm, std::uint64_t bytes,
                  const Grouping& grouping = {}) {
  return predict(machine, {collective, {bytes}, grouping, algorithm}).runs.at(0).rows.at(0);
}

/// Latency, time per byte moved and time per byte added, on the machines of these tests.
namespace textbook {
constexpr double alpha = 2e-6;
constexpr double beta = 1e-10;
constexpr double gamma = 5e-11;
constexpr double size = 840 * 4096;  // divisible by any number of ranks up to 8
constexpr double moved = size * beta;
constexpr double added = size * gamma;

/// Of a pipeline's segments, whose number is chosen for the latency of a message through the switch.
double segments(int stages, double bytes = size) { return std::round(std::sqrt((stages - 1) * bytes * beta / alpha)); }
}  // namespace textbook

TEST(Predict, MatchesTheTextbookFormulasOnASwitch) {
  using enum Collective;
  using namespace textbook;
  struct Case {
    Collective collective;
    std::string algorithm;
    int ranks;
    double seconds;
  };
  const double k_chain = segments(7);
  const double k_tree = segments(2);
  const std::vector<Case> cases = {
      {allreduce, "ring", 7, 12 * alpha + 6. / 7 * (2 * moved + added)},
      {allgather, "ring", 7, 6 * alpha + 6. / 7 * moved},
      {reduce_scatter, "ring", 7, 6 * alpha + 6. / 7 * (moved + added)},
      {scatter, "ring", 7, 6 * alpha + 6. / 7 * moved},
      {alltoall, "ring", 7, 6 * alpha + 3 * moved},
      {broadcast, "ring", 8, (6 + k_chain) * (alpha + moved / k_chain)},
      {allreduce, "recursive-doubling", 8, 3 * (alpha + moved + added)},
      {allgather, "recursive-doubling", 8, 3 * alpha + 7. / 8 * moved},
      {scan, "recursive-doubling", 8, 3 * (alpha + moved + added)},
      {allreduce, "halving-doubling", 8, 6 * alpha + 7. / 8 * (2 * moved + added)},
      {reduce_scatter, "halving-doubling", 8, 3 * alpha + 7. / 8 * (moved + added)},
      {broadcast, "halving-doubling", 8, 6 * alpha + 7. / 4 * moved},
      {reduce, "halving-doubling", 8, 6 * alpha + 7. / 8 * (2 * moved + added)},
      {allgather, "bruck", 7, 3 * alpha + 6. / 7 * moved},
      {alltoall, "bruck", 8, 3 * (alpha + moved / 2)},
      {barrier, "bruck", 7, 3 * alpha},
      {alltoall, "pairwise", 7, 6 * alpha + 6. / 7 * moved},
      {reduce_scatter, "pairwise", 7, 6 * alpha + 6. / 7 * (moved + added)},
      {alltoall, "direct", 7, alpha + 6. / 7 * moved},
      {allgatherv, "direct", 7, alpha + 6. / 7 * moved},
      {broadcast, "direct", 7, alpha + 6 * moved},
      {sendrecv, "direct", 7, alpha + moved},
      {pingpong, "direct", 2, alpha + moved},
      {broadcast, "binomial-tree", 8, 3 * (alpha + moved)},
      {reduce, "binomial-tree", 8, 3 * (alpha + moved + added)},
      {gather, "binomial-tree", 8, 3 * alpha + 7. / 8 * moved},
      {broadcast, "pipelined-tree", 7, (1 + k_tree) * (alpha + 2 * moved / k_tree)},
      {allreduce, "hierarchical", 8, 3 * (alpha + moved + added)},
      {broadcast, "in-network-tree", 7, (1 + k_tree) * (alpha / 2 + moved / k_tree)},
      {allreduce, "in-network-tree", 7, (1 + k_tree) * (alpha / 2 + moved / k_tree)},
      {allgather, "via-allreduce", 7, (1 + k_tree) * (alpha / 2 + moved / k_tree)},
  };
  for (const Case& one : cases) {
    const Machine machine = machine_of_levels(text(
        "{{name: rack, size: {}, topology: switch, bandwidth: 10GB/s, latency: 1us, reduction: true}}", one.ranks));
    EXPECT_NEAR(predicted_row(machine, one.collective, one.algorithm, size).seconds / one.seconds, 1, 1e-6)
        << one.algorithm << " " << name_of(one.collective);
  }
}

TEST(Predict, TwoTreesHalveTheTimeOfOne) {
  const Machine machine =
      machine_of_levels("{name: rack, size: 15, topology: switch, bandwidth: 10GB/s, latency: 1us}");
  const double once = 1e9 * textbook::beta;
  EXPECT_NEAR(predicted_row(machine, Collective::broadcast, "pipelined-tree", 1e9).seconds / once, 2, 0.06);
  EXPECT_NEAR(predicted_row(machine, Collective::broadcast, "double-binary-tree", 1e9).seconds / once, 1, 0.06);
}

TEST(Predict, MatchesTheTextbookFormulasOnGridsAndHierarchies) {
  using namespace textbook;
  const auto seconds = [](const Machine& machine, Collective collective, const std::string& algorithm) {
    return predicted_row(machine, collective, algorithm, size).seconds;
  };
  const Machine torus = machine_of_levels("{name: rack, size: 4x4, topology: torus, bandwidth: 10GB/s, latency: 2us}");
  EXPECT_NEAR(seconds(torus, Collective::allgather, "torus"), 6 * alpha + 15. / 16 * moved / 4, 1e-12);

  const Machine nested = machine_of_levels(
      "{name: node, size: 4, topology: switch, bandwidth: 10GB/s, latency: 1us},"
      "{name: rack, size: 2, topology: switch, nics: 4, bandwidth: 5GB/s, latency: 5us}");
  const double far = 10e-6;
  EXPECT_NEAR(seconds(nested, Collective::allgather, "hierarchical-ring"),
              3 * alpha + 0.75 * moved + far + 2 * moved / 8, 1e-12);
  EXPECT_NEAR(seconds(nested, Collective::allgather, "hierarchical-halving"),
              2 * alpha + 0.75 * moved + far + 2 * moved / 8, 1e-12);
  EXPECT_NEAR(seconds(nested, Collective::broadcast, "hierarchical"), 2 * (alpha + moved) + far + 2 * moved, 1e-12);

  const Machine package = machine_of_levels(
      "{name: node, size: 4x4, topology: mesh, bandwidth: 10GB/s, latency: 2us},"
      "{name: rack, size: 1, topology: ring, bandwidth: 10GB/s}");
  EXPECT_NEAR(seconds(package, Collective::allreduce, "centre-root"), 8 * (alpha + moved) + 4 * added, 1e-12);
  EXPECT_NEAR(seconds(package, Collective::allreduce, "corner-root"), 12 * (alpha + moved) + 6 * added, 1e-12);
}

/// A small machine of two levels, with a grouping that fits it.
std::pair<Machine, Grouping> random_setting(std::mt19937& random) {
  const auto one_of = [&](const std::vector<std::string>& choices) { return choices[random() % choices.size()]; };
  const std::string inner = one_of({"size: 1, topology: switch", "size: 2, topology: switch, reduction: true",
                                    "size: 3, topology: full", "size: 2x2, topology: mesh"});
  const std::string outer =
      one_of({"size: 3, topology: switch, reduction: true", "size: 5, topology: ring", "size: 1, topology: switch",
              "size: 3x2, topology: torus", "size: 2x2, topology: mesh",
              "size: 4, topology: fat-tree, nics: 1, nodes_per_leaf: 2, oversubscription: 2",
              "size: 2, topology: rail, nics: 2"});
  Machine machine = machine_of_levels(
      text("{{name: node, {}, bandwidth: {}GB/s, latency: 100ns}}, {{name: rack, {}, bandwidth: {}GB/s, latency: 1us}}",
           inner, 1 + random() % 50, outer, 1 + random() % 50),
      {}, one_of({"", "tree_network: {bandwidth: 2GB/s}", "software: {send_overhead: 1us, receive_overhead: 1us}"}));
  const Grouping grouping{text("{}x{}", machine.shape.nodes, machine.shape.ranks_per_node),
                          one_of({"world", "world", "row", "column"}),
                          one_of({"block", "block", "cyclic", "random:3"})};
  return {std::move(machine), grouping};
}

TEST(Predict, NothingBeatsTheCeilingAndTheDefaultIsTheFastest) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 90; ++trial) {
    const auto [machine, grouping] = random_setting(random);
    const auto collective = static_cast<Collective>(trial % collective_count);
    const Prediction all = predict(machine, {collective, {std::uint64_t{48} << random() % 15}, grouping, "all"});
    SCOPED_TRACE(text("trial {}, {}", trial, name_of(collective)));
    for (const auto& run : all.runs) {
      const Row& row = run.rows.at(0);
      EXPECT_GE(row.seconds * (1 + 1e-6), row.ceiling_seconds.value_or(0)) << row.algorithm;
      if (row.algorithm == "via-world") continue;
      EXPECT_LE(all.default_rows.at(0).seconds, row.seconds * (1 + 1e-6)) << row.algorithm;
    }
  }
}

TEST(Predict, NoLinkCarriesMoreThanItCanAndEstimatesAreLowerBounds) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 30; ++trial) {
    const auto [machine, grouping] = random_setting(random);
    MpiCostModel costs(machine);
    const PlacedGroup group =
        place_group(machine, make_groups(machine, {.placement = grouping.placement}).at(0), true, costs);
    const int members = group.shape->members;
    const Call call{static_cast<Collective>(trial % 6), members, static_cast<int>(random() % members),
                    1 + random() % 50000};
    for (const Algorithm& algorithm : all_algorithms()) {
      if (!algorithm.does(call.collective) || !why_unavailable(algorithm, *group.shape).empty()) continue;
      SCOPED_TRACE(text("trial {}, {}", trial, algorithm.name));
      const std::vector<CollectivePlan> plans = {plan_on(group, algorithm, call)};
      const Outcome outcome = simulate_exact(machine, plans);
      const double seconds = outcome.seconds * (1 + 1e-6);
      for (LinkId link = 0; link < machine.links.size(); ++link) {
        if (outcome.links[link].bytes == 0 || machine.links[link].fatpipe) continue;
        EXPECT_LE(outcome.links[link].bytes / machine.links[link].bytes_per_second, seconds);
      }
      EXPECT_LE(critical_path(machine, plans[0], costs).seconds(), seconds);
      for (const Senders senders : {Senders::first_node, Senders::all})
        EXPECT_LE(busiest_load(machine, plans, senders).seconds(machine, call), seconds);
    }
  }
}

TEST(Predict, TheCeilingIsTheArithmeticOfTheTightestCut) {
  const auto busbw = [](Collective collective, const std::string& gpus, const std::string& nics) {
    const Machine machine = load_machine("dgx-h100", {{"nodes", "2"}, {"ranks_per_node", gpus}, {"nics", nics}});
    return find_ceiling(machine, collective).value().busbw_gbs;
  };
  EXPECT_NEAR(busbw(Collective::allreduce, "1", "8"), 50, 1e-9);
  EXPECT_NEAR(busbw(Collective::allreduce, "2", "4"), 150, 1e-9);
  EXPECT_NEAR(busbw(Collective::allreduce, "8", "4"), 375, 1e-9);
  EXPECT_NEAR(busbw(Collective::alltoall, "8", "4"), 46.875, 1e-9);

  const Machine ring = machine_of_levels("{name: rack, size: 16, topology: ring, bandwidth: 10GB/s}");
  EXPECT_EQ(find_ceiling(ring, Collective::alltoall)->boundary, "half of the rack");
  EXPECT_THAT(find_ceiling(ring, Collective::allreduce)->arithmetic,
              HasSubstr("2 x 15/16 S = 1.875 S, over 2 x 10 GB/s"));
  EXPECT_FALSE(find_ceiling(ring, Collective::barrier));
  EXPECT_EQ(find_ceiling(load_machine("cpu-cluster"), Collective::allreduce)->boundary, "memory");
}

TEST(Predict, NamesTheBottleneck) {
  const std::string level = "{name: rack, size: 8, topology: switch, nics: 1, bandwidth: 1GB/s, latency: 1us}";
  const auto words = [](const Machine& machine, std::uint64_t bytes) {
    return predicted_row(machine, Collective::allreduce, "ring", bytes).bottleneck.words;
  };
  EXPECT_EQ(words(machine_of_levels(level), 8), "latency of 14 steps");
  EXPECT_THAT(words(machine_of_levels(level), 1e9), HasSubstr("NICs, busy"));
  EXPECT_THAT(words(machine_of_levels(level, {{"slow_link", "node3.nic0=4x"}}), 1e9),
              HasSubstr("slow link node3.nic0"));
  EXPECT_EQ(words(machine_of_levels(level, {}, "software: {send_overhead: 9us}"), 8), "software overhead");
  EXPECT_THAT(words(machine_of_levels(level, {{"slow_rank", "2=500x"}}), 1e9), HasSubstr("slow node2"));
}

TEST(Predict, OnABlueGeneOnlyTheWorldHasTheTreeNetwork) {
  const Machine machine = load_machine("bluegene-p", {{"shape", "2x2x8"}});
  const Prediction columns = predict(machine, {Collective::allgather, {327680}, {"8x16", "column"}, "all"});
  ASSERT_EQ(columns.unavailable.size(), 1);
  EXPECT_THAT(columns.unavailable[0].reason, HasSubstr("only the world"));
  EXPECT_EQ(columns.default_rows.at(0).algorithm, "direct");
  EXPECT_THAT(error_of([&] { predicted_row(machine, Collective::allgather, "in-network", 64, {"8x16", "row"}); }),
              HasSubstr("in-network-tree can't run here"));

  // Four ranks to a node send to the nodes 1, 2, 3 and 4 hops away in each direction, the last shared between both.
  EXPECT_NEAR(columns.default_rows[0].seconds / (4 * (1 + 2 + 3 + 2) * 327680.0 / 8 / 374e6), 1, 0.01);
  const Row world = predicted_row(machine, Collective::allgather, "in-network-tree", 16 * 327680);
  EXPECT_EQ(predicted_row(machine, Collective::allgather, "via-allreduce", 16 * 327680).seconds, world.seconds);
  EXPECT_EQ(predicted_row(machine, Collective::allgather, "via-world", 327680, {"8x16", "column"}).seconds,
            predicted_row(machine, Collective::allgather, "", 16 * 327680).seconds);
}

}  // namespace
}  // namespace ringside
