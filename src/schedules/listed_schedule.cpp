#include "schedules/listed_schedule.h"

#include <algorithm>
#include <utility>

namespace ringside {
namespace {

class ListedSteps {
 public:
  explicit ListedSteps(std::shared_ptr<const ListedSchedule> listed)
      : listed_(std::move(listed)), by_member_(listed_->members) {
    for (const ListedMessage& message : listed_->messages) {
      for (const int member : {message.from, message.to}) by_member_[member].push_back(&message);
    }
  }

  bool fill(const Call& call, const Turn& turn, Step& step) const {
    const std::vector<const ListedMessage*>& own = by_member_[turn.member];
    const auto is_past = [&](const ListedMessage* message) { return message->step < turn.number; };
    const auto first = std::partition_point(own.begin(), own.end(), is_past);
    if (first == own.end()) return false;
    if ((*first)->step > turn.number) step.repeat = (*first)->step - turn.number;
    const double chunk_bytes =
        call.bytes() * static_cast<double>(blocks_in(call.collective, call.members)) / listed_->chunks / listed_->lanes;
    // Receives come first, so that none waits for the overhead of a send.
    for (const bool sends : {false, true}) {
      for (auto at = first; at != own.end() && (*at)->step == turn.number; ++at) {
        const ListedMessage& message = **at;
        if (sends != (message.from == turn.member)) continue;
        step.transfers.push_back(sends ? Transfer{Direction::awaited_send, message.to, message.count * chunk_bytes}
                                       : Transfer{Direction::receive, message.from, 0, message.add});
      }
    }
    return true;
  }

 private:
  std::shared_ptr<const ListedSchedule> listed_;
  std::vector<std::vector<const ListedMessage*>> by_member_;
};

}  // namespace

std::int64_t blocks_in(Collective collective, int members) {
  using enum Collective;
  if (collective == allreduce || collective == broadcast || collective == reduce) return 1;
  if (collective == alltoall) return std::int64_t{members} * members;
  const bool one_each =
      collective == allgather || collective == reduce_scatter || collective == gather || collective == scatter;
  return one_each ? members : 0;
}

Schedule schedule_from(std::shared_ptr<const ListedSchedule> listed) {
  return [steps = std::make_shared<const ListedSteps>(std::move(listed))](
             const Call& call, const Turn& turn, Step& step) { return steps->fill(call, turn, step); };
}

}  // namespace ringside
