#include "simulate/replay/lost_messages.h"

#include <algorithm>
#include <unordered_map>

#include "core/text.h"

namespace ringside {
namespace {

using Postings = std::vector<Simulation::Unmatched>;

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
    peers.push_back(of_sends ? posting.envelope.destination : posting.envelope.source);
    if (first == nullptr) first = &posting;
  }
  if (first == nullptr) return "";
  std::string detail;
  if (peers.size() == 1 && first->envelope.context == task.world().first_context) {
    detail = first->envelope.tag == any_tag ? " (any tag" : text(" (tag {}", first->envelope.tag);
    detail += first->line == task.line ? ")" : text(", posted on line {})", first->line);
  }
  std::sort(peers.begin(), peers.end());
  peers.erase(std::unique(peers.begin(), peers.end()), peers.end());
  const std::string who =
      peers[0] == any_source ? "any rank" : text("rank{} {}", peers.size() == 1 ? "" : "s", as_ranges(peers));
  return text("{} to {}{}", who, of_sends ? "receive" : "send", detail);
}

Finding deadlock_finding(const RankTask& task, const Postings& postings, bool several_applications) {
  std::vector<std::string> peers = {awaited_peers(task, postings, false), awaited_peers(task, postings, true)};
  std::erase(peers, "");
  const std::string where = task.past_last_line()
                                ? text("after its last action, on line {}", task.line)
                                : text("in {} on line {}", operation_name(task.operation()), task.line);
  return {.code = "deadlock",
          .severity = Severity::error,
          .message = text("{} is blocked {}, waiting for {}.", rank_in_words(task, several_applications), where,
                          peers.empty() ? "a transfer that never ends" : join(peers, " and for ")),
          .evidence = {trace_place(task, task.line)}};
}

Finding unreceived_finding(const Postings& postings, bool several_applications) {
  constexpr std::size_t most_places = 100;
  const Simulation::Unmatched& first = postings.front();
  const auto& sender = static_cast<const RankTask&>(*first.task);
  const bool tagged = first.envelope.context == sender.world().first_context;
  Finding finding{
      .code = "never-received",
      .severity = Severity::warning,
      .message =
          text("{} never received. {} sent {}{:.0f} bytes to rank {}{}.",
               postings.size() == 1 ? "1 message was" : counted(std::ssize(postings), "message") + " were",
               rank_in_words(sender, several_applications), postings.size() == 1 ? "" : "the first, ", first.bytes,
               first.envelope.destination, tagged ? text(" with tag {}", first.envelope.tag) : " in a collective"),
      .next_step = "Look for a missing receive or a wrong tag. These messages add nothing to the time."};
  for (std::size_t i = 0; i < std::min(postings.size(), most_places); ++i) {
    finding.evidence.push_back(trace_place(static_cast<const RankTask&>(*postings[i].task), postings[i].line));
  }
  return finding;
}

}  // namespace

std::vector<Finding> lost_message_findings(const Simulation& simulation, const std::deque<RankTask>& tasks) {
  const bool several_applications = &tasks.front().world() != &tasks.back().world();
  std::unordered_map<const Task*, Postings> by_task;
  Postings unreceived;
  for (const Simulation::Unmatched& posting : simulation.unmatched()) {
    (posting.awaited ? by_task[posting.task] : unreceived).push_back(posting);
  }
  std::erase_if(unreceived, [](const Simulation::Unmatched& posting) { return !posting.is_send; });

  std::vector<Finding> findings;
  for (const RankTask& task : tasks) {
    if (!task.ended()) findings.push_back(deadlock_finding(task, by_task[&task], several_applications));
  }
  if (!unreceived.empty()) findings.push_back(unreceived_finding(unreceived, several_applications));
  return findings;
}

}  // namespace ringside
