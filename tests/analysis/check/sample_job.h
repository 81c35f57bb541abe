#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/check.h"
#include "hardware/spec.h"
#include "support/support.h"

namespace ringside {

constexpr const char* sample_a100 = "NVIDIA A100-SXM4-80GB";
constexpr const char* sample_h100 = "NVIDIA H100 80GB HBM3";

/// A made-up run of nccl-tests, whose time is a latency plus the size over a rate.
struct SampleJob {
  Collective collective = Collective::allreduce;
  std::string gpu = sample_h100;
  std::vector<std::string> hosts = {"a", "b"};
  int gpus = 8;  // per host
  double busbw_gbs = 450;
  std::uint64_t first_bytes = std::uint64_t{2} << 30;
  std::uint64_t last_bytes = std::uint64_t{8} << 30;  // below first_bytes for a run without rows
  std::string debug;                                  // lines above the table
  std::string ending = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 1\n";
};
std::string log_of(const SampleJob& job);
/// The row that log_of() prints for this size.
std::string row_of(const SampleJob& job, std::uint64_t bytes, int wrong = 0);

/// NCCL's lines, one for each host of a list such as "a b".
std::string info_on(const std::string& hosts, const std::string& message);
std::string warning_on(const std::string& hosts, const std::string& source, const std::string& message);
/// The lines of hosts that find `found` RDMA ports, and connect through the first `used` of them.
std::string rdma_on(const std::string& hosts, int found, int used, const std::string& suffix = "/GDRDMA",
                    const std::string& port = "mlx5_#:1/IB");

struct SampleOptions {
  std::string machine;
  std::vector<Override> sets;
  std::optional<double> min_gbs;
  std::string algorithm;
  LogOptions logs;
};
Check check_paths(const std::vector<std::string>& paths, const SampleOptions& options = {});
Check check_texts(const std::vector<std::string>& logs, const SampleOptions& options = {});
Check check_job(const SampleJob& job, const SampleOptions& options = {});

/// The codes of the errors and warnings, sorted and joined by spaces.
std::string alarms_of(const Check& check);
/// The code of the first finding that gives a cause.
std::string first_cause_of(const Check& check);
/// "SEVERITY: MESSAGE NEXT_STEP" of each finding with this code; empty if there is none.
std::string said_as(const Check& check, const std::string& code);

}  // namespace ringside
