#pragma once

#include <vector>

#include "libraries/cost_model.h"

namespace ringside {

/// Messages as the machine's Messaging describes them. SimGrid's network models are settings of it.
class MpiCostModel final : public CostModel {
 public:
  explicit MpiCostModel(const Machine& machine) : CostModel(machine.messaging), machine_(machine) {}

  void describe(const Message& message, Flow& flow) override;

 private:
  void add_hops(const Route& route, double share);
  double rate_cap(double bound, double penalty) const;

  const Machine& machine_;
  Route route_;
  std::vector<Hop> hops_;
  std::vector<std::uint32_t> places_;  // by link: where it stands in hops_, if it does
};

}  // namespace ringside
