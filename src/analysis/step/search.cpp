// The search lists every possible layout, and gives each the least recomputation with which it fits. A closed formula
// over the same costs screens those, and the executor times the most promising.

#include "analysis/step/search.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "analysis/step/stage_times.h"
#include "core/cancel.h"
#include "core/error.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

// The bounds of what is searched. A user may choose more.
constexpr int max_searched_tp = 16;  // or an NVLink domain
constexpr int max_searched_vp = 16;
constexpr int max_searched_micro_batch = 32;
constexpr int min_searched_context_tokens = 1024;

constexpr std::size_t listed_layouts = 8;
constexpr std::size_t simulated_variants = 3;  // of each set of degrees

std::vector<int> divisors_or(std::optional<int> chosen, int number, int most) {
  if (chosen) return {*chosen};
  std::vector<int> divisors{1};
  for (int divisor = 2; divisor <= std::min(number, most); ++divisor) {
    if (number % divisor == 0) divisors.push_back(divisor);
  }
  return divisors;
}

/// Replaces each layout by one for each value that `values` gives for a member.
void branch(std::vector<Layout>& layouts, int Layout::* member,
            const std::function<std::vector<int>(const Layout&)>& values) {
  std::vector<Layout> branched;
  for (const Layout& layout : layouts) {
    for (const int value : values(layout)) branched.emplace_back(layout).*member = value;
  }
  layouts = std::move(branched);
}

std::vector<int> searched_chunks(const Training& training, const LayoutChoices& choices, const Layout& layout) {
  const auto listed = static_cast<int>(training.software.stage_layers.size());
  if (choices.vp || listed > 0) return {choices.vp.value_or(std::max(1, listed / layout.pp))};
  std::vector<int> chunks{1};
  const int most = layout.pp == 1 ? 1 : std::min(max_searched_vp, (training.model.layers + 2) / layout.pp);
  // Frameworks interleave whole rounds of microbatches, through chunks that are equal but for a few at the ends.
  constexpr int max_smaller_chunks = 3;
  for (int vp = 2; vp <= most && microbatches(training, layout) % layout.pp == 0; ++vp) {
    const int all = layout.pp * vp;
    if ((all - training.model.layers % all) % all <= max_smaller_chunks) chunks.push_back(vp);
  }
  return chunks;
}

std::vector<int> searched_shard_groups(const LayoutChoices& choices, const Layout& layout, int domain) {
  const int all = layout.dp * layout.cp;
  const int local = domain / layout.tp;
  const bool hybrid = layout.shards_each_microbatch() && local > 1 && local < all && all % local == 0;
  return choices.shard_group ? std::vector{*choices.shard_group} : hybrid ? std::vector{all, local} : std::vector{all};
}

std::vector<Layout> possible_layouts(const Training& training, const LayoutChoices& choices, int domain) {
  const Transformer& model = training.model;
  const int gpus = training.gpus;
  std::vector<Layout> layouts(1);
  branch(layouts, &Layout::tp,
         [&](const Layout&) { return divisors_or(choices.tp, gpus, std::max(max_searched_tp, domain)); });
  branch(layouts, &Layout::cp, [&](const Layout& one) {
    return divisors_or(choices.cp, gpus / one.tp, training.sequence / min_searched_context_tokens);
  });
  branch(layouts, &Layout::pp,
         [&](const Layout& one) { return divisors_or(choices.pp, gpus / one.tp / one.cp, model.layers); });
  branch(layouts, &Layout::dp, [&](const Layout& one) {
    return std::vector{choices.dp.value_or(std::max(1, gpus / one.tp / one.cp / one.pp))};
  });
  branch(layouts, &Layout::ep, [&](const Layout&) { return divisors_or(choices.ep, model.experts, gpus); });
  branch(layouts, &Layout::micro_batch, [&](const Layout& one) {
    return divisors_or(choices.micro_batch, training.global_batch / one.dp, max_searched_micro_batch);
  });
  branch(layouts, &Layout::vp, [&](const Layout& one) { return searched_chunks(training, choices, one); });
  for (Layout& layout : layouts) layout.shard_group = choices.shard_group.value_or(1);

  const Layout first = layouts.front();
  const auto is_impossible = [&](const Layout& one) { return !why_impossible(training, one).empty(); };
  const std::size_t tried = layouts.size();
  std::erase_if(layouts, is_impossible);
  if (layouts.empty()) {
    const std::string why = why_impossible(training, first);
    throw InputError(tried == 1 ? "this layout is impossible: " + why
                                : text("no layout is possible. With {}: {}", degrees_in_words(first), why));
  }
  // With a pipeline, ZeRO-3 is only ZeRO-1 with more memory.
  branch(layouts, &Layout::zero, [&](const Layout& one) {
    return choices.zero                         ? std::vector{*choices.zero}
           : one.pp == 1 && one.dp * one.cp > 1 ? std::vector{1, 3}
                                                : std::vector{1};
  });
  branch(layouts, &Layout::shard_group, [&](const Layout& one) { return searched_shard_groups(choices, one, domain); });
  return layouts;
}

