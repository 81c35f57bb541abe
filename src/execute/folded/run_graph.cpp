// Runs a graph of messages by the rules of the exact run, and with the same engine. It needs no matching, since each
// connection carries its messages in order. It needs no timers either: a member keeps a clock that runs ahead of the
// engine's by its overheads, and a flow that starts later than now gets the difference as latency.

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "core/error.h"
#include "engine/network.h"
#include "execute/folded/flows.h"
#include "execute/folded/message_graph.h"
#include "execute/folded/round_sampling.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

std::int64_t repeats_to_run(const MessageGraph::BusyStep& step, const GraphRunOptions& options) {
  const std::int64_t repeats = step.repeat - (step.repeat > long_repeat ? options.skipped_repeats : 0);
  return std::clamp<std::int64_t>(options.end_number - step.number, 0, repeats);
}

std::vector<Link> links_of_classes(const Machine& machine, const AlikeClasses& classes) {
  std::vector<Link> links;
  links.reserve(classes.examples.size());
  for (std::size_t at = 0; at < classes.examples.size(); ++at)
    links.push_back(merged_link(machine, classes.examples[at], classes.sizes[at]));
  return links;
}

class GraphRun {
 public:
  GraphRun(const Machine& machine, const MessageGraph& graph, const std::vector<CollectivePlan>& plans,
           const GraphRunOptions& options)
      : machine_(machine),
        graph_(graph),
        options_(options),
        costs_(machine),
        links_(links_of_classes(machine, graph.links)),
        network_(links_, {options.tolerance, std::max(options.window_seconds, machine.messaging.event_window_seconds)}),
        members_(graph.members.size()),
        connections_(graph.connections.size()),
        ways_(graph.ways.size()) {
    const Messaging& model = machine.messaging;
    for (const double bytes : graph.sizes.bytes_in(plans)) {
      sizes_.push_back({bytes, send_overhead_seconds(model, bytes, false), receive_overhead_seconds(model, bytes),
                        is_eager(model, bytes)});
    }
  }

  Outcome run() {
    for (std::uint32_t at = 0; at < members_.size(); ++at) {
      Member& member = members_[at];
      member.slowdown = overhead_factor(machine_, graph_.members[at].endpoint);
      member.clock = member.overhead_seconds = machine_.messaging.call_overhead_seconds * member.slowdown;
      if (options_.clocks != nullptr)
        std::tie(member.clock, member.overhead_seconds) = std::pair((*options_.clocks)[at], 0);
      member.next_step = graph_.members[at].steps.first;
      go_on(at);
    }
    constexpr std::uint64_t messages_per_report = 1 << 14;
    const double all = options_.on_progress ? followed_messages(graph_, options_) : 0;
    std::uint64_t arrived = 0;
    for (auto ended = network_.advance(); !ended.empty(); ended = network_.advance()) {
      prefetch(ended);
      for (const Token connection : ended) {
        arrive(static_cast<std::uint32_t>(connection));
        if (++arrived % messages_per_report == 0 && all > 0) options_.on_progress(static_cast<double>(arrived) / all);
      }
    }
    if (options_.clocks != nullptr) std::ranges::transform(members_, options_.clocks->begin(), &Member::clock);
    return outcome();
  }

 private:
  struct Size {
    double bytes;
    double sending_seconds;
    double receiving_seconds;
    bool eager;
  };
  struct Member {
    double clock = 0;  // when it is done with all that has happened so far
    double slowdown = 0;
    std::uint32_t next_step = 0;
    std::uint32_t awaited = 0;
    std::int64_t repeats_left = 0;
    std::int64_t steps = 0;
    double overhead_seconds = 0;
    double add_seconds = 0;
  };
  struct Connection {
    double posted_seconds = 0;                    // of the send or the receive that waits for the other
    const MessageGraph::Post* receive = nullptr;  // posted, and without its message
    std::uint32_t size = 0;                       // of the last send
    bool send_waits = false;
    // Eager messages that came before their receives.
    std::uint32_t first_early = no_index;
    std::uint32_t last_early = no_index;
  };
  struct EarlyMessage {
    std::uint32_t size = 0;
    std::uint32_t next = no_index;
  };
  /// With the flow of its last message.
  struct Way {
    std::uint32_t size = no_index;
    double bytes = 0;
    double latency_seconds = 0;
    double max_bytes_per_second = 0;
    double carried_bytes = 0;
  };

