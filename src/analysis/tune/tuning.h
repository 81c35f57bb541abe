#pragma once

// What some settings of NCCL's do to some jobs, whether predicted (propose.h) or measured (measured.h), and which of
// them to keep.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/statistics.h"
#include "core/verdict.h"
#include "hardware/spec.h"
#include "libraries/nccl/tuner.h"
#include "records/plan.h"
#include "records/run.h"

namespace ringside {

constexpr double usual_tuning_percent = 3;

struct NcclSetting {
  enum class State : std::uint8_t { valid, rejected, unfinished, left_out };
  std::string name;
  Environment variables;
  State state = State::valid;  // only a valid one can be kept
};

/// Of one setting at one size. Changes are those of the time, against NCCL's own choice.
struct SettingEffect {
  std::optional<double> change_percent;  // measured or predicted, as the tuning is
  std::optional<double> predicted_percent;
  std::optional<Interval> interval;  // of a measured change, for all sizes and settings at once
  bool gain = false;
  bool loss = false;
  std::optional<NcclChoice> choice;  // if a line of the tuner's file can do what the setting does
};

struct TunedJob {
  Collective collective = Collective::allreduce;
  int nodes = 1;
  int ranks = 1;
  std::vector<Row> rows;                            // without any setting, ascending
  std::vector<std::vector<SettingEffect>> effects;  // for each setting and row
};

/// Neighbouring sizes at which a setting is faster.
struct TunedGain {
  std::size_t job = 0;
  std::size_t setting = 0;
  std::size_t first = 0;  // of the job's rows
  std::size_t last = 0;
  std::size_t best = 0;
  bool measured = false;  // otherwise it is only predicted
};

struct Tuning {
  bool measured = false;
  Verdict verdict = Verdict::planned;
  Findings findings;
  std::optional<MachineSpec> machine;
  std::string machine_name;
  int version = 0;  // NCCL's, as parse_nccl_version gives it; 0 if unknown
  std::vector<NcclSetting> settings;
  std::vector<TunedJob> jobs;
  std::vector<TunedGain> gains;
  std::vector<NcclChoice> corrupting;  // that gave wrong results when they were forced

  std::optional<std::size_t> kept;  // the best setting that is slower at no size
  Environment environment;          // its variables, limited to the tuned collectives where NCCL can do that
  std::string plan;                 // the texts of files; empty where there is none
  std::string tuner_file;

  bool corrupts(NcclChoice choice) const;
  const SettingEffect& best_effect(const TunedGain& gain) const {
    return jobs[gain.job].effects[gain.setting][gain.best];
  }
};

/// From the effects, fills in the gains, the variables, the tuner's file, the findings on those, and the verdict.
void conclude(Tuning& tuning, double least_percent);

/// "planned", "faster", "same", "unjudged" or "invalid".
std::string_view verdict_name(const Tuning& tuning);
/// "allreduce on 16 ranks, 2 nodes".
std::string describe(const TunedJob& job);
/// "NCCL_ALGO=Tree NCCL_PROTO=LL".
std::string variables_in_words(const Environment& variables);
/// Lines for a shell.
std::string environment_file_of(const Tuning& tuning);

}  // namespace ringside
