// Names the cause of a hang by following the wait-for graph (wait_graph.h) to its ends. What the dumps prove comes
// first: calls that differ, a GPU that stopped, a host that made no further call. Then comes a cycle of waits. Only
// then is a rank blamed for having no dump, since dumps also get lost. Otherwise all ranks agree, and none is to blame.
#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "analysis/hangs/hangs.h"
#include "analysis/hangs/mismatches.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

constexpr std::size_t most_findings_of_a_kind = 8;

std::vector<int> ranks_in(const std::vector<CallOfRank>& calls) {
  std::set<int> ranks;
  for (const CallOfRank& call : calls) ranks.insert(call.rank);
  return {ranks.begin(), ranks.end()};
}

class HangAnalysis {
 public:
  HangAnalysis(const std::vector<const RankDump*>& dumps, const JobRanks& job)
      : dumps_(dumps), job_(job), graph_(wait_graph_of(dumps, job.count)) {
    for (int rank = 0; rank < job.count; ++rank) {
      if (graph_.ranks[rank].dump == nullptr) missing_.push_back(rank);
    }
    // Gloo notes a call's end a moment after it, so a dump may come in between.
    for (WaitGraph::Call& call : graph_.calls) {
      const bool ended = graph_.ranks[call.present.front()].dump->gloo && call.absent.empty() && !call.passed.empty();
      if (!ended) stuck_.push_back(&call);
    }
  }

  DumpsJudged judge() {
    blame_mismatches();
    if (stuck_.empty() && findings_.empty()) return {without_hang(), {}};
    blame_stopped_gpus();
    blame_idle_hosts();
    blame_cycles();
    if (findings_.empty()) blame_missing();
    if (findings_.empty()) say_all_agree();
    word_merged_findings();
    tell_what_happened();
    if (!missing_.empty() && !missing_explained_) findings_.push_back(missing_dumps());
    return {std::move(findings_), standings()};
  }

 private:
  const RankDump& dump_of(int rank) const { return *graph_.ranks[rank].dump; }
  std::string standing_of(int rank) const { return graph_.call_in_words(rank, graph_.ranks[rank].unfinished); }
  static std::string from(const std::string& source) { return source.empty() ? "" : ", from " + source; }

  std::vector<Place> files_of(const std::vector<int>& ranks) const {
    std::vector<Place> places;
    for (const int rank : ranks) {
      if (graph_.ranks[rank].dump != nullptr) places.push_back({dump_of(rank).file});
    }
    return places;
  }

  /// Past a few findings of one kind, further ranks join the last of them. `witnesses` only add their files.
  void add(Code code, const std::string& message, std::string next_step, const std::vector<int>& ranks, bool blames,
           const std::vector<int>& witnesses = {}) {
    roots_.insert(ranks.begin(), ranks.end());
    if (blames) culprits_.insert(ranks.begin(), ranks.end());
    const auto alike = [&](const Finding& one) { return one.code == code && one.blames == blames; };
    const auto count = static_cast<std::size_t>(std::count_if(findings_.begin(), findings_.end(), alike));
    if (count > most_findings_of_a_kind) {
      Finding& last = *std::find_if(findings_.rbegin(), findings_.rend(), alike);
      last.ranks.insert(last.ranks.end(), ranks.begin(), ranks.end());
      last.message.clear();  // for word_merged_findings
      return;
    }
    std::vector<Place> places = files_of(ranks);
    for (Place& place : files_of(witnesses)) places.push_back(std::move(place));
    findings_.push_back(job_.about(
        {code, Severity::error, as_sentence(message), count == 0 ? std::move(next_step) : "", std::move(places)}, ranks,
        blames));
  }

  void word_merged_findings() {
    for (Finding& finding : findings_) {
      if (!finding.message.empty()) continue;
      finding = job_.about(finding, sorted_ranks(finding.ranks), finding.blames);
      finding.message = text("Likewise ranks {}.", as_ranges(finding.ranks));
    }
  }

  std::string with_size(const CallOfRank& one) const {
    const RankDump& dump = dump_of(one.rank);
    const RankDump::Call& call = dump.calls[one.index];
    const RankDump::CallKind& kind = dump.kinds[call.kind];
    const bool stands = graph_.ranks[one.rank].unfinished == one.index;
    return text("{} of {} {}{}", kind.operation.words, with_commas(static_cast<std::int64_t>(call.elements)),
                kind.type.empty() ? "elements" : kind.type, from(stands ? dump.source_of_unfinished : ""));
  }

