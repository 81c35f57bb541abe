#include "formats/trace/recorded_communicators.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace ringside {

void RecordedCommunicators::add(int rank, const std::vector<std::int64_t>& members) {
  std::vector<std::string> ranges;
  for (std::size_t at = 0; at < members.size(); ++at) {
    const std::int64_t first = members[at];
    while (at + 1 < members.size() && members[at + 1] == members[at] + 1) ++at;
    ranges.push_back(first == members[at] ? text("{}", first) : text("{}-{}", first, members[at]));
  }
  auto& [written, alike] = *by_members_.try_emplace(join(ranges, " ")).first;
  if (std::exchange(alike.last_rank, rank) != rank) alike.made_by_last_rank = 0;
  if (alike.made_by_last_rank == alike.numbers.size()) {
    alike.numbers.push_back(static_cast<std::uint32_t>(shared_.size()));
    shared_.push_back({alike.numbers.back(), written});
  }
  by_rank_.resize(rank + 1);
  by_rank_[rank].push_back(alike.numbers[alike.made_by_last_rank++]);
}

void RecordedCommunicators::merge_copies_of_world() {
  const std::vector<std::uint32_t>& copies = by_members_[shared_[0].members].numbers;
  if (std::any_of(copies.begin(), copies.end(), [&](auto copy) { return shared_[copy].overlaps; })) return;
  const auto matching = std::count_if(copies.begin(), copies.end(), [&](auto copy) { return shared_[copy].matches; });
  for (const std::uint32_t copy : copies) {
    if (matching <= 1 || !shared_[copy].matches) shared_[copy].number = 0;
  }
}

}  // namespace ringside
