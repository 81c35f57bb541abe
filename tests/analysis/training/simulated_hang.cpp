#include "simulated_hang.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/text.h"

namespace ringside {
namespace {

struct PlannedCall {
  int group = 0;
  std::string_view name;
  std::uint64_t elements = 0;
  std::string_view type = "BFloat16";
  int peer = -1;  // within the group
  std::uint32_t sequence = 0;
};

struct SimulatedRank {
  std::vector<PlannedCall> program;
  std::size_t next = 0;
  std::size_t stops_at = SIZE_MAX;
};

class HangSimulation {
 public:
  explicit HangSimulation(std::mt19937& random)
      : random_(random), tensor_(2 << below(2)), stages_(2 + below(3)), replicas_(2 + below(2)) {
    ranks_.resize(static_cast<std::size_t>(tensor_) * stages_ * replicas_);
    group_of("default_pg", 0, 1, static_cast<int>(ranks_.size()));
    for (int rank = 0; rank < std::ssize(ranks_); ++rank) plan(rank);
  }

  SimulatedHang run(SeededFault fault, bool loses_a_dump) {
    SimulatedHang hang{.ranks = static_cast<int>(ranks_.size()), .culprit = below(ranks_.size())};
    seed(fault, ranks_[hang.culprit]);
    for (SimulatedRank& rank : ranks_) {
      std::map<std::pair<int, bool>, std::uint32_t> counts;
      for (PlannedCall& call : rank.program) call.sequence = ++counts[{call.group, call.peer >= 0}];
    }
    for (bool moved = true; std::exchange(moved, false);) {
      for (int rank = 0; rank < hang.ranks; ++rank) moved = complete_call_of(rank) || moved;
    }
    const int lost = loses_a_dump ? (hang.culprit + 1 + below(hang.ranks - 1)) % hang.ranks : -1;
    const bool timing = fault == SeededFault::gpu_never_starts;
    for (int rank = 0; rank < hang.ranks; ++rank) {
      const SeededFault own = rank == hang.culprit ? fault : SeededFault::none;
      if (rank != lost && own != SeededFault::process_dies) hang.dumps.push_back(dump_of(rank, own, timing));
    }
    return hang;
  }

 private:
  static constexpr int steps = 6;

  int below(std::size_t count) { return static_cast<int>(random_() % count); }

  int group_of(const std::string& description, int first, int stride, int size) {
    const auto [number, fresh] = numbers_.try_emplace({description, first}, groups_.size());
    if (!fresh) return number->second;
    ProcessGroup& group = groups_.emplace_back(std::to_string(number->second), description);
    for (int member = 0; member < size; ++member) group.members.add(first + member * stride);
    return number->second;
  }

  void plan(int rank) {
    const int per_stage = tensor_ * replicas_;
    const int stage = rank / per_stage;
    const int tensor = group_of("tensor", rank - rank % tensor_, 1, tensor_);
    const int data = group_of("data", stage * per_stage + rank % tensor_, tensor_, replicas_);
    const int pipeline = group_of("pipeline", rank % per_stage, per_stage, stages_);
    std::vector<PlannedCall>& program = ranks_[rank].program;
    for (int step = 0; step < steps; ++step) {
      for (const int way : {1, 1, -1, -1}) {
        if (stage - way >= 0 && stage - way < stages_) program.push_back({pipeline, "recv", 512, "Half", stage - way});
        program.push_back({tensor, "_all_gather_base", 256});
        program.push_back({tensor, "_reduce_scatter_base", 1024});
        if (stage + way >= 0 && stage + way < stages_) program.push_back({pipeline, "send", 512, "Half", stage + way});
      }
      program.insert(program.end(), {{data, "all_reduce", 4096}, {data, "all_reduce", 4096}, {0, "all_reduce", 1}});
    }
  }

