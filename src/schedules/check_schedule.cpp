// Proves a listed schedule right by running it on symbolic data: in place of numbers, a member's copy of a chunk holds
// the set of members whose contributions are in it. Chunks never mix, so each is followed by itself, through the
// messages that carry it. All messages of a step take what their senders held when the step began.
//
// A listed schedule can't deadlock, since both ends of each message are in the same step.

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "core/cancel.h"
#include "core/error.h"
#include "core/text.h"
#include "schedules/listed_schedule.h"

namespace ringside {
namespace {

constexpr int all_members = -1;

/// Who has a chunk, or a contribution to it, at the start, and who needs it at the end.
struct ChunkWay {
  int source = all_members;
  int target = all_members;
};

ChunkWay way_of_chunk(const ListedSchedule& listed, std::uint32_t chunk) {
  using enum Collective;
  const auto block = static_cast<int>(chunk / (listed.chunks / blocks_in(listed.collective, listed.members)));
  switch (listed.collective) {
    case allgather:
      return {.source = block};
    case reduce_scatter:
      return {.target = block};
    case broadcast:
      return {.source = 0};
    case reduce:
      return {.target = 0};
    case gather:
      return {block, 0};
    case scatter:
      return {0, block};
    case alltoall:
      return {block / listed.members, block % listed.members};
    default:
      return {};
  }
}

class ChunkChecker {
 public:
  explicit ChunkChecker(const ListedSchedule& listed)
      : listed_(listed),
        sums_(way_of_chunk(listed, 0).source == all_members),
        words_(sums_ ? (listed.members + 63) / 64 : 1),
        values_(listed.members * words_),
        chunk_held_(listed.members, listed.chunks),
        last_received_(listed.members) {}

  /// `carriers` are the numbers of the messages that carry it, ascending.
  void follow(std::uint32_t chunk, std::span<const std::uint32_t> carriers) {
    chunk_ = chunk;
    way_ = way_of_chunk(listed_, chunk);
    while (!carriers.empty()) {
      const std::uint32_t step = listed_.messages[carriers.front()].step;
      std::size_t count = 0;
      for (sent_.clear(); count < carriers.size() && listed_.messages[carriers[count]].step == step; ++count)
        send(listed_.messages[carriers[count]]);
      for (std::size_t at = 0; at < count; ++at) receive(listed_.messages[carriers[at]], &sent_[at * words_]);
      carriers = carriers.subspan(count);
    }
    if (way_.target != all_members) return check_result(way_.target);
    for (int member = 0; member < listed_.members; ++member) check_result(member);
  }

 private:
  /// Set to its first value when the chunk first reaches the member, as most chunks of an alltoall reach few.
  std::uint64_t* value_at(int member) {
    std::uint64_t* value = &values_[member * words_];
    if (chunk_held_[member] == chunk_) return value;
    chunk_held_[member] = chunk_;
    last_received_[member] = nullptr;
    std::fill_n(value, words_, 0);
    if (sums_) value[member / 64] = std::uint64_t{1} << member % 64;
    if (member == way_.source) value[0] = 1;
    return value;
  }

  /// The members whose bits are set, or else those whose bits aren't.
  std::string contributors(const std::vector<std::uint64_t>& bits, bool set) const {
    std::vector<int> members;
    for (int member = 0; member < listed_.members; ++member) {
      if (((bits[member / 64] >> member % 64 & 1) != 0) == set) members.push_back(member);
    }
    return text("member{} {}", members.size() == 1 ? "" : "s", as_ranges(members));
  }

  [[noreturn]] void refuse(std::int64_t line, const std::string& fault) const {
    throw InputError({listed_.file, line}, text("the schedule is no {}: {}", name_of(listed_.collective), fault));
  }

  void send(const ListedMessage& message) {
    const std::uint64_t* value = value_at(message.from);
    if (!sums_ && message.add) refuse(message.line, "nothing is added in this collective; expected copy");
    if (!sums_ && value[0] == 0) {
      refuse(message.line,
             text("member {} sends chunk {}, which it doesn't hold when the step begins", message.from, chunk_));
    }
    sent_.insert(sent_.end(), value, value + words_);
  }

  void receive(const ListedMessage& message, const std::uint64_t* sent) {
    std::uint64_t* value = value_at(message.to);
    const ListedMessage* before = last_received_[message.to];
    last_received_[message.to] = &message;
    if (sums_ && before != nullptr && before->step == message.step && !(before->add && message.add)) {
      refuse(message.line, text("member {} also receives chunk {} on line {}, in the same step, so that the result "
                                "depends on which arrives first",
                                message.to, chunk_, before->line));
    }
    std::uint64_t twice = 0;
    for (std::size_t word = 0; word < words_; ++word) twice |= value[word] & sent[word];
    if (message.add && twice != 0) {
      std::vector<std::uint64_t> both(words_);
      for (std::size_t word = 0; word < words_; ++word) both[word] = value[word] & sent[word];
      refuse(message.line,
             text("member {} adds the data of {} to chunk {} twice", message.to, contributors(both, true), chunk_));
    }
    for (std::size_t word = 0; word < words_; ++word) value[word] = sent[word] | (message.add ? value[word] : 0);
  }

  void check_result(int member) {
    const std::uint64_t* value = value_at(member);
    if (!sums_ && value[0] == 0) refuse(0, text("member {} never gets chunk {}", member, chunk_));
    for (int first = 0; sums_ && first < listed_.members; first += 64) {
      if (value[first / 64] == ~std::uint64_t{0} >> std::max(0, first + 64 - listed_.members)) continue;
      refuse(last_received_[member] != nullptr ? last_received_[member]->line : 0,
             text("at the end, chunk {} of member {} lacks the data of {}", chunk_, member,
                  contributors({value, value + words_}, false)));
    }
  }

  const ListedSchedule& listed_;
  bool sums_;
  std::size_t words_;                  // of a value: a bit for each contributor, or else whether the chunk is there
  std::vector<std::uint64_t> values_;  // by member
  std::vector<std::uint32_t> chunk_held_;
  std::vector<const ListedMessage*> last_received_;
  std::vector<std::uint64_t> sent_;  // in this step
  std::uint32_t chunk_ = 0;
  ChunkWay way_;
};

}  // namespace

void check_schedule(const ListedSchedule& listed) {
  std::vector<std::uint32_t> starts(listed.chunks + 1);
  for (const ListedMessage& message : listed.messages) {
    for (const std::uint32_t chunk : listed.chunks_of(message)) ++starts[chunk];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint32_t> carriers(starts.back());
  for (auto number = static_cast<std::uint32_t>(listed.messages.size()); number-- > 0;) {
    for (const std::uint32_t chunk : listed.chunks_of(listed.messages[number])) carriers[--starts[chunk]] = number;
  }
  ChunkChecker checker(listed);
  for (std::uint32_t chunk = 0; chunk < listed.chunks; ++chunk) {
    throw_if_cancelled();
    checker.follow(chunk, std::span(carriers).subspan(starts[chunk], starts[chunk + 1] - starts[chunk]));
  }
}

}  // namespace ringside
