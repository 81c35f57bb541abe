// The OSU Micro-Benchmarks' collectives, blocking or not, osu_latency and the bandwidth tests.

#include <algorithm>
#include <utility>

#include "core/code.h"
#include "core/units.h"
#include "formats/logs/nccl_rows.h"
#include "formats/logs/osu_sizes.h"
#include "formats/logs/scan.h"
#include "formats/logs/table_reader.h"

namespace ringside {
namespace {

/// "OSU MPI-CUDA Non-blocking All-to-All Personalized Exchange Latency Test v7.4". Nothing for a test that isn't read.
std::optional<Collective> osu_test_in(std::string_view title) {
  using enum Collective;
  const std::string words = lower(title);
  const auto has = [&](std::string_view part) { return scan::has(words, part); };
  if (has("neighbor") || has("partitioned") || has("congestion") || has("atomic")) return std::nullopt;
  if (has("bandwidth")) {
    const bool both_ways = has("bi-directional") || has("bidirectional");
    if (has("put")) return both_ways ? put_bibw : put_bw;
    if (has("get")) return both_ways ? get_bibw : get_bw;
    if (has("multiple")) return mbw_mr;
    return both_ways ? bibw : bw;
  }
  if (!has("latency")) return std::nullopt;
  if (has("reduce scatter")) return reduce_scatter;
  std::vector<std::string_view> names = split_blanks(title);
  for (const std::string_view name : names) {
    if (const std::optional<Collective> collective = find_collective(name)) return collective;
  }
  std::erase(names, "Persistent");
  // "OSU MPI_Put Latency Test" is one-sided.
  return names.size() > 3 && names[2] == "Latency" && !scan::has(names[1], "_") ? std::optional(pingpong)
                                                                                : std::nullopt;
}

/// "OSU MPI Allgather Latency Test v7.4", and no sentence about it.
bool is_osu_title(std::string_view line) {
  return line.starts_with("OSU ") &&
         (line.ends_with(" Test") || scan::after(line, " Test v") == scan::last_word(line).substr(1));
}

/// What a command line says of a sweep, as a shell's trace or a prompt shows it: "+ mpirun ./osu_bcast -m 4:65536".
struct OsuCommand {
  std::optional<std::int64_t> largest_bytes;  // nothing without -m
  Place place;
};

/// Nothing for another line, or for one whose options are in variables.
std::optional<OsuCommand> osu_command_in(std::string_view line, const Place& place) {
  const std::vector<std::string_view> words = split_blanks(line);
  auto word =
      std::ranges::find_if(words, [](std::string_view one) { return scan::file_name(one).starts_with("osu_"); });
  // A script such as osu_run.sh may add options of its own.
  if (word == words.end() || scan::has(scan::file_name(*word), ".")) return std::nullopt;
  const bool is_launched = scan::has_any(line, {"mpirun", "mpiexec", "srun", "aprun", "jsrun"});
  OsuCommand command{.place = place};
  for (++word; word != words.end() && !scan::is_one_of(*word, {"|", ">", ";", "&&"}); ++word) {
    if (scan::has(*word, "$") || *word == "\\") return std::nullopt;
    std::string_view range = *word;
    if (!scan::skip(range, "--message-size") && !scan::skip(range, "-m")) continue;
    if (!scan::skip(range, "=") && range.empty() && word + 1 != words.end()) range = *++word;
    if (range.ends_with(':')) continue;
    command.largest_bytes = to_integer(range.substr(range.find(':') + 1));
    if (!command.largest_bytes) return std::nullopt;
  }
  return is_launched || command.largest_bytes ? std::optional(command) : std::nullopt;
}

class OsuReader final : public TableReader {
 public:
  explicit OsuReader(LogFile& file) : file_(file) {}

