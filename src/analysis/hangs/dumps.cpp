// Follows who waits for whom to its end. What the dumps prove comes first: calls that differ, a GPU that stopped, a
// host that made no further call. Then a circle of waits. Only then is a rank blamed for having no dump, since dumps
// also get lost. If nothing is found, all ranks agree, and none is to blame.
#include <algorithm>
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

class HangReading {
 public:
  HangReading(const std::vector<const RankDump*>& dumps, const JobRanks& job)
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

  /// Past a few of one kind, further culprits join the last finding.
  void add(Code code, const std::string& message, std::string next_step, const std::vector<int>& ranks, bool blames,
           const std::vector<int>& witnesses = {}) {
    roots_.insert(ranks.begin(), ranks.end());
    if (blames) culprits_.insert(ranks.begin(), ranks.end());
    const auto alike = [&](const Finding& one) { return one.code == code && one.blames == blames; };
    const auto count = static_cast<std::size_t>(std::count_if(findings_.begin(), findings_.end(), alike));
    if (count > most_findings_of_a_kind) {
      Finding& last = *std::find_if(findings_.rbegin(), findings_.rend(), alike);
      std::set<int> all(last.ranks.begin(), last.ranks.end());
      all.insert(ranks.begin(), ranks.end());
      last.ranks.assign(all.begin(), all.end());
      last.message = text("Likewise ranks {}.", as_ranges(last.ranks));
      for (std::string& host : job_.hosts_of(ranks)) {
        if (std::count(last.hosts.begin(), last.hosts.end(), host) == 0) last.hosts.push_back(std::move(host));
      }
      return;
    }
    std::vector<Place> places = files_of(ranks);
    for (Place& place : files_of(witnesses)) places.push_back(std::move(place));
    findings_.push_back(job_.about(
        {code, Severity::error, as_sentence(message), count == 0 ? std::move(next_step) : "", std::move(places)}, ranks,
        blames));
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
                                                                        : ranks_that_left_the_pattern(graph_, all);
      mismatched_groups_.insert(mismatch.group);
      for (const CallOfRank& call : all) roots_.insert(call.rank);
      if (!odd.empty() && std::includes(culprits_.begin(), culprits_.end(), odd.begin(), odd.end())) continue;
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
    // With timing, a rank's oldest call has started unless its GPU is stuck in something else.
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

  void blame_idle_hosts() {
    // A rank that others wait for may only be idle because a call that differed ended early for it.
    std::set<int> named = roots_;
    for (const WaitGraph::Call* call : stuck_) {
      if (mismatched_groups_.contains(call->group)) continue;
      for (const int rank : call->absent) {
        if (graph_.ranks[rank].unfinished >= 0 || !named.insert(rank).second) continue;
        const RankDump& dump = dump_of(rank);
        const std::string last =
            dump.calls.empty()
                ? "It has no unfinished call"
                : text("Its last call was {}{}", graph_.call_in_words(rank, static_cast<int>(dump.calls.size()) - 1),
                       from(dump.source_of_last));
        add(Code::rank_absent,
            text("{} never began the call that {} {} for: {}. {}, so it is stuck or busy on the host, or has left its "
                 "loop.",
                 job_.in_words({rank}), job_.in_words(call->present), call->present.size() == 1 ? "waits" : "wait",
                 standing_of(call->present.front()), last),
            "See what it is doing (py-spy dump --pid PID): usually it loads data, saves a checkpoint, waits for a "
            "lock, or "
            "had fewer batches than the others.",
            {rank}, true, {call->present.front()});
      }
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
    const std::vector<int> odd = ranks_that_left_the_pattern(graph_, standing_calls(cycle));
    if (!odd.empty()) return blame_order(odd);
    // Calls on different streams may be made in any order, so a circle proves less than a lost rank in it does.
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
    // The rank that closes a circle may be the one without a dump.
    const std::vector<int> odd = ranks_that_left_the_pattern(graph_, standing_calls(waiting_ranks()));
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

  /// Ranks that gave up on a call leave it finished, but the one that they waited for is then behind them.
  std::vector<int> ranks_behind() const {
    std::vector<std::vector<std::pair<std::uint32_t, int>>> last(graph_.groups.size());
    for (int rank = 0; rank < job_.count; ++rank) {
      const WaitGraph::Rank& own = graph_.ranks[rank];
      if (own.dump == nullptr) continue;
      std::vector<std::uint32_t> sequences(own.groups.size());
      for (const RankDump::Call& call : own.dump->calls) {
        const RankDump::CallKind& kind = own.dump->kinds[call.kind];
        if (kind.operation.role == OperationName::Role::collective) sequences[kind.group] = call.sequence;
      }
      for (std::size_t at = 0; at < sequences.size(); ++at) {
        if (sequences[at] > 0) last[own.groups[at]].emplace_back(sequences[at], rank);
      }
    }
    std::set<int> behind;
    std::set<int> ahead;
    for (const auto& members : last) {
      if (members.empty()) continue;
      const auto [least, most] = std::minmax_element(members.begin(), members.end());
      for (const auto& [sequence, rank] : members) {
        if (least->first != most->first) (sequence < most->first ? behind : ahead).insert(rank);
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
  return HangReading(dumps, ranks).judge();
}

}  // namespace ringside
