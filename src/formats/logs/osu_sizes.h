#pragma once

namespace ringside {

/// The subject of a note on an OSU run: the largest size that its command line asks for, in bytes, or "default".
constexpr const char* asked_size_note = "largest size";
/// Its value for a run whose launcher saw it end.
constexpr const char* run_to_its_end = "reached";

}  // namespace ringside
