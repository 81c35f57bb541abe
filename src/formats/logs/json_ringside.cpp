// Reads back what report/runs.cpp writes.

#include <algorithm>
#include <array>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/json_values.h"

namespace ringside {
namespace {

Row row_in_json(const JsonView& object) {
  const std::optional<std::int64_t> bytes = object["bytes"].integer();
  const std::optional<std::int64_t> total = object["total_bytes"].integer();
  const std::optional<double> seconds = object["seconds"].number();
  if (!(bytes || total) || !seconds) throw InputError("expected the keys 'bytes' and 'seconds' in each row");
  Row row{.bytes = static_cast<std::uint64_t>(bytes.value_or(total.value_or(0))),
          .total_bytes = static_cast<std::uint64_t>(total.value_or(bytes.value_or(0))),
          .seconds = *seconds,
          .algbw_gbs = object["algbw_gbs"].number(),
          .busbw_gbs = object["busbw_gbs"].number(),
          .in_place_seconds = object["in_place_seconds"].number(),
          .min_seconds = object["min_seconds"].number(),
          .max_seconds = object["max_seconds"].number(),
          .first_call_seconds = object["first_call_seconds"].number(),
          .wrong_values = object["wrong_values"].integer(),
          .line = object["line"].integer().value_or(0),
          .type = object["type"].words(),
          .op = object["op"].words(),
          .algorithm = object["algorithm"].words(),
          .protocol = object["protocol"].words(),
          .channels = static_cast<int>(object["channels"].integer(0, most_ranks).value_or(0)),
          .bottleneck = {.words = object["bottleneck"].words()},
          .method = object["method"].words(),
          .ceiling_seconds = object["ceiling_seconds"].number()};
  if (const auto rank = object["slowest_rank"].integer(0, most_ranks)) row.slowest_rank = static_cast<int>(*rank);
  if (const std::vector<JsonView> range = object["range_seconds"].list(); range.size() == 2)
    row.range = TimeRange{range[0].number().value_or(0), range[1].number().value_or(0)};
  return row;
}

Place place_in_json(const JsonView& object, const Place& otherwise) {
  if (!object["file"].exists()) return otherwise;
  return {object["file"].words(), object["line"].integer().value_or(0)};
}

void add_fact_in_json(const JsonView& object, Run& run) {
  // A later version may know more topics.
  const std::optional<Topic> topic = find_topic(object["topic"].words());
  if (!topic) return;
  Fact fact{*topic, object["subject"].words(), object["value"].words(), place_in_json(object, run.place),
            object["count"].integer().value_or(1)};
  for (const JsonView& host : object["hosts"].members())
    fact.hosts.push_back({host.name(), host.integer().value_or(0)});
  std::stable_sort(fact.hosts.begin(), fact.hosts.end(), [](auto& a, auto& b) { return a.line < b.line; });
  run.facts.push_back(std::move(fact));
}

RunStatus status_in_json(const std::string& name) {
  for (const RunStatus status : {RunStatus::ok, RunStatus::failed, RunStatus::truncated}) {
    if (name.empty() || name == name_of(status)) return status;
  }
  throw InputError(text("the key 'status' holds {}; expected ok, failed or truncated", in_quotes(name)));
}

Run run_in_json(const JsonView& object, LogFile& file) {
  if (!object["rows"].exists()) throw InputError("expected the key 'rows' in each run");
  Run run = file.new_run(object["tool"].words());
  if (object["source"].words() == "predicted") run.source = Source::predicted;
  set_collective(run, object["collective"].words());
  if (const std::optional<int> ranks = object["ranks"].count()) run.ranks = ranks;
  if (const std::optional<int> nodes = object["nodes"].count()) run.nodes = nodes;
  if (object["group"].exists()) run.group = object["group"].words();
  for (const JsonView& label : object["labels"].members()) run.labels[label.name()] = label.words();
  run.status = status_in_json(object["status"].words());
  run.place = place_in_json(object, file.place);
  for (const JsonView& host : object["hosts"].list()) run.hosts.push_back(host.words());
  for (const JsonView& fact : object["facts"].list()) add_fact_in_json(fact, run);

  // The options may supply the collective or the ranks, without which the first reading had no total sizes or busbw.
  const bool supplied = (run.collective && !object["collective"].exists()) || (run.ranks && !object["ranks"].exists());
  const bool shares = supplied && (run.tool == "osu" || run.tool == "imb");
  for (const JsonView& item : object["rows"].list()) {
    Row row = row_in_json(item);
    if (shares && row.bytes <= most_share_bytes) row.total_bytes = mpi_benchmark_row(run, row.bytes, 0).total_bytes;
    if (run.collective && run.ranks && !row.busbw_gbs) {
      const Row full = make_row(*run.collective, *run.ranks, row.total_bytes, row.seconds);
      row.algbw_gbs = full.algbw_gbs;
      row.busbw_gbs = full.busbw_gbs;
    }
    add_checked_row(run, std::move(row));
  }
  return run;
}

}  // namespace

void read_ringside_json(const JsonView& whole, LogFile& file) {
  if (!whole["schema"].exists()) return;
  if (whole["schema"].integer() != 1)
    throw InputError(text("the schema is {}; this version of Ringside reads schema 1", whole["schema"].words()));
  for (const JsonView& run : whole["runs"].list()) file.logs.runs.push_back(run_in_json(run, file));
  for (const JsonView& run : whole["evidence"].list()) file.logs.evidence.push_back(run_in_json(run, file));
  // What the first reading left out is still missing, and what it doubted is still in doubt.
  constexpr std::array kept_codes = {Code::unreadable_row,  Code::sizes_skipped,      Code::file_unreadable,
                                     Code::cases_missing,   Code::ambiguous_number,   Code::threshold_not_checked,
                                     Code::wrong_placement, Code::collective_doubtful};
  for (const JsonView& finding : whole["findings"].list()) {
    const auto is_its = [&](Code code) { return name_of(code) == finding["code"].words(); };
    const auto* const code = std::find_if(kept_codes.begin(), kept_codes.end(), is_its);
    const std::string severity = finding["severity"].words();
    if (code == kept_codes.end() || severity == name_of(Severity::info)) continue;
    Finding note{*code, severity == name_of(Severity::error) ? Severity::error : Severity::warning,
                 finding["message"].words(), finding["next_step"].words()};
    for (const JsonView& place : finding["evidence"].list()) note.evidence.push_back(place_in_json(place, file.place));
    file.logs.notes.push_back(std::move(note));
  }
}

}  // namespace ringside
