#include "schedules/nccl/exchange.h"

namespace ringside {

bool is_nccl_exchange(Collective collective) {
  using enum Collective;
  return collective == alltoall || collective == sendrecv || collective == gather || collective == scatter;
}

int nccl_exchange_lanes(const Call& call) { return call.collective == Collective::alltoall ? call.members - 1 : 1; }

bool nccl_exchange(const Call& call, const Turn& turn, Step& step) {
  if (turn.number > 0) return false;
  if (call.collective == Collective::alltoall || call.collective == Collective::sendrecv) {
    const int distance = turn.lane + 1;
    step.send((turn.member + distance) % call.members, call.bytes());
    step.receive((turn.member + call.members - distance) % call.members);
    return true;
  }
  const auto deal_with = [&](int peer) {
    if ((call.collective == Collective::scatter) == (turn.member == call.root)) {
      step.send(peer, call.bytes());
    } else {
      step.receive(peer);
    }
  };
  if (turn.member != call.root) deal_with(call.root);
  for (int peer = 0; turn.member == call.root && peer < call.members; ++peer) {
    if (peer != call.root) deal_with(peer);
  }
  return true;
}

}  // namespace ringside
