// Runs a workload. Each operation counts the dependencies that have not ended; on a stream that keeps its order, the
// operation before it is one of them. Each stream of each rank is a task that takes the first of its ready operations,
// begins it, and blocks until it has ended. The n-th collective that each member begins on a group is the same call, as
// in MPI and NCCL.

#include "execute/execute.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <queue>
#include <set>

#include "core/big_vector.h"
#include "core/error.h"
#include "core/huge_pages.h"
#include "core/text.h"
#include "execute/collective_runner.h"

namespace ringside {
namespace {

class WorkloadRun {
 public:
  WorkloadRun(const Machine& machine, const Workload& workload, const LibrarySettings& settings)
      : workload_(workload),
        libraries_(machine, settings),
        simulation_(machine, exact_tolerance),
        collectives_(simulation_),
        states_(workload.operations.size()),
        spare_streams_(workload.hosts.size()) {
    // Jobs may share a GPU, as long as no group holds it twice.
    const std::set<EndpointId> hosts(workload.hosts.begin(), workload.hosts.end());
    send_costs_ = libraries_.send_costs({hosts.begin(), hosts.end()});
    for (const std::vector<int>& ranks : workload.groups) add_group(ranks);
    link_operations();
    reserve_on_huge_pages(result_.operations, workload.operations.size());
    result_.operations.resize(workload.operations.size());
  }

  Execution run() {
    for (std::size_t at = 0; at < states_.size(); ++at) {
      if (states_[at].awaited == 0) make_ready(at);
    }
    simulation_.run([&] {
      const LibrarySettings& settings = libraries_.settings;
      if (!settings.on_progress) return;
      settings.on_progress(settings.expected_messages > 0
                               ? std::clamp(simulation_.messages_done() / settings.expected_messages, 0.0, 1.0)
                               : static_cast<double>(ended_) / static_cast<double>(states_.size()));
    });
    throw_if_deadlocked();
    result_.messages = simulation_.message_count();
    result_.links = simulation_.link_use();
    return std::move(result_);
  }

 private:
  struct Stream final : Task {
    enum class Stage : std::uint8_t { parked, choose, begin, end };

    explicit Stream(WorkloadRun& whole) : run(whole) {}
    void resume() override { run.advance(*this); }
    void prefetch() const override { run.prefetch(stage == Stage::choose && !ready.empty() ? ready.top() : current); }

    WorkloadRun& run;
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
    std::size_t current = 0;
    Stage stage = Stage::choose;
  };
  struct State {
    Stream* stream = nullptr;  // null for an operation that has none
    std::uint32_t awaited = 0;
    bool ended = false;
  };
  struct Group {
    Communicator communicator;
    std::unordered_map<int, int> members;  // by rank
    std::vector<std::size_t> calls_made;   // by member
    std::vector<std::uint32_t> call_numbers;
  };

  /// A rank's operations lie together, but the ranks take turns, so each operation would begin with cache misses.
  [[gnu::always_inline]] void prefetch(std::size_t at) const {
    const char* const operation = reinterpret_cast<const char*>(&workload_.operations[at]);
    for (std::size_t offset = 0; offset <= sizeof(Operation); offset += 64) __builtin_prefetch(operation + offset);
    __builtin_prefetch(&states_[at]);
    __builtin_prefetch(&result_.operations[at]);
    __builtin_prefetch(&first_successors_[at]);
  }

  void add_group(const std::vector<int>& ranks) {
    std::vector<EndpointId> hosts(ranks.size());
    std::unordered_map<int, int> members;
    for (int member = 0; member < std::ssize(ranks); ++member) {
      hosts[member] = workload_.hosts.at(ranks[member]);
      members[ranks[member]] = member;
    }
    const bool is_world = ranks.size() == workload_.hosts.size();
    groups_.push_back({{libraries_, std::move(hosts), is_world, send_costs_},
                       std::move(members),
                       std::vector<std::size_t>(ranks.size())});
  }

  Stream& add_stream(int rank) {
    Stream& stream = streams_.emplace_back(*this);
    stream.endpoint = workload_.hosts.at(rank);
    stream.costs = send_costs_.get();
    simulation_.add(stream);
    return stream;
  }

  void link_operations() {
    std::map<std::pair<int, int>, Stream*> named;  // by rank and stream
    BigVector<std::pair<std::size_t, std::size_t>> edges;
    edges.reserve(2 * states_.size());
    for (std::size_t at = 0; at < states_.size(); ++at) {
      const Operation& operation = workload_.operations[at];
      for (const std::size_t before : operation.after) edges.emplace_back(before, at);
      if (operation.stream == Operation::no_stream) continue;
      Stream*& stream = named[{operation.rank, operation.stream}];
      if (stream == nullptr) {
        stream = &add_stream(operation.rank);
      } else if (workload_.streams_keep_order) {
        edges.emplace_back(stream->current, at);
      }
      stream->current = at;
      states_[at].stream = stream;
    }
    first_successors_.resize(states_.size() + 1);
    for (const auto& [before, after] : edges) {
      ++first_successors_.at(before);
      ++states_[after].awaited;
    }
    std::partial_sum(first_successors_.begin(), first_successors_.end(), first_successors_.begin());
    successors_.resize(edges.size());
    for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge)
      successors_[--first_successors_[edge->first]] = edge->second;
  }

