// Synthesises an allgather for any graph. Each member's block is cut into a few chunks. In every round, a member looks
// at the chunks that its neighbours hold and it lacks, and fetches as many as its links can carry in the round, each
// from one neighbour. Which link takes which chunk is left to arc_matching.h. Where not all
// fit, the chunks that the fewest members hold go first, which keeps a thin link from carrying what is about to arrive
// by another way.
//
// No chunk reaches a member twice. So if rounds are long enough for all that is on offer, and the graph is as regular
// as a torus, there are as many rounds as the graph's diameter and all links are full in each: both the least latency
// and the least time for the bytes. On an irregular graph such rounds leave links idle. Shorter ones build up a backlog
// that keeps the slowest member's links full, at the price of more latencies. Several paces are tried, for different
// sizes. On a small graph of unequal links, so are finer chunks, in rounds that fill a link with whole ones.
// Where fast links form clusters, as the ranks of a host do, each pace is also tried with the rule that a chunk enters
// a cluster only once.

#include "schedules/synthesis/flooding.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <set>
#include <utility>

#include "core/cancel.h"
#include "core/disjoint_sets.h"
#include "schedules/synthesis/arc_matching.h"

namespace ringside {
namespace {

double rate_into(const NeighbourGraph& graph, int member) {
  double rate = 0;
  for (std::uint32_t arc = graph.first_arcs[member]; arc < graph.first_arcs[member + 1]; ++arc)
    rate += graph.arcs[arc].bytes_per_second;
  return rate;
}

/// For each member, one that stands for its cluster: the members joined by links that are clearly faster than those
/// which the graph needs to hang together.
std::vector<std::size_t> clusters_of(const NeighbourGraph& graph) {
  constexpr double clearly_faster = 1.5;
  std::vector<NeighbourGraph::Arc> arcs = graph.arcs;
  std::sort(arcs.begin(), arcs.end(),
            [](const auto& a, const auto& b) { return a.bytes_per_second > b.bytes_per_second; });
  DisjointSets all(graph.members());
  double needed = 0;
  for (const NeighbourGraph::Arc& arc : arcs) {
    if (all.join(arc.peer, graph.arcs[arc.reverse].peer)) needed = arc.bytes_per_second;
  }
  DisjointSets fast(graph.members());
  for (const NeighbourGraph::Arc& arc : arcs) {
    if (arc.bytes_per_second > clearly_faster * needed) fast.join(arc.peer, graph.arcs[arc.reverse].peer);
  }
  std::vector<std::size_t> clusters(graph.members());
  for (std::size_t member = 0; member < clusters.size(); ++member) clusters[member] = fast.leader_of(member);
  return clusters;
}

class Flooder {
 public:
  Flooder(const NeighbourGraph& graph, const Pace& pace, const OnMessage& on_message)
      : graph_(graph),
        pace_(pace),
        on_message_(on_message),
        members_(graph.members()),
        chunks_(members_ * pace.chunks),
        words_((chunks_ + 63) / 64),
        held_(members_ * words_),
        holders_(chunks_, 1),
        lacking_(members_, chunks_ - pace.chunks),
        clocks_(members_) {
    if (pace.by_cluster) {
      clusters_ = clusters_of(graph);
      entered_.resize(held_.size());
    }
    for (std::uint32_t chunk = 0; chunk < chunks_; ++chunk) {
      hold(static_cast<int>(chunk) / pace.chunks, chunk);
      enter(static_cast<int>(chunk) / pace.chunks, chunk);
    }
  }

  Flooding run() {
    Flooding result{pace_};
    while (*std::max_element(lacking_.begin(), lacking_.end()) > 0) {
      throw_if_cancelled();
      std::vector<std::uint32_t> received(graph_.arcs.size());
      const std::int64_t round = result.rounds();
      // A round is too short if all that is on offer lies behind slow links.
      for (double time = round_time(); arrivals_.empty(); time *= 2) {
        for (int member = 0; member < members_; ++member) fetch(member, round, time, received);
      }
      for (const auto& [member, chunk] : arrivals_) hold(member, chunk);
      arrivals_.clear();
      advance_clocks(received);
      if (round > 0 && result.stretches.back().received == received) {
        ++result.stretches.back().rounds;
      } else {
        result.stretches.push_back({round, 1, std::move(received)});
      }
    }
    result.seconds_per_byte = *std::max_element(clocks_.begin(), clocks_.end()) / chunks_;
    return result;
  }

