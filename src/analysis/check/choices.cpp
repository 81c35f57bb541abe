// What NCCL chose, or was told to choose: channels, algorithm and protocol.
#include <algorithm>

#include "analysis/check/facts.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

/// The number at the start of a value such as "12" or "6 x 20/20 GB/s".
int leading_count(const Fact* fact) {
  const std::vector<std::string_view> words = fact != nullptr ? split_blanks(fact->value) : split_blanks("");
  return words.empty() ? 0 : static_cast<int>(std::clamp<std::int64_t>(to_integer(words[0]).value_or(0), 0, 1 << 20));
}

/// A program's smaller communicators have fewer channels, so the most count.
const Fact* largest_count(const FactList& facts) {
  const auto found = std::max_element(facts.begin(), facts.end(),
                                      [](const Fact* a, const Fact* b) { return leading_count(a) < leading_count(b); });
  return found == facts.end() ? nullptr : *found;
}

/// Zero where the model's count says nothing about this run.
int channels_expected(const Subject& subject, const Findings& findings) {
  const std::optional<Guess>& guess = subject.expectation.guess;
  if (find_code(findings, Code::below_expected) == nullptr) return 0;
  if (guess && (guess->pcie_only || spans_nodes(subject.run))) return 0;
  if (found_slow_way(findings)) return 0;
  return subject.simulated()->predicted.rows.back().channels;
}

bool is_nvls(const std::string& algorithm) { return algorithm.starts_with("nvls"); }

FactList signs_of_no_nvls(const Run& run) {
  if (const Fact* setting = find_override(run, "NCCL_NVLS_ENABLE", {"0"})) return {setting};
  FactList signs = facts_mentioning(run, Topic::nvls, "not available");
  const Fact* channels = largest_count(facts_about(run.facts, Topic::channels, "nvls"));
  if (channels != nullptr && leading_count(channels) == 0) signs.push_back(channels);
  return signs;
}

std::string choice_in_words(const Row& row) { return row.algorithm + (row.protocol.empty() ? "" : " " + row.protocol); }

void weigh_forced_choice(const Subject& subject, Findings& findings) {
  const Simulated& simulated = *subject.simulated();
  FactList settings = {find_override(subject.run, "NCCL_ALGO"), find_override(subject.run, "NCCL_PROTO")};
  std::erase(settings, nullptr);
  const Row& forced = simulated.predicted.rows.back();
  if (settings.empty() || !simulated.unforced || simulated.unforced->seconds > 0.9 * forced.seconds) return;
  // A ring is the usual way to measure the network.
  const bool on_purpose = spans_nodes(subject.run) && forced.algorithm == "ring" && forced.protocol != "LL";
  Severity severity = on_purpose && !found_slow(findings) ? Severity::info : Severity::warning;
  // The prediction allows for the setting, and so would pass any speed that it causes.
  const bool crippling = 2 * subject.plateau_gbs.value_or(0) < simulated.unforced->busbw_gbs;
  const bool may_fail = !subject.expectation.guess && !subject.options.threshold_of_plan;
  if (crippling && may_fail && !on_purpose && subject.options.algorithm.empty()) severity = Severity::error;
  findings.push_back(
      {Code::slower_algorithm, severity,
       text("{}: the environment forces {}, which should give {}. NCCL's own choice, {}, should give {}.",
            describe(subject.run), choice_in_words(forced), format_gbs(forced.busbw_gbs.value_or(0)),
            choice_in_words(*simulated.unforced), format_gbs(simulated.unforced->busbw_gbs.value_or(0))),
       "Unless it is meant, remove NCCL_ALGO and NCCL_PROTO.", places_of(settings)});
}

}  // namespace

void find_fewer_channels(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  const Fact* in_use = largest_count(facts_about(run.facts, Topic::channels, "coll"));
  if (in_use == nullptr) in_use = largest_count(facts_about(run.facts, Topic::channels, "rings"));
  const Fact* cap = nullptr;
  for (const char* variable : {"NCCL_MAX_NRINGS", "NCCL_MAX_CTAS", "NCCL_MAX_NCHANNELS"}) {
    if (const Fact* setting = find_override(run, variable); leading_count(setting) > 0) cap = setting;
  }
  const int channels = leading_count(in_use != nullptr ? in_use : cap);
  if (channels == 0 || subject.at_full_speed()) return;
  if (channels < leading_count(cap)) cap = nullptr;

  // NCCL runs two channels on each ring that its search finds.
  const Fact* rings = largest_count(facts_about(run.facts, Topic::graph, "ring"));
  const int due = channels <= leading_count(rings) && channels < 16 ? 2 * leading_count(rings)
                                                                    : channels_expected(subject, findings);
  const bool few = 2 * channels <= due;
  if (!few && (cap == nullptr || (channels > 4 && !found_slow(findings)))) return;

  const Fact* topology = find_override(run, "NCCL_TOPO_FILE");
  if (topology == nullptr) topology = find_override(run, "NCCL_GRAPH_FILE");
  std::string message =
      text("NCCL uses {}{}.", counted(channels, "channel"), few ? text(" where about {} are due", due) : "");
  std::string next_step =
      "Look for NCCL_MAX_NCHANNELS in the environment, /etc/nccl.conf and ~/.nccl.conf, and for "
      "links that are down with nvidia-smi nvlink -s.";
  if (const Fact* cause = cap != nullptr ? cap : topology) {
    message += text(" {}={} {}.", cause->subject, cause->value,
                    cause == cap ? "limits them" : "may describe less than the node has");
    next_step = text("Rerun without {}.", cause->subject);
  }
  FactList evidence = {in_use, cap, topology, rings};
  std::erase(evidence, nullptr);
  findings.push_back({Code::fewer_channels, Severity::warning, message, next_step, places_of(evidence)});
}

