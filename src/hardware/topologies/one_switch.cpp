// One switch that never blocks: only the links at its ports limit a message.

#include "hardware/wiring.h"

namespace ringside {
namespace {

class OneSwitchWiring : public Wiring {
 public:
  void route(const Crossing& /*crossing*/, Port /*from*/, Port /*to*/) const override {}
};

}  // namespace

std::unique_ptr<Wiring> wire_one_switch(const WiringPlan& plan) {
  auto wiring = std::make_unique<OneSwitchWiring>();
  wiring->fabric.switches = {{"single", 1, std::int64_t{plan.stations} * plan.nics}};
  return wiring;
}

}  // namespace ringside