  double work = 0;  // in offers looked at, of which a core does some 50 million a second

 private:
  void hold(int member, std::uint32_t chunk) { held_[member * words_ + chunk / 64] |= std::uint64_t{1} << chunk % 64; }
  void enter(int member, std::uint32_t chunk) {
    if (pace_.by_cluster) entered_[clusters_[member] * words_ + chunk / 64] |= std::uint64_t{1} << chunk % 64;
  }
  const NeighbourGraph::Arc* arcs_of(int member) const { return &graph_.arcs[graph_.first_arcs[member]]; }

  /// Calls take(first chunk, chunks on offer as bits, the same by arc) for each word of chunks that has any.
  template <typename Take>
  void scan_offers(int member, Take&& take) const {
    const int degree = static_cast<int>(graph_.degree(member));
    const NeighbourGraph::Arc* arcs = arcs_of(member);
    std::array<std::uint64_t, NeighbourGraph::max_neighbours> by_arc;
    for (std::size_t word = 0; word < words_; ++word) {
      const std::uint64_t lacking = ~held_[member * words_ + word];
      if (lacking == 0) continue;
      std::uint64_t offered = 0;
      for (int arc = 0; arc < degree; ++arc) {
        by_arc[arc] = held_[arcs[arc].peer * words_ + word] & lacking;
        if (pace_.by_cluster && clusters_[arcs[arc].peer] != clusters_[member])
          by_arc[arc] &= ~entered_[clusters_[member] * words_ + word];
        offered |= by_arc[arc];
      }
      if (offered != 0) take(static_cast<std::uint32_t>(word * 64), offered, by_arc.data());
    }
  }

  /// For all that is on offer to a member, in whole chunks, over the arcs that offer anything.
  double time_for_offers(int member) const {
    const int degree = static_cast<int>(graph_.degree(member));
    const NeighbourGraph::Arc* arcs = arcs_of(member);
    double offers = 0;
    ArcSet offering = 0;
    scan_offers(member, [&](std::uint32_t, std::uint64_t offered, const std::uint64_t* by_arc) {
      offers += std::popcount(offered);
      for (int arc = 0; arc < degree; ++arc) offering |= ArcSet{by_arc[arc] != 0} << arc;
    });
    if (offers == 0) return 0;
    double rate = 0;
    for (ArcSet left = offering; left != 0; left &= left - 1) rate += arcs[std::countr_zero(left)].bytes_per_second;
    for (double time = offers / rate;;) {
      double room = 0;
      double next = std::numeric_limits<double>::infinity();
      for (ArcSet left = offering; left != 0; left &= left - 1) {
        const NeighbourGraph::Arc& arc = arcs[std::countr_zero(left)];
        room += chunks_within(time, arc);
        next = std::min(next, (chunks_within(time, arc) + 1) / arc.bytes_per_second);
      }
      if (room >= offers) return time;
      time = next;
    }
  }

  double round_time() const {
    double time = pace_.round_seconds;
    for (int member = 0; member < members_ && pace_.round_seconds == 0; ++member)
      time = std::max(time, time_for_offers(member));
    return time;
  }

  /// False if some don't fit.
  bool match_offers(int member, double time, bool until_full) {
    matching_.begin(arcs_of(member), static_cast<int>(graph_.degree(member)), time);
    return std::all_of(offers_.begin(), offers_.end(), [&](const Offer& offer) {
      return matching_.add(offer) || (until_full && !matching_.is_full());
    });
  }

