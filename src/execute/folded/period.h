#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "core/lazy.h"
#include "execute/folded/message_graph.h"
#include "execute/folded/round_sampling.h"

namespace ringside {

/// The repeats after which members are taken to have reached a steady period, and over which it is then measured.
constexpr int settling_repeats = 8;

/// Over many rounds, members drift apart until they no longer use a shared link at the same moment. Only an exact run
/// sees that, and so this runs a few of the rounds to find the time that each takes once the members have settled. One
/// object serves all plans that have the same steps.
class Periods {
 public:
  double of_repeat(const Machine& machine, const std::vector<CollectivePlan>& plans, std::int64_t number) const;
  /// The mean over the sweep. Nothing if the members are too many.
  std::optional<double> of_sweep(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                 const Sweep& sweep) const;

 private:
  /// Of `rounds` more, after `settling` rounds of the plans, which are excerpts from round `number` on.
  /// Only so many `hosts` are followed, unless that is 0.
  double per_round(const Machine& machine, const std::vector<CollectivePlan>& excerpts, std::int64_t number,
                   std::int64_t settling, std::int64_t rounds, int hosts = 0) const;

  LazyMap<std::int64_t, std::optional<MessageGraph>> graphs_;  // by that number
};

/// The fewest repeats among the steps that have over `long_repeat`. 0 if there is none, or if they can't all be cut
/// short by as many, because a connection would lose more sends than receives.
std::int64_t shortest_long_repeat(const MessageGraph& graph);

/// Runs the graph twice, with those steps cut short to leave `kept` and a third of that of the fewest repeats, and
/// takes each further repeat to add as much as those between the two did.
Outcome extrapolate_repeats(const Machine& machine, const MessageGraph& graph, const std::vector<CollectivePlan>& plans,
                            std::int64_t kept, const std::function<void(double)>& on_progress = {});

}  // namespace ringside