  void seed(SeededFault fault, SimulatedRank& rank) {
    using enum SeededFault;
    std::vector<PlannedCall>& program = rank.program;
    const std::size_t per_step = program.size() / steps;
    const auto suits = [&](std::size_t at) {
      if (fault == calls_swapped) return program[at].group != program[at + 1].group && program[at + 1].peer < 0;
      return program[at].peer < 0 || fault == host_stalls || fault == process_dies || fault == gpu_never_starts ||
             fault == call_skipped;
    };
    std::size_t at = 4 * per_step + below(per_step);
    while (!suits(at)) ++at;
    if (fault == host_stalls || fault == process_dies || fault == gpu_never_starts) rank.stops_at = at;
    if (fault == gpu_stops) rank.stops_at = at + 1;
    if (fault == call_skipped) program.erase(program.begin() + static_cast<std::ptrdiff_t>(at));
    if (fault == calls_swapped) std::swap(program[at], program[at + 1]);
    if (fault == wrong_size) program[at].elements += 8;
    if (fault == wrong_type) program[at].type = "Float";
    if (fault == wrong_kind) program[at].name = "broadcast";
  }

  const PlannedCall* call_of(int rank) const {
    const SimulatedRank& own = ranks_[rank];
    return own.next < std::min(own.program.size(), own.stops_at) ? &own.program[own.next] : nullptr;
  }

  bool complete_call_of(int rank) {
    const PlannedCall* call = call_of(rank);
    if (call == nullptr) return false;
    const RankList& members = groups_[call->group].members;
    // Each call is tried once in a round, by its first member.
    if (call->peer < 0 ? rank != members.at(0) : rank > members.at(call->peer)) return false;
    const std::vector<int> takers = call->peer < 0 ? members.all() : std::vector{rank, members.at(call->peer)};
    const auto is_there = [&](int taker) {
      const PlannedCall* other = call_of(taker);
      if (other == nullptr || other->group != call->group || taker == rank) return taker == rank;
      if (call->peer >= 0) return other->name != call->name && members.at(other->peer) == rank;
      return other->name == call->name && other->elements == call->elements && other->type == call->type;
    };
    if (!std::all_of(takers.begin(), takers.end(), is_there)) return false;
    for (const int taker : takers) ++ranks_[taker].next;
    return true;
  }

  RankDump dump_of(int number, SeededFault fault, bool timing) {
    const SimulatedRank& rank = ranks_[number];
    const std::size_t unfinished = rank.next - (fault == SeededFault::gpu_stops ? 1 : 0);
    const std::size_t made =
        std::min(rank.program.size(), rank.next + (fault == SeededFault::host_stalls ? 0 : 1 + below(10)));
    const std::size_t buffer = rank.program.size() / steps * 3 + below(40);
    RankDump dump{.file = text("rank_{}", number), .rank = number, .job_ranks = static_cast<int>(ranks_.size())};
    std::map<int, int> groups;
    std::map<std::tuple<int, const char*, const char*, int>, std::uint16_t> kinds;
    for (std::size_t at = made - std::min(made, buffer); at < made; ++at) {
      const PlannedCall& call = rank.program[at];
      const auto [group, new_group] = groups.try_emplace(call.group, dump.groups.size());
      if (new_group) dump.groups.push_back(groups_[call.group]);
      const auto [kind, new_kind] =
          kinds.try_emplace({call.group, call.name.data(), call.type.data(), call.peer}, dump.kinds.size());
      if (new_kind)
        dump.kinds.push_back({group->second, operation_named(call.name), std::string(call.type), call.peer});
      using enum RankDump::State;
      const bool runs = timing && at == unfinished && fault == SeededFault::none;
      dump.calls.push_back({call.elements, call.sequence, kind->second,
                            at < unfinished ? completed
                            : runs          ? started
                                            : scheduled});
    }
    return dump;
  }

  std::mt19937& random_;
  int tensor_;
  int stages_;
  int replicas_;
  std::vector<ProcessGroup> groups_;
  std::map<std::pair<std::string, int>, int> numbers_;
  std::vector<SimulatedRank> ranks_;
};

}  // namespace

SimulatedHang simulate_hang(SeededFault fault, bool loses_a_dump, std::mt19937& random) {
  return HangSimulation(random).run(fault, loses_a_dump);
}

}  // namespace ringside
