// Real logs from many clusters and versions.

#include <filesystem>

#include "core/units.h"
#include "formats/logs/csv_columns.h"
#include "formats/logs/scan.h"
#include "formats/logs/table_reader.h"
#include "support/support.h"

namespace ringside {
namespace {

using ExpectedLog = std::map<std::string, std::string>;

std::vector<ExpectedLog> expected_logs() {
  const std::string table = contents_of(data_path("logs/expected.csv"));
  std::vector<std::string> names;
  std::vector<std::string> cells;
  std::vector<ExpectedLog> logs;
  for (const std::string_view line : split(trim(table), '\n')) {
    split_csv(line, ',', names.empty() ? names : cells);
    if (cells.empty()) continue;
    ExpectedLog& log = logs.emplace_back();
    for (std::size_t i = 0; i < names.size(); ++i) log[names[i]] = cells.at(i);
  }
  return logs;
}

/// Where a log doesn't name its collective, the reader may leave it open, but must not guess wrongly.
void expect_collectives_of(const ExpectedLog& expected, const Logs& logs) {
  const std::vector<Run>& runs = logs.runs;
  const std::string& known = expected.at(expected.at("collective").empty() ? "collective_known" : "collective");
  const std::vector<std::string_view> names = split(known, ';');
  for (std::size_t i = 0; i < runs.size(); ++i) {
    Run wanted;
    set_collective(wanted, std::string(names.at(names.size() == 1 ? 0 : i)));
    if (runs[i].collective) {
      EXPECT_EQ(collective_name(runs[i]), collective_name(wanted));
    } else if (!runs[i].rows.empty()) {
      EXPECT_THAT(logs.notes.at(0).message, HasSubstr("which may be " + collective_name(wanted)));
    }
  }
}

void expect_rows_of(const ExpectedLog& expected, const std::vector<Run>& runs) {
  std::size_t rows = 0;
  std::optional<double> peak;
  const Row* largest = nullptr;
  for (const Run& run : runs) {
    rows += run.rows.size();
    for (const Row& row : run.rows) {
      peak = std::max(peak, row.busbw_gbs);
      if (&row == run.rows.data() || row.bytes >= largest->bytes) largest = &row;
    }
  }
  EXPECT_EQ(std::to_string(rows), expected.at("rows"));
  if (largest == nullptr) return;
  EXPECT_EQ(largest->bytes, to_number(expected.at("max_size_bytes")).value_or(0));
  EXPECT_NEAR(largest->seconds * 1e6, to_number(expected.at("time_us_at_max")).value_or(-1), 1e-6);
  if (expected.at("tool").ends_with("-tests")) {
    EXPECT_EQ(peak, to_number(expected.at("peak_busbw_gbps")));
  }
}

void expect_log(const ExpectedLog& expected) {
  const Logs logs = read_logs({data_path("logs/" + expected.at("file"))});
  EXPECT_EQ(std::to_string(logs.runs.size()), expected.at("runs"));
  expect_collectives_of(expected, logs);
  expect_rows_of(expected, logs.runs);
  RunStatus status = RunStatus::ok;
  std::optional<int> ranks;
  std::string version;
  for (const Run& run : logs.runs.empty() ? logs.evidence : logs.runs) {
    EXPECT_EQ(run.tool, expected.at("tool"));
    if (status != RunStatus::failed && run.status != RunStatus::ok) status = run.status;
    if (run.ranks) ranks = run.ranks;
    if (version.empty()) version = value_of(run.facts, Topic::library_version);
  }
  EXPECT_EQ(name_of(status), expected.at("status"));
  EXPECT_EQ(ranks, to_integer(expected.at("ranks")));
  EXPECT_EQ(version, expected.at("nccl_version"));
}

TEST(ReferenceLogs, MatchTheirLabels) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const std::vector<ExpectedLog> logs = expected_logs();
  EXPECT_GE(logs.size(), 41);
  for (const ExpectedLog& expected : logs) {
    SCOPED_TRACE(expected.at("file"));
    expect_log(expected);
  }
}

/// Counts a log's rows without the reader: lines with nccl-tests' type, or with nothing but IMB's numbers.
std::size_t rows_by_eye(const std::string& path) {
  const std::string contents = contents_of(path);
  const bool imb = scan::has(contents, "#repetitions");
  std::size_t rows = 0;
  for (const std::string_view line : split(contents, '\n')) {
    const bool numbers = scan::has(line, ".") && line.find_first_not_of("0123456789. ") == std::string_view::npos;
    if (imb ? numbers : scan::has(line, "   float  ") || scan::has(line, "   double  ")) ++rows;
  }
  return rows;
}

/// The printed bandwidths confirm the time, the collective and the ranks.
void expect_consistent(const Run& run) {
  if (run.rows.empty()) return;
  ASSERT_TRUE(run.collective && run.ranks);
  const Row& row = run.rows.back();
  if (run.collective == Collective::hypercube) return;
  const Row implied = make_row(run.collective.value(), run.ranks.value(), row.total_bytes, row.seconds);
  EXPECT_NEAR(row.busbw_gbs.value_or(-1), implied.busbw_gbs.value_or(0),
              0.006 + (0.001 * implied.busbw_gbs.value_or(0)));
}

/// Files are named like all_reduce_n008.log, n2_g4.log or all_reduce_r0072.log.
void expect_as_named(const Run& run, const std::string& name) {
  const auto number_after = [&](std::string_view mark) {
    return to_integer(scan::leading_digits(scan::after("_" + name, mark)));
  };
  const auto collective = find_collective(name.substr(0, name.rfind('_', name.find_first_of("0123456789"))));
  if (collective) {
    EXPECT_EQ(run.collective, collective);
  }
  if (run.nodes && number_after("_n")) {
    EXPECT_EQ(run.nodes, number_after("_n"));
  }
  if (number_after("_g")) {
    EXPECT_EQ(run.ranks, number_after("_n").value_or(1) * number_after("_g").value_or(0));
  }
}

TEST(ReferenceLogs, OfEverySystemAreReadWhole) {
  SKIP_WITHOUT_REFERENCE_DATA();
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(data_path("systems"))) {
    if (entry.path().extension() != ".log") continue;
    ++files;
    SCOPED_TRACE(entry.path().string());
    const Logs logs = read_logs({entry.path().string()});
    std::size_t rows = 0;
    for (const auto& run : logs.runs) {
      rows += run.rows.size();
      expect_consistent(run);
      expect_as_named(run, entry.path().stem().string());
    }
    EXPECT_EQ(rows, rows_by_eye(entry.path().string()));
    for (const Finding& note : logs.notes)
      EXPECT_TRUE(note.severity == Severity::info || name_of(note.code) == "sizes-skipped") << note.message;
  }
  EXPECT_GT(files, 300);
}

}  // namespace
}  // namespace ringside
