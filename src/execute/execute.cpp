// Runs a workload. Each stream of each rank is a task that takes its operations in order: it waits for an operation's
// dependencies, begins it, and blocks until it has ended. The n-th collective that each member begins on a group is the
// same call, as in MPI and NCCL.

#include "execute/execute.h"

#include <algorithm>
#include <deque>
#include <set>

#include "core/error.h"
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
        ended_(workload.operations.size()) {
    // Jobs may share a GPU, as long as no group holds it twice.
    const std::set<EndpointId> hosts(workload.hosts.begin(), workload.hosts.end());
    send_costs_ = libraries_.send_costs({hosts.begin(), hosts.end()});
    for (const std::vector<int>& ranks : workload.groups) add_group(ranks);
    for (std::size_t at = 0; at < workload.operations.size(); ++at) {
      const Operation& operation = workload.operations[at];
      streams_.try_emplace({operation.rank, operation.stream}, *this).first->second.operations.push_back(at);
    }
    for (auto& [name, stream] : streams_) {
      stream.endpoint = workload.hosts.at(name.first);
      stream.costs = send_costs_.get();
      simulation_.add(stream);
    }
    result_.operations.resize(workload.operations.size());
  }

  Execution run() {
    simulation_.run();
    if (const std::size_t stuck = std::find(ended_.begin(), ended_.end(), false) - ended_.begin();
        stuck < ended_.size()) {
      const Operation& operation = workload_.operations[stuck];
      throw InputError(text("the workload deadlocks: operation {}, on stream {} of rank {}, never ends", stuck,
                            operation.stream, operation.rank));
    }
    result_.messages = simulation_.message_count();
    return std::move(result_);
  }

 private:
  struct Stream final : Task {
    explicit Stream(WorkloadRun& whole) : run(whole) {}
    void resume() override { run.advance(*this); }

    WorkloadRun& run;
    std::vector<std::size_t> operations;
    std::size_t next = 0;
    // How far that one has come.
    bool prepared = false;
    bool begun = false;
  };
  struct Group {
    Communicator communicator;
    std::unordered_map<int, int> members;  // by rank
    std::vector<std::size_t> calls_made;   // by member
    std::vector<std::uint32_t> call_numbers;
  };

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

  void advance(Stream& stream) {
    while (!stream.blocked() && stream.next < stream.operations.size()) {
      const std::size_t at = stream.operations[stream.next];
      if (std::exchange(stream.begun, false)) {
        end(at);
        ++stream.next;
        continue;
      }
      for (const std::size_t other : workload_.operations[at].after) {
        if (ended_.at(other)) continue;
        waiting_.emplace(other, &stream);
        Simulation::hold(stream);
      }
      if (stream.blocked()) return;
      const Operation& operation = workload_.operations[at];
      if (!std::exchange(stream.prepared, true)) {
        result_.operations[at].begin_seconds = simulation_.now();
        if (operation.kind == Operation::Kind::send) simulation_.pay_send_overhead(stream, operation.bytes, true);
        if (stream.blocked()) return;
      }
      stream.prepared = false;
      stream.begun = true;
      begin(stream, operation);
    }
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

  void end(std::size_t operation) {
    ended_[operation] = true;
    result_.seconds = result_.operations[operation].end_seconds = simulation_.now();
    while (const auto waiter = waiting_.extract(operation)) simulation_.wake(*waiter.mapped());
  }

  const Workload& workload_;
  Libraries libraries_;
  std::shared_ptr<CostModel> send_costs_;
  std::deque<Group> groups_;
  Simulation simulation_;
  CollectiveRunner collectives_;
  std::map<std::pair<int, int>, Stream> streams_;  // by rank and stream
  std::multimap<std::size_t, Stream*> waiting_;    // by the operation that they wait for
  std::vector<bool> ended_;
  std::uint32_t calls_begun_ = 0;
  Execution result_;
};

}  // namespace

Execution execute(const Machine& machine, const Workload& workload, const LibrarySettings& settings) {
  return WorkloadRun(machine, workload, settings).run();
}

}  // namespace ringside