  void blame_mismatches() {
    for (const Mismatch& mismatch : mismatches_in(graph_)) {
      std::vector<CallOfRank> all;
      std::vector<std::string> sides;
      for (const std::vector<CallOfRank>& side : mismatch.sides) {
        all.insert(all.end(), side.begin(), side.end());
        sides.insert(sides.begin(), text("{} made {}", job_.in_words(ranks_in(side)), with_size(side.front())));
      }
      const auto most = std::ssize(mismatch.sides[0]);
      const std::vector<int> odd = most > std::ssize(mismatch.sides[1]) ? ranks_in({all.begin() + most, all.end()})
                                                                        : patterns_.deviating_ranks(all);
      mismatched_groups_.insert(mismatch.group);
      for (const CallOfRank& call : all) roots_.insert(call.rank);
      if (!odd.empty() && std::all_of(odd.begin(), odd.end(), [&](int rank) { return culprits_.contains(rank); }))
        continue;
      add(Code::calls_differ,
          text("call number {} of {} differs: {}.{}", dump_of(all[0].rank).calls[all[0].index].sequence,
               graph_.groups[mismatch.group].words, some_of(sides, "; ", 4),
               odd.empty() ? " The dumps don't show which is wrong." : ""),
          "Look for a branch, a skipped call or a tensor's shape that depends on the rank or its data. "
          "TORCH_DISTRIBUTED_DEBUG=DETAIL checks each call.",
          odd.empty() ? ranks_in(all) : odd, !odd.empty(), {all.front().rank});
    }
  }

  void blame_stopped_gpus() {
    // With TORCH_NCCL_ENABLE_TIMING, a rank's oldest call is marked as started unless its GPU is stuck before it.
    const bool timed = std::any_of(stuck_.begin(), stuck_.end(), [](auto* call) { return !call->started.empty(); });
    for (const WaitGraph::Call* call : stuck_) {
      const int first = call->present.front();
      if (mismatched_groups_.contains(call->group) || dump_of(first).gloo) continue;
      const RankDump::Call& own = dump_of(first).calls[graph_.ranks[first].unfinished];
      // A broadcast's root may finish before the others begin.
      const bool could_end = dump_of(first).kinds[own.kind].operation.needs_all() ||
                             (call->absent.empty() && call->missing.empty() && call->present.size() == 1);
      // Where most members are left behind, the network stopped in the middle of the call.
      const bool left_behind = could_end && call->present.size() <= call->passed.size();
      std::vector<int> stopped = call->present;
      if (!left_behind) {
        std::erase_if(stopped,
                      [&](int rank) { return std::binary_search(call->started.begin(), call->started.end(), rank); });
        if (stopped.empty() || (call->started.empty() && !(timed && call->absent.empty()))) continue;
      }
      const std::string proof = left_behind ? text("{} {} already finished", job_.in_words(call->passed),
                                                   call->passed.size() == 1 ? "has" : "have")
                                            : "it never started, though its host had launched it";
      add(Code::gpu_stopped,
          text("the GPU of {} stopped at {}{}, which {}.", job_.in_words(stopped), standing_of(stopped[0]),
               from(dump_of(stopped[0]).source_of_unfinished), proof),
          "Look for a CUDA error in that rank's log, and for Xid or amdgpu lines in its host's dmesg. If there are "
          "none, a kernel before that call never ends.",
          stopped, true, left_behind ? std::vector{call->passed.front()} : std::vector<int>{});
    }
  }

