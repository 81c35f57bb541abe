#pragma once

#include <span>

#include "analysis/step/prediction.h"
#include "commands/context.h"
#include "commands/machine.h"

namespace ringside::commands {

struct StepRequest {
  InputFile model;
  MachineRequest machine;
  std::vector<Override> settings;  // of step_keys(), in the order in which they apply
  std::vector<Sweep> sweeps;       // of those keys, or of the machine's
  std::optional<double> measured_seconds;
  std::vector<Override> measured_at;    // how the measured run differs from this request; keys as in a sweep
  std::optional<std::string> timeline;  // a file to write
};
StepPredictions step(const StepRequest& request, const Context& context = {});

/// What the keys set.
struct StepSettings {
  std::optional<int> sequence;
  std::optional<int> global_batch;
  std::optional<int> gpus;
  LayoutChoices layout;
  Software software;
  GpuChoice gpu;
  StepConstants constants;
};

/// An option of `step` that can also be swept.
struct StepKey {
  const char* name;
  const char* value_name;
  const char* help;
  void (*set)(StepSettings& settings, const std::string& value);
};
std::span<const StepKey> step_keys();
/// Null for another key. Underscores may stand for hyphens.
const StepKey* find_step_key(const std::string& key);
/// Throws an InputError that names the option.
StepSettings step_settings(const std::vector<Override>& given);

}  // namespace ringside::commands
