#pragma once

#include <string>

#include "formats/yaml.h"
#include "hardware/spec.h"

namespace ringside {

/// The version of machine files that this release writes, and the highest that it reads.
constexpr int machine_file_format = 1;

/// Checks the keys and the layout. Values are checked when the machine is built.
MachineSpec read_machine_spec(const Yaml& document);

/// A machine file that reads back as `spec`.
std::string machine_file_text(const MachineSpec& spec);

}  // namespace ringside
