// Which plan a call gets:
//
//   On a SimGrid platform   SimGrid's algorithm, as its options choose it. Under a selector, as under MPI.
//   Under NCCL              NCCL's plan. A barrier is a small allreduce, as in PyTorch.
//   Under MPI               The fastest algorithm in the machine's library.
//
// Scans, and calls whose blocks differ in size, are direct sends in all three, by SimGrid's patterns. An algorithm that
// the user names comes before all of this.

#include "execute/communicator.h"

#include <algorithm>
#include <bit>

#include "core/text.h"
#include "execute/fluid.h"
#include "execute/folded/nccl_folder.h"
#include "execute/predict/predictor.h"
#include "execute/predict/run_plans.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/lower_bounds.h"
#include "libraries/mpi/path_cache.h"
#include "libraries/mpi/placed_group.h"
#include "libraries/nccl/exchange_costs.h"
#include "schedules/simgrid_algorithms.h"
#include "schedules/simgrid_stand_ins.h"

namespace ringside {
namespace {

bool has_equal_blocks(const Call& call) {
  return std::adjacent_find(call.counts.begin(), call.counts.end(), std::not_equal_to{}) == call.counts.end();
}

bool is_sent_directly(const Call& call) {
  using enum Collective;
  constexpr std::array direct = {allgatherv, alltoallv, gatherv, scatterv, scan, exscan};
  return std::find(direct.begin(), direct.end(), call.collective) != direct.end() || !has_equal_blocks(call);
}

std::uint64_t total_bytes_of(const Call& call) {
  // Counts reach 1e15, so the product can exceed 64 bits.
  constexpr double max_bytes = 0x1p62;
  const double blocks = size_is_sum_of_blocks(call.collective) ? call.members : 1;
  return static_cast<std::uint64_t>(std::min(call.bytes() * blocks, max_bytes));
}

/// Whether no member can finish before all have started, as the fluid form of MPI's calls assumes.
bool joins_all_members(const Call& call) {
  using enum Collective;
  constexpr std::array joining = {allreduce, allgather, reduce_scatter, alltoall};
  return std::find(joining.begin(), joining.end(), call.collective) != joining.end() && call.counts.empty() &&
         call.bytes() > 0;
}

/// From a run of the plan alone. Nothing if it is too large even to fold.
std::optional<FluidForm> mpi_fluid_form(const Machine& machine, const CollectivePlan& plan) {
  const std::optional<MethodOutcome> alone = run_plans(machine, {plan}, {});
  if (!alone) return std::nullopt;
  const Outcome& outcome = alone->outcome;
  const CriticalPath path = critical_path(machine, plan, *plan.costs);
  FluidForm fluid{.stream_seconds = outcome.seconds,
                  .bytes = std::max(1.0, path.bytes),
                  .messages = static_cast<double>(outcome.messages)};
  std::vector<Hop> hops;
  for (LinkId link = 0; link < outcome.links.size(); ++link) {
    if (outcome.links[link].bytes > 0) hops.push_back({link, outcome.links[link].bytes / fluid.bytes});
  }
  shorten_stream(fluid, std::max(path.moving_seconds, set_links(fluid, machine, std::move(hops))));
  return fluid;
}

}  // namespace

Method parse_method(const std::string& word) {
  return position_among(word, {"exact", "folded"}, "method") == 0 ? Method::exact : Method::fluid;
}

Libraries::Libraries(const Machine& hardware, LibrarySettings chosen)
    : machine(hardware), settings(std::move(chosen)), mpi_costs(std::make_shared<PathCache>(machine)) {
  // A machine file names our algorithms. A platform names SimGrid's, and ours stand in for those that aren't
  // reproduced.
  std::map<Collective, std::string> of_simgrid;
  for (const auto& [collective, name] : machine.messaging.algorithms) {
    if (!machine.from_simgrid) {
      settings.algorithms.emplace(collective, name);
    } else if (simgrid_schedule(collective, machine.messaging.algorithms)) {
      of_simgrid.emplace(collective, name);
    } else if (const std::vector<std::string> ours = simgrid_stand_ins(collective, name); ours.size() == 1) {
      settings.algorithms.emplace(collective, ours.front());
    } else {
      has_selector.at(static_cast<std::size_t>(collective)) = true;
    }
  }
  for (int kind = 0; kind < collective_count; ++kind) {
    simgrid_schedules.at(kind) = simgrid_schedule(static_cast<Collective>(kind), of_simgrid);
  }
  for (const auto& [collective, name] : settings.algorithms) {
    if (!machine.nccl || !is_nccl_algorithm(collective, name)) algorithm_for(collective, name);
  }
}

std::shared_ptr<CostModel> Libraries::send_costs(std::vector<EndpointId> hosts) {
  if (!machine.nccl || hosts.empty()) return mpi_costs;
  std::sort(hosts.begin(), hosts.end());
  const bool share_gpus = std::adjacent_find(hosts.begin(), hosts.end()) != hosts.end() ||
                          machine.shape.ranks_per_node > machine.shape.hosts_per_node;
  ran_mpi_on_gpus = ran_mpi_on_gpus || share_gpus;
  return share_gpus ? mpi_costs : nccl_send_costs(machine, hosts);
}

struct Communicator::Mpi {
  PlacedGroup group;
  std::map<std::pair<Collective, std::uint64_t>, const Algorithm*> fastest;  // by a power of two of the size
  std::map<std::pair<Collective, const Algorithm*>, SharedPlan> plans;       // each serves all sizes
};

struct Communicator::Nccl {
  struct Planning {
    Planning(const NcclCommunicator& group, const Call& call, const std::string& protocol)
        : planner(group, call.collective, call.root, protocol), folder(planner) {}
    NcclPlanner planner;
    NcclFolder folder;
  };
  NcclCommunicator communicator;
  std::map<Collective, Planning> by_collective;  // for the latest root
};

Communicator::Communicator(Libraries& libraries, std::vector<EndpointId> hosts, bool is_world,
                           std::shared_ptr<CostModel> send_costs)
    : libraries_(libraries), hosts_(std::move(hosts)), is_world_(is_world), send_costs_(std::move(send_costs)) {}

const Communicator::SharedPlan& Communicator::plan(Call& call, std::optional<double> agreed_bytes) {
  static const std::string unnamed;
  const auto named = libraries_.settings.algorithms.find(call.collective);
  const std::string& name = named == libraries_.settings.algorithms.end() ? unnamed : named->second;
  const bool runs_nccl =
      send_costs_ != libraries_.mpi_costs && (name.empty() || is_nccl_algorithm(call.collective, name));
  const bool runs_simgrids =
      libraries_.machine.from_simgrid && !libraries_.has_selector[static_cast<std::size_t>(call.collective)];
  if ((call.members == 1 && !runs_nccl) || (name.empty() && runs_simgrids) ||
      ((name.empty() || runs_nccl) && is_sent_directly(call))) {
    return direct_plan(call.collective);
  }
  if (call.collective == Collective::reduce_scatter && !call.counts.empty() && has_equal_blocks(call)) {
    call.count = call.counts[0];
    call.counts = {};
  }
  if (agreed_bytes && call.counts.empty()) {
    call.element_bytes = std::max(call.element_bytes, 1U);
    call.count = static_cast<std::uint64_t>(*agreed_bytes) / call.element_bytes;
    if (call.collective == Collective::reduce_scatter) call.count /= call.members;
  }
  if (runs_nccl && call.collective == Collective::barrier) call = {Collective::allreduce, call.members, 0, 1};

  // A plan made for one size is kept while a call holds it, so that the members who come later find it.
  constexpr std::size_t min_cached_plans = 256;
  if (plans_.size() >= std::max(prune_at_, min_cached_plans)) {
    std::erase_if(plans_, [](const auto& entry) {
      return !entry.second || entry.second.use_count() == 1 || !(entry.second->in_order || entry.second->fluid);
    });
    prune_at_ = 2 * plans_.size();
  }
  SharedPlan& plan = plans_[{call.collective, call.counts.empty() ? call.bytes() : -1, call.root}];
  if (!plan) plan = runs_nccl ? nccl_plan(call, name) : mpi_plan(call, name);
  return plan;
}

const Communicator::SharedPlan& Communicator::direct_plan(Collective collective) {
  direct_plans_.resize(collective_count);
  const auto kind = static_cast<std::size_t>(collective);
  if (!direct_plans_[kind]) {
    direct_plans_[kind] = std::make_shared<const CollectivePlan>(
        CollectivePlan{.schedule = libraries_.simgrid_schedules[kind], .endpoints = hosts_, .costs = send_costs_});
  }
  return direct_plans_[kind];
}

Communicator::SharedPlan Communicator::mpi_plan(const Call& call, const std::string& name) {
  const Machine& machine = libraries_.machine;
  const Collective kind = call.collective;
  libraries_.ran_mpi_on_gpus = machine.nccl.has_value();
  if (!mpi_) mpi_ = std::make_shared<Mpi>(Mpi{place_group(machine, hosts_, is_world_, *libraries_.mpi_costs)});

  const Algorithm* algorithm = nullptr;
  if (!name.empty() || kind == Collective::scatter) {
    // In a scatter a member knows only its own size, so that nothing can be forwarded.
    algorithm = &algorithm_for(kind, name.empty() ? "direct" : name);
    const std::string reason = algorithm->rounds == nullptr ? "it needs ranks outside the communicator to take part"
                                                            : why_unavailable(*algorithm, *mpi_->group.shape);
    if (!reason.empty()) throw InputError(text("{} can't run here: {}", algorithm->name, reason));
  } else {
    const std::uint64_t bytes = kind == Collective::barrier ? 0 : std::bit_floor(total_bytes_of(call));
    const Algorithm*& fastest = mpi_->fastest[{kind, bytes}];
    if (fastest == nullptr) {
      const PredictRequest request{.collective = kind, .explain = false};
      const Groups groups = {hosts_};
      fastest = find_algorithm(mpi_predictor({machine, request, groups, is_world_})->time("", bytes).algorithm);
    }
    algorithm = fastest;
  }
  SharedPlan& shared = mpi_->plans[{kind, algorithm}];
  if (!shared) {
    CollectivePlan plan = plan_on(mpi_->group, *algorithm, {.collective = kind, .members = call.members});
    plan.costs = libraries_.mpi_costs;
    shared = std::make_shared<const CollectivePlan>(std::move(plan));
  }

  const Method method = libraries_.settings.method;
  if (method == Method::exact || !joins_all_members(call)) return shared;
  // Following this many messages takes several seconds for each call.
  constexpr double many_messages = 4e6;
  std::vector<CollectivePlan> sized = {*shared};
  sized.front().call = call;
  if (method == Method::automatic && rough_message_count(sized) < many_messages) return shared;
  sized.front().fluid = mpi_fluid_form(machine, sized.front());
  return sized.front().fluid ? std::make_shared<const CollectivePlan>(std::move(sized.front())) : shared;
}

Communicator::SharedPlan Communicator::nccl_plan(const Call& call, const std::string& name) {
  const Machine& machine = libraries_.machine;
  const LibrarySettings& settings = libraries_.settings;
  if (!nccl_) nccl_ = std::make_shared<Nccl>(Nccl{{machine, {hosts_}, settings.channels}});
  std::erase_if(nccl_->by_collective,
                [&](const auto& old) { return old.first == call.collective && old.second.planner.root != call.root; });
  const Nccl::Planning& planning =
      nccl_->by_collective.try_emplace(call.collective, nccl_->communicator, call, settings.protocol).first->second;
  const std::string algorithm = name.empty() ? name : planning.planner.resolve(name);
  check_available(algorithm, planning.planner.algorithms());

  NcclCall planned = planning.planner.plan(algorithm, total_bytes_of(call));
  CollectivePlan& plan = planned.plans.front();
  if (settings.method != Method::exact) {
    plan.fluid = planning.folder.fold(planned, NcclFolder::Detail::phases).fluid;
    // The state has entries for all the machine's links, which thousands of small groups can't each afford.
    constexpr std::size_t small_fraction = 16;
    constexpr std::size_t few_hosts = 256;
    const bool keeps_state = machine.hosts.size() <= std::max(few_hosts, hosts_.size() * small_fraction);
    // A chain has no phases, and so beside other traffic its messages give a better time. This many take about 10 ms.
    constexpr double few_messages = 1 << 14;
    if (settings.method == Method::automatic && keeps_state && !plan.fluid->chains.empty() &&
        plan.fluid->messages <= few_messages) {
      plan.fluid.reset();
    } else {
      plan.costs.reset();
    }
    if (!keeps_state) nccl_.reset();
  }
  return std::make_shared<const CollectivePlan>(std::move(plan));
}

}  // namespace ringside
