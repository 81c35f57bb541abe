// NCCL's alltoall where each message takes a way of its own through the fabric. No sample of the messages shows which
// trunk is the fullest, but the engine isn't needed either. The messages start together and are equally long. Fair
// sharing then gives each at least the rate that those on the fullest link get, so the last ends when that link has
// carried its bytes. It is enough to count the messages on each trunk, which takes some nanoseconds for each.

#include "execute/folded/alltoall_trunks.h"

#include <algorithm>
#include <iterator>
#include <mutex>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/text.h"
#include "execute/folded/sampling.h"
#include "hardware/trunk_counter.h"
#include "libraries/nccl/exchange_costs.h"

namespace ringside {
namespace {

constexpr double max_counted_passages = 0x1p32;  // 65,536 GPUs, in about a minute

/// The messages that members `first` to `last` of a group send to other NVLink domains. The lanes are those of
/// nccl_exchange, and the relays those of ExchangeCostModel.
void count_sends(const NcclCommunicator& communicator, const std::vector<EndpointId>& hosts, bool pxn,
                 std::size_t first, std::size_t last, TrunkCounter& counter) {
  constexpr std::size_t batch_size = 512;  // stays in the first-level cache
  const auto gpus = static_cast<EndpointId>(communicator.machine.shape.hosts_per_node);
  const EndpointId domain_size = communicator.gpus_per_domain;
  std::vector<EndpointId> places(hosts.size());  // in the node
  std::transform(hosts.begin(), hosts.end(), places.begin(), [&](EndpointId host) { return host % gpus; });
  std::vector<TrunkCounter::Connection> batch(batch_size);
  std::size_t filled = 0;
  for (std::size_t member = first; member < last; ++member) {
    throw_if_cancelled();
    const EndpointId source = hosts[member];
    const EndpointId node = source - places[member];
    const EndpointId domain = source - source % domain_size;
    std::size_t peer = member;
    for (std::uint32_t lane = 0; lane + 1 < hosts.size(); ++lane) {
      peer = peer + 1 == hosts.size() ? 0 : peer + 1;
      if (hosts[peer] - domain < domain_size) continue;
      batch[filled++] = {pxn ? node + places[peer] : source, hosts[peer], lane};
      if (filled < batch_size) continue;
      counter.add(batch);
      filled = 0;
    }
  }
  counter.add({batch.data(), filled});
}

}  // namespace

bool can_count_trunks(const Machine& machine) {
  const std::vector<Level>& levels = machine.shape.levels;
  return TrunkCounter::suits(machine) && levels.size() <= 2 &&
         (levels.size() == 1 || loads_vary_smoothly(levels[0], true));
}

TrunkLoads count_alltoall_trunks(const NcclCommunicator& communicator, bool pxn,
                                 const std::function<void(double)>& on_progress) {
  const Machine& machine = communicator.machine;
  const std::size_t members = communicator.groups.front().size();
  const std::size_t senders = members * communicator.groups.size();
  const int queue_pairs = machine.shape.levels.back().fabric->queue_pairs;
  const double passages = static_cast<double>(senders) * static_cast<double>(members - 1) * queue_pairs;
  if (passages > max_counted_passages) {
    throw InputError(
        text("alltoall on {} has {} queue pairs. With this routing each takes a way of its own, and the "
             "limit for following them is {}. Use fewer nodes, or --set routing=spread",
             counted(static_cast<std::int64_t>(members), "GPU"), with_commas(static_cast<std::int64_t>(passages)),
             with_commas(static_cast<std::int64_t>(max_counted_passages))));
  }
  constexpr double passages_per_part = 1 << 23;
  const auto parts = 1 + static_cast<std::size_t>(passages / passages_per_part);
  std::vector<double> counts(machine.links.size());  // whole numbers, so the order of adding doesn't matter
  std::size_t done = 0;
  std::mutex mutex;
  parallel_for(parts, [&](std::size_t part) {
    TrunkCounter counter(machine);
    const std::size_t end = senders * (part + 1) / parts;
    for (std::size_t at = senders * part / parts; at < end; at += members - at % members) {
      count_sends(communicator, communicator.groups[at / members], pxn, at % members,
                  std::min(members, at % members + end - at), counter);
    }
    const std::lock_guard lock(mutex);
    for (std::size_t link = 0; link < counts.size(); ++link) counts[link] += counter.counts()[link];
    if (on_progress) on_progress(static_cast<double>(++done) / static_cast<double>(parts + 1));
  });

  const double efficiency =
      ExchangeCostModel(communicator, pxn).efficiencies()[static_cast<std::size_t>(NcclCommunicator::LinkKind::fabric)];
  TrunkLoads loads;
  for (LinkId link = 0; link < counts.size(); ++link) {
    if (counts[link] == 0) continue;
    loads.hops.push_back({link, counts[link] / queue_pairs / efficiency});
    const double seconds_per_byte = loads.hops.back().share / machine.links[link].bytes_per_second;
    if (seconds_per_byte <= loads.seconds_per_byte) continue;
    loads.seconds_per_byte = seconds_per_byte;
    loads.busiest = link;
  }
  return loads;
}

void CostsWithoutTrunks::describe(const Message& message, Flow& flow) {
  whole_.describe(message, flow);
  hops_.clear();
  std::copy_if(flow.hops.begin(), flow.hops.end(), std::back_inserter(hops_), [&](const Hop& hop) {
    return communicator_.link_kinds[hop.link] != NcclCommunicator::LinkKind::fabric;
  });
  flow.hops = hops_;
}

}  // namespace ringside
