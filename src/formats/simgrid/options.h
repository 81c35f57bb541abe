#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "hardware/machine.h"

namespace ringside::simgrid {

/// SimGrid's options, starting from the values that smpirun gives them.
class Options {
 public:
  Options();

  /// Throws an InputError for a bad value, and for an option that is unknown or not modelled.
  void set(std::string_view key, std::string_view value);

  /// Sets its messaging and its library, and says which times are not SimGrid's and which options change nothing.
  void apply_to(Machine& machine) const;
  const std::string& model() const { return model_; }
  Link loopback() const { return loopback_; }

 private:
  bool set_modelled(const std::string& key, std::string_view value);
  Messaging messaging() const;

  Messaging messaging_;
  Link loopback_{1e10, 0, true};
  std::string model_ = "smpi";
  std::string selector_ = "default";
  std::set<std::string> idle_;
  std::map<std::string, std::string> overlong_;  // by option, a warning of numbers that aren't read
  // The defaults of these depend on the model, which may be chosen after them.
  std::optional<BySize> latency_factor_;
  std::optional<BySize> bandwidth_factor_;
  std::optional<double> queue_bytes_;
};

}  // namespace ringside::simgrid
