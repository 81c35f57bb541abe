// The JSON of nccl-tests (-J) and of rccl-tests.

#include <array>

#include "core/units.h"
#include "formats/logs/json_values.h"
#include "formats/logs/nccl_ranks.h"
#include "formats/logs/nccl_rows.h"
#include "formats/logs/scan.h"
#include "formats/logs/sources.h"

namespace ringside {
namespace {

std::optional<double> json_microseconds(const JsonView& value) {
  const std::optional<double> number = value.number();
  return number ? std::optional(*number / 1e6) : std::nullopt;
}

/// With -C 1 there is only the host's time, and the bandwidth gives the real one.
std::optional<double> json_result_seconds(const JsonView& result, std::uint64_t bytes) {
  if (const std::optional<double> seconds = json_microseconds(result["time"])) return seconds;
  const double algbw = result["alg_bw"].number().value_or(0);
  return algbw > 0 ? std::optional(static_cast<double>(bytes) / algbw / 1e9) : std::nullopt;
}

void add_json_wrong(Row& row, const JsonView& wrong) {
  if (const std::optional<double> count = wrong.number())
    row.wrong_values = row.wrong_values.value_or(0) + static_cast<std::int64_t>(std::min(*count, 1e15));
}

Row nccl_json_row(const JsonView& result) {
  const auto bytes = static_cast<std::uint64_t>(result["size"].integer().value_or(0));
  const JsonView timed = result["out_of_place"].exists() ? result["out_of_place"] : result["in_place"];
  const std::optional<double> seconds = json_result_seconds(timed, bytes);
  if (!result["size"].exists() || !seconds) throw InputError("expected a size and a time");
  Row row{.bytes = bytes,
          .total_bytes = bytes,
          .seconds = *seconds,
          .algbw_gbs = timed["alg_bw"].number(),
          .busbw_gbs = timed["bus_bw"].number(),
          .in_place_seconds = json_result_seconds(result["in_place"], bytes),
          .min_seconds = json_microseconds(result["out_of_place_per_iter"]["min_us"]),
          .max_seconds = json_microseconds(result["out_of_place_per_iter"]["max_us"]),
          .type = lower(result["type"].words()),
          .op = nccl_op_name(result["redop"].words())};
  add_json_wrong(row, result["out_of_place"]["nwrong"]);
  add_json_wrong(row, result["in_place"]["nwrong"]);
  return row;
}

/// The settings get the names that the text has for them.
void read_nccl_json_config(const JsonView& config, bool ran, Run& run, LogFile& file) {
  constexpr auto settings =
      std::to_array<std::pair<const char*, std::string_view>>({{"nthreads", "nThread"},
                                                               {"ngpus", "nGpus"},
                                                               {"minimum_bytes", "minBytes"},
                                                               {"maximum_bytes", "maxBytes"},
                                                               {"warmup_iters", "warmup iters"},
                                                               {"iterations", "iters"},
                                                               {"aggregated_iterations", "agg iters"},
                                                               {"validation", "validation"},
                                                               {"graph", "graph"}});
  for (const auto& [key, name] : settings) {
    if (config[key].exists()) file.facts.add(Topic::setting, name, config[key].words(), file.place);
  }
  // There is one device for each process, not for each GPU.
  const std::vector<JsonView> devices = config["devices"].list();
  const std::int64_t each = std::int64_t{config["nthreads"].count().value_or(1)} * config["ngpus"].count().value_or(1);
  if (each > most_ranks || each * std::ssize(devices) > most_ranks)
    throw InputError(text("the run has more than the limit of {} ranks", with_commas(most_ranks)));
  NcclRanks processes;
  int number = 0;
  for (const JsonView& device : devices) {
    const std::string host = device["hostname"].words();
    processes.add(number++, static_cast<int>(device["group"].integer(0, most_ranks).value_or(0)), host,
                  device["device"].words(), device["device_hex"].words());
    if (const std::string gpu = device["device_info"].words(); !trim(gpu).empty())
      file.facts.add(Topic::gpu, "", trim(gpu), file.place, host);
  }
  processes.describe(run, ran, file);
  if (!processes.empty()) run.ranks = run.ranks.value_or(1) * static_cast<int>(each);
}

void read_nccl_json_ending(const JsonView& whole, Run& run, LogFile& file) {
  const auto failed = [](const JsonView& verdict) { return verdict["okay"].words() == "false"; };
  if (!whole["out_of_bounds"].exists()) run.status = RunStatus::truncated;
  if (failed(whole["out_of_bounds"])) file.facts.add(Topic::wrong_data, "", "out_of_bounds is not okay", file.place);
  // Before 2.17.9 the key is misspelt.
  if (failed(whole["average_bus_bandwidth"]) || failed(whole["average_bus_bandwidith"]))
    file.facts.add(Topic::failure, "", "the average bus bandwidth is below NCCL_TESTS_MIN_BW", file.place);
  // This is only the last warning that NCCL raised in rank 0, harmless or not.
  for (const JsonView& error : whole["errors"].list()) {
    if (const std::string words = error.words(); !trim(words).empty())
      file.facts.add(Topic::warning, remark_subject, trim(words), file.place);
  }
}

}  // namespace

void read_nccl_tests_json(const JsonView& whole, LogFile& file) {
  if (!whole["nccl_version"].exists() && !whole["config"]["devices"].exists() && !whole["start_time"].exists()) return;
  Run run = file.new_run("nccl-tests");
  if (const std::vector<JsonView> words = whole["args"].list(); !words.empty()) {
    const std::string program = words.front().words();
    if (const auto collective = find_collective(scan::file_name(program))) run.collective = collective;
  }
  if (const std::string version = nccl_version_text(whole["nccl_version"].integer().value_or(0)); !version.empty())
    file.facts.add(Topic::library_version, "", version, file.place);
  for (const JsonView& entry : whole["env"].list()) {
    const std::string setting = entry.words();
    if (const std::string_view name = scan::before(setting, "="); is_tuning_variable(name))
      file.facts.add(Topic::environment, name, scan::after(setting, "="), file.place);
  }
  read_nccl_json_config(whole["config"], !whole["results"].list().empty(), run, file);
  int number = 0;
  for (const JsonView& result : whole["results"].list()) {
    ++number;
    try {
      Row row = nccl_json_row(result);
      if (!row.op.empty()) file.facts.add(Topic::setting, "op", row.op, file.place);
      file.add_wrong_data(row, file.place);
      run.rows.push_back(std::move(row));
      if (result["type"].exists()) file.facts.add(Topic::setting, "type", result["type"].words(), file.place);
    } catch (const InputError& error) {
      file.unreadable_row(text("result {}", number), error.what());
    }
  }
  read_nccl_json_ending(whole, run, file);
  file.ask_for_collective(run);
  file.end_run(std::move(run));
}

void read_rccl_record(const JsonView& record, LogFile& file) {
  try {
    Run run = file.new_run("rccl-tests");
    set_collective(run, record["name"].words());
    // Its ranks are processes.
    if (const std::optional<int> processes = record["ranks"].count())
      run.ranks = *processes * static_cast<int>(record["gpusPerRank"].integer(1, most_ranks / *processes).value_or(1));
    // A build without MPI has this instead.
    if (const std::optional<int> gpus = record["gpus"].count()) run.ranks = gpus;
    if (const std::optional<int> nodes = record["nodes"].count()) run.nodes = nodes;
    const std::optional<std::int64_t> size = record["size"].integer();
    const std::optional<double> seconds = json_microseconds(record["time"]);
    if (!size || !seconds) throw InputError("expected a size and a time");
    const auto bytes = static_cast<std::uint64_t>(*size);
    Row row{bytes, bytes, *seconds, record["algBw"].number(), record["busBw"].number()};
    row.line = file.place.line;
    row.type = lower(record["type"].words());
    row.op = nccl_op_name(record["redop"].words());
    add_json_wrong(row, record["wrong"]);
    file.add_rccl_record(std::move(run), std::move(row), record["inPlace"].integer() == 1);
  } catch (const InputError& error) {
    file.unreadable_row("", error.what());
  }
}

}  // namespace ringside
