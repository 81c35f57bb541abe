#include "support/symbolic.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <deque>
#include <map>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "core/text.h"

namespace ringside {
namespace {

constexpr int most_symbolic_members = 128;
using Contributors = std::bitset<most_symbolic_members>;

struct SymbolicBlock {
  Contributors sum;
  std::int64_t origin = 0;  // where it began in its member's buffer, which in an alltoall is its destination
};
using SymbolicData = std::vector<SymbolicBlock>;

void demand(bool condition, const char* fault) {
  if (!condition) throw std::runtime_error(fault);
}

class SymbolicMachine {
 public:
  explicit SymbolicMachine(const SymbolicRun& run) : run_(run), members_(run.call.members) {
    demand(members_ <= most_symbolic_members, "too many members for the checker");
    for (int member = 0; member < members_ + run.switches; ++member) {
      for (int lane = 0; lane < run.lanes; ++lane) lanes_.push_back({.turn = {member, lane, 0}});
      heard_from.push_back(only(member));
    }
    total_bytes_ = run.call.bytes() * (size_is_sum_of_blocks(run.call.collective) ? members_ : 1);
    blocks_ = count_blocks();
    for (int member = 0; member < members_ + run.switches; ++member) {
      SymbolicData& data = held.emplace_back();
      for (std::int64_t block = 0; block < blocks_; ++block) data.push_back({only(member), block});
    }
    for (bool moved = true; moved;) {
      moved = false;
      for (Lane& lane : lanes_) moved = advance(lane) || moved;
    }
    for (const Lane& lane : lanes_) demand(lane.done, "deadlock");
  }

  Contributors only(int member) const { return member < members_ ? Contributors().set(member) : Contributors(); }

  std::vector<SymbolicData> held;
  std::vector<Contributors> heard_from;
  bool added = false;

 private:
  struct Lane {
    Turn turn;
    Step step;
    bool posted = false;
    bool done = false;
    std::size_t sends_waiting = 0;
    std::vector<bool> received;
    SymbolicData last_received;
  };
  struct Parcel {
    SymbolicData data;
    Contributors heard_from;
    Lane* sender;
  };

  std::int64_t count_blocks() const {
    Step step;
    for (const Lane& lane : lanes_) {
      for (Turn turn = lane.turn; step.clear(), run_.schedule(run_.call, turn, step); ++turn.number) {
        for (const Transfer& transfer : step.transfers) {
          if (transfer.bytes > 0) return std::llround(total_bytes_ * transfer.blocks.count / transfer.bytes);
        }
      }
    }
    return members_;
  }

  void check_repeat(const Step& before, const Step& now) const {
    if (before.repeat == 1) return;
    const auto alike = [&](const Transfer& a, const Transfer& b) {
      return std::tie(a.direction, a.peer, a.bytes) == std::tie(b.direction, b.peer, b.bytes) &&
             (a.add == b.add || run_.buffered);
    };
    demand(now.repeat == before.repeat - 1 && std::equal(now.transfers.begin(), now.transfers.end(),
                                                         before.transfers.begin(), before.transfers.end(), alike),
           "a repeated step differs from the one that it stands for");
  }

  void post(Lane& lane) {
    const Step before = lane.step;
    const int member = lane.turn.member;
    lane.step.clear();
    lane.done = !run_.schedule(run_.call, lane.turn, lane.step);
    check_repeat(before, lane.step);
    lane.posted = true;
    lane.received.assign(lane.step.transfers.size(), false);
    for (const Transfer& send : lane.step.transfers) {
      demand(send.peer >= 0 && send.peer < members_ + run_.switches && send.peer != member, "no such peer");
      if (send.direction == Direction::receive) continue;
      demand(std::abs(send.bytes - total_bytes_ * send.blocks.count / blocks_) <= 1e-9 * total_bytes_,
             "a message's bytes are not those of its blocks");
      Parcel parcel{send.blocks.relayed ? lane.last_received : SymbolicData{}, heard_from[member], &lane};
      for (std::int64_t i = 0; i < send.blocks.count && !send.blocks.relayed; ++i)
        parcel.data.push_back(at(member, send.blocks[i]));
      post_[{member, send.peer, lane.turn.lane}].push_back(std::move(parcel));
      ++lane.sends_waiting;
    }
  }

  bool try_receive(Lane& lane, const Transfer& receive) {
    const int member = lane.turn.member;
    std::deque<Parcel>& queue = post_[{receive.peer, member, lane.turn.lane}];
    if (queue.empty()) return false;
    const Parcel& parcel = queue.front();
    demand(!run_.aligned || parcel.sender->turn.number == lane.turn.number,
           "a message is received at another step number");
    demand(std::ssize(parcel.data) == receive.blocks.count, "a receive expects another number of blocks");
    for (std::int64_t i = 0; i < receive.blocks.count && total_bytes_ > 0; ++i) {
      SymbolicBlock& block = at(member, receive.blocks[i]);
      demand(run_.call.collective == Collective::alltoall || run_.call.collective == Collective::alltoallv ||
                 block.origin == parcel.data[i].origin,
             "a block lands in the wrong place");
      demand(!receive.add || (block.sum & parcel.data[i].sum).none(), "a contribution is added twice");
      block = {receive.add ? block.sum | parcel.data[i].sum : parcel.data[i].sum, parcel.data[i].origin};
    }
    added = added || receive.add;
    heard_from[member] |= parcel.heard_from;
    lane.last_received = parcel.data;
    --parcel.sender->sends_waiting;
    queue.pop_front();
    return true;
  }

