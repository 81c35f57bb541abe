// Finds the runs in the text of nccl-tests and rccl-tests.

#include <utility>

#include "core/code.h"
#include "core/units.h"
#include "formats/logs/inference.h"
#include "formats/logs/nccl_ranks.h"
#include "formats/logs/prefixes.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

/// The parts of a run in the order of printing. A step back begins the next run.
enum class NcclPart : std::uint8_t { version, name, settings, rccl, devices, ranks, heading, rows, errors, mean, end };

/// A line's text from its '#' on, with single spaces; patched builds print things before it.
std::string comment_in(std::string_view line) {
  line = line.substr(0, FactSet::longest_value);
  if (!line.starts_with('#')) line = line.substr(std::min(line.find("# "), line.size()));
  scan::skip(line, "#");
  return scan::single_spaced(line);
}

/// The one nccl-tests program that a line mentions.
std::optional<Collective> program_in(std::string_view line) {
  const std::size_t end = line.find("_perf");
  if (end == std::string_view::npos || line.find("_perf", end + 1) != std::string_view::npos) return std::nullopt;
  const std::size_t start = line.find_last_not_of("abcdefghijklmnopqrstuvwxyz_", end) + 1;
  return find_collective(line.substr(start, end - start));
}

class NcclTestsReader final : public TableReader {
 public:
  explicit NcclTestsReader(LogFile& file) : file_(file) {}

  bool take(std::string_view line) override {
    if (is_digit(line.front())) line = without_inner_tags(line, scratch_);
    if (NcclRows::begins_row(line) && !line.starts_with('#')) {
      enter(NcclPart::rows).table.begin_row(line, file_);
      return true;
    }
    if (open_ && open_->table.continue_row(line, file_)) return true;
    if (NcclRows::is_heading(line)) {
      enter(NcclPart::heading).table.read_heading(line);
      return true;
    }
    // The oldest layout has no '#' on its settings and footer, and rendered Markdown has none at all.
    const bool bare = scan::starts_with_any(
        line, {"nThread", "Out of", "Avg bus", "rccl-tests:", "Rank ", "nccl-tests version ", "Collective test "});
    if (bare || line.find('#') != std::string_view::npos) {
      const std::string comment = bare ? comment_in(text("# {}", line)) : comment_in(line);
      if (take_preamble(comment) || take_footer(comment)) return true;
    }
    if (open_ && (open_->part == NcclPart::heading || open_->part == NcclPart::rows) && is_damaged_row(line))
      file_.unreadable_row(line, "expected a size, a count and a type at its start");
    if (const std::optional<Collective> program = program_in(line)) announced_ = program;
    return false;
  }

  void finish() override {
    close();
    runs_without_footer_ = 0;
  }

 private:
  struct OpenRun {
    Run run;
    NcclPart part = NcclPart::version;
    bool has_preamble = false;
    bool named = false;  // the log names its collective
    int footers = 0;
    std::optional<Collective> announced;
    NcclRanks ranks;
    NcclRows table;
  };

  static bool is_damaged_row(std::string_view line) {
    if (line.empty() || line.starts_with('#')) return false;
    const std::vector<std::string_view> cells = split_blanks(line.substr(0, FactSet::longest_value));
    const auto numbers = std::count_if(cells.begin(), cells.end(), [](auto cell) { return to_number(cell); });
    const bool typed = std::any_of(cells.begin(), cells.end(), nccl_type_bytes);
    return numbers == std::ssize(cells) || (numbers >= 4 && (typed || is_digit(line.front())));
  }

  /// The run to which a line of this part belongs: the open one, or a new one.
  OpenRun& enter(NcclPart part) {
    if (open_) {
      // Processes that ran alone finish at different times, so one's rows may follow another's footer.
      const bool late_row = part == NcclPart::rows && runs_without_footer_ >= std::max(open_->footers, 1);
      const bool repeats = part == NcclPart::ranks || part == NcclPart::rows;
      const bool steps_back = part < open_->part || (part == open_->part && !repeats);
      if (steps_back && part < NcclPart::errors && !late_row) close();
    }
    if (!open_) {
      open_ = std::make_unique<OpenRun>(file_.new_run("nccl-tests"));
      file_.add_exports();
    }
    if (part <= NcclPart::heading && announced_) open_->announced = std::exchange(announced_, std::nullopt);
    if (part != NcclPart::rows) open_->table.end_row(file_);
    open_->part = part;
    open_->has_preamble = open_->has_preamble || part <= NcclPart::devices;
    return *open_;
  }