  void make_ready(std::size_t operation) {
    Stream* stream = states_[operation].stream;
    if (stream == nullptr) {
      // A message outlives the stream that sent it, so a stream is used again only by the same rank.
      const int rank = workload_.operations[operation].rank;
      std::vector<Stream*>& spare = spare_streams_.at(rank);
      if (spare.empty()) spare.push_back(&add_stream(rank));
      stream = spare.back();
      spare.pop_back();
    }
    stream->ready.push(operation);
    if (stream->stage != Stream::Stage::parked) return;
    stream->stage = Stream::Stage::choose;
    simulation_.restart(*stream);
  }

  void advance(Stream& stream) {
    while (!stream.blocked() && stream.stage != Stream::Stage::parked) {
      if (stream.stage == Stream::Stage::choose) {
        choose(stream);
      } else if (stream.stage == Stream::Stage::begin) {
        stream.stage = Stream::Stage::end;
        begin(stream, workload_.operations[stream.current]);
      } else {
        stream.stage = Stream::Stage::choose;
        end(stream);
      }
    }
  }

  void choose(Stream& stream) {
    stream.stage = stream.ready.empty() ? Stream::Stage::parked : Stream::Stage::begin;
    if (stream.ready.empty()) return;
    stream.current = stream.ready.top();
    stream.ready.pop();
    stream.transfer_seconds = stream.overhead_seconds = stream.add_seconds = 0;
    result_.operations[stream.current].begin_seconds = simulation_.now();
    const Operation& operation = workload_.operations[stream.current];
    if (operation.kind == Operation::Kind::send) simulation_.pay_send_overhead(stream, operation.bytes, true);
  }

  void begin(Stream& stream, const Operation& operation) {
    switch (operation.kind) {
      case Operation::Kind::compute:
        return simulation_.sleep(stream, operation.seconds * simulation_.machine().hosts[stream.endpoint].slowdown);
      case Operation::Kind::collective:
        return begin_collective(stream, operation);
      case Operation::Kind::send:
        return simulation_.await(
            stream, simulation_.send(stream, {0, operation.rank, operation.peer, operation.tag},
                                     {stream.endpoint, workload_.hosts.at(operation.peer), 0, operation.bytes}));
      case Operation::Kind::receive:
        return simulation_.await(stream,
                                 simulation_.receive(stream, {0, operation.peer, operation.rank, operation.tag}));
      case Operation::Kind::flow:
        return simulation_.stream(stream, flow_of(workload_.flows.at(operation.flow)), 0);
      case Operation::Kind::wait:
        return;
    }
  }

  void begin_collective(Stream& stream, const Operation& operation) {
    Group& group = groups_.at(operation.group);
    const int member = group.members.at(operation.rank);
    const std::size_t made = group.calls_made[member]++;
    if (made == group.call_numbers.size()) group.call_numbers.push_back(calls_begun_++);
    CollectiveRunner::MemberCall call{&group.communicator, member, group.call_numbers[made], operation.call};
    call.call.members = static_cast<int>(group.calls_made.size());
    call.plan = group.communicator.plan(call.call);
    collectives_.await(stream, collectives_.start(stream, std::move(call)));
  }

  void end(Stream& stream) {
    const std::size_t at = stream.current;
    states_[at].ended = true;
    ++ended_;
    result_.seconds = result_.operations[at].end_seconds = simulation_.now();
    result_.operations[at].transfer_seconds = stream.transfer_seconds + stream.overhead_seconds + stream.add_seconds;
    if (states_[at].stream == nullptr) spare_streams_[workload_.operations[at].rank].push_back(&stream);
    for (std::size_t edge = first_successors_[at]; edge < first_successors_[at + 1]; ++edge) {
      if (--states_[successors_[edge]].awaited == 0) make_ready(successors_[edge]);
    }
  }

  void throw_if_deadlocked() const {
    const auto stuck = std::find_if(states_.begin(), states_.end(), [](const State& state) { return !state.ended; });
    if (stuck == states_.end()) return;
    const Operation& operation = workload_.operations[stuck - states_.begin()];
    Deadlock deadlock(text("the workload deadlocks: operation {}, on stream {} of rank {}, never ends",
                           stuck - states_.begin(), operation.stream, operation.rank));
    deadlock.seconds = simulation_.now();
    for (const Stream& stream : streams_) {
      if (stream.blocked()) deadlock.blocked.push_back(stream.current);
    }
    std::sort(deadlock.blocked.begin(), deadlock.blocked.end());
    throw Deadlock(deadlock);
  }

  const Workload& workload_;
  Libraries libraries_;
  std::shared_ptr<CostModel> send_costs_;
  std::deque<Group> groups_;
  Simulation simulation_;
  CollectiveRunner collectives_;
  std::deque<Stream> streams_;
  BigVector<State> states_;                          // by operation
  std::vector<std::vector<Stream*>> spare_streams_;  // by rank, for operations that have none
  BigVector<std::size_t> successors_;
  BigVector<std::size_t> first_successors_;  // by operation, a place in successors_
  std::uint32_t calls_begun_ = 0;
  Execution result_;
  std::size_t ended_ = 0;  // operations
};

}  // namespace

Execution execute(const Machine& machine, const Workload& workload, const LibrarySettings& settings) {
  return WorkloadRun(machine, workload, settings).run();
}

}  // namespace ringside
