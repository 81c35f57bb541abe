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

/// Whether a size changed by more than any loss of bandwidth could explain that leaves the sizes before it the same.
bool begins_abruptly(const std::vector<SizeComparison>& sizes, std::size_t index) {
  const SizeComparison& size = sizes[index];
  const SizeComparison& before = sizes[index - 1];
  // One unchanged sample may be an outlier of the base.
  if (before.lone_sample && (index < 2 || sizes[index - 2].verdict != Change::same)) return false;
  const double hidden = std::max(time_difference(before), hidden_share * before.base.median_seconds);
  return before.verdict == Change::same && before.total_bytes > 0 &&
         time_difference(size) / size_as_number(size) > abrupt_factor * hidden / size_as_number(before);
}

struct ChangeShape {
  std::string name;
  std::string words;
};

/// The indexes of the neighbouring sizes that have the comparison's verdict; of several such stretches, the one that
/// changed most in all. An unstable size doesn't end a stretch.
std::vector<std::size_t> main_stretch(const Comparison& comparison) {
  std::vector<std::size_t> best;
  double best_weight = -1;
  for (std::size_t i = 0; i < comparison.sizes.size(); ++i) {
    std::vector<std::size_t> stretch;
    double weight = 0;
    for (; i < comparison.sizes.size(); ++i) {
      const SizeComparison& size = comparison.sizes[i];
      if (size.verdict == Change::unstable) continue;
      if (size.verdict != comparison.verdict) break;
      stretch.push_back(i);
      weight += std::abs(log_change(size));
    }
    if (stretch.empty() || weight <= best_weight) continue;
    best = std::move(stretch);
    best_weight = weight;
  }
  return best;
}

/// The index of the size that changed most among those that decided the verdict.
std::size_t most_changed_size(const Comparison& comparison) {
  const auto weight = [&](const SizeComparison& size) {
    return std::pair(size.verdict == comparison.verdict, std::abs(log_change(size)));
  };
  return std::max_element(comparison.sizes.begin(), comparison.sizes.end(),
                          [&](const auto& a, const auto& b) { return weight(a) < weight(b); }) -
         comparison.sizes.begin();
}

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
  // Over a short range of sizes, a cost per byte varies by little more than a fixed one seems to.
  const double span = size_as_number(last) / std::max(size_as_number(first), 1.0);
  const double within = std::clamp(std::sqrt(span), 1.5, constant_within);
  const bool constant = time_difference(last) < within * std::min(typical, time_difference(first));
  // A fixed cost fades as the time grows; where the two grow alike, it is a cost per byte.
  const bool fades = sizes.back().base.median_seconds > constant_within * first.base.median_seconds ||
                     size_as_number(last) > 16 * size_as_number(first);
  if (from_smallest && constant && fades) {
    return {"fixed-latency", text("The change is a fixed latency: about {} {} per call.", format_seconds(typical),
                                  slower ? "more" : "less")};
  }
  if (!to_largest || (!from_smallest && begins_abruptly(sizes, changed.front()))) {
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
  const std::vector<std::size_t> stretch = main_stretch(comparison);
  const ChangeShape shape = shape_of_change(comparison, stretch);
  comparison.shape = shape.name;
  // The greatest change of a long sweep is partly noise, so the size that the shape points to is preferred.
  const std::size_t typical = shape.name == "fixed-latency" ? stretch.front() : stretch.back();
  const auto weight = [&](std::size_t i) { return std::abs(log_change(comparison.sizes[i])); };
  if (shape.name != "step" && 2 * weight(typical) >= weight(comparison.quoted)) comparison.quoted = typical;

  const SizeComparison& quoted = comparison.sizes[comparison.quoted];
  const std::vector<std::uint64_t> changed = sizes_judged(comparison, comparison.verdict);
  comparison.summary = text("{} {}: {} in time{}.", name_of(comparison.verdict), at_sizes(changed),
                            signed_percent(quoted.change_percent),
                            changed.size() > 1 ? " at " + format_bytes(size_as_number(quoted)) : "");
  if (!shape.words.empty()) comparison.summary += " " + shape.words;
  const std::vector<std::uint64_t> faster = sizes_judged(comparison, Change::faster);
  if (comparison.verdict == Change::slower && !faster.empty())
    comparison.summary += text(" It is faster {}.", at_sizes(faster));
}

}  // namespace

void describe_change(Comparison& comparison) {
  const std::vector<SizeComparison>& sizes = comparison.sizes;
  comparison.quoted = most_changed_size(comparison);
  const std::vector<std::uint64_t> unstable = sizes_judged(comparison, Change::unstable);
  if (comparison.verdict == Change::same) {
    comparison.summary = text("the same {}{}.", at_sizes(sizes_judged(comparison, Change::same)),
                              unstable.empty() ? "" : ", and unstable " + at_sizes(unstable));
  } else if (comparison.verdict == Change::unstable) {
    const std::vector<std::uint64_t> faster = sizes_judged(comparison, Change::faster);
    comparison.summary =
        text("unstable {}{}{}.", at_sizes(unstable), faster.empty() ? "" : ", faster " + at_sizes(faster),
             unstable.size() + faster.size() < sizes.size() ? ", and otherwise the same" : "");
    if (std::any_of(sizes.begin(), sizes.end(), tail_grew)) {
      comparison.shape = "tail-noise";
      comparison.summary += " Its slowest samples got much slower.";
    }
  } else {
    describe_stable_change(comparison);
  }
}

std::string signed_percent(double percent) {
  if (std::abs(percent) < 0.05) return "0.0%";
  // Such a time comes from a stall, or from a bandwidth that was printed as 0.00; its digits mean nothing.
  if (percent > 9900) return "over 100x";
  return std::abs(percent) < 100 ? text("{:+.1f}%", percent) : text("{:+.0f}%", percent);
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
