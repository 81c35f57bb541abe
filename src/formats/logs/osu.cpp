// The OSU Micro-Benchmarks' latency tests: collectives, blocking or not, and osu_latency.

#include "core/code.h"
#include "core/units.h"
#include "formats/logs/nccl_rows.h"
#include "formats/logs/scan.h"
#include "formats/logs/table_reader.h"

namespace ringside {
namespace {

class OsuReader final : public TableReader {
 public:
  explicit OsuReader(LogFile& file) : file_(file) {}

  bool take(std::string_view line) override {
    if (line.starts_with('#')) return take_remark(trim(line.substr(1, FactSet::longest_value)));
    if (!open_ || (open_->usable && !open_->has_heading) || NcclRows::begins_row(line)) return false;
    return take_row(*open_, line.substr(0, FactSet::longest_value));
  }

  void finish() override {
    if (!open_) return;
    Run run = std::move(open_->run);
    const bool usable = open_->usable;
    open_.reset();
    if (!usable) {
      file_.facts.take();
      return;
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
    bool usable = true;
    bool has_heading = false;
    bool sized = true;
    std::size_t values = 1;  // after the size
    std::size_t min_at = 0;  // 0 where there is none
    std::size_t max_at = 0;
    std::string type;
  };

  Open& begin() {
    finish();
    return open_.emplace(Open{file_.new_run("osu")});
  }

  /// "OSU MPI-CUDA Non-blocking All-to-All Personalized Exchange Latency Test v7.4".
  void read_title(std::string_view title) {
    Open& open = begin();
    const std::vector<std::string_view> words = split_blanks(title);
    std::optional<Collective> named;
    for (const std::string_view word : words) named = named ? named : find_collective(word);
    if (named == Collective::reduce && scan::has(lower(title), "reduce scatter")) named = Collective::reduce_scatter;
    // "OSU MPI_Put Latency Test" is one-sided.
    if (words.size() > 3 && words[2] == "Latency" && !scan::has(words[1], "_")) {
      named = Collective::pingpong;
      open.run.ranks = 2;
    }
    if (named) open.run.collective = named;
    open.run.nonblocking = scan::has(lower(title), "non-blocking");
    open.usable = named && scan::has(title, "Latency") && !scan::has(title, "Neighbor");
    if (!open.usable) {
      return file_.note(
          Code::benchmark_skipped, Severity::warning,
          text("Left out {}: of OSU's tests, only collectives and osu_latency are read.", in_quotes(title)), "",
          file_.place);
    }
    if (words.back().starts_with('v')) file_.facts.add(Topic::tool_version, "", words.back().substr(1), file_.place);
    file_.facts.add(Topic::setting, "library", words[1], file_.place);
  }

  /// A column's name ends with its unit in brackets.
  void read_heading(std::string_view heading) {
    Open& open = open_ && (open_->run.rows.empty() || open_->run.collective) ? *open_ : begin();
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

  bool take_remark(std::string_view remark) {
    if (remark.starts_with("OSU ") && scan::has(remark, " Test")) {
      read_title(remark);
    } else if ((remark.starts_with("Size") || remark.starts_with("Avg Latency") || remark.starts_with("Overall(")) &&
               (scan::has(remark, "Latency") || scan::has(remark, "Overall")) && scan::has(remark, "(us)")) {
      read_heading(remark);
    } else if (open_ && open_->usable && scan::skip(remark, "Datatype: ")) {
      read_datatype(scan::before(remark, "."));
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
    Row row = mpi_benchmark_row(open.run, *bytes, values.front() / 1e6);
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
};

}  // namespace

std::unique_ptr<TableReader> osu_reader(LogFile& file) { return std::make_unique<OsuReader>(file); }

}  // namespace ringside
