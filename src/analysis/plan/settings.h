#pragma once

// `check` holds an override that costs speed against a run. A plan asks for its own, so its predictions allow for them.

#include <optional>
#include <string>

#include "analysis/fit/cases.h"
#include "records/case.h"

namespace ringside {

/// Changes the job as NCCL's variables do. Gives the reason if the model has no way to, and otherwise nothing.
std::string allow_for(const Environment& environment, FitCase& job);

/// How many NICs per node NCCL_IB_HCA names. Unknown if NCCL may use all: without verbs, or for a bond or a prefix.
std::optional<int> nics_named_in(const Environment& environment);
/// Likewise, with what the run's debug lines show of the network and of the devices that the list selected.
std::optional<int> nics_in_use(const Environment& environment, const Run& run);

/// Notes in a run's facts which variables and NICs its plan asks for, so that case_of_run allows for them.
void note_plan(Run& run, const Environment& environment, std::optional<int> nics);
void forget_plan(Run& run);
/// Empty for a run of no plan.
Environment planned_variables_of(const Run& run);
/// As allow_for, from those facts.
std::string allow_for_plan(const Run& run, FitCase& job);

/// Whether a finding names as a cause what these variables ask for.
bool is_asked_for(Code code, const Environment& environment);

}  // namespace ringside
