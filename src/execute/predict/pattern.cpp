#include "execute/predict/pattern.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "execute/folded/one_host.h"

namespace ringside {
namespace {

bool depends_on_size(const BySize& value) { return value.lowest_per_byte != 0 || !value.pieces.empty(); }

void add_first_steps(const CollectivePlan& plan, int member, Signature& digest) {
  constexpr int max_steps = 32;
  Step step;
  Turn turn{.member = member};
  for (int count = 0; count < max_steps && plan.schedule(plan.call, turn, step); ++count, step.clear()) {
    digest.add(step.repeat);
    for (const Transfer& transfer : step.transfers)
      digest.add(transfer.peer).add_number(share_of_call(plan.call, transfer.bytes));
    turn.number += step.repeat;
  }
}

}  // namespace

double rough_message_count(const std::vector<CollectivePlan>& plans) {
  const CollectivePlan& plan = plans.front();
  // The first member is left out: as the root, it may send far more than the others.
  const int samples = std::min(plan.call.members - 1, 4);
  double transfers = 0;
  Step step;
  for (int member = plan.call.members - samples; member < plan.call.members; ++member) {
    for (Turn turn{.member = member}; plan.schedule(plan.call, turn, step); step.clear()) {
      transfers += static_cast<double>(step.transfers.size() * step.repeat);
      turn.number += step.repeat;
    }
    step.clear();
  }
  return transfers / 2 / std::max(samples, 1) * plan.call.members * plan.lanes * static_cast<double>(plans.size());
}

std::uint64_t pattern_digest(const std::vector<CollectivePlan>& plans) {
  Signature digest;
  digest.add(std::hash<std::string_view>()(plans.front().algorithm));
  for (const CollectivePlan& plan : plans) {
    for (const int member : {0, plan.call.members - 1}) add_first_steps(plan, member, digest);
  }
  return digest.bits();
}

const Pattern& Patterns::of(const std::vector<CollectivePlan>& plans) const {
  return *patterns_.get(pattern_digest(plans), [&] { return std::make_unique<Pattern>(machine_, all_pairs_); });
}

double Pattern::messages(const Plans& plans) const {
  return messages_.get([&] { return rough_message_count(plans); });
}

const RoundSampling& Pattern::sampling(const Plans& plans) const {
  return sampling_.get([&] { return choose_sampling(machine, plans); });
}

double Pattern::busiest_link_seconds(const Plans& plans, Senders senders) const {
  return loads_.get(senders, [&] { return busiest_load(machine, plans, senders); })
      .seconds(machine, plans.front().call);
}

const std::optional<MessageGraph>& Pattern::graph(const Plans& plans) const {
  return graph_.get([&] { return read_folded_graph(machine, plans, sampling(plans).distinct_sends); });
}

const std::optional<MessageGraph>& Pattern::one_host(const Plans& plans) const {
  return one_host_.get([&] { return read_one_host(machine, plans); });
}

const std::vector<GraphStage>& Pattern::stages(const Plans& plans) const {
  return stages_.get([&] { return read_stages(machine, plans); });
}

std::vector<AllPairsPhase> Pattern::pair_phases(const Plans& plans, double max_work_seconds) const {
  const double work_seconds = pair_work_seconds_.get(
      [&] { return all_pairs_phases(plans).empty() ? HUGE_VAL : seconds_to_count_pairs(machine, plans); });
  return work_seconds <= max_work_seconds ? all_pairs_phases(plans) : std::vector<AllPairsPhase>();
}

std::shared_ptr<const FoldedRounds> Pattern::rounds(const Plans& plans,
                                                    const std::function<void(double)>& on_progress) const {
  // Which sends overlap depends on their size where they start at different times, and their overheads may too.
  const bool for_any_size = !sampling(plans).dense && machine.slow_hosts.empty() && !machine.from_simgrid &&
                            !depends_on_size(machine.messaging.isend_overhead_seconds);
  const auto fold = [&] {
    std::optional<FoldedRounds> folded = fold_rounds(machine, plans, sampling(plans), for_any_size, on_progress);
    return folded ? std::make_shared<const FoldedRounds>(std::move(*folded)) : nullptr;
  };
  return for_any_size ? rounds_.get(fold) : fold();
}

}  // namespace ringside
