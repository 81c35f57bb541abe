// Since 2024 a collective's kernel says what the call was. Before that, and for batches of sends, only the operator or
// annotation around the kernel's launch does.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "formats/logs/scan.h"
#include "formats/training/kineto_events.h"

namespace ringside {
namespace {

/// By correlation, the arguments that surround the launch of each collective.
std::unordered_map<std::uint32_t, std::int32_t> arguments_around_launches(const RankTrace& trace,
                                                                          const std::vector<CallArguments>& arguments) {
  std::unordered_map<std::uint32_t, std::int32_t> around;
  std::unordered_map<std::int32_t, const RankTrace::Event*> open;  // by thread
  for (const RankTrace::Event& event : trace.events) {
    if (event.kind > RankTrace::Kind::launch && event.call >= 0) {
      const RankTrace::Event*& outer = open[event.lane];
      // An operator that names the group says more than the annotation inside it.
      if (outer == nullptr || outer->end < event.end || arguments[outer->call].group.empty()) outer = &event;
    } else if (const auto outer = open.find(event.lane);
               event.kind == RankTrace::Kind::launch && outer != open.end() && outer->second->end >= event.begin) {
      around[event.correlation] = outer->second->call;
    }
  }
  return around;
}

/// "ncclDevKernel_AllReduce_Sum_f32_RING_LL(...)".
OperationName operation_of_kernel(std::string_view name) {
  OperationName operation = operation_named(scan::before(scan::before(scan::after(name, "_"), "_"), "("));
  if (!operation.collective) operation.words = scan::has(name, "SendRecv") ? "sends and receives" : "collective";
  return operation;
}

void drop_inner_operations(RankTrace& trace) {
  std::unordered_map<std::int32_t, std::int64_t> busy_until;  // by thread
  std::erase_if(trace.events, [&](const RankTrace::Event& event) {
    if (event.kind == RankTrace::Kind::annotation) return trace.names[event.name].starts_with("nccl:");
    if (event.kind != RankTrace::Kind::operation) return false;
    std::int64_t& until = busy_until[event.lane];
    const bool inner = event.end <= until;
    until = std::max(until, event.end);
    return inner;
  });
  trace.events.shrink_to_fit();
}

}  // namespace

void resolve_calls(RankTrace& trace, const std::vector<CallArguments>& arguments) {
  std::sort(trace.events.begin(), trace.events.end(), [](const RankTrace::Event& a, const RankTrace::Event& b) {
    return std::tie(a.begin, b.end, b.kind, a.lane, a.correlation) < std::tie(b.begin, a.end, a.kind, b.lane, b.correlation);
  });
  const auto around = arguments_around_launches(trace, arguments);
  std::map<std::string, int> groups;
  for (int at = 0; at < std::ssize(trace.groups); ++at) groups.emplace(trace.groups[at].name, at);
  for (RankTrace::Event& event : trace.events) {
    std::int32_t given = std::exchange(event.call, -1);
    if (event.kind != RankTrace::Kind::collective) continue;
    if (const auto outer = around.find(event.correlation); given < 0 && outer != around.end()) given = outer->second;
    event.call = static_cast<std::int32_t>(trace.calls.size());
    if (given < 0) {
      trace.calls.push_back({operation_of_kernel(trace.names[event.name])});
      continue;
    }
    const CallArguments& said = arguments[given];
    RankTrace::Call& call = trace.calls.emplace_back(operation_named(said.operation), -1, said.total_bytes,
                                                     said.input_bytes, said.sequence, said.peer);
    if (said.group.empty()) continue;
    const auto [group, fresh] = groups.try_emplace(said.group, trace.groups.size());
    if (fresh) trace.groups.push_back({said.group, said.description, {}});
    call.group = group->second;
    if (trace.groups[call.group].members.size() == 0) trace.groups[call.group].members = said.members;
  }
  drop_inner_operations(trace);
}

}  // namespace ringside
