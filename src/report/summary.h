#pragma once

#include <string>
#include <vector>

#include "analysis/setup.h"
#include "report/document.h"

namespace ringside {

/// The first screen of a report with a verdict. The caller adds its facts.
Summary summary_of(Verdict verdict, const Findings& findings);
/// The date, the hardware and the software.
void add_setup(Summary& summary, const RunSetup& setup);
/// Unless the value is empty.
void add_fact(Summary& summary, const std::string& name, const std::string& value);

/// "rank 3, gpu01", or that no host is shown to be at fault. Empty unless the verdict is bad.
std::string culprits_of(const Summary& summary);
/// The steps of the main findings, each once, with a cause's before those of what it caused.
std::vector<std::string> next_steps_of(const Summary& summary);
/// "Likely cause", "What happened".
std::string role_in_words(const Finding& finding, Verdict verdict);

}  // namespace ringside
