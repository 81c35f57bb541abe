// Whether a run measured anything at all.
#include "analysis/check/validity.h"

#include <algorithm>
#include <set>

#include "analysis/advice.h"
#include "analysis/check/facts.h"
#include "analysis/check/gpu_systems.h"
#include "analysis/failures/failures.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

std::string run_and_its_hosts(const Run& run) {
  return (run.collective || !run.rows.empty() ? describe(run) : "The job") +
         (run.hosts.empty() || run.hosts.size() > 2 ? "" : " (" + listed(run.hosts) + ")");
}

std::string how_far_it_got(const Run& run) {
  if (run.rows.empty()) return run.tool == job_output_tool ? "" : " before its first row";
  return " after " + format_bytes(static_cast<double>(run.rows.back().total_bytes));
}

Place last_place_of(const Run& run) {
  return run.rows.empty() || run.rows.back().line == 0 ? run.place : Place{run.place.file, run.rows.back().line};
}

/// The IOMMU and PCIe ACS can send one card's writes to the wrong place in another.
bool may_use_pcie_p2p(const Evidence& evidence) {
  const bool direct =
      !evidence.via(Transport::p2p).empty() || (!shows_transports(evidence.run) && !spans_nodes(evidence.run));
  return direct && !evidence.gpu.empty() && !has_nvlink(evidence.gpu) && !evidence.nvlink_paths &&
         evidence.p2p_switch() == nullptr && ranks_per_node(evidence.run) != 1;
}

std::string wrong_data_advice(const Evidence& evidence) {
  const Run& run = evidence.run;
  const bool across = node_count(run) != 1;
  if (run.collective == Collective::hypercube)
    return "hypercube_perf fails its own validation on healthy machines too. Judge these nodes by all_gather_perf.";
  if (!used_gpus(run))
    return across ? "Rerun that size with another algorithm, then on each half of the nodes."
                  : "Rerun that size with another algorithm.";
  return advice_for(evidence, {{"Rerun that size with NCCL_P2P_DISABLE=1.", "", may_use_pcie_p2p(evidence)},
                               {"Try NCCL_PROTO=Simple.", "NCCL_PROTO=Simple"},
                               {"Try NCCL_NET_GDR_LEVEL=0.", "NCCL_NET_GDR_LEVEL=0", across},
                               {across ? "Run each half of the nodes." : "Run each half of the GPUs."},
                               {"Look for the GPU driver's errors (Xid, ECC) in dmesg."}});
}

void find_wrong_data(const Run& run, Findings& findings) {
  std::vector<Place> places;
  std::string where;
  for (const Row& row : run.rows) {
    if (row.wrong_values.value_or(0) == 0) continue;
    if (places.empty()) where = ", first at " + format_bytes(static_cast<double>(row.total_bytes));
    places.push_back({run.place.file, row.line});
  }
  for (const Fact* fact : facts_about(run.facts, Topic::wrong_data)) places.push_back(fact->place);
  if (places.empty()) return;
  const Evidence evidence(run);
  findings.push_back(
      {Code::wrong_data, Severity::error,
       text("{} gave wrong results{}. Its speed means nothing until they are right.", run_and_its_hosts(run), where),
       wrong_data_advice(evidence), places});
  if (!may_use_pcie_p2p(evidence) || run.collective == Collective::hypercube) return;
  findings.push_back(
      {Code::p2p_corrupts, Severity::warning,
       "These GPUs exchange data peer-to-peer over PCIe, where the usual cause of wrong data is the IOMMU or ACS.",
       "NCCL_P2P_DISABLE=1 decides it. If that passes, switch off ACS, or boot with iommu=pt or with the IOMMU off.",
       places_of(evidence.via(Transport::p2p)), run.hosts});
}

void find_lone_ranks(const Run& run, Findings& findings) {
  const FactList lines = facts_about(run.facts, Topic::ran_alone);
  if (lines.empty()) return;
  findings.push_back({Code::ranks_ran_alone, Severity::error,
                      "Each process ran a small job of its own, so nothing crossed between them. The figures may look "
                      "believable, but they are not those of the job that was asked for.",
                      "Rebuild the benchmark with MPI (for nccl-tests: make clean, then make MPI=1; passing MPI=1 to "
                      "mpirun does nothing), and launch it with the mpirun of that same MPI.",
                      places_of(lines)});
}

