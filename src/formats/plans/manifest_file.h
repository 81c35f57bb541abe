#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hardware/spec.h"
#include "records/manifest.h"

namespace ringside {

std::string manifest_text(const Manifest& manifest);
/// `folder` is where the text came from. Throws an InputError for a damaged manifest, or one of a later format.
Manifest parse_manifest(const std::string& source, const std::string& folder);
Manifest read_manifest(const std::string& folder);
/// For a run folder in an archive, whose copy of the plan can't be opened by its path.
void take_secrets_from(const std::string& plan_text, Manifest& manifest);

/// Those of --set. Without a machine, as only a plan in stages can be, they correct the guess.
std::vector<Override> settings_of(const Manifest& manifest);
void apply_machine_settings(const Manifest& manifest, MachineSpec& spec);
/// The machine that the run was given, with its settings.
std::optional<MachineSpec> machine_of(const Manifest& manifest);

/// Whether a folder holds the manifest of a run.
bool is_run_folder(const std::string& folder);

}  // namespace ringside
