#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "core/pool.h"
#include "execute/exact.h"
#include "execute/folded/alike.h"
#include "execute/folded/message_sizes.h"

namespace ringside {

/// The schedules of some MPI plans, written out with their routes, for one of each class of members that behave alike.
/// It serves every size of the call at which the schedules have the same steps.
struct MessageGraph {
  /// Part of one of the vectors below.
  struct Range {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
  };
  /// A member on one lane.
  struct Member {
    EndpointId endpoint = 0;
    Range steps;
  };
  struct BusyStep {
    std::int64_t number = 0;
    std::int64_t repeat = 1;
    Range posts;
  };
  struct Post {
    std::uint32_t connection = 0;
    std::uint32_t size = no_index;  // a number of `sizes`, unless this is a receive
    std::uint32_t copies = 1;       // that the member posts at once, to or from members of one class
    bool add = false;

    bool is_send() const { return size != no_index; }
  };
  /// From one member to another. It carries one message at a time.
  struct Connection {
    std::uint32_t sender = 0;
    std::uint32_t receiver = 0;
    std::uint32_t way = 0;
    std::uint32_t copies = 1;  // in the whole job
  };
  /// A route. Its hops lead over classes of links.
  struct Way {
    Message example;
    double latency_seconds = 0;  // of the example, if it were empty
    Range hops;
    // Beyond that, where the way stands for others that are longer or shorter.
    double mean_added_seconds = 0;
    double max_added_seconds = 0;
  };

  std::vector<Member> members;
  std::vector<BusyStep> steps;
  std::vector<Post> posts;
  std::vector<Connection> connections;
  std::vector<Way> ways;
  std::vector<Hop> hops;
  AlikeClasses links;  // of the machine
  /// For each member that was read, the one of `members` that stands for it. Empty if each stands for itself.
  std::vector<std::uint32_t> member_classes;
  MessageSizes sizes;
};

template <typename Item>
std::span<const Item> items_in(const std::vector<Item>& items, MessageGraph::Range range) {
  return {items.data() + range.first, items.data() + range.end};
}

template <typename Item>
std::uint32_t next_place(const std::vector<Item>& items) {
  return static_cast<std::uint32_t>(items.size());
}

/// Reading more sends than this takes over a second. A step that repeats counts once.
constexpr double max_graph_sends = 1.2e6;

/// Nothing on a SimGrid platform, if there are too many sends, or if one doesn't wait for its arrival. With a `period`,
/// only so many members are read, and each stands for those a multiple of that further on.
std::optional<MessageGraph> read_message_graph(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                               int period = 0);

/// Keeps one of each class of members, connections and links. That changes no time.
MessageGraph fold_alike(const Machine& machine, MessageGraph graph);

/// How many lanes one can stand for. Those of a synthesised schedule all send the same; others differ.
int like_lanes(const CollectivePlan& plan);

/// The plans' graph with like members folded; nothing as for read_message_graph. `sends` estimates those of all lanes,
/// so that a graph that is too large need not be begun.
std::optional<MessageGraph> read_folded_graph(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                              double sends = 0);

/// Renumbers the hops, from the machine's links to their classes in `links`.
MessageGraph with_hops_over_classes(const Machine& machine, MessageGraph graph);

struct GraphRunOptions {
  double tolerance = exact_tolerance;
  std::int64_t end_number = std::numeric_limits<std::int64_t>::max();  // steps from this number on are left out
  std::int64_t skipped_repeats = 0;                                    // of each step that has over `long_repeat`
  bool longest_ways = false;  // in place of the mean of those that each stands for
  std::function<void(double)> on_progress;
  /// If set, it has each member's time at the start, in place of the call's overhead, and gets that at the end.
  std::vector<double>* clocks = nullptr;
  double window_seconds =
      0;  // events this close together are taken as one, which saves sharing the links anew for each
};

/// The number of messages that a run follows.
double followed_messages(const MessageGraph& graph, const GraphRunOptions& options = {});

/// The most steps that one member takes.
std::int64_t most_steps(const MessageGraph& graph);

/// What simulate_exact gives for the plans, which must have the steps of those that the graph was read from.
Outcome run_message_graph(const Machine& machine, const MessageGraph& graph, const std::vector<CollectivePlan>& plans,
                          const GraphRunOptions& options = {});

}  // namespace ringside
