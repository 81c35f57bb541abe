#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "libraries/nccl/chunking.h"

namespace ringside {

/// "ring", "nvls-tree".
std::string_view name_of(NcclAlgorithm algorithm);
bool nccl_has(Collective collective);
bool is_nccl_algorithm(Collective collective, const std::string& typed);

/// What NCCL decides for one call, and the plans that follow.
struct NcclCall {
  std::vector<CollectivePlan> plans;  // by group
  NcclChoice choice;                  // of an exchange, only the protocol
  NcclChunking chunking;              // of an exchange, only the channels
  bool pxn = false;
  bool moves_data = true;
};

/// Turns the calls of one collective into plans. It is safe to use from several threads.
class NcclPlanner {
 public:
  /// An empty `protocol` leaves the choice to the tuner. Throws an InputError if NCCL lacks the collective.
  NcclPlanner(const NcclCommunicator& group, Collective kind, int root_member = 0, const std::string& protocol = "");

  std::vector<AlgorithmOption> algorithms() const;
  /// The name for what the user typed. Throws an InputError for an unknown one.
  std::string resolve(const std::string& typed) const;
  /// With an available algorithm, or with the tuner's choice if `algorithm` is empty.
  NcclChoice choose(const std::string& algorithm, double bytes) const;
  NcclCall plan(const std::string& algorithm, std::uint64_t total_bytes) const;

  // The schedules and endpoints alone, by group.
  std::vector<CollectivePlan> pipelines(NcclAlgorithm algorithm, const Slicing& slicing, int lanes) const;
  std::vector<CollectivePlan> exchanges(std::uint64_t message_bytes) const;

  const NcclCommunicator& communicator;
  const Collective collective;
  const int root;

 private:
  struct Placed {
    std::once_flag once;
    std::vector<Pipeline> pipelines;  // by group
    std::vector<std::vector<EndpointId>> endpoints;
  };

  bool is_offered(NcclAlgorithm algorithm) const;
  bool offers_msccl() const;
  bool offers_ll128(NcclAlgorithm algorithm) const;
  std::string why_unavailable(NcclAlgorithm algorithm) const;
  std::vector<NcclChoice> candidates(const std::string& forced) const;
  void place(NcclAlgorithm algorithm, Placed& placed) const;
  NcclCall plan_pipeline(const std::string& algorithm, double bytes, bool moves_data) const;
  NcclCall plan_exchange(const std::string& algorithm, std::uint64_t message_bytes) const;

  std::optional<Protocol> protocol_;
  std::vector<NcclChoice> own_choices_;  // the candidates where no algorithm is forced
  mutable std::array<Placed, nccl_algorithm_count> placed_;
};

}  // namespace ringside
