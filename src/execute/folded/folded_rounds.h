#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "execute/folded/flows.h"
#include "execute/folded/message_graph.h"
#include "execute/folded/round_sampling.h"

namespace ringside {

/// The rounds that the folded run follows, with like flows, links and members merged. A round is the steps of one
/// number, of all members on all lanes of all plans.
struct FoldedRounds {
  /// Messages that take equally long.
  struct MergedFlow {
    Message example;
    std::uint32_t size = 0;  // a number of `sizes`
    double copies = 0;
    double delay_seconds = 0;  // from the start of the sender's step
    MessageGraph::Range hops;
  };
  /// Those of them that are also treated alike at both ends.
  struct Kind {
    std::uint32_t flow = 0;
    double copies = 1;  // that each is a sample of
    EndpointId receiver = 0;
    bool awaited = false;  // even if it is buffered
    bool reduced = false;
  };
  struct Post {
    std::uint32_t sender = 0;
    std::uint32_t receiver = 0;
    std::uint32_t kind = 0;
  };
  /// Links that have carried the same so far: what those of an earlier class did, and then a merged link's share.
  struct LinkHistory {
    std::uint32_t earlier = 0;
    std::uint32_t link = 0;
  };
  struct Round {
    std::int64_t number = 0;
    double times = 1;                // its repeats, or the rounds of a sweep that it stands for
    std::optional<Sweep> sweep;      // that it is a sample of
    bool has_many_arrivals = false;  // at some member
    std::vector<FoldedFlows::LinkKind> links;
    std::vector<MergedFlow> flows;
    std::vector<Hop> hops;  // over `links`
    std::vector<Kind> kinds;
    std::vector<Post> posts;             // all that the members below receive
    std::vector<LinkHistory> histories;  // numbered on from those of earlier rounds; 0 is that of unused links
  };

  std::vector<EndpointId> members;  // one of each class
  std::vector<Round> rounds;
  std::vector<std::uint32_t> link_histories;  // by link
  MessageSizes sizes;
};

/// For MPI schedules, where what is sent at a step number is received at the same number. A repeated round is read
/// once, and a sweep is sampled. `for_any_size` merges flows without regard to the size of the call, so that the result
/// serves all plans with the same steps. Gives nothing if the plans are too large even so.
std::optional<FoldedRounds> fold_rounds(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                        const RoundSampling& sampling, bool for_any_size,
                                        const std::function<void(double)>& on_progress = {});

}  // namespace ringside