  bool take(std::string_view line) override {
    if (scan::has(line, "osu_")) note_command(line.substr(0, FactSet::longest_value));
    if (line.starts_with('#')) return take_comment(trim(line.substr(1, FactSet::longest_value)));
    if (!is_digit(line.front()) && take_message(line)) return true;
    if (!open_ || (open_->usable && !open_->has_heading) || NcclRows::begins_row(line)) return false;
    return take_row(*open_, line.substr(0, FactSet::longest_value));
  }

  void finish() override {
    if (!open_) return;
    Run run = std::move(open_->run);
    const bool usable = open_->usable;
    open_.reset();
    if (!usable) {
      file_.skip_run(std::move(run));
      return;
    }
    if (const std::optional<MemoryLimit> limit = std::exchange(memory_limit_, std::nullopt)) {
      const bool by_rows = !limit->bytes && !run.rows.empty();
      file_.facts.add(Topic::note, "memory", std::to_string(by_rows ? run.rows.back().bytes : limit->bytes.value_or(0)),
                      limit->place);
    }
    if (run.rows.empty()) run.status = RunStatus::truncated;
    file_.ask_for_collective(run);
    if (run.collective && !run.ranks && run.collective != Collective::barrier &&
        (size_is_sum_of_blocks(*run.collective) || run.collective == Collective::allreduce)) {
      file_.note(Code::ranks_unknown, Severity::warning,
                 text("OSU doesn't print its ranks, without which the bus bandwidth{} unknown.",
                      prints_shares(run) ? " and the total sizes are" : " is"),
                 "Give them with --ranks.", run.place);
    }
    file_.end_run(std::move(run));
  }

 private:
  struct Open {
    Run run;
    bool usable = true;  // it is a test that Ringside knows
    bool has_heading = false;
    bool sized = true;  // a row begins with its size, unlike a barrier's
    bool bandwidths = false;
    bool refused = false;    // the test said that it needs other ranks
    std::size_t values = 1;  // after the size
    std::size_t min_at = 0;  // 0 where there is none
    std::size_t max_at = 0;
    std::string type;
  };

  struct MemoryLimit {
    std::optional<std::uint64_t> bytes;
    Place place;
  };

  Open& begin() {
    finish();
    return open_.emplace(Open{file_.new_run("osu")});
  }

  /// A script that is printed whole lists several commands, of which none need be the next table's.
  void note_command(std::string_view line) {
    std::optional<OsuCommand> command = osu_command_in(line, file_.place);
    if (!command) return;
    commands_differ_ = commands_differ_ || (command_ && command_->largest_bytes != command->largest_bytes);
    command_ = std::move(command);
  }

  /// The lines without a '#': what goes to standard error, and comments that were rendered as Markdown's headings.
  bool take_message(std::string_view line) {
    if (is_osu_title(line) ||
        (open_ && scan::starts_with_any(line, {"Size", "Datatype: ", "Avg Latency", "Send Buffer"})))
      return take_comment(line.substr(0, FactSet::longest_value));
    if (line.starts_with("Warning! Limiting max message size to: ")) return take_memory_limit(line);
    const bool too_few = line.starts_with("This test requires at least two processes");
    if (!too_few && !line.starts_with("This test requires exactly two processes")) return false;
    if (!open_ || !open_->usable || !open_->run.rows.empty()) begin();
    // One "exactly two" may mean too many ranks. Only rank 0 prints it, so a second one means that each ran alone.
    if (too_few || std::exchange(open_->refused, true)) file_.facts.add(Topic::ran_alone, "", line, file_.place);
    file_.facts.add(Topic::failure, "", line, file_.place);
    return true;
  }

