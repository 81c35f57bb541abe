#pragma once

#include <string>

#include "formats/logs/logs.h"
#include "records/manifest.h"

namespace ringside {

/// A run's threshold in GB/s is a Topic::note with this subject.
constexpr const char* threshold_note = "threshold";

/// What one case's log holds, with what the manifest knows besides: labels, hosts, settings, the threshold, and how
/// the launch ended. A case that was launched always gives a run, or evidence if it is a debug run. The plan's secrets
/// are hidden, and a wrong placement is among the notes.
Logs read_case_logs(const Manifest& manifest, const Case& one);

/// Puts $NAME in place of each secret in what the logs quote.
void hide_secrets(Logs& logs, const Secrets& secrets);

/// The failed run that stands for a case without a log.
Run run_of_missing_case(const Manifest& manifest, const Case& one);

/// Which of a case's runs its threshold is for, where the benchmark timed several groups or algorithms.
std::size_t main_run_of(const std::vector<Run>& runs);

/// The logs of all the cases of a run folder that pass `options.where`.
Logs read_run_folder(const std::string& folder, const LogOptions& options);

}  // namespace ringside
