#pragma once

#include <string>

#include "formats/yaml.h"
#include "hardware/spec.h"

namespace ringside {

/// The highest version of machine files that this release reads. Format 2 adds the catalogue's parts and PCIe.
constexpr int machine_file_format = 2;

/// Checks the keys and the layout. Values are checked when the machine is built.
MachineSpec read_machine_spec(const Yaml& document);

/// The values of a document, or of one section, that need not make a whole machine.
std::vector<Setting> read_settings(const Yaml& document);
std::vector<Setting> read_section_settings(const Yaml& node, const std::string& section);

/// A machine file that reads back as `spec`. What the catalogue gives is left out.
std::string machine_file_text(const MachineSpec& spec);

}  // namespace ringside