  void fetch(int member, std::int64_t round, double time, std::vector<std::uint32_t>& received) {
    const int degree = static_cast<int>(graph_.degree(member));
    offers_.clear();
    scan_offers(member, [&](std::uint32_t first, std::uint64_t offered, const std::uint64_t* by_arc) {
      for (; offered != 0; offered &= offered - 1) {
        const int bit = std::countr_zero(offered);
        ArcSet arcs = 0;
        for (int arc = 0; arc < degree; ++arc) arcs |= (by_arc[arc] >> bit & 1) << arc;
        offers_.push_back({first + bit, arcs});
      }
    });
    work += static_cast<double>(offers_.size()) + static_cast<double>(words_ * degree) / 16;
    std::size_t room = 0;
    for (int arc = 0; arc < degree; ++arc) room += chunks_within(time, arcs_of(member)[arc]);
    if (offers_.size() > room || !match_offers(member, time, false)) {
      sort_rarest_first(member);
      match_offers(member, time, true);
    }
    for (int arc = 0; arc < degree; ++arc) {
      const std::vector<Offer>& taken = matching_.taken[arc];
      received[graph_.first_arcs[member] + arc] = static_cast<std::uint32_t>(taken.size());
      lacking_[member] -= static_cast<std::uint32_t>(taken.size());
      std::vector<std::uint32_t> chunks;
      for (const Offer& offer : taken) {
        arrivals_.emplace_back(member, offer.chunk);
        ++holders_[offer.chunk];
        enter(member, offer.chunk);
        if (on_message_) chunks.push_back(offer.chunk);
      }
      if (!chunks.empty()) on_message_(round, arcs_of(member)[arc].peer, member, chunks);
    }
  }

  /// Among equally rare chunks, each member starts after its own, so that neighbours don't all fetch the same.
  void sort_rarest_first(int member) {
    const std::uint32_t own = member * pace_.chunks;
    const auto rank_of = [&](const Offer& offer) {
      return std::uint64_t{holders_[offer.chunk]} << 32 | (offer.chunk - own);
    };
    std::sort(offers_.begin(), offers_.end(), [&](const Offer& a, const Offer& b) { return rank_of(a) < rank_of(b); });
    work += 3 * static_cast<double>(offers_.size());
  }

  /// A message starts once both its ends have finished the round before.
  void advance_clocks(const std::vector<std::uint32_t>& received) {
    const std::vector<double> before = clocks_;
    for (int member = 0; member < members_; ++member) {
      for (std::uint32_t at = graph_.first_arcs[member]; at < graph_.first_arcs[member + 1]; ++at) {
        if (received[at] == 0) continue;
        const NeighbourGraph::Arc& arc = graph_.arcs[at];
        const double end = std::max(before[member], before[arc.peer]) + received[at] / arc.bytes_per_second;
        for (const int side : {member, arc.peer}) clocks_[side] = std::max(clocks_[side], end);
      }
    }
  }

