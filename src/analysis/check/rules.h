#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/check.h"
#include "analysis/check/expectation.h"

namespace ringside {

/// One run, and all that a rule may ask about it.
struct Subject {
  const Run& run;
  const CheckOptions& options;
  std::vector<Row> curve;
  std::optional<double> plateau_gbs;
  Expectation expectation;

  /// Null if nothing was predicted.
  const Simulated* simulated() const { return expectation.simulated ? &*expectation.simulated : nullptr; }
  /// The plateau over the predicted one.
  std::optional<double> share() const;
  /// Whether the plateau is known to be within the model's error of the prediction, or above it.
  bool at_full_speed() const;
  /// Whether a two-node allreduce of unknown algorithm is as fast as a ring, where a tree should be faster.
  bool reaches_ring_speed() const;
  /// The line rate of the NICs that the job can use on a node; zero if it needs none, or nothing was predicted.
  double line_gbs() const;
  /// Whether a two-node allreduce exceeds that, as only a tree can.
  bool above_link_rate() const;
  /// Of something that usually costs speed: it raises no alarm if the run shows that it didn't.
  Severity severity_of_cause() const { return at_full_speed() ? Severity::info : Severity::warning; }
  /// Of the row of the largest size, or else of the run.
  Place plateau_place() const;
};

/// Whether the run fell short of its threshold or its prediction.
bool found_slow(const Findings& findings);
/// Whether a fault in the way that the data takes was found, from which channels and algorithm then follow.
bool found_slow_way(const Findings& findings);
/// "321 GB/s".
std::string format_gbs(double gbs);
/// "256 MiB".
std::string size_of_row(const Row& row);
/// Advice on making NCCL say how it connects the ranks.
constexpr const char* debug_run_advice =
    "Make a debug run with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,ENV,NET,GRAPH,TUNING, and check its log.";

// A rule appends what it finds, and may read what the rules before it found. Findings with the same words are merged,
// so a rule names the run only where its figures belong to that run.

/// Applies the tables of rules.cpp.
Verdict judge_run(const Subject& subject, Findings& findings);
void judge_together(const std::vector<Judgement>& runs, Findings& findings);

// validity.cpp
void find_wrong_data(const Subject& subject, Findings& findings);
void find_unfinished_run(const Subject& subject, Findings& findings);
void find_empty_table(const Subject& subject, Findings& findings);
void find_lone_ranks(const Subject& subject, Findings& findings);

// speed.cpp
void state_machine(const Subject& subject, Findings& findings);
void weigh_threshold(const Subject& subject, Findings& findings);
void weigh_expectation(const Subject& subject, Findings& findings);

// shape.cpp
void find_small_sizes(const Subject& subject, Findings& findings);
void explain_high_figure(const Subject& subject, Findings& findings);
void find_reduced_sweep(const Subject& subject, Findings& findings);
void find_high_latency(const Subject& subject, Findings& findings);

// dips.cpp
void find_unaligned_blocks(const Subject& subject, Findings& findings);
void find_dip(const Subject& subject, Findings& findings);
void find_stalls(const Subject& subject, Findings& findings);

// transports.cpp
void find_socket_fallback(const Subject& subject, Findings& findings);
void find_gdr_off(const Subject& subject, Findings& findings);
void find_p2p_off(const Subject& subject, Findings& findings);
void find_mnnvl_off(const Subject& subject, Findings& findings);

// nics.cpp
void find_unused_nics(const Subject& subject, Findings& findings);
void find_slow_nic(const Subject& subject, Findings& findings);
void find_bond_on_one_port(const Subject& subject, Findings& findings);

// choices.cpp
void find_fewer_channels(const Subject& subject, Findings& findings);
void find_nvls_off(const Subject& subject, Findings& findings);
void find_slower_algorithm(const Subject& subject, Findings& findings);
void list_overrides(const Subject& subject, Findings& findings);

// hosts.cpp
void find_differing_hosts(const Subject& subject, Findings& findings);
void find_stuck_ranks(const Subject& subject, Findings& findings);

// warnings.cpp
void explain_warnings(const Subject& subject, Findings& findings);

// suspects.cpp
void explain_hang(const Subject& subject, Findings& findings);
void rank_suspects(const Subject& subject, Findings& findings);

// rivals.cpp
void find_faster_ways(const std::vector<Judgement>& runs, Findings& findings);

// scales.cpp
void find_rank_count_step(const std::vector<Judgement>& runs, Findings& findings);
void find_limit_inside_node(const std::vector<Judgement>& runs, Findings& findings);

}  // namespace ringside
