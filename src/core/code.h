#pragma once

#include <cstdint>

#include "core/finding.h"

// Every kind of finding, with its Role. Users see the name with hyphens; docs/diagnosis.md explains each.
#define RINGSIDE_CODES(ROW)             \
  /* Whether a run measured anything */ \
  ROW(wrong_data, failure)              \
  ROW(run_failed, failure)              \
  ROW(run_truncated, failure)           \
  ROW(ranks_ran_alone, failure)         \
  ROW(no_timings, failure)              \
  ROW(unreadable_row, failure)          \
  ROW(sizes_skipped, failure)           \
  ROW(file_unreadable, failure)         \
  ROW(wrong_placement, failure)         \
  /* Its speed */                       \
  ROW(as_expected, proof)               \
  ROW(meets_threshold, proof)           \
  ROW(below_expected, shortfall)        \
  ROW(below_threshold, shortfall)       \
  ROW(slow_sizes, shortfall)            \
  ROW(slow_type, shortfall)             \
  ROW(slow_cycles, shortfall)           \
  ROW(bandwidth_dip, shortfall)         \
  ROW(threshold_not_checked, doubt)     \
  ROW(not_predicted, doubt)             \
  ROW(lesser_machine, doubt)            \
  ROW(within_model_error, doubt)        \
  ROW(above_ceiling, doubt)             \
  ROW(machine_differs, doubt)           \
  ROW(missing_hardware, doubt)          \
  ROW(one_rank, doubt)                  \
  ROW(high_latency, doubt)              \
  ROW(impossible_threshold, note)       \
  ROW(sizes_too_small, doubt)           \
  ROW(sweep_reduced, note)              \
  ROW(above_link_rate, note)            \
  ROW(machine_guessed, note)            \
  ROW(algorithm_ignored, note)          \
  ROW(data_unchecked, note)             \
  ROW(threshold_lenient, note)          \
  ROW(error_survived, doubt)            \
  /* Why it is slow */                  \
  ROW(socket_fallback, cause)           \
  ROW(gdr_off, cause)                   \
  ROW(p2p_off, cause)                   \
  ROW(mnnvl_off, cause)                 \
  ROW(unaligned_blocks, cause)          \
  ROW(through_host_memory, cause)       \
  ROW(fewer_channels, cause)            \
  ROW(unexpected_paths, cause)          \
  ROW(unused_nics, cause)               \
  ROW(slow_link_rate, cause)            \
  ROW(bond_on_one_port, cause)          \
  ROW(nvls_off, cause)                  \
  ROW(slower_algorithm, cause)          \
  ROW(hosts_differ, cause)              \
  ROW(no_path_found, cause)             \
  ROW(host_setting, cause)              \
  ROW(suspects, cause)                  \
  ROW(simulated_cause, cause)           \
  ROW(no_simulated_cause, cause)        \
  ROW(overrides, note)                  \
  /* Why it died */                     \
  ROW(rdma_completion_error, cause)     \
  ROW(connection_failed, cause)         \
  ROW(registration_failed, cause)       \
  ROW(port_event, cause)                \
  ROW(nvls_failed, cause)               \
  ROW(shared_memory_failed, cause)      \
  ROW(cumem_host_failed, cause)         \
  ROW(ipc_failed, cause)                \
  ROW(imex_missing, cause)              \
  ROW(libfabric_failed, cause)          \
  ROW(ucx_failed, cause)                \
  ROW(mpi_failed, cause)                \
  ROW(network_missing, cause)           \
  ROW(bad_setting, cause)               \
  ROW(process_limit, cause)             \
  ROW(out_of_memory, cause)             \
  ROW(gpu_unavailable, cause)           \
  ROW(gpu_error, cause)                 \
  ROW(duplicate_gpu, cause)             \
  ROW(build_mismatch, cause)            \
  ROW(program_not_loaded, cause)        \
  ROW(calls_differ, cause)              \
  ROW(rank_absent, cause)               \
  ROW(ranks_all_waiting, cause)         \
  ROW(program_error, cause)             \
  ROW(job_killed, cause)                \
  ROW(process_crashed, cause)           \
  ROW(hang_in_node, cause)              \
  ROW(p2p_corrupts, cause)              \
  ROW(other_warning, cause)             \
  ROW(collective_timeout, consequence)  \
  ROW(peer_lost, consequence)           \
  ROW(init_unfinished, consequence)     \
  ROW(harmless_warning, note)           \
  /* Training jobs */                   \
  ROW(job_hung, failure)                \
  ROW(gpu_stopped, cause)               \
  ROW(order_differs, cause)             \
  ROW(no_hang, proof)                   \
  ROW(ranks_missing, doubt)             \
  ROW(ranks_behind, doubt)              \
  ROW(straggler, shortfall)             \
  ROW(slow_stage, shortfall)            \
  ROW(slow_collective, shortfall)       \
  ROW(moving_lateness, shortfall)       \
  ROW(calls_unmatched, doubt)           \
  ROW(no_straggler, proof)              \
  /* Many runs together */              \
  ROW(slow_node, shortfall)             \
  ROW(slow_path, shortfall)             \
  ROW(slow_groups, shortfall)           \
  ROW(slow_pair, shortfall)             \
  ROW(failed_node, shortfall)           \
  ROW(no_good_pair, shortfall)          \
  ROW(scan_unsettled, doubt)            \
  ROW(behind_peers, doubt)              \
  ROW(unfinished_pairs, note)           \
  ROW(nodes_alike, note)                \
  ROW(not_reproduced, note)             \
  ROW(rank_count_step, note)            \
  ROW(slow_subcommunicator, note)       \
  ROW(slower_than_emulation, note)      \
  ROW(default_beaten, note)             \
  ROW(limit_inside_node, note)          \
  /* Reading logs */                    \
  ROW(inconsistent_row, doubt)          \
  ROW(collective_doubtful, doubt)       \
  ROW(ambiguous_number, doubt)          \
  ROW(scale_differs, doubt)             \
  ROW(collective_inferred, note)        \
  ROW(collective_unknown, note)         \
  ROW(ranks_inferred, note)             \
  ROW(ranks_unknown, note)              \
  ROW(benchmark_skipped, note)          \
  ROW(file_skipped, note)               \
  /* Comparing */                       \
  ROW(slower, shortfall)                \
  ROW(unstable, doubt)                  \
  ROW(maybe_slower, doubt)              \
  ROW(sizes_unmatched, doubt)           \
  ROW(run_unmatched, doubt)             \
  ROW(transport_changed, cause)         \
  ROW(gdr_on, cause)                    \
  ROW(fewer_nics, cause)                \
  ROW(nics_changed, cause)              \
  ROW(slower_nic, cause)                \
  ROW(more_channels, cause)             \
  ROW(graph_changed, cause)             \
  ROW(algorithm_changed, cause)         \
  ROW(protocol_changed, cause)          \
  ROW(override_changed, cause)          \
  ROW(version_changed, cause)           \
  ROW(plugin_changed, cause)            \
  ROW(gpu_changed, cause)               \
  ROW(affinity_changed, cause)          \
  ROW(settings_changed, cause)          \
  ROW(hosts_changed, cause)             \
  ROW(label_changed, cause)             \
  ROW(new_warning, cause)               \
  ROW(tail_noise, note)                 \
  ROW(one_sample, note)                 \
  ROW(mixed_runs, note)                 \
  ROW(no_debug_evidence, note)          \
  /* History */                         \
  ROW(step_change, shortfall)           \
  ROW(drift, shortfall)                 \
  ROW(steady, proof)                    \
  ROW(too_few_points, doubt)            \
  ROW(order_assumed, doubt)             \
  ROW(recovered, note)                  \
  ROW(got_faster, note)                 \
  ROW(always_slow, doubt)               \
  ROW(fails_often, doubt)               \
  ROW(stale_copy, doubt)                \
  ROW(point_skipped, note)              \
  /* Tuning */                          \
  ROW(measured_gain, proof)             \
  ROW(no_gain, proof)                   \
  ROW(gain_unsettled, doubt)            \
  ROW(predicted_gain, note)             \
  ROW(setting_rejected, note)           \
  ROW(tuner_file_limits, note)          \
  /* Running plans */                   \
  ROW(cases_missing, failure)           \
  ROW(hosts_untested, failure)          \
  ROW(stage_failed, failure)            \
  ROW(slow_nic, shortfall)              \
  ROW(slow_rail, shortfall)             \
  ROW(slow_leaf, shortfall)             \
  ROW(slow_uplinks, shortfall)          \
  ROW(late_collapse, shortfall)         \
  ROW(fleet_slow, shortfall)            \
  ROW(stage_unfinished, doubt)          \
  ROW(cluster_learnt, note)             \
  ROW(first_hosts_only, note)           \
  ROW(nothing_compared, failure)        \
  ROW(launcher_missing, cause)          \
  ROW(host_unreachable, cause)          \
  ROW(program_missing, cause)           \
  ROW(cpus_missing, cause)              \
  ROW(too_few_slots, cause)             \
  ROW(plan_disabled, note)              \
  ROW(launcher_assumed, note)           \
  ROW(threshold_unused, note)           \
  ROW(hca_prefix, note)                 \
  /* Fitting */                         \
  ROW(run_left_out, note)               \
  ROW(failed_run_used, note)            \
  ROW(outliers, note)                   \
  ROW(poor_fit, note)                   \
  ROW(at_bound, note)                   \
  ROW(calls_logged, note)               \
  ROW(undetermined, note)               \
  /* Replaying and recording */         \
  ROW(deadlock, failure)                \
  ROW(collective_mismatch, failure)     \
  ROW(never_received, note)             \
  ROW(message_truncated, note)          \
  ROW(nccl_left_out, note)              \
  ROW(own_algorithms, note)             \
  ROW(gateway_unrouted, note)           \
  ROW(trace_warning, note)              \
  ROW(unrecorded_calls, note)           \
  ROW(several_threads, note)

namespace ringside {

#define RINGSIDE_ENUMERATOR(name, role) name,
enum class Code : std::uint8_t { RINGSIDE_CODES(RINGSIDE_ENUMERATOR) };
#undef RINGSIDE_ENUMERATOR

}  // namespace ringside
