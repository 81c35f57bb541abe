#include "execute/predict/group_algorithms.h"

#include <bit>

#include "core/text.h"
#include "libraries/mpi/costs.h"

namespace ringside {

GroupAlgorithms::GroupAlgorithms(const Machine& machine, std::vector<EndpointId> hosts, bool is_world)
    : machine_(machine) {
  MpiCostModel costs(machine);
  group_ = place_group(machine, std::move(hosts), is_world, costs);
}

const Algorithm& GroupAlgorithms::named(Collective collective, const std::string& name) const {
  const Algorithm& algorithm = algorithm_for(collective, name);
  const std::string reason = algorithm.rounds == nullptr ? "it needs ranks outside the communicator to take part"
                                                         : why_unavailable(algorithm, *group_.shape);
  if (!reason.empty()) throw InputError(text("{} can't run here: {}", algorithm.name, reason));
  return algorithm;
}

const Algorithm& GroupAlgorithms::fastest_for(const Call& call) {
  using enum Collective;
  // In a scatter a member knows only its own size, so that nothing can be forwarded and all must choose alike.
  const Collective kind = call.collective;
  const bool sizes_private = kind == scatter;
  const std::uint64_t elements = call.count * (size_is_sum_of_blocks(kind) ? call.members : 1);
  const std::uint64_t bytes = sizes_private || kind == barrier ? 0 : std::bit_floor(elements * call.element_bytes);

  const Algorithm*& algorithm = fastest_[{kind, bytes}];
  if (algorithm != nullptr) return *algorithm;
  if (sizes_private) {
    algorithm = &algorithm_for(kind, "direct");
  } else {
    const PredictRequest request{.collective = kind, .explain = false};
    const Groups groups = {group_.hosts};
    algorithm =
        find_algorithm(mpi_library({machine_, request, groups, group_.shape->is_world})->time("", bytes).algorithm);
  }
  return *algorithm;
}

const CollectivePlan& GroupAlgorithms::plan_for(const Call& call, const std::string& name) {
  const Algorithm* algorithm = name.empty() ? &fastest_for(call) : named_[{call.collective, name}];
  if (algorithm == nullptr) algorithm = named_[{call.collective, name}] = &named(call.collective, name);
  const auto [entry, is_new] = plans_.try_emplace({call.collective, algorithm});
  if (is_new) entry->second = plan_on(group_, *algorithm, {.collective = call.collective, .members = call.members});
  return entry->second;
}

}  // namespace ringside
