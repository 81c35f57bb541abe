#pragma once

#include <string>

#include "analysis/fit/fit.h"
#include "report/report.h"

namespace ringside {

/// `saved` is the file that the machine was written to, if any.
Report fit_report(const Fit& fit, const std::string& saved);

}  // namespace ringside
