// Every band of sizes, type and cycle of a run counts, and so does how the run ended.
#include <random>

#include "core/text.h"
#include "formats/plans/case_logs.h"
#include "sample_job.h"

namespace ringside {
namespace {

/// A made-up log whose times are the prediction's, with noise.
class Sweeps {
 public:
  /// By what factor a row is slower than it should be, given the indexes of its size, type and cycle.
  using Slowdown = std::function<double(int, int, int)>;

  explicit Sweeps(SampleJob job, int types = 1, int cycles = 1, SampleOptions options = {.machine = "dgx-h100"})
      : job_(std::move(job)), types_(types), cycles_(cycles) {
    job_.first_bytes = 1024;
    options.min_gbs = 1;
    due_ = check_job(job_, options).runs.at(0).predicted.value_or(ringside::Run{}).rows;
    job_.last_bytes = 0;
  }

  int sizes() const { return static_cast<int>(due_.size()); }
  const Row& due(int size) const { return due_.at(size); }

  std::string log(const Slowdown& slowdown = [](int, int, int) { return 1.0; }) {
    const int ranks = job_.gpus * static_cast<int>(job_.hosts.size());
    const bool shared = size_is_sum_of_blocks(job_.collective);
    std::string rows;
    for (int cycle = 0; cycle < cycles_; ++cycle) {
      for (int type = 0; type < types_; ++type) {
        for (int size = 0; size < sizes(); ++size) {
          const std::uint64_t bytes = due_[size].total_bytes;
          rows += text("{} {} {} {} -1", bytes, bytes / 4 / (shared ? ranks : 1),
                       std::array{"float", "int32", "uint32"}.at(type), shared ? "none" : "sum");
          for (int in_place = 0; in_place < 2; ++in_place) {
            const double noise = 0.97 + 0.001 * static_cast<double>(random_() % 80);
            const double seconds = due_[size].seconds * noise * slowdown(size, type, cycle);
            const double gbs = static_cast<double>(bytes) / seconds / 1e9;
            rows += text(" {:.2f} {:.2f} {:.2f} 0", seconds * 1e6, gbs, gbs * bus_factor(job_.collective, ranks));
          }
          rows += '\n';
        }
      }
    }
    SampleJob job = job_;
    job.ending.insert(0, rows);
    return log_of(job);
  }

