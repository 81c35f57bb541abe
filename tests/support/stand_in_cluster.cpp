#include "support/stand_in_cluster.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <tuple>

#include "analysis/check/rules.h"
#include "analysis/fit/cases.h"
#include "core/text.h"
#include "formats/machine/load.h"
#include "formats/plans/read_plan.h"

namespace ringside {
namespace {

using Seeded = SeededFault::Kind;

constexpr int stand_in_gpus = 8;

const Plan& standard_stages() {
  static const Plan plan = parse_plan("format: 1\nstages: all\n", "accept", "/");
  return plan;
}

const Plan::Stage& standard_stage(StageKind kind) {
  return standard_stages().stages.at(static_cast<std::size_t>(kind));
}

// The standard library's distributions differ between its implementations.
double uniform_share(std::mt19937& random) { return (static_cast<double>(random()) + 0.5) / 4294967296.0; }
double normal_error(std::mt19937& random) {
  const double radius = std::sqrt(-2 * std::log(uniform_share(random)));
  return radius * std::cos(2 * std::numbers::pi * uniform_share(random));
}

/// A job's hosts on one leaf, by their slow links. Jobs that differ only in their hosts' names are simulated once.
struct LeafOfJob {
  std::vector<std::vector<std::string>> hosts;
  std::vector<std::pair<int, double>> uplinks;  // rail and speed

  bool operator<(const LeafOfJob& other) const {
    return std::tie(hosts, uplinks) < std::tie(other.hosts, other.uplinks);
  }
};

/// The fault's rails as the job numbers them: it has the first GPUs and NICs of the simulated nodes.
std::vector<int> rails_in_job(int rail, const stages::Gpus& gpus) {
  std::vector<int> rails;
  for (int own = 0; own < (gpus.empty() ? stand_in_gpus : std::ssize(gpus)); ++own) {
    if (rail < 0 || rail == (gpus.empty() ? own : gpus[own])) rails.push_back(own);
  }
  return rails;
}

std::vector<std::string> slow_links_of(std::size_t host, const stages::Trial& trial,
                                       const std::vector<SeededFault>& faults, const std::vector<std::size_t>& leaves) {
  std::vector<std::string> links;
  for (const SeededFault& fault : faults) {
    const bool of_node = fault.kind == Seeded::gpu || fault.kind == Seeded::nic || fault.kind == Seeded::collapse;
    const bool met = (of_node && fault.host == host) || fault.kind == Seeded::rail || fault.kind == Seeded::fleet ||
                     (fault.kind == Seeded::leaf && leaves[fault.host] == leaves[host]);
    if (!met || (trial.hosts.size() == 1 && fault.kind != Seeded::gpu)) continue;
    const bool all = fault.kind == Seeded::collapse || fault.kind == Seeded::fleet;
    for (const int rail : rails_in_job(all ? -1 : fault.rail, trial.gpus))
      links.push_back(fault.kind == Seeded::gpu ? text("gpu{}.link={}", rail, fault.speed)
                                                : text("nic{}={}", rail, fault.speed));
  }
  std::sort(links.begin(), links.end());
  return links;
}

std::vector<LeafOfJob> leaves_of_job(const stages::Trial& trial, const std::vector<SeededFault>& faults,
                                     const std::vector<std::size_t>& leaf_of_host) {
  std::map<std::size_t, LeafOfJob> by_number;
  for (const std::size_t host : trial.hosts)
    by_number[leaf_of_host[host]].hosts.push_back(slow_links_of(host, trial, faults, leaf_of_host));
  std::vector<LeafOfJob> leaves;
  for (auto& [number, leaf] : by_number) {
    std::sort(leaf.hosts.begin(), leaf.hosts.end());
    for (const SeededFault& fault : faults) {
      if (fault.kind != Seeded::uplinks || leaf_of_host[fault.host] != number || by_number.size() == 1) continue;
      for (const int rail : rails_in_job(fault.rail, trial.gpus)) leaf.uplinks.emplace_back(rail, fault.speed);
    }
    leaves.push_back(std::move(leaf));
  }
  std::sort(leaves.begin(), leaves.end());
  return leaves;
}

int ranks_of_trial(const stages::Trial& trial) {
  return static_cast<int>(trial.hosts.size() * (trial.gpus.empty() ? stand_in_gpus : trial.gpus.size()));
}

}  // namespace

StandInCluster::StandInCluster(std::size_t hosts, std::size_t hosts_per_leaf)
    : staging{.ranks_per_node = stand_in_gpus, .gpus = stand_in_gpus, .nic_per_gpu = true},
      hosts_per_leaf_(hosts_per_leaf),
      machine_(load_machine_spec("dgx-h100")) {
  staging.stages = stages::stages_of(standard_stages());
  for (std::size_t host = 0; host < hosts; ++host) {
    names.push_back(text("gpu{:04}", host));
    staging.leaf_of_host.push_back(host / hosts_per_leaf);
    if (host % hosts_per_leaf == 0) staging.leaf_names.push_back(text("leaf{}", host / hosts_per_leaf));
  }
}

double StandInCluster::call_seconds(const stages::Trial& trial, const std::vector<SeededFault>& faults) {
  const std::vector<LeafOfJob> leaves = leaves_of_job(trial, faults, staging.leaf_of_host);
  std::vector<std::string> lists;
  std::vector<std::string> links;
  std::map<std::pair<std::size_t, std::size_t>, std::string> in_order;
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    lists.push_back(text("l{}h[0-{}]", leaf, hosts_per_leaf_ - 1));
    for (std::size_t host = 0; host < leaves[leaf].hosts.size(); ++host) {
      const std::string name = text("l{}h{}", leaf, host);
      in_order[trial.stage == StageKind::across_leaves ? std::pair(host, leaf) : std::pair(leaf, host)] = name;
      for (const std::string& link : leaves[leaf].hosts[host]) links.push_back(text("{}.{}", name, link));
    }
    for (const auto& [rail, speed] : leaves[leaf].uplinks)
      links.push_back(text("leaf{}.uplinks={}", leaf * stand_in_gpus + rail, speed));
  }
  std::vector<std::string> nodes;
  nodes.reserve(in_order.size());
  for (const auto& [place, name] : in_order) nodes.push_back(name);
  FitCase job{.request = {.collective = trial.collective,
                          .sizes = {standard_stage(trial.stage).sizes.last},
                          .method = "rough",
                          .explain = false},
              .ranks = ranks_of_trial(trial),
              .nodes = static_cast<int>(nodes.size()),
              .overrides = {{"hosts", join(lists, " ")}, {"nodelist", join(nodes, ",")}}};
  if (!links.empty()) job.overrides.push_back({"faults.slow_link", join(links, ",")});
  const auto [known, fresh] = simulated_.try_emplace(text("{} {}", identity_of(job), job.request.sizes.front()));
  if (fresh) known->second = predict(machine_for(machine_, job), job.request).runs.at(0).rows.at(0).seconds;
  return known->second;
}

