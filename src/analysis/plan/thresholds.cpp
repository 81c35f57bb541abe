#include "analysis/plan/thresholds.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/plan/settings.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "execute/predict/predict.h"
#include "hardware/read_shape.h"

namespace ringside {
namespace {

/// The model's groups are lines of a grid: their ranks are evenly spaced, and all have one size.
std::optional<Grouping> grouping_of_case(const Case& one) {
  const std::vector<std::uint64_t> groups = groups_of_processes(one);
  const auto size = static_cast<std::size_t>(std::count(groups.begin(), groups.end(), groups.front()));
  if (size == groups.size()) return Grouping{};
  const auto stride = static_cast<std::size_t>(
      size == 1 ? 1 : std::find(groups.begin() + 1, groups.end(), groups.front()) - groups.begin());
  const std::size_t block = size * stride;
  if (groups.size() % block != 0 || (stride > 1 && one.gpus_per_rank > 1)) return std::nullopt;
  for (std::size_t process = 0; process < groups.size(); ++process) {
    if (groups[process] != groups[process / block * block + process % stride]) return std::nullopt;
  }
  if (std::set(groups.begin(), groups.end()).size() * size != groups.size()) return std::nullopt;
  return Grouping{.grid = text("{}x{}x{}", groups.size() / block, size * one.gpus_per_rank, stride), .group = "dim1"};
}

/// `obstacle` says what the model can't allow for. The job is then a faster one than the case.
FitCase job_of_case(const Case& one, Benchmark benchmark, std::optional<int> nics, std::string& obstacle) {
  FitCase job{.request = {.collective = one.collective, .explain = false}, .ranks = one.ranks(), .nodes = one.nodes};
  if (!uses_gpus(benchmark)) return job;
  job.most_nics = nics;
  obstacle = allow_for(one.environment, job);
  const std::optional<Grouping> grouping = grouping_of_case(one);
  if (!grouping) obstacle = "the groups of the plan's NCCL_TESTS_SPLIT are not evenly spaced ranks of one number";
  job.request.grouping = grouping.value_or(Grouping{});
  return job;
}

Row peak_row(const Machine& machine, const PredictRequest& request) {
  const std::vector<Row> rows = predict(machine, request).runs.front().rows;
  return *std::max_element(rows.begin(), rows.end(),
                           [](const Row& a, const Row& b) { return a.busbw_gbs < b.busbw_gbs; });
}

std::vector<std::uint64_t> planned_sizes(const Case& one, const Plan& plan) {
  if (!plan.sizes) throw InputError("min_share needs the benchmark's sizes, at which to predict");
  const bool per_rank = plan.benchmark == Benchmark::osu && size_is_sum_of_blocks(one.collective);
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t size = std::max<std::uint64_t>(plan.sizes->first, 1);; size *= plan.sizes->factor) {
    sizes.push_back(size * (per_rank ? one.ranks() : 1));
    if (size > plan.sizes->last / plan.sizes->factor) return sizes;
  }
}

struct CaseCeiling {
  Machine machine;
  std::optional<Ceiling> ceiling;
};

CaseCeiling ceiling_of_case(const MachineSpec& spec, const Case& one, Benchmark benchmark, std::optional<int> nics) {
  std::string obstacle;
  FitCase job = job_of_case(one, benchmark, nics, obstacle);
  const bool without_nvls = variable_in(one.environment, "NCCL_NVLS_ENABLE") == "0";
  // What only slows a job down leaves its ceiling a true one.
  job.overrides.clear();
  job.without_mnnvl = false;
  CaseCeiling found{machine_for(spec, job)};
  if (uses_gpus(benchmark) && !grouping_of_case(one)) return found;
  found.ceiling = find_ceiling(found.machine, one.collective, job.request.grouping);
  const bool ring =
      allowed_algorithms(variable_in(one.environment, "NCCL_ALGO").value_or("")) == std::vector<std::string>{"ring"};
  if (!uses_gpus(benchmark) || one.collective != Collective::allreduce || !(ring || (without_nvls && one.nodes == 1)))
    return found;
  // The bus bandwidth of a ring is the rate of its slowest link, as that of a broadcast is.
  std::optional<Ceiling> link = find_ceiling(found.machine, Collective::broadcast, job.request.grouping);
  if (!link || (found.ceiling && found.ceiling->busbw_gbs <= link->busbw_gbs)) return found;
  link->arithmetic = text("With the plan's {}, the bus bandwidth is at most the rate of the links out of each {}.",
                          ring ? "NCCL_ALGO" : "NCCL_NVLS_ENABLE=0", link->boundary);
  found.ceiling = std::move(link);
  return found;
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

/// Nothing unless the case's list is matched by prefix.
std::optional<Finding> hca_prefix_note(const Case& one) {
  const std::string list = variable_in(one.environment, "NCCL_IB_HCA").value_or("");
  if (one.nodes == 1 || list.empty() || list[0] == '=' || list[0] == '^') return std::nullopt;
  const std::optional<int> nics = nics_named_in(one.environment);
  return Finding{
      Code::hca_prefix, Severity::info,
      text("NCCL_IB_HCA (ib_hca) is {}, which counts as {}. NCCL matches these entries by prefix, so that mlx5_1 "
           "also selects mlx5_10; a node may then use more NICs than are listed.",
           in_quotes(list), nics ? counted(*nics, "NIC") + " per node, with one near each selected GPU" : "all NICs"),
      "Begin the list with '=' to match whole names."};
}

/// The threshold's bandwidth.
double settle_threshold(const Case& one, const Plan& plan, const MachineSpec& machine, Findings& findings) {
  const std::optional<int> nics = nics_named_in(one.environment);
  if (const std::optional<double> share = one.threshold.share)
    return *share * predicted_peak_gbs(machine, one, plan.benchmark, nics, planned_sizes(one, plan));
  const double gbs = one.threshold.busbw_gbs.value_or(0);
  const auto [built, ceiling] = ceiling_of_case(machine, one, plan.benchmark, nics);
  if (ceiling && gbs > ceiling->busbw_gbs * (1 + 1e-9)) {
    const bool fewer_nics = built.shape.nics_per_node < read_shape(machine).nics_per_node;
    findings.push_back(impossible_threshold(one, built, *ceiling, fewer_nics));
  }
  return gbs;
}

}  // namespace

double predicted_peak_gbs(const MachineSpec& machine, const Case& one, Benchmark benchmark, std::optional<int> nics,
                          const std::vector<std::uint64_t>& total_bytes) {
  try {
    std::string obstacle;
    FitCase job = job_of_case(one, benchmark, nics, obstacle);
    if (!obstacle.empty()) throw InputError(obstacle);
    const Machine built = machine_for(machine, job);
    PredictRequest& request = job.request;
    request.sizes = total_bytes;
    // A limit binds only where NCCL's own choice lies beyond it.
    const std::string algorithm = std::exchange(request.algorithm, "");
    const int channels = std::exchange(request.channels, 0);
    const Row own = peak_row(built, request);
    const auto allowed = allowed_algorithms(variable_in(one.environment, "NCCL_ALGO").value_or(""));
    if (std::count(allowed.begin(), allowed.end(), without_separators(own.algorithm)) == 0)
      request.algorithm = algorithm;
    const double peak = (request.algorithm.empty() ? own : peak_row(built, request)).busbw_gbs.value_or(0);
    request.channels = channels;
    return channels == 0 ? peak : std::min(peak, peak_row(built, request).busbw_gbs.value_or(0));
  } catch (const InputError& error) {
    throw InputError(text("min_share can't predict {}: {}; expected a bandwidth as the threshold of this case",
                          in_quotes(one.label), error.what()));
  }
}

bool needs_more_nics(const MachineSpec& machine, const Case& one, int nics, double busbw_gbs) {
  const auto [built, ceiling] = ceiling_of_case(machine, one, Benchmark::nccl_tests, nics);
  return ceiling && busbw_gbs > ceiling->busbw_gbs;
}

std::vector<Finding> settle_thresholds(std::vector<Case>& cases, const Plan& plan,
                                       const std::optional<MachineSpec>& machine) {
  std::vector<Finding> findings;
  std::map<std::string, Finding> prefix_notes;
  std::map<std::tuple<std::string, Collective, int, Environment>, double> settled;
  for (Case& one : cases) {
    Threshold& threshold = one.threshold;
    if (threshold.share && !machine) {
      throw InputError(threshold.place, "min_share needs a machine; expected the key 'machine', or --machine");
    }
    if (threshold.share) refuse_unseen_arguments(plan, threshold.place);
    if (const auto note = hca_prefix_note(one); note && uses_gpus(plan.benchmark))
      prefix_notes.emplace(note->message, *note);
    if (!machine || (!threshold.share && !threshold.busbw_gbs) || one.ranks() == 1) continue;
    const auto [entry, first] = settled.try_emplace({one.topology, one.collective, one.ranks(), one.environment});
    if (first)
      entry->second = at_place(threshold.place, [&] { return settle_threshold(one, plan, *machine, findings); });
    threshold.busbw_gbs = entry->second;
  }
  note_unused_thresholds(plan, findings);
  for (const auto& [message, note] : prefix_notes) findings.push_back(note);
  return findings;
}

}  // namespace ringside
