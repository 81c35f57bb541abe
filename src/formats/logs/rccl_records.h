#pragma once

#include "formats/logs/log_file.h"

namespace ringside {

/// Adds one record of rccl-tests' JSON or CSV, which is one placement of one size. It joins the last run if that is
/// like `run`, and an in-place record joins the row before it.
void add_rccl_record(Run run, Row row, bool in_place, LogFile& file);

}  // namespace ringside