void find_unfinished_run(const Run& run, Findings& findings) {
  const FactList fatal = fatal_lines_of(run);
  if (fatal.empty() && run.status != RunStatus::failed) {
    // Interleaved tables end where the next begins.
    if (run.status == RunStatus::ok || find_code(findings, Code::ranks_ran_alone) != nullptr) return;
    findings.push_back({Code::run_truncated,
                        Severity::error,
                        text("{} stops{}, with no error and no footer: it hung, was killed, or the log is cut short.",
                             run_and_its_hosts(run), how_far_it_got(run)),
                        "Check the job's time limit and its standard error, and that the whole log was copied.",
                        {last_place_of(run)}});
    return;
  }
  // A benchmark that finds wrong data also reports itself as failed.
  if (find_code(findings, Code::wrong_data) != nullptr) return;
  constexpr std::size_t longest_quote = 200;
  std::string reason = fatal.empty() ? "." : ": " + fatal.front()->value;
  if (reason.size() > longest_quote) reason = reason.substr(0, reason.rfind(' ', longest_quote)) + " ...";
  if (!reason.ends_with('.')) reason += '.';
  const bool silent = mentions(run.tool, "ccl-tests") && facts_about(run.facts, Topic::warning).empty() &&
                      facts_about(run.facts, Topic::network).empty() &&
                      !facts_mentioning(run, Topic::failure, "NCCL failure").empty();
  findings.push_back(
      {Code::run_failed, Severity::error, text("{} failed{}{}", run_and_its_hosts(run), how_far_it_got(run), reason),
       silent ? "Rerun with NCCL_DEBUG=WARN. The first warning of any rank names the cause; the rest follow from it."
              : "Start from the first error of any rank; the rest follow from it.",
       fatal.empty() ? std::vector{last_place_of(run)} : places_of(fatal)});
}

/// Whether the last row is the largest size that the benchmark was asked for.
bool reached_its_end(const Run& run) {
  const std::optional<double> asked = to_number(value_of(run.facts, Topic::setting, "maxBytes"));
  return asked && !run.rows.empty() && static_cast<double>(run.rows.back().bytes) > 0.99 * *asked;
}

/// The sizes that nccl-tests' header announces and its table lacks.
std::vector<double> announced_sizes_without_row(const Run& run) {
  constexpr int most_steps = 100'000;
  const auto setting = [&](const char* name) { return value_of(run.facts, Topic::setting, name); };
  const std::string step = setting("step");
  const double by = to_number(step.substr(0, step.find('('))).value_or(0);
  const bool multiplies = step.ends_with("(factor)");
  const double last =
      to_number(value_of(run.facts, Topic::note, "memory")).value_or(to_number(setting("maxBytes")).value_or(0));
  double size = to_number(setting("minBytes")).value_or(0);
  if (size <= 0 || (multiplies ? by <= 1 : by <= 0 || !step.ends_with("(bytes)"))) return {};
  std::set<double> printed;
  for (const Row& row : run.rows) printed.insert(static_cast<double>(row.bytes));
  // A size is rounded down to a multiple of 16 bytes per rank.
  const double rounding = 16.0 * run.ranks.value_or(1);
  std::vector<double> missing;
  for (int steps = 0; size <= last && steps < most_steps; ++steps) {
    const auto row = printed.lower_bound(size - rounding);
    if (size > rounding && (row == printed.end() || *row > size)) missing.push_back(size);
    size = multiplies ? size * by : size + by;
  }
  return missing;
}

void find_missing_rows(const Run& run, Findings& findings) {
  const std::vector<double> missing = announced_sizes_without_row(run);
  if (missing.empty()) return;
  // Without its first rows, a table is as good as a sweep that starts later.
  const bool starts_later = missing.back() < static_cast<double>(run.rows.front().bytes);
  findings.push_back(
      {Code::sizes_skipped, starts_later ? Severity::info : Severity::warning,
       text("{} has no row for {}{}, which its header announces.", describe(run), format_bytes(missing.back()),
            missing.size() == 1 ? "" : " and " + counted(std::ssize(missing) - 1, "smaller size")),
       "Check the whole log, not an excerpt, or run it again.",
       places_of(facts_about(run.facts, Topic::setting, "maxBytes"))});
}

}  // namespace

Findings validity_of(const Run& run) {
  Findings findings;
  find_wrong_data(run, findings);
  find_lone_ranks(run, findings);
  find_unfinished_run(run, findings);
  if (findings.empty() && run.rows.empty() && run.tool != job_output_tool) {
    findings.push_back({Code::no_timings,
                        Severity::error,
                        text("{} has no row that could be read, so it shows nothing.", run_and_its_hosts(run)),
                        "Check the file, and the sizes that the benchmark was given.",
                        {run.place}});
  }
  return findings;
}

void weigh_notes(const Run& run, const Findings& notes, Findings& findings) {
  constexpr std::size_t fewest_lost_rows = 3;
  std::size_t lost = 0;
  bool lost_the_end = false;
  for (const Finding& note : notes) {
    if (note.code != Code::unreadable_row) continue;
    lost += note.evidence.size();
    lost_the_end = lost_the_end || (note.evidence.back().line > last_place_of(run).line && !reached_its_end(run));
  }
  if (findings.empty() && lost == 0 && !run.rows.empty()) find_missing_rows(run, findings);
  for (Finding note : notes) {
    if (note.code == Code::unreadable_row && (lost_the_end || lost >= fewest_lost_rows))
      note.severity = Severity::error;
    findings.push_back(std::move(note));
  }
  if (value_of(run.facts, Topic::setting, "validation") != "0" || run.rows.empty()) return;
  findings.push_back(
      {Code::data_unchecked, Severity::warning,
       "The benchmark didn't check its data (-c 0), so the results may be wrong, whatever its footer says.",
       "Run it once with -c 1.", places_of(facts_about(run.facts, Topic::setting, "validation"))});
}

}  // namespace ringside
