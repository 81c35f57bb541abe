#include <numeric>

#include "core/text.h"
#include "formats/machine/load.h"
#include "hardware/node/paths.h"
#include "support/support.h"

namespace ringside {
namespace {

using ::testing::ElementsAre;

NodePaths paths_on(const std::string& name, const std::vector<Override>& changes = {}) {
  const Machine machine = load_machine(name, changes);
  std::vector<int> gpus(machine.shape.ranks_per_node);
  std::iota(gpus.begin(), gpus.end(), 0);
  return find_paths(*machine.node, gpus, *machine.nccl);
}

std::string in_words(const NodePath& path) {
  return text("{} {:g}{}", name_of(path.type), path.gbs, path.staged ? " staged" : "");
}

std::string links_between(const Machine& machine, EndpointId from, EndpointId to) {
  Route route;
  machine.topology->route(machine, from, to, 0, route);
  std::vector<std::string> names;
  names.reserve(route.hops.size());
  for (const Hop& hop : route.hops) names.push_back(machine.topology->link_name(hop.link).substr(6));
  return join(names, " ");
}

TEST(PcieTree, ReadsBackAsItWasWritten) {
  for (const char* tree : {"2*cpu(2*switch@16GB/s(2*gpu card(2*nic)))", "cpu(gpu1 nic) cpu(switch(gpu0))"})
    EXPECT_EQ(pcie_tree_text(parse_pcie_tree(tree)), tree);
}

TEST(PcieTree, RefusesWhatIsNoTree) {
  const std::pair<const char*, const char*> bad[] = {
      {"cpu(gpu", "never closed"},         {"cpu(gpu))", "closes nothing"}, {"gpu", "can't stand there"},
      {"cpu(gpu(nic))", "can't stand"},    {"cpu(nic)", "with a GPU"},      {"cpu(gpu0 gpu2)", "each once"},
      {"cpu(999999999*gpu)", "the limit"}, {"cpu(swich(gpu))", "'switch'"}, {"cpu(gpu@3)", "unit"}};
  for (const auto& one : bad) EXPECT_THAT(error_of([&] { parse_pcie_tree(one.first); }), HasSubstr(one.second));
}

TEST(PcieTree, TakesOtherCountsOfGpusAndNics) {
  const NodeGraph graph = parse_pcie_tree("2*cpu(2*switch(gpu nic))");
  EXPECT_EQ(pcie_tree_text(with_counts(graph, 2, 4)), "cpu(switch(gpu nic0 nic2) switch(gpu nic1 nic3))");
  EXPECT_EQ(pcie_tree_text(with_counts(graph, 6, 1)), "cpu(switch(gpu nic) switch(gpu)) 2*cpu(2*switch(gpu))");
  EXPECT_THAT(nic_owners(with_counts(graph, 2, 4)), ElementsAre(0, 1, 0, 1));
}

TEST(NodePaths, PeerToPeerEndsAtTheCpuUnlessItIsAllowedFurther) {
  const NodePaths usual = paths_on("pcie-switched");
  EXPECT_EQ(in_words(usual.between[0][1]), "PIX 24");
  EXPECT_EQ(in_words(usual.between[0][2]), "PHB 24 staged");
  EXPECT_EQ(in_words(usual.between[0][4]), "SYS 22 staged");
  EXPECT_EQ(in_words(paths_on("pcie-switched", {{"version", "2.21.5"}}).between[0][4]), "SYS 10 staged");
  EXPECT_EQ(in_words(paths_on("pcie-switched", {{"NCCL_P2P_LEVEL", "PHB"}}).between[0][2]), "PHB 24");
  EXPECT_EQ(in_words(paths_on("pcie-switched", {{"p2p", "false"}}).between[0][1]), "PHB 24 staged");
  EXPECT_EQ(in_words(paths_on("dgx-1").between[0][5]), "NVB 20.624");
}

TEST(NodePaths, AFarGpuSendsThroughANeighbourButReceivesThroughTheCpu) {
  const NodePaths paths = paths_on("dgx-h100");
  EXPECT_EQ(in_words(paths.to_nic[0][0]), "PIX 48");
  EXPECT_EQ(in_words(paths.to_nic[1][0]), "PXN 48");
  EXPECT_EQ(in_words(paths.from_nic[1][0]), "PHB 48 staged");
  EXPECT_EQ(in_words(paths_on("dgx-h100", {{"NCCL_PXN_DISABLE", "1"}}).to_nic[1][0]), "PHB 48 staged");
}

TEST(NodePaths, GraceHasGpuDirectByDefaultFrom227) {
  EXPECT_EQ(in_words(paths_on("gh200", {{"version", "2.26.2"}}).to_nic[0][0]), "PHB 48 staged");
  EXPECT_EQ(in_words(paths_on("gh200", {{"version", "2.27.3"}}).to_nic[0][0]), "P2C 48");
}

TEST(NodeLinks, TrafficTakesThePcieLinksOfItsPath) {
  const Machine cards = load_machine("pcie-switched", {{"nodes", "2"}});
  EXPECT_EQ(links_between(cards, 0, 1), "gpu0.pcie.out gpu1.pcie.in");
  EXPECT_EQ(links_between(cards, 0, 4),
            "gpu0.pcie.out switch0.pcie.out cpu0.cpu1.out gpu4.pcie.in switch2.pcie.in gpu0.host.out gpu4.host.in");
  EXPECT_EQ(links_between(cards, 1, 9), "gpu1.pcie.out nic0.pcie.in nic0.out nic0.in nic0.pcie.out gpu1.pcie.in");
}

TEST(NodeLinks, PcieIsLeftOutWhereItCannotBeTheLimit) {
  EXPECT_EQ(links_between(load_machine("dgx-h100", {{"nodes", "2"}}), 0, 8), "nic0.out nic0.in");
  EXPECT_THAT(links_between(load_machine("dgx-h100", {{"nodes", "2"}, {"pcie_bandwidth", "31.5GB/s"}}), 0, 8),
              HasSubstr("gpu0.pcie.out"));
}

}  // namespace
}  // namespace ringside
