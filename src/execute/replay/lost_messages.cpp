#include "execute/replay/lost_messages.h"

#include <algorithm>
#include <unordered_map>

#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

using Postings = std::vector<Simulation::Unmatched>;

const ReplayTask& poster_of(const Simulation::Unmatched& posting) {
  return static_cast<const ReplayTask&>(*posting.task);
}

bool is_point_to_point(const Simulation::Unmatched& posting) {
  return posting.envelope.context < first_background_context &&
         posting.envelope.context % contexts_per_communicator == 0;
}

constexpr int a_switch = -1;

/// The rank at the other end. Within a collective, envelopes hold places in the communicator instead.
int peer_of(const Simulation::Unmatched& posting) {
  const int peer = posting.is_send ? posting.envelope.destination : posting.envelope.source;
  if (is_point_to_point(posting)) return peer;
  const ReplayTask& poster = poster_of(posting);
  const World& world = poster.owner->world();
  const Communicator& communicator =
      posting.envelope.context >= first_background_context
          ? *poster.communicator
          : world.communicators[(posting.envelope.context - world.first_context) / contexts_per_communicator];
  return peer < std::ssize(communicator.hosts) ? communicator.calls.rank_of(peer) : a_switch;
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

Finding deadlock_finding(const RankTask& task, const Postings& postings, bool several_applications) {
  std::vector<std::string> peers = {awaited_peers(task, postings, false), awaited_peers(task, postings, true)};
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
  constexpr std::size_t most_places = 100;
  const Simulation::Unmatched& first = postings.front();
  const auto& sender = *poster_of(first).owner;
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
  for (std::size_t i = 0; i < std::min(postings.size(), most_places); ++i) {
    finding.evidence.push_back(trace_place(*poster_of(postings[i]).owner, postings[i].line));
  }
  return finding;
}

}  // namespace

std::vector<Finding> lost_message_findings(const Simulation& simulation, const std::deque<RankTask>& tasks) {
  const bool several_applications = &tasks.front().world() != &tasks.back().world();
  std::unordered_map<const Task*, Postings> by_task;
  Postings unreceived;
  for (const Simulation::Unmatched& posting : simulation.unmatched()) {
    if (posting.task->endpoint != poster_of(posting).owner->endpoint) continue;  // a switch's
    (posting.awaited ? by_task[poster_of(posting).owner] : unreceived).push_back(posting);
  }
  std::erase_if(unreceived, [](const Simulation::Unmatched& posting) { return !posting.is_send; });

  std::vector<Finding> findings;
  for (const RankTask& task : tasks) {
    if (const std::optional<Envelope> probe = task.awaited_probe())
      by_task[&task].push_back({*probe, &task, task.line, 0, false, true});
    if (!task.ended()) findings.push_back(deadlock_finding(task, by_task[&task], several_applications));
  }
  if (!unreceived.empty()) findings.push_back(unreceived_finding(unreceived, several_applications));
  return findings;
}

}  // namespace ringside