  /// In passes, each of which needs only what the last has fetched, so that the cache misses overlap.
  [[gnu::always_inline]] void prefetch(std::span<const Token> ended) const {
    for (const Token at : ended) {
      __builtin_prefetch(&graph_.connections[at]);
      __builtin_prefetch(&connections_[at]);
    }
    for (const Token at : ended) {
      __builtin_prefetch(connections_[at].receive);
      __builtin_prefetch(&members_[graph_.connections[at].sender]);
      __builtin_prefetch(&members_[graph_.connections[at].receiver]);
    }
    for (const Token at : ended) {
      for (const std::uint32_t member : {graph_.connections[at].sender, graph_.connections[at].receiver})
        __builtin_prefetch(graph_.steps.data() + members_[member].next_step);
    }
  }

  void go_on(std::uint32_t at) {
    Member& member = members_[at];
    while (member.awaited == 0) {
      while (member.repeats_left == 0) {
        if (member.next_step == graph_.members[at].steps.end) return;
        member.repeats_left = repeats_to_run(graph_.steps[member.next_step++], options_);
      }
      --member.repeats_left;
      ++member.steps;
      double handling_seconds = 0;
      for (const MessageGraph::Post& post : items_in(graph_.posts, graph_.steps[member.next_step - 1].posts)) {
        if (post.is_send()) {
          post_send(member, post);
        } else {
          handling_seconds += post_receive(at, post);
        }
      }
      member.clock += handling_seconds;
    }
  }

  void post_send(Member& member, const MessageGraph::Post& post) {
    const Size& size = sizes_[post.size];
    member.clock += size.sending_seconds * member.slowdown;
    member.overhead_seconds += size.sending_seconds * member.slowdown;
    ++member.awaited;
    Connection& connection = connections_[post.connection];
    connection.size = post.size;
    if (size.eager || connection.receive != nullptr) {
      return start(post.connection, size.eager ? member.clock : std::max(member.clock, connection.posted_seconds));
    }
    connection.send_waits = true;
    connection.posted_seconds = member.clock;
  }

  /// Gives the time to handle the message, if that has come already.
  double post_receive(std::uint32_t at, const MessageGraph::Post& post) {
    Connection& connection = connections_[post.connection];
    if (connection.first_early != no_index) {
      const EarlyMessage early = early_[connection.first_early];
      early_.release(std::exchange(connection.first_early, early.next));
      return handle(at, post, early.size);
    }
    Member& member = members_[at];
    ++member.awaited;
    connection.receive = &post;
    if (std::exchange(connection.send_waits, false))
      start(post.connection, std::max(member.clock, connection.posted_seconds));
    connection.posted_seconds = member.clock;
    return 0;
  }

  double handle(std::uint32_t at, const MessageGraph::Post& receive, std::uint32_t size) {
    Member& member = members_[at];
    const double overhead = sizes_[size].receiving_seconds * member.slowdown * receive.copies;
    const double adding =
        receive.add ? reduction_seconds(machine_, graph_.members[at].endpoint, sizes_[size].bytes) * receive.copies : 0;
    member.overhead_seconds += overhead;
    member.add_seconds += adding;
    return overhead + adding;
  }

