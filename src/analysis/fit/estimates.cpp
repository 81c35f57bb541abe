#include "analysis/fit/estimates.h"

#include <utility>

#include "core/parallel.h"
#include "hardware/keys.h"
#include "libraries/mpi/costs.h"

namespace ringside {

Estimates::Estimates(const MachineSpec& spec, const FitCases& cases) {
  // A search simulates all cases some hundreds of times, which for this many takes a minute or more.
  constexpr double many_messages = 5e5;
  if (Section(spec, "nccl").exists()) return;
  std::vector<std::optional<Estimate>> estimates(cases.size());
  parallel_for(cases.size(), [&](std::size_t index) {
    PredictRequest request = cases[index].request;
    for (const FitPoint& point : cases[index].points) request.sizes.push_back(point.bytes);
    estimates[index] = Estimate::of(machine_for(spec, cases[index]), request);
  });
  double messages = 0;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    std::optional<Estimate>& estimate = estimates[index];
    if (!estimate) continue;
    messages += estimate->messages();
    Case estimated{std::move(*estimate)};
    for (const FitPoint& point : cases[index].points) estimated.factors[point.bytes] = 1;
    cases_.emplace(identity_of(cases[index]), std::move(estimated));
  }
  if (messages < many_messages) cases_.clear();
}

std::optional<std::vector<Row>> Estimates::rows(const MachineSpec& spec, const FitCase& one) const {
  const auto found = empty() ? cases_.end() : cases_.find(identity_of(one));
  if (found == cases_.end()) return std::nullopt;
  const auto& [estimate, factors] = found->second;
  const Machine machine = machine_for(spec, one);
  if (!estimate.suits(machine)) return std::nullopt;
  MpiCostModel costs(machine);
  std::vector<Row> rows(one.points.size());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const auto factor = factors.find(one.points[at].bytes);
    if (factor == factors.end()) return std::nullopt;
    rows[at].seconds = estimate.seconds(machine, factor->first, costs) * factor->second;
  }
  return rows;
}

void Estimates::correct(const MachineSpec& spec, const FitCases& cases,
                        const std::vector<std::vector<Row>>& simulated) {
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const std::optional<std::vector<Row>> estimated = rows(spec, cases[index]);
    if (!estimated) continue;
    std::map<std::uint64_t, double>& factors = cases_.at(identity_of(cases[index])).factors;
    for (std::size_t at = 0; at < estimated->size(); ++at) {
      const double seconds = (*estimated)[at].seconds;
      if (seconds > 0) factors[cases[index].points[at].bytes] *= simulated[index][at].seconds / seconds;
    }
  }
}

}  // namespace ringside
