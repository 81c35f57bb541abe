#include "formats/logs/log_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/scan.h"
#include "formats/logs/table_reader.h"

namespace ringside {
namespace {

std::string wrong_values_text(const Row& row) {
  return text("{} at {}", counted(row.wrong_values.value_or(0), "wrong value"), format_bytes(row.bytes));
}

}  // namespace

void set_collective(Run& run, const std::string& name) {
  if (name.empty()) return;
  if (const std::optional<Collective> test = find_bandwidth_test(name)) {
    run.collective = test;
    return;
  }
  run.nonblocking = !find_collective(name) && lower(name).starts_with('i') && find_collective(name.substr(1));
  run.collective = parse_collective(name.substr(run.nonblocking ? 1 : 0));
}

bool prints_shares(const Run& run) {
  return run.collective && size_is_sum_of_blocks(*run.collective) &&
         !(run.tool == "osu" && run.collective == Collective::reduce_scatter);
}

Row mpi_benchmark_row(const Run& run, std::uint64_t bytes, double seconds) {
  if (run.collective != Collective::reduce_scatter || prints_shares(run))
    return make_row_from_share(run, bytes, seconds);
  Row row = make_row(Collective::reduce_scatter, run.ranks.value_or(1), bytes, seconds);
  if (!run.ranks) row.busbw_gbs.reset();
  return row;
}

Row bandwidth_row(std::uint64_t bytes, double megabytes_per_second) {
  // "0.00" means very slow, not unknown. This is the highest rate that rounds to it.
  constexpr double least_megabytes_per_second = 0.005;
  const double gbs = bytes == 0 ? 0 : std::max(megabytes_per_second, least_megabytes_per_second) / 1e3;
  return {bytes, bytes, bytes == 0 ? 0 : static_cast<double>(bytes) / gbs / 1e9, gbs, gbs};
}

void add_checked_row(Run& run, Row row) {
  if (row.wrong_values > 0 && facts_about(run.facts, Topic::wrong_data).empty()) {
    run.status = RunStatus::failed;
    run.facts.push_back({Topic::wrong_data, "", wrong_values_text(row), {run.place.file, row.line}});
  }
  run.rows.push_back(std::move(row));
}

Run dead_run(const Place& place, const std::string& reason, const LogOptions& options) {
  return {.tool = "unknown",
          .collective = options.collective,
          .ranks = options.ranks,
          .nodes = options.nodes,
          .status = RunStatus::failed,
          .place = place,
          .facts = {{Topic::failure, "", reason, place}}};
}

void mark_as_cut(Run& run, const InputError& cut) {
  if (run.status == RunStatus::ok) run.status = RunStatus::truncated;
  run.facts.push_back({Topic::note, "cut", cut.what(), run.place});
}

Finding unreadable_file(const std::string& path, const std::string& reason) {
  return {Code::file_unreadable,
          Severity::error,
          text("A file can't be read whole: {}.", reason),
          "Copy it again, repair it, or leave it out.",
          {{path}}};
}

void LogFile::ask_for_collective(const Run& run) {
  if (run.collective || run.rows.empty()) return;
  note(Code::collective_unknown, Severity::warning, "The log doesn't name its collective.",
       "Give it with --collective.", run.place);
}

Run LogFile::new_run(std::string tool) {
  if (TableReader* previous = std::exchange(previous_reader, nullptr)) previous->finish();
  run_is_complete = false;
  return {.tool = std::move(tool),
          .collective = options.collective,
          .ranks = options.ranks,
          .nodes = options.nodes,
          .place = place};
}

void LogFile::end_run(Run run) {
  constexpr std::size_t most_runs = 200'000;
  if (logs.runs.size() == most_runs)
    throw InputError(place, text("the file has more than the limit of {} runs", with_commas(most_runs)));
  if (facts.has(Topic::failure) || facts.has(Topic::wrong_data)) run.status = RunStatus::failed;
  debug.complete(run, facts);
  run_is_complete = false;
  logs.runs.push_back(std::move(run));
}

void LogFile::add_rccl_record(Run run, Row row, bool in_place) {
  std::vector<Run>& runs = logs.runs;
  if (runs.empty() || runs.back().tool != run.tool || describe(runs.back()) != describe(run))
    runs.push_back(std::move(run));
  std::vector<Row>& rows = runs.back().rows;
  if (in_place) row.in_place_seconds = row.seconds;
  if (in_place && !rows.empty() && !rows.back().in_place_seconds && rows.back().bytes == row.bytes &&
      rows.back().type == row.type && rows.back().op == row.op) {
    Row both = std::move(rows.back());
    rows.pop_back();
    both.in_place_seconds = row.seconds;
    if (row.wrong_values) both.wrong_values = both.wrong_values.value_or(0) + *row.wrong_values;
    row = std::move(both);
  }
  add_checked_row(runs.back(), std::move(row));
}

void LogFile::add_wrong_data(const Row& row, const Place& where) {
  if (row.wrong_values > 0 && !facts.has(Topic::wrong_data))
    facts.add(Topic::wrong_data, "", wrong_values_text(row), where);
}

void LogFile::add_exports() {
  for (const auto& [name, exported] : exports) facts.add(Topic::environment, name, exported.value, exported.place);
}

bool LogFile::skip_run(Run run) {
  if (!facts.has(Topic::failure)) {
    facts.take();
    return false;
  }
  end_run(std::move(run));
  return true;
}

void LogFile::drop_impossible_rows() {
  // Within this range, the products and squares of times and bandwidths stay finite.
  const auto possible = [](std::optional<double> number) {
    return number.value_or(0) == 0 || (number >= 1e-18 && number <= 1e18);
  };
  for (Run& run : logs.runs) {
    std::optional<std::uint64_t> largest_timed;
    for (const Row& row : run.rows) {
      if (row.seconds > 0) largest_timed = std::max(largest_timed.value_or(0), row.total_bytes);
    }
    std::erase_if(run.rows, [&](const Row& row) {
      // A script may write 0 for the sizes at which its job failed. Only small sizes round to 0.
      if (row.seconds == 0 && run.ranks != 1 && row.total_bytes > largest_timed.value_or(row.total_bytes)) {
        unreadable_row("", "its time is 0, though a smaller size took longer", row.line);
        return true;
      }
      const std::array<std::optional<double>, 8> numbers = {
          row.seconds,     row.algbw_gbs,   row.busbw_gbs,          row.in_place_seconds,
          row.min_seconds, row.max_seconds, row.first_call_seconds, row.ceiling_seconds};
      if (std::all_of(numbers.begin(), numbers.end(), possible)) return false;
      unreadable_row("", "a time or a bandwidth is negative or out of range", row.line);
      return true;
    });
  }
}

void LogFile::warn_of_inconsistent_rows() {
  constexpr double rounding_gbs = 0.1;
  constexpr double least_ratio = 1.5;
  const auto differ = [](std::optional<double> stated, std::optional<double> expected) {
    return stated && expected &&
           std::max(*stated, *expected) > least_ratio * std::min(*stated, *expected) + rounding_gbs;
  };
  for (const Run& run : logs.runs) {
    if (!run.collective || !(run.ranks > 1)) continue;
    for (const Row& row : run.rows) {
      const Row expected = make_row(*run.collective, *run.ranks, row.total_bytes, row.seconds);
      // hypercube_perf prints its bus bandwidth in both columns.
      const bool algbw_agrees = run.collective == Collective::hypercube || !differ(row.algbw_gbs, expected.algbw_gbs);
      if (algbw_agrees && !differ(row.busbw_gbs, expected.busbw_gbs)) continue;
      note(Code::inconsistent_row, Severity::warning, "A row's bandwidth doesn't follow from its size and time.",
           "Check the row, the units, the collective and the ranks. 'check' goes by the bandwidth, and 'compare' and "
           "'fit' by the time.",
           {run.place.file, row.line});
      break;
    }
  }
}

void LogFile::unreadable_row(std::string_view line, std::string_view reason, std::int64_t line_number) {
  constexpr int most_listed = 20;
  const Place where{place.file, line_number > 0 ? line_number : place.line};
  if (++unreadable_rows <= most_listed) {
    const std::string cells = scan::single_spaced(line.substr(0, FactSet::longest_value));
    note(Code::unreadable_row, Severity::warning,
         text("Left out {}: {}.", cells.empty() ? "a row" : "the row " + in_quotes(cells), reason),
         "Repair the line, which a terminal may have folded, or run that size again.", where);
    return;
  }
  if (unreadable_rows == most_listed + 1) {
    more_unreadable_rows = logs.notes.size();
    note(Code::unreadable_row, Severity::warning, "", "Check that the file is whole.", where);
  }
  logs.notes[more_unreadable_rows].message =
      text("Left out {} from here on.", counted(unreadable_rows - most_listed, "more unreadable row"));
}

void LogFile::note(Code code, Severity severity, std::string message, std::string next_step, const Place& where) {
  // A file of many similar runs gets one note, with all their places.
  constexpr std::size_t look_back = 16;
  for (std::size_t i = logs.notes.size() - std::min(logs.notes.size(), look_back); i < logs.notes.size(); ++i) {
    if (logs.notes[i].message == message) return logs.notes[i].evidence.push_back(where);
  }
  logs.notes.push_back({code, severity, std::move(message), std::move(next_step), {where}});
}

}  // namespace ringside
