#pragma once

#include <optional>

#include "analysis/fit/cases.h"
#include "analysis/fit/least_squares.h"
#include "analysis/fit/parameters.h"
#include "core/finding.h"

namespace ringside {

/// The time of a line of NCCL's debug log, if logging every call explains much of what a fit has left over: these
/// `residuals`, one for each point of the cases.
std::optional<FitParameter> find_call_logging(const MachineSpec& spec, const ParameterChoice& choice,
                                              const FitCases& cases, const Numbers& residuals);

Finding call_logging_finding(const FitParameter& parameter, double seconds);

}  // namespace ringside
