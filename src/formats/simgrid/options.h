#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "hardware/machine.h"

namespace ringside::simgrid {

/// SimGrid's options, starting from the values that smpirun gives them.
class Options {
 public:
  Options();

  /// Throws an InputError for a bad value, and for an option that is unknown or not modelled.
  void set(std::string_view key, std::string_view value);
  /// For a platform's <config>. smpirun gives two options on its command line, so the file's values of those never
  /// count.
  void set_from_platform(std::string_view key, std::string_view value);

  /// Sets its messaging and its library, and says which times are not SimGrid's and which options change nothing.
  void apply_to(Machine& machine) const;
  Link loopback() const { return loopback_; }
  std::optional<double> solver_precision() const { return solver_precision_; }

 private:
  bool set_modelled(const std::string& key, std::string_view value);
  bool set_solver(const std::string& key, std::string_view value);
  Messaging messaging() const;
  std::vector<std::string> idle_option_notes() const;

  Messaging messaging_;
  Link loopback_{1e10, 0, true};
  std::string model_ = "smpi";
  std::string selector_ = "default";
  std::string update_;  // empty unless it is given
  std::optional<double> solver_precision_;
  bool updates_selectively_ = false;
  std::map<std::string_view, std::set<std::string>> idle_;  // the options, by the reason
  std::map<std::string, std::string> overridden_;           // the platform's values, by option
  std::map<std::string, std::string> overlong_;             // by option, a warning of numbers that aren't read
  // The defaults of these depend on the model, which may be chosen after them.
  std::optional<BySize> latency_factor_;
  std::optional<BySize> bandwidth_factor_;
  std::optional<double> queue_bytes_;
};

}  // namespace ringside::simgrid
