#include "records/timeline.h"

#include <algorithm>

#include "core/text.h"

namespace ringside {

void RankList::add(int rank) {
  ++size_;
  highest_ = std::max(highest_, rank);
  if (!stretches_.empty()) {
    Stretch& last = stretches_.back();
    if (last.count == 1) last.stride = rank - last.first;
    if (last.first + last.count * last.stride == rank) {
      ++last.count;
      return;
    }
  }
  stretches_.push_back({rank, 1, 0});
}

int RankList::at(int member) const {
  for (const Stretch& stretch : stretches_) {
    if (member >= 0 && member < stretch.count) return stretch.first + member * stretch.stride;
    member -= stretch.count;
  }
  return -1;
}

std::vector<int> RankList::all() const {
  std::vector<int> ranks;
  ranks.reserve(size_);
  for (const Stretch& stretch : stretches_) {
    for (int at = 0; at < stretch.count; ++at) ranks.push_back(stretch.first + at * stretch.stride);
  }
  return ranks;
}

bool OperationName::needs_all() const {
  using enum Collective;
  return collective == allreduce || collective == allgather || collective == reduce_scatter || collective == alltoall ||
         collective == barrier;
}

bool OperationName::is_even() const {
  using enum Collective;
  return collective == allreduce || collective == allgather || collective == reduce_scatter ||
         collective == broadcast || collective == reduce;
}

OperationName operation_named(std::string_view printed) {
  constexpr std::size_t longest_name = 64;
  printed.remove_prefix(printed.find(':') + 1);
  printed = printed.substr(0, std::min(printed.find(' '), longest_name));
  const std::string name = without_separators(printed);
  if (name == "send") return {"send", OperationName::Role::send};
  if (name == "recv" || name == "recvanysource") return {"receive", OperationName::Role::receive};
  using enum Collective;
  // A name that holds another comes before it.
  for (const Collective collective :
       {barrier, allreduce, allgather, reduce_scatter, alltoall, broadcast, reduce, gather, scatter}) {
    if (name.find(without_separators(name_of(collective))) != std::string::npos)
      return {std::string(name_of(collective)), OperationName::Role::collective, collective};
  }
  return {std::string(printed)};
}

}  // namespace ringside
