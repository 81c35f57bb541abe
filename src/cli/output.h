#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "report/report.h"

namespace ringside {

/// The --format and -o options, which every command that has a result shares.
struct Output {
  std::optional<std::string> format_name;
  std::string path = "-";

  /// `arguments`, followed by the two options.
  std::vector<Argument> after(std::vector<Argument> arguments);
  /// Without --format, the file's extension decides. Call it before long work, to refuse a bad name early.
  Format format() const;
  void write(const Report& report) const;
};

/// Prints a warning on standard error.
void warn(std::string_view message);

}  // namespace ringside
