// Fast pairs join nodes into groups, and a node that was fast in no pair is a group of its own. Each group that had a
// slow result is tried against the groups nearest to it in the list of hosts, since neighbours tend to share a switch,
// and against the largest. A fast result joins the two. In the end a slow node stands alone, the nodes behind bad
// uplinks form a group, and a slow pair inside a group, which is retested too, has a slow path.
#include "analysis/plan/retests.h"

#include <algorithm>
#include <optional>
#include <tuple>

namespace ringside {
namespace {

constexpr std::size_t nearest_groups = 8;
constexpr std::size_t nearest_without_fast_pair = 2;  // all nodes are then suspects, and most likely share the cause

using NodeGroup = std::vector<std::size_t>;

std::size_t distance_of(std::size_t a, std::size_t b) { return a < b ? b - a : a - b; }

class RetestPlanner {
 public:
  explicit RetestPlanner(const Trials& trials) : trials_(trials) {
    for (const auto& [nodes, trial] : trials) {
      if (nodes.first == nodes.second && trial.slow) continue;
      for (const std::size_t node : {nodes.first, nodes.second}) {
        if (group_of_.emplace(node, node).second) groups_[node] = {node};
      }
      if (!trial.slow) join(group_of_.at(nodes.first), group_of_.at(nodes.second));
    }
  }

  RetestPlan plan() {
    std::set<std::size_t> troubled;
    for (const auto& [nodes, trial] : trials_) {
      if (!trial.slow) continue;
      const bool alone = nodes.first == nodes.second;
      if (!alone) troubled.insert({group_of_.at(nodes.first), group_of_.at(nodes.second)});
      if (trial.retested || (!alone && group_of_.at(nodes.first) != group_of_.at(nodes.second))) continue;
      plan_.suspects.insert({nodes.first, nodes.second});
      if (is_free(nodes.first) && is_free(nodes.second)) ask_for(nodes);
    }
    for (const auto& [name, group] : groups_) {
      if (group.size() > 1 && !troubled.contains(name)) continue;
      // A node that merely sat out, or whose partner was slow alone, needs one fast pair like any other.
      for (const NodeGroup* other : groups_to_try(group)) try_between(group, *other);
    }
    return std::move(plan_);
  }

 private:
  void join(std::size_t kept, std::size_t gone) {
    if (kept == gone) return;
    if (groups_.at(kept).size() < groups_.at(gone).size()) std::swap(kept, gone);
    for (const std::size_t node : groups_.at(gone)) {
      group_of_[node] = kept;
      groups_.at(kept).push_back(node);
    }
    groups_.erase(gone);
  }

  bool is_free(std::size_t node) const { return !taken_.contains(node); }
  void ask_for(const NodePair& nodes) {
    taken_.insert({nodes.first, nodes.second});
    plan_.pairs.push_back(nodes);
  }

  std::vector<const NodeGroup*> groups_to_try(const NodeGroup& group) const {
    std::vector<std::tuple<std::size_t, std::size_t, const NodeGroup*>> others;  // by distance, and then by name
    const NodeGroup* largest = &group;
    for (const auto& [name, other] : groups_) {
      if (other.size() > largest->size()) largest = &other;
      if (&other == &group) continue;
      std::size_t distance = distance_of(group.front(), other.front());
      for (const std::size_t node : other) distance = std::min(distance, distance_of(group.front(), node));
      others.emplace_back(distance, name, &other);
    }
    std::sort(others.begin(), others.end());
    others.resize(std::min(others.size(), largest->size() > 1 ? nearest_groups : nearest_without_fast_pair));
    std::vector<const NodeGroup*> chosen;
    chosen.reserve(others.size() + 1);
    for (const auto& other : others) chosen.push_back(std::get<2>(other));
    if (largest != &group && std::count(chosen.begin(), chosen.end(), largest) == 0) chosen.push_back(largest);
    return chosen;
  }

  /// It takes two slow partners to blame a node, and three slow pairs to tell two groups from a slow path.
  void try_between(const NodeGroup& group, const NodeGroup& other) {
    const std::size_t needed = 1 + (group.size() > 1 ? 1 : 0) + (other.size() > 1 ? 1 : 0);
    std::size_t retested = 0;
    // A new partner says more than an old one, whose path may be the fault.
    std::optional<std::tuple<bool, std::size_t, NodePair>> best;
    for (const std::size_t a : group) {
      for (const std::size_t b : other) {
        const NodePair nodes = std::minmax(a, b);
        const auto known = trials_.find(nodes);
        if (known != trials_.end() && known->second.retested) {
          ++retested;
        } else if (is_free(a) && is_free(b)) {
          const std::tuple choice(known != trials_.end(), distance_of(a, b), nodes);
          if (!best || choice < *best) best = choice;
        }
      }
    }
    if (retested >= needed) return;
    if (group.size() <= other.size()) plan_.suspects.insert(group.begin(), group.end());
    if (best) ask_for(std::get<2>(*best));
  }

  const Trials& trials_;
  std::map<std::size_t, std::size_t> group_of_;  // without the nodes that are slow alone
  std::map<std::size_t, NodeGroup> groups_;
  std::set<std::size_t> taken_;
  RetestPlan plan_;
};

}  // namespace

RetestPlan plan_retests(const Trials& trials) { return RetestPlanner(trials).plan(); }

}  // namespace ringside
