// The Intel MPI Benchmarks: IMB-MPI1, IMB-NBC, and the puts and gets between two ranks of IMB-RMA and IMB-EXT.

#include <array>
#include <utility>

#include "core/code.h"
#include "core/units.h"
#include "formats/logs/scan.h"
#include "formats/logs/table_reader.h"

namespace ringside {
namespace {

std::optional<Collective> imb_bandwidth_test(std::string_view name) {
  using enum Collective;
  constexpr auto one_sided = std::to_array<std::pair<std::string_view, Collective>>(
      {{"Unidir_put", put_bw}, {"Unidir_get", get_bw}, {"Bidir_put", put_bibw}, {"Bidir_get", get_bibw}});
  for (const auto& [its_name, test] : one_sided) {
    if (equal_ignoring_case(name, its_name)) return test;
  }
  return find_bandwidth_test(name);
}

/// The number that a version begins with: a year from 2017 on, 4 or less before, and 0 if unknown.
std::int64_t imb_release(std::string_view version) { return to_integer(scan::leading_digits(version)).value_or(0); }

/// Up to the first release of 2019, Reduce_scatter's size is the whole vector, and not one rank's share.
bool prints_whole_vector(std::string_view version) {
  const std::int64_t release = imb_release(version);
  if (release != 2019) return release > 0 && release < 2019;
  return version.substr(4).find_first_of("123456789") == std::string_view::npos;
}

class ImbReader final : public TableReader {
 public:
  explicit ImbReader(LogFile& file) : file_(file) {}

  bool take(std::string_view line) override {
    if (line.starts_with("Intel") || (!version_.empty() && !is_digit(line.front()) && !line.starts_with('#'))) {
      // Rendered Markdown has lost the '#' of each comment.
      if (take_comment(line.substr(0, FactSet::longest_value))) return true;
    }
    if (!line.starts_with('#') && !line.starts_with("Group") && (!open_ || columns_.empty())) return false;
    line = line.substr(0, FactSet::longest_value);
    if (scan::has(line, "#repetitions")) {
      if (!open_ || !open_->rows.empty()) begin();
      columns_.clear();
      for (const std::string_view name : split_blanks(line)) columns_.emplace_back(name);
      return true;
    }
    if (line.starts_with('#')) return take_comment(trim(line.substr(1)));
    return open_ && !columns_.empty() && take_row(*open_, line);
  }

  void finish() override {
    // Only a file that began with IMB's banner should end with its footer.
    const bool cut = (open_ && !version_.empty()) || awaits_footer_;
    close();
    // A job that stopped before its first usable table gets a run without rows.
    if (std::exchange(awaits_footer_, false) && !job_has_runs_) {
      begin();
      close();
    }
    // The table that was cut may be one that is left out.
    if (cut && job_has_runs_ && file_.logs.runs.back().status == RunStatus::ok)
      file_.logs.runs.back().status = RunStatus::truncated;
    job_has_runs_ = false;
  }

 private:
  Run& begin() {
    close();
    usable_ = true;
    return open_.emplace(file_.new_run("imb"));
  }

  void close() {
    columns_.clear();
    if (!open_) return;
    Run run = std::move(*open_);
    open_.reset();
    if (!usable_) {
      if (file_.skip_run(std::move(run))) job_has_runs_ = true;
      return;
    }
    if (!version_.empty()) file_.facts.add(Topic::tool_version, "", version_, version_place_);
    has_several_ranks_ = has_several_ranks_ || run.ranks > 1;
    if (run.ranks == 1 && banners_ > 1 && !has_several_ranks_)
      file_.facts.add(Topic::ran_alone, "", "several processes printed a banner each, and ran alone", version_place_);
    job_has_runs_ = true;
    file_.ask_for_collective(run);
    file_.end_run(std::move(run));
  }

  void read_benchmark(std::string_view name) {
    Run& run = begin();
    scan::skip(name, "Multi-");
    std::optional<Collective> named = find_collective(name);
    if (!named) named = imb_bandwidth_test(name);
    run.nonblocking = !named && name.starts_with('I');
    if (run.nonblocking) named = find_collective(scan::before(name.substr(1), "_pure"));
    run.collective = named;
    usable_ = named.has_value();
    if (usable_) return;
    file_.note(Code::benchmark_skipped, Severity::info,
               text("Left out IMB's {}, which is no test that Ringside knows.", in_quotes(name)), "", file_.place);
  }

  /// One-sided tests print a table for each mode.
  void read_mode(std::string_view mode) {
    if (!open_->rows.empty()) {
      Run next = *open_;
      next.rows.clear();
      next.place = file_.place;
      begin() = std::move(next);
    }
    open_->labels["mode"] = lower(mode);
  }

