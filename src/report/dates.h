#pragma once

#include <set>
#include <string>

#include "records/run.h"

namespace ringside {

/// The first time that a log states, as in "2026-07-10T15:27:27". Empty if it states none, or can't be read again.
std::string logged_date(const std::string& file);
/// The run's own, or else its log's.
std::string recorded_date(const Run& run);

/// When the file, or the archive that holds it, was last written: "2026-07-10T15:27:27Z". Empty for standard input.
std::string modification_date(const std::string& file);

/// "2026-07-10 15:27 to 16:02 UTC", from dates in that form. Empty if there are none.
std::string span_in_words(const std::set<std::string>& dates);

}  // namespace ringside