stages::Sample StandInCluster::launch(const stages::Trial& trial, const std::vector<SeededFault>& faults,
                                      std::mt19937& random, double noise) {
  const Plan::Stage& stage = standard_stage(trial.stage);
  for (const SeededFault& fault : faults) {
    const bool large = trial.collective == Collective::allreduce && 2 * trial.hosts.size() >= names.size();
    const bool fatal =
        (fault.kind == Seeded::large_jobs && large) || (fault.kind == Seeded::dead && trial.hosts.size() > 1);
    if (fatal && std::count(trial.hosts.begin(), trial.hosts.end(), fault.host) > 0)
      return {stages::Sample::State::failed};
  }
  Logs logs;
  Run& run = logs.runs.emplace_back(Run{.tool = "nccl-tests",
                                        .collective = trial.collective,
                                        .ranks = ranks_of_trial(trial),
                                        .nodes = static_cast<int>(trial.hosts.size())});
  const double error_of_launch = 1 + noise * normal_error(random);
  double elapsed = 0;
  double seconds = 0;
  std::size_t active_before = 0;
  for (int cycle = 0; cycle < std::max(1, trial.cycles); ++cycle) {
    std::vector<SeededFault> active = faults;
    std::erase_if(active, [&](const SeededFault& fault) { return fault.onset_seconds > elapsed; });
    if (cycle == 0 || active.size() != active_before) seconds = call_seconds(trial, active);
    active_before = active.size();
    const double error = error_of_launch * (trial.cycles > 0 ? 1 + noise * normal_error(random) : 1);
    Row& row = run.rows.emplace_back(make_row(trial.collective, *run.ranks, stage.sizes.last, seconds * error));
    row.in_place_seconds = row.seconds;
    elapsed += 2 * stage.iterations * row.seconds;
  }
  const Judgement judged = judge_each_run(logs, {.machine = &machine_}, expected_, logs.notes).front();
  return stages::sample_of(judged, judged.verdict, stage.iterations);
}

