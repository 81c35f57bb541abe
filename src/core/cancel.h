#pragma once

// Long work is stopped by an exception. The token belongs to the thread, so that the loops of the readers and of the
// simulator can look at it without every function in between passing it on. parallel_for gives it to its workers.

#include <stdexcept>
#include <stop_token>

namespace ringside {

/// Not an InputError, so that nothing takes it for a fault of a file or of a machine.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

/// While one exists, `token` is this thread's.
class CancelScope {
 public:
  explicit CancelScope(std::stop_token token);
  CancelScope(const CancelScope&) = delete;
  CancelScope& operator=(const CancelScope&) = delete;
  ~CancelScope();

 private:
  std::stop_token outer_;
};

const std::stop_token& cancel_token();
void throw_if_cancelled();

}  // namespace ringside
