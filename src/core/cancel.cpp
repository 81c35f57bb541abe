#include "core/cancel.h"

#include <utility>

namespace ringside {
namespace {

thread_local std::stop_token thread_token;

}  // namespace

CancelScope::CancelScope(std::stop_token token) : outer_(std::exchange(thread_token, std::move(token))) {}
CancelScope::~CancelScope() { thread_token = std::move(outer_); }

const std::stop_token& cancel_token() { return thread_token; }

void throw_if_cancelled() {
  if (thread_token.stop_requested()) throw Cancelled();
}

}  // namespace ringside
