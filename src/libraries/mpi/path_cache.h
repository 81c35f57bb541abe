#pragma once

#include <bitset>

#include "core/flat_map.h"
#include "core/pool.h"
#include "libraries/mpi/costs.h"

namespace ringside {

/// MpiCostModel for a machine that doesn't change. A program's ranks send to the same peers in every iteration, and so
/// this keeps a bounded number of paths, each from the second time that it is asked for. Where few are asked for again,
/// it bypasses the cache for ever longer stretches.
class PathCache final : public CostModel {
 public:
  explicit PathCache(const Machine& machine)
      : CostModel(machine.messaging), model_(machine), size_(model_.costs_of_size(0)) {}

  void describe(const Message& message, Flow& flow) override;

 private:
  struct Key {
    EndpointId source = no_index;
    EndpointId destination = no_index;

    std::uint64_t bits() const { return std::uint64_t{source} << 32 | destination * 0x9E3779B1; }
    bool operator==(const Key&) const = default;
  };
  struct Entry {
    MpiCostModel::Path path;
    std::uint32_t first_hop = 0;
    std::uint32_t hops = 0;
  };
  static constexpr std::size_t max_paths = 1 << 13;
  static constexpr std::size_t max_hops = 16 * max_paths;
  static constexpr int asked_bits = 17;

  void describe_new(const Message& message, Flow& flow);

  MpiCostModel model_;
  double bytes_ = 0;  // of the last message
  MpiCostModel::SizeCosts size_;
  std::bitset<1 << asked_bits> asked_;  // by the keys' hash
  FlatMap<Key, Entry> entries_;
  BigVector<Hop> hops_;
  std::size_t paths_ = 0;
  std::size_t hits_ = 0;
  std::size_t bypass_length_ = max_paths;  // in messages
  std::size_t bypass_left_ = 0;
};

}  // namespace ringside