  /// Ranks that others wait for, and that have no unfinished call.
  void blame_idle_hosts() {
    std::vector<std::pair<int, const WaitGraph::Call*>> idle;
    // A rank that was named already may only be idle because a call that differed ended early for it.
    std::set<int> named = roots_;
    for (const WaitGraph::Call* call : stuck_) {
      if (mismatched_groups_.contains(call->group)) continue;
      for (const int rank : call->absent) {
        if (graph_.ranks[rank].unfinished < 0 && named.insert(rank).second) idle.emplace_back(rank, call);
      }
    }
    const auto never_began = [&](const std::vector<int>& ranks, const WaitGraph::Call& call) {
      return text("{} never began the call that {} {} for: {}.", job_.in_words(ranks), job_.in_words(call.present),
                  call.present.size() == 1 ? "waits" : "wait", standing_of(call.present.front()));
    };
    if (2 * idle.size() > graph_.ranks.size()) {
      std::vector<int> ranks;
      std::transform(idle.begin(), idle.end(), std::back_inserter(ranks), [](auto& one) { return one.first; });
      ranks = sorted_ranks(std::move(ranks));
      const WaitGraph::Call& call = *idle.front().second;
      return add(
          Code::rank_absent,
          never_began(ranks, call) +
              " That is most of the job, so either the call is one too many, or they are "
              "all held up by something that they share.",
          "Look for a call that only some ranks make, for ranks with more batches than the others, and at shared "
          "storage. py-spy dump --pid PID shows what a rank is doing.",
          ranks, false, {call.present.front()});
    }
    for (std::size_t at = 0; at < idle.size(); ++at) {
      const auto [rank, call] = idle[at];
      const RankDump& dump = dump_of(rank);
      const std::string last =
          dump.calls.empty()
              ? "It has no unfinished call"
              : text("Its last call was {}{}", graph_.call_in_words(rank, static_cast<int>(dump.calls.size()) - 1),
                     from(dump.source_of_last));
      // Later messages are never shown, and each would go through all the ranks that wait.
      const std::string opening = at <= most_findings_of_a_kind ? never_began({rank}, *call) : "";
      add(Code::rank_absent, text("{} {}, so it is stuck or busy on the host, or has left its loop.", opening, last),
          "See what it is doing (py-spy dump --pid PID): usually it loads data, saves a checkpoint, waits for a lock, "
          "or had fewer batches than the others.",
          {rank}, true, {call->present.front()});
    }
  }

  std::vector<CallOfRank> standing_calls(const std::vector<int>& ranks) const {
    std::vector<CallOfRank> calls;
    calls.reserve(ranks.size());
    for (const int rank : ranks) calls.push_back({rank, graph_.ranks[rank].unfinished});
    return calls;
  }

  std::vector<int> waiting_ranks() const {
    std::set<int> ranks;
    for (const WaitGraph::Call* call : stuck_) ranks.insert(call->present.begin(), call->present.end());
    return {ranks.begin(), ranks.end()};
  }

  void blame_order(const std::vector<int>& odd) {
    add(Code::order_differs,
        text("{} left the pattern of calls that the others and its own earlier steps kept, as by skipping or swapping "
             "one. It waits in {}{}.",
             job_.in_words(odd), standing_of(odd[0]), from(dump_of(odd[0]).source_of_unfinished)),
        order_advice, odd, true);
  }

  void blame_cycles() {
    std::vector<bool> explained = ranks_waiting_for(graph_, {roots_.begin(), roots_.end()});
    for (const int rank : roots_) explained[rank] = true;
    const std::vector<int> cycle = ranks_in_cycles(graph_, explained);
    if (cycle.empty()) return;
    const std::vector<int> odd = patterns_.deviating_ranks(standing_calls(cycle));
    if (!odd.empty()) return blame_order(odd);
    // Calls on different streams may run in any order, so a rank without a dump may be the real cause.
    const auto lacks_a_rank = [&](int rank) { return !graph_.calls[graph_.ranks[rank].stands_at].missing.empty(); };
    const int first = cycle.front();
    const std::vector<int>& awaited = graph_.calls[graph_.ranks[first].stands_at].absent;
    const int second = *std::find_first_of(awaited.begin(), awaited.end(), cycle.begin(), cycle.end());
    add(Code::order_differs,
        text("{} wait for each other in a circle: rank {} in {}, for rank {}, which is in {}. {}", job_.in_words(cycle),
             first, standing_of(first), second, standing_of(second),
             std::any_of(cycle.begin(), cycle.end(), lacks_a_rank)
                 ? "They also wait for a rank that has no dump."
                 : "The dumps don't show which of them left the order."),
        order_advice, cycle, false);
  }

