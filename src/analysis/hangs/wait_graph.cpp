#include "analysis/hangs/wait_graph.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/hangs/job_ranks.h"
#include "core/text.h"

namespace ringside {
namespace {

using CallRole = OperationName::Role;
using CallState = RankDump::State;

/// Each dump numbers its process groups by itself. This gives them one number across the job.
void number_groups(WaitGraph& graph) {
  std::map<std::pair<std::string_view, int>, int> numbers;  // groups that were split from one may share a name
  for (int rank = 0; rank < std::ssize(graph.ranks); ++rank) {
    if (graph.ranks[rank].dump == nullptr) continue;
    for (const ProcessGroup& own : graph.ranks[rank].dump->groups) {
      const bool whole_job = own.name == ProcessGroup::default_name;
      const auto [number, fresh] =
          numbers.try_emplace({own.name, whole_job ? 0 : own.members.at(0)}, graph.groups.size());
      graph.ranks[rank].groups.push_back(number->second);
      if (fresh) {
        const bool described = !own.description.empty() && own.description != "undefined";
        graph.groups.push_back({whole_job ? "the default group"
                                          : text("group {}{}", own.name, described ? " (" + own.description + ")" : ""),
                                own.members.all(), whole_job || own.members.size() > 0});
        std::vector<int>& members = graph.groups.back().members;
        if (whole_job) members.resize(graph.ranks.size());
        if (whole_job) std::iota(members.begin(), members.end(), 0);
      }
      if (WaitGraph::Group& group = graph.groups[number->second]; !group.is_listed) group.members.push_back(rank);
    }
  }
}

/// How far a rank has come in the collectives of one group.
struct GroupProgress {
  std::int64_t last = -1;
  std::int64_t last_completed = -1;  // as the dump's status says; -1 if it doesn't
  std::vector<std::uint32_t> unfinished;

