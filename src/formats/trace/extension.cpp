#include "formats/trace/extension.h"

#include <algorithm>

#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr int trace_extension_version = 1;
constexpr std::size_t max_communicator_members = 1 << 23;  // over all communicators of a trace

/// Ranks, and ranges such as 4-7.
std::vector<int> read_communicator_members(const TraceLine& line, int ranks) {
  std::vector<int> members;
  for (std::size_t at = 1; at < line.arguments.size(); ++at) {
    const std::vector<std::string_view> ends = split(line.arguments[at], '-');
    const std::int64_t first = to_integer(ends.front()).value_or(-1);
    const std::int64_t last = to_integer(ends.back()).value_or(-1);
    if (ends.size() > 2 || first < 0 || last < first || last >= ranks) {
      throw InputError(text("expected a rank or a range of ranks from 0 to {} as a MEMBER of comm, but found {}",
                            ranks - 1, in_quotes(line.arguments[at])));
    }
    if (std::ssize(members) + last - first >= ranks) throw InputError("expected each member of comm only once");
    for (std::int64_t rank = first; rank <= last; ++rank) members.push_back(static_cast<int>(rank));
  }
  return members;
}

}  // namespace

void read_extension_header(std::string_view comment, TraceLine& line) {
  const std::vector<std::string_view> words = split_blanks(comment.substr(1));
  if (words.empty() || !equal_ignoring_case(words[0], "ringside-trace")) return;
  if (words.size() < 2 || to_integer(words[1]) != trace_extension_version) {
    throw InputError(text("expected version {} of ringside-trace, but found {}; a later version needs a later Ringside",
                          trace_extension_version, in_quotes(words.size() < 2 ? "" : words[1])));
  }
  line.extended = true;
  line.cpu_time = words.size() > 2 && equal_ignoring_case(words[2], "cpu-time");
  if (words.size() > (line.cpu_time ? 3 : 2)) {
    throw InputError(text("expected '{}' or '{}'", extension_header(false), extension_header(true)));
  }
}

std::string extension_header(bool cpu_time) {
  return text("# ringside-trace {}{}", trace_extension_version, cpu_time ? " cpu-time" : "");
}

bool uses_extension(const TraceLine& line) {
  return line.syntax->extension || line.in_background || (line.extended && line.rest.find('=') != std::string::npos);
}

void CommunicatorNames::declare(const TraceLine& line, int ranks) {
  if (line.arguments.size() < 2) throw InputError("expected 'comm NAME MEMBER...'");
  const auto [found, is_new] = declared_.try_emplace(lower(line.arguments[0]));
  Declared& declared = found->second;
  const std::string_view written = line.rest.substr(line.arguments[0].size());
  if (written == declared.members_as_written) return;
  std::vector<int> members = read_communicator_members(line, ranks);
  if (!is_new) {
    if (members == communicators[declared.number - 1].ranks) return;
    throw InputError(text("the communicator {} was declared before with other members; expected a name of its own",
                          in_quotes(line.arguments[0])));
  }
  members_in_all_ += members.size();
  if (members_in_all_ > max_communicator_members) {
    throw InputError(
        text("the communicators exceed the limit of {} in all", counted(max_communicator_members, "member")));
  }
  declared = {static_cast<std::uint32_t>(communicators.size() + 1), std::string(written)};
  for (int member = 0; member < std::ssize(members); ++member)
    declared.members_by_rank.emplace_back(members[member], member);
  std::sort(declared.members_by_rank.begin(), declared.members_by_rank.end());
  if (std::adjacent_find(declared.members_by_rank.begin(), declared.members_by_rank.end(),
                         [](auto a, auto b) { return a.first == b.first; }) != declared.members_by_rank.end()) {
    throw InputError("expected each member of comm only once");
  }
  communicators.push_back({std::string(line.arguments[0]), std::move(members)});
}

int CommunicatorNames::take_named_arguments(TraceLine& line, int ranks, Action& action) const {
  for (; !line.arguments.empty(); line.arguments.pop_back()) {
    const std::string_view word = line.arguments.back();
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) break;
    const std::string_view key = word.substr(0, equals);
    const std::string_view value = word.substr(equals + 1);
    if (equal_ignoring_case(key, "skip") && (action.verb == Verb::wait || action.verb == Verb::wait_collective)) {
      const std::int64_t skip = to_integer(value).value_or(-1);
      if (skip < 0 || skip > INT32_MAX) throw InputError(text("expected skip=NUMBER, but found {}", in_quotes(word)));
      action.skip = static_cast<std::uint32_t>(skip);
      continue;
    }
    if (!equal_ignoring_case(key, "comm")) {
      throw InputError(text("expected comm=NAME, or skip=NUMBER on a wait, but found {}", in_quotes(word)));
    }
    const auto found = declared_.find(lower(value));
    if (found == declared_.end())
      throw InputError(text("expected 'comm {} MEMBER...' before {}", value, in_quotes(word)));
    const std::vector<std::pair<int, int>>& members = found->second.members_by_rank;
    const auto own = std::lower_bound(members.begin(), members.end(), std::pair(line.rank, 0));
    if (own == members.end() || own->first != line.rank) {
      throw InputError(text("rank {} is not a member of the communicator {}", line.rank, in_quotes(value)));
    }
    action.communicator = found->second.number;
    action.member = own->second;
    ranks = static_cast<int>(members.size());
  }
  return ranks;
}

}  // namespace ringside
