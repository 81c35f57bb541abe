// The answers of ncclras, which asks the processes of a running job how many operations each has launched.
#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "core/units.h"
#include "formats/logs/scan.h"
#include "formats/training/plain_data.h"
#include "formats/training/training_files.h"

namespace ringside {
namespace {

int ras_count_in(std::string_view word) {
  return static_cast<int>(std::min<std::int64_t>(to_integer(scan::leading_digits(word)).value_or(0), most_ranks));
}

/// "Rank 3 -- GPU 3 managed by process 77 on node ADDRESS", or "Process 77 on node ADDRESS managing GPU 3".
RasReport::Process process_in(std::string_view line) {
  const bool ranked = line.starts_with("Rank ");
  return {std::string(scan::word_after(line, " on node ")), to_integer(scan::word_after(line, "rocess ")).value_or(0),
          ranked ? ras_count_in(scan::word_after(line, "Rank ")) : -1};
}

class RasText {
 public:
  explicit RasText(RasReport& report) : report_(report) {}

  void take(std::string_view line) {
    if (line.starts_with("Communicators...") || line == "Errors" || line == "Warnings") {
      section_ = scan::first_word(line);
      whole_ = whole_ || line == "Warnings";
    } else if (section_ == "Communicators..." && !line.empty() && is_digit(line.front())) {
      const std::vector<std::string_view> cells = split_blanks(line);
      if (cells.size() > 5) report_.job_ranks = std::max(report_.job_ranks, ras_count_in(cells[5]));
    } else if (section_ == "Errors" || section_ == "Warnings") {
      take_finding(line);
    }
  }

  bool is_whole() const { return whole_; }

 private:
  enum class List : std::uint8_t { none, counts, lost, failed };

  void take_finding(std::string_view line) {
    if (line.find_first_not_of('=') == std::string_view::npos) return;
    report_.has_errors = report_.has_errors || section_ == "Errors";
    const std::string_view heading = scan::last_word(line);
    if (line.starts_with('#') || heading == line) {
      communicator_ = scan::before(scan::after(line, "("), ")");
      list_ = heading == "DEAD" || heading == "INCOMPLETE" ? List::lost : List::none;
      if (heading == "ERROR") list_ = List::failed;
    } else if (scan::has(line, "have different")) {
      operation_ = trim(scan::before(scan::after(line, "different"), "operation counts"));
      list_ = scan::has(line, "operation counts") ? List::counts : List::none;
    } else if (list_ == List::counts && scan::has(line, " launched ")) {
      report_.counts.push_back({communicator_,
                                operation_,
                                to_integer(scan::word_after(line, "up to operation ")).value_or(0),
                                std::max(1, ras_count_in(line)),
                                {}});
    }
    if (!scan::has(line, " on node ")) return;
    if (list_ == List::counts && !report_.counts.empty()) report_.counts.back().processes.push_back(process_in(line));
    if (list_ == List::lost) report_.lost.push_back(process_in(line));
    if (list_ == List::failed) report_.failed.push_back(process_in(line));
  }

  RasReport& report_;
  std::string_view section_;
  std::string communicator_;
  std::string operation_;
  List list_ = List::none;
  bool whole_ = false;
};

RasReport::Process process_of(PlainData::Value rank, int communicator_size = 0) {
  return {std::string(rank["host"].words()), rank["pid"].count(std::int64_t{1} << 40),
          static_cast<int>(rank["rank"].count(most_ranks, -1)), communicator_size};
}

void add_ras_communicator(PlainData::Value communicator, RasReport& report) {
  constexpr double starting = 7;  // ncclInProgress
  const std::string name = text("{}{}", communicator["hash"].words(), communicator["secondary_hash"].words());
  report.communicators.push_back({name, static_cast<int>(communicator["size"].count(most_ranks))});
  report.job_ranks = std::max(report.job_ranks, report.communicators.back().size);
  std::map<std::pair<std::string_view, std::int64_t>, std::vector<RasReport::Process>> by_count;
  for (const PlainData::Value rank : communicator["ranks"]) {
    rank["collective_counts"].for_each_pair([&](std::string_view operation, PlainData::Value count) {
      by_count[{operation, count.count(std::int64_t{1} << 62)}].push_back(process_of(rank));
    });
    for (const char* key : {"init_state", "async_error"}) {
      const double state = rank["status"][key].number();
      if (state != 0 && state != starting) report.failed.push_back(process_of(rank));
    }
  }
  for (auto& [key, processes] : by_count) {
    const auto ranks = static_cast<int>(processes.size());
    report.counts.push_back({name, std::string(key.first), key.second, ranks, std::move(processes)});
  }
  for (const PlainData::Value rank : communicator["missing_ranks"]) {
    report.has_errors = true;
    if (rank["status"]["unresponsive"].number() != 0 || rank["status"]["considered_dead"].number() != 0)
      report.lost.push_back(process_of(rank, report.communicators.back().size));
  }
}

RasReport ras_report_in(PlainData::Value top, const std::string& file) {
  RasReport report{.file = file};
  for (const PlainData::Value communicator : top["communicators"]) add_ras_communicator(communicator, report);
  report.time = top["timestamp"].words();
  // No communicator may hold all ranks.
  std::set<std::pair<std::string_view, std::int64_t>> processes;
  for (const RasReport::Process& process : report.lost) processes.emplace(process.host, process.pid);
  for (const RasReport::Count& count : report.counts) {
    for (const RasReport::Process& process : count.processes) processes.emplace(process.host, process.pid);
  }
  report.job_ranks = std::max(report.job_ranks, static_cast<int>(processes.size()));
  return report;
}

RasReport ras_report_in(std::span<const std::string_view> lines, const std::string& file) {
  RasReport report{.file = file};
  RasText reader(report);
  std::string words;
  for (const std::string_view line : lines) {
    reader.take(line);
    for (const std::string_view word : split_blanks(line)) words += word;
  }
  report.digest = std::hash<std::string>()(words);
  if (!reader.is_whole()) throw InputError("the report of ncclras is cut short: it has no section 'Warnings'");
  return report;
}

/// Where the report before this "Job summary" ends. The versions that come first, and a date, are the later one's.
std::size_t end_of_report_before(const std::vector<std::string_view>& lines, std::size_t summary) {
  std::size_t end = summary;
  while (!lines[end - 1].starts_with("==") && lines[end - 1] != "Job summary" &&
         !scan::has_any(lines[end - 1], {" launched ", " on node "}))
    --end;
  return end;
}

}  // namespace

std::vector<RasReport> read_ras_text(Input& input) {
  std::string bytes = read_whole(input);
  std::replace(bytes.begin(), bytes.end(), '\r', '\n');
  const std::vector<std::string_view> lines = split({bytes.data(), bytes.size() - json_padding}, '\n');
  std::vector<RasReport> reports;
  std::size_t start = 0;
  bool first = true;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (lines[at] != "Job summary" || std::exchange(first, false)) continue;
    const std::size_t end = end_of_report_before(lines, at);
    reports.push_back(ras_report_in(std::span(lines).subspan(start, end - start), input.name()));
    start = end;
  }
  reports.push_back(ras_report_in(std::span(lines).subspan(start), input.name()));
  return reports;
}

std::vector<RasReport> read_ras_json(Input& input) {
  std::vector<RasReport> reports;
  for_each_json_object(input, [&](PlainData::Value top) { reports.push_back(ras_report_in(top, input.name())); });
  return reports;
}

}  // namespace ringside
