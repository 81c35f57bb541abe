// The three synthesised collectives all come from one allgather, which flooding.cpp makes. Each chunk spreads from its
// owner along a tree. Played backwards, with adding, the same tree sums the chunk at its owner: a reduce_scatter. An
// allreduce is a reduce_scatter and then an allgather.

#include "schedules/synthesis/synthesiser.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/text.h"

namespace ringside {
namespace {

/// The rows of a grid, the points of a sweep and the sizes of a replay ask for the same graph again and again.
std::shared_ptr<const std::vector<Flooding>> remembered_floodings(const NeighbourGraph& graph) {
  constexpr std::size_t max_remembered = 8;
  static std::mutex mutex;
  static std::deque<std::pair<NeighbourGraph, std::shared_ptr<const std::vector<Flooding>>>> remembered;
  std::unique_lock lock(mutex);
  for (const auto& [known, floodings] : remembered) {
    if (known == graph) return floodings;
  }
  lock.unlock();
  auto floodings = std::make_shared<const std::vector<Flooding>>(flood_at_several_paces(graph));
  lock.lock();
  remembered.emplace_front(graph, floodings);
  if (remembered.size() > max_remembered) remembered.pop_back();
  return floodings;
}

/// A member that adds between its rounds leaves its links idle meanwhile. Where that matters, the data is split over a
/// lane for each link, as in the torus algorithm. Elsewhere lanes would only multiply the messages.
int lanes_for_adding(const GroupGraph& graph, const Flooding& flooding) {
  constexpr double negligible_share = 0.05;
  constexpr std::uint32_t max_lanes = 8;
  if (graph.add_seconds_per_byte < negligible_share * flooding.seconds_per_byte) return 1;
  std::uint32_t lanes = 1;
  for (int member = 0; member < graph.neighbours.members(); ++member)
    lanes = std::max(lanes, graph.neighbours.degree(member));
  return static_cast<int>(std::min(lanes, max_lanes));
}

void flooding_phase(Round& round, const NeighbourGraph& graph, const Flooding& flooding, double chunk_bytes, Way way) {
  if (!round.begin(flooding.rounds(), round.everyone(), way)) return;
  const auto is_begun = [&](const Flooding::Stretch& one) { return one.first <= round.index(); };
  const Flooding::Stretch& stretch =
      *(std::partition_point(flooding.stretches.begin(), flooding.stretches.end(), is_begun) - 1);
  round.within(stretch.first, stretch.rounds);
  // Receives come first, so that none waits for the overhead of a send.
  for (const bool sends : {false, true}) {
    for (std::uint32_t at = graph.first_arcs[round.me]; at < graph.first_arcs[round.me + 1]; ++at) {
      const NeighbourGraph::Arc& arc = graph.arcs[at];
      const bool gives = sends == (way == Way::spread);
      const Piece piece{{0, stretch.received[gives ? arc.reverse : at]}, chunk_bytes};
      if (piece.blocks.count > 0) gives ? round.give(arc.peer, piece) : round.take(arc.peer, piece);
    }
  }
}

}  // namespace

const Flooding& Synthesiser::Result::fastest_for(double total_bytes) const {
  const auto estimate = [&](const Flooding& one) {
    return static_cast<double>(one.rounds()) * graph.round_seconds + total_bytes * one.seconds_per_byte;
  };
  return *std::min_element(floodings->begin(), floodings->end(),
                           [&](const Flooding& a, const Flooding& b) { return estimate(a) < estimate(b); });
}

const Synthesiser::Result& Synthesiser::result() const {
  if (done_) return result_;
  const std::lock_guard lock(mutex_);
  if (!done_) {
    result_.graph = describe_();
    result_.floodings = remembered_floodings(result_.graph.neighbours);
    result_.adding_lanes = lanes_for_adding(result_.graph, result_.floodings->back());
    done_ = true;
  }
  return result_;
}

std::string why_no_synthesis(const GroupShape& shape) {
  if (!shape.synthesiser) return "the group spans no ring, mesh, torus or list of links";
  if (shape.members <= max_listed_members) return "";
  return text("schedules are synthesised for at most {} ranks", with_commas(max_listed_members));
}

int synthesised_lanes(Collective collective, const GroupShape& shape) {
  return collective == Collective::allgather ? 1 : shape.synthesiser->result().adding_lanes;
}

void synthesised_rounds(Round& round) {
  const Synthesiser::Result& result = round.shape.synthesiser->result();
  const Flooding& flooding = result.fastest_for(round.data(1).bytes());
  const std::int64_t chunks = std::int64_t{round.shape.members} * flooding.pace.chunks;
  const double chunk_bytes = round.data(chunks * synthesised_lanes(round.collective, round.shape)).block_bytes;
  if (round.collective != Collective::allgather)
    flooding_phase(round, result.graph.neighbours, flooding, chunk_bytes, Way::reduce);
  if (round.collective != Collective::reduce_scatter)
    flooding_phase(round, result.graph.neighbours, flooding, chunk_bytes, Way::spread);
}

ListedSchedule list_synthesised(Collective collective, const GroupShape& shape, double total_bytes) {
  const Synthesiser::Result& result = shape.synthesiser->result();
  const Flooding& flooding = result.fastest_for(total_bytes);
  const std::uint32_t each = flooding.pace.chunks;
  ListedSchedule listed{collective, shape.members, shape.members * each, synthesised_lanes(collective, shape)};
  const auto member_at = [&](int position) { return shape.member_at.empty() ? position : shape.member_at[position]; };
  const auto rounds = static_cast<std::uint32_t>(flooding.rounds());
  const std::uint32_t first_spreading = collective == Collective::allreduce ? rounds : 0;
  const auto list = [&](std::int64_t round, int from, int to, const std::vector<std::uint32_t>& chunks) {
    const auto first = static_cast<std::uint32_t>(listed.carried.size());
    const auto count = static_cast<std::uint32_t>(chunks.size());
    const auto step = static_cast<std::uint32_t>(round);
    for (const std::uint32_t chunk : chunks)
      listed.carried.push_back(member_at(static_cast<int>(chunk / each)) * each + chunk % each);
    std::sort(listed.carried.begin() + first, listed.carried.end());
    if (collective != Collective::allgather)
      listed.messages.push_back({rounds - 1 - step, member_at(to), member_at(from), true, first, count});
    if (collective != Collective::reduce_scatter)
      listed.messages.push_back({first_spreading + step, member_at(from), member_at(to), false, first, count});
  };
  flood(result.graph.neighbours, flooding.pace, list);
  std::stable_sort(listed.messages.begin(), listed.messages.end(),
                   [](const ListedMessage& a, const ListedMessage& b) { return a.step < b.step; });
  return listed;
}

}  // namespace ringside
