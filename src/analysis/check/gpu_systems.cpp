#include "analysis/check/gpu_systems.h"

#include <algorithm>
#include <string>

#include "analysis/check/facts.h"
#include "core/text.h"

namespace ringside {
namespace {

using Grade = GpuSystem::Grade;

/// PCIe rates are those of 16 lanes.
constexpr GpuSystem cards_on_pcie(std::string_view gpu, int generation) {
  const std::string_view inside = generation == 3 ? "PCIe 3" : generation == 4 ? "PCIe 4" : "PCIe 5";
  const std::string_view link = generation == 3 ? "15.75GB/s" : generation == 4 ? "31.5GB/s" : "63GB/s";
  return {gpu, "dgx-a100", inside, 16, Grade::usual, link, "100Gb/s", true, true};
}

constexpr GpuSystem cards_on_nvlink(std::string_view gpu, std::string_view inside, int most_gpus, Grade grade,
                                    std::string_view link) {
  return {gpu, "dgx-a100", inside, most_gpus, grade, link, "100Gb/s", false, true};
}

constexpr GpuSystem nvl72_rack(std::string_view gpu, std::string_view nic) {
  return {.gpu = gpu,
          .machine = "gb200-nvl72",
          .inside = "NVLink across racks of 72",
          .most_gpus = 4,
          .nic = nic,
          .rack_nvlink = true};
}

// The first row that matches names the GPU. Link and NIC rates are the makers'.
constexpr GpuSystem gpu_systems[] = {
    nvl72_rack("gb200", ""),
    nvl72_rack("gb300", "800Gb/s"),
    {"gh200", "gh200-quad", "direct NVLinks", 4},
    {"b200", "dgx-b200", "NVSwitch"},
    {"b300", "dgx-b200", "NVSwitch", 8, Grade::usual, "", "800Gb/s"},
    cards_on_pcie("h800 pcie", 5),
    {"h800", "dgx-h100", "NVSwitch", 8, Grade::usual, "200GB/s"},
    {"h20", "dgx-h100", "NVSwitch"},
    {"a800 sxm", "dgx-a100", "NVSwitch", 8, Grade::usual, "200GB/s"},
    cards_on_pcie("a800", 4),
    cards_on_pcie("h100 pcie", 5),
    cards_on_nvlink("h100 pcie", "an NVLink bridge", 2, Grade::better, "300GB/s"),
    cards_on_pcie("h100 nvl", 5),
    cards_on_nvlink("h100 nvl", "an NVLink bridge", 2, Grade::better, "300GB/s"),
    cards_on_pcie("h200 nvl", 5),
    cards_on_nvlink("h200 nvl", "an NVLink bridge", 4, Grade::better, "450GB/s"),
    {"h100", "dgx-h100", "NVSwitch"},
    {"h100", "gh200-quad", "direct NVLinks on a board of four", 4, Grade::lesser},
    {"h200", "dgx-h100", "NVSwitch"},
    {"h200", "gh200-quad", "direct NVLinks on a board of four", 4, Grade::lesser},
    cards_on_pcie("a100 pcie", 4),
    cards_on_nvlink("a100 pcie", "an NVLink bridge", 2, Grade::better, "300GB/s"),
    {"a100", "dgx-a100", "NVSwitch", 16},
    {"a100", "a100-quad", "direct NVLinks on a board of four", 4, Grade::lesser},
    cards_on_pcie("v100 pcie", 3),
    {"v100 sxm2", "v100-quad", "direct NVLinks", 4},
    cards_on_nvlink("v100 sxm2", "six NVLinks each", 8, Grade::better, "150GB/s"),
    cards_on_nvlink("v100 sxm3", "NVSwitch", 16, Grade::usual, "150GB/s"),
    {"mi300x", "mi300x", "a full xGMI mesh"},
    {"mi325x", "mi300x", "a full xGMI mesh"},
    {"mi350x", "mi300x", "a full xGMI mesh", 8, Grade::usual, "76.8GB/s"},
    {"mi355x", "mi300x", "a full xGMI mesh", 8, Grade::usual, "76.8GB/s"},
    cards_on_pcie("l40", 4),
    cards_on_pcie("l20", 4),
    cards_on_pcie("l4", 4),
    cards_on_pcie("a40", 4),
    cards_on_pcie("a30", 4),
    cards_on_pcie("a10", 4),
    cards_on_pcie("t4", 3),
    cards_on_pcie("rtx pro", 5),
    cards_on_pcie("rtx 6000d", 5),
    cards_on_pcie("rtx ada", 4),
    cards_on_pcie("rtx a6000", 4),
    cards_on_pcie("rtx a5000", 4),
    cards_on_pcie("rtx 5090", 5),
    cards_on_pcie("rtx 5080", 5),
    cards_on_pcie("rtx 4090", 4),
    cards_on_pcie("rtx 4080", 4),
    cards_on_pcie("rtx 3090", 4),
    cards_on_pcie("rtx 3080", 4),
};

bool names_gpu(const std::string& name, std::string_view words) {
  const std::vector<std::string_view> parts = split_blanks(words);
  return std::all_of(parts.begin(), parts.end(), [&](std::string_view part) {
    // An A40 is no A4000.
    const std::size_t at = lower(name).find(part);
    return at != std::string::npos && !(is_digit(part.back()) && is_digit((name + " ")[at + part.size()]));
  });
}

}  // namespace

std::vector<GpuSystem> systems_with(std::string_view gpu) {
  std::vector<GpuSystem> systems;
  for (const GpuSystem& system : gpu_systems) {
    if (systems.empty() ? names_gpu(std::string(gpu), system.gpu) : system.gpu == systems.front().gpu)
      systems.push_back(system);
  }
  return systems;
}

bool has_nvlink(std::string_view gpu) {
  const std::vector<GpuSystem> systems = systems_with(gpu);
  return systems.empty() ? mentions(gpu, "sxm") : !systems.front().pcie_only;
}

bool has_rack_nvlink(std::string_view gpu) {
  const std::vector<GpuSystem> systems = systems_with(gpu);
  return !systems.empty() && systems.front().rack_nvlink;
}

bool has_grace_cpu(std::string_view gpu) { return mentions(gpu, "GH200") || has_rack_nvlink(gpu); }

bool is_amd_gpu(std::string_view gpu) {
  return mentions(gpu, "AMD") || mentions(gpu, "Radeon") || mentions(gpu, "Instinct");
}

bool offers_gpudirect(std::string_view gpu) {
  return !mentions(gpu, "GeForce") && !mentions(gpu, "TITAN") && !mentions(gpu, "GB10");
}

}  // namespace ringside
