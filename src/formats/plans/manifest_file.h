#pragma once

#include <string>

#include "core/manifest.h"

namespace ringside {

std::string manifest_text(const Manifest& manifest);
/// `folder` is where the text came from. Throws an InputError for a damaged manifest, or one of a later format.
Manifest parse_manifest(const std::string& source, const std::string& folder);
Manifest read_manifest(const std::string& folder);

/// Whether a folder holds the manifest of a run.
bool is_run_folder(const std::string& folder);

}  // namespace ringside
