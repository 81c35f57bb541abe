// What runs of one collective at different scales say together.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/check/facts.h"
#include "analysis/check/gpu_systems.h"
#include "analysis/check/plateau.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

/// Valid runs that differ in scale alone, by their ranks and nodes. The first of each scale stands for it.
using Scales = std::map<std::pair<int, int>, const Judgement*>;

std::vector<Scales> series_of_scales(const std::vector<Judgement>& runs) {
  std::map<std::tuple<std::string, std::string, std::map<std::string, std::string>>, Scales> series;
  for (const Judgement& judged : runs) {
    const Run& run = judged.run;
    if (judged.verdict == Verdict::invalid || !run.collective || !(run.ranks > 1)) continue;
    series[{run.tool + collective_name(run) + run.group, value_of(run.facts, Topic::gpu), run.labels}].emplace(
        std::pair{*run.ranks, run.nodes.value_or(0)}, &judged);
  }
  std::vector<Scales> result;
  result.reserve(series.size());
  for (auto& [key, scales] : series) result.push_back(std::move(scales));
  return result;
}

void compare_rank_counts(const Run& fewer, const Run& more, Findings& findings) {
  // No algorithm's time grows faster than the square of the ranks, which is 1.6 times for a quarter more.
  constexpr double least_step = 3;
  if (*more.ranks > 1.25 * *fewer.ranks || more.ranks == fewer.ranks || more.nodes != fewer.nodes) return;
  std::map<std::uint64_t, Row> before;
  for (const Row& row : curve_of(fewer)) before.emplace(row.bytes, row);
  std::vector<std::pair<Row, Row>> steps;
  int shared_sizes = 0;
  for (const Row& row : curve_of(more)) {
    const auto old = before.find(row.bytes);
    if (old == before.end()) continue;
    ++shared_sizes;
    if (row.seconds > least_step * old->second.seconds) steps.emplace_back(old->second, row);
  }
  // One size of a whole sweep may be noise.
  if (steps.empty() || (steps.size() == 1 && shared_sizes > 3)) return;
  const auto& [old, now] = steps.front();
  findings.push_back({Code::rank_count_step,
                      Severity::warning,
                      text("{} of {} takes {} on {} ranks, but {} on {}. Such a step usually means that the library "
                           "changes its algorithm there.",
                           collective_name(more), format_bytes(static_cast<double>(now.bytes)),
                           format_seconds(old.seconds), *fewer.ranks, format_seconds(now.seconds), *more.ranks),
                      "Force each algorithm in turn at that rank count, and try a later version of the library.",
                      {{more.place.file, now.line}, {fewer.place.file, old.line}}});
}

/// No board joins seven GPUs by NVLink or xGMI: a job that takes all it finds has seven where one fell off the bus.
void find_boards_of_seven(const std::vector<Judgement>& runs, Findings& findings) {
  constexpr int board = 8;
  std::set<std::string_view> whole;
  for (const Judgement& judged : runs) {
    const Run& run = judged.run;
    if (run.ranks >= board * std::ssize(run.hosts)) whole.insert(run.hosts.begin(), run.hosts.end());
  }
  for (const Judgement& judged : runs) {
    const Run& run = judged.run;
    const auto nodes = std::ssize(run.hosts);
    if (judged.verdict == Verdict::invalid || run.nodes != nodes || run.group != "world" ||
        (run.ranks != (board - 1) * nodes && run.ranks != board * nodes - 1) ||
        !has_nvlink(value_of(run.facts, Topic::gpu)) || find_code(judged.findings, Code::meets_threshold) != nullptr ||
        std::all_of(run.hosts.begin(), run.hosts.end(), [&](const auto& host) { return whole.contains(host); }))
      continue;
    findings.push_back({Code::missing_hardware,
                        Severity::warning,
                        text("{}: only 7 GPUs of a node took part, where such boards have 8.", describe(run)),
                        "Count the GPUs with nvidia-smi -L or rocm-smi, and run with all of them. If 7 are meant, give "
                        "--min-busbw.",
                        {run.place},
                        run.hosts});
  }
}

}  // namespace

void find_hosts_short_of_gpus(const std::vector<Judgement>& runs, Findings& findings) {
  // By test, the run in which each host had the most ranks. Those of two nodes count as their mean.
  std::map<std::tuple<std::optional<Collective>, std::size_t, std::string>, std::map<std::string, const Run*>> tests;
  for (const Judgement& judged : runs) {
    const Run& run = judged.run;
    if (!used_gpus(run) || !run.ranks || run.group != "world" || run.hosts.size() > 2 ||
        judged.verdict == Verdict::invalid)
      continue;
    for (const std::string& host : run.hosts) {
      const Run*& fullest = tests[{run.collective, run.hosts.size(), value_of(run.facts, Topic::gpu)}][host];
      if (fullest == nullptr || run.ranks > fullest->ranks) fullest = &run;
    }
  }
  for (const auto& [test, by_host] : tests) {
    int most = 0;
    for (const auto& [host, run] : by_host) most = std::max(most, run->ranks.value_or(0));
    Finding finding{.code = Code::missing_hardware,
                    .severity = Severity::warning,
                    .next_step = "Count its GPUs with nvidia-smi -L or rocm-smi, and run it with all of them."};
    for (const auto& [host, run] : by_host) {
      if (run->ranks == most) continue;
      finding.hosts.push_back(host);
      finding.evidence.push_back(run->place);
    }
    // A study of scaling may use other hosts for each scale.
    if (finding.hosts.empty() || 2 * finding.hosts.size() >= by_host.size()) continue;
    finding.message = text("Fewer GPUs took part on {} than on the other hosts, whose runs have {} ranks.",
                           listed(finding.hosts), most);
    findings.push_back(std::move(finding));
  }
  if (find_code(findings, Code::missing_hardware) == nullptr) find_boards_of_seven(runs, findings);
}

void find_rank_count_step(const std::vector<Judgement>& runs, Findings& findings) {
  for (const Scales& scales : series_of_scales(runs)) {
    const Run* before = nullptr;
    for (const auto& [scale, judged] : scales) {
      if (before != nullptr) compare_rank_counts(*before, judged->run, findings);
      before = &judged->run;
    }
  }
}

void find_limit_inside_node(const std::vector<Judgement>& runs, Findings& findings) {
  for (const Scales& scales : series_of_scales(runs)) {
    for (const auto& [scale, across] : scales) {
      const auto [ranks, nodes] = scale;
      const auto alone = nodes > 1 ? scales.find({ranks / nodes, 1}) : scales.end();
      if (alone == scales.end() || !across->plateau_busbw_gbs || !used_gpus(across->run)) continue;
      const std::optional<double> inside = alone->second->plateau_busbw_gbs;
      if (!inside || *across->plateau_busbw_gbs < 0.8 * *inside || *across->plateau_busbw_gbs > 1.05 * *inside)
        continue;
      // Several nodes can outrun one, since a ring then leaves NVLink for part of its way.
      if (across->expected_busbw_gbs > 1.02 * *inside) continue;
      findings.push_back({Code::limit_inside_node,
                          Severity::info,
                          text("{} gives {}, and one such node alone only {}. So the limit is inside the node, and a "
                               "faster network would gain little.",
                               describe(across->run), format_gbs(*across->plateau_busbw_gbs), format_gbs(*inside)),
                          "",
                          {across->run.place, alone->second->run.place}});
      break;
    }
  }
}

}  // namespace ringside
