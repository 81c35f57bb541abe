#pragma once

#include <optional>
#include <string>
#include <vector>

#include "records/case.h"

namespace ringside {

/// The command, changed so that its ranks load the recorder of their MPI and write their journals into a folder.
/// `mpi` is "openmpi" or "mpich"; without it, the launcher or else the program tells.
CommandLine with_recorder(const std::vector<std::string>& command, const std::optional<std::string>& mpi,
                          const std::string& journal_folder);

}  // namespace ringside
