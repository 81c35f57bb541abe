#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "execute/predict/library.h"
#include "libraries/mpi/placed_group.h"

namespace ringside {

/// The catalogue's algorithms for one communicator of a replayed program.
class GroupAlgorithms {
 public:
  /// `machine` must outlive this object. `hosts` has the host of each member.
  GroupAlgorithms(const Machine& machine, std::vector<EndpointId> hosts, bool is_world);

  /// The schedule, lanes and endpoints for a call; the plan's own `call` is a placeholder. The plan lives as long as
  /// this object. Without a name, it is the library's fastest at the nearest power of two below the call's size.
  /// All members must therefore pass the same size, wherever MPI demands that. Throws an InputError that says why
  /// if the named algorithm can't run.
  const CollectivePlan& plan_for(const Call& call, const std::string& name = "");

 private:
  const Algorithm& fastest_for(const Call& call);
  const Algorithm& named(Collective collective, const std::string& name) const;

  const Machine& machine_;
  PlacedGroup group_;
  std::map<std::pair<Collective, std::uint64_t>, const Algorithm*> fastest_;
  std::map<std::pair<Collective, std::string>, const Algorithm*> named_;
  std::map<std::pair<Collective, const Algorithm*>, CollectivePlan> plans_;
};

}  // namespace ringside
