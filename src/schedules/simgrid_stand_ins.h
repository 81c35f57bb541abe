#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/collective.h"

namespace ringside {

/// The values of smpi/coll-selector besides `default`. Each is also the name of an algorithm of every collective.
constexpr std::string_view simgrid_selectors = "ompi mpich mvapich2 impi automatic";

/// The algorithms of our catalogue that stand in for one of SimGrid's: one that sends the same pattern of messages or,
/// for a selector, those that its library chooses from. Empty if we have none.
std::vector<std::string> simgrid_stand_ins(Collective collective, std::string_view name);

/// All of SimGrid's names that have any.
std::vector<std::string> names_with_stand_ins(Collective collective);

}  // namespace ringside