void find_nvls_off(const Subject& subject, Findings& findings) {
  const Run& run = subject.run;
  const Simulated* simulated = subject.simulated();
  // Up to four GPUs NVLS gains nothing, and beyond two nodes the network sets the rate.
  if (simulated == nullptr || !is_nvls(simulated->predicted.rows.back().algorithm) || subject.at_full_speed()) return;
  if (simulated->shape.ranks_per_node <= 4 || (simulated->shape.nodes > 2 && ports_of(*simulated).count > 0)) return;
  const std::string advice =
      "Rerun with NCCL_NVLS_ENABLE=1 and then 0. If that changes nothing, check the fabric "
      "manager, and that NCCL is 2.17 or later.";
  const std::string loss = "Without the NVSwitch adding for it, allreduce reaches about three quarters of its speed.";
  if (const FactList signs = signs_of_no_nvls(run); !signs.empty()) {
    const bool set = signs.front()->topic == Topic::environment;
    findings.push_back({Code::nvls_off, Severity::warning,
                        text("NVLS is off{}. {}", set ? " by NCCL_NVLS_ENABLE=0" : on_hosts(signs), loss),
                        set ? "Remove NCCL_NVLS_ENABLE=0." : advice, places_of(signs)});
    return;
  }
  const bool log_is_silent = subject.curve.back().algorithm.empty() && facts_about(run.facts, Topic::nvls).empty() &&
                             facts_about(run.facts, Topic::channels).empty();
  if (!log_is_silent || simulated->shape.nodes > 1 || !(subject.share() > 0.7 && subject.share() < 0.82)) return;
  findings.push_back({Code::nvls_off,
                      Severity::warning,
                      "NVLS is probably off: this is the speed of a ring. " + loss,
                      advice,
                      {subject.plateau_place()}});
}

void find_slower_algorithm(const Subject& subject, Findings& findings) {
  if (subject.simulated() == nullptr || !subject.simulated()->gpus) return;
  weigh_forced_choice(subject, findings);
  const Row& used = subject.curve.back();
  const Row& usual = subject.simulated()->predicted.rows.back();
  if (used.algorithm.empty() || subject.share().value_or(1) >= 0.87) return;
  if (found_slow_way(findings) || find_code(findings, Code::nvls_off) != nullptr) return;
  // LL halves the bandwidth, while LL128 and Simple are close.
  if (equal_ignoring_case(used.algorithm, usual.algorithm) && (used.protocol != "LL" || usual.protocol == "LL")) return;
  findings.push_back(
      {Code::slower_algorithm,
       Severity::warning,
       text("{} uses {} at {} and gives {}. With {} it should give {}.", describe(subject.run), choice_in_words(used),
            format_bytes(static_cast<double>(used.total_bytes)), format_gbs(used.busbw_gbs.value_or(0)),
            choice_in_words(usual), format_gbs(usual.busbw_gbs.value_or(0))),
       text("Look for NCCL_ALGO, NCCL_PROTO or a tuner plugin, which the log need not mention. Then force {}.",
            usual.algorithm),
       {subject.plateau_place()}});
}

void list_overrides(const Subject& subject, Findings& findings) {
  const FactList settings = facts_about(subject.run.facts, Topic::environment);
  if (settings.empty() || (subject.run.status == RunStatus::ok && !found_slow(findings))) return;
  std::vector<std::string> words;
  for (const Fact* setting : settings) {
    std::string typed = setting->subject + "=" + setting->value;
    if (std::find(words.begin(), words.end(), typed) == words.end()) words.push_back(std::move(typed));
  }
  findings.push_back({Code::overrides, Severity::info, text("The environment sets {}.", listed(words, 12)),
                      "Remove those that this site doesn't need, one at a time.", places_of(settings)});
}

}  // namespace ringside
