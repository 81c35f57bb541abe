// Translates between the installed header's types and the private ones, which are then free to change.

#include "ringside/ringside.h"

#include "core/code.h"
#include "core/units.h"
#include "core/version.h"
#include "execute/predict/predict.h"
#include "execute/replay/replay.h"
#include "formats/logs/logs.h"
#include "formats/machine/load.h"
#include "formats/simgrid/hostfile.h"
#include "formats/trace/trace_files.h"

namespace ringside::api {

struct Machine::Loaded {
  ringside::Machine machine;
  bool hosts_go_by_name = false;
};

struct Access {
  static const Machine::Loaded& loaded(const Machine& machine) { return *machine.loaded_; }
};

namespace {

template <typename Work>
auto with_public_errors(Work&& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw Error(error.what());
  }
}

std::vector<Run> public_runs(const std::vector<ringside::Run>& runs) {
  std::vector<Run> result;
  for (const ringside::Run& run : runs) {
    result.push_back(
        {collective_name(run), run.ranks, run.nodes, run.group, run.labels, std::string(name_of(run.status))});
    for (const ringside::Row& row : run.rows) {
      result.back().rows.push_back(
          {row.total_bytes, row.seconds, row.algbw_gbs, row.busbw_gbs, row.algorithm, row.bottleneck.words});
    }
  }
  return result;
}

std::vector<Finding> public_findings(const std::vector<ringside::Finding>& findings) {
  std::vector<Finding> result;
  for (const ringside::Finding& finding : findings) {
    result.push_back(
        {name_of(finding.code), std::string(name_of(finding.severity)), finding.message, finding.next_step});
    for (const Place& place : finding.evidence) result.back().evidence.push_back(to_string(place));
  }
  return result;
}

}  // namespace

std::string version() { return std::string(ringside::version()); }

Machine::Machine(const std::string& name, const Settings& settings) {
  std::vector<Override> overrides;
  for (const auto& [key, value] : settings) overrides.push_back({key, value});
  loaded_ = with_public_errors([&] {
    return std::make_shared<const Loaded>(Loaded{load_machine(name, overrides), hosts_go_by_name(name, overrides)});
  });
}

std::string Machine::name() const { return loaded_->machine.name; }
int Machine::nodes() const { return loaded_->machine.shape.nodes; }
int Machine::ranks() const { return nodes() * loaded_->machine.shape.ranks_per_node; }

std::vector<Run> predict(const Machine& machine, const std::string& collective,
                         const std::vector<std::uint64_t>& total_bytes, const PredictOptions& options) {
  if (total_bytes.empty()) throw Error("predict needs at least one size");
  if (options.channels < 0) throw Error("the number of channels can't be negative");
  return with_public_errors([&] {
    PredictRequest request{.collective = parse_collective(collective),
                           .grouping = {options.grid, options.group},
                           .algorithm = options.algorithm,
                           .protocol = options.protocol,
                           .channels = options.channels};
    for (const std::uint64_t size : total_bytes) request.sizes.push_back(parse_size(std::to_string(size)));
    return public_runs(ringside::predict(Access::loaded(machine).machine, request).runs);
  });
}

Replay replay(const Machine& machine, const std::string& trace, const ReplayOptions& options) {
  const auto& loaded = Access::loaded(machine);
  std::vector<ringside::Finding> warnings;
  const auto warn = [&](std::string_view words) {
    warnings.push_back({Code::trace_warning, Severity::warning, std::string(words)});
  };
  ReplayResult result = with_public_errors([&] {
    ringside::ReplayOptions own{.tolerance = checked_tolerance(options.tolerance)};
    const Application application{trace, read_trace(trace, {.warn = warn})};
    own.hosts = replay_hosts(loaded.machine, options.hostfile, loaded.hosts_go_by_name,
                             static_cast<int>(application.trace.ranks.size()));
    return ringside::replay(loaded.machine, {&application, 1}, own);
  });
  result.findings.insert(result.findings.end(), warnings.begin(), warnings.end());
  Replay replayed{is_valid_run(result), result.seconds, result.messages, {}, public_findings(result.findings)};
  for (const RankTimes& rank : result.ranks) {
    replayed.ranks.push_back({rank.host, rank.compute_seconds, rank.transfer_seconds, rank.waiting_seconds});
  }
  return replayed;
}

Log read_log(const std::string& path, const ReadOptions& options) {
  if (options.ranks && (*options.ranks < 1 || *options.ranks > most_ranks)) throw Error("ranks is out of range");
  return with_public_errors([&] {
    LogOptions own{.ranks = options.ranks};
    if (!options.collective.empty()) own.collective = parse_collective(options.collective);
    const Logs logs = read_logs({path}, own);
    return Log{public_runs(logs.runs), public_findings(logs.notes)};
  });
}

}  // namespace ringside::api
