// OSU prints no footer, and writes each row as soon as it has it. So a job that hung or was killed leaves a log that
// looks whole, and lacks just the sizes that would show the fault. The intended end comes from the best witness at
// hand: the command line above the table, other runs of the same sweep, or OSU's default.
#include "analysis/check/osu_ends.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/log_file.h"
#include "formats/logs/osu_sizes.h"

namespace ringside {
namespace {

/// Without -m, a sweep starts at 0 or 1 byte, or at one element of up to 4.
constexpr std::uint64_t largest_default_start = 4;
/// Whoever stops here measures the latency alone.
constexpr std::uint64_t latency_test_bytes = 8;

bool is_osu_sweep(const Run& run) {
  return run.tool == "osu" && run.status == RunStatus::ok && run.collective && run.collective != Collective::barrier &&
         !run.rows.empty();
}

/// Where a sweep ends that is asked to go to `asked`, or to OSU's default. Nothing if that depends on unknown ranks.
std::optional<double> due_osu_end(const Run& run, std::optional<double> asked) {
  constexpr double memory_limit_bytes = 512 << 20;
  const Collective test = run.collective.value_or(Collective::barrier);
  if (test == Collective::pingpong || is_bandwidth_test(test)) return asked.value_or(4 << 20);
  if (prints_shares(run) && !run.ranks) return std::nullopt;
  return std::min(asked.value_or(1 << 20), memory_limit_bytes / (prints_shares(run) ? run.ranks.value_or(1) : 1));
}

/// Sizes double, so a sweep that is whole ends above half of its limit.
bool stops_short_of(const Run& run, std::optional<double> end) {
  return end >= 2 * static_cast<double>(run.rows.back().bytes);
}

Finding short_osu_sweep(const Run& run, Severity severity, const std::string& reason) {
  const bool certain = severity == Severity::error;
  return {certain ? Code::run_truncated : Code::sizes_skipped,
          severity,
          text("{} stops after a message size of {}, {}. OSU prints no footer, so the job {} hung or been killed, or "
               "the log cut short.",
               describe(run), format_bytes(run.rows.back().bytes), reason, certain ? "must have" : "may have"),
          certain ? "Check the job's time limit and its standard error, and that the whole log was copied."
                  : text("Check how the job ended. If this end was meant, put the command above the table, as in '# "
                         "osu_{} -m {}'.",
                         name_of(run.collective.value_or(Collective::barrier)), run.rows.back().bytes),
          {{run.place.file, std::max(run.place.line, run.rows.back().line)}}};
}

}  // namespace

Findings notes_on_osu_ends(const std::vector<Run>& runs) {
  const auto sweep_of = [](const Run& run) {
    return std::tuple(run.collective, run.nonblocking, run.ranks, run.rows.front().bytes);
  };
  struct Longest {
    std::uint64_t bytes = 0;
    int runs = 0;  // that end there
  };
  std::map<std::tuple<std::optional<Collective>, bool, std::optional<int>, std::uint64_t>, Longest> sweeps;
  for (const Run& run : runs) {
    if (!is_osu_sweep(run)) continue;
    Longest& longest = sweeps[sweep_of(run)];
    if (run.rows.back().bytes > longest.bytes) longest = {run.rows.back().bytes};
    if (run.rows.back().bytes == longest.bytes) ++longest.runs;
  }
  Findings notes;
  for (const Run& run : runs) {
    if (!is_osu_sweep(run) || !facts_about(run.facts, Topic::note, "memory").empty()) continue;
    // One launch for each size leaves a command for each.
    if (const FactList commands = facts_about(run.facts, Topic::note, asked_size_note); !commands.empty()) {
      const std::optional<double> end = due_osu_end(run, to_number(commands.back()->value));
      if (commands.back()->value != run_to_its_end && stops_short_of(run, end))
        notes.push_back(
            short_osu_sweep(run, Severity::error, "though its command line asks for " + format_bytes(end.value_or(0))));
      continue;
    }
    const std::uint64_t last = run.rows.back().bytes;
    const std::optional<double> usual = due_osu_end(run, std::nullopt);
    const Longest& longest = sweeps[sweep_of(run)];
    if (last <= latency_test_bytes) continue;
    // Beside one run that was made longer, the default end is no sign of a fault.
    if (last < longest.bytes && (usual != static_cast<double>(last) || longest.runs > 1)) {
      notes.push_back(
          short_osu_sweep(run, Severity::warning, "where another run of it goes on to " + format_bytes(longest.bytes)));
    } else if (longest.runs == 1 && run.rows.front().bytes <= largest_default_start && stops_short_of(run, usual)) {
      notes.push_back(short_osu_sweep(run, Severity::warning,
                                      "where OSU's default sweep goes on to " + format_bytes(usual.value_or(0))));
    }
  }
  return notes;
}

}  // namespace ringside
