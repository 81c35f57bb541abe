#include <algorithm>
#include <charconv>
#include <map>

#include "core/text.h"
#include "core/units.h"
#include "formats/machine/node_dump.h"
#include "formats/simgrid/element.h"

namespace ringside {
namespace {

using XmlElement = simgrid::Element;

/// Decimal, or hexadecimal after 0x.
std::optional<double> number_in(const XmlElement& element, const char* attribute) {
  const std::optional<std::string_view> word = element.find(attribute);
  if (!word) return std::nullopt;
  std::uint64_t hex = 0;
  const char* end = word->data() + word->size();
  if (word->starts_with("0x") && word->size() > 2 && std::from_chars(word->data() + 2, end, hex, 16).ptr == end)
    return static_cast<double>(hex);
  const std::optional<double> number = to_number(*word);
  if (!number || std::abs(*number) > 1e9)
    element.fail(text("{} of <{}> is {}; expected a number", attribute, element.name(), in_quotes(*word)));
  return number;
}

/// Nothing for a link whose speed the file leaves open, as virtual machines do.
double link_rate_of(const XmlElement& pci) {
  const std::string_view speed = pci.get("link_speed", "");
  const double transfers = to_number(speed.substr(0, speed.find_first_not_of("0123456789."))).value_or(0);
  const double lanes = number_in(pci, "link_width").value_or(0);
  const double of_sixteen = transfers >= 8 && transfers <= 256 ? transfers / 8
                            : transfers == 5                   ? 0.5
                            : transfers == 2.5                 ? 0.25
                                                               : 1;
  return speed.empty() && pci.find("link_width") == std::nullopt
             ? 0
             : pcie3_bytes_per_second * of_sixteen * (lanes >= 1 && lanes <= 32 ? lanes / 16 : 1);
}

std::optional<CpuKind> cpu_kind_of(const XmlElement& cpu) {
  using enum CpuKind;
  const std::string_view arch = cpu.get("arch", "");
  if (arch.starts_with("arm") || arch == "aarch64") return arm;
  if (arch.starts_with("ppc")) return power;
  if (cpu.get("vendor", "") == "AuthenticAMD") return amd;
  const double model = number_in(cpu, "modelid").value_or(0);
  if (model == 0) return std::nullopt;
  return model == 0xCF || model >= 0xAD ? emerald_rapids
         : model >= 0x8F                ? sapphire_rapids
         : model >= 0x55                ? skylake
                                        : broadwell;
}

/// Broadcom's switches show as two levels, though they are one chip.
bool is_same_switch(const XmlElement& upper, const XmlElement& lower_one) {
  const auto is_broadcom = [](const XmlElement& pci, std::string_view device, std::string_view subsystem) {
    return pci.get("vendor", "") == "0x1000" && pci.get("subsystem_vendor", "") == "0x1000" &&
           pci.get("device", "") == device && pci.get("subsystem_device", "").starts_with(subsystem);
  };
  return (is_broadcom(upper, "0xc010", "0xa") && is_broadcom(lower_one, "0xc010", "0xa")) ||
         (is_broadcom(upper, "0xc030", "0x0") && is_broadcom(lower_one, "0xc030", "0x1"));
}

class TopologyXmlReader {
 public:
  NodeDump read(const XmlElement& root) {
    if (root.name() != "system") root.refuse("system");
    std::optional<std::string_view> host;
    for (const XmlElement& cpu : root.children()) {
      // The dump of a rack of NVLink holds all its hosts.
      if (cpu.name() != "cpu" || cpu.get("host_hash", "") != host.value_or(cpu.get("host_hash", ""))) continue;
      host = cpu.get("host_hash", "");
      if (!dump_.cpu) dump_.cpu = cpu_kind_of(cpu);
      read_children(cpu, add(cpu, Kind::cpu, -1, 0), 0);
    }
    if (gpus_.empty()) root.fail("the topology has no GPU; expected a <pci> of class 0x03... or one with a <gpu>");
    if (std::ssize(gpus_) > max_node_gpus) root.fail(text("a node has more than the limit of {} GPUs", max_node_gpus));
    const auto by_number = [](const auto& a, const auto& b) { return a.number < b.number; };
    std::stable_sort(gpus_.begin(), gpus_.end(), by_number);
    std::stable_sort(nics_.begin(), nics_.end(), by_number);
    for (const ListedNic& nic : nics_) {
      dump_.graph.nics.push_back(nic.device);
      dump_.nics.push_back(nic.port);
    }
    for (const ListedGpu& gpu : gpus_) dump_.graph.gpus.push_back(gpu.device);
    read_links();
    return std::move(dump_);
  }

 private:
  using Kind = NodeGraph::Kind;
  struct ListedGpu {
    double number = 0;
    int device = 0;
    std::string bus;
    std::vector<XmlElement> links;
  };
  struct ListedNic {
    double number = 0;
    int device = 0;
    NodeDump::Nic port;
  };

  int add(const XmlElement& element, Kind kind, int parent, double rate) {
    return element.blame([&] { return dump_.graph.add(kind, parent, rate); });
  }

