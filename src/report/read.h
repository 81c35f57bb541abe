#pragma once

#include "formats/logs/logs.h"
#include "report/report.h"

namespace ringside {

/// What `read` prints. The readers' notes are always in the JSON, and in the document if `with_notes`.
Report read_report(const Logs& logs, bool with_notes);

}  // namespace ringside
