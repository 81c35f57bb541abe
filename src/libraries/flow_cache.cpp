#include "libraries/flow_cache.h"

namespace ringside {

void FlowCache::describe(const Message& message, Flow& flow) {
  if (bypass_left_ > 0 || message.lane != 0) {
    if (bypass_left_ > 0) --bypass_left_;
    return model_->describe(message, flow);
  }
  const Key key{message.source, message.destination, message.bytes};
  // They mostly come in the same order as last time, which spares the table's cache miss.
  if (next_ < flows_.size() && flows_[next_].key == key) return recall(next_, flow);
  if (!was_asked(key)) return model_->describe(message, flow);
  const auto [slot, is_new] = places_.insert(key);
  if (!is_new) return recall(slot->value, flow);
  model_->describe(message, flow);
  if (flows_.size() == max_flows || hops_.size() + flow.hops.size() > max_hops) return forget();
  if (hops_.size() + flow.hops.size() > hops_.capacity()) {
    hops_.reserve(2 * (hops_.size() + flow.hops.size()));
    const Hop* first = hops_.data();
    for (Entry& entry : flows_) {
      entry.flow.hops = {first, entry.flow.hops.size()};
      first += entry.flow.hops.size();
    }
  }
  slot->value = static_cast<std::uint32_t>(flows_.size());
  flows_.push_back({key, flow});
  flows_.back().flow.hops = {hops_.insert(hops_.end(), flow.hops.begin(), flow.hops.end()), flow.hops.size()};
}

/// Notes the key too. At times it says yes for a new one.
inline bool FlowCache::was_asked(const Key& key) {
  auto bit = asked_[key.bits() * 0x9E3779B97F4A7C15 >> (64 - asked_bits)];
  const bool asked = bit;
  bit = true;
  return asked;
}

void FlowCache::recall(std::size_t place, Flow& flow) {
  ++hits_;
  next_ = place + 1;
  flow = flows_[place].flow;
  for (std::size_t ahead = 64; ahead <= 192; ahead += 64) {
    __builtin_prefetch(reinterpret_cast<const char*>(&flows_[place]) + ahead);
    __builtin_prefetch(reinterpret_cast<const char*>(flow.hops.data() + flow.hops.size()) + ahead);
  }
}

void FlowCache::forget() {
  if (hits_ < flows_.size()) bypass_left_ = bypass_length_ *= 8;
  hits_ = 0;
  places_ = {};
  flows_ = BigVector<Entry>();
  hops_ = BigVector<Hop>();
}

}  // namespace ringside
