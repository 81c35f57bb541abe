#include "core/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <utility>
#include <vector>

#include "core/cancel.h"
#include "core/reading_progress.h"

namespace ringside {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  thread_local bool in_parallel = false;
  const std::size_t threads = in_parallel ? 1 : std::min<std::size_t>(count, std::thread::hardware_concurrency());
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  const auto worker = [&, token = cancel_token(), reading = ReadingProgress::of_this_thread()] {
    const CancelScope scope(token);
    ReadingProgress::of_this_thread() = reading;
    const bool outer = std::exchange(in_parallel, in_parallel || threads > 1);
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        throw_if_cancelled();
        work(index);
      } catch (...) {
        errors[index] = std::current_exception();
        next = count;
      }
    }
    in_parallel = outer;
  };
  {
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < threads; ++i) helpers.emplace_back(worker);
    worker();
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace ringside
