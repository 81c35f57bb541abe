#include "schedules/simgrid_algorithms.h"

#include <array>

#include "schedules/simgrid_patterns.h"

namespace ringside {
namespace {

struct SimgridAlgorithm {
  Collective collective;
  std::string_view name;
  simgrid::Pattern pattern = nullptr;
  /// In place of `pattern`, for those that end in the selected broadcast.
  std::int64_t (*with_bcast)(simgrid::Pattern, const Call&, int, std::int64_t, Step&) = nullptr;
};

std::int64_t simgrid_default_allreduce(const Call& call, int rank, std::int64_t number, Step& step) {
  return simgrid::reduce_then_bcast(simgrid::binomial_bcast, call, rank, number, step);
}

constexpr auto simgrid_algorithms = std::to_array<SimgridAlgorithm>({
    {Collective::allreduce, "default", simgrid_default_allreduce},
    {Collective::allreduce, "redbcast", nullptr, simgrid::reduce_then_bcast},
    {Collective::allreduce, "lr", nullptr, simgrid::allreduce_ring},
    {Collective::allreduce, "rdb", simgrid::allreduce_doubling},
    {Collective::allgather, "default", simgrid::allgather_at_once},
    {Collective::allgather, "ring", simgrid::growing_shift},
    {Collective::allgather, "bruck", simgrid::allgather_bruck},
    {Collective::allgatherv, "default", simgrid::allgather_at_once},
    {Collective::alltoall, "default", simgrid::alltoall_default},
    {Collective::alltoall, "basic_linear", simgrid::alltoall_linear},
    {Collective::alltoall, "pair", simgrid::alltoall_pair},
    {Collective::alltoall, "ring", simgrid::growing_shift},
    {Collective::alltoall, "bruck", simgrid::alltoall_bruck},
    {Collective::alltoallv, "default", simgrid::alltoallv_at_once},
    {Collective::barrier, "default", simgrid::flat_barrier},
    {Collective::broadcast, "default", simgrid::binomial_bcast},
    {Collective::broadcast, "binomial_tree", simgrid::binomial_bcast},
    {Collective::broadcast, "flattree", simgrid::flat_from_root},
    {Collective::reduce, "default", simgrid::flat_to_root},
    {Collective::gather, "default", simgrid::flat_to_root},
    {Collective::gatherv, "default", simgrid::flat_to_root},
    {Collective::scatter, "default", simgrid::flat_from_root},
    {Collective::scatterv, "default", simgrid::flat_from_root},
    {Collective::reduce_scatter, "default", simgrid::reduce_scatter_default},
    {Collective::scan, "default", simgrid::scan_at_once},
    {Collective::exscan, "default", simgrid::scan_at_once},
});

const SimgridAlgorithm* find_simgrid_algorithm(Collective collective, const std::map<Collective, std::string>& chosen) {
  const auto choice = chosen.find(collective);
  const std::string name = choice == chosen.end() ? "default" : choice->second;
  for (const SimgridAlgorithm& algorithm : simgrid_algorithms) {
    if (algorithm.collective == collective && algorithm.name == name) return &algorithm;
  }
  return nullptr;
}

}  // namespace

Schedule simgrid_schedule(Collective collective, const std::map<Collective, std::string>& chosen) {
  const SimgridAlgorithm* algorithm = find_simgrid_algorithm(collective, chosen);
  if (algorithm == nullptr) return {};
  if (algorithm->pattern != nullptr) {
    return [algorithm](const Call& call, const Turn& turn, Step& step) {
      return turn.number < algorithm->pattern(call, turn.member, turn.number, step);
    };
  }
  const SimgridAlgorithm* selected = find_simgrid_algorithm(Collective::broadcast, chosen);
  const simgrid::Pattern bcast = selected != nullptr ? selected->pattern : simgrid::binomial_bcast;
  return [algorithm, bcast](const Call& call, const Turn& turn, Step& step) {
    return turn.number < algorithm->with_bcast(bcast, call, turn.member, turn.number, step);
  };
}

}  // namespace ringside
