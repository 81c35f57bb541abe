#include <algorithm>

#include "analysis/faults/diagnose.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

constexpr std::size_t most_also_rans = 2;

std::string with_error(const Suspect& suspect) {
  return text("{} ({}, {:.0f}% off)", suspect.words, suspect.fault, suspect.error_percent);
}

std::string also_rans(const Diagnosis& diagnosis, std::size_t leaders) {
  std::vector<std::string> others;
  for (std::size_t at = leaders; at < std::min(diagnosis.suspects.size(), leaders + most_also_rans); ++at) {
    others.push_back(with_error(diagnosis.suspects[at]));
  }
  return join(others, "; ");
}

}  // namespace

std::vector<Finding> findings_of(const Diagnosis& diagnosis, const std::string& subject, const Place& place) {
  const std::vector<Suspect>& suspects = diagnosis.suspects;
  if (suspects.empty()) return {};
  const auto leaders = static_cast<std::size_t>(
      std::count_if(suspects.begin(), suspects.end(), [](const Suspect& one) { return one.leading; }));
  const std::string healthy =
      text("Without a fault, the simulation is {:.0f}% off the measured times.", diagnosis.healthy_error_percent);
  if (leaders == 0) {
    return {
        {Code::no_simulated_cause,
         Severity::info,
         text("No single simulated fault reproduces {}. Nearest: {}. {}", subject, also_rans(diagnosis, 0), healthy),
         "There may be several faults, or the machine may not describe this hardware. Measure one node and then "
         "two, from the smallest size to the largest.",
         {place}}};
  }

  Finding finding{.code = Code::simulated_cause};
  std::vector<std::string> causes;
  std::vector<std::string> tests;
  for (std::size_t at = 0; at < leaders; ++at) {
    const std::string number = leaders > 1 ? text("({}) ", at + 1) : "";
    causes.push_back(number + with_error(suspects[at]));
    tests.push_back(number + suspects[at].test);
    finding.evidence.insert(finding.evidence.end(), suspects[at].evidence.begin(), suspects[at].evidence.end());
  }
  const std::string_view grounds = finding.evidence.empty() ? "Simulation points" : "The log and simulation point";
  finding.message = text("{} to {}{} for {}: {}. {}", grounds, leaders > 1 ? "a tie of " : "",
                         counted(static_cast<std::int64_t>(leaders), "cause"), subject, join(causes, "; "), healthy);
  if (leaders < suspects.size()) finding.message += text(" Less likely: {}.", also_rans(diagnosis, leaders));
  finding.next_step = text("{}{}: {}.", diagnosis.separating_run,
                           leaders == 1                       ? "To confirm it"
                           : diagnosis.separating_run.empty() ? "To tell them apart"
                                                              : " Or test each",
                           join(tests, "; "));
  if (finding.evidence.empty()) finding.evidence = {place};
  return {finding};
}

}  // namespace ringside
