// Allreduce with reduction in the NVLink switch. Every GPU sends its data to the switch, each of h heads fetches the
// sum of one part, and the switch multicasts what the heads write back: s(1 + 1/h) bytes each way on a head's NVLink.
// Across nodes, the heads of one rail reduce their part over a binary tree in between, and the two lanes take one tree
// each. Or they send it once to the network's switches, which add it up and return the sum.

#include <memory>

#include "schedules/nccl/node_tree.h"
#include "schedules/nccl/pipeline.h"

namespace ringside {
namespace {

/// The members, in this order: GPUs that send, GPUs that get the result, heads on the way up, heads on the way down,
/// switches that reduce, switches that multicast and, if the network reduces, its switch for each head.
class NvlsRoles {
 public:
  NvlsRoles(const NcclLayout& layout, bool in_network)
      : nodes_(layout.nodes),
        node_of_(layout.members),
        gpus_(layout.members),
        heads_(nvls_heads(layout)),
        in_network_(in_network) {
    for (int node = 0; node < node_count(); ++node) {
      for (const int gpu : nodes_[node].members) node_of_[gpu] = node;
    }
  }

  std::vector<int> places() const {
    std::vector<int> places(multicaster(node_count()));
    for (int gpu = 0; gpu < gpus_; ++gpu) places[gpu] = places[gpus_ + gpu] = gpu;
    for (int node = 0; node < node_count(); ++node) {
      const NcclNode& here = nodes_[node];
      places[reducer(node)] = places[multicaster(node)] = gpus_ + node;
      for (int head = 0; head < heads_; ++head) {
        const int gpu = here.members[node_count() > 1 ? here.nic_gpus[head] : head];
        places[head_up(node, head)] = places[head_down(node, head)] = gpu;
      }
    }
    if (in_network_) places.resize(rail_switch(heads_), gpus_ + node_count());
    return places;
  }

  bool fill(const Slicing& slicing, const Turn& turn, Step& step) const {
    const std::int64_t messages = slicing.chunks * slicing.slices;
    StepMessages current;
    if (!find_step_messages(turn.number, messages, 0, current, step)) return false;
    const auto blocks_of = [&](std::int64_t message, int head) -> Blocks {
      const std::int64_t first = (turn.lane * messages + message) * heads_;
      return head == whole ? Blocks{first, heads_} : Blocks{first + head, 1};
    };
    const auto send = [&](int peer, int head) {
      if (current.send >= 0)
        step.send(peer, slicing.slice_bytes / (head == whole ? 1 : heads_), blocks_of(current.send, head));
    };
    const auto receive = [&](int peer, int head) {
      // Roles other than the first hold no data of their own, and so adding serves for copying too.
      if (current.receive >= 0) step.receive_and_add(peer, blocks_of(current.receive, head));
    };
    if (turn.member < gpus_) {
      send(reducer(node_of_[turn.member]), whole);
    } else if (turn.member < 2 * gpus_) {
      receive(multicaster(node_of_[turn.member - gpus_]), whole);
    } else if (turn.member < reducer(0)) {
      in_network_ ? act_as_head_on_rail(turn, send, receive) : act_as_head_in_tree(turn, send, receive);
    } else if (turn.member < rail_switch(0)) {
      act_as_switch(turn, send, receive);
    } else {
      const int head = turn.member - rail_switch(0);
      for (int node = 0; node < node_count(); ++node) send(head_down(node, head), head);
      for (int node = 0; node < node_count(); ++node) receive(head_up(node, head), head);
    }
    return true;
  }

 private:
  static constexpr int whole = -1;

  int node_count() const { return static_cast<int>(nodes_.size()); }
  int head_up(int node, int head) const { return 2 * gpus_ + node * heads_ + head; }
  int head_down(int node, int head) const { return head_up(node_count() + node, head); }
  int reducer(int node) const { return head_down(node_count(), 0) + node; }
  int multicaster(int node) const { return reducer(node_count() + node); }
  int rail_switch(int head) const { return multicaster(node_count()) + head; }

  template <typename Send, typename Receive>
  void act_as_head_on_rail(const Turn& turn, const Send& send, const Receive& receive) const {
    const int head = (turn.member - head_up(0, 0)) % heads_;
    const int node = (turn.member - head_up(0, 0)) / heads_ % node_count();
    const bool goes_up = turn.member < head_down(0, 0);
    send(goes_up ? rail_switch(head) : multicaster(node), head);
    receive(goes_up ? reducer(node) : rail_switch(head), head);
  }

  /// The root's heads turn the sums round on the way up.
  template <typename Send, typename Receive>
  void act_as_head_in_tree(const Turn& turn, const Send& send, const Receive& receive) const {
    const int head = (turn.member - head_up(0, 0)) % heads_;
    const int node = (turn.member - head_up(0, 0)) / heads_ % node_count();
    const auto links_of = [&](int other) { return node_tree_links(node_count(), other, turn.lane % 2 == 1); };
    const auto holder = [&](int other) {
      return links_of(other).parent < 0 ? head_up(other, head) : head_down(other, head);
    };
    const NodeTreeLinks links = links_of(node);
    const bool goes_up = turn.member < head_down(0, 0);
    if (turn.member == holder(node)) {
      send(multicaster(node), head);
      for (const int child : links.children) {
        if (child >= 0) send(head_down(child, head), head);
      }
      if (!goes_up) receive(holder(links.parent), head);
    } else if (goes_up) {
      send(head_up(links.parent, head), head);
    }
    if (!goes_up) return;
    receive(reducer(node), head);
    for (const int child : links.children) {
      if (child >= 0) receive(head_up(child, head), head);
    }
  }

  template <typename Send, typename Receive>
  void act_as_switch(const Turn& turn, const Send& send, const Receive& receive) const {
    const int node = (turn.member - reducer(0)) % node_count();
    if (turn.member == reducer(node)) {
      for (int head = 0; head < heads_; ++head) send(head_up(node, head), head);
      for (const int gpu : nodes_[node].members) receive(gpu, whole);
      return;
    }
    const bool is_root = !in_network_ && node_tree_links(node_count(), node, turn.lane % 2 == 1).parent < 0;
    for (const int gpu : nodes_[node].members) send(gpus_ + gpu, whole);
    for (int head = 0; head < heads_; ++head) receive(is_root ? head_up(node, head) : head_down(node, head), head);
  }

  std::vector<NcclNode> nodes_;
  std::vector<int> node_of_;
  int gpus_;
  int heads_;
  bool in_network_;
};

}  // namespace

int nvls_heads(const NcclLayout& layout) {
  constexpr int max_heads = 32;  // NCCL_MAX_NVLS_ARITY
  return std::min(max_heads, layout.node_count() > 1 ? layout.nics_per_node() : layout.members);
}

Pipeline nccl_nvls(const NcclLayout& layout, bool in_network) {
  const auto roles = std::make_shared<const NvlsRoles>(layout, in_network);
  const auto schedule = [roles](const Slicing& slicing) -> Schedule {
    return [=](const Call& /*call*/, const Turn& turn, Step& step) { return roles->fill(slicing, turn, step); };
  };
  return {roles->places(), schedule};
}

}  // namespace ringside
