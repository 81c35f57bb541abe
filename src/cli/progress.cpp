#include "cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "core/text.h"

namespace ringside {

ProgressBar::ProgressBar(std::string activity, std::size_t parts)
    : activity_(std::move(activity)),
      parts_done_(parts),
      next_drawing_(std::chrono::steady_clock::now() + std::chrono::seconds(1)),
      on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(double fraction_done, std::size_t part) {
  if (!on_terminal_) return;
  const std::lock_guard lock(mutex_);
  parts_done_.at(part) = std::max(parts_done_.at(part), std::min(fraction_done, 1.0));
  const auto now = std::chrono::steady_clock::now();
  if (now < next_drawing_) return;
  next_drawing_ = now + std::chrono::milliseconds(200);
  drawn_ = true;
  constexpr int width = 40;
  fraction_done =
      std::accumulate(parts_done_.begin(), parts_done_.end(), 0.0) / static_cast<double>(parts_done_.size());
  const std::string filled(static_cast<std::size_t>(fraction_done * width), '#');
  std::fputs(text("\r{} [{:<{}}] {:3.0f}%", activity_, filled, width, 100 * fraction_done).c_str(), stderr);
}

}  // namespace ringside
