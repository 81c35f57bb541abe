#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding.h"
#include "core/verdict.h"
#include "formats/logs/logs.h"
#include "hardware/spec.h"
#include "records/run.h"

namespace ringside {

struct JobProfile;
namespace stages {
struct StagedCluster;
}

struct CheckOptions {
  std::optional<double> min_busbw_bytes_per_second;
  const MachineSpec* machine = nullptr;     // without one, it is guessed from the log
  std::optional<double> min_share;          // of the predicted plateau; less fails. By default it suits the run
  std::vector<Override> guess_settings;     // --set without --machine, which corrects the guess
  std::string algorithm;                    // to predict with; empty for the log's override or the library's choice
  std::function<void(double)> on_progress;  // takes the share of the judging that is done
};

/// What was concluded about one run.
struct Judgement {
  Run run;  // with the facts of the evidence that belongs to it
  Verdict verdict = Verdict::pass;
  std::optional<double> peak_busbw_gbs;
  std::optional<double> plateau_busbw_gbs;  // at the largest sizes
  std::optional<double> expected_busbw_gbs;
  std::optional<double> ceiling_busbw_gbs;
  std::optional<Run> predicted;
  std::string algorithm;                       // that the prediction was forced to use, if any
  std::string machine;                         // the name of the given or guessed one
  std::shared_ptr<const MachineSpec> guessed;  // null where it was given, or nothing was predicted
  Findings findings;                           // its own, before they are merged with those of other runs
  std::vector<Code> codes;                     // of its errors and warnings
};

/// The plateaus of one collective on nodes alone (the diagonal) or on pairs of nodes.
struct NodeMatrix {
  struct Cell {
    std::size_t first = 0;  // indexes into hosts; first <= second
    std::size_t second = 0;
    std::optional<double> busbw_gbs;  // unknown if the run didn't finish
    Place place;
    bool slow = false;
  };
  std::string title;               // "alltoall on 16 ranks, 2 nodes"
  std::vector<std::string> hosts;  // nodes of one group are adjacent
  std::vector<Cell> cells;
  std::vector<int> groups;  // of each host, from 1 as the finding slow-groups counts them; 0 for none
};

struct Check {
  Verdict verdict = Verdict::pass;
  std::vector<Finding> findings;  // errors first; the readers' notes are among them
  std::vector<Judgement> runs;
  std::vector<NodeMatrix> matrices;
  std::shared_ptr<const JobProfile> job;                // null without a training job's dumps or traces
  std::shared_ptr<const NodePlaces> places;             // null unless the machine names its hosts
  std::shared_ptr<const stages::StagedCluster> staged;  // null unless it is of one run of a plan in stages
};

/// The worst of the runs' and of the findings about several. A few runs that can't be predicted are a side matter, if
/// their hosts passed in others and the user asked for no threshold.
Verdict verdict_of_whole(const std::vector<Judgement>& runs, const Findings& joint);

/// One-size runs that follow each other in a file are judged as one sweep.
Check check(const Logs& logs, const CheckOptions& options = {});

}  // namespace ringside
