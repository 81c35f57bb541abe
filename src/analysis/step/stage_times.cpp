#include "analysis/step/stage_times.h"

#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

/// The share of an alltoall's bytes that is left if a token goes only once to each NVLink domain or, within one, GPU.
double deduplicated_share(const PlacedLayout& placed) {
  const double ep = placed.layout.ep;
  const double destinations = ep > placed.per_domain ? ep / placed.per_domain : ep;
  const double chosen = placed.training.model.experts_per_token;
  return destinations * (1 - std::pow(1 - 1 / destinations, chosen)) / chosen;
}

TimedPass timed_pass(const PlacedLayout& placed, const BlockPass& pass, int stage, bool rough) {
  TimedPass timed{.compute_seconds = pass.compute_seconds};
  for (const BlockCalls& calls : pass.calls) {
    const bool deduplicates = calls.group == Parallelism::expert && placed.training.software.deepep;
    const Load call = placed.network.collective(placed.ranks_of(stage), placed.groups_of(calls.group), calls.collective,
                                                calls.bytes * (deduplicates ? deduplicated_share(placed) : 1), rough);
    if (call.seconds() <= 0) continue;
    const double hidden = std::min(calls.overlap * calls.count, calls.cover_seconds / call.seconds());
    const auto group = static_cast<std::size_t>(calls.group);
    timed.beside[group].add(call, hidden);
    timed.after[group].add(call, calls.count - hidden);
    timed.compute_seconds += placed.training.constants.interference * hidden * call.seconds();
  }
  timed.launch_seconds = std::max(0.0, pass.launch_seconds - timed.seconds());
  return timed;
}

/// DDP's buckets have 25 MiB, but never split a matrix. Otherwise they are Megatron's.
double bucket_parameters(const Training& training, const Layout& layout) {
  const Transformer& model = training.model;
  const double matrix = 1.0 * model.hidden * model.ffn / layout.tp;
  const double wanted = layout.zero == 0 && training.software.overlap
                            ? std::max(25 * 0x1p20 / training.software.bytes_per_reduced_gradient(), matrix)
                            : std::max(40e6, 1e6 * layout.dp);
  return std::min(wanted, total_parameters(model) / layout.tp / layout.pp);
}

/// Adds the calls for `parameters` that `groups` share, in calls of `bucket` parameters.
void add_data_calls(const PlacedLayout& placed, TimedBlock& block, double parameters, double bucket, RankGroups groups,
                    int stage, bool rough) {
  if (parameters <= 0) return;
  const auto add = [&](Load& load, RankGroups among, Collective collective, double bytes_each) {
    load.add(placed.network.collective(placed.ranks_of(stage), among, collective, bucket * bytes_each, rough),
             parameters / bucket);
  };

  const double gradient_bytes = placed.training.software.bytes_per_reduced_gradient();
  if (placed.layout.zero == 0) return add(block.reduce, groups, Collective::allreduce, gradient_bytes);
  add(block.gather, groups, Collective::allgather, 2);
  add(block.reduce, groups, Collective::reduce_scatter, gradient_bytes);
  const int span = groups.stride * groups.members;
  add(block.reduce_shards, {span, placed.layout.stage_gpus() / span}, Collective::allreduce,
      gradient_bytes / groups.members);
}

}  // namespace

double TimedPass::seconds() const {
  double sum = compute_seconds + launch_seconds;
  for (const Load& load : after) sum += load.seconds();
  return sum;
}

void TimedPass::add(const TimedPass& pass) {
  compute_seconds += pass.compute_seconds;
  launch_seconds += pass.launch_seconds;
  for (std::size_t group = 0; group < block_parallelisms; ++group) {
    beside[group].add(pass.beside[group], 1);
    after[group].add(pass.after[group], 1);
  }
}

RankGroups PlacedLayout::groups_of(Parallelism parallelism) const {
  if (parallelism == Parallelism::tensor) return {1, layout.tp};
  if (parallelism == Parallelism::context) return {layout.tp, layout.cp};
  if (parallelism == Parallelism::expert) return {1, layout.ep};
  return {layout.tp, layout.zero == 0 ? layout.dp * layout.cp : layout.shard_group};
}

StageTimes PlacedLayout::times_of(int stage, bool rough) const {
  // FSDP (ZeRO-2 and ZeRO-3) uses no buckets, but a call for each block.
  const double bucket = bucket_parameters(training, layout);
  StageTimes times;
  for (std::size_t kind = 0; kind < block_kinds; ++kind) {
    const BlockCosts& costs = blocks.costs[kind];
    TimedBlock& block = times.blocks[kind];
    block.forward = timed_pass(*this, costs.forward, stage, rough);
    block.backward = timed_pass(*this, costs.backward, stage, rough);
    add_data_calls(*this, block, costs.parameters, layout.zero >= 2 ? costs.parameters : bucket,
                   groups_of(Parallelism::data), stage, rough);
    add_data_calls(*this, block, costs.expert_parameters, layout.zero >= 2 ? costs.expert_parameters : bucket,
                   {layout.ep, layout.stage_gpus() / layout.ep}, stage, rough);
  }
  return times;
}

Load PlacedLayout::send(int from_stage, int to_stage, bool rough) const {
  // Each tensor-parallel rank sends its share. Without sequence parallelism the receivers then gather the whole.
  const double bytes = 2 * tokens_per_microbatch(training, layout) * training.model.hidden;
  constexpr double rough_bytes = 1 << 24;
  Load load;
  if (rough) {
    load = network.sends(ranks_of(from_stage), ranks_of(to_stage).first, rough_bytes);
    load.stream_seconds *= bytes / layout.tp / rough_bytes;
  } else {
    load.add(network.sends(ranks_of(from_stage), ranks_of(to_stage).first, bytes / layout.tp), 1);
  }
  if (!training.software.sequence_parallel)
    load.add(
        network.collective(ranks_of(to_stage), groups_of(Parallelism::tensor), Collective::allgather, bytes, rough), 1);
  return load;
}

double PlacedLayout::optimiser_seconds_of(int stage) const {
  const std::array<int, block_kinds> counts = blocks_in_stage(blocks, layout, stage);
  double owned = 0;
  for (std::size_t kind = 0; kind < block_kinds; ++kind)
    owned += counts[kind] * owned_parameters(blocks.costs[kind], layout);
  return optimiser_seconds(training, owned);
}

}  // namespace ringside
