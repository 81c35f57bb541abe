#pragma once

#include <string>

#include "libraries/plan.h"

namespace ringside {

/// How the machine's ranks form groups, in the words of the command line. The default is one group of all ranks.
struct Grouping {
  std::string grid;             // "128x64": the last dimension varies fastest, so a row is 64 consecutive ranks
  std::string group = "world";  // or row, column, dim0, dim1...
  std::string placement;        // block (the default), cyclic, random[:SEED] or packed
  int ranks = 0;                // of all groups together; 0 for as many as the machine has
};

/// Cuts the job's ranks into groups. Throws an InputError if the grouping is mistyped or doesn't fit.
Groups make_groups(const Machine& machine, const Grouping& grouping);

}  // namespace ringside
