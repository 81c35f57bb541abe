#include "analysis/check/expectation.h"

#include <algorithm>
#include <cmath>

#include "analysis/check/facts.h"
#include "analysis/check/job.h"
#include "analysis/check/plateau.h"
#include "core/text.h"
#include "core/units.h"
#include "hardware/keys.h"
#include "hardware/node/paths.h"
#include "hardware/node_places.h"
#include "libraries/nccl/communicator.h"
#include "schedules/nccl/exchange.h"

namespace ringside {
namespace {

constexpr std::uint64_t saturating_bytes = std::uint64_t{16} << 30;

/// Every size of a doubling sweep, and a few of a linear one.
std::vector<std::uint64_t> sizes_worth_predicting(const std::vector<Row>& curve) {
  constexpr double least_step = 1.3;
  std::vector<std::uint64_t> sizes;
  for (auto row = curve.rbegin(); row != curve.rend(); ++row) {
    if (sizes.empty() || static_cast<double>(row->total_bytes) * least_step < static_cast<double>(sizes.back()))
      sizes.push_back(row->total_bytes);
  }
  std::reverse(sizes.begin(), sizes.end());
  return sizes;
}

/// What servers of PCIe cards differ in is their CPUs: the copies through host memory, and the ways between sockets.
/// Where the rings do without those, and a cable is the limit, the plateau is known as well as on any other machine.
bool is_limited_by_cables(const Machine& machine, const Simulated& simulated, Collective collective) {
  const std::optional<RouteGraph>& rings = simulated.rings;
  if (!rings || !machine.node || !machine.node->p2p) return false;
  const PathType most_direct = std::min(PathType::phb, machine.nccl->p2p_level.value_or(PathType::pxb));
  const Bottleneck& limit = simulated.predicted.rows.back().bottleneck;
  const auto is_limit = [&](const LinkClass& links) {
    return links.role == LinkClass::Role::pcie && links.words == limit.words;
  };
  // NCCL's search allows the NICs as long a path as the GPUs need, though the rings still start beside one.
  const auto is_near = [](const NodePath& path) { return path.type <= PathType::pxb && !path.staged; };
  const bool near_nics = rings->network_type <= PathType::pxb ||
                         (rings->network_type == rings->inner_type && !is_nccl_exchange(collective) &&
                          std::ranges::any_of(paths_of_first(*machine.node, 1, *machine.nccl).from_nic[0], is_near));
  return rings->inner_type <= most_direct && near_nics &&
         (limit.kind == Bottleneck::Kind::nics || std::ranges::any_of(machine.link_classes, is_limit));
}

Simulated simulate_job(const MachineSpec& spec, const FitCase& job) {
  const Machine machine = machine_for(spec, job);
  Prediction prediction = predict(machine, job.request);
  Simulated result{.machine = machine.name,
                   .shape = machine.shape,
                   .gpus = machine.nccl.has_value(),
                   .amd = machine.nccl && machine.nccl->generation == GpuGeneration::cdna3,
                   .predicted = std::move(prediction.runs.at(0)),
                   .ceiling = std::move(prediction.ceiling)};
  result.plateau_gbs = plateau_of(result.predicted.rows);
  if (!result.gpus) return result;
  add_ranges(spec, machine, result.predicted);
  if (job.request.grouping.group == "world" && !result.predicted.rows.back().protocol.empty())
    result.rings = NcclCommunicator(machine, make_groups(machine, job.request.grouping)).search.ring;
  std::vector<JobKind> kinds = kinds_of_job(spec, machine, job.request.collective);
  result.spread = spread_of(kinds);
  if (is_limited_by_cables(machine, result, job.request.collective) &&
      std::erase_if(kinds, [](const JobKind& kind) { return kind.name == std::string_view("pcie"); }) > 0) {
    const Spread of_cables = spread_of(kinds);
    result.spread.factors.back() = of_cables.factors.back();
    result.spread.reason = of_cables.reason;
    result.fills_pcie = true;
  }

  PredictRequest other = job.request;
  other.explain = false;
  other.sizes = {std::max(saturating_bytes, job.request.sizes.back())};
  result.saturated_gbs = predict(machine, other).runs.at(0).rows.at(0).busbw_gbs;
  other.sizes = {job.request.sizes.back()};
  if (!other.algorithm.empty() || !other.protocol.empty()) {
    other.algorithm = other.protocol = "";
    result.unforced = predict(machine, other).runs.at(0).rows.at(0);
  } else if (other.collective == Collective::allreduce && machine.shape.nodes == 2 &&
             result.predicted.rows.back().algorithm != "ring") {
    other.algorithm = "ring";
    result.ring_gbs = predict(machine, other).runs.at(0).rows.at(0).busbw_gbs;
  }
  return result;
}

/// Puts the job on the run's hosts if the machine names them all, and gives what that changes: their leaves, or where
/// the machine has faults, their names.
std::string place_on_hosts(const MachineSpec& spec, const Run& run, SimulatedJobs& jobs, FitCase& job) {
  const Section top(spec, "");
  if (!top.has("hosts") || run.nodes != std::ssize(run.hosts)) return "";
  const auto [known, fresh] = jobs.leaves.try_emplace(top.word("hosts") + "\n" + top.word("nodelist"));
  if (const auto places = fresh ? read_node_places(spec) : nullptr) {
    for (std::size_t at = 0; at < places->names.size(); ++at) known->second[places->names[at]] = places->leaves[at];
  }
  std::string leaves = " on leaves";
  for (const std::string& host : run.hosts) {
    const auto leaf = known->second.find(host);
    if (leaf == known->second.end()) return "";
    leaves += text(" {}", leaf->second);
  }
  job.overrides.push_back({"nodelist", join(run.hosts, ",")});
  return Section(spec, "faults").exists() ? " on " + job.overrides.back().value : leaves + ";";
}

/// Gives the reason if the job can't be simulated.
std::string simulate_once(const MachineSpec& spec, FitCase job, const Run& run, SimulatedJobs& jobs,
                          Expectation& expectation) {
  std::string key = identity_of(job) + (expectation.guess ? expectation.guess->options : "");
  key += place_on_hosts(spec, run, jobs, job);
  for (const std::uint64_t size : job.request.sizes) key += text(" {}", size);
  try {
    if (!jobs.by_identity.contains(key)) jobs.by_identity.emplace(key, simulate_job(spec, job));
  } catch (const InputError& error) {
    return error.what();
  }
  expectation.simulated = jobs.by_identity.at(key);
  expectation.algorithm = job.request.algorithm;
  return "";
}

std::string why_no_guess(const Run& run) {
  const std::string gpu = value_of(run.facts, Topic::gpu);
  if (gpu.empty()) return "no machine was given, and the log names no GPU to guess one from";
  return text("no machine was given, and the catalogue has no GPU like {}", in_quotes(gpu));
}

std::optional<FitCase> job_to_expect(const Run& run, const std::vector<Row>& curve, const CheckOptions& options,
                                     std::string& why_not) {
  std::optional<FitCase> job = job_of_run(run, why_not);
  if (!job) return job;
  job->request.explain = true;
  job->request.method = "rough";
  job->request.sizes = sizes_worth_predicting(curve);
  if (const auto label = run.labels.find("algorithm"); label != run.labels.end() && label->second != "default")
    job->request.algorithm = label->second;
  if (!options.algorithm.empty()) job->request.algorithm = options.algorithm;
  return job;
}

Expectation expect_on(const MachineSpec& spec, std::optional<Guess> guess, const Run& run,
                      const std::vector<Row>& curve, const CheckOptions& options, SimulatedJobs& jobs) {
  Expectation expectation{.guess = std::move(guess)};
  std::optional<FitCase> job = job_to_expect(run, curve, options, expectation.why_not);
  if (!job) return expectation;
  expectation.why_not = simulate_once(spec, *job, run, jobs, expectation);
  if (expectation.simulated || (job->request.algorithm + job->request.protocol).empty()) return expectation;

  // An override that doesn't apply to this collective leaves NCCL its own choice.
  job->request.algorithm = job->request.protocol = "";
  const std::string with_override = expectation.why_not;
  expectation.why_not = simulate_once(spec, *job, run, jobs, expectation);
  if (expectation.simulated && !options.algorithm.empty()) expectation.why_not = with_override;
  return expectation;
}

/// Across nodes a better result may come from the NICs, and so says little about the inside of a node.
bool could_give(const Simulated& simulated, std::optional<double> plateau_gbs) {
  // A PCIe server may have better paths than were guessed.
  const bool pcie = simulated.shape.levels.front().kind == LevelKind::pcie;
  if (simulated.shape.nodes == 1 && simulated.plateau_gbs && !pcie) return plateau_gbs <= 1.25 * *simulated.plateau_gbs;
  constexpr double most_pcie_payload = 0.88;  // with packets of 256 bytes, and no requests in the other direction
  const double share = pcie && simulated.shape.nodes == 1 ? most_pcie_payload : 1;
  return !simulated.ceiling || plateau_gbs <= share * simulated.ceiling->busbw_gbs;
}

/// Each of the guesses that isn't a better one, with each number and rate of NICs that fits the evidence.
std::vector<LesserMachine> lesser_machines(const std::vector<Guess>& guesses, const Expectation& usual, const Run& run,
                                           const std::vector<Row>& curve, const CheckOptions& options,
                                           SimulatedJobs& jobs) {
  const std::vector<Row> largest = {curve.back()};
  // Only the largest size is simulated, and the plateau is taken to be in proportion.
  const double scale = *usual.simulated->plateau_gbs / usual.simulated->predicted.rows.back().busbw_gbs.value_or(1);
  std::vector<LesserMachine> machines;
  const auto add = [&](const Guess& guess, const std::vector<std::string>& words) {
    const std::optional<Simulated> simulated = expect_on(guess.spec, guess, run, largest, options, jobs).simulated;
    if (!simulated || !simulated->plateau_gbs || scale * *simulated->plateau_gbs > 0.9 * *usual.simulated->plateau_gbs)
      return;
    const double gbs = *simulated->plateau_gbs;
    machines.push_back(
        {join(words, " and "), guess, scale * gbs, scale * std::min(gbs, simulated->ring_gbs.value_or(gbs))});
  };
  for (const Guess& guess : guesses) {
    const bool other = guess.system.grade == GpuSystem::Grade::lesser;
    if (!other && guess.options != usual.guess->options) continue;
    std::vector<std::string> words;
    if (other) words.push_back(text("GPUs joined by {}", guess.system.inside));
    if (other && guess.nic_counts.empty()) add(guess, words);
    words.emplace_back();
    for (const int count : guess.nic_counts) {
      for (const double gigabits : guess.nic_gigabits) {
        words.back() = text("{} of {:g} Gb/s per node", counted(count, "NIC"), gigabits);
        add(with_nics(guess, count, gigabits), words);
      }
    }
  }
  // Of machines that are about as fast, the one that is nearest to the usual stays first.
  const auto step = [](const LesserMachine& machine) { return std::round(4 * std::log2(machine.plateau_gbs)); };
  std::stable_sort(machines.begin(), machines.end(), [&](auto& a, auto& b) { return step(a) > step(b); });
  return machines;
}

}  // namespace

Ports ports_of(const Simulated& simulated) {
  const Shape& shape = simulated.shape;
  for (const Level& level : shape.levels) {
    if (level.nics == 0 || level.members < 2) continue;
    return {shape.nics_for(shape.ranks_per_node), level.bytes_per_second / level.efficiency * 8 / 1e9};
  }
  return {};
}

Expectation expect(const Evidence& evidence, const std::vector<Row>& curve, const CheckOptions& options,
                   SimulatedJobs& jobs) {
  const Run& run = evidence.run;
  if (curve.empty()) return {.why_not = "it has no timings"};
  if (options.machine != nullptr) return expect_on(*options.machine, std::nullopt, run, curve, options, jobs);
  const std::vector<Guess> guesses = guess_machines(evidence, options.guess_settings);
  const std::optional<double> plateau = plateau_of(curve);
  Expectation best{.why_not = why_no_guess(run)};
  for (const Guess& guess : guesses) {
    if (guess.system.grade == GpuSystem::Grade::lesser) continue;
    Expectation next = expect_on(guess.spec, guess, run, curve, options, jobs);
    if (next.simulated || !best.simulated) best = std::move(next);
    if (!best.simulated || !could_give(*best.simulated, plateau)) continue;
    // The ceiling of bridged cards counts all their NVLinks, and so rules nothing out.
    if (guess.system.grade != GpuSystem::Grade::better || plateau <= 1.25 * best.simulated->plateau_gbs.value_or(0))
      break;
  }
  if (plateau && best.simulated && *plateau < 0.9 * best.simulated->plateau_gbs.value_or(0))
    best.lesser = lesser_machines(guesses, best, run, curve, options, jobs);
  return best;
}

bool rules_out(const Run& witness, const LesserMachine& lesser, const CheckOptions& options, SimulatedJobs& jobs) {
  const std::vector<Row> curve = curve_of(witness);
  const Expectation there = expect_on(lesser.guess.spec, lesser.guess, witness, {curve.back()}, options, jobs);
  return there.simulated && !could_give(*there.simulated, plateau_of(curve));
}

}  // namespace ringside
