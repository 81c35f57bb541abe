#include "analysis/check/guess.h"

#include <algorithm>

#include "analysis/check/facts.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/machine/load.h"
#include "machine/read_shape.h"

namespace ringside {
namespace {

struct GpuSystem {
  std::string_view gpu;  // words of its name, all of which must appear
  std::string_view machine;
  std::string_view inside;  // how the GPUs of a node are joined
  int most_gpus = 8;        // per node
  std::string_view link{};  // in place of the machine's NVLink
  bool pcie_only = false;
  bool keeps_nics = false;  // of the machine, though its link differs; servers of cards get a single slow one
};

// The first row that matches names the GPU; its later rows are less modest. PCIe rates are those of 16 lanes.
constexpr GpuSystem gpu_systems[] = {
    {"gb200", "gb200-nvl72", "NVLink across racks of 72", 4},
    {"gb300", "gb200-nvl72", "NVLink across racks of 72", 4},
    {"gh200", "gh200-quad", "direct NVLinks", 4},
    {"b200", "dgx-b200", "NVSwitch"},
    {"b300", "dgx-b200", "NVSwitch"},
    {"h800 pcie", "dgx-a100", "PCIe 5", 16, "63GB/s", true},
    {"h800", "dgx-h100", "NVSwitch", 8, "200GB/s", false, true},
    {"h20", "dgx-h100", "NVSwitch"},
    {"a800 pcie", "dgx-a100", "PCIe 4", 16, "31.5GB/s", true},
    {"a800 sxm", "dgx-a100", "NVSwitch", 8, "200GB/s", false, true},
    {"h100 pcie", "dgx-a100", "PCIe 5", 16, "63GB/s", true},
    {"h100 pcie", "dgx-a100", "an NVLink bridge", 2, "300GB/s"},
    {"h100 nvl", "dgx-a100", "PCIe 5", 16, "63GB/s", true},
    {"h100 nvl", "dgx-a100", "an NVLink bridge", 2, "300GB/s"},
    {"h200 nvl", "dgx-a100", "PCIe 5", 16, "63GB/s", true},
    {"h200 nvl", "dgx-a100", "an NVLink bridge", 4, "450GB/s"},
    {"h100", "dgx-h100", "NVSwitch"},
    {"h200", "dgx-h100", "NVSwitch"},
    {"a100 pcie", "dgx-a100", "PCIe 4", 16, "31.5GB/s", true},
    {"a100 pcie", "dgx-a100", "an NVLink bridge", 2, "300GB/s"},
    {"a100", "a100-quad", "direct NVLinks", 4},
    {"a100", "dgx-a100", "NVSwitch", 16},
    {"l40", "dgx-a100", "PCIe 4", 16, "31.5GB/s", true},
    {"a40", "dgx-a100", "PCIe 4", 16, "31.5GB/s", true},
    {"v100 pcie", "dgx-a100", "PCIe 3", 16, "15.75GB/s", true},
    {"v100 sxm2", "v100-quad", "direct NVLinks", 4},
    {"v100 sxm2", "dgx-a100", "six NVLinks each", 8, "150GB/s"},
    {"v100 sxm3", "dgx-a100", "NVSwitch", 16, "150GB/s"},
    {"mi300x", "mi300x", "a full xGMI mesh"},
    {"mi325x", "mi300x", "a full xGMI mesh"},
    {"mi350x", "mi300x", "a full xGMI mesh"},
    {"mi355x", "mi300x", "a full xGMI mesh"},
};

bool names_gpu(const std::string& name, std::string_view words) {
  const std::vector<std::string_view> parts = split_blanks(words);
  return std::all_of(parts.begin(), parts.end(), [&](std::string_view part) {
    // An A40 is no A4000.
    const std::size_t at = lower(name).find(part);
    return at != std::string::npos && !(is_digit(part.back()) && is_digit((name + " ")[at + part.size()]));
  });
}

void set_in_guess(Guess& guess, const std::string& key, const std::string& value) {
  const std::string before = guess.spec.find(path_of(guess.spec, key))->value;
  if (before == value) return;
  apply(guess.spec, {key, value});
  const std::string earlier = text(" --set {}={}", key, before);
  if (const std::size_t at = guess.options.find(earlier); at != std::string::npos)
    guess.options.erase(at, earlier.size());
  guess.options += text(" --set {}={}", key, value);
}

/// Gives the source of the number.
std::string_view guess_nic_count(const Run& run, Guess& guess) {
  const Fact* list = fullest_nic_list(run);
  const FactList used = facts_about(run.facts, Topic::nic_used);
  const int gpus = read_shape(guess.spec).hosts_per_node;
  // A plugin lists no devices, so those in use stand in, provided that every GPU took part.
  if (list == nullptr && (used.empty() || ranks_per_node(run) != gpus)) return "assumed";
  int nics = std::min(gpus, static_cast<int>(list != nullptr ? compute_ports(*list).size() : values_of(used).size()));
  while (gpus % nics != 0) nics += list != nullptr ? -1 : 1;
  set_in_guess(guess, "nics", std::to_string(nics));
  guess.evidence.push_back(list != nullptr ? list->place : used.front()->place);
  return "from the log";
}

std::string_view guess_nic_rate(const Run& run, const GpuSystem& system, Guess& guess) {
  const Fact* fastest = nullptr;
  for (const Fact* speed : facts_about(run.facts, Topic::nic_speed)) {
    const bool merged = mentions(speed->subject, "+");
    if (!merged && gigabits_of(*speed) > (fastest != nullptr ? gigabits_of(*fastest) : 0)) fastest = speed;
  }
  if (fastest != nullptr) {
    set_in_guess(guess, "nic_bandwidth", text("{:g}Gb/s", gigabits_of(*fastest)));
    guess.evidence.push_back(fastest->place);
    return "from the log";
  }
  const std::string provider = value_of(run.facts, Topic::provider);
  if (provider == "cxi") {
    set_in_guess(guess, "nic_bandwidth", "200Gb/s");
    return "as on Slingshot 11";
  }
  if (provider == "efa" && (system.gpu.starts_with("a100") || system.gpu.starts_with("v100"))) {
    set_in_guess(guess, "nic_bandwidth", "100Gb/s");
    return "as on EFA";
  }
  return "assumed";
}

void guess_nics(const Run& run, const GpuSystem& system, Guess& guess) {
  if (!system.link.empty() && !system.keeps_nics) {
    set_in_guess(guess, "nics", "1");
    set_in_guess(guess, "nic_bandwidth", "100Gb/s");
  }
  const std::string_view count_source = guess_nic_count(run, guess);
  const std::string_view rate_source = guess_nic_rate(run, system, guess);
  guess.nics_assumed = count_source == "assumed" || rate_source == "assumed";
  const std::int64_t nics = to_integer(guess.spec.find("constants.nics")->value).value_or(0);
  guess.assumptions.push_back(text("{} per node ({})", counted(nics, "NIC"), count_source));
  guess.assumptions.push_back(text("{} per NIC ({})", guess.spec.find("constants.nic_bandwidth")->value, rate_source));
  guess.assumptions.emplace_back("a fabric that doesn't block (assumed)");
}

Guess guess_system(const Run& run, const GpuSystem& system, const Fact& gpu) {
  Guess guess{.spec = load_machine_spec(std::string(system.machine)),
              .options = text("--machine {}", system.machine),
              .assumptions = {gpu.value + " (from the log)", text("GPUs joined by {} (assumed)", system.inside)},
              .evidence = {gpu.place},
              .pcie_only = system.pcie_only};
  const int gpus = ranks_per_node(run).value_or(0);
  if (gpus > read_shape(guess.spec).hosts_per_node || (gpus > 1 && !system.link.empty() && !system.keeps_nics))
    set_in_guess(guess, "gpus", std::to_string(gpus));
  if (!system.link.empty()) set_in_guess(guess, "nvlink_bandwidth", std::string(system.link));
  if (node_count(run) != 1) guess_nics(run, system, guess);
  return guess;
}

}  // namespace

std::vector<Guess> guess_machines(const Run& run) {
  const FactList gpus = facts_about(run.facts, Topic::gpu);
  if (gpus.empty()) return {};
  const int per_node = ranks_per_node(run).value_or(1);
  const bool shows_nvlink = !facts_mentioning(run, Topic::graph, "NVL/").empty();
  std::string_view name;
  std::vector<Guess> guesses;
  for (const GpuSystem& system : gpu_systems) {
    if (name.empty() && names_gpu(gpus.front()->value, system.gpu)) name = system.gpu;
    if (system.gpu == name && per_node <= system.most_gpus) guesses.push_back(guess_system(run, system, *gpus.front()));
  }
  if (shows_nvlink && guesses.size() > 1 && guesses.front().pcie_only) guesses.erase(guesses.begin());
  return guesses;
}

bool has_nvlink(const Run& run) {
  const std::string gpu = value_of(run.facts, Topic::gpu);
  for (const GpuSystem& system : gpu_systems) {
    if (names_gpu(gpu, system.gpu)) return !system.pcie_only;
  }
  return mentions(gpu, "sxm");
}

}  // namespace ringside
