#include "workload/workload.h"

#include <numeric>

namespace ringside {

void add_repeated_calls(Workload& workload, const Groups& groups, const Call& call, int calls) {
  const int first_group = static_cast<int>(workload.groups.size());
  for (const std::vector<EndpointId>& hosts : groups) {
    std::vector<int>& ranks = workload.groups.emplace_back(hosts.size());
    std::iota(ranks.begin(), ranks.end(), static_cast<int>(workload.hosts.size()));
    workload.hosts.insert(workload.hosts.end(), hosts.begin(), hosts.end());
  }
  for (int made = 0; made < calls; ++made) {
    for (int group = first_group; group < std::ssize(workload.groups); ++group) {
      for (const int rank : workload.groups[group]) {
        workload.operations.push_back(
            {.kind = Operation::Kind::collective, .rank = rank, .group = group, .call = call});
      }
    }
  }
}

}  // namespace ringside
