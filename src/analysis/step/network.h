#pragma once

// A pipeline stage is simulated as one rank. Its traffic is that of all its groups at once, which NCCL's planner and
// folding time on the machine's real links. Of those links, the step keeps only the busiest of each class.

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "core/collective.h"
#include "core/progress.h"
#include "libraries/plan.h"
#include "workload/step/training.h"

namespace ringside {

/// What some calls cost, back to back, when nothing else runs.
struct Load {
  static constexpr std::size_t link_classes = 16;  // any further ones count as the last

  double fill_seconds = 0;                          // latency, as in FluidForm
  double stream_seconds = 0;                        // for which the data flows
  std::array<double, link_classes> busy_seconds{};  // of the busiest link of each class
  std::string_view limit;  // what holds back the longest of the calls; it lives as long as the StepNetwork
  double limit_seconds = 0;

  double seconds() const { return fill_seconds + stream_seconds; }
  void add(const Load& calls, double count);
};

/// Groups whose members are `stride` ranks apart, and which together fill a stage.
struct RankGroups {
  int stride = 1;
  int members = 1;
};

/// A stage's ranks, and how many ranks the job puts into each NVLink domain.
struct StageRanks {
  int per_domain = 1;
  int first = 0;
  int count = 1;
};

int ranks_in_nvlink_domain(const Shape& shape);

/// Times traffic on one machine, and remembers the results. It serves one thread.
class StepNetwork {
 public:
  /// The machine must run NCCL, and outlive this.
  explicit StepNetwork(const Machine& hardware);

  const Machine& machine;

  /// Leaves some GPUs of each domain idle where that keeps groups whole, if the machine has enough.
  int ranks_per_domain(const Layout& layout) const;
  EndpointId host_of(int per_domain, int rank) const { return hosts_[rank / per_domain * domain_ + rank % per_domain]; }

  /// One call by all the groups at once. `rough` is for screening layouts: it scales the time of a nearby size, and
  /// simulates only the first groups that fill whole NVLink domains.
  Load collective(StageRanks stage, RankGroups groups, Collective collective, double bytes, bool rough);
  /// Each rank sends to its counterpart in the stage that begins at `first_peer`.
  Load sends(StageRanks stage, int first_peer, double bytes);

  /// Runs `work` with progress by the calls that it has folded, since a few of those take most of the time. To learn
  /// which they are, it first runs with calls that take no time.
  void run_with_progress(const std::function<void()>& work, const OnProgress& on_progress);

 private:
  using CallKey = std::tuple<int, int, int, int, int, Collective, double>;
  struct Rehearsal {
    std::map<CallKey, std::size_t> numbers;
    std::vector<double> efforts;
    std::optional<PartsProgress> progress;  // once the rehearsal is over
  };

  Load fold(StageRanks stage, RankGroups groups, Collective collective, double bytes, const OnProgress& on_progress);
  void charge(Load& load, LinkId link, double bytes) const;

  int domain_;
  std::vector<EndpointId> hosts_;
  std::weak_ptr<Rehearsal> rehearsal_;
  std::map<CallKey, Load> collectives_;
  std::map<std::tuple<int, int, int, int, double>, Load> sends_;
  std::shared_ptr<CostModel> send_costs_;
  std::set<std::string> limits_;
};

}  // namespace ringside