  void read_children(const XmlElement& element, int parent, int depth) {
    constexpr double unlimited_bytes_per_second = 1e12;
    if (depth >= max_pcie_depth - 2) element.fail(text("PCI devices nest deeper than the limit of {}", depth));
    for (const XmlElement& child : element.children()) {
      if (child.name() == "nic") read_ports(child, parent, unlimited_bytes_per_second);
      if (child.name() != "pci") continue;
      const std::vector<XmlElement> inside = child.children();
      const auto part = std::find_if(inside.begin(), inside.end(),
                                     [](const XmlElement& one) { return one.name() == "gpu" || one.name() == "nic"; });
      const std::string_view kind = child.get("class", "");
      if (part != inside.end() ? part->name() == "gpu" : kind.starts_with("0x03") || kind.starts_with("0x12")) {
        read_gpu(child, part != inside.end() ? &*part : nullptr, parent);
      } else if (part != inside.end()) {
        read_ports(*part, parent, link_rate_of(child));
      } else if (kind.starts_with("0x02")) {
        nics_.push_back({0, add(child, Kind::nic, parent, link_rate_of(child))});
      } else {
        const bool merged = is_same_switch(element, child);
        read_children(child, merged ? parent : add(child, Kind::pcie_switch, parent, link_rate_of(child)), depth + 1);
      }
    }
  }

  void read_gpu(const XmlElement& pci, const XmlElement* gpu, int parent) {
    ListedGpu& listed =
        gpus_.emplace_back(ListedGpu{0, add(pci, Kind::gpu, parent, link_rate_of(pci)), lower(pci.get("busid", ""))});
    if (const std::string id = lower(pci.get("device", "")); id.starts_with("0x")) dump_.gpu_id = id.substr(2);
    if (gpu == nullptr) return;
    listed.number = number_in(*gpu, "dev").value_or(0);
    listed.links = gpu->children();
    dump_.shows_nvlinks = true;
    const std::string_view kind = gpu->get("gcn", gpu->get("sm", ""));
    dump_.gpu_kind = kind.substr(0, kind.find(':'));
    if (const std::optional<double> gdr = number_in(*gpu, "gdr")) dump_.gpu_gpudirect = *gdr != 0;
  }

  void read_ports(const XmlElement& nic, int parent, double rate) {
    constexpr double unstated_megabits = 10000;
    std::vector<XmlElement> ports;
    for (const XmlElement& net : nic.children()) {
      const auto is_same_port = [&](const XmlElement& other) {
        return net.find("guid") && other.find("guid") == net.find("guid") && other.find("port") == net.find("port");
      };
      if (ports.size() >= max_node_devices) nic.fail("the NIC has too many ports");
      // With net="0" it is only the port's interface for something else, such as reduction in the switches.
      if (net.name() != "net" || net.get("net", "") == "0") continue;
      if (std::none_of(ports.begin(), ports.end(), is_same_port)) ports.push_back(net);
    }
    if (ports.size() > 1) parent = add(nic, Kind::card, parent, std::exchange(rate, 0));
    for (const XmlElement& net : ports) {
      const double megabits = number_in(net, "speed").value_or(0);
      const std::optional<double> gdr = number_in(net, "gdr");
      nics_.push_back({number_in(net, "dev").value_or(0),
                       add(net, Kind::nic, parent, rate),
                       {std::string(net.get("name", "")), (megabits >= 1 ? megabits : unstated_megabits) / 1000,
                        std::max(0.0, number_in(net, "latency").value_or(0)) * 1e-6,
                        gdr ? std::optional(*gdr != 0) : std::nullopt}});
    }
  }

  void read_links() {
    constexpr double cpu_nvlink_bytes_per_second = 25e9;
    const std::size_t count = gpus_.size();
    dump_.switch_links.resize(count);
    dump_.direct_links.resize(count * count);
    for (std::size_t from = 0; from < count; ++from) {
      for (const XmlElement& link : gpus_[from].links) {
        const double links = number_in(link, "count").value_or(1);
        if (links < 0 || links > 100) link.fail("expected a count of 0 to 100 links");
        const std::string_view far_end = link.get("tclass", "");
        if (link.name() == "c2c" || far_end == "0x068001") {
          const double each =
              link.name() == "c2c" ? number_in(link, "bw").value_or(0) * 1e6 : cpu_nvlink_bytes_per_second;
          dump_.graph.c2c_bytes_per_second = std::max(0.0, links * each);
        } else if (far_end == "0x068000") {
          dump_.switch_links[from] += links;
        }
        for (std::size_t to = 0; to < count && link.find("target"); ++to) {
          if (to != from && gpus_[to].bus == lower(link.get("target"))) dump_.direct_links[from * count + to] += links;
        }
      }
    }
  }

  NodeDump dump_;
  std::vector<ListedGpu> gpus_;
  std::vector<ListedNic> nics_;
};

}  // namespace

NodeDump read_topology_xml(const InputFile& file) {
  const simgrid::XmlFile xml(file);
  return TopologyXmlReader().read(xml.root());
}

}  // namespace ringside
