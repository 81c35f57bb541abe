#include "core/text.h"
#include "formats/machine/load.h"
#include "libraries/nccl/planner.h"
#include "support/support.h"
#include "workload/groups.h"

namespace ringside {
namespace {

/// As a log gives them: the rings, and the channels.
std::string rings_on(const std::string& name, const std::vector<Override>& changes = {}) {
  const Machine machine = load_machine(name, changes);
  const NcclCommunicator group(machine, make_groups(machine, {}));
  const RouteGraph& ring = group.search.ring;
  return text("{} x {:g} {}/{}, {}", ring.routes, ring.inner_gbs, name_of(ring.inner_type), name_of(ring.network_type),
              group.channels);
}

std::string choice_on(const std::vector<Override>& changes, Collective collective, double bytes) {
  const Machine machine = load_machine("dgx-h100", changes);
  const NcclCommunicator group(machine, make_groups(machine, {}));
  const NcclChoice choice = NcclPlanner(group, collective).choose("", bytes);
  return text("{} {}", name_of(choice.algorithm), name_of(choice.protocol));
}

TEST(NcclSearch, PacksRingsIntoIrregularNodes) {
  EXPECT_EQ(rings_on("dgx-1"), "6 x 20 NVL/PIX, 12");
  EXPECT_EQ(rings_on("dgx-1", {{"nodes", "2"}}), "4 x 12 NVL/PIX, 8");
  EXPECT_EQ(rings_on("pcie-server", {{"version", "2.21.5"}}), "1 x 10 SYS/PIX, 2");
  EXPECT_EQ(rings_on("pcie-bridged", {{"ranks_per_node", "2"}}), "12 x 20 NVL/PIX, 24");
}

TEST(NcclSearch, RingsChangeNicsWhereNvlinkHasNoRoomForPxn) {
  EXPECT_EQ(rings_on("dgx-h100", {{"nodes", "2"}}), "8 x 48 NVL/PIX, 16");
  EXPECT_THAT(rings_on("dgx-h100", {{"nodes", "2"}, {"NCCL_CROSS_NIC", "0"}}), HasSubstr("NVL/PXN"));
}

TEST(NcclSearch, OnlySomeReleasesPadTheChannelsForNvls) {
  const auto with = [](const char* version) {
    return rings_on("dgx-h100", {{"nodes", "2"}, {"nics", "1"}, {"version", version}});
  };
  EXPECT_EQ(with("2.21.5"), "2 x 24 NVL/PXN, 4");
  EXPECT_EQ(with("2.27.7"), "2 x 24 NVL/PXN, 16");
  EXPECT_EQ(with("2.28.9"), "2 x 24 NVL/PXN, 4");
}

TEST(NcclSearch, ALinkBelowTheLadderLeavesOneRing) {
  EXPECT_EQ(rings_on("dgx-h100", {{"nvlink_bandwidth", "1GB/s"}}), "1 x 0.1 SYS/SYS, 2");
}

TEST(NcclChoices, FollowTheVariables) {
  using enum Collective;
  EXPECT_EQ(choice_on({{"NCCL_ALGO", "^NVLS"}}, allreduce, 1e9), "ring Simple");
  EXPECT_EQ(choice_on({{"NCCL_ALGO", "ring;allreduce:tree"}, {"NCCL_PROTO", "LL128"}}, allreduce, 8), "tree LL128");
  EXPECT_EQ(choice_on({{"NCCL_ALGO", "Tree"}}, allgather, 8), "ring LL");
  EXPECT_EQ(choice_on({{"NCCL_PROTO", "Simple"}}, allgather, 1024), "nvls Simple");
  EXPECT_EQ(choice_on({{"stack", "tcpx"}}, allreduce, 8), "ring LL");
  EXPECT_EQ(choice_on({{"stack", "tcpx"}, {"nodes", "2"}}, allreduce, 8), "ring Simple");
  EXPECT_THAT(error_of([] { choice_on({{"NCCL_ALGO", "rign"}}, allreduce, 8); }), HasSubstr("'ring'"));
}

}  // namespace
}  // namespace ringside
