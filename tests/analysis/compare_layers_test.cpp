// Each layer that `compare` can blame, from a line of debug output on either side.
#include "analysis/compare.h"
#include "core/text.h"
#include "support/support.h"

namespace ringside {
namespace {

/// `messages` are NCCL's, with "|" between them.
std::string log_with_messages(std::string_view messages, double microseconds) {
  std::string log = "# nThread 1 nGpus 1 minBytes 1048576 maxBytes 1048576 step: 2(factor) warmup iters: 5 iters: 20\n";
  for (const int rank : {0, 1}) log += text("#  Rank {0} Group 0 Pid 1{0} on node{0} device 0 [0x18] A100\n", rank);
  log += "node0:10:10 [0] NCCL INFO Channel 00/02 : 0 1\n";
  for (const std::string_view message : split(messages, '|')) log += text("node0:10:10 [0] NCCL INFO {}\n", message);
  return log + text(
                   "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
                   "# (B) (elements) (us) (GB/s) (GB/s) (us) (GB/s) (GB/s)\n"
                   "1048576 262144 float sum -1 {0} {1:.2f} {1:.2f} 0 {0} {1:.2f} {1:.2f} 0\n"
                   "# Out of bounds values : 0 OK\n# Avg bus bandwidth : {1:.2f}\n",
                   microseconds, 1048.576 / microseconds);
}

Comparisons compare_messages(std::string_view before, std::string_view after, double new_microseconds = 200) {
  const Scratch scratch;
  const auto read = [&](const std::string& name, const std::string& log) {
    return read_logs({scratch.write(name, log)}, {.collective = Collective::allreduce});
  };
  return compare(read("base.log", log_with_messages(before, 100)),
                 read("new.log", log_with_messages(after, new_microseconds)));
}

struct LayerCase {
  const char* code;
  const char* before;
  const char* after;
  const char* words;
};

constexpr LayerCase layer_cases[] = {
    {"socket-fallback", "Using network IB", "Using network Socket", "from IB to Socket"},
    {"transport-changed", "Using network IB", "Using network UCX", "from IB to UCX"},
    {"p2p-off", "Channel 00 : 0[0] -> 1[1] via P2P/IPC", "Channel 00 : 0[0] -> 1[1] via SHM/direct", "P2P to SHM"},
    {"gdr-off", "Channel 00 : 0[0] -> 1[0] [send] via NET/IB/0/GDRDMA", "Channel 00 : 0[0] -> 1[0] [send] via NET/IB/0",
     "on node0"},
    {"gdr-on", "Channel 00 : 0[0] -> 1[0] [send] via NET/IB/0", "Channel 00 : 0[0] -> 1[0] [send] via NET/IB/0/GDRDMA",
     "now use"},
    {"fewer-nics", "NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB", "NET/IB : Using [0]mlx5_0:1/IB", "1 NIC"},
    {"nics-changed", "NET/IB : Using [0]mlx5_0:1/IB", "NET/IB : Using [0]mlx5_4:1/IB", "mlx5_4"},
    {"slower-nic", "NET/IB: [0] mlx5_0:uverbs0:1/IB speed=400000", "NET/IB: [0] mlx5_0:uverbs0:1/IB speed=100000",
     "100 Gb/s, down from 400"},
    {"fewer-channels", "16 coll channels", "4 coll channels", "4 channels, down from 16"},
    {"more-channels", "4 coll channels", "16 coll channels", "16 channels, up from 4"},
    {"nvls-off", "8 coll channels, 16 nvls channels", "8 coll channels, 0 nvls channels", "no longer used"},
    {"graph-changed", "Pattern 4, crossNic 0, nChannels 6, bw 20.0/20.0, type NVL/PIX, sameChannels 1",
     "Pattern 4, crossNic 0, nChannels 6, bw 10.0/10.0, type PHB/PIX, sameChannels 1", "PHB"},
    {"algorithm-changed", "AllReduce: 1048576 Bytes -> Algo 1 proto 2", "AllReduce: 1048576 Bytes -> Algo 0 proto 2",
     "from ring to tree at 1 MiB"},
    {"protocol-changed", "AllReduce: 1048576 Bytes -> Algo 1 proto 2", "AllReduce: 1048576 Bytes -> Algo 1 proto 0",
     "from Simple to LL"},
    {"override-changed", "NCCL_DEBUG_SUBSYS set by environment to INIT", "NCCL_IB_TC set by environment to 41.",
     "differs: only the new side shows NCCL_IB_TC=41."},
    {"version-changed", "NCCL version 2.21.5+cuda12.4", "NCCL version 2.26.2+cuda12.4", "from 2.21.5 to 2.26.2"},
    {"plugin-changed", "NET/OFI Using aws-ofi-nccl 1.9.1", "NET/OFI Using aws-ofi-nccl 1.13.0", "1.13.0"},
    {"affinity-changed", "Setting affinity for GPU 0 to ff", "Setting affinity for GPU 0 to 01", "from ff to 01"},
};

TEST(CompareLayers, EachChangeGetsItsCodeAloneWithTheLineThatShowsIt) {
  for (const LayerCase& layer : layer_cases) {
    SCOPED_TRACE(layer.code);
    const Comparisons result = compare_messages(layer.before, layer.after);
    EXPECT_THAT(names_of(result.comparisons.at(0).codes), testing::ElementsAre(layer.code));
    for (const Finding& finding : result.findings) {
      if (name_of(finding.code) != layer.code) continue;
      EXPECT_THAT(finding.message, HasSubstr(layer.words));
      EXPECT_THAT(to_string(finding.evidence.at(0)), testing::EndsWith("new.log:5"));
    }
    EXPECT_THAT(names_of(compare_messages(layer.after, layer.after).comparisons.at(0).codes), testing::IsEmpty());
  }
}

TEST(CompareLayers, EveryLayerThatChangedIsNamed) {
  const Comparisons result =
      compare_messages("Channel 00 : 0[0] -> 1[1] via P2P/IPC|12 coll channels|1048576 Bytes -> Algo 1 proto 2",
                       "NCCL_P2P_LEVEL set by environment to LOC|Channel 00 : 0[0] -> 1[1] via SHM/direct/direct|"
                       "2 coll channels|1048576 Bytes -> Algo 0 proto 2");
  EXPECT_THAT(names_of(result.comparisons.at(0).codes),
              testing::ElementsAre("p2p-off", "fewer-channels", "algorithm-changed", "override-changed"));
}

TEST(CompareLayers, AChangeThatCostsNoTimeIsOnlyAnInfo) {
  const Comparisons result = compare_messages("16 coll channels", "4 coll channels", 100);
  EXPECT_EQ(result.verdict, Change::same);
  EXPECT_EQ(name_of(result.findings.back().code), "fewer-channels");
  EXPECT_EQ(result.findings.back().severity, Severity::info);
}

}  // namespace
}  // namespace ringside
