// The text that mpi/bench/table.cpp prints: a heading for the job, then one run for each collective, group and
// algorithm or emulation.

#include <set>

#include "core/code.h"
#include "core/units.h"
#include "formats/logs/scan.h"
#include "formats/logs/table_reader.h"

namespace ringside {
namespace {

constexpr int bench_table_format = 1;

/// The value in "... key=value ..."; empty if there is none.
std::string_view bench_setting(std::string_view settings, std::string_view key) {
  for (const std::string_view word : split_blanks(settings)) {
    if (equal_ignoring_case(scan::before(word, "="), key)) return scan::after(word, "=");
  }
  return {};
}

class RingsideBenchReader final : public TableReader {
 public:
  explicit RingsideBenchReader(LogFile& file) : file_(file) {}

  bool take(std::string_view line) override {
    line = line.substr(0, FactSet::longest_value);
    if (scan::skip(line, "#")) return take_comment(trim(line));
    if (job_ && line.starts_with("ringside-bench: rank ")) {
      file_.facts.add(Topic::failure, "", line, file_.place);
      return true;
    }
    if (!open_ || file_.run_is_complete || !is_digit(line.front())) return false;
    take_row(*open_, line);
    return true;
  }

  void finish() override {
    // Without its last line, a job may lack whole runs.
    if (job_ && !job_->facts.empty() && !open_) begin_run();
    if (open_ && (!file_.run_is_complete || !job().facts.empty())) open_->status = RunStatus::truncated;
    close();
    job_.reset();
  }

 private:
  /// What the heading says about all the runs below it.
  struct Job {
    std::vector<Fact> facts;  // empty in an excerpt without the heading
    std::optional<int> nodes;
    std::string grid;
    std::string time;
    std::vector<std::string> hosts;
    std::set<std::string, std::less<>> known_hosts;
  };

  Job& job() { return job_ ? *job_ : job_.emplace(); }

  void add_to_job(Topic topic, std::string_view subject, std::string_view value) {
    if (value.empty() || job().facts.size() == FactSet::most_facts_per_topic) return;
    job().facts.push_back({topic, std::string(subject), std::string(value), file_.place});
  }

  int count_in(std::string_view settings, std::string_view key) const {
    const std::string_view word = bench_setting(settings, key);
    if (const std::optional<int> count = scan::to_count(word)) return *count;
    throw InputError(file_.place, text("{} is {}; expected a whole number from 1 to {}", key, in_quotes(word),
                                       with_commas(most_ranks)));
  }

  bool take_comment(std::string_view comment) {
    std::string_view rest = comment;
    const std::string key = lower(scan::take_word(rest));
    rest = trim(rest);
    if (key == "ringside-bench" && !bench_setting(rest, "format").empty()) {
      read_banner(rest);
    } else if (key == "run:" && !bench_setting(rest, "collective").empty()) {
      read_run(rest);
    } else if (!job_) {
      return false;
    } else if (key == "finished") {
      if (open_ && !file_.run_is_complete) open_->status = RunStatus::truncated;
      // The last run stays open, so that a crash after this line counts against it.
      job_.reset();
      file_.run_is_complete = true;
    } else {
      return open_ ? take_run_comment(*open_, key, rest) : take_job_comment(key, rest);
    }
    return true;
  }

  void read_banner(std::string_view banner) {
    finish();
    file_.run_is_complete = false;
    if (const std::string_view format = bench_setting(banner, "format"); to_integer(format) != bench_table_format) {
      throw InputError(file_.place, text("this is format {} of ringside-bench; expected {}, so update Ringside",
                                         in_quotes(format), bench_table_format));
    }
    add_to_job(Topic::tool_version, "", scan::first_word(banner));
  }

  bool take_job_comment(std::string_view key, std::string_view rest) {
    if (key == "library:") {
      add_to_job(Topic::library_version, "", rest);
    } else if (key == "environment:") {
      add_to_job(Topic::environment, scan::before(rest, "="), scan::after(rest, "="));
    } else if (key == "host:") {
      const std::string_view name = bench_setting(rest, "name").substr(0, FactSet::longest_host);
      if (job().hosts.size() < FactSet::most_hosts && job().known_hosts.emplace(name).second)
        job().hosts.emplace_back(name);
    } else if (key == "job:") {
      job().nodes = count_in(rest, "nodes");
      job().grid = lower(bench_setting(rest, "grid"));
      job().time = lower(bench_setting(rest, "time"));
      // Under the names that nccl-tests' settings have.
      for (const auto& [own, name] : {std::pair{"iters", "iters"}, std::pair{"warmup_iters", "warmup iters"},
                                      std::pair{"datatype", "type"}, std::pair{"op", "op"}, std::pair{"time", "time"}})
        add_to_job(Topic::setting, name, bench_setting(rest, own));
    } else {
      return false;
    }
    return true;
  }

