// nvidia-smi topo -m says, for each two devices, what the way between them crosses. Devices that are PIX apart share a
// switch, those PXB apart a switch above that, and those PHB or NODE apart a CPU. Where NVLink hides the answer for two
// GPUs, their NICs and their CPU affinity give it.

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "core/text.h"
#include "core/units.h"
#include "formats/line_reader.h"
#include "formats/machine/node_dump.h"

namespace ringside {
namespace {

constexpr std::size_t max_matrix_devices = 256;
enum MatrixDistance : std::uint8_t { one_switch_apart, switches_apart, one_cpu_apart, cpus_apart, hidden_by_nvlink };

bool is_gpu_label(std::string_view word) { return word.starts_with("GPU") && to_integer(word.substr(3)); }

std::vector<std::string> matrix_words(std::string_view line) {
  std::string plain = without_escapes(line);
  std::replace(plain.begin(), plain.end(), '|', ' ');
  const std::vector<std::string_view> words = split_blanks(plain);
  return {words.begin(), words.end()};
}

class MatrixReader {
 public:
  explicit MatrixReader(const InputFile& file) : reader_(file) {}

  NodeDump read() {
    for (std::string_view line; reader_.next(line);) {
      const std::vector<std::string> words = matrix_words(line.substr(0, 1 << 14));
      if (labels_.empty()) {
        if (is_matrix_heading(line)) read_heading(words);
      } else if (distances_.size() < labels_.size()) {
        const auto label = std::find(words.begin(), words.end(), labels_[distances_.size()]);
        if (label != words.end()) read_row({label + 1, words.end()});
      } else if (words.size() >= 2 && words[words.size() - 2].ends_with(':')) {
        const std::string& label = words[words.size() - 2];
        if (names_.size() < max_matrix_devices) names_.emplace(label.substr(0, label.size() - 1), words.back());
      }
    }
    if (labels_.empty())
      throw InputError({reader_.name()}, "expected the heading of nvidia-smi topo -m: GPU0 GPU1 ...");
    if (distances_.size() < labels_.size())
      throw InputError(reader_.place(),
                       text("the matrix ends before the row of {}", in_quotes(labels_[distances_.size()])));
    build_tree();
    find_nvswitch();
    return std::move(dump_);
  }

 private:
  void read_heading(const std::vector<std::string>& words) {
    labels_ = {std::find(words.begin(), words.end(), "GPU0"), std::find(words.begin(), words.end(), "CPU")};
    gpus_ = std::find_if_not(labels_.begin(), labels_.end(), is_gpu_label) - labels_.begin();
    if (gpus_ > max_node_gpus || labels_.size() > max_matrix_devices)
      throw InputError(reader_.place(),
                       text("the limits are {} GPUs and {} devices", max_node_gpus, max_matrix_devices));
    dump_.shows_nvlinks = true;
    dump_.switch_links.resize(gpus_);
    dump_.direct_links.resize(gpus_ * gpus_);
  }

  void read_row(const std::vector<std::string>& cells) {
    static const std::map<std::string, MatrixDistance> known{
        {"X", one_switch_apart}, {"PIX", one_switch_apart}, {"PXB", switches_apart}, {"PHB", one_cpu_apart},
        {"NODE", one_cpu_apart}, {"C2C", one_cpu_apart},    {"SYS", cpus_apart},     {"SOC", cpus_apart}};
    if (cells.size() < labels_.size())
      throw InputError(reader_.place(), text("the row has {} of its {} cells", cells.size(), labels_.size()));
    if (cells.front() == "0")
      throw InputError(reader_.place(),
                       "this is rocm-smi's matrix, which lacks the NICs and the PCIe tree; give RCCL's topology file "
                       "(NCCL_TOPO_DUMP_FILE) or its debug log");
    const std::size_t row = distances_.size();
    distances_.emplace_back(labels_.size(), hidden_by_nvlink);
    affinities_.push_back(cells.size() > labels_.size() ? cells[labels_.size()] : "");
    for (std::size_t column = 0; column < labels_.size(); ++column) {
      const std::string& cell = cells[column];
      const std::int64_t links = cell.starts_with("NV") ? to_integer(cell.substr(2)).value_or(0) : 0;
      if (known.contains(cell)) {
        distances_[row][column] = known.at(cell);
      } else if (links > 0 && links <= 100 && std::max(row, column) < gpus_) {
        dump_.direct_links[row * gpus_ + column] = row == column ? 0 : static_cast<double>(links);
      } else {
        throw InputError(reader_.place(),
                         text("unknown cell {}; expected X, NV#, PIX, PXB, PHB, NODE or SYS", in_quotes(cell)));
      }
    }
  }

