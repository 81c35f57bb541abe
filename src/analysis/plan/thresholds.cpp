#include "analysis/plan/thresholds.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/fit/cases.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "machine/read_shape.h"
#include "simulate/predict/predict.h"

namespace ringside {
namespace {

std::string hca_list(const Case& one) { return variable_in(one.environment, "NCCL_IB_HCA").value_or(""); }

/// One for each entry. Unknown where the list excludes devices, or where an entry such as mlx5 is a whole family's
/// name.
std::optional<int> nics_named(std::string_view list) {
  const bool exact = list.starts_with('=');
  if (exact) list.remove_prefix(1);
  if (list.starts_with('^')) return std::nullopt;
  std::set<std::string_view> entries;
  for (const std::string_view entry : split(list, ',')) {
    const std::string_view device = entry.substr(0, entry.find(':'));
    if (device.empty()) continue;
    if (!exact && (!is_digit(device.back()) || device == "mlx4" || device == "mlx5")) return std::nullopt;
    entries.insert(entry);
  }
  return entries.empty() ? std::nullopt : std::optional(static_cast<int>(entries.size()));
}

Machine machine_of_case(const MachineSpec& machine, const Case& one) {
  return machine_for(with_nics_at_most(machine, nics_of_case(one)), {.ranks = one.ranks(), .nodes = one.nodes});
}

double predicted_peak_gbs(const Machine& machine, const Case& one, const Plan& plan) {
  if (!plan.sizes) throw InputError("min_share needs the benchmark's sizes, at which to predict");
  const bool per_rank = plan.benchmark == Benchmark::osu && size_is_sum_of_blocks(one.collective);
  PredictRequest request{.collective = one.collective, .explain = false};
  for (std::uint64_t size = std::max<std::uint64_t>(plan.sizes->first, 1); size <= plan.sizes->last;
       size *= plan.sizes->factor) {
    request.sizes.push_back(size * (per_rank ? one.ranks() : 1));
    if (size > plan.sizes->last / plan.sizes->factor) break;
  }
  double peak = 0;
  const Prediction prediction = predict(machine, request);
  for (const Row& row : prediction.runs.front().rows) peak = std::max(peak, row.busbw_gbs.value_or(0));
  return peak;
}

Finding impossible_threshold(const Case& one, const Machine& machine, const Ceiling& ceiling, bool fewer_nics) {
  const std::string nics =
      fewer_nics && ceiling.boundary == "node"
          ? text("List more NICs in NCCL_IB_HCA (it names {}), or lower", machine.shape.nics_per_node)
          : "Check that the machine is described rightly, or lower";
  return {Code::impossible_threshold,
          Severity::error,
          text("{}: the threshold of {:g} GB/s is above {}, which no algorithm can exceed on {}. {}",
               one.round > 0 ? one.topology : text("{}, {}", one.topology, name_of(one.collective)),
               *one.threshold.busbw_gbs, format_bandwidth(ceiling.busbw_gbs * 1e9), machine.name, ceiling.arithmetic),
          nics + " the threshold. It is in gigabytes, not gigabits, per second.",
          {one.threshold.place}};
}

/// A prediction goes by the plan's keys, and would not see what these arguments change.
void refuse_unseen_arguments(const Plan& plan, const Place& place) {
  for (const std::string& word : plan.arguments) {
    const std::string flag = word.substr(0, word.find('='));
    const std::set<std::string> of_gpus = {"-g", "--ngpus", "-t", "--nthreads"};
    const std::set<std::string> of_sizes = {"-b", "--minbytes", "-e", "--maxbytes", "--sizes"};
    const bool gpus = uses_gpus(plan.benchmark) && of_gpus.contains(flag);
    if (!gpus && (plan.benchmark == Benchmark::osu ? flag != "-m" : !of_sizes.contains(flag))) continue;
    throw InputError(
        place, text("min_share can't predict with {} among the arguments; expected the key '{}' in its place", flag,
                    gpus ? "gpus_per_rank" : "sizes"));
  }
}

/// A threshold under a wrong name would leave its case with none.
void note_unused_thresholds(const Plan& plan, std::vector<Finding>& findings) {
  for (const PlanTopology& topology : plan.topologies) {
    const auto lacks_one = [&](const PlanTest& test) { return !topology.thresholds.contains(test.collective); };
    const auto bare = std::find_if(plan.tests.begin(), plan.tests.end(), lacks_one);
    if (bare == plan.tests.end()) continue;
    for (const auto& entry : topology.thresholds) {
      const auto is_for = [&](const PlanTest& test) { return test.collective == entry.first; };
      if (std::any_of(plan.tests.begin(), plan.tests.end(), is_for)) continue;
      findings.push_back({Code::threshold_unused,
                          Severity::warning,
                          text("{} has a threshold for {}, which the plan doesn't run, and none for {}.",
                               topology.label, name_of(entry.first), name_of(bare->collective)),
                          "Check the collective's name.",
                          {entry.second.place}});
    }
  }
}

Finding hca_prefix_note(const std::string& list) {
  const std::optional<int> nics = nics_named(list);
  return {
      Code::hca_prefix, Severity::info,
      text("NCCL_IB_HCA (ib_hca) is {}, which counts as {}. NCCL matches these entries by prefix, so that mlx5_1 "
           "also selects mlx5_10; a node may then use more NICs than are listed.",
           in_quotes(list), nics ? counted(*nics, "NIC") + " per node, with one near each selected GPU" : "all NICs"),
      "Begin the list with '=' to match whole names."};
}

}  // namespace

std::optional<int> nics_of_case(const Case& one) { return nics_named(hca_list(one)); }

MachineSpec with_nics_at_most(MachineSpec machine, std::optional<int> nics) {
  if (nics && *nics < read_shape(machine).nics_per_node) apply(machine, {"nics", std::to_string(*nics)});
  return machine;
}

std::vector<Finding> settle_thresholds(std::vector<Case>& cases, const Plan& plan,
                                       const std::optional<MachineSpec>& machine) {
  std::vector<Finding> findings;
  std::set<std::string> prefix_lists;
  std::map<std::tuple<std::string, Collective, std::string>, std::optional<double>> settled;
  for (Case& one : cases) {
    Threshold& threshold = one.threshold;
    if (threshold.share && !machine) {
      throw InputError(threshold.place, "min_share needs a machine; expected the key 'machine', or --machine");
    }
    if (threshold.share) refuse_unseen_arguments(plan, threshold.place);
    const std::string list = hca_list(one);
    if (one.nodes > 1 && !list.empty() && list[0] != '=' && list[0] != '^') prefix_lists.insert(list);
    if (!machine || (!threshold.share && !threshold.busbw_gbs) || one.ranks() == 1) continue;
    const auto [entry, first] = settled.try_emplace({one.topology, one.collective, list}, threshold.busbw_gbs);
    if (first) {
      at_place(threshold.place, [&, &gbs = entry->second] {
        const Machine built = machine_of_case(*machine, one);
        const std::optional<Ceiling> ceiling = find_ceiling(built, one.collective);
        if (threshold.share) {
          gbs = *threshold.share * predicted_peak_gbs(built, one, plan);
        } else if (ceiling && *gbs > ceiling->busbw_gbs * (1 + 1e-9)) {
          const bool fewer_nics = built.shape.nics_per_node < read_shape(*machine).nics_per_node;
          findings.push_back(impossible_threshold(one, built, *ceiling, fewer_nics));
        }
      });
    }
    threshold.busbw_gbs = entry->second;
  }
  note_unused_thresholds(plan, findings);
  for (const std::string& list : prefix_lists) findings.push_back(hca_prefix_note(list));
  return findings;
}

}  // namespace ringside
