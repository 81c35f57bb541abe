#pragma once

#include <string>
#include <string_view>

namespace ringside {

/// A line as its program printed it.
struct BareLine {
  std::string_view words;
  int rank = 0;  // where the launcher's prefix gives it
};

/// Removes colours, and what launchers and log collectors put in front: "[1,0]<stdout>:", which may also stand inside
/// the line, srun's "12: ", MPICH's "[12] ", pdsh's "host: ", Docker's "name | " and time stamps. The result may point
/// into `scratch`.
BareLine without_prefixes(std::string_view line, std::string& scratch);

}  // namespace ringside
