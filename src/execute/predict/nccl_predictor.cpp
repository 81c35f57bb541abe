// Times NCCL's calls as nccl-tests does: issued back to back, without a barrier between them. The result is the time
// from the end of one call to the end of the next, once that has settled.
//
// In most collectives no member can end before all have started, so each call takes as long as one alone. In a
// broadcast or a reduce, the head of the chain starts the next call while the last one still travels. On one channel,
// the chain's length then drops out of the time. With more channels it comes back in part: they visit the GPUs in
// different orders, and a GPU ends a call only when all its channels have.

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/text.h"
#include "execute/exact.h"
#include "execute/execute.h"
#include "execute/fluid.h"
#include "execute/folded/nccl_folder.h"
#include "execute/predict/nccl_notes.h"
#include "execute/predict/predictor.h"
#include "schedules/nccl/exchange.h"

namespace ringside {
namespace {

/// Calls that overlap are timed over this many, after as many again to fill the pipeline.
constexpr int timed_calls = 4;

/// What the executor gives for repeated calls in fluid form, without its events.
double fluid_period(const CollectivePlan& plan, const FluidForm& fluid) {
  const double busy = fluid.fill_seconds + fluid.stream_seconds;
  if (fluid.chains.size() <= 1) return std::max(busy, plan.launch_seconds);
  std::vector<double> clocks(plan.call.members);
  double filled = 0;
  for (int call = 1; call <= 2 * timed_calls; ++call) {
    const std::vector<double> joined = clocks;
    double flow_end = std::numeric_limits<double>::infinity();
    for (const std::vector<ChainStop>& chain : fluid.chains)
      flow_end = std::min(flow_end, joined[chain.front().member] + busy);
    for (double& clock : clocks) clock = std::max(clock + plan.launch_seconds, flow_end);
    for (const std::vector<ChainStop>& chain : fluid.chains) {
      ChainClock along;
      for (const ChainStop& stop : chain)
        clocks[stop.member] = std::max(clocks[stop.member], along.pass(stop, joined[stop.member]) + fluid.fill_seconds);
    }
    if (call == timed_calls) filled = *std::max_element(clocks.begin(), clocks.end());
  }
  const double period = (*std::max_element(clocks.begin(), clocks.end()) - filled) / timed_calls;
  return std::max({period, busy, plan.launch_seconds});
}

void check_exact_is_feasible(Collective collective, double messages) {
  // An alltoall has all its messages under way at once, which costs this many times as much as in a pipeline.
  constexpr double alltoall_effort = 16;
  const double limit = max_exact_messages / (collective == Collective::alltoall ? alltoall_effort : 1);
  if (messages <= limit) return;
  throw InputError(
      text("an exact simulation would follow {} messages, and the limit is {}; use the folded method, fewer "
           "nodes or smaller sizes",
           with_commas(std::llround(messages)), with_commas(std::llround(limit))));
}

class NcclPredictor final : public Predictor {
 public:
  explicit NcclPredictor(const PredictContext& context)
      : request_(context.request),
        communicator_(context.machine, context.groups, request_.channels),
        planner_(communicator_, request_.collective, 0, request_.protocol),
        folder_(planner_) {
    // All sizes need the same count of the trunks, which can use all cores only before those go to the sizes.
    if (request_.collective == Collective::alltoall && request_.algorithm.empty() && can_count_trunks(context.machine))
      folder_.fold(planner_.plan("", context.members()), NcclFolder::Detail::time, request_.on_progress);
  }

  std::vector<AlgorithmOption> algorithms() const override { return planner_.algorithms(); }
  std::string resolve(const std::string& typed) const override { return planner_.resolve(typed); }

  Row time(const std::string& algorithm, std::uint64_t total_bytes) const override {
    return time_with_progress(algorithm, total_bytes, {});
  }
  Row time_with_progress(const std::string& algorithm, std::uint64_t total_bytes,
                         const OnProgress& on_progress) const override {
    return row_by(algorithm, total_bytes, request_.method == "exact", on_progress);
  }
  /// The plateau mostly needs one more algorithm to be folded, as one or two have been for the rows.
  double share_of_notes() const override {
    const bool folds_more =
        request_.method != "exact" && request_.algorithm.empty() && !is_nccl_exchange(request_.collective);
    return folds_more ? 0.5 / std::sqrt(std::max<std::size_t>(1, request_.sizes.size())) : 0;
  }

  std::vector<std::string> notes(const Prediction& prediction) const override {
    const std::string algorithm =
        request_.algorithm.empty() || equal_ignoring_case(request_.algorithm, "all") ? "" : resolve(request_.algorithm);
    const OnProgress on_progress =
        progress_between(request_.on_progress, 1 - share_of_notes(), 1 - share_of_notes() / 2);
    return explain_nccl(communicator_, prediction,
                        [&](std::uint64_t bytes) { return row_by(algorithm, bytes, false, on_progress); });
  }

 private:
  Row row_by(const std::string& algorithm, std::uint64_t total_bytes, bool exact, const OnProgress& on_progress) const {
    using Kind = Bottleneck::Kind;
    using Detail = NcclFolder::Detail;
    const NcclCall call = planner_.plan(algorithm, total_bytes);
    const CollectivePlan& plan = call.plans.front();
    const bool fixed_shares = exact || request_.method == fixed_shares_method;
    const FoldedCall folded =
        folder_.fold(call, fixed_shares ? Detail::fixed_shares : Detail::time, exact ? nullptr : on_progress);
    const double seconds =
        exact ? exact_period(plan, folded.fluid, total_bytes, on_progress) : fluid_period(plan, folded.fluid);
    Row row = make_row(request_.collective, plan.call.members, total_bytes, seconds);
    row.algorithm = plan.algorithm;
    row.protocol = name_of(call.choice.protocol);
    row.channels = call.chunking.channels;
    row.method = exact ? "exact" : "folded";
    row.bottleneck = folded.limit_seconds > seconds / 2 ? folded.limit : Bottleneck{Kind::latency, "latency"};
    constexpr double rounding = 1e-9;
    if (seconds <= plan.launch_seconds * (1 + rounding)) row.bottleneck = {Kind::launch, "launching on the host"};
    return row;
  }

  /// The fluid form only says how many calls and messages to expect.
  double exact_period(const CollectivePlan& plan, const FluidForm& fluid, std::uint64_t total_bytes,
                      const OnProgress& on_progress) const {
    const Collective collective = request_.collective;
    const int calls = fluid.chains.empty() ? 1 : 2 * timed_calls;
    check_exact_is_feasible(collective, fluid.messages * calls);
    Workload workload;
    add_repeated_calls(workload, communicator_.groups,
                       {.collective = collective, .count = block_bytes(collective, plan.call.members, total_bytes)},
                       calls);
    const Execution execution = execute(communicator_.machine, workload,
                                        {{{collective, std::string(plan.algorithm)}},
                                         request_.protocol,
                                         request_.channels,
                                         Method::exact,
                                         on_progress,
                                         fluid.messages * calls});
    if (calls == 1) return execution.seconds;
    double filled = 0;
    for (std::size_t at = 0; at < execution.operations.size() / 2; ++at)
      filled = std::max(filled, execution.operations[at].end_seconds);
    return std::max((execution.seconds - filled) / timed_calls, plan.launch_seconds);
  }

  const PredictRequest& request_;
  NcclCommunicator communicator_;
  NcclPlanner planner_;
  NcclFolder folder_;
};

}  // namespace

std::unique_ptr<Predictor> nccl_predictor(const PredictContext& context) {
  return std::make_unique<NcclPredictor>(context);
}

}  // namespace ringside