  bool advance(Lane& lane) {
    if (lane.done) return false;
    bool moved = !lane.posted;
    if (!lane.posted) post(lane);
    bool complete = true;
    for (std::size_t i = 0; i < lane.received.size(); ++i) {
      if (lane.received[i] || lane.step.transfers[i].direction != Direction::receive) continue;
      lane.received[i] = try_receive(lane, lane.step.transfers[i]);
      moved = moved || lane.received[i];
      complete = complete && lane.received[i];
    }
    if (!complete || (lane.sends_waiting > 0 && !run_.buffered)) return moved;
    lane.posted = false;
    ++lane.turn.number;
    return true;
  }

  SymbolicBlock& at(int member, std::int64_t block) { return held[member][block % blocks_]; }

  const SymbolicRun& run_;
  int members_;
  double total_bytes_ = 0;
  std::int64_t blocks_ = 0;
  std::deque<Lane> lanes_;
  std::map<std::tuple<int, int, int>, std::deque<Parcel>> post_;
};

bool all_blocks_are(const SymbolicData& data, const Contributors& sum) {
  return std::all_of(data.begin(), data.end(), [&](const SymbolicBlock& block) { return block.sum == sum; });
}

/// Whether the data holds an equal share of blocks from each member.
bool has_share_of_each(const SymbolicData& data, int members) {
  for (int member = 0; member < members; ++member) {
    const auto from_member = [&](const SymbolicBlock& block) { return block.sum == Contributors().set(member); };
    if (std::count_if(data.begin(), data.end(), from_member) * members != std::ssize(data)) return false;
  }
  return true;
}

/// Whether the blocks can be dealt out evenly so that each member holds its own with the value `sum`. A schedule is
/// free to order its blocks, so this is a matching, found by augmenting paths.
bool each_holds_a_share(const std::vector<SymbolicData>& held, int members, const Contributors& sum) {
  const std::size_t blocks = held.front().size();
  std::vector<int> owner(blocks, -1);
  std::vector<bool> tried;
  const std::function<bool(int)> claim = [&](int member) {
    for (std::size_t block = 0; block < blocks; ++block) {
      if (tried[block] || held[member][block].sum != sum) continue;
      tried[block] = true;
      if (owner[block] >= 0 && !claim(owner[block])) continue;
      owner[block] = member;
      return true;
    }
    return false;
  };
  for (std::size_t share = 0; share < blocks; ++share) {
    tried.assign(blocks, false);
    if (!claim(static_cast<int>(share) % members)) return false;
  }
  return blocks % members == 0;
}

bool member_has_result(const SymbolicMachine& machine, const Call& call, int member, const Contributors& everyone) {
  using enum Collective;
  const SymbolicData& data = machine.held[member];
  const auto same_as_first = [&] {
    return std::equal(data.begin(), data.end(), machine.held[0].begin(),
                      [](auto& a, auto& b) { return a.sum == b.sum; });
  };
  const auto bound_here = [&](const SymbolicBlock& block) { return block.origin == member; };
  switch (call.collective) {
    case allreduce:
      return all_blocks_are(data, everyone);
    case reduce:
      return member != call.root || all_blocks_are(data, everyone);
    case broadcast:
      return all_blocks_are(data, machine.only(call.root));
    case allgather:
    case allgatherv:
    case hypercube:
      // With adding, it is the allreduce of vectors that are zero outside their member's block.
      return machine.added ? all_blocks_are(data, everyone) : has_share_of_each(data, call.members) && same_as_first();
    case gather:
    case gatherv:
      return member != call.root || has_share_of_each(data, call.members);
    case alltoall:
    case alltoallv:
      return has_share_of_each(data, call.members) && std::all_of(data.begin(), data.end(), bound_here);
    case reduce_scatter:
      return member > 0 || each_holds_a_share(machine.held, call.members, everyone);
    case scatter:
    case scatterv:
      return member > 0 || each_holds_a_share(machine.held, call.members, machine.only(call.root));
    case scan:
    case exscan:  // the same messages, of which the member keeps a sum without its own contribution
      return all_blocks_are(data, everyone >> (call.members - 1 - member));
    case sendrecv:
      return all_blocks_are(data, machine.only((member + call.members - 1) % call.members));
    case pingpong:
      return member > 0 || (machine.heard_from[0][call.members - 1] && all_blocks_are(data, machine.only(0)));
    default:
      return machine.heard_from[member] == everyone;
  }
}

bool has_sum_in_either_role(const SymbolicMachine& machine, int member, int members, const Contributors& sum) {
  for (std::size_t block = 0; block < machine.held[member].size(); ++block) {
    if (machine.held[member][block].sum != sum && machine.held[members + member][block].sum != sum) return false;
  }
  return true;
}

}  // namespace

std::string fault_in(const SymbolicRun& run) {
  try {
    const SymbolicMachine machine(run);
    const Contributors everyone = Contributors().set() >> (most_symbolic_members - run.call.members);
    for (int member = 0; member < run.call.members; ++member) {
      if (run.results_in_second_role && has_sum_in_either_role(machine, member, run.call.members, everyone)) continue;
      if (!member_has_result(machine, run.call, member, everyone))
        return text("member {} ends with the wrong data", member);
    }
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
  return "";
}

}  // namespace ringside