  bool take_comment(std::string_view comment) {
    if (comment.starts_with("Intel") && scan::has(comment, "MPI Benchmark")) {
      finish();
      const std::string_view rest = scan::before(comment, ",");
      version_ = rest.substr(std::min(rest.find_first_of("0123456789"), rest.size()));
      version_place_ = file_.place;
      ++banners_;
      awaits_footer_ = comment.ends_with(" part");
    } else if (scan::has(comment, " invalid for 1 process")) {
      if (!open_ || !usable_ || !open_->rows.empty()) begin().ranks = 1;
      for (const Topic topic : {Topic::ran_alone, Topic::failure}) file_.facts.add(topic, "", comment, file_.place);
    } else if (open_ && scan::skip(comment, "MODE: ")) {
      read_mode(scan::first_word(comment));
    } else if (scan::skip(comment, "Benchmarking ")) {
      read_benchmark(scan::first_word(comment));
    } else if (open_ && comment.starts_with("#processes")) {
      open_->ranks = scan::to_count(scan::word_after(comment, "="));
    } else if (open_ && comment.starts_with("(") && scan::has(comment, " groups of ")) {
      open_->ranks = scan::to_count(scan::word_after(comment, " groups of "));
      open_->group = "split";
      if (usable_) file_.facts.add(Topic::setting, "groups", scan::word_after(comment, "("), file_.place);
    } else if (comment.starts_with("All processes entering MPI_Finalize")) {
      close();
      awaits_footer_ = false;
      file_.run_is_complete = true;
    } else {
      return false;
    }
    return true;
  }

  /// `figure` is a bandwidth test's Mbytes/sec, and any other's time in microseconds.
  Row row_of(const Run& run, std::uint64_t bytes, double figure) const {
    if (run.collective && is_bandwidth_test(*run.collective)) {
      // Before the releases were named for their years, a megabyte had 2^20 bytes.
      const bool binary = imb_release(version_) > 0 && imb_release(version_) < 2017;
      return bandwidth_row(bytes, figure * (binary ? 0x1p20 / 1e6 : 1));
    }
    if (run.collective == Collective::reduce_scatter && run.ranks && prints_whole_vector(version_))
      return make_row(Collective::reduce_scatter, *run.ranks, bytes, figure / 1e6);
    return mpi_benchmark_row(run, bytes, figure / 1e6);
  }

  bool take_row(Run& run, std::string_view line) {
    const std::vector<std::string_view> cells = split_blanks(line);
    const bool damaged = cells.size() == columns_.size() && scan::is_numbers(scan::after(line, cells.front()));
    if (!scan::all_digits(cells.front()) && !damaged) return false;
    if (!usable_) return true;
    if (scan::has(line, "time-out")) {
      file_.note(
          Code::sizes_skipped, Severity::error, "IMB ran out of time, and skipped its larger sizes.",
          "A slow network can cause that, and the missing sizes would show it. Run it again with a larger -time.",
          file_.place);
      return true;
    }
    if (scan::has_any(line, {"out-of-mem", "int-overflow"})) {
      file_.note(Code::sizes_skipped, Severity::info,
                 text("IMB skipped sizes: {}", scan::before(cells.at(cells.size() > 1 ? 1 : 0), ";")), "", file_.place);
      return true;
    }
    const auto value = [&](std::string_view name) -> std::optional<double> {
      const std::size_t at = std::find(columns_.begin(), columns_.end(), name) - columns_.begin();
      return at < columns_.size() && at < cells.size() ? to_number(cells[at]) : std::nullopt;
    };
    const bool bandwidths = run.collective && is_bandwidth_test(*run.collective);
    std::optional<double> figure = bandwidths ? value("Mbytes/sec") : std::nullopt;
    for (const std::string_view name : {"t_avg[usec]", "t[usec]", "t_ovrl[usec]", "t_pure[usec]"}) {
      if (!figure && !bandwidths) figure = value(name);
    }
    const double bytes = value("#bytes").value_or(scan::is_one_of("#bytes", columns_) ? -1 : 0);
    if (cells.size() != columns_.size() || figure.value_or(-1) < 0 || bytes < 0 || bytes > most_share_bytes) {
      file_.unreadable_row(line, text("expected {}", counted(std::ssize(columns_), "number")));
      return true;
    }
    Row row = row_of(run, static_cast<std::uint64_t>(bytes), figure.value_or(0));
    if (const std::optional<double> least = value("t_min[usec]"); least && !bandwidths) row.min_seconds = *least / 1e6;
    if (const std::optional<double> most = value("t_max[usec]"); most && !bandwidths) row.max_seconds = *most / 1e6;
    if (value("defects") > 0)
      file_.facts.add(Topic::wrong_data, "", text("defects at {}", format_bytes(bytes)), file_.place);
    row.line = file_.place.line;
    run.rows.push_back(std::move(row));
    return true;
  }

  LogFile& file_;
  std::optional<Run> open_;
  bool usable_ = true;  // the open table is of a test that Ringside knows
  std::vector<std::string> columns_;
  std::string version_;
  Place version_place_;
  int banners_ = 0;
  bool awaits_footer_ = false;      // IMB itself printed the last banner, which then ends like "MPI-1 part"
  bool has_several_ranks_ = false;  // some run so far
  bool job_has_runs_ = false;       // since the last banner
};

}  // namespace

std::unique_ptr<TableReader> imb_reader(LogFile& file) { return std::make_unique<ImbReader>(file); }

}  // namespace ringside
