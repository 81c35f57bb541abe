#pragma once

#include "report/report.h"
#include "simulate/replay/replay.h"

namespace ringside {

Report replay_report(const ReplayResult& result);

Document replay_document(const ReplayResult& result);

}  // namespace ringside
