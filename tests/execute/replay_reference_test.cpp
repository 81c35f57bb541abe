// tests/system/test_simgrid_reference.py runs all the cases, with those of the long trace, in the optimised program.
#include "core/text.h"
#include "core/units.h"
#include "engine/flow.h"
#include "execute/replay/replay.h"
#include "formats/simgrid/hostfile.h"
#include "formats/simgrid/platform.h"
#include "formats/trace/trace_files.h"
#include "support/support.h"

namespace ringside {
namespace {

using SimgridCase = std::map<std::string, std::string>;

std::string simgrid_data(const std::string& name) { return data_path("simgrid/" + name); }

std::vector<SimgridCase> simgrid_cases(const std::string& name) {
  const std::string table = contents_of(simgrid_data(name));
  const std::vector<std::string_view> lines = split(trim(table), '\n');
  const std::vector<std::string_view> columns = split(lines[0], ',');
  std::vector<SimgridCase> cases(lines.size() - 1);
  for (std::size_t row = 0; row < cases.size(); ++row) {
    const std::vector<std::string_view> cells = split(lines[row + 1], ',');
    for (std::size_t i = 0; i < columns.size(); ++i) cases[row][std::string(columns[i])] = cells.at(i);
  }
  return cases;
}

void expect_simgrids_time(SimgridCase& row, const std::vector<Application>& applications) {
  SCOPED_TRACE(row["case"]);
  const Machine machine = read_simgrid_platform(simgrid_data(row["platform"]), {row["options"]});
  const std::vector<EndpointId> hosts =
      row["hostfile"].empty() ? hosts_by_name(machine) : read_hostfile(simgrid_data(row["hostfile"]), machine);
  const double expected = *to_number(row["full_update_12_digits"]);
  for (const auto& [tolerance, error] : {std::pair(exact_tolerance, 1e-6), std::pair(default_replay_tolerance, 1e-3)}) {
    const ReplayResult result = replay(machine, applications, {.hosts = hosts, .tolerance = tolerance});
    EXPECT_TRUE(is_valid_run(result));
    EXPECT_NEAR(result.seconds / expected, 1, error) << "at tolerance " << tolerance;
  }
}

TEST(SimgridReference, ShortTracesTakeSimGridsTime) {
  SKIP_WITHOUT_REFERENCE_DATA();
  std::vector<SimgridCase> cases = simgrid_cases("expected.csv");
  std::erase_if(cases, [](const SimgridCase& row) { return row.at("case").starts_with("trace32"); });
  ASSERT_FALSE(cases.empty());
  for (SimgridCase& row : cases) {
    std::vector<Application> applications;
    applications.push_back({"", read_trace(simgrid_data(row["trace"]), {})});
    EXPECT_EQ(std::to_string(applications[0].trace.ranks.size()), row["ranks"]);
    expect_simgrids_time(row, applications);
  }
}

TEST(SimgridReference, SeveralApplicationsTakeSimGridsTime) {
  SKIP_WITHOUT_REFERENCE_DATA();
  std::vector<SimgridCase> cases = simgrid_cases("expected_multi.csv");
  std::erase_if(cases, [](const SimgridCase& row) { return !row.at("case").starts_with("multi_small"); });
  ASSERT_FALSE(cases.empty());
  for (SimgridCase& row : cases) expect_simgrids_time(row, read_applications(simgrid_data(row["description"]), {}));
}

TEST(SimgridReference, TheThreeDialectsGiveOneTime) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const Machine machine = read_simgrid_platform(simgrid_data("platforms/flat32_fastcpu.xml"), {});
  const auto seconds = [&](const std::string& trace) {
    const Application application{"", read_trace(simgrid_data(trace), {})};
    return replay(machine, {&application, 1}, {.hosts = hosts_by_name(machine)}).seconds;
  };
  const double current = seconds("trace32-current.list");
  EXPECT_EQ(seconds("trace32-2014b.list"), current);
  EXPECT_EQ(seconds("trace32-2014a"), current);
}

}  // namespace
}  // namespace ringside
