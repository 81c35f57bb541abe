#include "execute/replay/communicator.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "execute/predict/group_algorithms.h"
#include "schedules/catalogue.h"
#include "schedules/simgrid_algorithms.h"

namespace ringside {
namespace {

bool has_equal_blocks(const Call& call) {
  return std::adjacent_find(call.counts.begin(), call.counts.end(), std::not_equal_to{}) == call.counts.end();
}

}  // namespace

CollectiveChoice::CollectiveChoice(const Machine& machine, std::map<Collective, std::string> named)
    : machine_(machine), named_(std::move(named)) {
  // A platform names SimGrid's algorithms, and a machine file ours.
  std::map<Collective, std::string> of_simgrid = machine.messaging.algorithms;
  if (!machine.from_simgrid) named_.merge(std::exchange(of_simgrid, {}));
  for (int kind = 0; kind < collective_count; ++kind) {
    simgrid_schedules_.at(kind) = simgrid_schedule(static_cast<Collective>(kind), of_simgrid);
  }
  for (const auto& [collective, name] : of_simgrid) {
    if (simgrid_schedules_.at(static_cast<std::size_t>(collective))) continue;
    throw InputError(text("the {} algorithm {} is not supported; {}", name_of(collective), in_quotes(name),
                          suggestion(name, simgrid_algorithm_names(collective))));
  }
  for (const auto& [collective, name] : named_) algorithm_for(collective, name);
}

/// Where blocks differ in size, and in scans, libraries exchange the blocks directly, as SimGrid does.
bool CollectiveChoice::has_fastest(const Call& call) const {
  using enum Collective;
  if (machine_.from_simgrid) return false;
  constexpr std::array direct = {allgatherv, alltoallv, gatherv, scatterv, scan, exscan};
  return std::find(direct.begin(), direct.end(), call.collective) == direct.end() && has_equal_blocks(call);
}

ChosenSchedule CollectiveChoice::plan(Communicator& communicator, Call& call, const CollectiveLog::Turn& turn) const {
  const auto name = named_.find(call.collective);
  if (call.members == 1 || (name == named_.end() && !has_fastest(call))) {
    return {&simgrid_schedules_[static_cast<std::size_t>(call.collective)], 1, communicator.hosts};
  }
  if (call.collective == Collective::reduce_scatter && has_equal_blocks(call)) {
    call.count = call.counts[0];
    call.counts = {};
  }
  // The steps of these algorithms depend on the size, so a rank with a size of its own would lose the others.
  if (turn.first_bytes && call.counts.empty()) {
    call.element_bytes = std::max(call.element_bytes, 1U);
    call.count = static_cast<std::uint64_t>(*turn.first_bytes) / call.element_bytes;
    if (call.collective == Collective::reduce_scatter) call.count /= call.members;
  }
  if (!communicator.algorithms) {
    communicator.algorithms =
        std::make_shared<GroupAlgorithms>(machine_, communicator.hosts, communicator.name.empty());
  }
  const CollectivePlan& plan = communicator.algorithms->plan_for(call, name == named_.end() ? "" : name->second);
  return {&plan.schedule, plan.lanes, plan.endpoints};
}

}  // namespace ringside
