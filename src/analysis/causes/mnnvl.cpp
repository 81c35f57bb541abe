// The nodes of one rack reach each other through the network, in place of their multi-node NVLink (MNNVL).
#include <utility>

#include "analysis/causes/cause.h"
#include "analysis/check/gpu_systems.h"

namespace ringside {
namespace {

FactList signs_of_no_mnnvl(const Evidence& evidence) {
  if (!evidence.via(Transport::mnnvl).empty()) return {};
  const Fact* setting = evidence.setting("NCCL_MNNVL_ENABLE", {"0"});
  return setting != nullptr ? FactList{setting} : evidence.via_network;
}

Finding mnnvl_finding(const FactList& signs, std::string message) {
  return {Code::mnnvl_off,
          Severity::warning,
          std::move(message),
          signs.front()->topic == Topic::environment
              ? "Remove NCCL_MNNVL_ENABLE=0."
              : "Check that the nodes are in one NVLink domain, that nvidia-imex runs, and that the job can open "
                "/dev/nvidia-caps-imex-channels.",
          places_of(signs),
          hosts_of(signs)};
}

void detect_no_mnnvl(const Subject& subject, Findings& findings) {
  if (!has_rack_nvlink(subject.evidence.gpu) || !spans_nodes(subject.run) || subject.at_full_speed()) return;
  if (const FactList signs = signs_of_no_mnnvl(subject.evidence); !signs.empty())
    findings.push_back(
        mnnvl_finding(signs, "No connection between nodes uses NVLink, though the nodes of one rack share it."));
}

void compare_mnnvl(const Sides& sides, Findings& findings) {
  const FactList signs = signs_of_no_mnnvl(sides.changed);
  if (!signs.empty() && !sides.base.via(Transport::mnnvl).empty())
    findings.push_back(mnnvl_finding(signs, "Connections between nodes no longer use NVLink."));
}

}  // namespace

extern const Cause mnnvl_cause = {detect_no_mnnvl, compare_mnnvl};

}  // namespace ringside
