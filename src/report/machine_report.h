#pragma once

#include <vector>

#include "hardware/machine.h"
#include "hardware/spec.h"
#include "report/report.h"

namespace ringside {

/// A machine beside the description that it was built from, which is empty for a SimGrid platform.
struct DescribedMachine {
  MachineSpec spec;
  Machine machine;
};

/// One line for each.
Report machine_list_report(const std::vector<DescribedMachine>& machines);
/// Its levels, its links, and every value that --set can change.
Report machine_report(const DescribedMachine& described);

}  // namespace ringside