  /// The warning has no line ending, so that whatever is printed next follows it.
  bool take_memory_limit(std::string_view line) {
    const std::string_view size = scan::after(line, ": ");
    const std::string_view digits = scan::leading_digits(size);
    constexpr std::string_view ending = "higher message sizes.";
    const std::size_t end = line.rfind(ending);
    const std::string_view rest = end == std::string_view::npos ? "" : trim(line.substr(end + ending.size()));
    if (rest.starts_with("# OSU")) finish();
    memory_limit_ = {.place = file_.place};
    // Without the full stop, the size is the one that was asked for, and only the last row shows the limit.
    if (size.substr(digits.size()).starts_with('.')) memory_limit_->bytes = to_integer(digits);
    if (!rest.empty()) take(rest);
    return true;
  }

  void read_title(std::string_view title) {
    Open& open = begin();
    const std::vector<std::string_view> words = split_blanks(title);
    const std::optional<Collective> test = osu_test_in(title);
    open.usable = test.has_value();
    if (const std::optional<OsuCommand> command = std::exchange(command_, {});
        !std::exchange(commands_differ_, false) && command) {
      file_.facts.add(Topic::note, asked_size_note,
                      command->largest_bytes ? std::to_string(*command->largest_bytes) : "default", command->place);
    }
    if (!test) {
      return file_.note(
          Code::benchmark_skipped, Severity::warning,
          text("Left out {}: of OSU's tests, only collectives, osu_latency and bandwidths are read.", in_quotes(title)),
          "", file_.place);
    }
    set_test(open.run, *test);
    open.run.nonblocking = scan::has(lower(title), "non-blocking") && !is_bandwidth_test(*test);
    if (scan::has(title, "Persistent")) open.run.labels["calls"] = "persistent";
    for (const std::string_view library : {"NCCL", "RCCL", "OpenSHMEM", "UPC++", "UPC"}) {
      if (words[1].starts_with(library)) open.run.labels.try_emplace("library", library);
    }
    if (words.back().starts_with('v')) file_.facts.add(Topic::tool_version, "", words.back().substr(1), file_.place);
    file_.facts.add(Topic::setting, "library", words[1], file_.place);
  }

  static void set_test(Run& run, Collective test) {
    run.collective = test;
    if (test == Collective::pingpong || (is_bandwidth_test(test) && test != Collective::mbw_mr)) run.ranks = 2;
  }

  /// "Size Bandwidth (MB/s)", or osu_mbw_mr's "Size MB/s Messages/s".
  void read_bandwidth_heading(std::string_view heading) {
    if (!open_ || (open_->usable && !is_bandwidth_test(open_->run.collective.value_or(Collective::barrier)))) {
      const Collective one_pair = scan::has(heading, "Bi-") ? Collective::bibw : Collective::bw;
      set_test(begin().run, scan::has(heading, "Messages/s") ? Collective::mbw_mr : one_pair);
    }
    open_->has_heading = open_->bandwidths = true;
    open_->values = scan::has(heading, "Messages/s") ? 2 : std::max<std::size_t>(split(heading, ')').size() - 1, 1);
  }

  /// "Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)".
  void read_buffers(std::string_view comment) {
    const std::string buffers = text("{} {}", scan::before(scan::after(comment, "("), ")"),
                                     scan::before(scan::after(scan::after(comment, ")"), "("), ")"));
    if (buffers != "H H") open_->run.labels["buffers"] = buffers;
  }

