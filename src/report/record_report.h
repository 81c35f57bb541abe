#pragma once

#include <string>

#include "formats/trace/recording.h"
#include "report/report.h"

namespace ringside {

Report record_report(const Recording& recording, const std::string& trace);
Report convert_report(const std::string& trace, int ranks);

}  // namespace ringside
