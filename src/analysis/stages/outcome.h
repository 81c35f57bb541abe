#pragma once

// What the stages found, as plain data.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/verdict.h"
#include "records/staging.h"

namespace ringside::stages {

struct Fault {
  enum class Kind : std::uint8_t {
    node,
    nic,
    rail,      // the NICs of one number in all nodes, or their switches
    leaf,      // all ports of a leaf switch
    uplinks,   // of a leaf switch; with two leaves, of either
    group,     // hosts that are bad only together
    untested,  // a host on which nothing could be launched
  };
  enum class Symptom : std::uint8_t { slow, collapsed, failed };

  Kind kind = Kind::node;
  Symptom symptom = Symptom::slow;
  StageKind stage = StageKind::nodes;  // that found it
  Collective collective = Collective::allreduce;
  std::vector<std::size_t> hosts;   // the one at fault, or those behind the fault; none for a rail. Ascending
  std::vector<std::size_t> leaves;  // of those hosts
  std::vector<int> rails;           // ascending; empty for all. A rail has the number of the GPU whose NIC is on it
  std::optional<int> gpu;           // of a node, where one is slow with each of its neighbours
  double gbs = 0;                   // of the launches that show it; 0 if they failed
  double standard_gbs = 0;          // of their peers, or before the collapse; 0 if unknown
  std::vector<Place> evidence;

  bool blames() const { return kind == Kind::node || kind == Kind::nic; }
  /// Later stages then leave its host out.
  bool is_of_one_host() const { return blames() || kind == Kind::untested; }
};
std::string_view name_of(Fault::Kind kind);
std::string_view name_of(Fault::Symptom symptom);

struct StageOutcome {
  enum class State : std::uint8_t {
    done,
    needless,    // the cluster has nothing for it to test, or nothing is left
    unfinished,  // it began, and has not tested all that it should
    not_run,
  };

  StageKind kind = StageKind::nodes;
  State state = State::not_run;
  std::string reason;  // for any other state than done
  Verdict verdict = Verdict::unjudged;
  int rounds = 0;
  int launches = 0;
  int hosts = 0;  // that took part
};
std::string_view name_of(StageOutcome::State state);

struct Outcome {
  std::vector<StageOutcome> stages;
  std::vector<Fault> faults;
  std::vector<Verdict> hosts;  // the worst of each one's launches, less those that another host spoilt
  std::optional<double> estimated_seconds;
};

/// All that a map of the cluster takes.
struct StagedCluster {
  Outcome outcome;
  Staging staging;
  std::vector<std::string> host_names;
};

}  // namespace ringside::stages
