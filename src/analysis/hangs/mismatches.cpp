#include "analysis/hangs/mismatches.h"

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_map>

namespace ringside {
namespace {

/// Calls `take` with the job's group, the sequence number, what the members must agree on, and the call's place.
template <typename Take>
void for_each_collective(const WaitGraph& graph, Take take) {
  for (int rank = 0; rank < std::ssize(graph.ranks); ++rank) {
    const RankDump* dump = graph.ranks[rank].dump;
    if (dump == nullptr) continue;
    std::vector<std::size_t> hashes;
    std::vector<std::size_t> size_counts;  // 1 if the members must agree on the size too
    for (const RankDump::CallKind& kind : dump->kinds) {
      // Only the root of a gather or a scatter has all the tensors.
      const bool typed = kind.operation.is_even() || kind.operation.collective == Collective::alltoall;
      hashes.push_back(std::hash<std::string>()(kind.operation.words + (typed ? kind.type : "")));
      size_counts.push_back(kind.operation.is_even() && !kind.may_be_uneven ? 1 : 0);
    }
    for (int index = 0; index < std::ssize(dump->calls); ++index) {
      const RankDump::Call& call = dump->calls[index];
      const RankDump::CallKind& kind = dump->kinds[call.kind];
      if (kind.operation.role != OperationName::Role::collective || !kind.operation.collective) continue;
      take(graph.ranks[rank].groups[kind.group], call.sequence,
           hashes[call.kind] + size_counts[call.kind] * call.elements, CallOfRank{rank, index});
    }
  }
}

struct GroupCalls {
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();

  std::unordered_map<std::uint32_t, std::pair<std::size_t, int>> first_seen;  // the signature, and whose it is
  std::int64_t first_difference = none;
  std::int64_t last_difference = -1;
  std::int64_t last_shared = -1;
  std::int64_t last_stuck = -1;
  std::map<std::size_t, std::vector<CallOfRank>> sides;

  /// Whether a difference comes no later than a call that hangs, or else in the last call that ranks share.
  bool matters() const {
    return first_difference != none &&
           (last_stuck >= 0 ? first_difference <= last_stuck : last_difference == last_shared);
  }
};

}  // namespace

std::vector<Mismatch> mismatches_in(const WaitGraph& graph) {
  std::vector<GroupCalls> groups(graph.groups.size());
  for (const WaitGraph::Call& call : graph.calls) {
    std::int64_t& last = groups[call.group].last_stuck;
    if (call.is_collective) last = std::max<std::int64_t>(last, call.sequence);
  }
  for_each_collective(graph, [&](int number, std::uint32_t sequence, std::size_t signature, CallOfRank call) {
    GroupCalls& group = groups[number];
    const auto [first, rank] = group.first_seen.try_emplace(sequence, signature, call.rank).first->second;
    if (rank == call.rank) return;
    group.last_shared = std::max<std::int64_t>(group.last_shared, sequence);
    if (first == signature) return;
    group.first_difference = std::min<std::int64_t>(group.first_difference, sequence);
    group.last_difference = std::max<std::int64_t>(group.last_difference, sequence);
  });
  std::vector<Mismatch> mismatches;
  if (std::none_of(groups.begin(), groups.end(), [](const GroupCalls& group) { return group.matters(); }))
    return mismatches;
  for_each_collective(graph, [&](int number, std::uint32_t sequence, std::size_t signature, CallOfRank call) {
    if (groups[number].first_difference == sequence) groups[number].sides[signature].push_back(call);
  });
  for (int number = 0; number < std::ssize(groups); ++number) {
    if (!groups[number].matters()) continue;
    Mismatch& mismatch = mismatches.emplace_back(Mismatch{.group = number});
    for (auto& [signature, calls] : groups[number].sides) mismatch.sides.push_back(std::move(calls));
    std::sort(mismatch.sides.begin(), mismatch.sides.end(), [](const auto& a, const auto& b) {
      return std::pair(b.size(), a.front().rank) < std::pair(a.size(), b.front().rank);
    });
  }
  return mismatches;
}

}  // namespace ringside
