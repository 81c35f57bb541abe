#pragma once

#include <string>

#include "analysis/tune/tuning.h"
#include "report/report.h"

namespace ringside {

/// The paths that were written; empty for a file that wasn't asked for.
struct TuningFiles {
  std::string plan;
  std::string environment;
  std::string tuner;
  std::string run_options;  // that `run` needs beside the plan: " --set nics=4"
};

Report tune_report(const Tuning& tuning, const TuningFiles& files);
Document tune_document(const Tuning& tuning, const TuningFiles& files);

/// "kept" for the one that the variables set, and otherwise "valid", "rejected", "unfinished" or "left-out".
std::string_view setting_state(const Tuning& tuning, std::size_t setting);

}  // namespace ringside
