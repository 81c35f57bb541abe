#pragma once

#include <optional>
#include <string_view>

namespace ringside {

// Which lines show that a job died. What they mean is for analysis/failures to say.

struct FatalLine {
  std::string_view message;
  std::string_view host;    // empty unless the line names the one on which it happened
  std::optional<int> rank;  // likewise
};

/// From a launcher, a scheduler, a shell, the loader, MPI, UCX or a framework. `words` is `printed` without prefixes.
std::optional<FatalLine> fatal_line_in(std::string_view printed, std::string_view words);
/// Whether the line is the last of a Python traceback. Those of PyTorch's distributed errors are known without one.
bool is_exception(std::string_view line, bool after_traceback);
/// Whether one of Open MPI's paragraphs, joined into a line, tells of the job's end.
bool is_fatal_help(std::string_view block);
/// The message of a libfabric warning about a transfer or about memory. Its many others are about optional features.
std::string_view library_warning_in(std::string_view line);
/// The N of PyTorch's prefix "[rankN]:", which is the global rank.
std::optional<int> torch_rank_in(std::string_view printed);

}  // namespace ringside
