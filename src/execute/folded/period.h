#pragma once

#include <optional>
#include <vector>

#include "execute/folded/round_sampling.h"

namespace ringside {

// Over many rounds, members drift apart until they no longer use a shared link at the same moment. Only the exact
// driver sees that, and so it runs a few of the rounds to find the time that each takes once the members have settled.

/// The repeats after which members are taken to have reached a steady period, and over which it is then measured.
constexpr int settling_repeats = 8;

double period_of_repeat(const Machine& machine, const std::vector<CollectivePlan>& plans, std::int64_t number);
/// The mean over the sweep. Nothing if the members are too many for the exact driver.
std::optional<double> period_of_sweep(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                      const Sweep& sweep);

}  // namespace ringside