  void blame_missing() {
    std::set<int> awaited;
    const WaitGraph::Call* example = nullptr;
    for (const WaitGraph::Call* call : stuck_) {
      if (!call->absent.empty() || call->missing.empty()) continue;
      awaited.insert(call->missing.begin(), call->missing.end());
      if (example == nullptr) example = call;
    }
    if (example == nullptr) return;
    // The waits may form a cycle through the missing rank, in which case another rank broke the order.
    const std::vector<int> odd = patterns_.deviating_ranks(standing_calls(waiting_ranks()));
    if (odd.size() == 1) return blame_order(odd);
    const std::vector<int> ranks(awaited.begin(), awaited.end());
    const auto has_host = [&](int rank) { return job_.hosts.contains(rank); };
    const bool one_host = job_.hosts_of(ranks).size() == 1 && std::all_of(ranks.begin(), ranks.end(), has_host);
    const bool sure = odd.empty() && (ranks.size() == 1 || one_host) && 2 * missing_.size() <= graph_.ranks.size();
    missing_explained_ = ranks == missing_;
    add(Code::rank_absent,
        text("{} left no dump that can be read, and {} {} for {} in {}. {}", job_.in_words(ranks),
             job_.in_words(example->present), example->present.size() == 1 ? "waits" : "wait",
             ranks.size() == 1 ? "it" : "them", standing_of(example->present.front()),
             sure          ? "It died, or is stuck where it can't write one."
             : odd.empty() ? "Any of them may have died, or may only wait like the others."
                           : as_sentence(job_.in_words(odd)) + " also left the pattern of their earlier calls."),
        sure ? "Read that rank's log to its end, and its host's dmesg and the scheduler's record."
             : text("Add the other ranks' dumps and the job's log. {}", capture_advice),
        ranks, sure, {example->present.front()});
  }

  void say_all_agree() {
    const auto is_complete = [](const WaitGraph::Call* call) { return call->absent.empty(); };
    const auto complete = std::find_if(stuck_.begin(), stuck_.end(), is_complete);
    const WaitGraph::Call& call = **(complete == stuck_.end() ? stuck_.begin() : complete);
    const std::vector<int> ranks = call.is_collective ? call.present : std::vector{call.present.front()};
    findings_.push_back(job_.about(
        {Code::ranks_all_waiting, Severity::error,
         text("All that take part in {}{} have begun it, and they agree on it. So no rank's program is to blame: the "
              "network or a GPU stopped.",
              standing_of(ranks.front()), from(dump_of(ranks.front()).source_of_unfinished)),
         "With TORCH_NCCL_ENABLE_TIMING=1, a dump shows whose GPU never started the call. Look for Xid lines in these "
         "hosts' dmesg and for errors in their ports' counters, and run nccl-tests on them.",
         files_of(ranks)},
        ranks, false));
  }

  void tell_what_happened() {
    const std::vector<int> culprits(culprits_.begin(), culprits_.end());
    std::vector<int> victims = waiting_ranks();
    std::erase_if(victims, [&](int rank) { return culprits_.contains(rank); });
    const std::vector<Place> sample = victims.empty() ? std::vector<Place>{} : files_of({victims.front()});
    std::string message = text("The job hung: {} of its {} {} in a call", with_commas(std::ssize(victims)),
                               counted(job_.count, "rank"), victims.size() == 1 ? "waits" : "wait");
    if (victims.empty()) message = "The job's ranks don't agree";
    if (!culprits.empty()) message += ", because of " + job_.in_words(culprits);
    findings_.insert(findings_.begin(), {Code::job_hung, Severity::error, message + ".", "", sample});
    if (culprits.empty() || victims.empty()) return;
    findings_.push_back(
        job_.about({Code::collective_timeout, Severity::error,
                    text("These only wait, directly or through each other: {}.", job_.in_words(victims)), "", sample},
                   victims, false));
  }

  Finding missing_dumps() const {
    Finding finding{Code::ranks_missing, Severity::warning,
                    text("There is no dump that can be read from {}.", job_.in_words(missing_)), capture_advice};
    for (const RankDump* dump : dumps_) {
      if (dump->damage.empty()) continue;
      if (finding.evidence.empty()) finding.message += text(" {}.", dump->damage);
      finding.evidence.push_back({dump->file});
    }
    return job_.about(finding, missing_, false);
  }

