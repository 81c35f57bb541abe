// The Intel MPI Benchmarks: IMB-MPI1 and IMB-NBC.

#include "core/code.h"
#include "core/units.h"
#include "formats/logs/scan.h"
#include "formats/logs/table_reader.h"

namespace ringside {
namespace {

class ImbReader final : public TableReader {
 public:
  explicit ImbReader(LogFile& file) : file_(file) {}

  bool take(std::string_view line) override {
    if (!line.starts_with('#') && !line.starts_with("Group") && (!open_ || columns_.empty())) return false;
    line = line.substr(0, FactSet::longest_value);
    if (scan::has(line, "#repetitions")) {
      if (!open_ || !open_->rows.empty()) begin();
      columns_.clear();
      for (const std::string_view name : split_blanks(line)) columns_.emplace_back(name);
      return true;
    }
    if (line.starts_with('#')) return take_remark(trim(line.substr(1)));
    return open_ && !columns_.empty() && take_row(*open_, line);
  }

  void finish() override {
    // Only a file that began with IMB's banner should end with its footer.
    if (open_ && !version_.empty()) open_->status = RunStatus::truncated;
    close();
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
      file_.facts.take();
      return;
    }
    if (!version_.empty()) file_.facts.add(Topic::tool_version, "", version_, version_place_);
    file_.ask_for_collective(run);
    file_.end_run(std::move(run));
  }

  void read_benchmark(std::string_view name) {
    Run& run = begin();
    scan::skip(name, "Multi-");
    std::optional<Collective> named = find_collective(name);
    run.nonblocking = !named && name.starts_with('I');
    if (run.nonblocking) named = find_collective(scan::before(name.substr(1), "_pure"));
    run.collective = named;
    usable_ = named.has_value();
    if (usable_) return;
    file_.note(Code::benchmark_skipped, Severity::info,
               text("Left out IMB's {}, which is no collective that Ringside knows.", in_quotes(name)), "",
               file_.place);
  }

  bool take_remark(std::string_view remark) {
    const auto count = [](std::string_view word) {
      const std::int64_t number = to_integer(word).value_or(0);
      return number > 0 && number <= most_ranks ? std::optional(static_cast<int>(number)) : std::nullopt;
    };
    if (remark.starts_with("Intel") && scan::has(remark, "MPI Benchmark")) {
      finish();
      const std::string_view rest = scan::before(remark, ",");
      version_ = rest.substr(std::min(rest.find_first_of("0123456789"), rest.size()));
      version_place_ = file_.place;
    } else if (scan::skip(remark, "Benchmarking ")) {
      read_benchmark(scan::first_word(remark));
    } else if (open_ && remark.starts_with("#processes")) {
      open_->ranks = count(scan::word_after(remark, "="));
    } else if (open_ && remark.starts_with("(") && scan::has(remark, " groups of ")) {
      open_->ranks = count(scan::word_after(remark, " groups of "));
      open_->group = "split";
      if (usable_) file_.facts.add(Topic::setting, "groups", scan::word_after(remark, "("), file_.place);
    } else if (remark.starts_with("All processes entering MPI_Finalize")) {
      close();
    } else {
      return false;
    }
    return true;
  }

  bool take_row(Run& run, std::string_view line) {
    const std::vector<std::string_view> cells = split_blanks(line);
    const bool damaged = cells.size() == columns_.size() && scan::is_numbers(scan::after(line, cells.front()));
    if (!scan::all_digits(cells.front()) && !damaged) return false;
    if (!usable_) return true;
    if (scan::has(line, "out-of-mem") || scan::has(line, "time-out") || scan::has(line, "int-overflow")) {
      file_.note(Code::sizes_skipped, Severity::info, text("IMB skipped sizes: {}", scan::before(cells.at(1), ";")), "",
                 file_.place);
      return true;
    }
    const auto value = [&](std::string_view name) -> std::optional<double> {
      const std::size_t at = std::find(columns_.begin(), columns_.end(), name) - columns_.begin();
      return at < columns_.size() && at < cells.size() ? to_number(cells[at]) : std::nullopt;
    };
    std::optional<double> time;
    for (const std::string_view name : {"t_avg[usec]", "t[usec]", "t_ovrl[usec]", "t_pure[usec]"})
      time = time ? time : value(name);
    const double bytes = value("#bytes").value_or(scan::is_one_of("#bytes", columns_) ? -1 : 0);
    if (cells.size() != columns_.size() || time.value_or(-1) < 0 || bytes < 0 || bytes > most_share_bytes) {
      file_.unreadable_row(line, text("expected {}", counted(std::ssize(columns_), "number")));
      return true;
    }
    Row row = mpi_benchmark_row(run, static_cast<std::uint64_t>(bytes), time.value_or(0) / 1e6);
    if (const std::optional<double> least = value("t_min[usec]")) row.min_seconds = *least / 1e6;
    if (const std::optional<double> most = value("t_max[usec]")) row.max_seconds = *most / 1e6;
    if (value("defects") > 0)
      file_.facts.add(Topic::wrong_data, "", text("defects at {}", format_bytes(bytes)), file_.place);
    row.line = file_.place.line;
    run.rows.push_back(std::move(row));
    return true;
  }

  LogFile& file_;
  std::optional<Run> open_;
  bool usable_ = true;
  std::vector<std::string> columns_;
  std::string version_;
  Place version_place_;
};

}  // namespace

std::unique_ptr<TableReader> imb_reader(LogFile& file) { return std::make_unique<ImbReader>(file); }

}  // namespace ringside
