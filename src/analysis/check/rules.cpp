#include "analysis/check/rules.h"

#include <algorithm>

#include "core/code.h"
#include "core/units.h"

namespace ringside {
namespace {

using RunRule = void (*)(const Subject&, Findings&);
using JointRule = void (*)(const std::vector<Judgement>&, Findings&);

/// Any finding of these makes the run invalid.
constexpr RunRule validity_rules[] = {find_wrong_data, find_lone_ranks, find_unfinished_run, find_empty_table};

/// For valid runs alone: the speed of any other means nothing.
constexpr RunRule speed_rules[] = {
    weigh_threshold, weigh_expectation,   state_machine,     find_small_sizes,   find_dip,
    find_stalls,     explain_high_figure, find_high_latency, find_reduced_sweep,
};

constexpr RunRule cause_rules[] = {
    find_socket_fallback,  //
    find_gdr_off,         find_p2p_off,          find_mnnvl_off,      find_unaligned_blocks, find_unused_nics,
    find_slow_nic,        find_bond_on_one_port, find_fewer_channels, find_nvls_off,         find_slower_algorithm,
    find_differing_hosts, find_stuck_ranks,      explain_warnings,    explain_hang,          list_overrides,
};

constexpr JointRule joint_rules[] = {
    find_rank_count_step,
    find_limit_inside_node,
    find_faster_ways,
};

}  // namespace

std::optional<double> Subject::share() const {
  if (!plateau_gbs || simulated() == nullptr || !simulated()->plateau_gbs) return std::nullopt;
  return *plateau_gbs / *simulated()->plateau_gbs;
}

bool Subject::at_full_speed() const { return share() >= 0.9; }

bool Subject::reaches_ring_speed() const {
  return share() && simulated()->ring_gbs && curve.back().algorithm.empty() &&
         plateau_gbs > 0.87 * *simulated()->ring_gbs;
}

double Subject::line_gbs() const {
  const Ports ports = simulated() != nullptr ? ports_of(*simulated()) : Ports{};
  return ports.count * ports.gigabits / 8;
}

bool Subject::above_link_rate() const {
  return run.collective == Collective::allreduce && line_gbs() > 0 && simulated()->shape.nodes == 2 &&
         plateau_gbs > line_gbs();
}

Place Subject::plateau_place() const {
  return curve.empty() || curve.back().line == 0 ? run.place : Place{run.place.file, curve.back().line};
}

bool found_slow(const Findings& findings) {
  return find_code(findings, Code::below_expected) != nullptr || find_code(findings, Code::below_threshold) != nullptr;
}

bool found_slow_way(const Findings& findings) {
  const auto causes = {Code::socket_fallback, Code::gdr_off,     Code::p2p_off,
                       Code::mnnvl_off,       Code::unused_nics, Code::slow_link_rate};
  return std::any_of(causes.begin(), causes.end(), [&](Code code) {
    const Finding* found = find_code(findings, code);
    return found != nullptr && found->severity != Severity::info;
  });
}

std::string format_gbs(double gbs) { return format_bandwidth(gbs * 1e9); }

std::string size_of_row(const Row& row) { return format_bytes(static_cast<double>(row.total_bytes)); }

Verdict judge_run(const Subject& subject, Findings& findings) {
  for (const RunRule rule : validity_rules) rule(subject, findings);
  const bool valid = findings.empty();
  if (valid) {
    for (const RunRule rule : speed_rules) rule(subject, findings);
  }
  const auto before_causes = static_cast<std::ptrdiff_t>(findings.size());
  for (const RunRule rule : cause_rules) rule(subject, findings);
  const auto alarms = [](const Finding& finding) { return finding.severity != Severity::info; };
  if (std::none_of(findings.begin() + before_causes, findings.end(), alarms)) rank_suspects(subject, findings);

  if (!valid) return Verdict::invalid;
  const auto fails = [](const Finding& finding) { return finding.severity == Severity::error; };
  return std::any_of(findings.begin(), findings.end(), fails) ? Verdict::fail : Verdict::pass;
}

void judge_together(const std::vector<Judgement>& runs, Findings& findings) {
  for (const JointRule rule : joint_rules) rule(runs, findings);
}

}  // namespace ringside
