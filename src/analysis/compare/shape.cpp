// How a change depends on the size. Time is about latency + size / bandwidth, so a cost per call adds the same time at
// every size, and a loss of bandwidth adds time in proportion to the size. What fits neither is a step.
#include "analysis/compare/shape.h"

#include <algorithm>
#include <cmath>

#include "analysis/compare/sizes.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr double constant_within = 3;  // the factor by which a fixed cost may seem to vary
constexpr double hidden_share = 0.05;  // of a size's time: a change that noise can hide
constexpr double abrupt_factor = 2;    // by which the added time per byte jumps at a step

double size_as_number(const SizeComparison& size) { return static_cast<double>(size.total_bytes); }
double time_difference(const SizeComparison& size) {
  return std::abs(size.changed.median_seconds - size.base.median_seconds);
}

/// Whether `size` changed by more than any loss of bandwidth could explain that leaves the size before it the same.
bool begins_abruptly(const SizeComparison& before, const SizeComparison& size) {
  const double hidden = std::max(time_difference(before), hidden_share * before.base.median_seconds);
  return before.verdict == Change::same && before.total_bytes > 0 &&
         time_difference(size) / size_as_number(size) > abrupt_factor * hidden / size_as_number(before);
}

struct ChangeShape {
  std::string name;
  std::string words;
};

/// `changed` holds the indexes of the sizes that have the comparison's verdict.
ChangeShape shape_of_change(const Comparison& comparison, const std::vector<std::size_t>& changed) {
  const std::vector<SizeComparison>& sizes = comparison.sizes;
  if (sizes.size() < 2) return {};
  const bool slower = comparison.verdict == Change::slower;
  const SizeComparison& first = sizes[changed.front()];
  const SizeComparison& last = sizes[changed.back()];
  const auto stable = [](const SizeComparison& size) { return size.verdict != Change::unstable; };
  const bool from_smallest = &*std::find_if(sizes.begin(), sizes.end(), stable) == &first;
  const bool to_largest = &*std::find_if(sizes.rbegin(), sizes.rend(), stable) == &last;

  std::vector<double> differences;
  differences.reserve(changed.size());
  for (const std::size_t i : changed) differences.push_back(time_difference(sizes[i]));
  const double typical = median(differences);
  const bool constant = time_difference(last) < constant_within * std::min(typical, time_difference(first));
  // A fixed cost fades as the time grows; where the two grow alike, it is a cost per byte.
  const bool fades = sizes.back().base.median_seconds > constant_within * first.base.median_seconds ||
                     size_as_number(last) > 16 * size_as_number(first);
  if (from_smallest && constant && fades) {
    return {"fixed-latency", text("The change is a fixed latency: about {} {} per call, whatever the size.",
                                  format_seconds(typical), slower ? "more" : "less")};
  }
  if (!to_largest || (!from_smallest && begins_abruptly(sizes[changed.front() - 1], first))) {
    const std::string where = to_largest      ? "at " + format_bytes(size_as_number(first))
                              : from_smallest ? "after " + format_bytes(size_as_number(last))
                                              : text("at {} and back after {}", format_bytes(size_as_number(first)),
                                                     format_bytes(size_as_number(last)));
    return {"step",
            text("The change is a step {}, as when an algorithm or protocol takes over at another size.", where)};
  }
  const bool has_rates = last.base.median_busbw_gbs && last.changed.median_busbw_gbs;
  return {"bandwidth", "The change is in bandwidth" + (has_rates ? text(": busbw goes from {} to {} GB/s.",
                                                                        format_number(*last.base.median_busbw_gbs),
                                                                        format_number(*last.changed.median_busbw_gbs))
                                                                 : ": it grows with the size.")};
}

void describe_stable_change(Comparison& comparison) {
  std::vector<std::size_t> changed;
  for (std::size_t i = 0; i < comparison.sizes.size(); ++i) {
    if (comparison.sizes[i].verdict == comparison.verdict) changed.push_back(i);
  }
  const ChangeShape shape = shape_of_change(comparison, changed);
  const SizeComparison& quoted = comparison.sizes[shape.name == "fixed-latency" ? changed.front() : changed.back()];
  comparison.shape = shape.name;
  comparison.summary = text("{} {}: {:+.1f}% in time{}.", name_of(comparison.verdict),
                            at_sizes(sizes_judged(comparison, comparison.verdict)), quoted.change_percent,
                            changed.size() > 1 ? " at " + format_bytes(size_as_number(quoted)) : "");
  if (!shape.words.empty()) comparison.summary += " " + shape.words;
  const std::vector<std::uint64_t> faster = sizes_judged(comparison, Change::faster);
  if (comparison.verdict == Change::slower && !faster.empty())
    comparison.summary += text(" It is faster {}.", at_sizes(faster));
}

}  // namespace

void describe_change(Comparison& comparison) {
  const std::vector<SizeComparison>& sizes = comparison.sizes;
  if (comparison.verdict == Change::same) {
    comparison.summary = text("the same {}.", at_sizes(sizes_judged(comparison, Change::same)));
  } else if (comparison.verdict == Change::unstable) {
    const std::vector<std::uint64_t> unstable = sizes_judged(comparison, Change::unstable);
    comparison.summary =
        text("unstable {}{}.", at_sizes(unstable), unstable.size() < sizes.size() ? ", and otherwise the same" : "");
    if (std::any_of(sizes.begin(), sizes.end(), tail_grew)) comparison.shape = "tail-noise";
  } else {
    describe_stable_change(comparison);
  }
}

std::string at_sizes(const std::vector<std::uint64_t>& sizes) {
  const std::string first = format_bytes(static_cast<double>(sizes.front()));
  const std::string last = format_bytes(static_cast<double>(sizes.back()));
  if (sizes.size() > 2) return text("at {} sizes from {} to {}", sizes.size(), first, last);
  return "at " + first + (sizes.size() == 2 ? " and " + last : "");
}

std::vector<std::uint64_t> sizes_judged(const Comparison& comparison, Change verdict) {
  std::vector<std::uint64_t> sizes;
  for (const SizeComparison& size : comparison.sizes) {
    if (size.verdict == verdict) sizes.push_back(size.total_bytes);
  }
  return sizes;
}

}  // namespace ringside
