#pragma once

#include "analysis/tune/tuning.h"
#include "core/progress.h"

namespace ringside {

/// Whether NCCL_ALGO and NCCL_PROTO take "allreduce:tree". An unknown version is taken for a recent one.
constexpr bool has_lists_by_collective(int version) { return version == 0 || version >= 22400; }
/// As those lists and the tuner's file spell it: "reducescatter".
std::string nccl_name_of(Collective collective);
/// The five collectives that have a choice of algorithm and protocol.
bool is_tuned_by_nccl(Collective collective);

/// Nothing for an algorithm that isn't modelled, such as CollNet's.
std::optional<NcclChoice> find_nccl_choice(std::string_view algorithm, std::string_view protocol);
/// Whether the variables only steer the choice of algorithm and protocol.
bool only_steers_choice(const Environment& variables);

/// Whether the model knows what each of the variables does.
bool is_modelled(const Environment& variables);
/// The machine at a job's scale, under those of the variables that the model knows.
Machine machine_under(const MachineSpec& spec, int nodes, int ranks, const Environment& variables);
/// At the sizes of the job's rows.
std::vector<Row> rows_under(const MachineSpec& spec, const TunedJob& job, const Environment& variables,
                            const OnProgress& on_progress = {});

/// What NCCL would choose by itself for each size. It needs no simulation.
std::vector<NcclChoice> own_choices(const Machine& machine, Collective collective,
                                    const std::vector<std::uint64_t>& sizes);

}  // namespace ringside
