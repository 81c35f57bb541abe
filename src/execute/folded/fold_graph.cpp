// Shrinks a graph of messages to one member of each class. The vertices to be sorted are the members and the links. A
// connection relates its sender, its receiver and the links on its way, and has a colour of its own from the steps in
// which the two post it. Members of one class then post at the same times, and links of one class carry the same flows
// at the same times. So a class of links can act as one link with the capacity of all.

#include <algorithm>
#include <bit>

#include "execute/folded/flows.h"
#include "execute/folded/message_graph.h"
#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

class GraphColours {
 public:
  GraphColours(const Machine& machine, const MessageGraph& graph)
      : graph_(graph), roles_(graph.connections.size()), way_colours_(graph.ways.size()) {
    for (const MessageGraph::Member& member : graph.members) add_member(machine, member);
    for (const Link& link : machine.links)
      initial.push_back(blend(std::bit_cast<Colour>(link.bytes_per_second), link.fatpipe ? 1 : 2));
  }

  void add_neighbours(const std::vector<Colour>& colours, std::vector<Colour>& sums) {
    const std::size_t first_link = graph_.members.size();
    for (std::size_t way = 0; way < graph_.ways.size(); ++way) {
      way_colours_[way] = Signature().add_number(graph_.ways[way].latency_seconds).bits();
      for (const Hop& hop : items_in(graph_.hops, graph_.ways[way].hops))
        way_colours_[way] += blend(colours[first_link + hop.link], colour_of_share(hop));
    }
    std::vector<Colour> way_sums(graph_.ways.size());
    connection_colours.resize(graph_.connections.size());
    for (std::size_t at = 0; at < graph_.connections.size(); ++at) {
      const MessageGraph::Connection& one = graph_.connections[at];
      const Colour colour =
          blend(blend(colours[one.sender], colours[one.receiver]), roles_[at] + way_colours_[one.way]);
      connection_colours[at] = colour;
      sums[one.sender] += colour;
      sums[one.receiver] += colour ^ colour >> 29;
      way_sums[one.way] += colour;
    }
    for (std::size_t way = 0; way < graph_.ways.size(); ++way) {
      for (const Hop& hop : items_in(graph_.hops, graph_.ways[way].hops))
        sums[first_link + hop.link] += way_sums[way] * colour_of_share(hop);
    }
  }

  std::vector<Colour> initial;  // of the members, and then of the links
  std::vector<std::uint32_t> successors;
  std::vector<Colour> connection_colours;  // of the last pass

 private:
  /// Odd, so that multiplying by it loses nothing.
  static Colour colour_of_share(const Hop& hop) { return Signature().add_number(hop.share).bits() | 1; }

  void add_member(const Machine& machine, const MessageGraph::Member& member) {
    const double slowdown = overhead_factor(machine, member.endpoint);
    const auto own_place = next_place(successors);
    std::uint32_t successor = own_place;
    Colour colour = colour_of_endpoint(machine, member.endpoint);
    for (const MessageGraph::BusyStep& step : items_in(graph_.steps, member.steps)) {
      const Colour when = blend(step.number, step.repeat);
      // Each send delays the later posts, except in a switch, whose posts thus have no order.
      Colour sends_before = 0;
      for (const MessageGraph::Post& post : items_in(graph_.posts, step.posts)) {
        const Colour role = blend(when + sends_before, Colour{post.size} << 1 | (post.add ? 1 : 0));
        roles_[post.connection] += role;
        colour += role;
        if (!post.is_send() || slowdown == 0) continue;
        ++sends_before;
        if (successor == own_place) successor = graph_.connections[post.connection].receiver;
      }
    }
    initial.push_back(colour);
    successors.push_back(successor);
  }

  const MessageGraph& graph_;
  std::vector<Colour> roles_;  // by connection
  std::vector<Colour> way_colours_;
};