stages::Acceptance StandInCluster::accept(const std::vector<SeededFault>& faults, std::mt19937& random, double noise) {
  return stages::accept(staging, names, standard_stages().scan.tolerance, [&](const std::vector<stages::Trial>& round) {
    std::vector<std::optional<stages::Sample>> samples;
    samples.reserve(round.size());
    for (const stages::Trial& trial : round) samples.emplace_back(launch(trial, faults, random, noise));
    return samples;
  });
}

std::vector<SeededFault> StandInCluster::draw_faults(int count, std::mt19937& random) const {
  constexpr std::array kinds = {Seeded::gpu, Seeded::nic, Seeded::rail, Seeded::leaf, Seeded::collapse};
  constexpr std::array speeds = {0.3, 0.5, 0.65, 0.75};
  const auto is_of_leaf = [](const SeededFault& one) {
    return one.kind == Seeded::leaf || one.kind == Seeded::uplinks;
  };
  std::vector<SeededFault> faults;
  while (std::ssize(faults) < count) {
    SeededFault fault{kinds.at(random() % kinds.size()), random() % names.size(),
                      static_cast<int>(random() % stand_in_gpus), speeds.at(random() % speeds.size())};
    if (fault.kind == Seeded::leaf && random() % 2 == 0) fault.kind = Seeded::uplinks;
    if (is_of_leaf(fault) && random() % 2 == 0) fault.rail = -1;
    if (fault.kind == Seeded::collapse)
      fault.onset_seconds = (0.3 + 0.6 * uniform_share(random)) * standard_stage(StageKind::burn_in).seconds;
    const auto clashes = [&](const SeededFault& other) {
      if (fault.kind == Seeded::rail || other.kind == Seeded::rail)
        return fault.kind == other.kind && fault.rail == other.rail;
      if (is_of_leaf(fault) != is_of_leaf(other)) return false;
      return is_of_leaf(fault) ? staging.leaf_of_host[fault.host] == staging.leaf_of_host[other.host]
                               : fault.host == other.host;
    };
    if (std::none_of(faults.begin(), faults.end(), clashes)) faults.push_back(fault);
  }
  return faults;
}

bool StandInCluster::is_at(const stages::Fault& found, const SeededFault& seeded) const {
  using Found = stages::Fault::Kind;
  const bool on_host = found.hosts == stages::Hosts{seeded.host};
  const bool on_rails = found.rails == (seeded.rail < 0 ? stages::Gpus{} : stages::Gpus{seeded.rail});
  const bool on_leaf = found.leaves == std::vector{staging.leaf_of_host[seeded.host]};
  switch (seeded.kind) {
    case Seeded::gpu:
      return found.kind == Found::node && on_host && found.gpu == seeded.rail;
    case Seeded::nic:
      return found.kind == Found::nic && on_host && on_rails;
    case Seeded::rail:
      return found.kind == Found::rail && on_rails;
    case Seeded::leaf:
      return found.kind == Found::leaf && on_leaf && on_rails;
    case Seeded::uplinks:
      return found.kind == Found::uplinks && on_leaf && on_rails;
    case Seeded::collapse:
      return found.kind == Found::node && on_host && found.symptom == stages::Fault::Symptom::collapsed;
    default:
      return found.kind == Found::node && on_host && found.symptom == stages::Fault::Symptom::failed;
  }
}

bool StandInCluster::is_exact(const stages::Acceptance& done, const std::vector<SeededFault>& faults) const {
  const std::vector<stages::Fault>& found = done.outcome.faults;
  return found.size() == faults.size() && std::all_of(faults.begin(), faults.end(), [&](const SeededFault& seeded) {
           return std::any_of(found.begin(), found.end(), [&](const stages::Fault& one) { return is_at(one, seeded); });
         });
}

}  // namespace ringside
