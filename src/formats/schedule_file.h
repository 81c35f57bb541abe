#pragma once

#include <string>

#include "formats/input/input_file.h"
#include "schedules/listed_schedule.h"

namespace ringside {

/// Reads the format of docs/schedules.md, and checks the schedule on symbolic data. Throws an InputError for a fault in
/// either.
ListedSchedule read_schedule_file(const InputFile& file);

void write_schedule_file(const std::string& path, const ListedSchedule& listed);

}  // namespace ringside