  bool take_preamble(std::string_view comment) {
    std::string_view rest = comment;
    if (scan::skip(rest, "nccl-tests version ") || scan::skip(rest, "rccl-tests version ")) {
      enter(NcclPart::version).run.tool = scan::first_word(comment);
      add(Topic::tool_version, "", scan::first_word(rest));
      add(Topic::library_version, "", nccl_version_text(to_integer(scan::word_after(rest, "library=")).value_or(0)));
    } else if (scan::skip(rest, "Collective test starting: ")) {
      OpenRun& open = enter(NcclPart::name);
      const std::optional<Collective> collective = find_collective(scan::file_name(scan::first_word(rest)));
      open.named = collective.has_value();
      if (collective) open.run.collective = collective;
    } else if (comment.starts_with("nThread")) {
      enter(NcclPart::settings);
      read_settings(comment);
      if (file_.launcher_rank > 0)
        add(Topic::ran_alone, "", "a process other than the first printed a header of its own");
    } else if (scan::skip(rest, "rccl-tests: Version ")) {
      enter(NcclPart::rccl).run.tool = "rccl-tests";
      add(Topic::tool_version, "", rest);
    } else if (comment == "Using devices") {
      enter(NcclPart::devices);
    } else if ((scan::skip(rest, "Rank ") && scan::has(rest, " device ") &&
                (scan::has(rest, " on ") || scan::has(rest, " Pid "))) ||
               (scan::skip(rest, "Device ") && scan::has(rest, " -> ") && scan::has(rest, "[0x"))) {
      OpenRun& open = enter(NcclPart::ranks);
      open.ranks.read(comment, file_);
      // NCCL 1's test programs may print no footer.
      if (comment.starts_with("Device ")) open.has_preamble = false;
    } else if (comment.starts_with("Rank ") && scan::has(comment, " device ") && scan::has(comment, "] ")) {
      // Someone has taken out the hosts before sharing the log, and often most of the ranks too.
      enter(NcclPart::ranks);
      add(Topic::gpu, "", trim(scan::before(scan::after(comment, "]"), "(")));
    } else if (open_ && scan::skip(rest, "Reducing maxBytes to ")) {
      add(Topic::note, "memory", scan::first_word(rest));
    } else {
      return false;
    }
    return true;
  }

  bool take_footer(std::string_view comment) {
    if (!open_) return false;
    if (comment.starts_with("Out of bounds values")) {
      enter(NcclPart::errors);
      if (scan::has(comment, "FAILED")) add(Topic::wrong_data, "", comment);
      if (++open_->footers > 1 && runs_without_footer_ > 0)
        add(Topic::ran_alone, "", "the headers and footers of several processes are interleaved");
      file_.run_is_complete = true;
    } else if (comment.starts_with("Avg bus bandwidth")) {
      enter(NcclPart::mean).footers += open_->footers == 0 ? 1 : 0;
      if (scan::has(comment, "FAILED")) add(Topic::failure, "", text("{} (below NCCL_TESTS_MIN_BW)", comment));
      file_.run_is_complete = true;
    } else if (comment.starts_with("Collective test concluded")) {
      enter(NcclPart::end);
    } else {
      return false;
    }
    return true;
  }

  /// "nThread 1 nGpus 8 ... warmup iters: 5 iters: 20": the words before each number are its name.
  void read_settings(std::string_view comment) {
    std::string name;
    for (std::string_view word : split_blanks(comment)) {
      if (is_digit(word.front())) {
        add(Topic::setting, std::exchange(name, {}), word);
        continue;
      }
      if (word.ends_with(':')) word.remove_suffix(1);
      // Some versions of rccl-tests spell these differently.
      if (word == "nThreads") word = "nThread";
      if (word == "warmupIters") word = "warmup iters";
      name.append(name.empty() ? "" : " ").append(word);
    }
  }

  void add(Topic topic, std::string_view subject, std::string_view value) {
    if (!value.empty()) file_.facts.add(topic, subject, value, file_.place);
  }

