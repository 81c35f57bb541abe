#pragma once

#include <string>
#include <vector>

namespace ringside {

/// A value on the command line.
struct GivenWord {
  std::string option;  // "--output", or "LOG" for a positional argument
  std::string word;
};

/// Before any work, refuses an output that can't be written, that is given twice, or that would replace an input or the
/// record of a run.
void check_outputs(const std::vector<GivenWord>& words);

}  // namespace ringside
