// What the run was held against, and why if it was nothing.
#include "analysis/check/facts.h"
#include "analysis/check/listings.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "formats/machine/catalogue.h"

namespace ringside {
namespace {

void weigh_gpu_model(const Subject& subject, Findings& findings) {
  const FactList gpus = facts_about(subject.run.facts, Topic::gpu);
  const Simulated& simulated = *subject.simulated();
  // What follows a hyphen names the version: "A100-40GB".
  const std::string model = simulated.shape.host_model.substr(0, simulated.shape.host_model.find('-'));
  if (gpus.empty() || (simulated.gpus && mentions(gpus.front()->value, model))) return;
  const GpuModel* logged = gpu_named(subject.evidence.gpu);
  if (simulated.gpus && logged != nullptr && logged == gpu_named(model)) return;
  const bool akin = simulated.gpus && are_akin(subject.evidence.gpu, model);
  const bool may_be_akin = logged == nullptr && simulated.gpus && subject.at_full_speed() && subject.share() < 1.25;
  findings.push_back(
      {Code::machine_differs,
       akin || may_be_akin || subject.threshold_replaces_prediction() ? Severity::info : Severity::warning,
       text("The log's GPU is {}, but {} has {}.", in_quotes(gpus.front()->value), simulated.machine,
            simulated.gpus ? model : "none"),
       "Unless their links are the same, give another --machine, or leave it out for a guess.",
       {gpus.front()->place}});
}

/// A machine from dumps says what it assumed. One that may have copied a fault can't show that a run is healthy.
void weigh_dumps(const Subject& subject, Findings& findings) {
  const bool has_threshold = subject.threshold && subject.threshold->is_met();
  if (const std::vector<std::string>& notes = subject.options.machine->notes; !notes.empty())
    findings.push_back(
        {Code::machine_guessed, Severity::info, join(notes, " "), "", {{subject.options.machine->file}}});
  for (const MachineDoubt& doubt : subject.options.machine->doubts) {
    if (doubt.across_nodes && subject.simulated()->shape.nodes == 1) continue;
    findings.push_back({Code::machine_differs,
                        has_threshold ? Severity::info : Severity::warning,
                        doubt.message,
                        doubt.next_step,
                        {{subject.options.machine->file}}});
  }
}

void say_why_not_predicted(const Subject& subject, Findings& findings) {
  const bool given = subject.options.machine != nullptr;
  const bool has_threshold = subject.threshold && subject.threshold->measured_gbs;
  const std::string why = subject.simulated() == nullptr ? subject.expectation.why_not : "it has no bus bandwidth";
  findings.push_back({Code::not_predicted,
                      has_threshold && !subject.options.min_share ? Severity::info : Severity::warning,
                      text("The speed is not compared with a prediction: {}.", why),
                      has_threshold ? ""
                      : given       ? "Supply what the log lacks, adjust the machine with --set, or give --min-busbw."
                                    : "Give --machine ('ringside machines' lists the built-in ones) or --min-busbw.",
                      {subject.run.place}});
}

}  // namespace

void state_machine(const Subject& subject, Findings& findings) {
  const Expectation& expectation = subject.expectation;
  for (const Fact* listing : facts_about(subject.run.facts, Topic::note, foreign_listing_note)) {
    findings.push_back({Code::file_skipped,
                        Severity::info,
                        "A listing of ports was left out: it seems to be that of a host that took no part.",
                        "If it stands for every node, save it as ibstat.txt beside the log, without a prompt.",
                        {listing->place}});
  }
  if (subject.curve.empty()) {
    findings.push_back({Code::no_timings,
                        Severity::warning,
                        "This log has no timings, so it can't show that the job is healthy.",
                        "Run a benchmark such as all_reduce_perf -b 8 -e 8G -f 2 with the same settings, and check "
                        "both logs together.",
                        {subject.run.place}});
    return;
  }
  if (subject.run.ranks == 1) {
    findings.push_back({Code::one_rank,
                        Severity::warning,
                        "A single rank sends nothing, so this run says nothing about the links.",
                        "Run two ranks or more. If more were launched, the benchmark was built without MPI, or with "
                        "another MPI than mpirun's.",
                        {subject.run.place}});
    return;
  }
  if (!subject.share()) say_why_not_predicted(subject, findings);
  if (!expectation.simulated) return;
  if (!expectation.why_not.empty()) {
    findings.push_back({Code::algorithm_ignored,
                        Severity::warning,
                        text("--algorithm doesn't apply: {}.", expectation.why_not),
                        "This run is held against the library's own choice instead.",
                        {subject.run.place}});
  }
  if (!expectation.guess) {
    weigh_dumps(subject, findings);
    return weigh_gpu_model(subject, findings);
  }
  const Guess& guess = *expectation.guess;
  findings.push_back({Code::machine_guessed, Severity::info,
                      text("The machine is a guess: {}.", join(guess.assumptions, "; ")),
                      text("To confirm it, give {}; correct it with --set.", guess.options), guess.evidence});
}

}  // namespace ringside
