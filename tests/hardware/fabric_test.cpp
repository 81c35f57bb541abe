// Each expected figure is worked out by hand in the comment above it.

#include "hardware/fabric.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "hardware/sample_machines.h"
#include "hardware/trunk_counter.h"
#include "support/support.h"

namespace ringside {
namespace {

using testing::ElementsAre;

Machine clos(int nodes, int radix, std::vector<Override> changes = {}) {
  changes.insert(changes.begin(), {{"nodes", std::to_string(nodes)}, {"radix", std::to_string(radix)}});
  return machine_from_yaml("levels: [{name: fabric, size: 1, topology: fat-tree, bandwidth: 10GB/s}]", changes);
}

/// Such as "8 x (2+2)": the switches of a tier, and the ports of each that face down and up.
std::vector<std::string> tiers_in_words(const Machine& machine) {
  std::vector<std::string> words;
  for (const SwitchTier& tier : machine.shape.levels.back().fabric->switches)
    words.push_back(text("{} x ({}+{})", tier.count, tier.ports_down, tier.ports_up));
  return words;
}

std::int64_t cables_in(const Machine& machine) { return machine.shape.levels.back().fabric->cables(); }

TEST(Fabrics, TheRadixGivesTheLeavesAndTheTiers) {
  EXPECT_THAT(tiers_in_words(clos(64, 64)), ElementsAre("1 x (64+0)"));
  // Two tiers of k ports reach k^2/2 nodes, with k leaves, k/2 spines and two cables for each node.
  EXPECT_THAT(tiers_in_words(clos(2048, 64)), ElementsAre("64 x (32+32)", "32 x (64+0)"));
  EXPECT_EQ(cables_in(clos(2048, 64)), 2 * 2048);
  // Three reach k^3/4, with 5k^2/4 switches.
  EXPECT_THAT(tiers_in_words(clos(128, 8)), ElementsAre("32 x (4+4)", "32 x (4+4)", "16 x (8+0)"));
  EXPECT_EQ(cables_in(clos(128, 8)), 3 * 128);
  EXPECT_THAT(tiers_in_words(clos(32, 4)), ElementsAre("16 x (2+2)", "16 x (2+2)", "16 x (2+2)", "8 x (4+0)"));
  // At 3:1, 480 nodes take 10 leaves of 48, whose 160 uplinks need 3 spines.
  EXPECT_THAT(tiers_in_words(clos(480, 64, {{"oversubscription", "3"}})), ElementsAre("10 x (48+16)", "3 x (54+0)"));
  EXPECT_THAT(tiers_in_words(clos(64, 64, {{"oversubscription", "4"}, {"downlink_share", "50%"}})),
              ElementsAre("2 x (32+8)", "1 x (16+0)"));
  // Nodes of 8 NICs: 6 fit in the 51 ports that 4:1 allows. Nodes of 4 NICs take two leaves of 4 ports each.
  EXPECT_EQ(tiers_in_words(clos(12, 64, {{"oversubscription", "4"}, {"nics", "8"}}))[0], "2 x (48+12)");
  EXPECT_EQ(tiers_in_words(clos(2, 4, {{"nics", "4"}}))[0], "4 x (2+2)");
}

TEST(Fabrics, RailsNeedSpinesUnlessTheyAreApart) {
  const auto rails = [](int nodes, const char* topology) {
    return clos(nodes, 64, {{"nics", "8"}, {"topology", topology}});
  };
  EXPECT_THAT(tiers_in_words(rails(128, "rail")), ElementsAre("32 x (32+32)", "16 x (64+0)"));
  EXPECT_THAT(tiers_in_words(rails(512, "rail")), ElementsAre("128 x (32+32)", "128 x (32+32)", "64 x (64+0)"));
  // Each of 8 rails is one switch for 64 nodes, and 16 leaves under 8 spines for 512.
  EXPECT_THAT(tiers_in_words(rails(64, "rail-only")), ElementsAre("8 x (64+0)"));
  EXPECT_THAT(tiers_in_words(rails(512, "rail-only")), ElementsAre("128 x (32+32)", "64 x (64+0)"));
  EXPECT_EQ(cables_in(rails(512, "rail-only")), 2 * 4096);
}

TEST(Fabrics, SmallPodsAndShortRailsTakeNoPartsThatTheyCannotFill) {
  // A spine of 64 ports has room for 4 cables from each of 8 leaves, and so a pod needs 8 spines.
  EXPECT_THAT(tiers_in_words(clos(4096, 64, {{"leaves_per_pod", "8"}})),
              ElementsAre("128 x (32+32)", "128 x (32+32)", "64 x (64+0)"));
  const Machine pair = clos(2, 64, {{"nics", "8"}, {"topology", "rail"}});
  EXPECT_THAT(tiers_in_words(pair), ElementsAre("8 x (2+2)", "1 x (16+0)"));
  EXPECT_EQ(cables_in(pair), 16 + 16);
  EXPECT_THAT(pair.shape.levels[0].fabric->remarks, ElementsAre(HasSubstr("All 16 NICs would also fit in one switch")));
}

TEST(Fabrics, RatiosMayHaveAnyDivisorAndCablesBelowTheirRateAreNamed) {
  EXPECT_EQ(tiers_in_words(clos(24, 10, {{"oversubscription", "3:2"}}))[0], "4 x (6+4)");
  for (const char* ratio : {"3:0", "3:", "3:2:1", "3:-2"})
    EXPECT_THAT(error_of([&] { clos(24, 10, {{"oversubscription", ratio}}); }), HasSubstr("not a ratio"));
  const auto remarks = [](const char* ratio) {
    return clos(128, 64, {{"oversubscription", ratio}, {"downlink_share", "50%"}}).shape.levels[0].fabric->remarks;
  };
  EXPECT_THAT(remarks("32"), ElementsAre());
  EXPECT_THAT(remarks("64"), ElementsAre(HasSubstr("1 cable, and simulated at 50% of the full rate")));
}

TEST(Fabrics, ARouterWithMorePortsThanTheRadixIsNamed) {
  const auto doubt = [](int nodes, const Override& change) {
    return clos(nodes, 8, {{"topology", "dragonfly"}, change}).shape.levels[0].fabric->doubt;
  };
  // 2 ports for nodes, 3 within the group, and 2 to the 8 other groups. With 15 other groups those are 4.
  EXPECT_EQ(doubt(72, {"nics", "1"}), "");
  EXPECT_THAT(doubt(128, {"nics", "1"}), HasSubstr("needs 9 ports, and the radix is 8"));
  EXPECT_THAT(doubt(16, {"nics", "8"}), HasSubstr("the radix is 8"));
  EXPECT_THAT(doubt(400, {"nodes_per_router", "100"}), HasSubstr("change nodes_per_router"));
}

TEST(Fabrics, EveryRoutingFindsACutJustWhereNoSwitchIsInReachOfBothEnds) {
  for (const char* routing : {"static", "hashed", "spread"}) {
    SCOPED_TRACE(routing);
    const auto dead = [&](int nodes, int radix, const char* links) {
      return clos(nodes, radix, {{"routing", routing}, {"dead_link", links}});
    };
    const Machine no_spine = dead(8, 4, "leaf0.uplink0, leaf1.uplink1");
    EXPECT_THAT(error_of([&] { route_between(no_spine, 0, 2); }), HasSubstr("dead links leaf0.uplink0, leaf1.uplink1"));
    EXPECT_NO_THROW(route_between(no_spine, 0, 4));
    // Leaf 0 has only the second spine of its pod, and the second spine of pod 1 has lost both its uplinks.
    const Machine no_core = dead(16, 4, "leaf0.uplink0, pod1.uplink1, pod1.uplink3");
    EXPECT_THAT(error_of([&] { route_between(no_core, 0, 4); }), HasSubstr("cut in two"));
    EXPECT_NO_THROW(route_between(no_core, 2, 4));
    // Four leaves have two cables to each of two spines. These two keep different cables to the second.
    const Machine parallel =
        dead(16, 8, "leaf0.uplink0, leaf0.uplink1, leaf0.uplink2, leaf1.uplink0, leaf1.uplink2, leaf1.uplink3");
    const Route route = route_between(parallel, 0, 4);
    ASSERT_EQ(route.hops.size(), 4);
    for (const Hop& hop : route.hops) EXPECT_DOUBLE_EQ(parallel.links[hop.link].bytes_per_second / hop.share, 10e9);
  }
}

TEST(Fabrics, OtherTopologiesCountTheirCablesToo) {
  const auto cables = [](const char* topology) {
    return cables_in(machine_from_yaml(flat_sample_yaml, {{"topology", topology}}));
  };
  EXPECT_EQ(cables("switch"), 24);
  EXPECT_EQ(cables("full"), 24 * 23 / 2);
  EXPECT_EQ(cables("torus"), 24 + 24 + 12);
  EXPECT_EQ(cables("mesh"), 18 + 16 + 12);
  EXPECT_EQ(cables("links"), 29);
  // 16 ports: 4 nodes to a router and 8 routers to a group, so 33 groups have one cable between every two.
  const Machine dragonfly = clos(33 * 32, 16, {{"topology", "dragonfly"}});
  EXPECT_THAT(tiers_in_words(dragonfly), ElementsAre("264 x (4+11)"));
  EXPECT_EQ(cables_in(dragonfly), 33 * 32 + 33 * (8 * 7 / 2) + 33 * 32 / 2);
}

TEST(Fabrics, StatedSizesKeepTheirMeaningButHugeSwitchesAreNamed) {
  const Machine huge =
      machine_from_yaml(gpu_sample_yaml, {{"topology", "fat-tree"}, {"nodes_per_leaf", "64"}, {"nodes", "128"}});
  EXPECT_THAT(huge.shape.levels.back().fabric->doubt, HasSubstr("needs 512 ports"));
  EXPECT_THAT(clos(64, 16, {{"nodes_per_leaf", "16"}}).shape.levels.back().fabric->doubt, HasSubstr("the radix is 16"));
  EXPECT_EQ(clos(4096, 16).shape.levels.back().fabric->doubt, "");
}

TEST(Fabrics, AdaptiveRoutingIsSpreadRoutingInFormatOneAndSurvivesSaving) {
  const std::string levels = "levels: [{name: f, size: 8, topology: dragonfly, bandwidth: 1GB/s, routing: adaptive}]";
  EXPECT_EQ(machine_from_yaml(levels).shape.levels[0].detours, Detours::free);
  const std::string saved = machine_file_text(spec_from_yaml(levels, {{"routing", "adaptive"}}));
  EXPECT_EQ(machine_from_yaml(saved).shape.levels[0].detours, Detours::adaptive);
}

TEST(Fabrics, StaticRoutingNeverCollidesOnAShiftAlongAllRailsAtOnce) {
  for (const char* topology : {"rail", "rail-only", "fat-tree"}) {
    const Machine machine = machine_from_yaml(
        "levels: [{name: node, size: 2, bandwidth: 9GB/s}, {name: f, size: 40, radix: 8, nics: 2, bandwidth: 1GB/s}]",
        {{"topology", topology}, {"routing", "static"}});
    ASSERT_EQ(machine.shape.levels[1].fabric->switches.size(), 3);
    for (const EndpointId shift : {1, 8, 16, 24}) {
      std::set<LinkId> used;
      for (EndpointId source = 0; source + 2 * shift < 80; ++source) {
        for (const Hop& hop : route_between(machine, source, source + 2 * shift).hops)
          EXPECT_TRUE(used.insert(hop.link).second) << topology << " " << machine.topology->link_name(hop.link);
      }
    }
  }
}

TEST(Fabrics, RailOnlyChangesRailsInsideTheSendingNode) {
  const Machine machine = machine_from_yaml(gpu_sample_yaml, {{"topology", "rail-only"}});
  EXPECT_EQ(way_words(machine, 1, 6), "node0.gpu1.link.out node0.gpu2.link.in node0.nic2.out node1.nic2.in");
  EXPECT_EQ(way_words(machine, 1, 17), "node0.nic1.out leaf2.uplinks.out leaf3.uplinks.in node4.nic1.in");
  EXPECT_EQ(way_words(machine_from_yaml(gpu_sample_yaml, {{"topology", "rail-only"}, {"dead_nic", "0:1"}}), 2, 5),
            "node0.nic2.out node1.nic2.in node1.gpu2.link.out node1.gpu1.link.in");
  const Machine apart =
      machine_from_yaml(gpu_sample_yaml, {{"topology", "rail-only"}, {"nics", "2"}, {"dead_nic", "0:0, 1:1"}});
  EXPECT_THAT(error_of([&] { route_between(apart, 0, 4); }),
              HasSubstr("no rail has a live NIC in both node0 and node1"));
}

TEST(Fabrics, QueuePairsSplitAConnectionEvenlyOverHashedWays) {
  const Machine machine =
      clos(32, 8, {{"routing", "hashed"}, {"NCCL_IB_QPS_PER_CONNECTION", "16"}, {"fabric.latency", "1us"}});
  const Route route = route_between(machine, 0, 31);
  ASSERT_EQ(route.hops.size(), 2 + 2 * 16);
  std::set<LinkId> uplinks;
  for (std::size_t hop = 1; hop <= 32; hop += 2) {
    EXPECT_EQ(route.hops[hop].share, 1.0 / 16);
    uplinks.insert(route.hops[hop].link);
  }
  EXPECT_EQ(uplinks.size(), 4);
  EXPECT_DOUBLE_EQ(route.latency_seconds, 4e-6);
}

TEST(Fabrics, RandomFaultsTakeThatManyCablesAndFollowTheSeed) {
  const auto dead = [](const char* topology, const char* amount, const char* seed) {
    return machine_from_yaml(flat_sample_yaml,
                             {{"topology", topology}, {"routing", "hashed"}, {"dead_link", amount}, {"seed", seed}})
        .faulty_links;
  };
  for (const char* topology : {"fat-tree", "torus", "dragonfly", "links"}) {
    const std::vector<LinkId> few = dead(topology, "random:2", "1");
    const std::vector<LinkId> many = dead(topology, "Random:5", "1");
    EXPECT_EQ(many.size(), 2 * 5) << topology;
    EXPECT_TRUE(std::includes(many.begin(), many.end(), few.begin(), few.end()));
    EXPECT_NE(many, dead(topology, "random:5", "2"));
  }
  EXPECT_EQ(dead("torus", "random:10%", "1").size(), 2 * 6);
  // Of the 32 pooled uplinks, 8 fail.
  const Machine pooled = clos(32, 8, {{"dead_link", "random:25%"}});
  double lost = 0;
  for (const LinkId link : pooled.faulty_links) lost += 40e9 - pooled.links[link].bytes_per_second;
  EXPECT_DOUBLE_EQ(lost, 2 * 8 * 10e9);
  for (const char* amount : {"random:", "random:33", "random:1.5", "random:-1", "random:101%"})
    EXPECT_THAT(error_of([&] { clos(32, 8, {{"dead_link", amount}}); }), HasSubstr("a count of the 32 cables"));
  EXPECT_THAT(error_of([] { clos(4, 8, {{"dead_link", "random:1"}}); }), HasSubstr("no links between switches"));
}

TEST(Fabrics, CountedConnectionsTakeTheWaysOfRoutedOnes) {
  for (const char* topology : {"fat-tree", "rail", "rail-only", "dragonfly"}) {
    for (const Override& change :
         std::vector<Override>{{"routing", "static"}, {"queue_pairs", "3"}, {"nics", "1"}, {"dead_link", "random:1"}}) {
      const Machine machine = machine_from_yaml(
          "levels: [{name: node, size: 2, bandwidth: 9GB/s}, {name: f, size: 40, radix: 6, nics: 2, bandwidth: 1GB/s}]",
          {{"topology", topology}, {"routing", "hashed"}, change});
      ASSERT_TRUE(TrunkCounter::suits(machine));
      std::vector<TrunkCounter::Connection> connections;
      std::vector<std::uint32_t> routed(machine.links.size());
      for (EndpointId source = 0; source < 80; ++source) {
        connections.push_back({source, (source + 2 + source * 7 % 76) % 80, source % 5});
        for (const Hop& hop : route_between(machine, source, connections.back().destination, source % 5).hops)
          routed[hop.link] += class_of(machine, hop.link)->role == LinkClass::Role::trunk ? 1 : 0;
      }
      TrunkCounter counter(machine);
      counter.add(connections);
      EXPECT_EQ(counter.counts(), routed) << topology << " " << change.key;
    }
  }
}

}  // namespace
}  // namespace ringside
