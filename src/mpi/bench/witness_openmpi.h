#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Sees which of Open MPI's algorithms run, which the library itself doesn't report.
namespace ringside::bench {

void forget_entered_algorithms();
/// The first few algorithms of a call such as "bcast" that were entered since then, by the names that force them.
std::vector<std::string> entered_algorithms(std::string_view call);

}  // namespace ringside::bench
