#include "records/wait.h"

#include "core/text.h"
#include "core/units.h"

namespace ringside {

Fact fact_of(const Wait& wait) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < wait.ranks.size(); first = ++last) {
    while (last + 1 < wait.ranks.size() && wait.ranks[last + 1] == wait.ranks[last] + 1) ++last;
    ranges.push_back(std::to_string(wait.ranks[first]) + (last > first ? text("-{}", wait.ranks[last]) : ""));
  }
  return {Topic::wait, text("{} {} {} {}", wait.group, wait.sequence, wait.elements, wait.operation), join(ranges, " "),
          wait.place};
}

std::optional<Wait> wait_in(const Fact& fact) {
  const std::vector<std::string_view> words = split_blanks(fact.subject);
  if (words.size() < 3) return std::nullopt;
  Wait wait{.group = std::string(words[0]),
            .sequence = to_integer(words[1]).value_or(0),
            .operation = std::string(words.size() > 3 ? words[3] : ""),
            .elements = to_integer(words[2]).value_or(0),
            .place = fact.place};
  for (const std::string_view range : split_blanks(fact.value)) {
    const std::vector<std::string_view> ends = split(range, '-');
    const std::int64_t first = to_integer(ends.front()).value_or(-1);
    const std::int64_t last = to_integer(ends.back()).value_or(-1);
    if (first <= (wait.ranks.empty() ? -1 : wait.ranks.back()) || last >= most_ranks) return std::nullopt;
    for (std::int64_t rank = first; rank <= last; ++rank) wait.ranks.push_back(static_cast<int>(rank));
  }
  return wait.ranks.empty() ? std::nullopt : std::optional(wait);
}

}  // namespace ringside
