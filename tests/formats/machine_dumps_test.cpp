#include <filesystem>

#include "core/text.h"
#include "formats/machine/catalogue.h"
#include "formats/machine/load.h"
#include "formats/machine/machine_file.h"
#include "hardware/keys.h"
#include "support/support.h"

namespace ringside {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Not;

std::string dump_path(const std::string& name = "") { return project_path("examples/cluster/" + name); }

MachineSpec spec_of_text(const std::string& name, const std::string& contents, const std::vector<Override>& sets = {}) {
  InputFile file(name);
  file.contents = std::make_shared<const std::string>(contents);
  return load_machine_spec(file, sets);
}

std::string value_in(const MachineSpec& spec, const std::string& key) { return spec.find(path_of(spec, key))->value; }

TEST(MachineDumps, NcclsTopologyGivesTheNode) {
  const MachineSpec spec = load_machine_spec(dump_path("node.xml"));
  EXPECT_EQ(value_in(spec, "gpu"), "h100");
  EXPECT_EQ(value_in(spec, "tree"), "2*cpu(2*switch(2*gpu nic))");
  EXPECT_THAT(spec.notes, Contains(HasSubstr("Assumed that the network stack is infiniband")));
  const Machine machine = build_machine(spec);
  EXPECT_EQ(machine.shape.hosts_per_node, 8);
  EXPECT_THAT(machine.shape.nic_hosts, ElementsAre(0, 2, 4, 6));
  EXPECT_EQ(machine.node->nvswitch_bytes_per_second, 450e9);
  EXPECT_EQ(machine.node->nic_bytes_per_second, 50e9);
  EXPECT_EQ(machine.node->cpu, CpuKind::sapphire_rapids);
  EXPECT_NE(machine.shape.levels.front().first_reducer, 0);
}

TEST(MachineDumps, TheMatrixGivesTheSameTreeHoweverItWasSaved) {
  const std::string clean = contents_of(dump_path("nvidia-smi-topo.txt"));
  std::string saved = "$ nvidia-smi topo -m\r\n\x1b[4m";
  for (const char c : clean) saved += c == '\n' ? "\x1b[0m\r\n" : c == '\t' ? "   " : std::string(1, c);
  for (const std::string& matrix : {clean, saved}) {
    const MachineSpec spec = spec_of_text("topo.txt", matrix);
    EXPECT_EQ(value_in(spec, "tree"), "2*cpu(2*switch(2*gpu nic))");
    EXPECT_EQ(value_in(spec, "board"), "nvswitch");
    EXPECT_THAT(spec.notes, Contains(HasSubstr("Left out mlx5_4")));
    EXPECT_THAT(spec.notes, Contains(HasSubstr("Assumed that the GPU is h100")));
  }
}

MachineSpec spec_of_log(const char* version, std::initializer_list<const char*> messages) {
  std::string log = text("a:1:2 [0] NCCL INFO {}\n", version);
  for (const char* message : messages) log += text("a:1:2 [0] NCCL INFO {}\n", message);
  return spec_of_text("debug.log", log);
}

TEST(MachineDumps, ALoggedGpuIsKnownByEitherSpellingOfItsName) {
  const MachineSpec spec = spec_of_log(
      "NCCL version 2.22.3", {"=== System : maxBw 24.0 totalBw 240.0 ===", "CPU/0-0 (1/1/2)",
                              "+ PCI[24.0] - GPU/0-1a000 (0)", "              + NVL[240.0] - GPU/C000",
                              "+ PCI[24.0] - GPU/0-c000 (1)", "              + NVL[240.0] - GPU/1A000", "=========="});
  EXPECT_EQ(value_in(spec, "gpu"), "a100");
  EXPECT_EQ(value_in(spec, "nvlink_bandwidth"), "300GB/s");
}

TEST(MachineDumps, ALoggedTreeMayHaveDevicesAboveItsGpusAndEachPortThrice) {
  const MachineSpec spec = spec_of_log(
      "NCCL version 2.30.7",
      {"=== System : maxBw 48.0 totalBw 370.8 ===", "CPU/0-0 (3/-1/-1)", "+ C2C[447.1] - DEV/0-3000",
       "+ PCI[48.0] - DEV/0-3000 (10de000010de0000)", "              + LOC[5000.0] - GPU/0-3000",
       "              + C2C[447.1] - CPU/0-0", "+ PCI[48.0] - DEV/0-9000 (10de000010de0000)",
       "+ PCI[24.0] - NIC/0-6000", "              + NET[25.0] - NET/0-0 (0/1/1/25.000000)",
       "              + NET[25.0] - GIN/0-0", "              + NET[25.0] - RMA/0-0",
       "==========", "GPU/0-3000 :GPU/0-3000 (0/5000.0/LOC) GPU/0-9000 (3/370.8/NVL) DEV/0-9000 (2/370.8/NVL)"});
  EXPECT_EQ(value_in(spec, "gpu"), "gh200");
  EXPECT_EQ(value_in(spec, "board"), "quad");
  const Machine machine = build_machine(spec);
  EXPECT_EQ(machine.node->gpu_count(), 2);
  EXPECT_EQ(machine.node->nic_count(), 1);
}

TEST(MachineDumps, OfTheLoggedTreeOfARackOnlyTheFirstHostCounts) {
  const char* to_switch = "              + NVL[721.8] - NVS/0-0";
  const MachineSpec spec = spec_of_log(
      "NCCL version 2.26.5",
      {"=== System : maxBw 48.0 totalBw 721.8 ===", "CPU/0-0 (3/-1/-1)", "+ PCI[48.0] - GPU/0-1000 (0)", to_switch,
       "              + C2C[223.6] - CPU/0-0", "+ PCI[48.0] - GPU/0-2000 (1)", to_switch, "CPU/1-0 (3/-1/-1)",
       "+ PCI[48.0] - GPU/1-1000 (2)", to_switch, "+ PCI[48.0] - GPU/1-2000 (3)", to_switch, "=========="});
  EXPECT_EQ(value_in(spec, "gpu"), "gb200");
  EXPECT_EQ(value_in(spec, "tree"), "cpu(2*gpu)");
}

TEST(MachineDumps, AnInterfaceThatIsNoNetworkPortIsNoNic) {
  const MachineSpec spec = spec_of_text("node.xml", R"(<system version="1"><cpu numaid="0">
      <pci class="0x030200"><gpu dev="0" sm="90"/></pci>
      <pci class="0x020700"><nic><net name="a" speed="400000"/><net name="b" speed="400000" net="0" coll="1"/></nic></pci>
      </cpu></system>)");
  EXPECT_EQ(build_machine(spec).node->nic_count(), 1);
}

TEST(MachineDumps, RcclsLogGivesAmdsGpusAndThePathsFillGapsInItsTree) {
  const auto log_with = [](std::initializer_list<const char*> messages) {
    return spec_of_log("RCCL version : 2.26.6", messages);
  };
  EXPECT_EQ(value_in(log_with({}), "gpu"), "mi300x");
  const MachineSpec spec =
      log_with({"=== System : maxBw 48.0 totalBw 96.0 ===", "CPU/0-0 (1/2/5)", "+ PCI[48.0] - GPU/0-a (0)",
                "              + XGMI[48.0] - GPU/0-b", "              + XGMI[48.0] - GPU/0-c",
                "+ PCI[48.0] - GPU/0-b (1)", "+ PCI[48.0] - GPU/0-c (2)", "==========",
                "GPU/0-b :GPU/0-a (1/48.0/XGMI) GPU/0-b (0/5000.0/LOC) GPU/0-c (1/48.0/XGMI) CPU/0-0 (1/48.0/PHB)"});
  EXPECT_EQ(value_in(spec, "gpu"), "mi300x");
  EXPECT_EQ(value_in(spec, "board"), "xgmi");
}

TEST(MachineDumps, NicsThatADumpLacksSitBesideTheGpus) {
  const MachineSpec spec =
      spec_of_text("topo.txt",
                   "GPU0 GPU1 GPU2 GPU3 CPU Affinity\nGPU0 X NV18 NV18 NV18 0-7\nGPU1 NV18 X NV18 NV18 0-7\n"
                   "GPU2 NV18 NV18 X NV18 8-15\nGPU3 NV18 NV18 NV18 X 8-15\n",
                   {{"stack", "roce"}, {"nics", "2"}});
  const Machine machine = build_machine(spec);
  const NodeGraph& node = *machine.node;
  EXPECT_EQ(node.devices[node.common_parent(node.gpus[1], node.nics[1])].kind, NodeGraph::Kind::pcie_switch);
  EXPECT_THAT(spec.notes, Contains(HasSubstr("the NICs sit beside the GPUs")));
  EXPECT_THAT(spec.notes, Not(Contains(HasSubstr("the network stack is"))));
}

/// The example's XML, with the first `count` of some words replaced.
std::string node_xml_with(const std::string& words, const std::string& others, int count = 1000) {
  std::string xml = contents_of(dump_path("node.xml"));
  std::size_t at = xml.find(words);
  EXPECT_NE(at, std::string::npos) << words;
  for (; count > 0 && at != std::string::npos; --count, at = xml.find(words, at + others.size()))
    xml.replace(at, words.size(), others);
  return xml;
}

TEST(MachineDumps, MissingNvlinksArePutBack) {
  const std::string matrix =
      "GPU0 GPU1 GPU2 GPU3 CPU Affinity\nGPU0 X SYS SYS SYS 0-7\nGPU1 SYS X NV# NV# 0-7\n"
      "GPU2 SYS NV# X NV# 0-7\nGPU3 SYS NV# NV# X 0-7\n";
  const std::string link = R"(<nvlink target="0000:f0:00.0" count="18" tclass="0x068000"/>)";
  const auto with_links = [&](const std::string& count) {
    std::string filled;
    for (const char c : matrix) filled += c == '#' ? count : std::string(1, c);
    return filled;
  };
  for (const std::string& dump : {node_xml_with(link, "", 1), node_xml_with(link, ""),
                                  node_xml_with("count=\"18\"", "count=\"9\""), with_links("18")}) {
    const MachineSpec spec = spec_of_text("dump", dump, {{"gpu", "h100"}});
    EXPECT_EQ(build_machine(spec).node->nvswitch_bytes_per_second, 450e9);
    EXPECT_THAT(spec.notes, Contains(HasSubstr("lack NVLinks")));
  }
  EXPECT_EQ(value_in(spec_of_text("dump", with_links("6"), {{"gpu", "h100"}}), "board"), "quad");
}

/// Eight GPUs on NVSwitch. `near` is the cell of a GPU and its pair of NICs, and `pair` that of those two.
std::string matrix_with(int nics, std::string_view near, std::string_view pair) {
  const auto label = [](int at) { return at < 8 ? text("GPU{}", at) : text("NIC{}", at - 8); };
  std::string matrix;
  for (int at = 0; at < 8 + nics; ++at) matrix += label(at) + " ";
  matrix += "CPU Affinity\n";
  for (int row = 0; row < 8 + nics; ++row) {
    matrix += label(row);
    for (int at = 0; at < 8 + nics; ++at) {
      const std::string_view way = row % 8 / 2 != at % 8 / 2 ? "SYS" : std::min(row, at) < 8 ? near : pair;
      matrix += text(" {}", row == at ? "X" : std::max(row, at) < 8 ? "NV18" : way);
    }
    matrix += text(" {}\n", row % 8 / 2);
  }
  return matrix;
}

TEST(MachineDumps, AMatrixThatMayHideHardwareIsADoubt) {
  EXPECT_TRUE(spec_of_text("topo.txt", matrix_with(8, "PIX", "PIX")).doubts.empty());
  EXPECT_THAT(spec_of_text("topo.txt", matrix_with(7, "PIX", "PIX")).doubts.at(0).message, HasSubstr("have 7 NICs"));
  EXPECT_THAT(spec_of_text("topo.txt", matrix_with(8, "NODE", "NODE")).doubts.at(0).message,
              HasSubstr("no PCIe switch"));
}

TEST(MachineDumps, NicsThatOneLinkCouldNotServeHaveOneEach) {
  EXPECT_EQ(value_in(spec_of_text("topo.txt", matrix_with(8, "PXB", "PIX")), "tree"),
            "4*cpu(switch(2*switch(gpu) 2*nic))");
}

TEST(MachineDumps, AGivenStackBringsItsCloudsNics) {
  const MachineSpec spec = spec_of_text("topo.txt", matrix_with(0, "", ""), {{"gpu", "a100"}, {"stack", "efa"}});
  EXPECT_EQ(value_in(spec, "nics"), "4");
  EXPECT_EQ(value_in(spec, "nic_bandwidth"), "100Gb/s");
}

TEST(MachineDumps, ListedNicsBeyondTheRailsServeStorage) {
  std::string log = "a:1:2 [0] NCCL INFO NET/IB : Using";
  for (int nic = 0; nic < 10; ++nic) log += text(" [{0}]mlx5_{0}:1/IB", nic);
  EXPECT_EQ(value_in(spec_of_text("debug.log", log + " ; OOB eth0\n"), "nics"), "8");
}

TEST(MachineDumps, OnlyTheNodesOfABlockShareNvlink) {
  const auto rack_with = [](const std::string& kind, const std::string& nodes) {
    const std::string conf = text("{0}Name=a Nodes=n[01-18]\n{0}Name=b Nodes=n[19-36]\n", kind);
    return build_machine(spec_of_text("topology.conf", conf, {{"gpu", "gb200"}, {"nodelist", nodes}}))
        .shape.levels[0]
        .members;
  };
  EXPECT_EQ(rack_with("Block", "n[01-02,19-20]"), 8);
  EXPECT_EQ(rack_with("Block", "n[01-04]"), 72);
  EXPECT_EQ(rack_with("Switch", "n[01-02,19-20]"), 72);
}

TEST(MachineDumps, WhatMayBeAFaultIsADoubtUntilItIsConfirmed) {
  EXPECT_TRUE(load_machine_spec(dump_path()).doubts.empty());
  const auto expect_doubt = [](const std::string& dump, const std::string& words, const Override& confirmed) {
    const MachineSpec spec = spec_of_text("dump", dump);
    ASSERT_EQ(spec.doubts.size(), 1) << words;
    EXPECT_THAT(spec.doubts[0].message, HasSubstr(words));
    EXPECT_THAT(spec.doubts[0].next_step, HasSubstr(text("--set {}={}.", confirmed.key, confirmed.value)));
    EXPECT_TRUE(spec_of_text("dump", dump, {confirmed}).doubts.empty()) << words;
  };
  expect_doubt(node_xml_with("speed=\"400000\"", "speed=\"100000\"", 1), "has only 100 Gb/s", {"nics", "3"});
  expect_doubt(node_xml_with("speed=\"400000\"", "speed=\"10000\""), "have only 10 Gb/s", {"nic_bandwidth", "10Gb/s"});
  expect_doubt(node_xml_with("gdr=\"1\"", "gdr=\"0\""), "GPUDirect", {"gpudirect", "false"});
  expect_doubt(node_xml_with("link_width=\"16\"", "link_width=\"8\""), "narrow", {"pcie_bandwidth", "31.5GB/s"});
  const auto cards = [](const char* width, const char* links) {
    std::string xml = R"(<system version="1"><cpu numaid="0">)";
    for (const int gpu : {0, 1}) {
      xml += text(R"(<pci busid="{0}" class="0x030200" device="0x20b5" link_speed="16 GT/s" link_width="{2}">)"
                  R"(<gpu dev="{0}" sm="80"><nvlink target="{1}" count="{3}" tclass="0x030200"/></gpu></pci>)",
                  gpu, 1 - gpu, width, links);
    }
    return xml + "</cpu></system>";
  };
  expect_doubt(cards("16", "4"), "4 of its 12 NVLinks", {"nvlink_bandwidth", "100GB/s"});
  expect_doubt(cards("1", "0"), "narrow", {"pcie_bandwidth", "1.96875GB/s"});
  EXPECT_TRUE(spec_of_text("dump", cards("8", "12")).doubts.empty());
  expect_doubt(
      "a:1:2 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [RO]\n"
      "b:1:2 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]\n"
      "a:1:2 [0] NCCL INFO === System : maxBw 48.0 totalBw 48.0 ===\na:1:2 [0] NCCL INFO CPU/0-0 (1/1/2)\n"
      "a:1:2 [0] NCCL INFO + PCI[24.0] - GPU/0-1000 (0)\na:1:2 [0] NCCL INFO + PCI[24.0] - GPU/0-2000 (1)\n"
      "a:1:2 [0] NCCL INFO + PCI[24.0] - NIC/0-3000\n"
      "a:1:2 [0] NCCL INFO               + NET[25.0] - NET/0-0 (0/1/1/25.0)\na:1:2 [0] NCCL INFO ==========\n",
      "1 port, and another 2", {"nics", "1"});
  std::string ports = contents_of(dump_path("ibstat.txt"));
  expect_doubt(ports.replace(ports.find("Active"), 6, "Down"), "mlx5_0 is down", {"nics", "3"});
}

TEST(MachineDumps, RefusesMixedGpusAndMig) {
  const std::string first = "GPU 0: NVIDIA A100-SXM4-80GB (UUID: GPU-1)\n";
  EXPECT_THAT(error_of([&] { spec_of_text("l", first + "GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-2)\n"); }),
              HasSubstr("one kind of GPU"));
  EXPECT_THAT(error_of([&] { spec_of_text("l", first + "  MIG 1g.10gb Device 0: (UUID: MIG-1)\n"); }),
              HasSubstr("turn MIG off"));
}

TEST(MachineDumps, AMatrixOfCardsShowsTheirBridges) {
  const MachineSpec spec =
      spec_of_text("topo.txt",
                   "GPU0 GPU1 GPU2 GPU3 CPU Affinity\nGPU0 X NV4 SYS SYS 0-7\nGPU1 NV4 X SYS SYS 0-7\n"
                   "GPU2 SYS SYS X PXB 8-15\nGPU3 SYS SYS PXB X 8-15\n",
                   {{"gpu", "rtx-a6000"}});
  EXPECT_EQ(value_in(spec, "tree"), "cpu(2*gpu) cpu(switch(2*switch(gpu)))");
  const Machine machine = build_machine(spec);
  EXPECT_DOUBLE_EQ(machine.node->nvlink(1, 0), 4 * 14.06e9);
  EXPECT_EQ(machine.node->nvlink(2, 3), 0);
}

TEST(MachineDumps, ADebugLogGivesItsGraphItsVersionAndItsStack) {
  const std::string log =
      "b:9:9 [1] NCCL INFO NCCL version 2.21.5+cuda12.4\n"
      "a:1:2 [0] NCCL INFO NET/OFI Selected Provider is efa\n" +
      contents_of(project_path("fuzz/seeds/dump/graph.log"));
  const MachineSpec spec = spec_of_text("debug.log", log, {{"gpu", "a100"}});
  EXPECT_EQ(value_in(spec, "tree"), "cpu(switch(2*gpu card(nic)))");
  EXPECT_EQ(value_in(spec, "nvlink_bandwidth"), "100GB/s");
  EXPECT_EQ(value_in(spec, "nic_bandwidth"), "200Gb/s");
  EXPECT_EQ(value_in(spec, "version"), "2.21.5");
  EXPECT_EQ(value_in(spec, "stack"), "efa");
  EXPECT_EQ(value_in(spec, "cpu"), "amd");
}

TEST(MachineDumps, WhatAMatrixLacksComesFromTheGpuAndTheCloud) {
  const std::string matrix = "GPU0 GPU1 CPU Affinity\nGPU0 X NV18 0-7\nGPU1 NV18 X 0-7\n";
  const MachineSpec grace = spec_of_text("topo.txt", matrix, {{"gpu", "gb300"}});
  EXPECT_EQ(value_in(grace, "nic_bandwidth"), "800Gb/s");
  EXPECT_EQ(value_in(grace, "cpu"), "arm");
  const Scratch scratch;
  scratch.write("debug.log", "a:1:2 [0] NCCL INFO Using network FasTrak\n");
  const std::filesystem::path folder = std::filesystem::path(scratch.write("topo.txt", matrix)).parent_path();
  EXPECT_EQ(value_in(load_machine_spec(folder.string()), "nic_bandwidth"), "200Gb/s");
  EXPECT_THAT(error_of([] { spec_of_text("topo.txt", "GPU0 GPU1\nGPU0 0 XGMI\nGPU1 XGMI 0\n"); }),
              HasSubstr("rocm-smi"));
}

TEST(MachineDumps, ALogWithoutAGraphTakesTheUsualNodeOfItsGpu) {
  const MachineSpec spec = load_machine_spec(project_path("examples/logs/healthy.log"));
  EXPECT_THAT(spec.notes, Contains(HasSubstr("that of dgx-h100")));
  EXPECT_EQ(build_machine(spec).shape.nics_per_node, 8);
}

TEST(MachineDumps, AFolderIsSavedAsAShortFileThatReadsBackAlike) {
  const MachineSpec spec = load_machine_spec(dump_path());
  EXPECT_THAT(spec.notes, Not(Contains(HasSubstr("Assumed that the network stack"))));
  const std::string saved = machine_file_text(spec);
  EXPECT_LT(split(saved.substr(saved.find("format:")), '\n').size(), 20);
  const MachineSpec again = spec_of_text("saved.yaml", saved);
  EXPECT_EQ(again.settings.size(), spec.settings.size());
  for (const Setting& setting : spec.settings) EXPECT_EQ(again.find(setting.path)->value, setting.value);
}

TEST(MachineDumps, HostsHaveNamesAndLeaves) {
  const auto hops_between = [](const std::string& nodelist) {
    const Machine machine = load_machine(dump_path(), {{"nodelist", nodelist}});
    Route route;
    machine.topology->route(machine, 0, 8, 0, route);
    return route.hops.size();
  };
  EXPECT_EQ(hops_between("gpu[07-08]"), 2);
  EXPECT_EQ(hops_between("gpu[08-09]"), 4);
  const Machine machine = load_machine(dump_path(), {{"dead_nic", "gpu09:1"}});
  EXPECT_EQ(machine.shape.nodes, 14);
  EXPECT_EQ(machine.topology->link_name(machine.faulty_links.front()), "gpu09.nic1.out");
  EXPECT_THAT(error_of([] { load_machine(dump_path(), {{"nodes", "15"}}); }), HasSubstr("names only 14 hosts"));
  EXPECT_THAT(error_of([] { load_machine(dump_path(), {{"nodelist", "gpu99"}}); }), HasSubstr("not among the hosts"));
}

TEST(MachineDumps, AnUnknownCardIsBuiltFromItsPcieLink) {
  const std::string card = R"(<pci class="0x030000" link_speed="16.0 GT/s PCIe" link_width="8"><gpu sm="130"/></pci>)";
  const Machine machine = build_machine(spec_of_text("n.xml", "<system><cpu>" + card + card + "</cpu></system>"));
  EXPECT_EQ(machine.shape.levels.front().kind, LevelKind::pcie);
  EXPECT_EQ(machine.node->pcie_bytes_per_second, 15.75e9);
}

TEST(MachineDumps, NoBreakSpacesAreSpaces) {
  for (const char* file : {"graph.log", "nvidia-smi-topo.txt"}) {
    const std::string clean = contents_of(project_path("fuzz/seeds/dump/") + file);
    std::string pasted;
    for (const char c : clean) pasted += c == ' ' ? std::string("\xC2\xA0") : std::string(1, c);
    EXPECT_EQ(machine_file_text(spec_of_text("dump", pasted)), machine_file_text(spec_of_text("dump", clean))) << file;
  }
}

TEST(MachineDumps, BadOnesAreRefusedWithTheirLine) {
  const auto refusal = [](const std::string& contents) { return error_of([&] { spec_of_text("dump", contents); }); };
  EXPECT_THAT(refusal("<system>\n<cpu/></system>"), HasSubstr("dump:1: the topology has no GPU"));
  EXPECT_THAT(refusal("<system><cpu>\n<pci class=\"0x03\" link_width=\"wide\"/></cpu></system>"),
              HasSubstr("dump:2: link_width of <pci> is 'wide'"));
  EXPECT_THAT(refusal("GPU0 GPU1\nGPU0 X FAR\n"), HasSubstr("dump:2: unknown cell 'FAR'"));
  EXPECT_THAT(refusal("GPU0 GPU1\nGPU0 X PIX\n"), HasSubstr("ends before the row of 'GPU1'"));
  EXPECT_THAT(refusal("# site\nSwitchName=a Nodes=n[1-\n"), HasSubstr("dump:2:"));
  EXPECT_THAT(refusal("SwitchName=a Nodes=n1\nNodes=n2\n"), HasSubstr("dump:2: expected SwitchName="));
  std::string deep = "<system><cpu>";
  for (int level = 0; level < 50; ++level) deep += "<pci class=\"0x060400\">";
  for (int level = 0; level < 50; ++level) deep += "</pci>";
  EXPECT_THAT(refusal(deep + "</cpu></system>"), HasSubstr("deeper than the limit"));
}

TEST(MachineDumps, EveryRealOneMakesAMachine) {
  SKIP_WITHOUT_REFERENCE_DATA();
  for (const char* folder : {"nccl-decisions/topologies", "nccl-decisions/nvidia-smi"}) {
    for (const auto& file : std::filesystem::directory_iterator(data_path(folder)))
      EXPECT_GT(load_machine(file.path().string(), {{"nodes", "2"}}).shape.hosts_per_node, 1) << file.path();
  }
  const Machine amd = load_machine(data_path("corpus/mi355x-roce/debug/allreduce-n2-g8-topo.xml"));
  EXPECT_EQ(amd.shape.host_model, "MI355X");
  EXPECT_EQ(amd.node->nvlink(0, 7), 76.8e9);
}

TEST(Catalogue, KnowsGpusByTheNamesThatLogsPrint) {
  const std::pair<const char*, const char*> names[] = {{"NVIDIA H100 80GB HBM3", "h100"},
                                                       {"NVIDIA H100 PCIe", "h100-pcie"},
                                                       {"NVIDIA H20", "h20"},
                                                       {"NVIDIA GH200 120GB", "gh200"},
                                                       {"NVIDIA A100 80GB PCIe", "a100-pcie"},
                                                       {"NVIDIA A10G", "a10"},
                                                       {"NVIDIA RTX A4000", "rtx-a4000"},
                                                       {"Tesla P100-SXM2-16GB", "p100"},
                                                       {"Device 738c", "mi100"},
                                                       {"AMD Instinct MI300A", "mi300a"},
                                                       {"NVIDIA L40S", "l40s"},
                                                       {"NVIDIA L4", "l4"}};
  for (const auto& [printed, name] : names) {
    ASSERT_NE(gpu_named(printed), nullptr) << printed;
    EXPECT_EQ(gpu_named(printed)->name, name);
  }
  EXPECT_EQ(gpu_named("NVIDIA Graphics Device"), nullptr);
}

TEST(Catalogue, EveryGpuFitsItsMachines) {
  for (const GpuModel& gpu : gpu_models()) {
    std::vector<std::string> machines = gpu.better;
    machines.insert(machines.end(), {gpu.usual, gpu.alone, gpu.lesser});
    for (const std::string& machine : machines) {
      if (machine.empty()) continue;
      EXPECT_EQ(error_of([&] { load_machine(machine, {{"gpu", gpu.name}}); }), "no error") << gpu.name;
    }
  }
}

TEST(Catalogue, APartReplacesTheFilesValuesButNotTheUsers) {
  const MachineSpec spec = load_machine_spec("dgx-h100", {{"ll_gap", "7us"}, {"stack", "efa"}, {"gpu", "h800"}});
  EXPECT_EQ(value_in(spec, "ll_gap"), "7us");
  EXPECT_EQ(value_in(spec, "nvlink_bandwidth"), "200GB/s");
  EXPECT_EQ(value_in(spec, "ll_network_latency"), value_in(load_machine_spec("aws-p5"), "ll_network_latency"));
  EXPECT_EQ(value_in(load_machine_spec("a100-quad", {{"gpu", "h100"}}), "nvlink_bandwidth"), "150GB/s");
  EXPECT_THAT(error_of([] { load_machine_spec("dgx-h100", {{"stack", "rocee"}}); }), HasSubstr("did you mean 'roce'"));
}

TEST(Catalogue, AFileOfFormat1InheritsNothing) {
  const std::string file =
      "format: 1\nhost: {name: gpu}\nnccl: {generation: ampere, ll_network_latency: 3us}\nlevels:\n"
      "  - {name: node, size: 4, bandwidth: 300GB/s}\n  - {name: net, size: 2, bandwidth: 25GB/s}\n";
  const NcclLibrary library = *build_machine(spec_of_text("old.yaml", file)).nccl;
  EXPECT_EQ(library.nvlink_efficiency, NcclLibrary().nvlink_efficiency);
  EXPECT_EQ(library.costs(Protocol::ll).network_seconds, 3e-6);
  EXPECT_GT(
      build_machine(spec_of_text("old.yaml", file, {{"stack", "tcpx"}})).nccl->costs(Protocol::ll).network_seconds,
      2e-5);
}

}  // namespace
}  // namespace ringside
