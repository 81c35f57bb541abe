#pragma once

#include <vector>

#include "analysis/check.h"
#include "analysis/check/subject.h"

namespace ringside {

// A rule appends what it finds, and may read what the rules before it found. Findings with the same words are merged,
// so a rule names the run only where its figures belong to that run.

/// All that is found in one run. `notes` are the readers' about it.
Findings judge_run(Subject& subject, const Findings& notes);
/// Each run on its own. The readers' notes that are about no run stay in `notes`.
std::vector<Judgement> judge_each_run(const Logs& logs, const CheckOptions& options, SimulatedJobs& jobs,
                                      Findings& notes);
void judge_together(const std::vector<Judgement>& runs, Findings& findings);

// machine_notes.cpp
void state_machine(const Subject& subject, Findings& findings);
// speed.cpp
void weigh_threshold(const Subject& subject, Findings& findings);
void weigh_expectation(const Subject& subject, Findings& findings);
// shape.cpp
void find_small_sizes(const Subject& subject, Findings& findings);
void explain_high_figure(const Subject& subject, Findings& findings);
void find_reduced_sweep(const Subject& subject, Findings& findings);
// dips.cpp
void find_dip(const Subject& subject, Findings& findings);
// bands.cpp
void find_slow_bands(const Subject& subject, Findings& findings);
// repeats.cpp
void find_slow_types(const Subject& subject, Findings& findings);
void find_slow_in_place(const Subject& subject, Findings& findings);
void find_slow_cycles(const Subject& subject, Findings& findings);
void find_stalls(const Subject& subject, Findings& findings);
// suspects.cpp
void explain_unfinished_start(const Subject& subject, Findings& findings);
void rank_suspects(const Subject& subject, Findings& findings);

// rivals.cpp
void find_faster_ways(const std::vector<Judgement>& runs, Findings& findings);
// scales.cpp
void find_hosts_short_of_gpus(const std::vector<Judgement>& runs, Findings& findings);
void find_rank_count_step(const std::vector<Judgement>& runs, Findings& findings);
void find_limit_inside_node(const std::vector<Judgement>& runs, Findings& findings);

}  // namespace ringside