  /// A column's name ends with its unit in brackets.
  void read_heading(std::string_view heading) {
    Open& open = open_ && !open_->bandwidths && (open_->run.rows.empty() || open_->run.collective) ? *open_ : begin();
    open.has_heading = true;
    open.sized = heading.starts_with("Size");
    const std::vector<std::string_view> names = split(heading, ')');
    open.values = names.size() - 1;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i].starts_with("Min Latency")) open.min_at = i;
      if (names[i].starts_with("Max Latency")) open.max_at = i;
    }
  }

  /// With -T all, one title is followed by a table for each type.
  void read_datatype(std::string_view type) {
    if (!open_->run.rows.empty() && open_->type != type) {
      Open next = *open_;
      open_->run.labels["type"] = open_->type;
      finish();
      next.run.rows.clear();
      next.run.place = file_.place;
      next.run.labels["type"] = type;
      open_ = std::move(next);
    }
    open_->type = type;
    file_.facts.add(Topic::setting, "type", type, file_.place);
  }

  bool take_comment(std::string_view comment) {
    if (comment.starts_with("OSU ") && scan::has(comment, " Test")) {
      read_title(comment);
    } else if (scan::starts_with_any(comment, {"Size", "Avg Latency", "Overall("}) &&
               scan::has_any(comment, {"Latency", "Overall"}) && scan::has(comment, "(us)")) {
      read_heading(comment);
    } else if (comment.starts_with("Size") && scan::has(comment, "MB/s") &&
               (open_ || scan::has_any(comment, {"Bandwidth (MB/s)", "Messages/s"}))) {
      read_bandwidth_heading(comment);
    } else if (open_ && open_->usable && scan::skip(comment, "Datatype: ")) {
      read_datatype(scan::before(comment, "."));
    } else if (open_ && (comment.starts_with("Send Buffer on ") || comment.starts_with("Rank 0 Memory on "))) {
      read_buffers(comment);
    } else if (open_ && scan::skip(comment, "[ pairs: ")) {
      const std::int64_t pairs = to_integer(scan::first_word(comment)).value_or(0);
      if (pairs > 0 && pairs <= most_ranks / 2) open_->run.ranks = static_cast<int>(2 * pairs);
    } else {
      return false;
    }
    return true;
  }

  bool take_row(Open& open, std::string_view line) {
    std::string_view rest = line;
    const std::optional<std::int64_t> bytes = open.sized ? to_integer(scan::take_word(rest)) : 0;
    if (!open.usable) return bytes.has_value();
    // A time always has decimals, so one without them was cut off or is other output.
    const bool timed = scan::has(scan::first_word(rest), ".") && to_number(scan::first_word(rest));
    if (!timed && !(open.sized && bytes)) return false;
    if (!bytes && (!scan::is_numbers(rest) || line.find_first_of("0123456789") > 1)) return false;
    std::vector<double> values;
    bool stray = false;  // other output, such as "real: 3 1.2 s"
    for (const std::string_view cell : split_blanks(rest)) {
      if (cell == "Pass" || cell == "Fail") continue;
      const double value = to_number(cell).value_or(-1);
      stray = value < 0 && values.size() == open.values && !is_digit(cell.front());
      if (value < 0) break;
      values.push_back(value);
    }
    if (!bytes || !timed || stray || values.size() < open.values || *bytes < 0 || *bytes > most_share_bytes) {
      file_.unreadable_row(
          line, text("expected a size and {} with decimals", counted(static_cast<int>(open.values), "number")));
      return true;
    }
    // A table without sizes has one row.
    open.has_heading = open.sized;
    Row row = open.bandwidths ? bandwidth_row(*bytes, values.front())
                              : mpi_benchmark_row(open.run, *bytes, values.front() / 1e6);
    if (open.min_at > 0 && open.min_at < values.size()) row.min_seconds = values[open.min_at] / 1e6;
    if (open.max_at > 0 && open.max_at < values.size()) row.max_seconds = values[open.max_at] / 1e6;
    if (scan::has(rest, "Pass")) row.wrong_values = 0;
    if (scan::has(rest, "Fail"))
      file_.facts.add(Topic::wrong_data, "", text("validation failed at {}", format_bytes(*bytes)), file_.place);
    row.line = file_.place.line;
    open.run.rows.push_back(std::move(row));
    return true;
  }

  LogFile& file_;
  std::optional<Open> open_;
  std::optional<MemoryLimit> memory_limit_;  // it may be printed before the title
  std::optional<OsuCommand> command_;        // since the last title
  bool commands_differ_ = false;
};

}  // namespace

std::unique_ptr<TableReader> osu_reader(LogFile& file) { return std::make_unique<OsuReader>(file); }

}  // namespace ringside
