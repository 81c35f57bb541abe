#include <algorithm>
#include <set>

#include "core/text.h"
#include "hardware/sample_machines.h"
#include "hardware/wiring.h"
#include "support/support.h"

namespace ringside {
namespace {

const std::vector<std::string> every_topology = {"switch",   "full", "ring",      "mesh",      "torus",
                                                 "fat-tree", "rail", "rail-only", "dragonfly", "links"};
const std::vector<std::string> every_routing = {"static", "hashed", "spread"};

/// Checks, from the names of the links alone, that all of a message leaves its source and reaches its destination.
void expect_message_conserved(const Machine& machine, EndpointId source, EndpointId destination) {
  const Route route = route_between(machine, source, destination);
  std::map<std::string, double> gained;
  double through_switches = 0;
  const bool switched = topology_entry(machine.shape.levels[0].kind).switched;
  for (const Hop& hop : route.hops) {
    ASSERT_LT(hop.link, machine.links.size());
    EXPECT_GT(machine.links[hop.link].bytes_per_second, 0);
    EXPECT_TRUE(hop.share > 0 && hop.share <= 1);
    const std::string name = machine.topology->link_name(hop.link);
    const std::size_t arrow = name.find("->");
    const double outwards = name.ends_with(".out") ? hop.share : -hop.share;
    if (switched && name.starts_with("node") && arrow == std::string::npos)
      gained[name.substr(0, name.find('.'))] -= outwards;
    if (arrow == std::string::npos) {
      through_switches += outwards;
    } else if (!switched) {
      gained[name.substr(0, arrow)] -= hop.share;
      gained[name.substr(arrow + 2)] += hop.share;
    }
  }
  gained[text("node{}", source)] += 1;
  gained[text("node{}", destination)] -= 1;
  EXPECT_NEAR(through_switches, 0, 1e-12);
  for (const auto& [where, amount] : gained)
    EXPECT_NEAR(amount, 0, 1e-12) << where << ": " << route_words(machine, route);
  EXPECT_GE(route.latency_seconds, machine.shape.levels[0].min_latency_seconds * (1 - 1e-12));
}

void expect_all_messages_conserved(const Machine& machine) {
  for (EndpointId source = 0; source < machine.hosts.size() && !testing::Test::HasFailure(); ++source) {
    for (EndpointId destination = source % 2; destination < machine.hosts.size(); destination += 2) {
      if (source != destination) expect_message_conserved(machine, source, destination);
    }
    expect_message_conserved(machine, source, (source + 1) % machine.hosts.size());
  }
}

TEST(Routes, EveryTopologyAndRoutingDeliversEveryMessageWhole) {
  for (const std::string& topology : every_topology) {
    for (const std::string& routing : every_routing) {
      SCOPED_TRACE(text("{} {}", topology, routing));
      expect_all_messages_conserved(
          machine_from_yaml(flat_sample_yaml, {{"topology", topology}, {"routing", routing}}));
      expect_all_messages_conserved(machine_from_yaml(
          flat_sample_yaml, {{"topology", topology}, {"routing", routing}, {"nics", "3"}, {"nodes", "7"}}));
    }
  }
}

TEST(Routes, TrafficGoesAroundADeadLink) {
  const std::map<std::string, std::string> dead = {{"full", "0-2"},
                                                   {"ring", "3-4"},
                                                   {"mesh", "node1-node0"},
                                                   {"torus", "0-1"},
                                                   {"fat-tree", "leaf0.uplink2"},
                                                   {"rail", "pod1.uplink0"},
                                                   {"dragonfly", "router0-router1"},
                                                   {"links", "a-c"}};
  for (const auto& [topology, link] : dead) {
    for (const std::string& routing : every_routing) {
      SCOPED_TRACE(text("{} {}", topology, routing));
      const bool pooled = topology == "dragonfly" && routing == "spread";
      const Machine machine = machine_from_yaml(
          flat_sample_yaml,
          {{"topology", topology}, {"routing", routing}, {"dead_link", pooled ? "router0.local1" : link}});
      EXPECT_EQ(machine.faulty_links.size(), 2);
      expect_all_messages_conserved(machine);
    }
  }
}

TEST(Routes, LinksHaveDistinctNamesAndClassesThatCoverThem) {
  for (const std::string& topology : every_topology) {
    const Machine machine = machine_from_yaml(flat_sample_yaml, {{"topology", topology}, {"routing", "static"}});
    std::set<std::string> names;
    for (LinkId link = 0; link < machine.links.size(); ++link) {
      const std::string name = machine.topology->link_name(link);
      EXPECT_TRUE(name.empty() || names.insert(name).second) << name;
      EXPECT_LT(link - class_of(machine, link)->first, class_of(machine, link)->count);
      EXPECT_EQ(class_of(machine, link)->bytes_per_second, machine.links[link].bytes_per_second);
    }
  }
}

TEST(Routes, GridsGoDimensionByDimensionTheShorterWay) {
  const auto way = [](const char* topology, const char* routing, EndpointId to) {
    return way_words(machine_from_yaml(flat_sample_yaml, {{"topology", topology}, {"routing", routing}}), 0, to);
  };
  EXPECT_EQ(way("torus", "static", 23), "node0->node3 node3->node11 node11->node23");
  EXPECT_EQ(way("mesh", "static", 7), "node0->node1 node1->node2 node2->node3 node3->node7");
  EXPECT_EQ(way("ring", "static", 22), "node0->node23 node23->node22");
  EXPECT_EQ(way("torus", "static", 2), "node0->node1 node1->node2");
  EXPECT_EQ(way("torus", "spread", 2), "node0->node3*0.50 node3->node2*0.50 node0->node1*0.50 node1->node2*0.50");
  EXPECT_DOUBLE_EQ(route_between(machine_from_yaml(flat_sample_yaml, {{"topology", "torus"}}), 0, 2).latency_seconds,
                   2e-6);
}

TEST(Routes, AFatTreeClimbsOnlyAsFarAsItMustAndStaticRoutingNeverCollidesOnAShift) {
  const Machine machine = machine_from_yaml(flat_sample_yaml, {{"topology", "fat-tree"}, {"routing", "static"}});
  EXPECT_EQ(way_words(machine, 0, 3), "node0.nic0.out node3.nic0.in");
  EXPECT_EQ(way_words(machine, 0, 5), "node0.nic0.out leaf0.uplink1.out leaf1.uplink1.in node5.nic0.in");
  EXPECT_EQ(way_words(machine, 0, 13),
            "node0.nic0.out leaf0.uplink1.out pod0.uplink5.out pod1.uplink5.in leaf3.uplink1.in node13.nic0.in");
  for (EndpointId shift = 1; shift < 24; ++shift) {
    std::set<LinkId> used;
    for (EndpointId source = 0; source < 24; ++source) {
      for (const Hop& hop : route_between(machine, source, (source + shift) % 24).hops)
        EXPECT_TRUE(used.insert(hop.link).second);
    }
  }
}

TEST(Routes, OversubscriptionThinsTheUplinksWhateverTheRouting) {
  for (const std::string& routing : every_routing) {
    const Machine machine = machine_from_yaml(
        flat_sample_yaml, {{"topology", "fat-tree"}, {"routing", routing}, {"oversubscription", "3:1"}});
    double uplinks = 0;
    for (LinkId link = 0; link < machine.links.size(); ++link) {
      const std::string name = machine.topology->link_name(link);
      if (name.starts_with("leaf0.") && name.ends_with(".out")) uplinks += machine.links[link].bytes_per_second;
    }
    EXPECT_NEAR(uplinks, 4 * 10e9 / 3, 1);
  }
}

TEST(Routes, HashedRoutingFollowsItsSeedAndLane) {
  const auto paths = [](const char* seed) {
    const Machine machine =
        machine_from_yaml(flat_sample_yaml, {{"topology", "fat-tree"}, {"routing", "hashed"}, {"seed", seed}});
    std::vector<LinkId> uplinks;
    uplinks.reserve(64);
    for (std::uint32_t lane = 0; lane < 64; ++lane) uplinks.push_back(route_between(machine, 0, 5, lane).hops[1].link);
    return uplinks;
  };
  const std::vector<LinkId> first = paths("1");
  EXPECT_EQ(first, paths("1"));
  EXPECT_NE(first, paths("2"));
  EXPECT_EQ(std::set(first.begin(), first.end()).size(), 4);
}

TEST(Routes, ADragonflyTakesOneGlobalLinkBetweenTheRoutersThatHaveIt) {
  const Machine machine = machine_from_yaml(flat_sample_yaml, {{"topology", "dragonfly"}, {"routing", "static"}});
  EXPECT_EQ(way_words(machine, 0, 2), "node0.nic0.out router0->router1 node2.nic0.in");
  EXPECT_EQ(way_words(machine, 0, 16),
            "node0.nic0.out router0->router2 group0->group2#0 router6->router8 node16.nic0.in");
  const Machine pooled = machine_from_yaml(flat_sample_yaml, {{"topology", "dragonfly"}});
  EXPECT_NEAR(route_between(pooled, 0, 16).latency_seconds, route_between(machine, 0, 16).latency_seconds, 1e-15);
  const Machine apart = machine_from_yaml(
      flat_sample_yaml, {{"topology", "dragonfly"}, {"routing", "static"}, {"dead_link", "group0-group2"}});
  EXPECT_THAT(way_words(apart, 0, 16), testing::ContainsRegex("group0->group[13].*group[13]->group2"));
}

TEST(Routes, GpusUseTheirOwnNics) {
  const Machine machine = machine_from_yaml(gpu_sample_yaml);
  EXPECT_EQ(way_words(machine, 1, 2), "node0.gpu1.link.out node0.gpu2.link.in");
  EXPECT_EQ(way_words(machine, 1, 5), "node0.nic1.out node1.nic1.in");
  EXPECT_EQ(way_words(machine, 1, 6), "node0.nic1.out leaf1.uplinks.out leaf2.uplinks.in node1.nic2.in");
  EXPECT_EQ(way_words(machine_from_yaml(gpu_sample_yaml, {{"nics", "2"}}), 3, 5), "node0.nic1.out node1.nic1.in");
  EXPECT_EQ(way_words(machine_from_yaml(gpu_sample_yaml, {{"nics", "8"}}), 0, 4),
            "node0.nic0.out*0.50 node1.nic0.in*0.50 node0.nic4.out*0.50 node1.nic4.in*0.50");
  EXPECT_THAT(way_words(machine_from_yaml(gpu_sample_yaml, {{"dead_nic", "0:1"}}), 1, 6),
              testing::StartsWith("node0.gpu1.link.out node0.gpu2.link.in node0.nic2.out"));
}

TEST(Routes, AGpuWithoutItsLinkToTheSwitchFallsBackOnItsNic) {
  const Machine machine = machine_from_yaml(gpu_sample_yaml, {{"dead_link", "node0.gpu1.link"}});
  EXPECT_EQ(way_words(machine, 2, 1), "node0.nic2.out leaf2.uplinks.out leaf1.uplinks.in node0.nic1.in");
  const Machine alone = machine_from_yaml(gpu_sample_yaml, {{"dead_link", "node0.gpu1.link"}, {"dead_nic", "0:1"}});
  EXPECT_THAT(error_of([&] { route_between(alone, 1, 4); }), HasSubstr("dead link node0.gpu1.link"));
}

TEST(Routes, SwitchesThatReduceAndTheTreeNetworkAreEndpoints) {
  const Machine machine = machine_from_yaml(
      gpu_sample_yaml,
      {{"fabric.reduction", "yes"}, {"tree_network.bandwidth", "1GB/s"}, {"tree_network.latency", "1us"}});
  const Shape& shape = machine.shape;
  EXPECT_EQ(shape.levels[0].first_reducer, 32);
  EXPECT_EQ(way_words(machine, 6, 33), "node1.gpu2.link.out");
  EXPECT_EQ(way_words(machine, shape.levels[1].first_reducer, 6), "node1.nic2.in");
  EXPECT_EQ(way_words(machine, 6, shape.tree.root), "node1.gpu2.tree.out");
  EXPECT_DOUBLE_EQ(route_between(machine, 6, shape.tree.root).latency_seconds, 5e-6);
  EXPECT_EQ(machine.topology->endpoint_name(33), "node1.switch");
}

TEST(Routes, ALevelWithoutNicsIsReachedThroughTheLevelBeneath) {
  const std::string racks = R"(
host: {memory_bandwidth: 100GB/s, copy_bandwidth: 5GB/s}
levels:
  - {name: rack, size: 4, bandwidth: 10GB/s, gateway: 2}
  - {name: hall, size: 2, bandwidth: 20GB/s}
)";
  const Machine machine = machine_from_yaml(racks);
  EXPECT_EQ(way_words(machine, 1, 6), "node1.nic0.out rack0.link.out rack1.link.in node6.nic0.in");
  EXPECT_EQ(way_words(machine, 1, 1), "node1.memory node1.copy");
  EXPECT_TRUE(machine.links[route_between(machine, 1, 1).hops[1].link].fatpipe);
  EXPECT_EQ(way_words(machine_from_yaml(racks, {{"rack.topology", "ring"}}), 1, 7),
            "node1->node2 rack0.link.out rack1.link.in node6->node7");
  EXPECT_EQ(way_words(machine_from_yaml(racks, {{"rack.topology", "fat-tree"}, {"rack.nodes_per_leaf", "2"}}), 1, 7),
            "node1.nic0.out rack0.leaf0.uplinks.out rack0.link.out rack1.link.in rack1.leaf1.uplinks.in node7.nic0.in");
}

TEST(Faults, ACutIsAnErrorThatNamesIt) {
  const auto cut = [](const std::vector<Override>& overrides) {
    return error_of([&] { route_between(machine_from_yaml(flat_sample_yaml, overrides), 0, 5); });
  };
  EXPECT_THAT(
      cut({{"topology", "ring"}, {"dead_link", "2-3"}, {"dead_link", "9-10"}}),
      HasSubstr("cut in two: no way leads from node0 to node5; the cut is the dead links node3-node2, node9-node10"));
  EXPECT_THAT(cut({{"topology", "fat-tree"}, {"dead_link", "leaf1.uplinks"}}), HasSubstr("dead link leaf1.uplinks"));
  EXPECT_THAT(cut({{"topology", "fat-tree"}, {"routing", "hashed"}, {"dead_link", "leaf1.uplinks"}}),
              HasSubstr("leaf1.uplink3"));
  EXPECT_THAT(cut({{"dead_nic", "5:0"}}), HasSubstr("node 5 is cut off"));
}

TEST(Faults, SlowThingsLoseJustThatShareOfTheirSpeed) {
  for (const char* half : {"2x", "50%", "0.5", "2"}) {
    const Machine machine = machine_from_yaml(gpu_sample_yaml, {{"slow_link", text("node3.nic1={}", half)}});
    const LinkId out = machine.topology->nic_link(3, 1);
    EXPECT_THAT(machine.faulty_links, testing::ElementsAre(out, out + 1));
    EXPECT_EQ(machine.links[out].bytes_per_second, 12.5e9);
  }
  const Machine pool =
      machine_from_yaml(gpu_sample_yaml, {{"dead_link", "leaf0.uplink1"}, {"slow_link", "leaf0.uplink2=2x"}});
  EXPECT_DOUBLE_EQ(pool.links[pool.faulty_links[0]].bytes_per_second, 2.5 * 25e9);
  const Machine rank = machine_from_yaml(gpu_sample_yaml, {{"ranks_per_node", "2"}, {"slow_rank", "3=3x"}});
  EXPECT_THAT(rank.slow_hosts, testing::ElementsAre(5));
  EXPECT_DOUBLE_EQ(rank.hosts[5].slowdown, 3);
  const Machine node = machine_from_yaml(gpu_sample_yaml, {{"slow_node", "node1=2x"}});
  EXPECT_THAT(node.slow_hosts, testing::ElementsAre(4, 5, 6, 7));
  EXPECT_EQ(node.faulty_links.size(), 8);
}

TEST(Faults, ACableToASwitchIsNamedAsInTheListOfLinks) {
  const std::string fabric =
      "{name: net, size: 2, topology: links, bandwidth: 1GB/s, latency: 1us, links: [0-sw1, 1-sw1]}";
  const std::string node = "{name: node, size: 2, topology: full, bandwidth: 9GB/s, latency: 1us}, ";
  for (const std::string& yaml : {"levels: [" + fabric + "]", text("levels: [{}{}]", node, fabric)}) {
    const std::vector<LinkId> cable = machine_from_yaml(yaml, {{"slow_link", "node1-sw1=2x"}}).faulty_links;
    EXPECT_EQ(cable.size(), 2);
    EXPECT_EQ(machine_from_yaml(yaml, {{"slow_link", "1-sw1=2x"}}).faulty_links, cable);
    EXPECT_EQ(machine_from_yaml(yaml, {{"dead_link", "SW1-1"}}).faulty_links, cable);
    EXPECT_THAT(error_of([&] { machine_from_yaml(yaml, {{"dead_link", "2-sw1"}}); }), HasSubstr("no member '2'"));
  }
}

TEST(Faults, WhatDoesNotExistIsRefused) {
  const auto refusal = [](const char* key, const char* fault) {
    return error_of([&] { machine_from_yaml(gpu_sample_yaml, {{key, fault}}); });
  };
  EXPECT_THAT(refusal("dead_link", "node9.nic0"),
              HasSubstr("no link 'node9.nic0'; links here have names such as node0.gpu0.link"));
  EXPECT_THAT(refusal("dead_nic", "1:4"), HasSubstr("expected 0 to 3"));
  EXPECT_THAT(refusal("slow_rank", "32=2x"), HasSubstr("expected 0 to 31"));
  for (const char* fault : {"1", "1=0", "1=200%", "1=nan", "1=-2", "1=2y"}) {
    EXPECT_THAT(refusal("slow_node", fault), HasSubstr("expected how slow")) << fault;
  }
}

}  // namespace
}  // namespace ringside
