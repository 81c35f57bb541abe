#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "formats/logs/logs.h"

namespace ringside {

/// The options of every command that reads logs: --collective, --ranks, --nodes, --column and --where.
struct LogArguments {
  std::optional<std::string> collective;
  std::optional<int> ranks;
  std::optional<int> nodes;
  std::vector<std::string> columns;
  std::vector<std::string> where;

  /// `arguments`, followed by these options.
  std::vector<Argument> after(std::vector<Argument> arguments);
  LogOptions options() const;
};

/// Prints the readers' notes on standard error, for a command whose result has no findings.
void warn_about(const Logs& logs);

}  // namespace ringside
