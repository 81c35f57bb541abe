#pragma once

#include <memory>
#include <string>

#include "formats/input/input.h"
#include "formats/logs/logs.h"

namespace ringside {

/// These throw an InputError if they find no log at all. Otherwise what can't be read is in the result: a dead run for
/// a file that is named like the logs, and a note for any other.
Logs read_log_folder(const std::string& folder, const LogOptions& options);
Logs read_log_archive(std::unique_ptr<Input> archive, const LogOptions& options);

/// Without hidden ones. A run folder inside it counts as one.
std::vector<std::string> files_in_log_folder(const std::string& folder);

}  // namespace ringside