 private:
  SampleJob job_;
  int types_;
  int cycles_;
  std::vector<Row> due_;
  std::mt19937 random_{1};
};

constexpr const char* fatal_lines[] = {
    "a:7:8 [0] transport/net_ib.cc:1 NCCL WARN NET/IB : mlx5_0:1 async fatal event: local catastrophic error",
    "b:7:8 [1] new.cc:1 NCCL WARN An unrecoverable condition that no version has printed yet",
    "[1700000000.1] [a:7:0] ib_mlx5_log.c:179 UCX  ERROR Transport retry count exceeded on mlx5_0:1/IB",
    "slurmstepd: error: *** JOB 7 ON a CANCELLED AT 2025-01-01T00:00:00 DUE TO TIME LIMIT ***",
    "pdsh@login: c: connect timeout",
    "pdsh@login: c: ssh exited with exit code 255",
    "clush: c: command timeout",
    "ssh: connect to host c port 22: No route to host",
    "/var/spool/slurmd/job7/slurm_script: line 13: ./alltoall_perf: No such file or directory",
    "bash: mpirun: command not found",
    "^C[mpiexec@a] Sending Ctrl-C to processes as requested",
    "^Csrun: sending Ctrl-C to StepId=12.0",
    "timeout: sending signal TERM to command 'mpirun'",
    "/opt/tests/alltoall_perf: No such file or directory",
    "=>> PBS: job killed: walltime 61 exceeded limit 60",
    "MPI_ABORT was invoked on rank 3 in communicator MPI_COMM_WORLD",
    "mpirun noticed that process rank 1 with PID 7 on node b exited on signal 11 (Segmentation fault).",
    "torch.distributed.DistBackendError: NCCL error in: ProcessGroupNCCL.cpp:1, unhandled system error"};

TEST(WholeRun, AHealthyLogPassesAndNoSpoiledOneDoes) {
  std::mt19937 random(7);
  const auto below = [&](auto count) { return static_cast<int>(random() % static_cast<unsigned>(count)); };
  const auto stretch = [&](int count) { return std::pair<int, int>(std::minmax({below(count), below(count)})); };
  const std::pair<SampleJob, const char*> jobs[] = {{{.hosts = {"a"}}, ""},
                                                    {{.collective = Collective::allgather}, "dgx-h100"},
                                                    {{.collective = Collective::alltoall, .hosts = {"a"}}, "dgx-h100"},
                                                    {{.hosts = {"a", "b", "c", "d"}}, ""}};
  for (const auto& [job, machine] : jobs) {
    const int types = 1 + below(3);
    const int cycles = 1 + below(4);
    Sweeps sweeps(job, types, cycles);
    const std::string healthy = sweeps.log();
    std::vector<std::pair<std::string, std::string>> spoiled;
    const auto slow = [&](int axis, std::pair<int, int> range) {
      spoiled.emplace_back(
          text("{} {} to {}", std::array{"sizes", "types", "cycles"}.at(axis), range.first, range.second),
          sweeps.log([&](int size, int type, int cycle) {
            const int at = std::array{size, type, cycle}.at(axis);
            return range.first <= at && at <= range.second ? 5.0 : 1.0;
          }));
    };
    for (int trial = 0; trial < 8; ++trial) {
      slow(0, stretch(sweeps.sizes()));
      const int size = below(sweeps.sizes());
      slow(0, {size, size});
    }
    for (int trial = 0; trial < 2; ++trial) {
      slow(1, stretch(types));
      slow(2, stretch(cycles));
      const char* fatal = fatal_lines[below(std::size(fatal_lines))];
      const std::size_t line_end = healthy.find('\n', below(healthy.size())) + 1;
      spoiled.emplace_back(fatal, std::string(healthy).insert(line_end, text("{}\n", fatal)));
      const std::size_t table = healthy.find("# size");
      const std::size_t kept = table + below(healthy.find("# Out of bounds") - table);
      spoiled.emplace_back(text("cut after {} bytes", kept), healthy.substr(0, kept));
    }

    // One call for all, so that the job is simulated once.
    std::vector<std::string> logs = {healthy};
    for (const auto& [how, log] : spoiled) logs.push_back(log);
    const Check check = check_texts(logs, {.machine = machine});
    SCOPED_TRACE(describe(check.runs.at(0).run));
    ASSERT_EQ(check.runs.size(), logs.size());
    EXPECT_EQ(check.runs[0].verdict, Verdict::pass);
    for (std::size_t at = 0; at < spoiled.size(); ++at)
      EXPECT_NE(check.runs[at + 1].verdict, Verdict::pass) << spoiled[at].first;
  }
}

TEST(WholeRun, EachFatalLineSpoilsAWholeTable) {
  for (const char* fatal : fatal_lines)
    EXPECT_EQ(check_texts({log_of({.hosts = {"a"}}) + fatal + "\n"}).verdict, Verdict::invalid) << fatal;
  EXPECT_EQ(check_texts({"job.sh: line 3: module: command not found\n" + log_of({.hosts = {"a"}})}).verdict,
            Verdict::pass);
}

TEST(WholeRun, SlowSizesThatThePredictionHasTooAreOnlyANote) {
  const SampleOptions options{.machine = "gh200-quad", .sets = {{"version", "2.23.4"}, {"NCCL_CROSS_NIC", "0"}}};
  Sweeps sweeps({.gpu = "NVIDIA GH200 120GB", .hosts = {"a", "b", "c", "d"}, .gpus = 4}, 1, 1, options);
  const auto with_slow_rings = [&](double factor) {
    const auto slowdown = [&](int size, int, int) {
      return sweeps.due(size).algorithm == "ring" && sweeps.due(size).protocol == "LL" ? factor : 1;
    };
    return check_texts({sweeps.log(slowdown)}, options);
  };
  const Check band = with_slow_rings(1.5);
  EXPECT_EQ(band.verdict, Verdict::pass);
  EXPECT_THAT(said_as(band, "slow-sizes"), HasSubstr("NCCL's tuner"));
  EXPECT_NE(with_slow_rings(4).verdict, Verdict::pass);
  const auto climb_to = [&](double factor) {
    const auto slowdown = [&](int size, int, int) {
      const std::uint64_t kib = sweeps.due(size).total_bytes >> 10;
      return kib == 1024 ? factor : kib == 512 ? 0.7 * factor : kib == 256 ? 1.2 : 1;
    };
    return check_texts({sweeps.log(slowdown)}, options).verdict;
  };
  EXPECT_EQ(climb_to(2.6), Verdict::pass);
  EXPECT_NE(climb_to(6), Verdict::pass);
}

TEST(WholeRun, SaysWhichSizesTypeOrCyclesAreSlow) {
  Sweeps sweeps({.hosts = {"a"}}, 2, 5);
  const Check sizes = check_texts({sweeps.log([](int size, int, int) { return size <= 18 ? 20 : 1; })});
  EXPECT_EQ(sizes.verdict, Verdict::fail);
  EXPECT_THAT(said_as(sizes, "slow-sizes"), HasSubstr("to 256 MiB"));
  const Check type = check_texts({sweeps.log([](int, int at, int) { return at == 1 ? 10 : 1; })}, {.min_gbs = 30});
  EXPECT_EQ(type.verdict, Verdict::fail);
  EXPECT_THAT(said_as(type, "slow-type"), HasSubstr("slower with int32"));
  const Check cycles = check_texts({sweeps.log([](int, int, int cycle) { return cycle >= 3 ? 10 : 1; })});
  EXPECT_EQ(cycles.verdict, Verdict::fail);
  EXPECT_THAT(said_as(cycles, "slow-cycles"), HasSubstr("collapsed in cycle 4 of 5"));
}

TEST(WholeRun, OneSmallSizeThatIsAFewTimesSlowIsANote) {
  const auto with_slow = [](int first, int last, double factor) {
    Sweeps sweeps({.hosts = {"a"}}, 1, 1);
    return check_texts({sweeps.log([=](int size, int, int) { return size >= first && size <= last ? factor : 1; })});
  };
  EXPECT_EQ(with_slow(1, 1, 3.5).verdict, Verdict::pass);
  EXPECT_THAT(said_as(with_slow(1, 1, 3.5), "slow-sizes"), HasSubstr("info: "));
  EXPECT_EQ(with_slow(1, 1, 5).verdict, Verdict::unjudged);
  EXPECT_EQ(with_slow(1, 2, 3.5).verdict, Verdict::unjudged);
  EXPECT_EQ(with_slow(18, 18, 3.5).verdict, Verdict::unjudged);
}

TEST(WholeRun, UncheckedDataIsNamedAndLostRowsAreInvalid) {
  const SampleJob job{.hosts = {"a"}, .busbw_gbs = 480};
  std::string log = log_of(job);
  EXPECT_EQ(alarms_of(check_texts({std::string(log).replace(log.find("validation: 1"), 13, "validation: 0")})),
            "data-unchecked");
  log.replace(log.find(" -1 ", log.find(row_of(job, job.last_bytes))), 4, " -1 ?? ");
  EXPECT_EQ(check_texts({log}).verdict, Verdict::invalid);
}

TEST(WholeRun, OneUnpredictedRunAmongPassesIsASideMatter) {
  const std::vector<std::string> logs = {
      log_of({.hosts = {"a"}, .busbw_gbs = 480}),
      log_of({.collective = Collective::allgather, .hosts = {"a"}, .busbw_gbs = 360}),
      log_of({.hosts = {"a"}, .gpus = 1})};
  EXPECT_EQ(check_texts(logs).verdict, Verdict::pass);
  EXPECT_EQ(check_texts(logs, {.min_gbs = 300}).verdict, Verdict::unjudged);
  EXPECT_EQ(check_texts({logs[0], logs[1], log_of({.gpu = "Unknown", .hosts = {"b"}})}).verdict, Verdict::unjudged);
}

TEST(WholeRun, RowsThatAreMissingOrNoNumbersNeverPass) {
  const SampleJob job{.hosts = {"a"}, .busbw_gbs = 480, .first_bytes = 1 << 28};
  std::string log = log_of(job);
  log.insert(log.find("step:"), text("minBytes {} maxBytes {} ", job.first_bytes, job.last_bytes));
  EXPECT_EQ(check_texts({log}).verdict, Verdict::pass);
  for (const std::uint64_t bytes : {2 * job.first_bytes, job.last_bytes}) {
    const std::string row = row_of(job, bytes);
    const std::string start = row.substr(0, row.find(" -1 ") + 4);
    const std::string good = row.substr(start.size(), (row.size() - start.size()) / 2);
    for (const std::string& spoiled : {std::string(), start + "0.00 inf inf 0 0.00 inf inf 0\n",
                                       start + good + "-nan -nan -nan 0\n", row.substr(0, row.size() - 2) + "nan\n"})
      EXPECT_NE(check_texts({std::string(log).replace(log.find(row), row.size(), spoiled)}).verdict, Verdict::pass)
          << spoiled;
  }
}

TEST(WholeRun, InPlaceTimesCount) {
  SampleJob job{.hosts = {"a"}, .busbw_gbs = 480};
  std::string rows;
  for (std::uint64_t bytes = job.first_bytes; bytes <= job.last_bytes; bytes *= 2) {
    const std::string fast = row_of(job, bytes);
    const std::string slow = row_of({.hosts = {"a"}, .busbw_gbs = 96}, bytes);
    rows += fast.substr(0, fast.find(" 0 ")) + slow.substr(slow.find(" 0 "));
  }
  job.last_bytes = 0;
  job.ending.insert(0, rows);
  EXPECT_EQ(check_job(job).verdict, Verdict::fail);
  EXPECT_THAT(said_as(check_job(job), "slow-type"), HasSubstr("5.0 times slower in place"));
}

TEST(WholeRun, APeakCarriesNoPlateauThatIsWellBelowAPlansThreshold) {
  SampleJob job{.hosts = {"a"}, .busbw_gbs = 480, .first_bytes = 1 << 30, .last_bytes = std::uint64_t{2} << 30};
  for (const int gibibytes : {8, 4})
    job.ending.insert(0, row_of({.hosts = {"a"}, .busbw_gbs = 330}, static_cast<std::uint64_t>(gibibytes) << 30));
  const Scratch scratch;
  Logs logs = read_logs({scratch.write("a.log", log_of(job))});
  logs.runs.at(0).facts.push_back({Topic::note, threshold_note, "450"});
  EXPECT_EQ(check(logs).verdict, Verdict::fail);
  logs.runs.at(0).facts.back().value = "300";
  EXPECT_EQ(check(logs).verdict, Verdict::pass);
}

TEST(WholeRun, AHostWithFewerGpusThanItsPeersIsNamed) {
  const auto alone = [](const char* host, int gpus) {
    return log_of({.hosts = {host}, .gpus = gpus, .busbw_gbs = 470});
  };
  const Check check = check_texts({alone("a", 8), alone("b", 7), alone("c", 8)});
  EXPECT_EQ(check.verdict, Verdict::unjudged);
  EXPECT_THAT(said_as(check, "missing-hardware"), HasSubstr("took part on b than"));
  EXPECT_EQ(said_as(check_texts({alone("a", 8), alone("b", 4), alone("c", 2)}), "missing-hardware"), "");
}

TEST(WholeRun, SevenGpusOfABoardOfEightPassOnlyIfTheyAreMeant) {
  const SampleJob seven{.hosts = {"a"}, .gpus = 7, .busbw_gbs = 470};
  EXPECT_EQ(alarms_of(check_job(seven)), "missing-hardware");
  EXPECT_EQ(check_job(seven, {.machine = "dgx-h100"}).verdict, Verdict::unjudged);
  EXPECT_EQ(check_job(seven, {.min_gbs = 400}).verdict, Verdict::pass);
  EXPECT_EQ(check_texts({log_of(seven), log_of({.hosts = {"a"}, .busbw_gbs = 470})}).verdict, Verdict::pass);
}

/// Six nodes alone, within 1% of each other, and then these logs.
Check check_among_peers(std::vector<std::string> logs, const SampleOptions& options = {}) {
  for (int peer = 0; peer < 6; ++peer) {
    logs.push_back(log_of({.hosts = {text("peer{}", peer)}, .busbw_gbs = 475.0 + peer, .first_bytes = 1 << 14}));
  }
  return check_texts(logs, options);
}

TEST(WholeRun, AHostThatIsClearlyBehindItsPeersNeedsARetest) {
  const auto odd = [](double gbs) { return log_of({.hosts = {"odd"}, .busbw_gbs = gbs, .first_bytes = 1 << 14}); };
  EXPECT_EQ(check_among_peers({odd(445)}).verdict, Verdict::pass);
  const Check behind = check_among_peers({odd(418)});
  EXPECT_EQ(behind.verdict, Verdict::unjudged);
  EXPECT_EQ(alarms_of(behind), "behind-peers");
  EXPECT_THAT(behind.findings.front().hosts, testing::ElementsAre("odd"));
  EXPECT_EQ(check_among_peers({odd(418), odd(475)}).verdict, Verdict::pass);
  EXPECT_EQ(check_among_peers({odd(418)}, {.min_gbs = 400}).verdict, Verdict::pass);
}

TEST(WholeRun, AFleetThatIsSplitInTwoNeedsARetest) {
  const auto with_six_more = [](double first_gbs, double step_gbs) {
    std::vector<std::string> logs;
    logs.reserve(6);
    for (int node = 0; node < 6; ++node) {
      logs.push_back(
          log_of({.hosts = {text("odd{}", node)}, .busbw_gbs = first_gbs + node * step_gbs, .first_bytes = 1 << 14}));
    }
    return check_among_peers(logs);
  };
  EXPECT_EQ(alarms_of(with_six_more(415, 1)), "behind-peers");
  EXPECT_EQ(with_six_more(445, 5).verdict, Verdict::pass);
}

TEST(WholeRun, GroupsOfNodesHavePeersToo) {
  std::vector<std::string> logs;
  for (int group = 0; group < 5; ++group) {
    SampleJob job{.hosts = {}, .busbw_gbs = group == 2 ? 335.0 : 380.0};
    for (int node = 0; node < 4; ++node) job.hosts.push_back(text("n{}{}", group, node));
    logs.push_back(log_of(job));
  }
  EXPECT_THAT(said_as(check_texts(logs), "behind-peers"), HasSubstr("n20 + n21 + n22 + n23 takes"));
}

TEST(WholeRun, AHostWithTwiceItsPeersLatencyNeedsARetest) {
  const SampleJob job{.hosts = {"odd"}, .busbw_gbs = 477, .first_bytes = 1 << 14};
  std::string log = log_of(job);
  for (const std::uint64_t bytes : {1 << 14, 1 << 15, 1 << 16}) {
    // The bytes then take 30 us, as long as the latency.
    SampleJob slow = job;
    slow.busbw_gbs = static_cast<double>(bytes) * 1.75 / 30e3;
    const std::string row = row_of(job, bytes);
    log.replace(log.find(row), row.size(), row_of(slow, bytes));
  }
  EXPECT_THAT(said_as(check_among_peers({log}), "behind-peers"), HasSubstr("odd takes 60 us at"));
}

TEST(WholeRun, AJobOfAnotherScaleThanWasGivenDoesNotPass) {
  EXPECT_THAT(said_as(check_job({}, {.logs = {.nodes = 8}}), "scale-differs"), HasSubstr("is 8, but the log says 2"));
  EXPECT_EQ(check_job({}, {.logs = {.nodes = 8}}).verdict, Verdict::unjudged);
  EXPECT_EQ(said_as(check_job({}, {.logs = {.ranks = 16, .nodes = 2}}), "scale-differs"), "");
}

}  // namespace
}  // namespace ringside
