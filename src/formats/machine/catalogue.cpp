#include "formats/machine/catalogue.h"

#include <algorithm>
#include <span>

#include "core/embedded_file.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/machine/machine_file.h"
#include "hardware/keys.h"

namespace ringside {

std::span<const EmbeddedFile> catalogue_files();

namespace {

Yaml catalogue_file(std::string_view name) {
  const std::span<const EmbeddedFile> files = catalogue_files();
  const auto file = std::find_if(files.begin(), files.end(), [&](const EmbeddedFile& one) { return one.name == name; });
  return parse_yaml(std::string(file->text), text("machines/parts/{}", name));
}

std::string word_at(const Yaml& map, std::string_view key, std::string_view otherwise = "") {
  const Yaml* value = map.find(key);
  return value != nullptr ? value->scalar() : std::string(otherwise);
}

std::vector<std::string> words_at(const Yaml& map, std::string_view key) {
  std::vector<std::string> words;
  if (const Yaml* list = map.find(key)) {
    for (const Yaml& word : list->list()) words.push_back(word.scalar());
  }
  return words;
}

/// Pascal and Turing take Volta's costs, and Ada Ampere's.
const char* generation_of(int sm) {
  return sm == 0 ? "cdna3" : sm < 80 ? "volta" : sm < 90 ? "ampere" : sm < 100 ? "hopper" : "blackwell";
}

struct CatalogueContents {
  CatalogueContents() {
    for (const Yaml gpus_file = catalogue_file("gpus.yaml"); const Yaml& entry : gpus_file.map()) add_gpu(entry);
    for (const Yaml file = catalogue_file("boards.yaml"); const Yaml& entry : file.map()) {
      boards[entry.key] = {word_at(entry, "inside"), static_cast<int>(entry.at("most_gpus").integer(1, max_node_gpus))};
      catalogue.parts["board"].push_back({.name = entry.key,
                                          .settings = read_settings(entry.at("machine")),
                                          .nvlink_shares = entry.find("shares") ? entry.at("shares").number() : 1});
    }
    for (const Yaml file = catalogue_file("nics.yaml"); const Yaml& entry : file.map()) {
      catalogue.parts["nic"].push_back({entry.key,
                                        {{"constants.nic_bandwidth", word_at(entry, "rate"), entry.place, recalled},
                                         {"stack", word_at(entry, "stack"), entry.place}}});
    }
    const Yaml fitted = catalogue_file("fitted.yaml");
    add_costs(catalogue_file("generations.yaml"), fitted.at("values"), catalogue.parts["nccl.generation"]);
    add_costs(catalogue_file("stacks.yaml"), fitted.at("values"), catalogue.parts["stack"]);
    for (const Yaml& kind : fitted.at("spread").map()) {
      for (std::size_t at = 0; at < 3; ++at) spread[kind.key][at] = kind.list().at(at).number();
    }
  }

  void add_gpu(const Yaml& entry) {
    GpuModel& gpu = gpus.emplace_back(GpuModel{.name = entry.key,
                                               .model = word_at(entry, "model"),
                                               .names = words_at(entry, "names"),
                                               .ids = words_at(entry, "ids"),
                                               .stands_for = words_at(entry, "stands_for"),
                                               .sm = static_cast<int>(to_integer(word_at(entry, "sm")).value_or(0)),
                                               .grace = entry.find("c2c") != nullptr,
                                               .geforce = entry.find("geforce") != nullptr,
                                               .board = word_at(entry, "board", "pcie"),
                                               .usual = word_at(entry, "usual", "pcie-server"),
                                               .alone = word_at(entry, "alone"),
                                               .better = words_at(entry, "better"),
                                               .lesser = word_at(entry, "lesser")});
    if (entry.find("names") == nullptr) std::ranges::replace(gpu.names.emplace_back(gpu.name), '-', ' ');
    if (const Yaml* on = entry.find("on")) {
      for (const Yaml& stack : on->map()) gpu.usual_on[stack.key] = stack.scalar();
    }
    if (const Yaml* memories = entry.find("memories")) {
      for (const Yaml& size : memories->map()) gpu.memories[size.key] = words_at(*memories, size.key);
    }

    Part& part = catalogue.parts["gpu"].emplace_back(Part{gpu.name});
    const auto add = [&](std::string path, std::string value, std::string source = "") {
      if (!value.empty()) part.settings.push_back({std::move(path), std::move(value), entry.place, std::move(source)});
    };
    const std::int64_t pcie = entry.at("pcie").integer(3, 7);
    gpu.pcie_bytes_per_second = pcie3_bytes_per_second * (1 << (pcie - 3));
    add("board", gpu.board);
    add("host.model", gpu.model);
    add("host.flops", word_at(entry, "flops"), text("the FP32 peak, {}", recalled));
    add("constants.pcie_bandwidth", value_text(ValueKind::bandwidth, gpu.pcie_bytes_per_second, 6),
        text("16 lanes of PCIe {}, {}", pcie, recalled));
    if (const std::vector<std::string> links = words_at(entry, "links"); !links.empty()) {
      gpu.links = *to_number(links[0]);
      gpu.link_bytes_per_second = parse_bandwidth(links.at(1));
      add(gpu.sm == 0 ? "constants.xgmi_bandwidth" : "constants.nvlink_bandwidth",
          value_text(ValueKind::bandwidth, gpu.links * gpu.link_bytes_per_second, 6),
          text("{} links of {} per GPU, {}", links[0], links[1], recalled));
    }
    add("constants.nvlink_sharp", gpu.sm >= 90 ? "true" : "false", "NVSwitches reduce from Hopper on");
    add("pcie.c2c_bandwidth", word_at(entry, "c2c"), recalled);
    for (const char* path : {"pcie.p2p", "pcie.gpudirect"})
      add(path, gpu.geforce ? "false" : "", "as on GeForce cards");
    add("nccl.generation", generation_of(gpu.sm));
    add("nccl.sm", word_at(entry, "sm"));
    add("nccl.msccl", word_at(entry, "msccl"), "recalled as RCCL's default on this GPU");
  }

