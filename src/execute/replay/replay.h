#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/finding.h"
#include "execute/communicator.h"
#include "hardware/machine.h"
#include "records/trace.h"

namespace ringside {

/// Irregular all-to-all is several times faster at this tolerance than at full precision.
constexpr double default_replay_tolerance = 0.001;

/// What a user asked for, where 0 is full precision, as ReplayOptions takes it. Throws an InputError if out of range.
double checked_tolerance(double tolerance);

/// A stretch of one rank's time in one operation.
struct Span {
  int application = 0;
  int rank = 0;
  std::string_view operation;
  std::int64_t line = 0;
  double begin_seconds = 0;
  double end_seconds = 0;
};

struct ReplayOptions {
  /// Ranks are dealt out to these hosts in turn, going on from one application to the next.
  std::vector<EndpointId> hosts;
  double tolerance = default_replay_tolerance;
  /// Algorithms by name, in place of the library's own choice.
  std::map<Collective, std::string> algorithms;
  Method method = Method::automatic;  // for collectives
  std::function<void(double fraction_done)> on_progress;
  /// Called as each operation ends, if it took any time.
  std::function<void(const Span&)> on_span;
};

/// Compute, transfer and waiting add up to the rank's time.
struct RankTimes {
  int application = 0;
  int rank = 0;
  std::string host;
  double seconds = 0;
  double compute_seconds = 0;   // sleeping too
  double transfer_seconds = 0;  // blocked while a message that it needs is under way, and software overheads
  double waiting_seconds = 0;   // blocked because a peer hasn't got there yet
};

struct OperationTime {
  std::string name;
  std::uint64_t calls = 0;
  double seconds = 0;  // summed over ranks
};

struct LinkLoad {
  LinkId link = 0;
  double bytes = 0;  // as charged to the link
  double bytes_per_second = 0;
  double utilisation = 0;  // over the whole run; it can exceed 1 on a fat pipe
};

/// The links that were used in a run of this length, the busiest first.
std::vector<LinkLoad> link_loads(const Machine& machine, const std::vector<LinkUse>& use, double seconds);

struct ApplicationTime {
  std::string name;
  int ranks = 0;
  double seconds = 0;
  // Of one among several.
  std::optional<double> alone_seconds;  // on the same hosts, without the others
  std::optional<double> slowdown;       // the ratio of the two times, without the delay of its start
};

struct JobProfile;
struct ReplayedJob;

struct ReplayResult {
  std::string machine;
  std::map<std::string, std::string> labels;  // swept values
  double tolerance = 0;
  bool deadlocked = false;
  double seconds = 0;  // after a deadlock, the time at which it set in
  std::uint64_t messages = 0;
  std::vector<ApplicationTime> applications;
  std::vector<RankTimes> ranks;
  std::vector<OperationTime> operations;  // the longest first
  std::vector<LinkLoad> links;            // those that were used, the busiest first
  std::shared_ptr<const Topology> topology;
  std::vector<Finding> findings;
  std::shared_ptr<const ReplayedJob> job;     // null unless a training job's traces were replayed
  std::shared_ptr<const JobProfile> profile;  // of a Chakra trace or a GOAL schedule

  /// On demand, since naming every link can take as long as reading the trace.
  std::string link_name(const LinkLoad& load) const { return topology->link_name(load.link); }
};

/// False after a deadlock, or collectives that can't belong together.
bool is_valid_run(const ReplayResult& result);

ReplayResult replay(const Machine& machine, std::span<const Application> applications, const ReplayOptions& options);

}  // namespace ringside
