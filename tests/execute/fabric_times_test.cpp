// Times and ceilings on fabrics, each against a calculation by hand. Links carry 1 GB/s and have no latency.

#include "core/text.h"
#include "engine/network.h"
#include "execute/predict/predict.h"
#include "formats/machine/load.h"
#include "hardware/sample_machines.h"
#include "libraries/mpi/costs.h"
#include "support/support.h"

namespace ringside {
namespace {

Machine gigabyte_fabric(const std::string& keys, const std::vector<Override>& changes = {},
                        const std::string& inner = "") {
  return machine_from_yaml(text("{{format: 2, levels: [{}{{name: fabric, bandwidth: 1GB/s, {}}}]}}", inner, keys),
                           changes);
}

/// The seconds in which each host sends 1 GB to the host at each of these distances.
double seconds_of_shifts(const Machine& machine, const std::vector<EndpointId>& shifts) {
  MpiCostModel costs(machine);
  Network network(machine.links, {});
  const auto hosts = static_cast<EndpointId>(machine.hosts.size());
  Flow flow;
  for (EndpointId host = 0; host < hosts; ++host) {
    for (const EndpointId shift : shifts) {
      costs.describe({host, (host + shift) % hosts, 0, 1e9}, flow);
      network.start(flow, 0);
    }
  }
  while (!network.advance().empty()) {
  }
  return network.now();
}

TEST(FabricTimes, ADragonflyPaysForDetoursOnlyWhereItTakesThem) {
  // Nine groups of eight nodes, with 1 GB/s between every two.
  const auto seconds = [](const char* routing, const std::vector<EndpointId>& shifts) {
    return seconds_of_shifts(gigabyte_fabric("size: 72, topology: dragonfly, radix: 8", {{"routing", routing}}),
                             shifts);
  };
  // Each group sends 8 GB to the next. It has one direct cable, and seven detours of two cables each: 4.5 GB/s.
  EXPECT_NEAR(seconds("static", {8}), 8, 1e-6);
  EXPECT_NEAR(seconds("spread", {8}), 1, 1e-6);
  EXPECT_NEAR(seconds("adaptive", {8}), 8 / 4.5, 1e-6);
  EXPECT_NEAR(seconds("valiant", {8}), 8 / 4.5, 1e-6);
  // To two groups there are two direct cables and six detours: 5 GB/s.
  for (const EndpointId shift : {12, 20, 36}) EXPECT_NEAR(seconds("adaptive", {shift}), 8 / 5.0, 1e-6);
  EXPECT_NEAR(seconds("adaptive", {8, 64}), 16 / 5.0, 1e-6);
  // Uniform traffic fills the direct cables. Valiant's routing takes detours even so.
  const std::vector<EndpointId> all_groups = {8, 16, 24, 32, 40, 48, 56, 64};
  EXPECT_NEAR(seconds("adaptive", all_groups), 8, 1e-6);
  EXPECT_NEAR(seconds("valiant", all_groups), 64 / 4.5, 1e-6);
}

TEST(FabricTimes, AShiftGetsTheUplinksShareOfTheNics) {
  // Leaves of 6 nodes and 2 uplinks; then pods of 6 leaves, whose spines have 2 uplinks too.
  for (const char* routing : {"static", "spread"}) {
    const auto tree = [&](const char* keys) {
      return gigabyte_fabric(text("topology: fat-tree, radix: 8, {}", keys), {{"routing", routing}});
    };
    EXPECT_NEAR(seconds_of_shifts(tree("size: 48, oversubscription: 3"), {6}), 3, 1e-6);
    EXPECT_NEAR(seconds_of_shifts(tree("size: 72, pod_oversubscription: 3"), {24}), 3, 1e-6);
    EXPECT_NEAR(seconds_of_shifts(tree("size: 256"), {128}), 1, 1e-6);
  }
}

TEST(FabricTimes, TwoLeavesGetOnlyTheSpinesThatBothReach) {
  const auto seconds = [](int nodes, const char* routing, const char* dead) {
    return seconds_of_shifts(gigabyte_fabric(text("size: {}, topology: fat-tree, radix: 8", nodes),
                                             {{"routing", routing}, {"dead_link", dead}}),
                             {4});
  };
  // Each of 8 leaves sends 4 GB to the next. Of the 4 spines, two leaves share 3, 2 or 1.
  EXPECT_NEAR(seconds(32, "spread", "leaf0.uplink0, leaf1.uplink0"), 4 / 3.0, 1e-6);
  EXPECT_NEAR(seconds(32, "spread", "leaf0.uplink0, leaf1.uplink1"), 2, 1e-6);
  EXPECT_NEAR(seconds(32, "spread", "leaf0.uplink0, leaf1.uplink1, leaf1.uplink2"), 4, 1e-6);
  // With 4 leaves there are 2 spines, and each leaf keeps a cable to both.
  for (const char* routing : {"static", "spread"})
    EXPECT_NEAR(seconds(16, routing, "leaf0.uplink0, leaf0.uplink1, leaf1.uplink2, leaf1.uplink3"), 2, 1e-6);
}

TEST(FabricTimes, RailOnlyCarriesTrafficBetweenRailsOverTheNodesOwnLinks) {
  const auto seconds = [](const char* topology, EndpointId shift) {
    return seconds_of_shifts(gigabyte_fabric("size: 16, radix: 8, nics: 2", {{"topology", topology}},
                                             "{name: node, size: 2, bandwidth: 0.25GB/s}, "),
                             {shift});
  };
  EXPECT_NEAR(seconds("rail-only", 8), 1, 1e-6);
  EXPECT_NEAR(seconds("rail-only", 9), 4, 1e-6);
  EXPECT_NEAR(seconds("rail", 9), 1, 1e-6);
}

TEST(FabricTimes, HashedFlowsCollideAsBallsInBinsAndQueuePairsEvenThemOut) {
  // Two leaves of two nodes. Two flows share an uplink in half of the draws, so one of the two leaves has a collision
  // in three of four, for a mean of 1.75 s. With two queue pairs each, a leaf's fuller uplink has 2, 3 or 4 halves, in
  // 6, 8 and 2 of 16 draws. The worse of two leaves then takes (36 x 1 + 160 x 1.5 + 60 x 2) / 256 = 1.547 s.
  const auto mean_seconds = [](const char* queue_pairs) {
    constexpr int draws = 200;
    MachineSpec spec =
        spec_from_yaml("levels: [{name: f, size: 4, topology: fat-tree, nodes_per_leaf: 2, bandwidth: 1GB/s}]",
                       {{"routing", "hashed"}, {"queue_pairs", queue_pairs}, {"seed", "0"}});
    double sum = 0;
    for (int seed = 0; seed < draws; ++seed) {
      spec.find("levels.f.seed")->value = std::to_string(seed);
      sum += seconds_of_shifts(build_machine(spec), {2});
    }
    return sum / draws;
  };
  EXPECT_NEAR(mean_seconds("1"), 1.75, 0.08);
  EXPECT_NEAR(mean_seconds("2"), 1.547, 0.06);
}

TEST(FabricTimes, CeilingsAllowForTrunks) {
  const auto expect_ceiling = [](const Machine& machine, double seconds_per_gigabyte, const char* boundary) {
    const Ceiling ceiling = find_ceiling(machine, Collective::alltoall).value();
    EXPECT_NEAR(ceiling.seconds_per_byte * 1e9, seconds_per_gigabyte, 1e-9) << ceiling.arithmetic;
    EXPECT_EQ(ceiling.boundary, boundary);
  };
  // A side with a of n members sends a (n - a) / n.
  expect_ceiling(gigabyte_fabric("size: 24, topology: fat-tree, radix: 8"), 23.0 / 24, "node");
  expect_ceiling(gigabyte_fabric("size: 24, topology: fat-tree, radix: 8, oversubscription: 3"), 6 * 18 / 24.0 / 2,
                 "leaf");
  expect_ceiling(gigabyte_fabric("size: 72, topology: fat-tree, radix: 8, pod_oversubscription: 3"), 24 * 48 / 72.0 / 8,
                 "pod");
  expect_ceiling(gigabyte_fabric("size: 72, topology: dragonfly, radix: 8, oversubscription: 2"), 8 * 64 / 72.0 / 4,
                 "dragonfly group");
  expect_ceiling(gigabyte_fabric("size: 8, topology: ring, nics: 1, trunk_bandwidth: 0.5GB/s"), 4 * 4 / 8.0 / 1,
                 "half of the fabric");
  for (const char* topology : {"rail", "rail-only"}) {
    expect_ceiling(gigabyte_fabric("size: 12, radix: 8, nics: 2, oversubscription: 3", {{"topology", topology}},
                                   "{name: node, size: 2, bandwidth: 9GB/s}, "),
                   12 * 12 / 24.0 / 4, "block of 6 nodes");
  }
}

TEST(FabricTimes, CeilingsAllowForAPartialRackOrNode) {
  // The 19th node is alone in its rack: its 4 GPUs send 4 x 72/76 S over 4 NICs of 50 GB/s.
  const Machine racks = load_machine("gb200-nvl72", {{"nodes", "19"}});
  EXPECT_NEAR(find_ceiling(racks, Collective::alltoall)->seconds_per_byte * 200e9, 4 * 72 / 76.0, 1e-9);
  EXPECT_NEAR(find_ceiling(racks, Collective::allreduce)->seconds_per_byte * 200e9, 1, 1e-9);
  // Of 10 ranks, 2 are in the second node, and receive 8/10 S over their 2 NICs.
  const Machine nodes = load_machine("dgx-h100", {{"nodes", "2"}});
  EXPECT_NEAR(find_ceiling(nodes, Collective::allgather, {.ranks = 10})->seconds_per_byte * 100e9, 0.8, 1e-9);
}

TEST(FabricTimes, CountingTheTrunksOfAHashedAlltoallGivesTheExactTime) {
  for (const char* topology : {"fat-tree", "dragonfly"}) {
    const Machine machine = load_machine("dgx-h100", {{"gpus", "2"},
                                                      {"nics", "2"},
                                                      {"nodes", "33"},
                                                      {"radix", "8"},
                                                      {"topology", topology},
                                                      {"routing", "hashed"},
                                                      {"oversubscription", "2"}});
    const auto row = [&](const char* method) {
      return predict(machine,
                     {.collective = Collective::alltoall, .sizes = {1 << 28}, .method = method, .explain = false})
          .runs.at(0)
          .rows.at(0);
    };
    EXPECT_NEAR(row("folded").seconds / row("exact").seconds, 1, 0.002) << topology;
    EXPECT_EQ(row("folded").bottleneck.kind, Bottleneck::Kind::links);
  }
}

TEST(FabricTimes, APartialNodeDoesNotUpsetTheSampleOfAnAlltoall) {
  const Machine machine = load_machine("dgx-h100", {{"nodes", "9"}});
  const auto seconds = [&](const char* method) {
    return predict(machine, {.collective = Collective::alltoall,
                             .sizes = {1 << 28},
                             .grouping = {.ranks = 68},
                             .method = method,
                             .explain = false})
        .runs.at(0)
        .rows.at(0)
        .seconds;
  };
  EXPECT_NEAR(seconds("folded") / seconds("exact"), 1, 0.01);
}

}  // namespace
}  // namespace ringside
