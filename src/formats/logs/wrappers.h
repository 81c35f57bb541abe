#pragma once

#include <array>
#include <string>
#include <string_view>

namespace ringside {

/// Takes lines out of what container runtimes and trackers wrap them in: Docker's JSON records, CRI's
/// "TIME stdout F ", Jira's {noformat} and {code}, Markdown's fences and HTML's <pre>.
class Unwrapper {
 public:
  /// False for a piece of a line whose end is still to come. The result is valid until the next call.
  bool unwrap(std::string_view& line);
  /// At the end of the file, gives the lines that never ended, one for each call.
  bool flush(std::string_view& line);

 private:
  /// Runtimes cut a long line, or one that is printed slowly, into several records.
  bool join(std::string_view piece, bool is_stderr, bool ends_line, std::string_view& line);

  std::array<std::string, 2> unended_;  // of standard output and standard error
  std::string whole_;
};

}  // namespace ringside
