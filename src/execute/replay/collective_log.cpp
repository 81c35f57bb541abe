#include "execute/replay/collective_log.h"

#include <algorithm>
#include <numeric>

#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

/// The size on which all members must agree; 0 where each has its own or only the root's is known.
double agreed_bytes(const Action& action) {
  using enum Collective;
  const Collective collective = action.collective;
  if (collective == reduce_scatter) {
    return std::accumulate(action.counts.begin(), action.counts.end(), 0.0) * action.element_bytes;
  }
  const bool varies = collective == allgatherv || collective == alltoallv || collective == gatherv ||
                      collective == scatterv || collective == scatter;
  return varies ? 0 : static_cast<double>(action.count) * action.element_bytes;
}

}  // namespace

CollectiveLog::CollectiveLog(const Trace& trace, std::vector<int> ranks)
    : trace_(trace), ranks_(std::move(ranks)), calls_made_(ranks_.size()) {}

Place CollectiveLog::place_of(int member, std::int64_t line) const {
  return {trace_.files[trace_.ranks[ranks_[member]].file], line};
}

CollectiveLog::Turn CollectiveLog::note(int member, const Action& action, std::uint32_t& calls_begun) {
  const FirstCall call{action.collective, action.root, agreed_bytes(action), member,
                       action.line,       0,           action.in_background, calls_begun};
  const std::uint64_t at = calls_made_[member]++ - forgotten_;
  if (at == calls_.size()) {
    calls_.push_back(call);
    ++calls_begun;
  }
  FirstCall& first = calls_[at];
  if (first.collective != call.collective || first.root != call.root || first.in_background != call.in_background) {
    report(first, call, Severity::error);
  } else if (first.bytes != call.bytes) {
    report(first, call, Severity::warning);
  }
  Turn turn{first.number};
  if (first.bytes != call.bytes) turn.first_bytes = first.bytes;
  if (++first.callers == ranks_.size() && ++closed_ - forgotten_ > calls_.size() / 2) {
    calls_.erase(calls_.begin(), calls_.begin() + static_cast<std::ptrdiff_t>(closed_ - forgotten_));
    forgotten_ = closed_;
  }
  return turn;
}

std::vector<int> CollectiveLog::ranks_behind() const {
  const auto [fewest, most] = std::minmax_element(calls_made_.begin(), calls_made_.end());
  std::vector<int> behind;
  for (std::size_t member = 0; *fewest < *most && member < ranks_.size(); ++member) {
    if (calls_made_[member] == *fewest) behind.push_back(ranks_[member]);
  }
  std::sort(behind.begin(), behind.end());
  return behind;
}

bool CollectiveLog::has_kept_step(const std::vector<std::uint64_t>& then) const {
  if (then.empty()) return true;
  const std::uint64_t round = calls_made_[0] - then[0];
  const auto [fewest, most] = std::ranges::minmax(calls_made_);
  return (round == 0 || most - fewest <= round) &&
         std::ranges::equal(calls_made_, then, [&](auto now, auto before) { return now - before == round; });
}

void CollectiveLog::repeat_since(const std::vector<std::uint64_t>& then, std::uint64_t rounds) {
  const std::uint64_t calls = then.empty() ? 0 : rounds * (calls_made_[0] - then[0]);
  for (std::uint64_t& made : calls_made_) made += calls;
  forgotten_ += calls;
  closed_ += calls;
}

void CollectiveLog::report(const FirstCall& first, const FirstCall& other, Severity severity) {
  if (std::any_of(findings_.begin(), findings_.end(), [&](const Finding& old) { return old.severity >= severity; }))
    return;
  const auto describe = [&](const FirstCall& call) {
    std::string words = text("rank {} calls {}{}", ranks_[call.member], call.in_background ? "non-blocking " : "",
                             name_of(call.collective));
    if (severity == Severity::warning) return words + text(" with {:.0f} bytes", call.bytes);
    return first.collective == other.collective && first.root != other.root ? words + text(" with root {}", call.root)
                                                                            : words;
  };
  findings_.push_back(
      {.code = Code::collective_mismatch,
       .severity = severity,
       .message = text("Collective number {} doesn't match across ranks: {}, but {}.", calls_made_[other.member],
                       describe(first), describe(other)),
       .next_step = severity == Severity::warning
                        ? "Check the counts and datatypes: the time may be wrong."
                        : "Check these lines. SimGrid's recorder writes a collective on a sub-communicator "
                          "as if it were on the world; `ringside record` keeps the communicator.",
       .evidence = {place_of(first.member, first.line), place_of(other.member, other.line)}});
}

std::vector<Finding> CollectiveLog::findings(const std::vector<bool>& ended) const {
  std::vector<Finding> result = findings_;
  if (!result.empty() && result.back().severity == Severity::error) return result;
  std::uint64_t missed = forgotten_ + calls_.size();
  for (std::size_t member = 0; member < ranks_.size(); ++member) {
    if (ended[ranks_[member]]) missed = std::min(missed, calls_made_[member]);
  }
  if (missed == forgotten_ + calls_.size()) return result;
  std::vector<int> absent;
  for (std::size_t member = 0; member < ranks_.size(); ++member) {
    if (ended[ranks_[member]] && calls_made_[member] == missed) absent.push_back(ranks_[member]);
  }
  const FirstCall& call = calls_[missed - forgotten_];
  result.push_back(
      {.code = Code::collective_mismatch,
       .severity = Severity::error,
       .message = text("Collective number {} doesn't match across ranks: rank {} calls {}, but {} {} without "
                       "calling it.",
                       missed + 1, ranks_[call.member], name_of(call.collective), absent.size() == 1 ? "rank" : "ranks",
                       as_ranges(absent) + (absent.size() == 1 ? " ends" : " end")),
       .next_step = "Check whether the trace was cut short.",
       .evidence = {place_of(call.member, call.line)}});
  return result;
}

}  // namespace ringside
