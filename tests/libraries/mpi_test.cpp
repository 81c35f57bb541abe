#include "formats/machine/load.h"
#include "libraries/mpi/overheads.h"
#include "support/support.h"

namespace ringside {
namespace {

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
