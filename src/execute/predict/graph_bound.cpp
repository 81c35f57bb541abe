// A lower bound for allreduce, allgather and reduce_scatter on a graph. Cut the graph in two: whatever the algorithm,
// each side must receive a certain share of the data, over the live links that cross the cut. Every cut gives a true
// bound, but there are too many to try. So each member is tried alone, and then sides that grow from a few members,
// each time by the vertex that is tied to them most strongly. Such a side fills a cluster before it crosses a thin cut.

#include "execute/predict/graph_bound.h"

#include <algorithm>
#include <map>
#include <queue>
#include <utility>

#include "core/text.h"
#include "core/units.h"
#include "execute/predict/schedule_predictor.h"
#include "hardware/level_graph.h"
#include "schedules/catalogue.h"
#include "schedules/synthesis/synthesiser.h"

namespace ringside {
namespace {

class CutSearch {
 public:
  CutSearch(const Machine& machine, Collective collective, int level, const std::vector<EndpointId>& hosts)
      : collective_(collective),
        noun_(level == 0 ? machine.shape.host_noun : machine.shape.levels[level - 1].name),
        ranks_(static_cast<double>(hosts.size())) {
    const Level& graph = machine.shape.levels[level];
    const int unit = static_cast<int>(hosts.front()) / graph.hosts_per_unit();
    vertices_.resize(graph.members);
    for (const EndpointId host : hosts) ++vertices_[host / graph.hosts_per_member % graph.members].ranks;
    for (int from = 0; from < std::ssize(vertices_); ++from) {
      for (const GraphEdge& edge : live_edges(machine, level, unit, from)) {
        if (edge.to >= std::ssize(vertices_)) vertices_.resize(edge.to + 1);
        const double rate = machine.links[edge.link].bytes_per_second;
        vertices_[from].ties[edge.to].out += rate;
        vertices_[edge.to].ties[from].in += rate;
      }
    }
  }

  GraphBound tightest() {
    constexpr std::size_t max_seeds = 8;
    std::vector<int> members;
    double rate_into_all = 0;
    for (int vertex = 0; vertex < std::ssize(vertices_); ++vertex) {
      if (vertices_[vertex].ranks == 0) continue;
      members.push_back(vertex);
      Rates all;
      for (const auto& tie : vertices_[vertex].ties) all = {all.in + tie.second.in, all.out + tie.second.out};
      rate_into_all += all.in;
      consider({vertex}, vertices_[vertex].ranks, all);
    }
    for (std::size_t at = 0; at < members.size(); at += members.size() / max_seeds + 1) grow_from(members[at]);
    if (collective_ == Collective::allreduce) {
      // Each byte crosses between m members 2 (m - 1) times: into a full sum, and out of it.
      const double share = 2 * (static_cast<double>(members.size()) - 1);
      offer(share, rate_into_all,
            [&] { return text("the {} together must receive", counted(std::ssize(members), noun_)); });
    }
    return best_;
  }

 private:
  struct Rates {
    double in = 0;
    double out = 0;
  };
  struct Vertex {
    int ranks = 0;
    std::map<int, Rates> ties;  // by the other end
  };

  template <typename Who>
  void offer(double share, double rate, Who&& who) {
    constexpr double margin = 1 + 1e-9;
    if (!(rate > 0) || share / rate <= best_.seconds_per_byte * margin) return;
    best_ = {share / rate,
             text("For a size S, {} {:.4g} S over {} of live links.", who(), share, format_bandwidth(rate))};
  }

  /// `side` has its members, but not its switches.
  void consider(const std::vector<int>& side, double ranks, const Rates& cut) {
    if (ranks == 0 || ranks == ranks_) return;
    const double own = ranks / ranks_;
    const double in = collective_ == Collective::allreduce ? 1 : collective_ == Collective::allgather ? 1 - own : own;
    const auto who = [&](const char* verb) {
      std::vector<int> sorted = side;
      std::sort(sorted.begin(), sorted.end());
      return text("{}{} {} must {}", noun_, side.size() == 1 ? "" : "s", as_ranges(sorted), verb);
    };
    offer(in, cut.in, [&] { return who("receive"); });
    offer(collective_ == Collective::allreduce ? 1 : 1 - in, cut.out, [&] { return who("send"); });
  }