  const NeighbourGraph& graph_;
  Pace pace_;
  const OnMessage& on_message_;
  int members_;
  std::uint32_t chunks_;  // of all members
  std::size_t words_;
  std::vector<std::uint64_t> held_;     // for each member, a bit for each chunk
  std::vector<std::uint32_t> holders_;  // by chunk, with those who get it in this round
  std::vector<std::uint32_t> lacking_;  // by member
  std::vector<double> clocks_;
  std::vector<std::size_t> clusters_;
  std::vector<std::uint64_t> entered_;                   // as held_, for each cluster, with what it gets in this round
  std::vector<std::pair<int, std::uint32_t>> arrivals_;  // of this round: the member and the chunk
  std::vector<Offer> offers_;
  ArcMatching matching_;
};

/// With as many chunks as a member has links, whatever is on offer divides evenly among them. The work grows with the
/// chunks and with the square of the members, and rounding matters least where there are many members.
int chunks_for(const NeighbourGraph& graph) {
  constexpr int max_members_with_many = 32;
  constexpr int many_chunks = 12;  // divides by 2, 3, 4 and 6 links
  constexpr double max_deliveries = 1 << 23;
  const int members = graph.members();
  const std::uint32_t degree = graph.degree(0);
  const auto is_like_first = [&](const NeighbourGraph::Arc& arc) {
    return graph.degree(arc.peer) == degree && arc.bytes_per_second == graph.arcs.front().bytes_per_second;
  };
  if (std::all_of(graph.arcs.begin(), graph.arcs.end(), is_like_first)) {
    if (static_cast<int>(degree) == members - 1) return 1;
    return std::clamp(static_cast<int>(max_deliveries / members / members), 1, static_cast<int>(degree));
  }
  return std::clamp(many_chunks * max_members_with_many / members, 1, many_chunks);
}

/// Rounds in which a link of some speed carries one, two or three whole chunks, for ever finer chunks. Only for small
/// graphs of unequal links, where rounding loses most and a flooding costs least.
std::vector<Pace> paces_of_whole_chunks(const NeighbourGraph& graph, int chunks) {
  constexpr int max_members = 24;
  constexpr double max_ratio = 16;
  std::set<double> rates;
  for (const NeighbourGraph::Arc& arc : graph.arcs) rates.insert(arc.bytes_per_second);
  if (graph.members() > max_members || rates.size() < 2) return {};
  std::set<double, std::greater<>> times;
  for (const double rate : rates) {
    for (int whole = 1; whole <= 3 && rate * max_ratio >= *rates.rbegin(); ++whole) times.insert(whole / rate);
  }
  std::vector<Pace> paces;
  for (const int finer : {1, 2, 4}) {
    for (const double time : times) {
      if (time * *rates.rbegin() >= finer) paces.push_back({chunks * finer, time});
    }
  }
  return paces;
}

}  // namespace

Flooding flood(const NeighbourGraph& graph, const Pace& pace, const OnMessage& on_message) {
  return Flooder(graph, pace, on_message).run();
}

std::vector<Flooding> flood_at_several_paces(const NeighbourGraph& graph) {
  constexpr double near_bound = 1.02;
  constexpr std::int64_t max_messages = 500'000;  // so that a large graph is still simulated in about a second
  const int members = graph.members();
  double slowest = std::numeric_limits<double>::infinity();
  for (int member = 0; member < members; ++member) slowest = std::min(slowest, rate_into(graph, member));
  const double bound_per_byte = (members - 1.0) / members / slowest;

  const std::vector<std::size_t> clusters = clusters_of(graph);
  const bool has_clusters = std::ssize(std::set(clusters.begin(), clusters.end())) < members;

  const OnMessage ignore;
  const int chunks = chunks_for(graph);
  // Finer paces cost ever more, for ever less.
  const double max_work = std::clamp(50.0 * members * members * chunks, 1e6, 3e7);
  std::vector<Flooding> found;
  double best = std::numeric_limits<double>::infinity();
  double work = 0;
  const auto try_pace = [&](Pace pace) {
    for (const bool by_cluster : {false, true}) {
      if (by_cluster && !has_clusters) continue;
      pace.by_cluster = by_cluster;
      Flooder flooder(graph, pace, ignore);
      Flooding flooding = flooder.run();
      work += flooder.work;
      if (flooding.seconds_per_byte * near_bound >= best) continue;
      best = flooding.seconds_per_byte;
      found.push_back(std::move(flooding));
    }
  };
  try_pace({chunks});
  for (std::int64_t rounds = 3 * found.front().rounds() / 2 + 1;
       best > near_bound * bound_per_byte && work < max_work && rounds <= members * chunks &&
       rounds * std::ssize(graph.arcs) <= max_messages;
       rounds *= 3) {
    try_pace({chunks, best * members * chunks / static_cast<double>(rounds)});
  }
  for (const Pace& pace : paces_of_whole_chunks(graph, chunks)) {
    if (best > near_bound * bound_per_byte && work < 2 * max_work) try_pace(pace);
  }
  return found;
}

}  // namespace ringside
