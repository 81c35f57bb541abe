#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commands/context.h"
#include "formats/input/input_file.h"
#include "report/machine_report.h"

namespace ringside::commands {

struct MachineRequest {
  InputFile file;                   // a built-in machine, a YAML file or a SimGrid platform; nameless for none
  std::vector<Override> overrides;  // values, the size and faults, in the order in which they apply
  std::shared_ptr<const DescribedMachine> loaded;  // what load() gave for the above, to be used as it is
};

/// A key of the machine, "machine" itself, or one of the command's own, and the values that it takes in turn.
struct Sweep {
  std::string key;
  std::vector<std::string> values;
};

struct SweepPoint {
  MachineRequest machine;
  std::map<std::string, std::string> labels;  // the swept values, by their keys as given
  bool is_first = false;                      // warnings that all points share come from this one
};

/// So that `ranks-per-node` may be spelt like the option.
std::string machine_key(std::string key);
bool overrides_key(const MachineRequest& request, std::string_view key);

/// Sets a key of the machine, or replaces the machine if the key is "machine".
void change_machine(MachineRequest& request, const std::string& key, const std::string& value);

/// The command `machines`, without a machine and with one.
std::vector<DescribedMachine> builtin_machines();
DescribedMachine describe(const MachineRequest& request);
/// Refuses a SimGrid platform.
std::string machine_yaml(const DescribedMachine& described);

std::shared_ptr<const DescribedMachine> load(const MachineRequest& request);
/// Unless the request fixes the nodes, the machine grows or shrinks to the fewest that hold these ranks.
std::shared_ptr<const DescribedMachine> load_for_ranks(const MachineRequest& request, int ranks);
/// For commands that size the machine to each run themselves. Nothing if the request names no machine.
std::optional<MachineSpec> load_spec(const MachineRequest& request);

void warn_about_machine(const DescribedMachine& described, const Context& context);

/// Every combination of the swept values, the last sweep varying fastest. `own_keys` only become labels.
std::vector<SweepPoint> sweep_points(const MachineRequest& machine, const std::vector<Sweep>& sweeps,
                                     const std::vector<std::string>& own_keys = {});

/// Calls `work` with the index of each point. Gives the message of each point's InputError, or an empty one if it ran.
/// If no point ran, it throws the first error.
std::vector<std::string> run_points(const std::vector<SweepPoint>& points, bool in_parallel,
                                    const std::function<void(std::size_t)>& work);

}  // namespace ringside::commands
