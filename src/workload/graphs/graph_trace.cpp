#include "workload/graphs/graph_trace.h"

#include <algorithm>
#include <queue>

#include "core/text.h"

namespace ringside {
namespace {

/// An operation that never became ready depends on another such one, so following those must come round.
[[noreturn]] void refuse_cycle(const GraphTrace& trace, std::size_t first, const std::vector<std::size_t>& awaited) {
  const auto is_stuck = [&](std::size_t operation) { return awaited[operation - first] > 0; };
  const auto next = [&](std::size_t operation) {
    const std::vector<std::size_t>& after = trace.workload.operations[operation].after;
    return *std::find_if(after.begin(), after.end(), is_stuck);
  };
  std::size_t at = first;
  while (!is_stuck(at)) ++at;
  for (std::vector<bool> seen(awaited.size()); !seen[at - first]; at = next(at)) seen[at - first] = true;
  std::vector<std::string> cycle{trace.words_for(at)};
  for (std::size_t other = next(at); other != at; other = next(other)) cycle.push_back(trace.words_for(other));
  cycle.push_back(cycle.front());
  throw InputError(trace.place_of(at),
                   text("the dependencies of rank {} form a cycle, in which each waits for the next: {}",
                        trace.workload.operations[at].rank, some_of(cycle, " -> ", 12)));
}

}  // namespace

Place GraphTrace::place_of(std::size_t operation) const {
  const Origin& origin = origins[operation];
  return {files[origin.file], ids_are_lines ? static_cast<std::int64_t>(origin.id) : 0};
}

std::string GraphTrace::words_for(std::size_t operation) const {
  const Origin& origin = origins[operation];
  return ids_are_lines ? in_quotes(names[origin.name]) : text("node {} {}", origin.id, in_quotes(names[origin.name]));
}

std::size_t GraphTrace::add(Operation operation, const Origin& origin) {
  if (origins.size() == max_operations)
    throw InputError({name}, text("the job has more than the limit of {} operations", with_commas(max_operations)));
  workload.operations.push_back(std::move(operation));
  origins.push_back(origin);
  return origins.size() - 1;
}

std::vector<std::size_t> dependency_order(const GraphTrace& trace, std::size_t first) {
  const std::vector<Operation>& operations = trace.workload.operations;
  std::vector<std::size_t> awaited(operations.size() - first);
  std::vector<std::pair<std::size_t, std::size_t>> edges;
  using Ready = std::pair<int, std::size_t>;
  std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready;
  const auto make_ready = [&](std::size_t at) {
    // A receive comes last of all, as its message may depend on whatever else this rank can do.
    const Operation::Kind kind = operations[at].kind;
    ready.emplace(kind == Operation::Kind::receive ? 2 : kind == Operation::Kind::compute ? 1 : 0, at);
  };
  for (std::size_t at = first; at < operations.size(); ++at) {
    awaited[at - first] = operations[at].after.size();
    if (operations[at].after.empty()) make_ready(at);
    for (const std::size_t before : operations[at].after) edges.emplace_back(before, at);
  }
  std::sort(edges.begin(), edges.end());
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    const std::size_t done = order.emplace_back(ready.top().second);
    ready.pop();
    for (auto edge = std::lower_bound(edges.begin(), edges.end(), std::pair(done, first));
         edge != edges.end() && edge->first == done; ++edge) {
      if (--awaited[edge->second - first] == 0) make_ready(edge->second);
    }
  }
  if (order.size() < awaited.size()) refuse_cycle(trace, first, awaited);
  return order;
}

}  // namespace ringside
