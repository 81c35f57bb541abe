#include "core/text.h"
#include "formats/machine/load.h"
#include "hardware/sample_machines.h"
#include "support/support.h"

namespace ringside {
namespace {

using testing::ElementsAre;

TEST(MachineSpec, SetTakesConstantsPathsAndTheirEnds) {
  const MachineSpec spec = spec_from_yaml(gpu_sample_yaml);
  EXPECT_EQ(path_of(spec, "NICS"), "constants.nics");
  EXPECT_EQ(path_of(spec, "fabric.oversubscription"), "levels.fabric.oversubscription");
  EXPECT_EQ(path_of(spec, "nic_bandwidth"), "levels.fabric.bandwidth");
  EXPECT_EQ(path_of(spec, "nodes-per-leaf"), "levels.fabric.nodes_per_leaf");
  EXPECT_EQ(path_of(spec, "oversubscription"), "levels.fabric.oversubscription");
  EXPECT_EQ(path_of(spec, "call_overhead"), "software.call_overhead");
  EXPECT_THAT(error_of([&] { path_of(spec, "latency"); }), HasSubstr("levels.node.latency, levels.fabric.latency"));
  EXPECT_THAT(error_of([&] { path_of(spec, "nicz"); }), HasSubstr("did you mean 'nics'?"));
  EXPECT_THAT(error_of([&] { path_of(spec, "NCCL_IB_DISABLE"); }), HasSubstr("--set stack=sockets"));
}

TEST(MachineSpec, NodesResizeTheOutermostLevel) {
  const Machine large = machine_from_yaml(gpu_sample_yaml, {{"nodes", "32768"}});
  EXPECT_EQ(large.hosts.size(), 131072);
  EXPECT_EQ(route_between(large, 0, 131071).hops.size(), 6);
  const auto torus = [](const char* nodes) {
    return machine_from_yaml(flat_sample_yaml, {{"topology", "torus"}, {"nodes", nodes}}).shape.levels[0].dimensions;
  };
  EXPECT_THAT(torus("24"), ElementsAre(4, 3, 2));
  EXPECT_THAT(torus("512"), ElementsAre(8, 8, 8));
  EXPECT_THAT(torus("32"), ElementsAre(4, 4, 2));
  EXPECT_THAT(torus("7"), ElementsAre(7, 1, 1));
}

TEST(MachineSpec, ADomainMayHoldSeveralNodesAndBePartEmpty) {
  const Machine machine = machine_from_yaml(gpu_sample_yaml, {{"node.size", "12"}, {"per_node", "4"}, {"nodes", "5"}});
  EXPECT_EQ(machine.hosts.size(), 20);
  EXPECT_EQ(machine.shape.levels[1].members, 2);
  EXPECT_EQ(machine.shape.levels[1].member_bytes_per_second, 12 * 25e9);
  EXPECT_EQ(way_words(machine, 0, 11), "node0.gpu0.link.out node2.gpu3.link.in");
  EXPECT_EQ(way_words(machine, 9, 13), "node2.nic1.out node3.nic1.in");
}

TEST(MachineSpec, RanksArePlacedNodeByNodeOrInTurn) {
  const Machine two = machine_from_yaml(gpu_sample_yaml, {{"ranks_per_node", "2"}});
  EXPECT_THAT(place_ranks(two, 5), ElementsAre(0, 1, 4, 5, 8));
  EXPECT_THAT(place_ranks(two, 5, Placement::cyclic), ElementsAre(0, 4, 8, 1, 5));
  EXPECT_THAT(place_ranks(machine_from_yaml(gpu_sample_yaml, {{"cores", "2"}}), 5), ElementsAre(0, 0, 1, 1, 2));
  EXPECT_THAT(error_of([&] { place_ranks(two, 17); }), HasSubstr("need 9 nodes"));
}

TEST(MachineSpec, SoftwareBecomesMessaging) {
  const Machine machine = machine_from_yaml(std::string(gpu_sample_yaml) + R"(
software: {send_overhead: 1us, eager_limit: 8K, eager_efficiency: 50%, rendezvous_latency: 3us,
           library: [Ring, bruck], replay: {bcast: ring}}
)");
  const Messaging& messaging = machine.messaging;
  EXPECT_EQ(messaging.isend_overhead_seconds(1e6), 1e-6);
  EXPECT_EQ(messaging.bandwidth_factor(8191), 0.5);
  EXPECT_EQ(messaging.bandwidth_factor(8192), 1);
  EXPECT_EQ(messaging.extra_latency_seconds(8191), 0);
  EXPECT_EQ(messaging.extra_latency_seconds(8192), 3e-6);
  EXPECT_EQ(messaging.algorithms.at(Collective::broadcast), "ring");
  EXPECT_THAT(machine.library, ElementsAre("ring", "bruck"));
}

TEST(MachineFile, ErrorsNameTheLineAndWhatWasExpected) {
  const std::pair<std::string, std::string> cases[] = {
      {"format: 3\nnew: 1", "m.yaml:1: the file has format 3"},
      {"name: x", "the key 'levels' is missing"},
      {"levels:\n- name: a\n  size: 2\n  bandwith: 1GB/s",
       "m.yaml:4: unknown key 'bandwith'; did you mean 'bandwidth'?"},
      {"levels:\n- name: a\n  size: 2\n  bandwidth: 100", "m.yaml:4: levels.a.bandwidth: '100' is not a bandwidth"},
      {"levels:\n- name: a\n  size: 2\n  bandwidth: 0GB/s", "m.yaml:4: levels.a.bandwidth: '0GB/s' is out of range"},
      {"levels:\n- name: a\n  size: 2", "levels.a.bandwidth: this key is missing"},
      {"levels:\n- {name: a, size: 0, bandwidth: 1GB/s}", "m.yaml:2: levels.a.size: '0' is not a size"},
      {"levels:\n- name: a\n  size: 1,024\n  bandwidth: 1GB/s", "m.yaml:3: levels.a.size: '1,024' is not a size"},
      {"levels:\n- {name: a, size: 9999x9999, bandwidth: 1GB/s}", "4,194,304"},
      {"levels:\n- {name: a, size: 99999, topology: full, bandwidth: 1GB/s}", "limit of 16,777,216 links"},
      {"levels:\n- {name: a, size: 2, topology: tours, bandwidth: 1GB/s}",
       "m.yaml:2: unknown topology 'tours'; did you mean 'torus'?"},
      {"levels:\n- {name: a, size: 2, bandwidth: 1GB/s, efficiency: 1.1}", "expected 0.001 to 1"},
      {"levels:\n- {name: a, size: 2, bandwidth: 1GB/s, latency: -1us}", "is not a time"},
      {"levels:\n- {name: a, size: 2}\n- {name: A, size: 2}", "m.yaml:3: two levels are named 'a'"},
      {"levels:\n- {name: a, size: 3, topology: links, links: [0-1 1GB/s]}", "no link leads from member 0 to 2"},
      {"levels:\n- {name: a, size: 2, topology: links, links: [0-2 1GB/s]}", "there is no member 2"},
      {"gpu: h100\nnics: 4", "m.yaml:2: unknown key 'nics' at the top: it belongs under 'constants'"},
      {"gpu: h100\nradix: 128", "--set radix=VALUE --save"},
      {"constants: {rate: 1GB/s}\nlevels:\n- {name: a, size: 2, bandwidth: rat}", "did you mean 'rate'?"},
      {"constants: {rate: 1GB/s}\nlevels:\n- {name: a, size: 2, bandwidth: 1GB/s}",
       "m.yaml:1: nothing uses the constant 'rate'"},
      {"nodes: 2\nlevels:\n- {name: node, size: 2, bandwidth: 1GB/s}", "this machine is a single node"},
  };
  for (const auto& [yaml, message] : cases)
    EXPECT_THAT(error_of([&yaml] { machine_from_yaml(yaml); }), HasSubstr(message));
}

TEST(MachineFile, OtherSpellingsGiveTheSameMachine) {
  const Scratch scratch;
  const Machine machine = load_machine(scratch.write("windows.YML",
                                                     "\xEF\xBB\xBF# A title\r\n\r\nLevels:\r\n  Row: {SIZE: [2, 2], "
                                                     "Topology: Torus_2D, Bandwidth: 80 Gbps, latency: 1 us}\r\n"
                                                     "  hall:\r\n    size: 3\r\n    topology: links\r\n    links: [[0, "
                                                     "1, 5GB/s], {from: 1, to: 2, bandwidth: 2 GB/s, latency: 3us}]"));
  EXPECT_THAT(machine.shape.levels[0].dimensions, ElementsAre(2, 2));
  EXPECT_EQ(machine.shape.levels[0].bytes_per_second, 10e9);
  const Route route = route_between(machine, 0, 8);
  EXPECT_EQ(route_words(machine, route), "row0->row1 row1->row2");
  EXPECT_EQ(machine.links[route.hops[1].link].bytes_per_second, 2e9);
  EXPECT_EQ(route.latency_seconds, 3e-6);
}

TEST(MachineFile, BuiltInMachinesBuildNameTheirSourcesAndSurviveSaving) {
  for (const std::string& name : builtin_machine_names()) {
    SCOPED_TRACE(name);
    const MachineSpec spec = load_machine_spec(name, {{"description", "a: 'b' # \"c\"\n[d]"}, {"slow_rank", "0=2x"}});
    EXPECT_EQ(build_machine(spec).name, name);
    const MachineSpec again = spec_from_yaml(machine_file_text(spec));
    ASSERT_EQ(again.settings.size(), spec.settings.size());
    for (const Setting& setting : spec.settings) {
      const Setting& other = *again.find(setting.path);
      EXPECT_EQ(std::tie(other.value, other.source, other.datasheet, other.least, other.most),
                std::tie(setting.value, setting.source, setting.datasheet, setting.least, setting.most));
      const bool is_figure = setting.path.starts_with("constants.") && is_digit(setting.value[0]);
      EXPECT_TRUE(!is_figure || !setting.source.empty()) << setting.path;
    }
  }
}

TEST(MachinesCommand, ListsDescribesAndSaves) {
  const Scratch scratch;
  EXPECT_THAT(run_ringside({"machines"}).out, HasSubstr("bluegene-p"));
  const Ended saved =
      run_ringside({"machines", "cpu-cluster", "--nodes", "9", "--set", "nics=1", "--save", "m.yaml"}, scratch.path());
  EXPECT_THAT(saved.out, HasSubstr("9 nodes, with 128 ranks each: 1,152 ranks in all."));
  EXPECT_THAT(run_ringside({"machines", "m.yaml", "--format", "json"}, scratch.path()).out,
              HasSubstr("\"nics_per_node\": 1"));
  const Ended unknown = run_ringside({"machines", "cpu-clustre"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("did you mean 'cpu-cluster'?"));
  EXPECT_THAT(error_of([] { load_machine_spec("h200"); }), HasSubstr("did you mean 'dgx-h200'?"));
  EXPECT_THAT(error_of([] { load_machine_spec("p5.48xlarge"); }), HasSubstr("did you mean 'aws-p5'?"));
}

TEST(MachinesCommand, TakesASimGridPlatform) {
  const Scratch scratch;
  const std::string platform = scratch.write("platform", R"(<?xml version='1.0'?>
<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-5" speed="1Gf" bw="1GBps" lat="1us"/></platform>)");
  EXPECT_THAT(run_ringside({"machines", platform}).out, HasSubstr("6 hosts"));
  EXPECT_THAT(load_machine(platform, {{"slow_rank", "2=2x"}}).slow_hosts, ElementsAre(2));
  EXPECT_THAT(error_of([&] { load_machine(platform, {{"nodes", "7"}}); }), HasSubstr("only 6 hosts"));
}

}  // namespace
}  // namespace ringside
