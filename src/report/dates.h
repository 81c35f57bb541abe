#pragma once

#include <set>
#include <string>

namespace ringside {

/// When the file, or the archive that holds it, was last written: "2026-07-10T15:27:27Z". Empty for standard input.
std::string modification_date(const std::string& file);

/// "2026-07-10 15:27 to 16:02 UTC", from dates in that form. Empty if there are none.
std::string span_in_words(const std::set<std::string>& dates);

}  // namespace ringside