/// Moves the links' classes, which follow the members', out of `classes`.
AlikeClasses split_off_links(AlikeClasses& classes, std::uint32_t members) {
  const auto first = std::lower_bound(classes.examples.begin(), classes.examples.end(), members);
  const auto member_classes = static_cast<std::uint32_t>(first - classes.examples.begin());
  AlikeClasses links{{classes.class_of.begin() + members, classes.class_of.end()},
                     {first, classes.examples.end()},
                     {classes.sizes.begin() + member_classes, classes.sizes.end()}};
  for (std::uint32_t& number : links.class_of) number -= member_classes;
  for (std::uint32_t& example : links.examples) example -= members;
  classes.examples.resize(member_classes);
  return links;
}

/// Gives the class of each connection.
std::vector<std::uint32_t> keep_one_of_each_connection(const MessageGraph& graph, const std::vector<Colour>& colours,
                                                       const AlikeClasses& members, MessageGraph& folded) {
  ClassNumbers numbers;
  std::vector<std::uint32_t> classes(graph.connections.size());
  std::vector<std::uint32_t> kept_ways(graph.ways.size(), no_index);
  for (std::size_t at = 0; at < classes.size(); ++at) {
    const MessageGraph::Connection& one = graph.connections[at];
    const auto [number, is_new] = numbers.number_of(Signature().add(colours[at]));
    if (is_new && kept_ways[one.way] == no_index) {
      kept_ways[one.way] = next_place(folded.ways);
      folded.ways.push_back(graph.ways[one.way]);
    }
    if (is_new) {
      folded.connections.push_back(
          {members.class_of[one.sender], members.class_of[one.receiver], kept_ways[one.way], 0});
    }
    ++folded.connections[number].copies;
    classes[at] = number;
  }
  return classes;
}

void keep_member(const MessageGraph& graph, const MessageGraph::Member& member,
                 const std::vector<std::uint32_t>& connection_classes, std::vector<std::uint32_t>& last_posts,
                 MessageGraph& folded) {
  const std::uint32_t first_step = next_place(folded.steps);
  for (const MessageGraph::BusyStep& step : items_in(graph.steps, member.steps)) {
    const std::uint32_t first_post = next_place(folded.posts);
    for (MessageGraph::Post post : items_in(graph.posts, step.posts)) {
      post.connection = connection_classes[post.connection];
      std::uint32_t& last = last_posts[2 * post.connection + (post.is_send() ? 1 : 0)];
      if (last != no_index && last >= first_post) {
        ++folded.posts[last].copies;
      } else {
        last = next_place(folded.posts);
        folded.posts.push_back(post);
      }
    }
    folded.steps.push_back({step.number, step.repeat, {first_post, next_place(folded.posts)}});
  }
  folded.members.push_back({member.endpoint, {first_step, next_place(folded.steps)}});
}

}  // namespace

MessageGraph with_hops_over_classes(const Machine& machine, MessageGraph graph) {
  std::vector<Hop> hops;
  for (MessageGraph::Way& way : graph.ways) {
    const std::uint32_t first = next_place(hops);
    append_merged_hops(machine, items_in(graph.hops, way.hops), graph.links.class_of, hops);
    way.hops = {first, next_place(hops)};
  }
  graph.hops = std::move(hops);
  return graph;
}

MessageGraph fold_alike(const Machine& machine, MessageGraph graph) {
  GraphColours colours(machine, graph);
  AlikeClasses members = find_alike(std::move(colours.initial), std::move(colours.successors),
                                    [&](const auto& now, auto& sums) { colours.add_neighbours(now, sums); });
  MessageGraph folded{.links = split_off_links(members, next_place(graph.members))};
  if (members.examples.size() == graph.members.size()) return graph;

  const std::vector<std::uint32_t> connection_classes =
      keep_one_of_each_connection(graph, colours.connection_colours, members, folded);
  std::vector<std::uint32_t> last_posts(2 * folded.connections.size(), no_index);
  for (const std::uint32_t example : members.examples)
    keep_member(graph, graph.members[example], connection_classes, last_posts, folded);
  folded.member_classes.assign(members.class_of.begin(), members.class_of.begin() + std::ssize(graph.members));
  folded.hops = std::move(graph.hops);
  folded.sizes = std::move(graph.sizes);
  return with_hops_over_classes(machine, std::move(folded));
}

}  // namespace ringside