  /// The dump is a ring buffer, so a call that is older than all its entries counts as finished.
  bool has_passed(std::uint32_t sequence) const {
    return sequence <= last && std::find(unfinished.begin(), unfinished.end(), sequence) == unfinished.end() &&
           (last_completed < 0 || sequence <= last_completed);
  }
};

std::map<int, GroupProgress> progress_of(const WaitGraph::Rank& rank) {
  std::map<int, GroupProgress> by_group;
  if (rank.dump == nullptr) return by_group;
  std::vector<GroupProgress> own(rank.groups.size());
  for (const RankDump::Call& call : rank.dump->calls) {
    const RankDump::CallKind& kind = rank.dump->kinds[call.kind];
    if (kind.operation.role != CallRole::collective) continue;
    GroupProgress& progress = own[kind.group];
    // PyTorch updates a group's status later than its entries, so the status counts only if no finished entry is left.
    if (progress.last < 0 && call.state != CallState::completed) progress.last_completed = kind.last_completed;
    progress.last = std::max<std::int64_t>(progress.last, call.sequence);
    if (call.state != CallState::completed) progress.unfinished.push_back(call.sequence);
  }
  for (std::size_t at = 0; at < own.size(); ++at) by_group[rank.groups[at]] = std::move(own[at]);
  return by_group;
}

/// The sends and receives at which the rank stands: one, or a batch.
std::vector<const RankDump::Call*> batch_of(const WaitGraph::Rank& rank) {
  std::vector<const RankDump::Call*> batch;
  if (rank.unfinished < 0) return batch;
  const std::vector<RankDump::Call>& calls = rank.dump->calls;
  for (std::size_t at = rank.unfinished; at < calls.size(); ++at) {
    const RankDump::CallKind& kind = rank.dump->kinds[calls[at].kind];
    if (kind.operation.role == CallRole::collective) break;
    if (!batch.empty() &&
        (calls[at].sequence != batch[0]->sequence || kind.group != rank.dump->kinds[batch[0]->kind].group))
      break;
    batch.push_back(&calls[at]);
  }
  return batch;
}

void find_peers(const WaitGraph& graph, WaitGraph::Call& call) {
  const int rank = call.present.front();
  const WaitGraph::Rank& own = graph.ranks[rank];
  for (const RankDump::Call* one : batch_of(own)) {
    const int peer = graph.peer_of(rank, *one);
    if (peer < 0) continue;
    const WaitGraph::Rank& other = graph.ranks[peer];
    const std::vector<const RankDump::Call*> theirs = batch_of(other);
    const auto counterpart = std::find_if(theirs.begin(), theirs.end(), [&](const RankDump::Call* their) {
      const RankDump::CallKind& kind = other.dump->kinds[their->kind];
      return graph.peer_of(peer, *their) == rank && other.groups[kind.group] == call.group &&
             kind.operation.role != own.dump->kinds[one->kind].operation.role;
    });
    if (counterpart == theirs.end()) {
      (other.dump == nullptr ? call.missing : call.absent).push_back(peer);
    } else if ((*counterpart)->state == CallState::started) {
      call.started.push_back(peer);
    }
  }
}

void find_members(const WaitGraph& graph, const std::vector<std::map<int, GroupProgress>>& progress, int number,
                  WaitGraph::Call& call) {
  const WaitGraph::Group& group = graph.groups[call.group];
  for (const int member : group.members) {
    const WaitGraph::Rank& other = graph.ranks[member];
    if (other.stands_at == number) continue;
    const auto own = progress[member].find(call.group);
    const bool passed = own != progress[member].end() && own->second.has_passed(call.sequence);
    (other.dump == nullptr ? call.missing : passed ? call.passed : call.absent).push_back(member);
  }
  if (group.is_listed || !call.absent.empty() || !call.passed.empty()) return;
  // Any rank that has no dump may be a member, and so may an idle one that has yet to make its first call there.
  for (int rank = 0; rank < std::ssize(graph.ranks); ++rank) {
    const WaitGraph::Rank& other = graph.ranks[rank];
    if (other.dump == nullptr) call.missing.push_back(rank);
    if (other.dump != nullptr && other.unfinished < 0 && call.sequence == 1) call.absent.push_back(rank);
  }
}

}  // namespace

int WaitGraph::peer_of(int rank, const RankDump::Call& call) const {
  const RankDump::CallKind& kind = ranks[rank].dump->kinds[call.kind];
  const Group& group = groups[ranks[rank].groups[kind.group]];
  return group.is_listed && kind.peer >= 0 && kind.peer < std::ssize(group.members) ? group.members[kind.peer] : -1;
}

std::string WaitGraph::call_in_words(int rank, int index) const {
  const RankDump::Call& call = ranks[rank].dump->calls[index];
  const RankDump::CallKind& kind = ranks[rank].dump->kinds[call.kind];
  if (kind.operation.role == CallRole::collective)
    return text("{} number {} of {}", kind.operation.words, call.sequence,
                groups[ranks[rank].groups[kind.group]].words);
  const int peer = peer_of(rank, call);
  const bool sends = kind.operation.role == CallRole::send;
  return text("a {}{}", kind.operation.words, peer < 0 ? "" : text(" {} rank {}", sends ? "to" : "from", peer));
}

WaitGraph wait_graph_of(const std::vector<const RankDump*>& dumps, int job_ranks) {
  WaitGraph graph;
  graph.ranks.resize(job_ranks);
  for (const RankDump* dump : dumps) graph.ranks.at(dump->rank).dump = dump->damage.empty() ? dump : nullptr;
  number_groups(graph);
  std::vector<std::map<int, GroupProgress>> progress;
  std::map<std::pair<int, std::uint32_t>, int> collectives;
  for (int number = 0; number < job_ranks; ++number) {
    WaitGraph::Rank& rank = graph.ranks[number];
    progress.push_back(progress_of(rank));
    if (rank.dump == nullptr) continue;
    const std::vector<RankDump::Call>& calls = rank.dump->calls;
    const auto call =
        std::find_if(calls.begin(), calls.end(), [](auto& one) { return one.state != CallState::completed; });
    if (call == calls.end()) continue;
    const RankDump::CallKind& kind = rank.dump->kinds[call->kind];
    const bool collective = kind.operation.role == CallRole::collective;
    const int group = rank.groups[kind.group];
    const auto next = static_cast<int>(graph.calls.size());
    rank.unfinished = static_cast<int>(call - calls.begin());
    rank.stands_at = collective ? collectives.try_emplace({group, call->sequence}, next).first->second : next;
    if (rank.stands_at == next) graph.calls.push_back({group, call->sequence, collective, {}, {}, {}, {}, {}});
    graph.calls[rank.stands_at].present.push_back(number);
    if (call->state == CallState::started) graph.calls[rank.stands_at].started.push_back(number);
  }
  for (int number = 0; number < std::ssize(graph.calls); ++number) {
    WaitGraph::Call& call = graph.calls[number];
    if (call.is_collective) find_members(graph, progress, number, call);
    if (!call.is_collective) find_peers(graph, call);
    for (std::vector<int>* ranks : {&call.absent, &call.missing, &call.passed, &call.started})
      *ranks = sorted_ranks(std::move(*ranks));
  }
  return graph;
}

std::vector<bool> ranks_waiting_for(const WaitGraph& graph, const std::vector<int>& ranks) {
  std::vector<std::vector<int>> awaited_in(graph.ranks.size());
  for (int call = 0; call < std::ssize(graph.calls); ++call) {
    for (const int rank : graph.calls[call].absent) awaited_in[rank].push_back(call);
    for (const int rank : graph.calls[call].missing) awaited_in[rank].push_back(call);
    for (const int rank : graph.calls[call].present) awaited_in[rank].push_back(call);
  }
  std::vector<bool> waits(graph.ranks.size());
  std::vector<bool> visited(graph.calls.size());
  for (std::vector<int> open = ranks; !open.empty();) {
    const int awaited = open.back();
    open.pop_back();
    for (const int call : awaited_in[awaited]) {
      if (visited[call]) continue;
      visited[call] = true;
      for (const int rank : graph.calls[call].present) {
        waits[rank] = true;
        open.push_back(rank);
      }
    }
  }
  for (const int rank : ranks) waits[rank] = false;
  return waits;
}

std::vector<int> ranks_in_cycles(const WaitGraph& graph, const std::vector<bool>& explained) {
  // A call that waits for no other, or for which no other waits, is on no cycle. Removing those leaves the cycles.
  const std::size_t count = graph.calls.size();
  std::vector<std::vector<int>> waits_for(count);
  std::vector<std::vector<int>> awaited_by(count);
  for (std::size_t call = 0; call < count; ++call) {
    for (const int rank : graph.calls[call].absent) {
      const int other = graph.ranks[rank].stands_at;
      if (other < 0 || explained[rank] || explained[graph.calls[call].present.front()]) continue;
      waits_for[call].push_back(other);
      awaited_by[other].push_back(static_cast<int>(call));
    }
  }
  std::vector<bool> gone(count);
  std::vector<std::pair<std::size_t, std::size_t>> edges_left(count);
  std::vector<int> open;
  for (std::size_t call = 0; call < count; ++call) {
    edges_left[call] = {waits_for[call].size(), awaited_by[call].size()};
    open.push_back(static_cast<int>(call));
  }
  while (!open.empty()) {
    const int call = open.back();
    open.pop_back();
    if (gone[call] || (edges_left[call].first > 0 && edges_left[call].second > 0)) continue;
    gone[call] = true;
    for (const int other : awaited_by[call]) --edges_left[open.emplace_back(other)].first;
    for (const int other : waits_for[call]) --edges_left[open.emplace_back(other)].second;
  }
  std::vector<int> ranks;
  for (int rank = 0; rank < std::ssize(graph.ranks); ++rank) {
    if (graph.ranks[rank].stands_at >= 0 && !gone[graph.ranks[rank].stands_at]) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace ringside
