#include "execute/folded/phase_loads.h"

#include <algorithm>
#include <utility>

namespace ringside {
namespace {

/// Calls `visit` with the phase, the link and the share of each hop of each connection.
template <typename Visit>
void for_each_phase_hop(const Lanes& lanes, const FoldedPipelines& folded, const Visit& visit) {
  const std::uint16_t* phase = folded.phases_of_connections().data();
  for (const LaneConnections* lane : lanes) {
    lane->for_each([&](const auto& /*connection*/, const LaneConnections::Shape& shape, std::span<const LinkId> links) {
      for (std::size_t at = 0; at < links.size(); ++at) visit(*phase, links[at], shape.shares[at]);
      ++phase;
    });
  }
}

/// Sets the loads on the links that are `wanted`, by ascending link.
void load_phases(std::vector<Phase>& phases, const NcclCommunicator& communicator, const Lanes& lanes,
                 const FoldedPipelines& folded, const std::vector<bool>& wanted) {
  for_each_phase_hop(lanes, folded, [&](std::uint16_t phase, LinkId link, double share) {
    if (wanted[link])
      phases[phase].loads.push_back({link, communicator.link_kinds[link], static_cast<float>(share), 1});
  });
  for (Phase& phase : phases) {
    std::ranges::stable_sort(phase.loads, {}, &Phase::Load::link);
    std::vector<Phase::Load> merged;
    for (const Phase::Load& load : phase.loads) {
      if (merged.empty() || merged.back().link != load.link) {
        merged.push_back(load);
      } else if (!communicator.machine.links[load.link].fatpipe) {
        merged.back().share += load.share;
        ++merged.back().connections;
      }
    }
    phase.loads = std::move(merged);
  }
}

}  // namespace

std::shared_ptr<const std::vector<Phase>> phases_on_all_links(const NcclCommunicator& communicator, const Lanes& lanes,
                                                              const FoldedPipelines& folded) {
  std::vector<Phase> phases = folded.phases();
  load_phases(phases, communicator, lanes, folded, std::vector<bool>(communicator.machine.links.size(), true));
  return std::make_shared<const std::vector<Phase>>(std::move(phases));
}

PhasesOnLinks phases_on_distinct_links(const NcclCommunicator& communicator, const Lanes& lanes,
                                       const FoldedPipelines& folded) {
  const Machine& machine = communicator.machine;
  std::vector<Phase> phases = folded.phases();
  if (phases.empty()) return {std::make_shared<const std::vector<Phase>>(), {}};

  // A link's digest is the sum of a random number for each phase, times that phase's share.
  std::vector<std::uint64_t> random(phases.size());
  for (std::size_t phase = 0; phase < phases.size(); ++phase) random[phase] = Signature().add(phase).bits() | 1;
  BigVector<std::uint64_t> digests(machine.links.size());
  for_each_phase_hop(lanes, folded, [&](std::uint16_t phase, LinkId link, double share) {
    digests[link] += random[phase] * static_cast<std::int64_t>(share * 0x1p32);
  });
  PhasesOnLinks result;
  std::vector<LinkId> distinct;
  std::vector<bool> wanted(digests.size());
  ClassNumbers numbers;
  for (LinkId link = 0; link < digests.size(); ++link) {
    if (digests[link] == 0) continue;
    Digest digest;
    digest.add(digests[link]);
    digest.add(machine.links[link].bytes_per_second);
    digest.add(static_cast<std::uint64_t>(communicator.link_kinds[link]));
    if (!numbers.number_of(digest.signature()).second) continue;
    wanted[link] = true;
    distinct.push_back(link);
    result.links.push_back(machine.links[link]);
  }
  load_phases(phases, communicator, lanes, folded, wanted);
  for (Phase& phase : phases) {
    for (Phase::Load& load : phase.loads)
      load.link = static_cast<LinkId>(std::ranges::lower_bound(distinct, load.link) - distinct.begin());
  }
  result.phases = std::make_shared<const std::vector<Phase>>(std::move(phases));
  return result;
}

}  // namespace ringside
