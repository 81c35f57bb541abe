#include "analysis/tune/model.h"

#include <algorithm>
#include <array>

#include "analysis/fit/cases.h"
#include "core/text.h"
#include "libraries/nccl/planner.h"
#include "schedules/nccl/exchange.h"

namespace ringside {
namespace {

/// Each is a key of a machine's section `nccl` too, without its prefix and in lower case.
constexpr auto modelled_variables =
    std::to_array<std::string_view>({"NCCL_ALGO", "NCCL_PROTO", "NCCL_MIN_NCHANNELS", "NCCL_MAX_NCHANNELS",
                                     "NCCL_NVLS_ENABLE", "NCCL_PXN_DISABLE", "NCCL_CROSS_NIC", "NCCL_PAT_ENABLE"});

bool is_modelled_variable(const std::pair<std::string, std::string>& variable) {
  return std::count(modelled_variables.begin(), modelled_variables.end(), variable.first) > 0;
}

}  // namespace

std::string nccl_name_of(Collective collective) { return without_separators(name_of(collective)); }

bool is_tuned_by_nccl(Collective collective) { return nccl_has(collective) && !is_nccl_exchange(collective); }

std::optional<NcclChoice> find_nccl_choice(std::string_view algorithm, std::string_view protocol) {
  for (std::size_t number = 0; number < nccl_algorithm_count; ++number) {
    const auto known = static_cast<NcclAlgorithm>(number);
    if (without_separators(name_of(known)) != without_separators(algorithm)) continue;
    if (known > NcclAlgorithm::tree) return NcclChoice{known, Protocol::simple};
    for (const Protocol one : all_protocols) {
      if (equal_ignoring_case(name_of(one), protocol)) return NcclChoice{known, one};
    }
  }
  return std::nullopt;
}

bool only_steers_choice(const Environment& variables) {
  return std::all_of(variables.begin(), variables.end(),
                     [](const auto& one) { return one.first == "NCCL_ALGO" || one.first == "NCCL_PROTO"; });
}

bool is_modelled(const Environment& variables) {
  return std::all_of(variables.begin(), variables.end(), is_modelled_variable);
}

Machine machine_under(const MachineSpec& spec, int nodes, int ranks, const Environment& variables) {
  FitCase job{.ranks = ranks, .nodes = nodes};
  for (const auto& variable : variables) {
    if (!is_modelled_variable(variable)) continue;
    job.overrides.push_back({"nccl." + lower(variable.first.substr(variable.first.find('_') + 1)), variable.second});
  }
  return machine_for(spec, job);
}

std::vector<Row> rows_under(const MachineSpec& spec, const TunedJob& job, const Environment& variables,
                            const OnProgress& on_progress) {
  PredictRequest request{.collective = job.collective, .explain = false};
  request.on_progress = on_progress;
  for (const Row& row : job.rows) request.sizes.push_back(row.total_bytes);
  return predict(machine_under(spec, job.nodes, job.ranks, variables), request).runs.at(0).rows;
}

std::vector<NcclChoice> own_choices(const Machine& machine, Collective collective,
                                    const std::vector<std::uint64_t>& sizes) {
  const NcclCommunicator communicator(machine, make_groups(machine, {}));
  const NcclPlanner planner(communicator, collective);
  std::vector<NcclChoice> choices;
  choices.reserve(sizes.size());
  for (const std::uint64_t bytes : sizes) choices.push_back(planner.choose("", static_cast<double>(bytes)));
  return choices;
}

}  // namespace ringside
