// Training repeats the same calls in each step. Read backwards from a healthy rank's last call, its dump therefore
// repeats a sequence that occurs earlier in it, or in the dump of a rank with the same role (the same kinds of call).
// For a rank that skipped or swapped a call, the repeat ends at that mistake, and so is much shorter.
#include "analysis/hangs/pattern.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"

namespace ringside {
namespace {

using Signatures = std::vector<std::size_t>;

/// A hash of each kind of call. It leaves out the group's name, so that it is equal on ranks with the same role.
Signatures signatures_of_kinds(const WaitGraph& graph, int rank) {
  const RankDump& dump = *graph.ranks[rank].dump;
  Signatures signatures;
  for (const RankDump::CallKind& kind : dump.kinds) {
    const std::vector<int>& members = graph.groups[graph.ranks[rank].groups[kind.group]].members;
    const int stride = members.size() > 1 ? members[1] - members[0] : 0;
    const int distance = kind.peer >= 0 && kind.peer < std::ssize(members) ? members[kind.peer] - rank : 0;
    signatures.push_back(
        std::hash<std::string>()(text("{} {} {} {} {} {}", dump.groups[kind.group].description, members.size(), stride,
                                      kind.operation.words, kind.type, distance)));
  }
  return signatures;
}

/// From the call at `last` backwards.
Signatures calls_up_to(const WaitGraph& graph, int rank, int last, bool with_sizes) {
  const RankDump& dump = *graph.ranks[rank].dump;
  const Signatures of_kinds = signatures_of_kinds(graph, rank);
  Signatures calls;
  for (int at = last; at >= 0; --at) {
    const RankDump::Call& call = dump.calls[at];
    calls.push_back(of_kinds[call.kind] +
                    (with_sizes && dump.kinds[call.kind].operation.is_even() ? call.elements : 0));
  }
  return calls;
}

/// The longest beginning of `calls` that occurs again, in themselves or in `others`: the Z algorithm.
std::size_t longest_repeat(Signatures calls, const Signatures& others) {
  const std::size_t own = calls.size();
  calls.push_back(0);
  calls.insert(calls.end(), others.begin(), others.end());
  std::vector<std::size_t> lengths(calls.size());
  std::size_t longest = 0;
  for (std::size_t at = 1, left = 0, right = 0; at < calls.size(); ++at) {
    std::size_t length = at < right ? std::min(right - at, lengths[at - left]) : 0;
    while (length < own && at + length < calls.size() && calls[length] == calls[at + length]) ++length;
    lengths[at] = length;
    longest = std::max(longest, length);
    if (at + length <= right) continue;
    left = at;
    right = at + length;
  }
  return longest;
}

std::size_t role_of_rank(const WaitGraph& graph, int rank) {
  const Signatures kinds = signatures_of_kinds(graph, rank);
  std::size_t sum = 0;
  for (const std::size_t kind : std::set(kinds.begin(), kinds.end())) sum += kind;
  return sum;
}

std::vector<int> few_with_short_repeats(const WaitGraph& graph, const std::vector<CallOfRank>& suspects,
                                        const std::map<std::size_t, std::vector<int>>& examples, bool with_sizes) {
  // As shares of each dump, since ranks with other roles make other numbers of calls.
  std::vector<double> shares;
  for (const auto& [rank, index] : suspects) {
    Signatures others;
    for (const int example : examples.at(role_of_rank(graph, rank))) {
      if (example == rank) continue;
      const auto last = static_cast<int>(graph.ranks[example].dump->calls.size()) - 1;
      const Signatures calls = calls_up_to(graph, example, last, with_sizes);
      others.insert(others.end(), calls.begin(), calls.end());
      others.push_back(0);
    }
    const std::size_t repeat = longest_repeat(calls_up_to(graph, rank, index, with_sizes), others);
    shares.push_back(static_cast<double>(repeat) / (index + 1));
  }
  std::vector<double> sorted = shares;
  std::sort(sorted.begin(), sorted.end());
  const double usual = sorted[sorted.size() / 2];
  constexpr double least_usual = 0.4;
  std::vector<int> ranks;
  for (std::size_t at = 0; at < suspects.size(); ++at) {
    if (usual >= least_usual && shares[at] < usual / 2) ranks.push_back(suspects[at].rank);
  }
  std::sort(ranks.begin(), ranks.end());
  return ranks;
}

}  // namespace

std::vector<int> CallPatterns::deviating_ranks(const std::vector<CallOfRank>& suspects) {
  constexpr std::size_t most_examples = 4;
  // A dump may hold only unfinished calls, and so no pattern.
  constexpr int shortest_history = 8;
  const auto lacks_history = [](const CallOfRank& one) { return one.index < shortest_history; };
  if (suspects.size() < 2 || std::any_of(suspects.begin(), suspects.end(), lacks_history)) return {};
  if (examples_.empty()) {
    for (int rank = 0; rank < std::ssize(graph_.ranks); ++rank) {
      if (graph_.ranks[rank].dump == nullptr) continue;
      std::vector<int>& alike = examples_[role_of_rank(graph_, rank)];
      if (alike.size() < most_examples) alike.push_back(rank);
    }
  }
  // Sizes tell more calls apart, unless they change from step to step.
  const std::vector<int> ranks = few_with_short_repeats(graph_, suspects, examples_, true);
  return ranks.empty() ? few_with_short_repeats(graph_, suspects, examples_, false) : ranks;
}

}  // namespace ringside
