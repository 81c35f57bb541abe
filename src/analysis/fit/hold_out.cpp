#include "analysis/fit/hold_out.h"

#include <algorithm>
#include <functional>
#include <set>

#include "core/text.h"

namespace ringside {
namespace {

void refuse_absent_value(const std::vector<Run>& runs, const std::string& column, std::string_view wanted) {
  std::set<std::string> found;
  for (const Run& run : runs) {
    for (const Row& row : run.rows) found.insert(lower(column_value(run, row, column)));
  }
  found.erase("");
  if (found.empty()) {
    throw InputError(
        text("no row has a value for {}; expected collective, ranks, nodes, group, algorithm, protocol, "
             "channels or a column of the file",
             in_quotes(column)));
  }
  if (!found.contains(lower(wanted))) {
    throw InputError(
        text("no row has {} for {}; {}", in_quotes(wanted), column, suggestion(wanted, {found.begin(), found.end()})));
  }
}

}  // namespace

std::vector<Run> take_rows_where(std::vector<Run>& runs, const std::string& column,
                                 const std::vector<std::string_view>& values) {
  std::set<std::string> wanted;
  for (const std::string_view value : values) {
    const std::optional<Collective> collective =
        equal_ignoring_case(column, "collective") ? find_collective(value) : std::nullopt;
    const std::string_view plain = collective ? name_of(*collective) : value;
    refuse_absent_value(runs, column, plain);
    wanted.insert(lower(plain));
  }
  std::vector<Run> taken;
  for (Run& run : runs) {
    const auto is_wanted = [&](const Row& row) { return wanted.contains(lower(column_value(run, row, column))); };
    Run part = run;
    std::erase_if(part.rows, std::not_fn(is_wanted));
    std::erase_if(run.rows, is_wanted);
    if (!part.rows.empty()) taken.push_back(std::move(part));
  }
  return taken;
}

FitCases leave_some_out(FitCases& cases) {
  constexpr int one_in = 5;
  FitCases left_out;
  int seen = 2;
  for (FitCase& one : cases) {
    FitCase other = one;
    other.points.clear();
    std::vector<FitPoint> kept;
    for (std::size_t index = 0; index < one.points.size(); ++index) {
      const bool inner = index > 0 && index + 1 < one.points.size();
      (inner && ++seen % one_in == 0 ? other.points : kept).push_back(one.points[index]);
    }
    one.points = std::move(kept);
    if (!other.points.empty()) left_out.push_back(std::move(other));
  }
  return left_out;
}

void drop_points_of(const FitCases& unseen, FitCases& cases) {
  std::set<std::string> lines;
  const auto line_of = [](const FitCase& one, const FitPoint& point) {
    return text("{} {} {} {}", to_string(point.place), describe(one), point.bytes, point.seconds);
  };
  for (const FitCase& one : unseen) {
    for (const FitPoint& point : one.points) lines.insert(line_of(one, point));
  }
  for (FitCase& one : cases) {
    std::erase_if(one.points, [&](const FitPoint& point) { return lines.contains(line_of(one, point)); });
  }
  std::erase_if(cases, [](const FitCase& one) { return one.points.empty(); });
}

}  // namespace ringside
