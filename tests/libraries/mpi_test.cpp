#include <random>

#include "formats/machine/load.h"
#include "hardware/sample_machines.h"
#include "libraries/mpi/overheads.h"
#include "libraries/mpi/path_cache.h"
#include "support/support.h"

namespace ringside {
namespace {

TEST(PathCache, GivesTheFlowsOfThePlainModel) {
  Machine machine =
      machine_from_yaml("{format: 2, levels: [{name: fabric, size: 128, bandwidth: 1GB/s, latency: 1us}]}");
  Messaging& model = machine.messaging;
  model.bandwidth_factor.pieces = {{1000, 0.25}};
  model.latency_factor.pieces = {{10, 3}};
  model.flow_bytes_per_second = 5e8;
  model.window_bytes = 1500;
  model.reverse_share = 0.05;
  model.favour_short_routes = true;
  PathCache cache(machine);
  MpiCostModel plain(machine);
  std::mt19937 random(1);
  // First among a few hosts, and then among more pairs than it keeps.
  for (int message = 0; message < 40'000; ++message) {
    const auto host = [&] { return static_cast<EndpointId>(random() % (message < 500 ? 4 : 128)); };
    const Message sent{host(), host(), 0, random() % 3 * 800.0};
    Flow expected;
    Flow found;
    plain.describe(sent, expected);
    cache.describe(sent, found);
    ASSERT_TRUE(found.bytes == expected.bytes && found.latency_seconds == expected.latency_seconds &&
                found.max_bytes_per_second == expected.max_bytes_per_second && found.weight == expected.weight);
    ASSERT_TRUE(std::ranges::equal(found.hops, expected.hops,
                                   [](const Hop& a, const Hop& b) { return a.link == b.link && a.share == b.share; }));
  }
}

TEST(MpiOverheads, OnlyBufferedMessagesPayThoseOfBlockingCalls) {
  Messaging model;
  model.detached_below_bytes = 100;
  model.eager_below_bytes = 10;
  model.send_overhead_seconds.lowest = 1;
  model.isend_overhead_seconds.lowest = 2;
  model.receive_overhead_seconds.lowest = 3;
  EXPECT_EQ(send_overhead_seconds(model, 99, true), 1);
  EXPECT_EQ(send_overhead_seconds(model, 100, true), 0);
  EXPECT_EQ(send_overhead_seconds(model, 100, false), 2);
  EXPECT_EQ(receive_overhead_seconds(model, 99), 3);
  EXPECT_EQ(receive_overhead_seconds(model, 100), 0);
  EXPECT_TRUE(is_eager(model, 9));
  EXPECT_FALSE(is_eager(model, 10));
}

TEST(MpiOverheads, ASlowHostPaysMoreAndASwitchNothing) {
  const Machine machine = load_machine(
      "cpu-cluster", {{"nodes", "2"}, {"ranks_per_node", "1"}, {"slow_rank", "1=3x"}, {"add_bandwidth", "1GB/s"}});
  EXPECT_EQ(overhead_factor(machine, 1), 3);
  EXPECT_DOUBLE_EQ(reduction_seconds(machine, 0, 1e9), 1);
  EXPECT_DOUBLE_EQ(reduction_seconds(machine, 1, 1e9), 3);
  const auto first_switch = static_cast<EndpointId>(machine.hosts.size());
  EXPECT_EQ(overhead_factor(machine, first_switch), 0);
  EXPECT_EQ(reduction_seconds(machine, first_switch, 1e9), 0);
}

}  // namespace
}  // namespace ringside