  /// Gloo marks a call that timed out as finished. The rank that it waited for then shows only by having made fewer.
  std::vector<int> ranks_behind() const {
    std::vector<std::map<int, std::uint32_t>> last(graph_.groups.size());  // sequence numbers, by group and rank
    std::set<int> final_groups;                                            // of some rank's last collective
    for (int rank = 0; rank < job_.count; ++rank) {
      int group = -1;
      for (const RankDump::Call& call : dump_of(rank).calls) {
        const RankDump::CallKind& kind = dump_of(rank).kinds[call.kind];
        if (kind.operation.role != OperationName::Role::collective || call.sequence == 0) continue;
        group = graph_.ranks[rank].groups[kind.group];
        last[group][rank] = call.sequence;
      }
      if (group >= 0) final_groups.insert(group);
    }
    // So recent a call can't have been overwritten in the other members' dumps: one that lacks it never made it.
    for (const int group : final_groups) {
      for (const int member : graph_.groups[group].members) last[group].try_emplace(member, 0);
    }
    std::set<int> behind;
    std::set<int> ahead;
    for (const auto& members : last) {
      if (members.empty()) continue;
      const auto [least, most] =
          std::minmax_element(members.begin(), members.end(), [](auto& a, auto& b) { return a.second < b.second; });
      for (const auto& [rank, sequence] : members) {
        if (least->second != most->second) (sequence < most->second ? behind : ahead).insert(rank);
      }
    }
    std::vector<int> ranks;
    std::set_difference(behind.begin(), behind.end(), ahead.begin(), ahead.end(), std::back_inserter(ranks));
    return ranks.empty() ? std::vector(behind.begin(), behind.end()) : ranks;
  }

  Findings without_hang() const {
    if (!missing_.empty()) return {missing_dumps()};
    const auto is_empty = [](const RankDump* dump) { return dump->calls.empty(); };
    if (std::all_of(dumps_.begin(), dumps_.end(), is_empty))
      return {
          {Code::no_timings, Severity::warning, "The dumps hold no calls.", capture_advice, {{dumps_.front()->file}}}};
    if (const std::vector<int> behind = ranks_behind(); !behind.empty()) {
      return {
          job_.about({Code::ranks_behind, Severity::warning,
                      text("No call is unfinished, but {} made fewer than the others. Either the dumps were written "
                           "at different moments, or the others gave up waiting.",
                           job_.in_words(behind)),
                      "Add the job's log, which shows whether a call timed out.", files_of(behind)},
                     behind, false)};
    }
    return {{Code::no_hang,
             Severity::info,
             text("All {} agree on their calls, and have finished them. Dumps say nothing about speed.",
                  counted(job_.count, "rank")),
             "",
             {{dumps_.front()->file}}}};
  }

  /// The culprits come first, and then those that wait for them.
  std::vector<Standing> standings() const {
    std::int64_t latest = 0;
    for (const RankDump* dump : dumps_) latest = std::max(latest, dump->last_nanoseconds);
    const auto quiet = [&](int rank) {
      return dump_of(rank).calls.empty() ? 0 : static_cast<double>(latest - dump_of(rank).last_nanoseconds) / 1e9;
    };
    std::vector<Standing> all;
    for (const int rank : culprits_) {
      if (graph_.ranks[rank].dump != nullptr && graph_.ranks[rank].unfinished < 0)
        all.push_back({{rank}, "", {}, quiet(rank)});
    }
    for (const WaitGraph::Call* call : stuck_) {
      std::map<std::string, std::vector<int>> by_words;  // the members' calls may differ
      for (const int rank : call->present) by_words[standing_of(rank)].push_back(rank);
      for (const auto& [words, ranks] : by_words) {
        Standing& standing = all.emplace_back(Standing{ranks, words, {}, quiet(ranks.front())});
        std::merge(call->absent.begin(), call->absent.end(), call->missing.begin(), call->missing.end(),
                   std::back_inserter(standing.waits_for));
      }
    }
    const auto nearness = [&](const Standing& one) {
      const auto is_culprit = [&](int rank) { return culprits_.contains(rank); };
      return std::pair(std::none_of(one.ranks.begin(), one.ranks.end(), is_culprit),
                       std::none_of(one.waits_for.begin(), one.waits_for.end(), is_culprit));
    };
    std::stable_sort(all.begin(), all.end(), [&](auto& a, auto& b) { return nearness(a) < nearness(b); });
    return all;
  }

  static constexpr const char* order_advice =
      "All members must use their groups, sends and receives in the same order. Look for a branch that depends on the "
      "rank or its data.";

  const std::vector<const RankDump*>& dumps_;
  const JobRanks& job_;
  WaitGraph graph_;
  CallPatterns patterns_{graph_};
  std::vector<const WaitGraph::Call*> stuck_;
  std::vector<int> missing_;
  bool missing_explained_ = false;
  std::set<int> mismatched_groups_;
  std::set<int> roots_;  // at which chains of waits end
  std::set<int> culprits_;
  Findings findings_;
};

}  // namespace

DumpsJudged judge_dumps(const std::vector<const RankDump*>& dumps, const JobRanks& ranks) {
  return HangAnalysis(dumps, ranks).judge();
}

}  // namespace ringside
