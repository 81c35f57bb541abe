#include <memory>

#include "cli/machine_options.h"
#include "cli/output.h"
#include "formats/machine/load.h"
#include "formats/machine/machine_file.h"
#include "formats/output_file.h"
#include "report/machine_report.h"

namespace ringside {
namespace {

struct MachinesArguments {
  std::string name;
  MachineOptions machine;
  std::optional<std::string> save;
  Output output;
};

DescribedMachine describe_machine(const MachineVariant& variant) {
  if (is_simgrid_platform(variant.name)) return {{}, variant.build()};
  MachineSpec spec = load_machine_spec(variant.name, variant.overrides);
  Machine machine = build_machine(spec);
  return {std::move(spec), std::move(machine)};
}

int run_machines(const MachinesArguments& arguments) {
  MachineVariant variant = arguments.machine.variant();
  if (!arguments.name.empty()) variant.name = arguments.name;
  if (variant.name.empty()) {
    if (arguments.save || !variant.overrides.empty())
      throw InputError("name the machine: ringside machines M [OPTIONS]");
    std::vector<DescribedMachine> machines;
    for (const std::string& name : builtin_machine_names()) machines.push_back(describe_machine({name}));
    arguments.output.write(machine_list_report(machines));
    return 0;
  }
  const DescribedMachine described = describe_machine(variant);
  if (arguments.save) {
    if (described.spec.settings.empty()) throw InputError({variant.name}, "a SimGrid platform can't be saved as YAML");
    write_file(*arguments.save, machine_file_text(described.spec));
    if (*arguments.save == "-") return 0;
  }
  arguments.output.write(machine_report(described));
  return 0;
}

}  // namespace

Command machines_command() {
  const auto arguments = std::make_shared<MachinesArguments>();
  return {"machines", "List the built-in machines, or describe one",
          "ringside machines dgx-h100 --nodes 64 --set nics=4 --save mine.yaml",
          arguments->output.after(arguments->machine.after(
              {{"M", &arguments->name, "", "A built-in machine, a YAML file or a SimGrid XML file"},
               {"--save", &arguments->save, "FILE", "Write the machine, with any changes, as a YAML file"}},
              {.required = false, .sweep = false})),
          [arguments] { return run_machines(*arguments); }};
}

}  // namespace ringside
