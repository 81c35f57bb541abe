// Explains what was left when a replay stopped. A send or receive that never found a partner is a deadlock if its rank
// waits for it, and otherwise a message that was never received.

#include "execute/replay/lost_messages.h"

#include <algorithm>
#include <unordered_map>

#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

using Postings = std::vector<Simulation::Unmatched>;

const RankTask& owner_of(const Task* task) { return static_cast<const RankTask&>(*task->owner); }

bool is_point_to_point(const Simulation::Unmatched& posting) {
  return posting.envelope.context < first_call_context && posting.envelope.context % contexts_per_group == 0;
}

constexpr int a_switch = -1;

/// The rank at the other end. Within a collective, envelopes hold places in the communicator instead.
int peer_of(const Simulation::Unmatched& posting) {
  const int peer = posting.is_send ? posting.envelope.destination : posting.envelope.source;
  if (is_point_to_point(posting)) return peer;
  const World& world = owner_of(posting.task).world();
  const std::uint32_t context = posting.envelope.context;
  const TraceGroup& group =
      world.groups[context >= first_call_context ? posting.task->group
                                                 : (context - world.first_context) / contexts_per_group];
  return peer < std::ssize(group.communicator.hosts()) ? group.calls.rank_of(peer) : a_switch;
}

Place trace_place(const RankTask& task, std::int64_t line) {
  const Trace& trace = task.world().application.trace;
  return {trace.files[trace.ranks[task.rank()].file], line};
}

std::string rank_in_words(const RankTask& task, bool several_applications) {
  return text("Rank {}{}", task.rank(), several_applications ? " of " + in_quotes(task.world().application.name) : "");
}

/// "rank 3 to send (tag 7)", for the postings of one direction.
std::string awaited_peers(const RankTask& task, const Postings& postings, bool of_sends) {
  std::vector<int> peers;
  const Simulation::Unmatched* first = nullptr;
  for (const Simulation::Unmatched& posting : postings) {
    if (posting.is_send != of_sends || !posting.awaited) continue;
    peers.push_back(peer_of(posting));
    if (first == nullptr) first = &posting;
  }
  if (first == nullptr) return "";
  std::string detail;
  if (peers.size() == 1 && is_point_to_point(*first)) {
    detail = first->envelope.tag == any_tag ? " (any tag" : text(" (tag {}", first->envelope.tag);
    detail += first->line == task.line ? ")" : text(", posted on line {})", first->line);
  }
  std::sort(peers.begin(), peers.end());
  peers.erase(std::unique(peers.begin(), peers.end()), peers.end());
  if (peers.size() > 1) std::erase(peers, a_switch);
  std::string who = text("rank{} {}", peers.size() == 1 ? "" : "s", as_ranges(peers));
  if (peers[0] < 0) who = peers[0] == any_source ? "any rank" : "a switch";
  return text("{} to {}{}", who, of_sends ? "receive" : "send", detail);
}

/// "ranks 2-3 to call it", or nothing if all members have made the call.
std::string absent_members(const TraceGroup& group) {
  const std::vector<int> ranks = group.calls.ranks_behind();
  return ranks.empty() ? "" : text("rank{} {} to call it", ranks.size() == 1 ? "" : "s", as_ranges(ranks));
}

/// `absent` takes the place of the postings, unless it is empty.
Finding deadlock_finding(const RankTask& task, const Postings& postings, const std::string& absent,
                         bool several_applications) {
  std::vector<std::string> peers = {awaited_peers(task, postings, false), awaited_peers(task, postings, true)};
  if (!absent.empty()) peers = {absent};
  std::erase(peers, "");
  const std::string where = task.past_last_line()
                                ? text("after its last action, on line {}", task.line)
                                : text("in {} on line {}", operation_name(task.operation()), task.line);
  return {.code = Code::deadlock,
          .severity = Severity::error,
          .message = text("{} is blocked {}, waiting for {}.", rank_in_words(task, several_applications), where,
                          peers.empty() ? "a transfer that never ends" : join(peers, " and for ")),
          .evidence = {trace_place(task, task.line)}};
}