  /// For each device, the first of those that are joined to it by steps of at most this distance.
  std::vector<std::size_t> sets_within(MatrixDistance most) const {
    std::vector<std::size_t> sets(labels_.size());
    std::iota(sets.begin(), sets.end(), 0);
    for (std::size_t a = 0; a < sets.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const bool same_cores = distances_[a][b] == hidden_by_nvlink && affinities_[a] == affinities_[b];
        if ((same_cores ? one_cpu_apart : distances_[a][b]) > most) continue;
        const std::size_t first = std::min(sets[a], sets[b]);
        const std::size_t other = std::max(sets[a], sets[b]);
        std::replace(sets.begin(), sets.end(), other, first);
      }
    }
    return sets;
  }

  void build_tree() {
    using Kind = NodeGraph::Kind;
    const std::array sets{sets_within(one_cpu_apart), sets_within(switches_apart), sets_within(one_switch_apart)};
    const auto size_of = [&](std::size_t tier, std::size_t at) {
      return tier == sets.size() ? 1 : std::count(sets[tier].begin(), sets[tier].end(), sets[tier][at]);
    };
    std::array<std::map<std::size_t, int>, 3> made;
    for (std::size_t at = 0; at < labels_.size(); ++at) {
      int parent = -1;
      for (std::size_t tier = 0; tier < sets.size(); ++tier) {
        // Beneath a switch of several levels, even a single device needs one of its own to be PXB from the others.
        const bool in_tree_of_switches = size_of(1, at) > size_of(2, at);
        if (tier > 0 && !in_tree_of_switches && size_of(tier, at) == size_of(tier + 1, at)) continue;
        const auto [entry, is_new] = made[tier].try_emplace(sets[tier][at]);
        if (is_new) entry->second = dump_.graph.add(tier == 0 ? Kind::cpu : Kind::pcie_switch, parent);
        parent = entry->second;
      }
      (at < gpus_ ? dump_.graph.gpus : dump_.graph.nics)
          .push_back(dump_.graph.add(at < gpus_ ? Kind::gpu : Kind::nic, parent));
      if (at >= gpus_) dump_.nics.push_back({names_.contains(labels_[at]) ? names_[labels_[at]] : labels_[at]});
    }
  }

  /// Through a switch, each pair shows all the links of a GPU. No GPU has that many to each of several others.
  void find_nvswitch() {
    constexpr double most_nvlinks = 18;
    std::vector<double>& direct = dump_.direct_links;
    std::vector<double> most(gpus_);
    for (std::size_t at = 0; at < direct.size(); ++at) most[at / gpus_] = std::max(most[at / gpus_], direct[at]);
    const auto is_link = [](double links) { return links > 0; };
    // A GPU that has lost all its links doesn't hide the switch.
    const std::ptrdiff_t linked = std::ranges::count_if(most, is_link);
    if (linked < 2 || std::ranges::count_if(direct, is_link) != linked * (linked - 1)) return;
    if (*std::ranges::max_element(most) * static_cast<double>(linked - 1) <= most_nvlinks) return;
    dump_.switch_links = most;
    std::fill(direct.begin(), direct.end(), 0);
  }

  LineReader reader_;
  std::vector<std::string> labels_;
  std::size_t gpus_ = 0;
  std::vector<std::vector<MatrixDistance>> distances_;
  std::vector<std::string> affinities_;
  std::map<std::string, std::string> names_;  // from the legend
  NodeDump dump_;
};

}  // namespace

std::string without_escapes(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\x1b') continue;
    // Copying from a terminal often drops the escape character, and leaves the rest.
    const std::size_t end = line[at] == '[' ? line.find_first_not_of("0123456789;", at + 1) : at;
    if (end > at && end < line.size() && line[end] == 'm' && (end > at + 1 || (at > 0 && line[at - 1] == '\x1b'))) {
      at = end;
    } else if (line.substr(at).starts_with("\xC2\xA0")) {
      plain += ' ';
      ++at;
    } else {
      plain += line[at];
    }
  }
  return plain;
}

bool is_matrix_heading(std::string_view line) {
  if (line.size() > 1 << 14 || line.find("GPU0") == std::string_view::npos) return false;
  const std::vector<std::string> words = matrix_words(line);
  const auto first = std::find(words.begin(), words.end(), "GPU0");
  const auto cpu = std::find(words.begin(), words.end(), "CPU");
  return first < cpu && first + 1 != words.end() &&
         (first[1] == "GPU1" || line.find("Affinity") != std::string_view::npos);
}

NodeDump read_topology_matrix(const InputFile& file) {
  return at_place({file.name}, [&] { return MatrixReader(file).read(); });
}

}  // namespace ringside