/// Gives the layout the least recomputation with which it fits, or else the most, and returns its memory.
double choose_recomputation(const Training& training, const LayoutChoices& choices, Layout& layout) {
  const bool keeps_scores = training.software.attention == AttentionKernel::unfused;
  double bytes = 0;
  for (const Recompute recompute : {Recompute::none, Recompute::attention, Recompute::ops, Recompute::full}) {
    if (recompute == Recompute::attention && !keeps_scores) continue;
    layout.recompute = choices.recompute.value_or(recompute);
    bytes = peak_memory(training, layout, blocks_of(training, layout)).bytes();
    if (choices.recompute || bytes <= training.gpu.memory_bytes) break;
  }
  return bytes;
}

/// A step's time by formula: the slowest stage sets the pace, and the others fill and drain the pipeline.
double screened_seconds(const PlacedLayout& placed) {
  const Layout& layout = placed.layout;
  const bool overlaps = placed.training.software.overlap;
  const double interference = placed.training.constants.interference;
  const auto together = [&](double computing, double calls) {
    return overlaps ? std::max(computing, calls) + interference * std::min(computing, calls) : computing + calls;
  };
  const StageTimes times = placed.times_of(0, true);
  const double send = layout.pp > 1 ? placed.send(0, 1, true).seconds() : 0;
  const int count = microbatches(placed.training, layout);
  double slowest = 0;
  double sum = 0;
  double once = 0;
  for (int stage = 0; stage < layout.pp; ++stage) {
    const std::array<int, block_kinds> counts = blocks_in_stage(placed.blocks, layout, stage);
    double forward = 0;
    double backward = 0;
    double gather = 0;
    double reduce = 0;
    double shards = 0;
    for (std::size_t kind = 0; kind < block_kinds; ++kind) {
      const TimedBlock& block = times.blocks[kind];
      forward += counts[kind] * block.forward.seconds();
      backward += counts[kind] * block.backward.seconds();
      gather += counts[kind] * block.gather.seconds();
      reduce += counts[kind] * block.reduce.seconds();
      shards += counts[kind] * block.reduce_shards.seconds();
    }
    const double again = layout.shards_each_microbatch() && layout.zero == 3 ? gather : 0;
    const double usual = layout.shards_each_microbatch()
                             ? together(forward, gather) + together(backward, again + reduce)
                             : forward + backward;
    // Interleaving spreads the first forward and the last backward over a round of microbatches.
    const double spread = layout.vp > 1 ? std::min(count, layout.pp) * (1 - 1.0 / layout.vp) : 1;
    if (stage == 0)
      once = together(spread * forward, gather) + together(spread * backward, again + reduce + shards) - spread * usual;
    slowest = std::max(slowest, usual + (overlaps && layout.vp > 1 ? 0 : 2 * layout.vp * send));
    sum += usual / layout.vp + 2 * send;
  }
  // With fewer microbatches than stages, the first one's way through all chunks is the longest.
  return std::max(count * slowest + sum - slowest / layout.vp, sum * layout.vp) + once + placed.optimiser_seconds_of(0);
}