  void infer_collective_and_ranks(OpenRun& open) {
    Run& run = open.run;
    open.ranks.describe(run, !run.rows.empty(), file_);
    if (!open.named) infer_collective(run, open.table.clues, open.announced, file_);
    const std::optional<int> implied = ranks_from_numbers(run, open.table.clues);
    if (!implied || implied == run.ranks || (run.ranks && open.ranks.empty())) return;
    if (run.ranks) {
      file_.note(Code::ranks_inferred, Severity::warning,
                 text("The log lists {}, but its table is that of {}.", counted(*run.ranks, "rank"), *implied),
                 "Give the number of nodes with --nodes.", run.place);
      run.nodes = file_.options.nodes;
      run.hosts.clear();
    } else {
      file_.note(Code::ranks_inferred, Severity::info,
                 text("The log doesn't list its ranks; the table's cells give {}.", *implied), "", run.place);
    }
    run.ranks = implied;
  }

  void close() {
    if (!open_) return;
    const std::unique_ptr<OpenRun> open = std::move(open_);
    open->table.end_row(file_);
    Run& run = open->run;
    run.rows = std::move(open->table.rows);
    infer_collective_and_ranks(*open);
    // A pasted piece of a table never had a footer to lose.
    if (open->footers == 0 && (open->has_preamble || run.rows.empty())) run.status = RunStatus::truncated;
    const bool alone = file_.facts.has(Topic::ran_alone);
    file_.end_run(std::move(run));
    count_nodes_as_nccl_does(file_.logs.runs.back());
    if (alone && open->footers > 1) merge_last_runs(file_.logs.runs, runs_without_footer_ + 1);
    runs_without_footer_ =
        open->footers == 0 && file_.logs.runs.back().status == RunStatus::truncated ? runs_without_footer_ + 1 : 0;
  }

  /// Nodes may share a name, and with it their devices' numbers too.
  static void count_nodes_as_nccl_does(Run& run) {
    const std::int64_t nodes = to_integer(value_of(run.facts, Topic::nodes)).value_or(0);
    const bool same_job = run.ranks && find_value(run.facts, Topic::ranks, std::to_string(*run.ranks)) != nullptr;
    if (same_job && run.group == "world" && !run.hosts.empty() && nodes > run.nodes && nodes <= run.ranks)
      run.nodes = static_cast<int>(nodes);
  }

  /// Makes one run of the pieces that the headers of several processes cut it into.
  static void merge_last_runs(std::vector<Run>& runs, int count) {
    Run whole = std::move(runs.back());
    runs.pop_back();
    const auto first = runs.end() - (count - 1);
    std::vector<Row> rows;
    for (auto piece = first; piece != runs.end(); ++piece) {
      rows.insert(rows.end(), piece->rows.begin(), piece->rows.end());
      if (!whole.collective) whole.collective = piece->collective;
      if (!whole.ranks) whole.ranks = piece->ranks;
      if (!whole.nodes) whole.nodes = piece->nodes;
      if (whole.facts.size() < FactSet::most_facts_per_topic) merge_facts(whole.facts, piece->facts);
    }
    whole.rows.insert(whole.rows.begin(), rows.begin(), rows.end());
    if (first != runs.end()) whole.place = first->place;
    runs.erase(first, runs.end());
    runs.push_back(std::move(whole));
  }

  static void merge_facts(std::vector<Fact>& facts, const std::vector<Fact>& more) {
    for (const Fact& fact : more) {
      const auto same = [&](const Fact& known) {
        return known.topic == fact.topic && known.subject == fact.subject && known.value == fact.value;
      };
      if (fact.topic != Topic::unfinished_init && std::none_of(facts.begin(), facts.end(), same)) facts.push_back(fact);
    }
  }

  LogFile& file_;
  std::string scratch_;
  std::unique_ptr<OpenRun> open_;
  std::optional<Collective> announced_;
  int runs_without_footer_ = 0;  // in a row, just before the open one
};

}  // namespace

std::string nccl_version_text(std::int64_t code) {
  if (code < 1000) return "";
  // Up to 2.8 the minor version had one digit.
  const std::int64_t major = code < 10000 ? 1000 : 10000;
  return text("{}.{}.{}", code / major, code % major / 100, code % 100);
}

std::unique_ptr<TableReader> nccl_tests_reader(LogFile& file) { return std::make_unique<NcclTestsReader>(file); }

}  // namespace ringside
