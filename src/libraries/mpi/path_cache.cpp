#include "libraries/mpi/path_cache.h"

namespace ringside {

void PathCache::describe(const Message& message, Flow& flow) {
  if (message.bytes != bytes_) size_ = model_.costs_of_size(bytes_ = message.bytes);
  const auto* const slot = message.lane == 0 ? entries_.find({message.source, message.destination}) : nullptr;
  if (slot == nullptr) return describe_new(message, flow);
  ++hits_;
  const Entry& entry = slot->value;
  model_.make_flow(entry.path, {hops_.data() + entry.first_hop, entry.hops}, size_, flow);
}

[[gnu::noinline]] void PathCache::describe_new(const Message& message, Flow& flow) {
  const MpiCostModel::Path path = model_.find_path(message);
  const std::span<const Hop> hops = model_.hops();
  model_.make_flow(path, hops, size_, flow);
  if (bypass_left_ > 0) {
    --bypass_left_;
    return;
  }
  // At times this takes a new key for one that was asked for.
  const Key key{message.source, message.destination};
  auto asked = asked_[key.bits() * 0xD6E8FEB86659FD93 >> (64 - asked_bits)];
  if (!asked || message.lane != 0) {
    asked = true;
  } else if (paths_ < max_paths && hops_.size() + hops.size() <= max_hops) {
    ++paths_;
    entries_.insert(key).first->value = {path, static_cast<std::uint32_t>(hops_.size()),
                                         static_cast<std::uint32_t>(hops.size())};
    hops_.insert(hops_.end(), hops.begin(), hops.end());
  } else {
    if (hits_ < paths_) bypass_left_ = bypass_length_ *= 8;
    hits_ = paths_ = 0;
    entries_ = {};
    hops_ = BigVector<Hop>();
  }
}

}  // namespace ringside