Finding unreceived_finding(const Postings& postings, bool several_applications) {
  constexpr std::size_t max_places = 100;
  const Simulation::Unmatched& first = postings.front();
  const auto& sender = owner_of(first.task);
  const bool tagged = is_point_to_point(first);
  Finding finding{
      .code = Code::never_received,
      .severity = Severity::warning,
      .message =
          text("{} never received. {} sent {}{:.0f} bytes to rank {}{}.",
               postings.size() == 1 ? "1 message was" : counted(std::ssize(postings), "message") + " were",
               rank_in_words(sender, several_applications), postings.size() == 1 ? "" : "the first, ", first.bytes,
               peer_of(first), tagged ? text(" with tag {}", first.envelope.tag) : " in a collective"),
      .next_step = "Look for a missing receive or a wrong tag. These messages add nothing to the time."};
  for (std::size_t i = 0; i < std::min(postings.size(), max_places); ++i) {
    finding.evidence.push_back(trace_place(owner_of(postings[i].task), postings[i].line));
  }
  return finding;
}

Finding truncation_finding(const Simulation& simulation, bool several_applications) {
  const Simulation::Truncation& first = simulation.first_truncation();
  const auto count = static_cast<std::int64_t>(simulation.truncation_count());
  const RankTask& sender = owner_of(first.sender);
  const RankTask& receiver = owner_of(first.receiver);
  return {
      .code = Code::message_truncated,
      .severity = Severity::warning,
      .message = text(
          "{}, which MPI refuses (MPI_ERR_TRUNCATE). {} sent {}{:.0f} bytes to rank {}, whose receive takes {:.0f}.",
          count == 1 ? "1 message is larger than its receive"
                     : counted(count, "message") + " are larger than their receives",
          rank_in_words(sender, several_applications), count == 1 ? "" : "the first, ", first.bytes, receiver.rank(),
          first.buffer_bytes),
      .next_step = "Check the counts and datatypes on these lines. The replay moved the whole message.",
      .evidence = {trace_place(sender, first.send_line), trace_place(receiver, first.receive_line)}};
}

}  // namespace

std::vector<Finding> lost_message_findings(const Simulation& simulation, const std::deque<RankTask>& tasks) {
  const bool several_applications = &tasks.front().world() != &tasks.back().world();
  std::unordered_map<const Task*, Postings> by_task;
  Postings unreceived;
  for (const Simulation::Unmatched& posting : simulation.unmatched()) {
    if (posting.task->endpoint != posting.task->owner->endpoint) continue;  // a switch's
    (posting.awaited ? by_task[posting.task->owner] : unreceived).push_back(posting);
  }
  std::erase_if(unreceived, [](const Simulation::Unmatched& posting) { return !posting.is_send; });

  std::vector<Finding> findings;
  std::unordered_map<const TraceGroup*, std::string> absent;
  for (const RankTask& task : tasks) {
    if (const std::optional<Envelope> probe = task.awaited_probe())
      by_task[&task].push_back({*probe, &task, task.line, 0, false, true});
    if (task.ended()) continue;
    // A call in fluid form posts no messages.
    const TraceGroup* group =
        by_task[&task].empty() && task.awaits_collective() ? &task.world().groups[task.group] : nullptr;
    if (group != nullptr && !absent.contains(group)) absent[group] = absent_members(*group);
    findings.push_back(deadlock_finding(task, by_task[&task], absent[group], several_applications));
  }
  if (!unreceived.empty()) findings.push_back(unreceived_finding(unreceived, several_applications));
  if (simulation.truncation_count() > 0) findings.push_back(truncation_finding(simulation, several_applications));
  return findings;
}

}  // namespace ringside
