#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "execute/exact.h"
#include "execute/replay/collective_log.h"

namespace ringside {

class GroupAlgorithms;

/// Each communicator has a context for its point-to-point messages, and then one for each kind of collective.
constexpr std::uint32_t contexts_per_communicator = 1 + collective_count;

/// Ranks that call collectives together.
struct Communicator {
  std::uint32_t first_context = 0;
  std::string name;               // empty for the world
  std::vector<EndpointId> hosts;  // by member
  CollectiveLog calls;
  std::shared_ptr<GroupAlgorithms> algorithms;  // made when it is first needed
};

/// How a communicator carries out a call.
struct ChosenSchedule {
  const Schedule* schedule = nullptr;
  int lanes = 1;
  std::span<const EndpointId> endpoints;  // the members' hosts, and then any switches that take part
};

/// SimGrid's algorithms on its platforms; on Ringside's own machines the fastest that their library has, wherever
/// there is a choice. An algorithm that the user names goes before either.
class CollectiveChoice {
 public:
  /// Throws an InputError for a name that the collective doesn't have.
  CollectiveChoice(const Machine& machine, std::map<Collective, std::string> named);

  /// May put `call` into the form that the schedule expects.
  ChosenSchedule plan(Communicator& communicator, Call& call, const CollectiveLog::Turn& turn) const;

 private:
  bool has_fastest(const Call& call) const;

  const Machine& machine_;
  std::map<Collective, std::string> named_;
  std::array<Schedule, collective_count> simgrid_schedules_;
};

}  // namespace ringside