auto degrees_of(const Layout& layout) { return std::tuple(layout.tp, layout.pp, layout.cp, layout.ep); }

/// The first `variants` of each of the first `sets` sets of degrees.
template <typename Entry>
void keep_first(std::vector<Entry>& entries, std::size_t sets, std::size_t variants) {
  std::map<decltype(degrees_of({})), std::size_t> kept;
  std::vector<Entry> first;
  for (Entry& entry : entries) {
    if (kept.size() == sets && !kept.contains(degrees_of(entry.layout))) continue;
    if (++kept[degrees_of(entry.layout)] <= variants) first.push_back(std::move(entry));
  }
  entries = std::move(first);
}

}  // namespace

LayoutSearch search_layouts(const Training& training, const LayoutChoices& choices, StepNetwork& network,
                            const OnProgress& on_progress) {
  struct Candidate {
    Layout layout;
    double bytes = 0;
    double seconds = 0;
  };
  std::vector<Candidate> candidates;
  for (Layout& layout : possible_layouts(training, choices, ranks_in_nvlink_domain(network.machine.shape))) {
    throw_if_cancelled();
    const double bytes = choose_recomputation(training, choices, layout);
    candidates.push_back({layout, bytes});
  }
  LayoutSearch search{.possible = candidates.size()};
  const Candidate smallest = *std::min_element(
      candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) { return a.bytes < b.bytes; });
  std::erase_if(candidates, [&](const Candidate& one) { return one.bytes > training.gpu.memory_bytes; });
  search.fitting = candidates.size();
  if (candidates.empty()) candidates = {smallest};

  const auto is_faster = [](const auto& a, const auto& b) { return a.seconds < b.seconds; };
  const bool degrees_differ = std::any_of(candidates.begin(), candidates.end(), [&](const Candidate& one) {
    return degrees_of(one.layout) != degrees_of(candidates.front().layout);
  });
  const double screening = candidates.size() > 1 ? 0.6 : 0;  // of the time
  if (candidates.size() > 1) {
    const auto screen = [&] {
      for (Candidate& one : candidates) one.seconds = screened_seconds({training, one.layout, network});
    };
    network.run_with_progress(screen, progress_between(on_progress, 0, screening));
    std::stable_sort(candidates.begin(), candidates.end(), is_faster);
    keep_first(candidates, listed_layouts + 2, degrees_differ ? simulated_variants : 2 * listed_layouts);
  }
  PartsProgress simulated(progress_between(on_progress, screening, 1), candidates.size());
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    search.layouts.push_back(simulate_step(training, candidates[at].layout, network));
    simulated.of_part(at)(1);
  }
  search.simulated = candidates.size();
  std::stable_sort(search.layouts.begin(), search.layouts.end(), is_faster);
  keep_first(search.layouts, listed_layouts, degrees_differ ? 1 : listed_layouts);
  return search;
}

double calibrated_compute_scale(Training training, const Layout& layout, StepNetwork& network,
                                double measured_seconds) {
  const auto seconds_with = [&](double scale) {
    training.constants.compute_scale = scale;
    return simulate_step(training, layout, network).seconds;
  };
  double least = 0.25;
  double most = 4;
  if (const double fastest = seconds_with(least), slowest = seconds_with(most);
      measured_seconds < fastest || measured_seconds > slowest) {
    throw InputError(
        text("the measured step of {} can't be matched: with computing from {} to {} times as long as "
             "predicted, {} takes from {} to {}",
             format_seconds(measured_seconds), least, most, degrees_in_words(layout), format_seconds(fastest),
             format_seconds(slowest)));
  }
  constexpr double precision = 1e-4;
  while (most / least > 1 + precision) {
    const double middle = std::sqrt(least * most);
    (seconds_with(middle) < measured_seconds ? least : most) = middle;
  }
  return std::sqrt(least * most);
}

}  // namespace ringside
