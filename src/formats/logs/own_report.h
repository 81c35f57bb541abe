#pragma once

#include <string>
#include <vector>

namespace ringside {

/// Whether a file's first lines are those of something that Ringside wrote: a report in any format, a timeline or a
/// saved machine.
bool is_own_report(const std::vector<std::string>& head);

}  // namespace ringside
