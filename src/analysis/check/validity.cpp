// Whether a run measured anything at all.
#include "analysis/check/facts.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

std::string run_and_its_hosts(const Run& run) {
  return describe(run) + (run.hosts.empty() || run.hosts.size() > 2 ? "" : " (" + listed(run.hosts) + ")");
}

std::string how_far_it_got(const Subject& subject) {
  if (subject.curve.empty()) return "before its first row";
  return "after " + format_bytes(static_cast<double>(subject.curve.back().total_bytes));
}

}  // namespace

void find_wrong_data(const Subject& subject, Findings& findings) {
  std::vector<Place> places;
  std::string where;
  for (const Row& row : subject.run.rows) {
    if (row.wrong_values.value_or(0) == 0) continue;
    if (places.empty()) where = ", first at " + format_bytes(static_cast<double>(row.total_bytes));
    places.push_back({subject.run.place.file, row.line});
  }
  for (const Fact* fact : facts_about(subject.run.facts, Topic::wrong_data)) places.push_back(fact->place);
  if (places.empty()) return;
  findings.push_back({Code::wrong_data, Severity::error,
                      text("{} gave wrong results{}. Its speed means nothing until they are right.",
                           run_and_its_hosts(subject.run), where),
                      used_gpus(subject.run)
                          ? "Rerun that size with NCCL_PROTO=Simple, then with NCCL_NET_GDR_LEVEL=0, then on each half "
                            "of the nodes. Look for Xid and ECC errors in dmesg."
                          : "Rerun that size with another algorithm, then on each half of the nodes.",
                      places});
}

void find_lone_ranks(const Subject& subject, Findings& findings) {
  const FactList lines = facts_about(subject.run.facts, Topic::ran_alone);
  if (lines.empty()) return;
  findings.push_back({Code::ranks_ran_alone, Severity::error,
                      "Each process ran a small job of its own, so nothing crossed between them. The figures may look "
                      "believable, but they are not those of the job that was asked for.",
                      "Rebuild the benchmark with MPI (for nccl-tests: make clean, then make MPI=1; passing MPI=1 to "
                      "mpirun does nothing), and launch it with the mpirun of that same MPI.",
                      places_of(lines)});
}

void find_unfinished_run(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  if (run.status == RunStatus::ok) return;
  const FactList failures = facts_about(run.facts, Topic::failure);
  if (run.status == RunStatus::truncated) {
    // Interleaved tables end where the next begins.
    if (find_code(findings, Code::ranks_ran_alone) != nullptr) return;
    findings.push_back({Code::run_truncated,
                        Severity::error,
                        text("{} stops {}, with no error and no footer: it hung, was killed, or the log is cut short.",
                             run_and_its_hosts(run), how_far_it_got(subject)),
                        "Check the job's time limit and its standard error, and that the whole log was copied.",
                        {subject.plateau_place()}});
    return;
  }
  // A benchmark that finds wrong data also reports itself as failed.
  if (find_code(findings, Code::wrong_data) != nullptr) return;
  std::string reason = failures.empty() ? "." : ": " + failures.front()->value;
  if (!reason.ends_with('.')) reason += '.';
  findings.push_back(
      {Code::run_failed, Severity::error,
       text("{} failed {}{}", run_and_its_hosts(run), how_far_it_got(subject), reason),
       used_gpus(run) && facts_about(run.facts, Topic::warning).empty()
           ? "Rerun with NCCL_DEBUG=WARN. The first warning of any rank names the cause; the rest follow "
             "from it."
           : "Start from the first error of any rank; the rest follow from it.",
       failures.empty() ? std::vector{subject.plateau_place()} : places_of(failures)});
}

void find_empty_table(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  if (!findings.empty() || !run.rows.empty() || run.tool == "nccl-debug") return;
  findings.push_back({Code::no_timings,
                      Severity::error,
                      text("{} has no row that could be read, so it shows nothing.", run_and_its_hosts(run)),
                      "Check the file, and the sizes that the benchmark was given.",
                      {run.place}});
}

}  // namespace ringside
