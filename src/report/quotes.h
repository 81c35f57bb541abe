#pragma once

#include <string>
#include <vector>

#include "report/document.h"

namespace ringside {

/// Fills in the lines that the document's findings cite. JSON that is read back may cite any file on this machine,
/// and a report gets forwarded, so only files within `inputs` are quoted.
Document with_log_lines(Document document, const std::vector<std::string>& inputs);

/// "a.log:3: its words" for each of the finding's first places that has a line in the document.
std::vector<std::string> quoted_lines(const Document& document, const Finding& finding);

}  // namespace ringside
