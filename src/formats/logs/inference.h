#pragma once

#include <optional>

#include "formats/logs/nccl_rows.h"

namespace ringside {

/// Settles the collective of an nccl-tests table that doesn't name it, and notes how. `announced` is the program on a
/// command line or banner above the table. That, --collective and the file's name count only where the cells agree.
void infer_collective(Run& run, const TableClues& clues, std::optional<Collective> announced, LogFile& file);

/// The ranks that the counts or the ratio of busbw to algbw give, if they leave one possibility.
std::optional<int> ranks_from_numbers(const Run& run, const TableClues& clues);

}  // namespace ringside
