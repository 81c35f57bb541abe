// With NCCL_DEBUG_SUBSYS=COLL or ALL, each collective, send and receive writes a line, and the ranks of a node take
// turns at the file. A small alltoall then takes a time in proportion to its peers times the ranks per node, which no
// cost of the hardware does. A fit that lacked this cost would take it for latency. One that always had it would use it
// to explain any slow alltoall, and be far off at larger scales. So it is added only where the other costs have failed.

#include "analysis/fit/call_logging.h"

#include <algorithm>
#include <cmath>

#include "analysis/fit/model.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr const char* log_line_path = "nccl.log_line_time";
// A formatted write to a file, from a page cache to a network file system.
constexpr double least_line_seconds = 0.5e-6;
constexpr double most_line_seconds = 64e-6;

/// The lines that a node writes for each point.
Numbers lines_per_call(MachineSpec spec, const FitCases& cases) {
  constexpr double endless_seconds = 100;
  apply(spec, {log_line_path, text("{}s", endless_seconds)});
  Numbers lines;
  for (const FitCase& one : cases) {
    FitCase smallest = one;
    smallest.points.resize(1);
    lines.insert(lines.end(), one.points.size(), simulate_case(spec, smallest).front().seconds / endless_seconds);
  }
  return lines;
}

}  // namespace

std::optional<FitParameter> find_call_logging(const MachineSpec& spec, const ParameterChoice& choice,
                                              const FitCases& cases, const Numbers& residuals) {
  const auto holds_it = [&](const std::string& key) { return key == "all" || path_of(spec, key) == log_line_path; };
  const auto is_alltoall = [](const FitCase& one) { return one.request.collective == Collective::alltoall; };
  if (!Section(spec, "nccl").exists() || Section(spec, "nccl").value("log_line_time") > 0 ||
      std::ranges::any_of(choice.hold, holds_it) || std::ranges::count_if(cases, is_alltoall) < 2)
    return std::nullopt;
  const Numbers lines = lines_per_call(spec, cases);
  const double scatter = typical_residual(residuals);
  const auto cost_at = [&](double line_seconds) {
    double cost = 0;
    std::size_t at = 0;
    for (const FitCase& one : cases) {
      for (const FitPoint& point : one.points) {
        cost -= std::log(
            robust_weight(std::max(residuals[at], std::log(lines[at] * line_seconds / point.seconds)), scatter));
        ++at;
      }
    }
    return cost;
  };
  constexpr double worthwhile = 0.85;  // of the cost
  constexpr int steps_per_doubling = 8;
  double least_cost = worthwhile * cost_at(0);
  std::optional<FitParameter> found;
  for (int step = 0; step <= steps_per_doubling * std::log2(most_line_seconds / least_line_seconds); ++step) {
    const double seconds = least_line_seconds * std::exp2(static_cast<double>(step) / steps_per_doubling);
    if (cost_at(seconds) >= least_cost) continue;
    least_cost = cost_at(seconds);
    found = {log_line_path, ValueKind::seconds, seconds, least_line_seconds / 2, 2 * most_line_seconds};
  }
  return found;
}

Finding call_logging_finding(const FitParameter& parameter, double seconds) {
  return {
      Code::calls_logged, Severity::warning,
      text(
          "Small alltoalls take {} for each send and each receive of a node's ranks, as when NCCL logs every call. The "
          "fitted machine has that cost too.",
          format_seconds(seconds)),
      text("Measure again without COLL or ALL in NCCL_DEBUG_SUBSYS. To predict such runs now, give --set {}=0us.",
           parameter.key())};
}

}  // namespace ringside
