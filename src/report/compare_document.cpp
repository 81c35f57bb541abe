#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "report/compare.h"
#include "report/host_states.h"
#include "report/summary.h"

namespace ringside {
namespace {

constexpr std::size_t most_compared_rows = 40;
constexpr std::size_t most_detailed_comparisons = 16;
constexpr std::size_t most_open_comparisons = 2;

std::string compared_bytes(const SizeComparison& size) { return format_bytes(static_cast<double>(size.total_bytes)); }

const SizeComparison& telling_size(const Comparison& comparison) { return comparison.sizes[comparison.quoted]; }

bool has_repeats(const SizeComparison& size) { return size.base.samples + size.changed.samples > 2; }

Table compared_sizes_table(const Comparison& comparison) {
  const auto any = [&](auto test) { return std::any_of(comparison.sizes.begin(), comparison.sizes.end(), test); };
  const bool repeats = has_repeats(comparison.sizes.back());
  const bool rates = !repeats && any([](const SizeComparison& size) { return size.base.median_busbw_gbs.has_value(); });
  const auto rate = [](const Statistics& side) {
    return side.median_busbw_gbs ? format_number(*side.median_busbw_gbs) : "";
  };
  const auto cv = [](const Statistics& side) { return side.cv_percent ? text("{:.1f}%", *side.cv_percent) : "-"; };

  Table table;
  const std::size_t stride = (comparison.sizes.size() + most_compared_rows - 1) / most_compared_rows;
  for (std::size_t i = 0; i < comparison.sizes.size(); ++i) {
    if (i % stride != 0 && i != comparison.quoted && i + 1 != comparison.sizes.size()) continue;
    const SizeComparison& size = comparison.sizes[i];
    std::vector<std::string>& row = table.rows.emplace_back();
    const auto add = [&](const char* title, std::string cell, bool numeric = true) {
      if (table.rows.size() == 1) table.columns.push_back({title, numeric});
      row.push_back(std::move(cell));
    };
    add("size", compared_bytes(size));
    add("verdict", std::string(name_of(size.verdict)), false);
    add("change", signed_percent(size.change_percent));
    if (repeats) {
      add("95% interval",
          size.interval ? text("{} to {}", signed_percent(size.interval->low), signed_percent(size.interval->high))
                        : "");
    }
    add("base", format_seconds(size.base.median_seconds));
    add("new", format_seconds(size.changed.median_seconds));
    if (repeats) {
      add("base P95", format_seconds(size.base.p95_seconds));
      add("new P95", format_seconds(size.changed.p95_seconds));
      add("base CV", cv(size.base));
      add("new CV", cv(size.changed));
    }
    if (rates) {
      add("base busbw GB/s", rate(size.base));
      add("new busbw GB/s", rate(size.changed));
    }
  }
  return table;
}

std::string samples_in_words(const Statistics& side) {
  if (side.samples == 1) return "1 sample";
  return text("{} samples from {} {}", side.samples, side.processes, side.processes == 1 ? "process" : "processes");
}

LineChart before_and_after(const Comparison& comparison) {
  LineChart chart{has_repeats(comparison.sizes.back())
                      ? "Before and after: the median time, with bars from the fastest sample to P95"
                      : "Before and after: the time",
                  {"size", Axis::Unit::bytes, true},
                  {"time", Axis::Unit::seconds, true},
                  {{comparison.reference.empty() ? "base" : comparison.reference},
                   {comparison.variant.empty() ? "new" : comparison.variant}}};
  for (const SizeComparison& size : comparison.sizes) {
    const auto point = [&](const Statistics& side) -> LineChart::Point {
      return {static_cast<double>(size.total_bytes), side.median_seconds, "", side.min_seconds, side.p95_seconds};
    };
    chart.series[0].points.push_back(point(size.base));
    chart.series[1].points.push_back(point(size.changed));
    if (comparison.verdict != Change::same && &size == &telling_size(comparison))
      chart.series[1].points.back().mark = text("{} {}", name_of(size.verdict), signed_percent(size.change_percent));
  }
  return chart;
}

/// A logarithmic axis of times hides a change of ten percent; this one shows it.
LineChart change_by_size(const Comparison& comparison) {
  LineChart chart{"The new time as a multiple of the base's, with its 95% interval where there are repeats",
                  {"size", Axis::Unit::bytes, true},
                  {"new time / base time"},
                  {{"base"}, {"new"}}};
  for (const SizeComparison& size : comparison.sizes) {
    const auto x = static_cast<double>(size.total_bytes);
    const Interval interval = size.interval.value_or(Interval{});
    chart.series[1].points.push_back(
        {x, 1 + size.change_percent / 100, "", 1 + interval.low / 100, 1 + interval.high / 100});
    chart.series[0].points.push_back({x, 1});
  }
  return chart;
}

Table comparisons_overview(const std::vector<Comparison>& comparisons) {
  std::set<std::string> scales;
  std::set<std::string> variants;
  for (const Comparison& one : comparisons) {
    scales.insert(describe(one.subject));
    variants.insert(one.variant);
  }
  const bool names_suffice = scales.size() == 1 && variants.size() == comparisons.size();
  Table table{{{"comparison"}, {"verdict"}, {"change", true}, {"at", true}, {"shape"}, {"what changed"}}};
  for (const Comparison& one : comparisons) {
    const SizeComparison& size = telling_size(one);
    const bool quoted = quoted_change_of(one).has_value();
    table.rows.push_back({names_suffice ? one.variant + " against " + one.reference : describe(one),
                          text("{}{}", name_of(one.verdict), one.invalid ? " (invalid)" : ""),
                          quoted ? signed_percent(size.change_percent) : "", quoted ? compared_bytes(size) : "",
                          one.shape, join(names_of(one.codes), ", ")});
  }
  return table;
}

void add_comparison_details(const Comparison& comparison, std::vector<Block>& blocks) {
  const SizeComparison& size = comparison.sizes.back();
  if (size.total_bytes > 0) {  // a logarithmic axis has no place for zero
    blocks.emplace_back(before_and_after(comparison));
    if (comparison.sizes.size() > 1) blocks.emplace_back(change_by_size(comparison));
  }
  const Table table = compared_sizes_table(comparison);
  blocks.emplace_back(table);
  std::vector<std::string> notes;
  if (has_repeats(size)) {
    notes.push_back(
        text("Medians of {} (base) and {} (new).", samples_in_words(size.base), samples_in_words(size.changed)));
    if (size.base.processes + size.changed.processes == 2)
      notes.emplace_back("A second process on each side would show how much runs differ.");
  }
  if (table.rows.size() < comparison.sizes.size())
    notes.push_back(
        text("{} of {} sizes are shown; --format csv has all.", table.rows.size(), comparison.sizes.size()));
  if (!notes.empty()) blocks.emplace_back(Paragraph{join(notes, " ")});
}

Table unmatched_table(const std::vector<Unmatched>& unmatched) {
  Table table{{{"side"}, {"run"}, {"why"}, {"at"}}};
  for (const Unmatched& one : unmatched) {
    table.rows.push_back({one.in_base ? "base" : "new",
                          (one.variant.empty() ? "" : one.variant + ": ") + describe(Comparison{.subject = one.run}),
                          one.reason, to_string(one.run.place)});
  }
  return table;
}

void add_only_comparison(const Comparison& only, std::vector<std::string>& sentences) {
  const SizeComparison& size = telling_size(only);
  const bool moved = only.verdict == Change::slower || only.verdict == Change::faster;
  // A bandwidth test prints anything under 0.01 MB/s as 0.00, which gives only a bound on the time.
  const bool bound = only.subject.collective && is_bandwidth_test(*only.subject.collective) &&
                     size.changed.median_busbw_gbs.value_or(1) < 0.9e-5;
  sentences.push_back(moved
                          ? text("{} takes {}{} instead of {} at {} ({}).", describe(only), bound ? "at least " : "",
                                 format_seconds(size.changed.median_seconds), format_seconds(size.base.median_seconds),
                                 compared_bytes(size), signed_percent(size.change_percent))
                          : text("{} is {}", describe(only), only.summary));
  const SizeComparison& last = only.sizes.back();
  if (only.verdict == Change::slower && last.verdict == Change::faster)
    sentences.push_back(text("At {} it is faster ({}).", compared_bytes(last), signed_percent(last.change_percent)));
  if (!only.codes.empty()) sentences.push_back(text("What changed: {}.", join(names_of(only.codes), ", ")));
}

/// The noisy sizes of comparisons that are good all the same.
void add_side_matters(const Comparisons& result, std::vector<std::string>& sentences) {
  if (result.comparisons.size() == 1 && result.comparisons.front().verdict == Change::same) return;  // its summary says
  std::vector<std::string> noisy;
  for (const Comparison& one : result.comparisons) {
    for (const SizeComparison& size : one.sizes) {
      if (one.verdict > Change::faster || size.verdict != Change::unstable) continue;
      if (std::count(noisy.begin(), noisy.end(), compared_bytes(size)) == 0) noisy.push_back(compared_bytes(size));
    }
  }
  if (!noisy.empty()) sentences.push_back(text("Times are unstable at {}.", some_of(noisy, ", ", 4)));
}

std::string compare_headline(const Comparisons& result) {
  std::string line = text("{}: ", verdict_name(result));
  line[0] = static_cast<char>(std::toupper(line[0]));
  std::vector<std::string> sentences;
  const bool only_invalid = verdict_name(result) == "invalid";
  if (only_invalid) sentences.emplace_back("a run failed, ended early or gave wrong data.");
  if (result.comparisons.size() == 1) {
    add_only_comparison(result.comparisons.front(), sentences);
  } else if (!result.comparisons.empty()) {
    sentences.push_back(text("{} comparisons: {}.", result.comparisons.size(), verdict_counts(result.comparisons)));
  } else if (!only_invalid) {
    sentences.emplace_back("there are no timings to compare.");
  }
  const Blamed blamed = blamed_by(result.findings, verdict_of(result));
  if (!blamed.hosts.empty()) sentences.push_back(text("To blame: {}.", some_of(blamed.hosts)));
  add_side_matters(result, sentences);
  if (find_code(result.findings, Code::maybe_slower) != nullptr)
    sentences.emplace_back("A size without a verdict may be much slower.");
  if (result.invalid && !only_invalid) sentences.emplace_back("A run failed, ended early or gave wrong data.");
  const auto is_unsound = [](const Finding& one) {
    return role_of(one.code) == Role::failure && one.severity == Severity::warning;
  };
  if (!result.comparisons.empty() && std::any_of(result.findings.begin(), result.findings.end(), is_unsound))
    sentences.emplace_back("A log is not whole.");
  if (!result.unmatched.empty())
    sentences.push_back(text("{} had no partner.", counted(std::ssize(result.unmatched), "run")));
  return line + join(sentences, " ");
}

ClusterMap map_of_comparisons(const Comparisons& result) {
  std::vector<HostsResult> results;
  results.reserve(result.comparisons.size());
  for (const Comparison& one : result.comparisons)
    results.push_back({one.subject.hosts, verdict_of(Comparisons{.verdict = one.verdict, .invalid = one.invalid})});
  return map_of_results(results, result.findings, verdict_of(result));
}

}  // namespace

std::optional<double> quoted_change_of(const Comparison& comparison) {
  if (comparison.verdict == Change::unstable || comparison.verdict == Change::unjudged) return std::nullopt;
  return telling_size(comparison).change_percent;
}

std::string verdict_counts(const std::vector<Comparison>& comparisons) {
  std::vector<std::string> counts;
  for (const Change verdict : {Change::slower, Change::unstable, Change::unjudged, Change::faster, Change::same}) {
    const auto count = std::count_if(comparisons.begin(), comparisons.end(),
                                     [&](const Comparison& one) { return one.verdict == verdict; });
    if (count > 0) counts.push_back(text("{} {}", count, name_of(verdict)));
  }
  return join(counts, ", ");
}

std::vector<Block> comparison_blocks(const std::vector<Comparison>& comparisons) {
  std::vector<Block> blocks;
  if (comparisons.size() > 1) blocks.emplace_back(comparisons_overview(comparisons));
  std::size_t open = 0;
  for (const Comparison& comparison : comparisons) {
    // Of many nodes, the overview says enough about those that stayed the same.
    if (comparisons.size() > most_detailed_comparisons && comparison.verdict == Change::same) continue;
    Fold details{describe(comparison)};
    add_comparison_details(comparison, details.blocks);
    if (comparisons.size() == 1 || (comparison.verdict != Change::same && ++open <= most_open_comparisons)) {
      blocks.emplace_back(Heading{details.title});
      blocks.insert(blocks.end(), details.blocks.begin(), details.blocks.end());
    } else {
      blocks.emplace_back(std::move(details));
    }
  }
  return blocks;
}

Summary compare_summary(const Comparisons& result) {
  Summary summary = summary_of(verdict_of(result), result.findings);
  Summary base;
  add_setup(base, result.base);
  add_setup(summary, result.changed);
  // What the two sides share is said once.
  for (const Summary::Fact& before : base.facts) {
    const auto now = std::find_if(summary.facts.begin(), summary.facts.end(),
                                  [&](const Summary::Fact& fact) { return fact.name == before.name; });
    if (now != summary.facts.end() && now->value == before.value) continue;
    if (now != summary.facts.end()) now->name += ", new";
    summary.facts.insert(now, {before.name + ", base", before.value});
  }
  return summary;
}

Document compare_document(const Comparisons& result) {
  Document document{"Comparison", compare_headline(result), comparison_blocks(result.comparisons),
                    compare_summary(result)};
  const std::ptrdiff_t after_overview = result.comparisons.size() > 1 ? 1 : 0;
  document.blocks.insert(document.blocks.begin() + after_overview, result.findings.begin(), result.findings.end());
  if (result.comparisons.size() == 1) {
    std::stable_partition(document.blocks.begin(), document.blocks.end(),
                          [](const Block& block) { return std::holds_alternative<LineChart>(block); });
  }
  if (ClusterMap map = map_of_comparisons(result); map.hosts.size() > 2)
    document.blocks.emplace(document.blocks.begin(), std::move(map));
  if (!result.unmatched.empty()) {
    document.blocks.emplace_back(Heading{"Runs without a partner"});
    document.blocks.emplace_back(unmatched_table(result.unmatched));
  }
  return document;
}

}  // namespace ringside
