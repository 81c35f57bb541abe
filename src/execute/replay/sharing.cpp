#include "execute/replay/sharing.h"

#include <algorithm>

namespace ringside {

ReplayResult replay_together_and_alone(const Machine& machine, std::span<const Application> applications,
                                       const ReplayOptions& options) {
  if (applications.size() < 2) return replay(machine, applications, options);
  ReplayOptions part = options;
  const auto report_progress = [&](double from, double share) {
    if (options.on_progress)
      part.on_progress = [&options, from, share](double done) { options.on_progress(from + share * done); };
  };
  report_progress(0, 0.5);
  ReplayResult result = replay(machine, applications, part);
  if (result.deadlocked) return result;

  part.on_span = nullptr;
  const double share = 0.5 / static_cast<double>(applications.size());
  for (std::size_t at = 0; at < applications.size(); ++at) {
    report_progress(0.5 + static_cast<double>(at) * share, share);
    ApplicationTime& times = result.applications[at];
    const double alone = replay(machine, applications.subspan(at, 1), part).seconds;
    const Host& host = machine.hosts[part.hosts.front()];
    const double delay = applications[at].delay_flops / host.flops_per_second * host.slowdown;
    times.alone_seconds = alone;
    if (alone > delay * (1 + 1e-9)) times.slowdown = (times.seconds - delay) / (alone - delay);
    // The next application's ranks go on from where this one's ended.
    std::rotate(part.hosts.begin(), part.hosts.begin() + times.ranks % std::ssize(part.hosts), part.hosts.end());
  }
  return result;
}

}  // namespace ringside
