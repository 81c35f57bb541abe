#include "formats/plans/case_logs.h"

#include <algorithm>
#include <array>

#include "core/code.h"
#include "core/text.h"
#include "formats/logs/osu_sizes.h"
#include "formats/logs/selection.h"
#include "formats/plans/manifest_file.h"
#include "formats/plans/mpi_transports.h"
#include "formats/plans/placement.h"
#include "records/date.h"

namespace ringside {
namespace {

void label_case_run(Run& run, const Manifest& manifest, const Case& one) {
  if (one.round > 0) {
    // Those of a failed launch are in no log, and the plan's names are the ones that its author knows.
    run.hosts.clear();
    for (const PlanHost& host : one.hosts) run.hosts.push_back(host.name);
  } else if (std::any_of(manifest.cases.begin(), manifest.cases.end(),
                         [&](const Case& other) { return other.topology != one.topology; })) {
    run.labels["topology"] = one.topology;
  }
  if (one.stage) run.labels["stage"] = name_of(*one.stage);
  if (!one.gpus.empty()) run.labels["devices"] = as_ranges(one.gpus);
  if (!one.variant.name.empty()) run.labels["variant"] = one.variant.name;
  if (!one.variant.reference.empty()) run.labels["reference"] = one.variant.reference;
  if (one.has_log() && !one.started.empty())
    run.facts.insert(run.facts.begin(), {Topic::note, date_note, one.started, {manifest.path_of(manifest_file_name)}});
  if (one.replicate > 0) run.labels["replicate"] = std::to_string(one.replicate);
}

/// Few benchmarks print the variables that they ran with, and none knows how it was launched.
void add_variant_facts(Run& run, const Manifest& manifest, const Case& one) {
  const Place place{manifest.path_of(manifest_file_name)};
  for (const auto& [name, value] : one.environment) {
    if (facts_about(run.facts, Topic::environment, name).empty())
      run.facts.push_back({Topic::environment, name, value, place});
  }
  const PlanVariant& variant = one.variant;
  if (variant.name.empty()) return;
  for (const auto& [name, value] : {std::pair{"cpus", variant.cpus},
                                    {"busy_cpu", variant.busy_cpu ? std::to_string(*variant.busy_cpu) : ""},
                                    {"launcher_options", join(variant.launcher_options, " ")},
                                    {"arguments", join(variant.arguments, " ")}})
    run.facts.push_back({Topic::setting, name, value.empty() ? "unset" : value, place});
}

Run run_without_rows(const Manifest& manifest, const Case& one, const Place& place) {
  return {.tool = std::string(name_of(manifest.benchmark)),
          .collective = one.collective,
          .ranks = one.ranks(),
          .nodes = one.nodes,
          .place = place};
}

void fail_case_run(Run& run, Topic topic, const std::string& reason) {
  run.status = RunStatus::failed;
  if (facts_about(run.facts, topic).empty()) run.facts.push_back({topic, "", reason, run.place});
}

/// A whole table is no proof of success: the launcher knows how the processes ended, and the plan how many they were.
void add_launch_facts(Logs& logs, const Manifest& manifest, const Case& one) {
  std::vector<Run>& runs = logs.runs;
  Run& last = runs.back();
  // What a launcher prints when we stop it is no cause.
  if (one.state == CaseState::timed_out || one.state == CaseState::interrupted)
    std::erase_if(last.facts, [](const Fact& fact) { return fact.topic == Topic::failure; });
  if (one.state != CaseState::finished) fail_case_run(last, Topic::failure, one.reason);
  if (Run& main = runs[main_run_of(runs)]; main.collective && main.collective != one.collective) {
    fail_case_run(main, Topic::failure,
                  text("the program ran {}, and the plan asks for {}", collective_name(main), name_of(one.collective)));
  }
  const int ranks = ranks_in_table(manifest, one);
  for (Run& run : runs) {
    if (run.tool == "osu" && one.state == CaseState::finished)
      run.facts.push_back({Topic::note, asked_size_note, run_to_its_end, run.place});
    const bool whole_job = run.group == "world" && run.collective != Collective::pingpong;
    if (whole_job && run.status == RunStatus::ok && run.ranks.value_or(ranks) < ranks) {
      fail_case_run(run, Topic::ran_alone, text("{} of {} took part", *run.ranks, counted(ranks, "rank")));
    }
  }
  const Run& main = runs[main_run_of(runs)];
  if (main.status != RunStatus::ok) return;
  if (std::optional<Finding> wrong = wrong_placement_of(manifest, one, main)) logs.notes.push_back(std::move(*wrong));
}

}  // namespace

/// A program that fails may print a token. The other facts hold names and numbers, which rules go by.
void hide_secrets(Logs& logs, const Secrets& secrets) {
  constexpr std::array quoting = {Topic::warning,    Topic::continuation, Topic::failure,
                                  Topic::wrong_data, Topic::ran_alone,    Topic::no_rdma};
  for (std::vector<Run>* runs : {&logs.runs, &logs.evidence}) {
    for (Run& run : *runs) {
      for (Fact& fact : run.facts) {
        if (fact.topic == Topic::environment) {
          fact.value = secrets.hidden(Environment{{fact.subject, fact.value}}).front().second;
        } else if (std::find(quoting.begin(), quoting.end(), fact.topic) != quoting.end()) {
          fact.value = secrets.hidden(fact.value);
          if (fact.topic == Topic::continuation) fact.subject = secrets.hidden(fact.subject);
        }
      }
    }
  }
  for (Finding& note : logs.notes) note.message = secrets.hidden(note.message);
}

std::size_t main_run_of(const std::vector<Run>& runs) {
  const auto world = std::find_if(runs.begin(), runs.end(), [](const Run& run) { return run.group == "world"; });
  return world == runs.end() ? 0 : world - runs.begin();
}

Logs read_case_logs(const Manifest& manifest, const Case& one) {
  if (!one.has_log()) return {};
  const Place place{manifest.path_of(one.log_name()), 1};
  Logs logs;
  std::string problem = "it printed no results";
  try {
    logs = read_logs({place.file}, {.collective = one.collective, .ranks = one.ranks(), .nodes = one.nodes});
    if (one.debug && !logs.runs.empty()) {
      for (const Fact& fact : read_mpi_transports(place.file)) logs.runs.front().facts.push_back(fact);
    }
  } catch (const InputError& error) {
    problem = manifest.secrets.hidden(error.what());
  }
  hide_secrets(logs, manifest.secrets);
  if (logs.runs.empty()) {
    Run& run = logs.runs.emplace_back(run_without_rows(manifest, one, place));
    for (const Run& evidence : logs.evidence)
      run.facts.insert(run.facts.end(), evidence.facts.begin(), evidence.facts.end());
    logs.evidence.clear();
    fail_case_run(run, Topic::failure, one.reason.empty() ? problem : one.reason);
  }
  add_launch_facts(logs, manifest, one);
  for (std::vector<Run>* runs : {&logs.runs, &logs.evidence}) {
    for (Run& run : *runs) label_case_run(run, manifest, one);
  }
  for (Run& run : logs.runs) add_variant_facts(run, manifest, one);
  if (one.threshold.busbw_gbs) {
    logs.runs[main_run_of(logs.runs)].facts.push_back(
        {Topic::note, threshold_note, text("{}", *one.threshold.busbw_gbs), one.threshold.place});
  }
  if (!one.debug) return logs;
  Logs evidence;
  append_as_evidence(evidence, std::move(logs));
  return evidence;
}

Run run_of_missing_case(const Manifest& manifest, const Case& one) {
  Run run = run_without_rows(manifest, one, {manifest.path_of(manifest_file_name)});
  label_case_run(run, manifest, one);
  fail_case_run(run, Topic::failure, one.reason.empty() ? "it was never launched" : "it was skipped, as " + one.reason);
  return run;
}

Logs read_run_folder(const std::string& folder, const LogOptions& options) {
  const Manifest manifest = read_manifest(folder);
  Logs logs;
  const Place place{manifest.path_of(manifest_file_name)};
  std::int64_t missing = 0;
  for (const Case& one : manifest.cases) {
    append(logs, read_case_logs(manifest, one));
    if (one.has_log()) continue;
    ++missing;
    // Half a run must not pass for a whole one.
    if (!one.debug) logs.runs.push_back(run_of_missing_case(manifest, one));
  }
  select_runs(logs.runs, options);
  select_runs(logs.evidence, options);
  if (missing == 0) return logs;
  logs.notes.push_back({Code::cases_missing,
                        Severity::warning,
                        text("{} of the plan's {} did not run.", missing, counted(std::ssize(manifest.cases), "case")),
                        text("Run them with: ringside run --resume {}", shell_word(folder)),
                        {place}});
  return logs;
}

}  // namespace ringside
