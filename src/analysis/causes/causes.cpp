#include <algorithm>
#include <array>

#include "analysis/causes/cause.h"

namespace ringside {

// Each is defined in the file of its name.
extern const Cause sockets_cause;
extern const Cause p2p_cause;
extern const Cause mnnvl_cause;
extern const Cause gpudirect_cause;
extern const Cause alignment_cause;
extern const Cause idle_nics_cause;
extern const Cause link_rate_cause;
extern const Cause bond_cause;
extern const Cause channels_cause;
extern const Cause paths_cause;
extern const Cause nvls_cause;
extern const Cause algorithm_cause;
extern const Cause odd_hosts_cause;
extern const Cause slow_hardware_cause;
extern const Cause latency_cause;
extern const Cause overrides_cause;

std::span<const Cause* const> all_causes() {
  static constexpr std::array causes = {&sockets_cause,   &p2p_cause,           &mnnvl_cause,     &gpudirect_cause,
                                        &alignment_cause, &idle_nics_cause,     &link_rate_cause, &bond_cause,
                                        &channels_cause,  &paths_cause,         &nvls_cause,      &algorithm_cause,
                                        &odd_hosts_cause, &slow_hardware_cause, &latency_cause,   &overrides_cause};
  return causes;
}

bool found_slow_way(const Findings& findings) {
  using enum Code;
  const auto codes = {socket_fallback, gdr_off, p2p_off, mnnvl_off, unused_nics, slow_link_rate};
  return std::any_of(codes.begin(), codes.end(), [&](Code code) {
    const Finding* found = find_code(findings, code);
    return found != nullptr && found->severity != Severity::info;
  });
}

}  // namespace ringside
