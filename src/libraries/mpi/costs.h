#pragma once

#include <span>
#include <vector>

#include "libraries/cost_model.h"

namespace ringside {

/// Messages as the machine's Messaging describes them. SimGrid's network models are settings of it.
class MpiCostModel final : public CostModel {
 public:
  explicit MpiCostModel(const Machine& machine) : CostModel(machine.messaging), machine_(machine) {}

  void describe(const Message& message, Flow& flow) override;

  // The steps of describe(), for a caller that keeps their results.

  /// What depends only on a message's ends.
  struct Path {
    double latency_seconds = 0;
    double penalty = 1;   // the inverse of a flow's weight
    double bound = 0;     // on a flow's rate
    double rate_cap = 0;  // for the engine, at that bound
  };
  /// What depends only on its size.
  struct SizeCosts {
    double bytes = 0;  // as charged to a link
    double bound = 0;
    double latency_factor = 1;
    double extra_latency_seconds = 0;
  };
  Path find_path(const Message& message);
  /// Of the path found last.
  std::span<const Hop> hops() const { return {hops_.data(), hop_count_}; }
  SizeCosts costs_of_size(double bytes) const;
  void make_flow(const Path& path, std::span<const Hop> hops, const SizeCosts& size, Flow& flow) const;

 private:
  void add_hops(double share);
  double rate_cap(std::span<const Hop> hops, double bound, double penalty) const;

  const Machine& machine_;
  Route route_;
  std::vector<Hop> hops_;
  std::uint32_t hop_count_ = 0;        // of those
  std::vector<std::uint32_t> places_;  // by link: where it stands in hops_, if it does
};

}  // namespace ringside
