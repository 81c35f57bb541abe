#pragma once

#include <bit>
#include <bitset>
#include <memory>

#include "core/flat_map.h"
#include "core/pool.h"
#include "libraries/cost_model.h"

namespace ringside {

/// Programs send the same messages in every iteration. This caches a bounded number of another model's answers,
/// each from the second time that it is asked for. Where few are asked for again, it bypasses the cache for ever longer
/// stretches.
class FlowCache final : public CostModel {
 public:
  /// `model` must always give the same flow for the same message.
  explicit FlowCache(std::unique_ptr<CostModel> model) : CostModel(model->messaging), model_(std::move(model)) {}

  void describe(const Message& message, Flow& flow) override;

 private:
  struct Key {
    EndpointId source = no_index;
    EndpointId destination = no_index;
    double bytes = 0;

    std::uint64_t bits() const {
      return (std::uint64_t{source} << 32 | destination) * 0xD6E8FEB86659FD93 + std::bit_cast<std::uint64_t>(bytes);
    }
    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key;
    Flow flow;
  };
  static constexpr std::size_t max_flows = 10'000;
  static constexpr std::size_t max_hops = 8 * max_flows;
  static constexpr int asked_bits = 17;

  bool was_asked(const Key& key);
  void recall(std::size_t place, Flow& flow);
  void forget();

  std::unique_ptr<CostModel> model_;
  std::bitset<1 << asked_bits> asked_;  // by the keys' hash
  FlatMap<Key, std::uint32_t> places_;  // in flows_
  BigVector<Entry> flows_;
  BigVector<Hop> hops_;  // the flows point into it
  std::size_t next_ = 0;
  std::size_t hits_ = 0;
  std::size_t bypass_length_ = max_flows;  // in messages
  std::size_t bypass_left_ = 0;
};

}  // namespace ringside
