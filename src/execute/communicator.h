#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "libraries/plan.h"

namespace ringside {

enum class Method : std::uint8_t {
  automatic,  // fluid for NCCL's calls, except a short broadcast or reduce, and for MPI's very large ones
  exact,      // message by message
  fluid,      // wherever a call has that form
};

/// "exact", or "folded" for the fluid form. Throws an InputError for other words.
Method parse_method(const std::string& word);

struct LibrarySettings {
  std::map<Collective, std::string> algorithms;  // by name, in place of the library's choice
  std::string protocol;                          // NCCL's; empty for the tuner's choice
  int channels = 0;                              // likewise, with 0
  Method method = Method::automatic;
  std::function<void(double)> on_progress;  // takes the share of a workload's operations that have ended
  double expected_messages = 0;             // if that is known, on_progress takes the share of these instead
};

/// What the communicators of one simulation share.
struct Libraries {
  /// Throws an InputError for an algorithm that its collective doesn't have.
  Libraries(const Machine& hardware, LibrarySettings chosen);

  /// NCCL's on a GPU machine, unless ranks share a GPU; else MPI's.
  std::shared_ptr<CostModel> send_costs(std::vector<EndpointId> hosts);

  const Machine& machine;
  LibrarySettings settings;
  std::shared_ptr<CostModel> mpi_costs;
  std::array<Schedule, collective_count> simgrid_schedules;
  std::array<bool, collective_count> has_selector{};  // on a SimGrid platform: the machine's library chooses
  bool ran_mpi_on_gpus = false;
};

/// A group of ranks, and the plans that the machine's library makes for its calls.
class Communicator {
 public:
  /// `send_costs` comes from `libraries`, and decides whether the group runs NCCL.
  Communicator(Libraries& libraries, std::vector<EndpointId> hosts, bool is_world,
               std::shared_ptr<CostModel> send_costs);

  const std::vector<EndpointId>& hosts() const { return hosts_; }

  /// May put `call` into the form that the plan's schedule expects. `agreed_bytes` replaces its size where the members
  /// disagree, and the steps depend on it. Throws an InputError if a named algorithm can't run here.
  const std::shared_ptr<const CollectivePlan>& plan(Call& call, std::optional<double> agreed_bytes = {});

 private:
  using SharedPlan = std::shared_ptr<const CollectivePlan>;
  struct Mpi;
  struct Nccl;

  const SharedPlan& direct_plan(Collective collective);
  SharedPlan mpi_plan(const Call& call, const std::string& name);
  SharedPlan nccl_plan(const Call& call, const std::string& name);

  Libraries& libraries_;
  std::vector<EndpointId> hosts_;
  bool is_world_;
  std::shared_ptr<CostModel> send_costs_;
  std::shared_ptr<Mpi> mpi_;  // each made when it is first needed
  std::shared_ptr<Nccl> nccl_;
  std::vector<SharedPlan> direct_plans_;                             // by collective
  std::map<std::tuple<Collective, double, int>, SharedPlan> plans_;  // by collective, bytes and root
  std::size_t prune_at_ = 0;
};

}  // namespace ringside
