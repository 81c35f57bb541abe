// Algorithms are written for a root of 0 and, if they follow the machine, for members in the order of their hosts.
// This file translates between that numbering and the group's.
#include <numeric>

#include "schedules/catalogue.h"
#include "schedules/round.h"

namespace ringside {
namespace {

bool collective_has_root(Collective collective) {
  using enum Collective;
  return collective == broadcast || collective == reduce || collective == gather || collective == gatherv ||
         collective == scatter || collective == scatterv;
}

class RenumberedSchedule {
 public:
  RenumberedSchedule(const Algorithm& algorithm, std::shared_ptr<const GroupShape> shape)
      : rounds_(algorithm.rounds),
        shape_(std::move(shape)),
        by_position_(algorithm.numbering != Numbering::by_rank && !shape_->member_at.empty()),
        knows_each_size_(algorithm.does(Collective::alltoallv)) {
    if (algorithm.numbering == Numbering::by_dimension) {
      for (const Dimension& dimension : shape_->dimensions) box_.push_back(dimension.size);
      return;
    }
    int inner = 1;
    if (algorithm.numbering == Numbering::by_node) inner = shape_->per_node;
    if (algorithm.numbering == Numbering::by_switch_port) inner = shape_->per_switch_port;
    box_ = {inner, shape_->members / inner};
  }

  bool operator()(const Call& call, Turn turn, Step& step) const {
    const int root = collective_has_root(call.collective) ? position_of(call.root) : 0;
    if (turn.member < call.members) turn.member = shifted(position_of(turn.member), root, -1);
    Round round(call, total_bytes(call), *shape_, turn, step);
    rounds_(round);
    const bool sizes_differ = knows_each_size_ && !call.counts.empty();
    if (root == 0 && !by_position_ && !sizes_differ) return round.found();
    for (Transfer& transfer : step.transfers) {
      if (transfer.peer >= call.members) continue;
      const int position = shifted(transfer.peer, root, 1);
      transfer.peer = by_position_ ? shape_->member_at[position] : position;
      if (sizes_differ && transfer.direction != Direction::receive) transfer.bytes = call.bytes_for(transfer.peer);
    }
    return round.found();
  }

 private:
  int position_of(int member) const { return by_position_ ? shape_->position_of[member] : member; }

  /// Moves a position by the root's along each dimension of the box, which keeps neighbours together.
  int shifted(int position, int root, int sign) const {
    if (root == 0) return position;
    int result = 0;
    int stride = 1;
    for (const int size : box_) {
      result += modulo(position / stride + sign * (root / stride), size) * stride;
      stride *= size;
    }
    return result;
  }

  /// An algorithm that forwards others' blocks takes unequal ones to be of their mean size.
  double total_bytes(const Call& call) const {
    if (call.collective == Collective::barrier) return 0;
    if (call.counts.empty() || knows_each_size_) {
      return size_is_sum_of_blocks(call.collective) ? call.bytes() * call.members : call.bytes();
    }
    return std::accumulate(call.counts.begin(), call.counts.end(), 0.0) * call.element_bytes;
  }

  void (*rounds_)(Round&);
  std::shared_ptr<const GroupShape> shape_;
  bool by_position_;
  bool knows_each_size_;
  std::vector<int> box_;
};

}  // namespace

Schedule schedule_of(const Algorithm& algorithm, std::shared_ptr<const GroupShape> shape) {
  return RenumberedSchedule(algorithm, std::move(shape));
}

}  // namespace ringside
