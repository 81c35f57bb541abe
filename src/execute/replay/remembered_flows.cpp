#include "execute/replay/remembered_flows.h"

namespace ringside {

void RememberedFlows::describe(const Message& message, Flow& flow) {
  if (rest_left_ > 0 || message.lane != 0) {
    if (rest_left_ > 0) --rest_left_;
    return model_.describe(message, flow);
  }
  const Key key{message.source, message.destination, message.bytes};
  // They mostly come in the same order as last time, which spares the table's cache miss.
  if (next_ < flows_.size() && flows_[next_].key == key) return recall(next_, flow);
  const auto [slot, is_new] = places_.insert(key);
  if (!is_new) return recall(slot->value, flow);
  model_.describe(message, flow);
  if (flows_.size() == most_flows || hops_.size() + flow.hops.size() > most_hops) return forget();
  flows_.reserve(most_flows);
  hops_.reserve(most_hops);
  slot->value = static_cast<std::uint32_t>(flows_.size());
  flows_.push_back({key, flow});
  flows_.back().flow.hops = {hops_.insert(hops_.end(), flow.hops.begin(), flow.hops.end()), flow.hops.size()};
}

void RememberedFlows::recall(std::size_t place, Flow& flow) {
  ++hits_;
  next_ = place + 1;
  flow = flows_[place].flow;
  for (std::size_t ahead = 64; ahead <= 192; ahead += 64) {
    __builtin_prefetch(reinterpret_cast<const char*>(&flows_[place]) + ahead);
    __builtin_prefetch(reinterpret_cast<const char*>(flow.hops.data() + flow.hops.size()) + ahead);
  }
}

void RememberedFlows::forget() {
  if (hits_ < flows_.size()) rest_left_ = rest_ *= 8;
  hits_ = 0;
  places_ = {};
  flows_ = BigVector<Kept>();
  hops_ = BigVector<Hop>();
}

}  // namespace ringside
