// The example plugin gives one channel to every call that no line matches, and to a line whose channels are -1. Either
// would cost most of the bandwidth. So the file has lines for all five collectives at all sizes, each with 0 channels,
// which leaves their number to NCCL. A line must name an algorithm and a protocol, so outside the gains it names the
// ones that NCCL would choose: as its debug lines show, or else as the model of its tuner says.
//
// The first line that matches and is available wins. After the tuned jobs come the groups that training forms on the
// same nodes, and last a line for any group, with the ring and the Simple protocol, which NCCL always has.

#include "analysis/tune/tuner_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "analysis/tune/model.h"
#include "core/text.h"
#include "libraries/nccl/planner.h"

namespace ringside {
namespace {

constexpr std::array tuner_collectives{Collective::allreduce, Collective::allgather, Collective::reduce_scatter,
                                       Collective::broadcast, Collective::reduce};
constexpr std::uint64_t any_larger_size = std::numeric_limits<std::uint64_t>::max();

/// Nodes and ranks.
using TunerScale = std::pair<int, int>;
constexpr TunerScale any_scale{-1, -1};

std::string tuner_line(Collective collective, std::uint64_t first, std::uint64_t last, NcclChoice choice,
                       TunerScale scale) {
  std::string algorithm(name_of(choice.algorithm));
  std::replace(algorithm.begin(), algorithm.end(), '-', '_');
  return text("{},{},{},{},{},0,{},{}\n", nccl_name_of(collective), first, last, algorithm,
              lower(name_of(choice.protocol)), scale.first, scale.second);
}

/// A row stands for the sizes up to half way to its neighbours, on a logarithmic scale. These are where each row's
/// begin, and then the first size beyond them.
std::vector<std::uint64_t> edges_of_rows(const std::vector<Row>& rows) {
  std::vector<std::uint64_t> edges{rows.front().total_bytes};
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const double middle =
        std::sqrt(static_cast<double>(rows[i - 1].total_bytes) * static_cast<double>(rows[i].total_bytes));
    edges.push_back(static_cast<std::uint64_t>(middle) + 1);
  }
  edges.push_back(rows.back().total_bytes + 1);
  return edges;
}

/// A choice that gave wrong results is in no line, not even where NCCL would make it.
NcclChoice safe_choice(const Tuning& tuning, NcclChoice choice) {
  if (tuning.corrupts(choice)) choice.protocol = Protocol::simple;
  if (tuning.corrupts(choice)) choice.algorithm = NcclAlgorithm::ring;
  return choice;
}

struct TunerRange {
  std::uint64_t first = 0;
  NcclChoice choice;
  bool gain = false;
};

/// `job` is null where the collective wasn't tuned at this scale.
std::vector<TunerRange> tuner_ranges(const Machine& machine, Collective collective, const TunedJob* job) {
  constexpr int steps_per_doubling = 8;
  constexpr int most_doublings = 40;
  const std::vector<std::uint64_t> edges = job != nullptr ? edges_of_rows(job->rows) : std::vector<std::uint64_t>();
  std::set<std::uint64_t> starts(edges.begin(), edges.end());
  starts.insert(0);
  for (int step = 0; step <= steps_per_doubling * most_doublings; ++step)
    starts.insert(static_cast<std::uint64_t>(std::exp2(static_cast<double>(step) / steps_per_doubling)));
  const std::vector<std::uint64_t> sizes(starts.begin(), starts.end());
  const std::vector<NcclChoice> own = own_choices(machine, collective, sizes);
  std::vector<TunerRange> ranges;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    TunerRange range{sizes[i], own[i]};
    const auto edge = std::upper_bound(edges.begin(), edges.end(), sizes[i]);
    if (edge != edges.begin() && edge != edges.end()) {
      const auto row = static_cast<std::size_t>(edge - edges.begin() - 1);
      const std::optional<NcclChoice> tuned = tuned_choice_at(*job, row);
      const std::optional<NcclChoice> logged = find_nccl_choice(job->rows[row].algorithm, job->rows[row].protocol);
      range = {sizes[i], tuned.value_or(logged.value_or(own[i])), tuned.has_value()};
    }
    const bool goes_on = !ranges.empty() && ranges.back().choice.algorithm == range.choice.algorithm &&
                         ranges.back().choice.protocol == range.choice.protocol && ranges.back().gain == range.gain;
    if (!goes_on) ranges.push_back(range);
  }
  return ranges;
}

