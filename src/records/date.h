#pragma once

#include <string>

#include "records/run.h"

namespace ringside {

/// The subject of the Topic::note that says when a run began: "2026-07-10T15:27:27Z", without the Z if the zone is
/// unknown.
constexpr const char* date_note = "date";

/// Empty if nothing records it.
inline std::string date_of(const Run& run) { return value_of(run.facts, Topic::note, date_note); }

}  // namespace ringside
