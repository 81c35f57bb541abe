#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/error.h"

namespace ringside {

/// The regular file of this name, or the archive of which it names a member. Empty if there is none, as for a pipe.
std::string file_on_disk(const std::string& name);

/// Reads the logs again, and gives the lines at these places, by "FILE:LINE". They are shortened, and hold no secrets.
/// A line that can't be read, or can't be shown safely, is left out.
std::map<std::string, std::string> read_log_lines(const std::vector<Place>& places);

}  // namespace ringside