  void start(std::uint32_t connection, double seconds) {
    const MessageGraph::Connection& ends = graph_.connections[connection];
    const MessageGraph::Way& route = graph_.ways[ends.way];
    Way& way = ways_[ends.way];
    if (way.size != connections_[connection].size) {
      way.size = connections_[connection].size;
      Message message = route.example;
      message.bytes = sizes_[way.size].bytes;
      Flow flow;
      costs_.describe(message, flow);
      const double added_seconds = options_.longest_ways ? route.max_added_seconds : route.mean_added_seconds;
      way = {way.size, flow.bytes, flow.latency_seconds + added_seconds, flow.max_bytes_per_second, way.carried_bytes};
    }
    // All flows weigh the same, and so a fat pipe is a limit on each one's rate, which costs the engine less.
    double max_rate = way.max_bytes_per_second;
    hops_.clear();
    for (const Hop& hop : items_in(graph_.hops, route.hops)) {
      if (links_[hop.link].fatpipe) {
        max_rate = std::min(max_rate, links_[hop.link].bytes_per_second / hop.share);
      } else {
        append(hops_, hop);
      }
    }
    way.carried_bytes += way.bytes * ends.copies;
    messages_ += ends.copies;
    // A flow's start and its end each come half a window early, on average.
    seconds += options_.window_seconds;
    network_.start({.hops = hops_,
                    .bytes = way.bytes,
                    .latency_seconds = seconds - network_.now() + way.latency_seconds,
                    .max_bytes_per_second = max_rate,
                    .copies = static_cast<double>(ends.copies)},
                   connection);
  }

  void arrive(std::uint32_t at) {
    const MessageGraph::Connection& ends = graph_.connections[at];
    Connection& connection = connections_[at];
    const MessageGraph::Post* receive = std::exchange(connection.receive, nullptr);
    if (receive != nullptr) {
      end_wait(ends.receiver, handle(ends.receiver, *receive, connection.size));
    } else {
      const std::uint32_t early = early_.add({connection.size});
      (connection.first_early == no_index ? connection.first_early : early_[connection.last_early].next) = early;
      connection.last_early = early;
    }
    end_wait(ends.sender, 0);
  }

  void end_wait(std::uint32_t at, double handling_seconds) {
    Member& member = members_[at];
    member.clock = std::max(member.clock, network_.now()) + handling_seconds;
    if (--member.awaited == 0) go_on(at);
  }

  Outcome outcome() const {
    if (network_.outstanding() > 0) throw InputError("a transfer never ends; check that every bandwidth is above zero");
    Outcome outcome{.messages = messages_};
    for (const Member& member : members_) {
      if (member.awaited > 0) throw std::logic_error("the schedule is faulty: its members wait for each other");
      if (member.clock < outcome.seconds) continue;
      outcome.seconds = member.clock;
      outcome.steps = member.steps;
      outcome.overhead_seconds = member.overhead_seconds;
      outcome.add_seconds = member.add_seconds;
    }
    std::vector<double> bytes(links_.size());
    for (std::size_t way = 0; way < ways_.size(); ++way) {
      for (const Hop& hop : items_in(graph_.hops, graph_.ways[way].hops))
        bytes[hop.link] += ways_[way].carried_bytes * hop.share / graph_.links.sizes[hop.link];
    }
    outcome.links.reserve(machine_.links.size());
    for (const std::uint32_t link_class : graph_.links.class_of) outcome.links.push_back({bytes[link_class]});
    return outcome;
  }

  const Machine& machine_;
  const MessageGraph& graph_;
  const GraphRunOptions& options_;
  MpiCostModel costs_;
  std::vector<Link> links_;
  Network network_;
  std::vector<Size> sizes_;
  std::vector<Member> members_;
  std::vector<Connection> connections_;
  std::vector<Way> ways_;
  Pool<EarlyMessage> early_;
  std::vector<Hop> hops_;
  std::uint64_t messages_ = 0;
};

}  // namespace

double followed_messages(const MessageGraph& graph, const GraphRunOptions& options) {
  double posts = 0;
  for (const MessageGraph::BusyStep& step : graph.steps)
    posts += static_cast<double>(repeats_to_run(step, options)) * (step.posts.end - step.posts.first);
  return posts / 2;
}

std::int64_t most_steps(const MessageGraph& graph) {
  std::int64_t most = 0;
  for (const MessageGraph::Member& member : graph.members) {
    std::int64_t steps = 0;
    for (const MessageGraph::BusyStep& step : items_in(graph.steps, member.steps)) steps += step.repeat;
    most = std::max(most, steps);
  }
  return most;
}

Outcome run_message_graph(const Machine& machine, const MessageGraph& graph, const std::vector<CollectivePlan>& plans,
                          const GraphRunOptions& options) {
  return GraphRun(machine, graph, plans, options).run();
}

}  // namespace ringside
