#pragma once

#include "analysis/evidence.h"
#include "core/finding.h"

namespace ringside {

/// The lines that show that the job died, the most telling first. None if it didn't.
FactList fatal_lines_of(const Run& run);

/// Explains the run's warnings and errors: what ended the job first, and its victims last. `died` is whether it did.
void explain_failures(const Evidence& evidence, bool died, Findings& findings);

}  // namespace ringside
