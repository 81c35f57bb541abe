#include "schedules/round.h"

#include <algorithm>

namespace ringside {

bool Round::begin(std::int64_t rounds, const Team& team, Way way) {
  if (found_) return false;
  if (number_ >= rounds) {
    number_ -= rounds;
    return false;
  }
  found_ = true;
  team_ = team;
  way_ = way;
  index_ = way == Way::spread ? number_ : rounds - 1 - number_;
  alike_ = rounds - number_;
  if (!team.takes_part) step_.repeat = alike_;
  return team.takes_part;
}

std::optional<std::int64_t> Round::within(std::int64_t first, std::int64_t count) {
  for (const std::int64_t edge : {first, first + count}) {
    const std::int64_t ahead = way_ == Way::spread ? edge - index_ : index_ + 1 - edge;
    if (ahead > 0) alike_ = std::min(alike_, ahead);
  }
  step_.repeat = alike_;
  if (index_ < first || index_ >= first + count) return std::nullopt;
  return index_ - first;
}

}  // namespace ringside