std::string lines_of_scale(const Tuning& tuning, TunerScale scale) {
  const Machine machine = machine_under(*tuning.machine, scale.first, scale.second, {});
  std::string lines = text("\n# {} on {}. Unmarked lines repeat NCCL's own choice.\n", counted(scale.second, "rank"),
                           counted(scale.first, "node"));
  for (const Collective collective : tuner_collectives) {
    const auto job = std::find_if(tuning.jobs.begin(), tuning.jobs.end(), [&](const TunedJob& one) {
      return one.collective == collective && TunerScale(one.nodes, one.ranks) == scale;
    });
    const std::vector<TunerRange> ranges =
        tuner_ranges(machine, collective, job == tuning.jobs.end() ? nullptr : &*job);
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      if (ranges[i].gain) lines += text("# The next line is a {} gain.\n", tuning.measured ? "measured" : "predicted");
      lines +=
          tuner_line(collective, ranges[i].first, i + 1 < ranges.size() ? ranges[i + 1].first - 1 : any_larger_size,
                     safe_choice(tuning, ranges[i].choice), scale);
    }
  }
  return lines;
}

std::vector<TunerScale> scales_to_cover(const Tuning& tuning) {
  std::vector<TunerScale> scales;
  const auto add = [&](TunerScale scale) {
    if (scale.second > 1 && std::count(scales.begin(), scales.end(), scale) == 0) scales.push_back(scale);
  };
  for (const TunedJob& job : tuning.jobs) add({job.nodes, job.ranks});
  for (const TunedJob& job : tuning.jobs) {
    add({1, job.ranks / job.nodes});
    add({job.nodes, job.nodes});
  }
  return scales;
}

}  // namespace

std::optional<NcclChoice> tuned_choice_at(const TunedJob& job, std::size_t row) {
  const SettingEffect* best = nullptr;
  for (const std::vector<SettingEffect>& effects : job.effects) {
    const SettingEffect& one = effects[row];
    if (one.gain && one.choice && (best == nullptr || one.change_percent < best->change_percent)) best = &one;
  }
  return best != nullptr ? best->choice : std::nullopt;
}

std::string tuner_file_of(const Tuning& tuning) {
  // Where NCCL's own choice in a node turns from LL to Simple, roughly.
  constexpr std::uint64_t largest_ll_size = 256 << 10;
  std::string lines = text(
      "# Written by ringside tune, for NCCL's example tuner plugin. Its gains are {}.\n"
      "# Keep every line, and never write -1 for the channels: the plugin gives such calls one channel.\n"
      "# collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks\n",
      tuning.measured ? "measured" : "only predicted");
  for (const TunerScale& scale : scales_to_cover(tuning)) lines += lines_of_scale(tuning, scale);
  lines += "\n# Any other group, and calls for which the choice above is not available. These are not tuned.\n";
  for (const Collective collective : tuner_collectives) {
    const NcclAlgorithm small = collective == Collective::allreduce ? NcclAlgorithm::tree : NcclAlgorithm::ring;
    lines += tuner_line(collective, 0, largest_ll_size, safe_choice(tuning, {small, Protocol::ll}), any_scale);
    lines += tuner_line(collective, 0, any_larger_size, {NcclAlgorithm::ring, Protocol::simple}, any_scale);
  }
  return lines;
}

}  // namespace ringside