  void grow_from(int seed) {
    std::vector<bool> inside(vertices_.size());
    std::vector<double> pull(vertices_.size());
    std::priority_queue<std::pair<double, int>> next;
    std::vector<int> side;
    double ranks = 0;
    Rates cut;
    for (next.emplace(0, seed); !next.empty();) {
      const int vertex = next.top().second;
      next.pop();
      if (inside[vertex]) continue;
      inside[vertex] = true;
      for (const auto& [other, tie] : vertices_[vertex].ties) {
        cut = inside[other] ? Rates{cut.in - tie.out, cut.out - tie.in} : Rates{cut.in + tie.in, cut.out + tie.out};
        if (!inside[other]) next.emplace(pull[other] += tie.in + tie.out, other);
      }
      ranks += vertices_[vertex].ranks;
      if (vertices_[vertex].ranks > 0) side.push_back(vertex);
      consider(side, ranks, cut);
    }
  }

  Collective collective_;
  std::string noun_;
  double ranks_;
  std::vector<Vertex> vertices_;
  GraphBound best_;
};

/// Nothing unless all that crosses between the group's members of one level takes the cables of that level.
std::optional<GraphBound> tightest_cut(const Machine& machine, Collective collective,
                                       const std::vector<EndpointId>& hosts) {
  constexpr int max_searched_members = 1 << 16;
  const std::optional<int> index = outermost_graph_spanned(machine.shape, hosts);
  if (!index || machine.shape.tree.root != 0) return std::nullopt;
  const Level& level = machine.shape.levels[*index];
  const auto [first, last] = std::minmax_element(hosts.begin(), hosts.end());
  if (*first / level.hosts_per_unit() != *last / level.hosts_per_unit() || level.members > max_searched_members)
    return std::nullopt;
  return CutSearch(machine, collective, *index, hosts).tightest();
}

const Row& row_of_largest_size(const Run& run) {
  return *std::max_element(run.rows.begin(), run.rows.end(),
                           [](const Row& a, const Row& b) { return a.total_bytes < b.total_bytes; });
}

}  // namespace

void add_graph_bound(const Machine& machine, Collective collective, const Groups& groups, Prediction& prediction) {
  if (!find_algorithm(synthesised_name)->does(collective)) return;
  if (prediction.runs.empty() || prediction.runs.front().rows.empty()) return;
  const Row& row = row_of_largest_size(prediction.runs.front());
  const std::vector<Level>& levels = machine.shape.levels;
  const auto is_list = [](const Level& level) { return level.kind == LevelKind::links; };
  const bool on_list = !machine.nccl && std::any_of(levels.begin(), levels.end(), is_list);
  if (!on_list && row.algorithm != synthesised_name && row.algorithm != file_schedule_name) return;

  std::optional<GraphBound> bound = tightest_cut(machine, collective, groups.front());
  const std::optional<Ceiling>& ceiling = prediction.ceiling;
  if (ceiling && (!bound || ceiling->seconds_per_byte >= bound->seconds_per_byte * (1 - 1e-9)))
    bound = {ceiling->seconds_per_byte, "That is the time at the ceiling."};
  if (!bound || bound->seconds_per_byte == 0) return;
  prediction.graph_bound = bound;
  const auto bytes = static_cast<double>(row.total_bytes);
  if (bytes == 0) return;
  const double seconds = bound->seconds_per_byte * bytes;
  prediction.notes.push_back(
      text("Distance from the bound: at {}, {} takes {:.2f} times the {} that no algorithm can beat. {} "
           "The bound leaves out latency and adding.",
           format_bytes(bytes), row.algorithm, row.seconds / seconds, format_seconds(seconds), bound->arithmetic));
}

}  // namespace ringside
