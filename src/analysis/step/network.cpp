#include "analysis/step/network.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "core/cancel.h"
#include "execute/folded/nccl_folder.h"
#include "libraries/nccl/exchange_costs.h"

namespace ringside {

void Load::add(const Load& calls, double count) {
  fill_seconds += count * calls.fill_seconds;
  stream_seconds += count * calls.stream_seconds;
  for (std::size_t at = 0; at < link_classes; ++at) busy_seconds[at] += count * calls.busy_seconds[at];
  if (count * calls.seconds() <= limit_seconds) return;
  limit = calls.limit;
  limit_seconds = count * calls.seconds();
}

int ranks_in_nvlink_domain(const Shape& shape) {
  const Level& inner = shape.levels.front();
  const int gpus = inner.nics == 0 ? inner.hosts_per_unit() : 1;
  return gpus < shape.hosts_per_node ? gpus : gpus / shape.hosts_per_node * shape.ranks_per_node;
}

StepNetwork::StepNetwork(const Machine& hardware)
    : machine(hardware),
      domain_(ranks_in_nvlink_domain(machine.shape)),
      hosts_(place_ranks(machine, machine.shape.nodes * machine.shape.ranks_per_node)) {}

int StepNetwork::ranks_per_domain(const Layout& layout) const {
  const int gpus = layout.stage_gpus() * layout.pp;
  if (gpus <= domain_) return domain_;
  int best = domain_;
  int best_score = -1;
  for (int used = domain_; 2 * used > domain_; --used) {
    if (std::int64_t{gpus - 1} / used * domain_ + (gpus - 1) % used >= std::ssize(hosts_)) break;
    // The groups that talk most come first.
    int score = 0;
    for (const int span : {layout.tp, layout.ep, layout.tp * layout.cp, layout.stage_gpus()})
      score = 2 * score + (used % span == 0 || span % used == 0 ? 1 : 0);
    if (score <= best_score) continue;
    best = used;
    best_score = score;
  }
  return best;
}

Load StepNetwork::collective(StageRanks stage, RankGroups groups, Collective collective, double bytes, bool rough) {
  if (groups.members == 1 || bytes <= 0) return {};
  const int span = groups.stride * groups.members;
  const bool within_domains = stage.per_domain % span == 0;
  if (rough || (within_domains && machine.healthy())) {
    // Domains share no links.
    const int alike = within_domains ? stage.per_domain : std::lcm(span, stage.per_domain);
    stage = {stage.per_domain, 0, std::min(stage.count, alike)};
  }
  const double folded_bytes = std::ceil(rough ? std::exp2(3 * std::round(std::log2(bytes) / 3)) : bytes);
  const auto key =
      std::tuple(stage.per_domain, stage.first, stage.count, groups.stride, groups.members, collective, folded_bytes);
  auto known = collectives_.find(key);
  if (known == collectives_.end()) {
    OnProgress on_progress = [](double /*done*/) {};
    if (const std::shared_ptr<Rehearsal> rehearsal = rehearsal_.lock()) {
      if (!rehearsal->progress) {
        if (rehearsal->numbers.try_emplace(key, rehearsal->efforts.size()).second)
          rehearsal->efforts.push_back(stage.count);
        return {};
      }
      on_progress = rehearsal->progress->of_part(rehearsal->numbers.at(key));
    }
    known = collectives_.emplace(key, fold(stage, groups, collective, folded_bytes, on_progress)).first;
    on_progress(1);
  }
  Load load = known->second;
  if (rough) load.stream_seconds *= bytes / folded_bytes;
  return load;
}

void StepNetwork::run_with_progress(const std::function<void()>& work, const OnProgress& on_progress) {
  const auto rehearsal = std::make_shared<Rehearsal>();
  rehearsal_ = rehearsal;
  work();
  if (rehearsal->efforts.empty()) return;
  rehearsal->progress.emplace(on_progress, rehearsal->efforts);
  work();
}

Load StepNetwork::fold(StageRanks stage, RankGroups groups, Collective collective, double bytes,
                       const OnProgress& on_progress) {
  throw_if_cancelled();
  Groups hosts(stage.count / groups.members);
  const int span = groups.stride * groups.members;
  for (int at = 0; at < stage.count; ++at)
    hosts[at / span * groups.stride + at % groups.stride].push_back(host_of(stage.per_domain, stage.first + at));
  const NcclCommunicator communicator(machine, std::move(hosts));
  const NcclPlanner planner(communicator, collective);
  constexpr double max_bytes = 0x1p50;
  const FoldedCall folded =
      NcclFolder(planner).fold(planner.plan("", static_cast<std::uint64_t>(std::min(bytes, max_bytes))),
                               NcclFolder::Detail::links, progress_between(on_progress, 0, 0.8));
  Load load{.fill_seconds = folded.fluid.fill_seconds, .stream_seconds = folded.fluid.stream_seconds};
  for (const Hop& hop : folded.fluid.hops) charge(load, hop.link, hop.share * folded.fluid.bytes);
  load.limit = folded.limit_seconds > load.seconds() / 2 ? *limits_.insert(folded.limit.words).first
                                                         : *limits_.insert("latency").first;
  return load;
}

Load StepNetwork::sends(StageRanks stage, int first_peer, double bytes) {
  const auto key = std::tuple(stage.per_domain, stage.first, stage.count, first_peer, bytes);
  if (const auto known = sends_.find(key); known != sends_.end()) return known->second;
  if (!send_costs_) send_costs_ = nccl_send_costs(machine, hosts_);
  Load load;
  std::unordered_map<LinkId, double> carried;
  Flow flow;
  for (int at = 0; at < stage.count; ++at) {
    send_costs_->describe(
        {host_of(stage.per_domain, stage.first + at), host_of(stage.per_domain, first_peer + at), 0, bytes}, flow);
    load.fill_seconds = std::max(load.fill_seconds, flow.latency_seconds);
    load.stream_seconds = std::max(load.stream_seconds, flow.bytes / flow.max_bytes_per_second);
    for (const Hop& hop : flow.hops) carried[hop.link] += hop.share * flow.bytes;
  }
  for (const auto& [link, link_bytes] : carried) charge(load, link, link_bytes);
  const auto busiest = std::max_element(load.busy_seconds.begin(), load.busy_seconds.end());
  std::string limit = *busiest < load.stream_seconds ? "the speed of the channels to one peer"
                                                     : machine.link_classes[busiest - load.busy_seconds.begin()].words;
  load.stream_seconds = std::max(load.stream_seconds, *busiest);
  if (load.fill_seconds > load.stream_seconds) limit = "latency";
  load.limit = *limits_.insert(limit).first;
  return sends_[key] = load;
}

void StepNetwork::charge(Load& load, LinkId link, double bytes) const {
  const auto place = static_cast<std::size_t>(class_of(machine, link) - machine.link_classes.data());
  double& busy = load.busy_seconds[std::min(place, Load::link_classes - 1)];
  busy = std::max(busy, bytes / machine.links[link].bytes_per_second);
}

}  // namespace ringside
