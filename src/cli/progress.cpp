#include "cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "core/text.h"

namespace ringside {

ProgressBar::ProgressBar(std::string activity)
    : activity_(std::move(activity)),
      next_drawing_(std::chrono::steady_clock::now() + std::chrono::seconds(1)),
      on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(double fraction_done) {
  if (!on_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_drawing_) return;
  next_drawing_ = now + std::chrono::milliseconds(200);
  drawn_ = true;
  constexpr int width = 40;
  fraction_done = std::clamp(fraction_done, 0.0, 1.0);
  const std::string filled(static_cast<std::size_t>(fraction_done * width), '#');
  std::fputs(text("\r{} [{:<{}}] {:3.0f}%", activity_, filled, width, 100 * fraction_done).c_str(), stderr);
}

}  // namespace ringside
