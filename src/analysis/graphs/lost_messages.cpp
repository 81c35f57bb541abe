// Which send meets which receive can depend on timing. So the sends and receives that could meet are paired by size,
// which is the most favourable way, and only what goes wrong even then is reported.
#include "analysis/graphs/lost_messages.h"

#include <algorithm>
#include <tuple>

#include "core/code.h"
#include "core/text.h"
#include "records/trace.h"

namespace ringside {

void add_lost_graph_messages(const GraphTrace& trace, Findings& findings) {
  const std::vector<Operation>& operations = trace.workload.operations;
  std::vector<bool> uses_wildcards(trace.ranks);
  for (const Operation& one : operations) {
    if (one.kind == Operation::Kind::receive && (one.peer == any_source || one.tag == any_tag))
      uses_wildcards[one.rank] = true;
  }
  // The receiver, the sender and the tag; the size; and the operation.
  using Entry = std::tuple<std::tuple<int, int, int>, double, std::size_t>;
  std::vector<Entry> sends;
  std::vector<Entry> receives;
  for (std::size_t at = 0; at < operations.size(); ++at) {
    const Operation& one = operations[at];
    const bool is_send = one.kind == Operation::Kind::send;
    if (!is_send && one.kind != Operation::Kind::receive) continue;
    const auto [to, from] = is_send ? std::pair(one.peer, one.rank) : std::pair(one.rank, one.peer);
    const auto envelope = uses_wildcards[to] ? std::tuple(to, 0, 0) : std::tuple(to, from, one.tag);
    (is_send ? sends : receives).emplace_back(envelope, one.bytes, at);
  }
  std::sort(sends.begin(), sends.end());
  std::sort(receives.begin(), receives.end());

  Finding lost{Code::never_received, Severity::warning, "", "Look for a missing receive, a wrong tag or a cut file."};
  Finding truncated{Code::message_truncated, Severity::warning, "",
                    "Check the sizes of both. The replay moved the whole message."};
  auto receive = receives.begin();
  for (const auto& [envelope, bytes, at] : sends) {
    const bool is_received = receive != receives.end() && std::get<0>(*receive) == envelope;
    const std::size_t partner = is_received ? std::get<2>(*receive++) : at;
    // A trace need not give a receive's size.
    const bool fits = operations[partner].bytes == 0 || bytes <= operations[partner].bytes;
    Finding& finding = is_received ? truncated : lost;
    if ((is_received && fits) || !finding.message.empty()) continue;
    finding.message =
        text("In {}, rank {} sends {:.0f} bytes to rank {}, {}.", trace.words_for(at), operations[at].rank, bytes,
             operations[at].peer,
             is_received ? text("whose receive takes {:.0f}", operations[partner].bytes) : "which never receives them");
    finding.evidence = {trace.place_of(at)};
    if (is_received) finding.evidence.push_back(trace.place_of(partner));
  }
  for (Finding* finding : {&lost, &truncated}) {
    if (!finding->message.empty()) findings.push_back(std::move(*finding));
  }
}

}  // namespace ringside
