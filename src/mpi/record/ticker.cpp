#include "mpi/record/ticker.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>

namespace ringside::record {

std::atomic<std::int64_t> ticks = tick_step;

namespace {

std::atomic<int> tick_wanted = 0;

[[noreturn]] void* run_ticker(void* /*unused*/) {
  constexpr useconds_t period_microseconds = 4000;
  for (;;) {
    tick_wanted.wait(0);
    // Cleared first, so that the thread needn't be woken again while polling goes on.
    tick_wanted = 0;
    usleep(period_microseconds);
    ticks += tick_step;
  }
}

/// The thread takes none of the program's signals.
bool start_ticker() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, run_ticker, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started && pthread_detach(thread) == 0;
}

}  // namespace

bool request_tick() {
  static const bool running = start_ticker();
  if (tick_wanted == 0 && tick_wanted.exchange(1) == 0) tick_wanted.notify_one();
  return running;
}

}  // namespace ringside::record