  static void add_costs(const Yaml& file, const Yaml& fitted, std::vector<Part>& parts) {
    for (const std::string& name : words_at(file, "parts")) {
      Part part{name, read_section_settings(file.at("fixed").at(name), "nccl")};
      if (const Yaml* older = file.find("before_hopper"); older != nullptr && older->find(name) != nullptr)
        part.before_hopper = read_section_settings(older->at(name), "nccl");
      const Yaml* values = fitted.find(name);
      for (const Yaml& cost : file.at("costs").map()) {
        const auto own = [&](const Yaml& all) -> const std::string& {
          return (all.kind == Yaml::Kind::list ? all.list().at(parts.size()) : all).scalar();
        };
        const std::string& start = own(cost.at("start"));
        const Yaml* value = values != nullptr ? values->find(cost.key) : nullptr;
        const std::vector<Yaml>& range = cost.at("range").list();
        part.settings.push_back({.path = "nccl." + cost.key,
                                 .value = value != nullptr ? value->scalar() : start,
                                 .place = cost.place,
                                 .source = value != nullptr ? text("fitted for {} over all public sites, from {}", name,
                                                                   word_at(cost, "source"))
                                                            : word_at(cost, "source"),
                                 .datasheet = start,
                                 .least = own(range.at(0)),
                                 .most = own(range.at(1))});
      }
      parts.push_back(std::move(part));
    }
  }

  static constexpr const char* recalled = "recalled from the maker's data sheet";
  Catalogue catalogue;
  std::vector<GpuModel> gpus;
  std::map<std::string, BoardModel> boards;
  SiteSpread spread;
};

const CatalogueContents& catalogue_contents() {
  static const CatalogueContents contents;
  return contents;
}

bool has_all_words(const std::string& printed, std::string_view words) {
  const std::vector<std::string_view> parts = split_blanks(words);
  return std::all_of(parts.begin(), parts.end(), [&](std::string_view part) {
    // An A40 is no A4000.
    const std::size_t at = printed.find(part);
    return at != std::string::npos && !(is_digit(part.back()) && is_digit(printed[at + part.size()]));
  });
}

}  // namespace

const Catalogue& builtin_catalogue() { return catalogue_contents().catalogue; }
const std::vector<GpuModel>& gpu_models() { return catalogue_contents().gpus; }
const BoardModel& board_named(const std::string& name) { return catalogue_contents().boards.at(lower(name)); }
const SiteSpread& site_spread() { return catalogue_contents().spread; }

const GpuModel* gpu_named(std::string_view printed) {
  if (printed.empty()) return nullptr;
  const std::string name = lower(printed);
  // ROCm calls any GPU that it doesn't know "AMD Radeon Graphics", and the L20X, L20Y and L20Z are no L20.
  for (const char* vague : {"radeon graphics", "l20x", "l20y", "l20z"}) {
    if (name.find(vague) != std::string::npos) return nullptr;
  }
  for (const GpuModel& gpu : gpu_models()) {
    if (std::any_of(gpu.names.begin(), gpu.names.end(), [&](auto& words) { return has_all_words(name, words); }))
      return &gpu;
  }
  return nullptr;
}

const GpuModel* find_gpu(std::string_view name) {
  for (const GpuModel& gpu : gpu_models()) {
    if (without_separators(gpu.name) == without_separators(name)) return &gpu;
  }
  return nullptr;
}

}  // namespace ringside
