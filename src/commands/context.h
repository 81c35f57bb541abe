#pragma once

#include <functional>
#include <stop_token>
#include <string_view>

#include "core/progress.h"

namespace ringside::commands {

/// How a command's caller follows it and stops it. Commands print nothing themselves.
struct Context {
  /// Takes the fraction that is done, which never falls. It is called from any thread, but from one at a time.
  std::function<void(double)> progress = [](double) {};
  /// A doubt about the input, where the result has no place for it.
  std::function<void(std::string_view)> warn = [](std::string_view) {};
  /// A line about a launch, such as a case that has ended.
  std::function<void(std::string_view)> log = [](std::string_view) {};
  /// Once a stop is requested, the command throws Cancelled.
  std::stop_token stop;
};

/// Of a command's equal parts, such as the points of a sweep.
struct PartsProgress : ringside::PartsProgress {
  PartsProgress(const Context& context, std::size_t parts) : ringside::PartsProgress(context.progress, parts) {}
};

}  // namespace ringside::commands
