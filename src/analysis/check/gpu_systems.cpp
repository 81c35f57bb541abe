#include "analysis/check/gpu_systems.h"

#include "analysis/check/facts.h"
#include "formats/machine/catalogue.h"
#include "formats/machine/load.h"

namespace ringside {

GpuSystem system_of(const std::string& gpu, const std::string& machine, GpuSystem::Grade grade) {
  const std::string board = load_machine_spec(machine).find("board")->value;
  return {.gpu = gpu,
          .machine = machine,
          .grade = grade,
          .inside = board_named(board).inside,
          .most_gpus = board_named(board).most_gpus,
          .pcie_only = board == "pcie",
          .any_nics = machine.starts_with("pcie-") || machine == "dgx-1",
          .rack_nvlink = board == "rack"};
}

std::vector<GpuSystem> systems_with(std::string_view gpu, const std::string& stack, bool one_per_node) {
  using enum GpuSystem::Grade;
  const GpuModel* model = gpu_named(gpu);
  if (model == nullptr) return {};
  std::vector<GpuSystem> systems;
  if (model->usual_on.contains(stack)) systems.push_back(system_of(model->name, model->usual_on.at(stack), usual));
  systems.push_back(system_of(model->name, one_per_node && !model->alone.empty() ? model->alone : model->usual, usual));
  for (const std::string& machine : model->better) systems.push_back(system_of(model->name, machine, better));
  if (!model->lesser.empty()) systems.push_back(system_of(model->name, model->lesser, lesser));
  return systems;
}

bool are_akin(std::string_view gpu, std::string_view other) {
  const GpuModel* one = gpu_named(gpu);
  const GpuModel* two = gpu_named(other);
  return one != nullptr && two != nullptr && one->sm / 10 == two->sm / 10 && one->board == two->board &&
         one->board != "pcie";
}

bool has_nvlink(std::string_view gpu) {
  const GpuModel* model = gpu_named(gpu);
  return model == nullptr ? mentions(gpu, "sxm") : model->board != "pcie";
}

bool has_rack_nvlink(std::string_view gpu) {
  const GpuModel* model = gpu_named(gpu);
  return model != nullptr && model->board == "rack";
}

bool has_grace_cpu(std::string_view gpu) {
  const GpuModel* model = gpu_named(gpu);
  return model != nullptr && model->grace;
}

bool is_amd_gpu(std::string_view gpu) {
  const GpuModel* model = gpu_named(gpu);
  return model != nullptr ? model->sm == 0 : mentions(gpu, "AMD") || mentions(gpu, "Instinct");
}

bool offers_gpudirect(std::string_view gpu) {
  return !mentions(gpu, "GeForce") && !mentions(gpu, "TITAN") && !mentions(gpu, "GB10");
}

}  // namespace ringside
