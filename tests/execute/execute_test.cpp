#include "execute/execute.h"

#include <functional>
#include <numeric>

#include "core/text.h"
#include "execute/predict/predict.h"
#include "formats/machine/load.h"
#include "support/support.h"

namespace ringside {
namespace {

using Kind = Operation::Kind;

Machine gpu_nodes(int nodes, int gpus, std::vector<Override> changes = {}) {
  changes.insert(changes.begin(), {{"nodes", std::to_string(nodes)}, {"gpus", std::to_string(gpus)}, {"nics", "2"}});
  return load_machine("dgx-h100", changes);
}

Workload on_all_hosts(const Machine& machine) {
  Workload workload;
  for (EndpointId host = 0; host < machine.hosts.size(); ++host) workload.hosts.push_back(host);
  return workload;
}

std::size_t add(Workload& workload, Operation operation) {
  workload.operations.push_back(std::move(operation));
  return workload.operations.size() - 1;
}

double predicted_seconds(const Machine& machine, Collective collective, std::uint64_t bytes) {
  return predict(machine, {.collective = collective, .sizes = {bytes}, .explain = false}).runs.at(0).rows.at(0).seconds;
}

/// Each group is a job of its own, and makes one call.
double seconds_of_jobs(const Machine& machine, const Groups& jobs, const Call& call, const LibrarySettings& settings) {
  Workload workload;
  for (const std::vector<EndpointId>& hosts : jobs) add_repeated_calls(workload, {hosts}, call, 1);
  return execute(machine, workload, settings).seconds;
}

TEST(Execute, StreamsRunSideBySideAndWaitForTheirDependencies) {
  const Machine machine = gpu_nodes(1, 2, {{"slow_rank", "1=2x"}});
  Workload workload = on_all_hosts(machine);
  const std::size_t first = add(workload, {.kind = Kind::compute, .seconds = 1});
  const std::size_t second = add(workload, {.kind = Kind::compute, .seconds = 2});
  const std::size_t beside = add(workload, {.kind = Kind::compute, .stream = 1, .seconds = 2});
  add(workload, {.kind = Kind::wait, .rank = 1, .after = {first, beside}});
  const std::size_t slow = add(workload, {.kind = Kind::compute, .rank = 1, .seconds = 4});
  const Execution execution = execute(machine, workload);
  EXPECT_DOUBLE_EQ(execution.operations[second].end_seconds, 3);
  EXPECT_DOUBLE_EQ(execution.operations[beside].end_seconds, 2);
  EXPECT_DOUBLE_EQ(execution.operations[slow].begin_seconds, 2);
  EXPECT_DOUBLE_EQ(execution.seconds, 10);
}

TEST(Execute, GradientsAreReducedBehindTheNextLayersComputing) {
  const Machine machine = gpu_nodes(2, 2);
  constexpr std::uint64_t bucket = 1 << 26;
  const double allreduce = predicted_seconds(machine, Collective::allreduce, bucket);
  const auto step_seconds = [&](double layer_seconds) {
    Workload workload = on_all_hosts(machine);
    workload.groups = {{0, 1, 2, 3}};
    for (int rank = 0; rank < 4; ++rank) {
      for (int layer = 0; layer < 3; ++layer) {
        const std::size_t computed = add(workload, {.kind = Kind::compute, .rank = rank, .seconds = layer_seconds});
        add(workload, {.kind = Kind::collective,
                       .rank = rank,
                       .stream = 1,
                       .after = {computed},
                       .call = {.collective = Collective::allreduce, .count = bucket}});
      }
    }
    return execute(machine, workload).seconds;
  };
  EXPECT_NEAR(step_seconds(2 * allreduce) / allreduce, 3 * 2 + 1, 1e-6);
  EXPECT_NEAR(step_seconds(allreduce / 2) / allreduce, 0.5 + 3, 1e-6);
}

TEST(Execute, SendsTakeNcclsTimeAndShareLinksWithACollective) {
  const Machine machine = gpu_nodes(2, 1, {{"nics", "1"}});
  constexpr std::uint64_t bytes = 1 << 28;
  Workload workload = on_all_hosts(machine);
  add(workload, {.kind = Kind::send, .rank = 0, .peer = 1, .bytes = bytes});
  const std::size_t received = add(workload, {.kind = Kind::receive, .rank = 1, .peer = 0});
  const double alone = execute(machine, workload).seconds;
  EXPECT_NEAR(alone / predicted_seconds(machine, Collective::sendrecv, bytes), 1, 1e-6);

  add_repeated_calls(workload, {{0, 1}}, {.collective = Collective::allreduce, .count = bytes}, 1);
  const Execution exact = execute(machine, workload, {.method = Method::exact});
  EXPECT_GT(exact.operations[received].end_seconds, 1.5 * alone);
  EXPECT_NEAR(execute(machine, workload).seconds / exact.seconds, 1, 0.05);
}

TEST(Execute, ACommunicatorRunsItsCallsInOrderEvenFromTwoStreams) {
  const Machine machine = gpu_nodes(1, 2);
  for (const Method method : {Method::exact, Method::fluid}) {
    Workload workload = on_all_hosts(machine);
    workload.groups = {{0, 1}};
    for (int at = 0; at < 4; ++at) {
      add(workload, {.kind = Kind::collective,
                     .rank = at % 2,
                     .stream = at / 2,
                     .call = {.collective = Collective::allreduce, .count = 64}});
    }
    EXPECT_NEAR(
        execute(machine, workload, {.method = method}).seconds / predicted_seconds(machine, Collective::allreduce, 64),
        2, 0.02);
  }
}

TEST(Execute, ADeadlockNamesAnOperation) {
  const Machine machine = gpu_nodes(1, 2);
  Workload workload = on_all_hosts(machine);
  add(workload, {.kind = Kind::compute, .seconds = 1});
  add(workload, {.kind = Kind::receive, .rank = 1, .stream = 3, .peer = 0});
  EXPECT_THAT(error_of([&] { execute(machine, workload); }), HasSubstr("operation 1, on stream 3 of rank 1"));
}

TEST(Execute, RepeatedCallsTakeWhatPredictSaysOfEach) {
  using enum Collective;
  const Machine machine = gpu_nodes(3, 4);
  const Groups world = make_groups(machine, {});
  for (const Collective collective : {allreduce, allgather, reduce_scatter, alltoall, broadcast, reduce}) {
    for (const std::uint64_t bytes : {12 << 8, 12 << 16, 12 << 24}) {
      const auto seconds = [&](int calls) {
        Workload workload;
        add_repeated_calls(workload, world, {.collective = collective, .count = block_bytes(collective, 12, bytes)},
                           calls);
        return execute(machine, workload).seconds;
      };
      EXPECT_NEAR((seconds(24) - seconds(4)) / 20 / predicted_seconds(machine, collective, bytes), 1, 0.03)
          << name_of(collective) << " of " << bytes;
    }
  }
}

TEST(Execute, SmallBroadcastsOverlapAlongTheirChain) {
  const Machine few = gpu_nodes(2, 4);
  const Machine many = gpu_nodes(32, 4);
  for (const Collective collective : {Collective::broadcast, Collective::reduce}) {
    const double each = predicted_seconds(many, collective, 8);
    EXPECT_NEAR(each / predicted_seconds(few, collective, 8), 1, 0.1);
    EXPECT_GT(seconds_of_jobs(many, make_groups(many, {}), {.collective = collective, .count = 8}, {}), 5 * each);
  }
}

TEST(Execute, OverlappingCallsInFluidFormAgreeWithTheirMessages) {
  using enum Collective;
  struct Case {
    const Machine& machine;
    Groups jobs;
    bool share_links;
  };
  const Machine two_nics = gpu_nodes(4, 2);
  const Machine one_nic = gpu_nodes(4, 2, {{"nics", "1"}});
  const Machine cpus = load_machine("cpu-cluster", {{"nodes", "8"}, {"ranks_per_node", "1"}, {"nics", "1"}});
  const std::vector<Case> cases = {
      {two_nics, {{0, 1, 2, 3}, {4, 5, 6, 7}}, false}, {two_nics, {{0, 2, 4, 6}, {1, 3, 5, 7}}, false},
      {two_nics, {{0, 1, 2, 3}, {0, 1, 2, 3}}, true},  {one_nic, {{0, 2, 4, 6}, {1, 3, 5, 7}}, true},
      {cpus, {{0, 1, 2, 3}, {4, 5, 6, 7}}, false},     {cpus, {{0, 1, 2, 3}, {0, 1, 2, 3}}, true}};
  for (const Case& one : cases) {
    for (const Collective collective : {allreduce, allgather, alltoall}) {
      for (const std::uint64_t bytes : {1 << 12, 1 << 16, 1 << 20, 1 << 23, 1 << 26}) {
        if (!one.machine.nccl && bytes < 1 << 26) continue;
        SCOPED_TRACE(text("case {}, {} of {}", &one - cases.data(), name_of(collective), bytes));
        const Call call{.collective = collective, .count = block_bytes(collective, 4, bytes)};
        const double exact = seconds_of_jobs(one.machine, one.jobs, call, {.method = Method::exact});
        const double fluid = seconds_of_jobs(one.machine, one.jobs, call, {.method = Method::fluid});
        const double alone = std::max(seconds_of_jobs(one.machine, {one.jobs[0]}, call, {.method = Method::fluid}),
                                      seconds_of_jobs(one.machine, {one.jobs[1]}, call, {.method = Method::fluid}));
        EXPECT_NEAR(fluid / exact, 1, 0.05);
        EXPECT_GE(fluid / alone, one.share_links && bytes == 1 << 26 ? 1.3 : 1 - 1e-6);
        EXPECT_LE(fluid / alone, (one.share_links ? 2 : 1) + 1e-6);
      }
    }
  }
}

/// An allreduce on all hosts, and other traffic that starts `delay_seconds` later.
Workload allreduce_and_then(const Machine& machine, std::uint64_t bytes, double delay_seconds, const Operation& other) {
  Workload workload = on_all_hosts(machine);
  const int ranks = static_cast<int>(workload.hosts.size());
  workload.groups.assign(2, std::vector<int>(ranks));
  for (int rank = 0; rank < ranks; ++rank) {
    workload.groups[0][rank] = workload.groups[1][rank] = rank;
    add(workload,
        {.kind = Kind::collective, .rank = rank, .call = {.collective = Collective::allreduce, .count = bytes}});
    add(workload, {.kind = Kind::compute, .rank = rank, .stream = 1, .seconds = delay_seconds});
    Operation own = other;
    own.rank = rank;
    own.stream = own.group = 1;
    own.peer = (rank + ranks / 2) % ranks;
    if (other.kind == Kind::send && rank >= ranks / 2) own.kind = Kind::receive;
    add(workload, own);
  }
  return workload;
}

TEST(Execute, TrafficThatMeetsACallHalfWaySlowsOnlyTheRestOfIt) {
  const Machine machine = gpu_nodes(4, 2);
  constexpr std::uint64_t bytes = 1 << 23;
  const double alone = predicted_seconds(machine, Collective::allreduce, bytes);
  const std::vector<Operation> others = {
      {.kind = Kind::collective, .call = {.collective = Collective::alltoall, .count = bytes / 4}},
      {.kind = Kind::collective, .call = {.collective = Collective::allreduce, .count = 3 * bytes}},
      {.kind = Kind::send, .bytes = 2 * bytes}};
  for (const Operation& other : others) {
    for (const double share : {0.02, 0.4, 1.1}) {
      SCOPED_TRACE(text("traffic {} after {} of the call", &other - others.data(), share));
      const Workload workload = allreduce_and_then(machine, bytes, share * alone, other);
      const Execution fluid = execute(machine, workload, {.method = Method::fluid});
      const Execution exact = execute(machine, workload, {.method = Method::exact});
      const auto end_of_allreduce = [](const Execution& run) {
        double end = 0;
        for (std::size_t at = 0; at < run.operations.size(); at += 3)
          end = std::max(end, run.operations[at].end_seconds);
        return end;
      };
      const auto all_bytes = [](const Execution& run) {
        return std::transform_reduce(run.links.begin(), run.links.end(), 0.0, std::plus{},
                                     std::mem_fn(&LinkUse::bytes));
      };
      EXPECT_NEAR(fluid.seconds / exact.seconds, 1, 0.05);
      EXPECT_NEAR(end_of_allreduce(fluid) / end_of_allreduce(exact), 1, 0.05);
      EXPECT_EQ(end_of_allreduce(fluid) > 1.02 * alone, share < 1);
      EXPECT_NEAR(all_bytes(fluid) / all_bytes(exact), 1, 0.02);
    }
  }
}

TEST(Execute, AShortBroadcastFollowsItsMessagesByDefault) {
  const Machine machine = gpu_nodes(4, 2);
  const Operation broadcast{.kind = Kind::collective, .call = {.collective = Collective::broadcast, .count = 1 << 21}};
  const Workload workload = allreduce_and_then(machine, 1 << 20, 0, broadcast);
  const double seconds = execute(machine, workload).seconds;
  EXPECT_NEAR(seconds / execute(machine, workload, {.method = Method::exact}).seconds, 1, 0.05);
  EXPECT_NE(seconds, execute(machine, workload, {.method = Method::fluid}).seconds);
}

TEST(Communicator, ChoosesBySizeAndRefusesWhatCannotRun) {
  const Scratch scratch;
  const Machine machine = load_machine(scratch.write("sample.yaml", R"(
format: 1
name: sample
levels: [{name: rack, size: 8, topology: switch, bandwidth: 10GB/s, latency: 1us}]
software: {library: [recursive-doubling, "allreduce:ring"]})"));
  const auto algorithm_at = [&](std::uint64_t bytes, const LibrarySettings& settings = {}) {
    Libraries libraries(machine, settings);
    Communicator communicator(libraries, place_ranks(machine, 8), true, libraries.mpi_costs);
    Call call{Collective::allreduce, 8, 0, bytes};
    return communicator.plan(call)->algorithm;
  };
  EXPECT_EQ(algorithm_at(1), "recursive-doubling");
  EXPECT_EQ(algorithm_at(1 << 24), "ring");
  EXPECT_EQ(algorithm_at(1, {.algorithms = {{Collective::allreduce, "ring"}}}), "ring");
  EXPECT_THAT(error_of([&] { algorithm_at(1, {.algorithms = {{Collective::allreduce, "torus"}}}); }),
              HasSubstr("no ring, mesh or torus"));
}

}  // namespace
}  // namespace ringside
