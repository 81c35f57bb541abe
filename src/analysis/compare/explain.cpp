#include "analysis/compare/explain.h"

#include <algorithm>

#include "analysis/compare/caveats.h"
#include "analysis/compare/hosts.h"
#include "analysis/compare/layers.h"
#include "analysis/compare/shape.h"
#include "analysis/compare/sizes.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

/// The slowest row of this size on each side, the new one first.
std::vector<Place> rows_of_size(const RunPair& pair, std::uint64_t total_bytes) {
  std::vector<Place> places;
  for (const PairSide* side : {&pair.changed, &pair.base}) {
    Place& place = places.emplace_back();
    double slowest = 0;
    for (const Run* run : side->timed) {
      for (const Row& row : run->rows) {
        if (row.total_bytes != total_bytes || row.seconds <= slowest) continue;
        slowest = row.seconds;
        place = {run->place.file, row.line};
      }
    }
  }
  return places;
}

std::string advice_for_shape(const std::string& shape) {
  if (shape == "fixed-latency")
    return "Look at what every call pays: CPU binding and frequency, GDRCopy, the protocol, more hops between nodes.";
  if (shape == "step") return "Compare the algorithm and protocol on both sides of the step, and force the base's.";
  return "Look at what carries the data: transports, channels, the number of NICs and their link rates.";
}

void add_slowdown(const RunPair& pair, const Comparison& comparison, bool layer_found, std::vector<Finding>& found) {
  found.push_back({Code::slower, Severity::error, "The new side is " + comparison.summary,
                   layer_found ? "" : advice_for_shape(comparison.shape),
                   rows_of_size(pair, comparison.sizes[comparison.quoted].total_bytes), comparison.subject.hosts});
}

void add_lack_of_evidence(const RunPair& pair, std::vector<Finding>& found) {
  const bool base = has_debug_lines(pair.base.run);
  const bool changed = has_debug_lines(pair.changed.run);
  const bool nccl = base || changed || pair.changed.run.tool.find("ccl") != std::string::npos;
  if (!nccl || (base && changed)) return;
  found.push_back({Code::no_debug_evidence, Severity::info,
                   text("{} debug lines at this scale, so transports, channels and algorithms could not be compared.",
                        base ? "The new side has no" : (changed ? "The base has no" : "Neither side has")),
                   "Run each side once more with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,ENV,NET,GRAPH,TUNING, and pass "
                   "those logs with --base-evidence and --new-evidence."});
}

/// A size can be unstable, and yet so much slower that its noise is no explanation.
void add_likely_slowdown(const RunPair& pair, const Comparison& comparison, std::vector<Finding>& found) {
  double least_ratio = 0;
  const SizeComparison* worst = nullptr;
  for (const SizeComparison& size : comparison.sizes) {
    const double ratio = size.changed.min_seconds / size.base.max_seconds;
    if (!seems_slower(size) || ratio < least_ratio) continue;
    least_ratio = ratio;
    worst = &size;
  }
  if (worst == nullptr || comparison.verdict == Change::slower) return;
  found.push_back({Code::maybe_slower, Severity::warning,
                   text("At {} the new side takes at least {:.1f} times as long as the base, but so few samples "
                        "can't confirm that.",
                        format_bytes(static_cast<double>(worst->total_bytes)), least_ratio),
                   "Run both sides again, and pass all the logs.", rows_of_size(pair, worst->total_bytes)});
}

void add_noise(const RunPair& pair, const Comparison& comparison, std::vector<Finding>& found) {
  const SizeComparison* worst = nullptr;
  const auto growth = [](const SizeComparison& size) { return size.changed.p95_seconds / size.base.p95_seconds; };
  for (const SizeComparison& size : comparison.sizes) {
    if (tail_grew(size) && (worst == nullptr || growth(size) > growth(*worst))) worst = &size;
  }
  if (worst != nullptr) {
    found.push_back(
        {Code::tail_noise, Severity::warning,
         text("Some samples are much slower than the rest: at {}, P95 went from {} to {} while the median moved {}.",
              format_bytes(static_cast<double>(worst->total_bytes)), format_seconds(worst->base.p95_seconds),
              format_seconds(worst->changed.p95_seconds), signed_percent(worst->change_percent)),
         "Look for another process on the ranks' cores, a CPU quota, or other traffic on the network.",
         rows_of_size(pair, worst->total_bytes)});
  } else if (comparison.verdict != Change::slower && !sizes_judged(comparison, Change::unstable).empty()) {
    found.push_back({Code::unstable, comparison.verdict == Change::unstable ? Severity::warning : Severity::info,
                     text("The times {} vary too much to be called slower, faster or the same.",
                          at_sizes(sizes_judged(comparison, Change::unstable))),
                     "Rerun with more iterations and more processes, with the ranks bound to idle cores.",
                     rows_of_size(pair, sizes_judged(comparison, Change::unstable).back())});
  }
}

}  // namespace

ExplainedPair explain_pair(const RunPair& pair, const CompareOptions& options) {
  Comparison comparison{.sizes = compare_sizes(pair, options)};
  comparison.verdict = verdict_of_sizes(comparison.sizes, options);
  describe_change(comparison);
  if (const auto missing = missing_sizes(pair); !missing.empty() && comparison.verdict < Change::unjudged) {
    comparison.verdict = Change::unjudged;
    comparison.summary = text("not measured {}, and {}", at_sizes(missing), comparison.summary);
  }
  comparison.subject = pair.changed.run;
  comparison.subject.rows = {};
  comparison.subject.facts = {};
  std::erase_if(comparison.subject.labels,
                [&](const auto& label) { return label_values(pair.base.run, {label.first}).front() != label.second; });
  comparison.subject.hosts = hosts_of_run(*pair.changed.timed.front());
  if (pair.host_sets > 1 && !pair.changed.run.hosts.empty())
    comparison.subject.labels["hosts"] = some_of(comparison.subject.hosts, " ", 4);

  std::vector<Finding> found;
  const auto has_severity = [](const std::vector<Finding>& findings, Severity severity) {
    return std::any_of(findings.begin(), findings.end(), [&](const Finding& one) { return one.severity == severity; });
  };
  comparison.invalid = has_invalid_run(pair);

  std::vector<Finding> layers = changed_layers(pair);
  const bool slower = comparison.verdict == Change::slower;
  if (slower) add_slowdown(pair, comparison, has_severity(layers, Severity::warning), found);
  add_likely_slowdown(pair, comparison, found);
  add_noise(pair, comparison, found);
  for (Finding& layer : layers) {
    // A change that cost no time calls for no action.
    if (!slower) layer = {layer.code, Severity::info, layer.message, "", layer.evidence};
    if (std::count(comparison.codes.begin(), comparison.codes.end(), layer.code) == 0)
      comparison.codes.push_back(layer.code);
    found.push_back(std::move(layer));
  }
  if (slower) add_lack_of_evidence(pair, found);
  for (Finding& caveat : caveats_of(pair, comparison)) found.push_back(std::move(caveat));
  return {std::move(comparison), std::move(found)};
}

Findings explain_untimed(const RunPair& pair) {
  Findings found = changed_layers(pair);
  const std::string layers = found.empty() ? "They show no difference" : "They differ as the other findings say";
  found.push_back({Code::no_timings,
                   Severity::warning,
                   text("A side has no timings, so only the debug lines were compared. {}.", layers),
                   "Run a benchmark on both sides, and pass these logs with --base-evidence and --new-evidence.",
                   {pair.changed.run.place, pair.base.run.place}});
  return found;
}

}  // namespace ringside