  Run& begin_run() {
    close();
    file_.run_is_complete = false;
    Run& run = open_.emplace(file_.new_run("ringside-bench"));
    if (job().nodes) run.nodes = job().nodes;
    run.hosts = job().hosts;
    for (const Fact& fact : job().facts) file_.facts.add(fact.topic, fact.subject, fact.value, fact.place);
    return run;
  }

  void read_run(std::string_view settings) {
    if (open_ && !file_.run_is_complete) open_->status = RunStatus::truncated;
    // A line that was cut must not cost the runs before it.
    if (bench_setting(settings, "algorithm").empty() && bench_setting(settings, "emulation").empty()) {
      begin_run().status = RunStatus::truncated;
      return;
    }
    Run& run = begin_run();
    run.collective = at_place(file_.place, [&] { return parse_collective(bench_setting(settings, "collective")); });
    run.ranks = count_in(settings, "ranks");
    if (const std::string_view group = bench_setting(settings, "group"); !group.empty()) run.group = lower(group);
    if (run.group != "world" && !job().grid.empty()) run.labels["grid"] = job().grid;
    for (const char* label : {"algorithm", "emulation"}) {
      if (const std::string_view value = bench_setting(settings, label); !value.empty())
        run.labels[label] = lower(value);
    }
  }

  bool take_run_comment(Run& run, std::string_view key, std::string_view rest) {
    if (key == "error:") {
      file_.facts.add(Topic::failure, "", rest, file_.place);
    } else if (key == "skipped:") {
      skipped_ = true;
      file_.note(Code::sizes_skipped, Severity::info, text("{} skipped {}.", describe(run), rest), "", file_.place);
    } else if (key == "end:") {
      file_.run_is_complete = true;
      if (!equal_ignoring_case(rest, "ok")) run.status = RunStatus::failed;
    } else {
      return key == "bytes" || key == "phase";
    }
    return true;
  }

  void take_row(Run& run, std::string_view line) {
    enum Column : std::uint8_t { bytes, first, least, mean, most, slowest, algbw, busbw, wrong, ran, columns };
    const std::vector<std::string_view> cells = split_blanks(line);
    const auto whole = [&](Column column) { return to_integer(cells[column]).value_or(-1); };
    const auto seconds = [&](Column column) { return to_number(cells[column]).value_or(-1) / 1e6; };
    if (cells.size() != columns || std::min({seconds(first), seconds(least), seconds(mean), seconds(most)}) < 0 ||
        whole(bytes) < 0 || whole(slowest) < 0 || whole(slowest) >= most_ranks ||
        (cells[wrong] != "-" && whole(wrong) < 0)) {
      return file_.unreadable_row(line, "expected a size, 4 times, a rank, 2 bandwidths, a count and an algorithm");
    }
    const Column time = job().time == "min" ? least : job().time == "max" ? most : mean;
    Row row =
        make_row(run.collective.value_or(Collective::barrier), run.ranks.value_or(1), whole(bytes), seconds(time));
    row.min_seconds = seconds(least);
    row.max_seconds = seconds(most);
    row.first_call_seconds = seconds(first);
    row.slowest_rank = static_cast<int>(whole(slowest));
    if (cells[wrong] != "-") row.wrong_values = whole(wrong);
    if (cells[ran] != "-") row.algorithm = lower(cells[ran]);
    row.line = file_.place.line;
    file_.add_wrong_data(row, file_.place);
    run.rows.push_back(std::move(row));
  }

  void close() {
    if (!open_) return;
    Run run = std::move(*open_);
    open_.reset();
    // An algorithm that the library refused at every size was never a run.
    if (std::exchange(skipped_, false) && run.rows.empty() && run.status == RunStatus::ok) {
      file_.skip_run(std::move(run));
    } else {
      file_.end_run(std::move(run));
    }
  }

  LogFile& file_;
  std::optional<Job> job_;
  std::optional<Run> open_;
  bool skipped_ = false;
};

}  // namespace

std::unique_ptr<TableReader> ringside_bench_reader(LogFile& file) {
  return std::make_unique<RingsideBenchReader>(file);
}

}  // namespace ringside
