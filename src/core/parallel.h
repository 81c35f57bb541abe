#pragma once

#include <cstddef>
#include <functional>

namespace ringside {

/// Calls work(0) to work(count - 1) on all cores. If any throw, the exception of the lowest index is rethrown,
/// so that the outcome doesn't depend on the number of threads. A call from inside `work` uses no further threads.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace ringside
