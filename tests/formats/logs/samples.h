#pragma once

#include "core/text.h"
#include "formats/logs/logs.h"
#include "support/support.h"

namespace ringside {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

inline Logs logs_in(const std::string& contents, const LogOptions& options = {}, const std::string& name = "job.out") {
  const Scratch scratch;
  return read_logs({scratch.write(name, contents)}, options);
}

inline std::string refusal_of(const std::string& contents, const LogOptions& options = {}) {
  return error_of([&] { logs_in(contents, options); });
}

/// Each run as "allreduce on 2 ranks, ok: 1024 B 10 us, 2048 B 12.5 us".
inline std::vector<std::string> outlines(const Logs& logs) {
  std::vector<std::string> lines;
  for (const Run& run : logs.runs) {
    std::vector<std::string> rows;
    rows.reserve(run.rows.size());
    for (const Row& row : run.rows) rows.push_back(text("{} B {:.8g} us", row.total_bytes, row.seconds * 1e6));
    std::string labels;
    for (const auto& [label, value] : run.labels) labels += text(", {}={}", label, value);
    lines.push_back(text("{}{}, {}: {}", describe(run), labels, name_of(run.status), join(rows, ", ")));
  }
  return lines;
}

/// Each note above the level of information as "code:line".
inline std::vector<std::string> warnings_in(const Logs& logs) {
  std::vector<std::string> warnings;
  for (const Finding& note : logs.notes) {
    if (note.severity != Severity::info)
      warnings.push_back(text("{}:{}", name_of(note.code), note.evidence.at(0).line));
  }
  return warnings;
}

inline std::string with_each(std::string words, std::string_view old, std::string_view fresh) {
  for (auto at = words.find(old); at != std::string::npos; at = words.find(old, at + fresh.size()))
    words.replace(at, old.size(), fresh);
  return words;
}

// An allreduce on four ranks in today's layout; the table begins on line 7.
inline const std::string nccl_preamble =
    "# nThread 1 nGpus 2 minBytes 1048576 maxBytes 4194304 step: 4(factor) warmup iters: 5 iters: 20 validation: 1\n"
    "# Using devices\n"
    "#  Rank  0 Group  0 Pid 11 on 7a1 device  0 [0000:18:00] NVIDIA H100\n"
    "#  Rank  1 Group  0 Pid 11 on 7a1 device  1 [0000:19:00] NVIDIA H100\n"
    "#  Rank  2 Group  0 Pid 12 on b2 device  0 [0000:18:00] NVIDIA H100\n"
    "#  Rank  3 Group  0 Pid 12 on b2 device  1 [0000:19:00] NVIDIA H100\n";
inline const std::string nccl_heading =
    "#    size   count   type  redop  root   time  algbw  busbw #wrong   time  algbw  busbw #wrong\n";
inline const std::string nccl_table =
    "  1048576  262144  float    sum    -1  100.0  10.49  15.73      0  101.0  10.38  15.57      0\n"
    "  4194304 1048576  float    sum    -1  200.0  20.97  31.46      0  202.0  20.76  31.15      0\n";
inline const std::string nccl_footer = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 23.48\n";
inline const std::string nccl_sample = nccl_preamble + nccl_heading + nccl_table + nccl_footer;
inline const std::string nccl_outline = "allreduce on 4 ranks, 2 nodes, ok: 1048576 B 100 us, 4194304 B 200 us";

inline const std::string osu_sample =
    "# OSU MPI Allgather Latency Test v7.4\n"
    "# Datatype: MPI_CHAR.\n"
    "# Size       Avg Latency(us)\n"
    "16                      3.10\n"
    "32                      4.25\n";

inline const std::string imb_sample =
    "#    Intel(R) MPI Benchmarks 2021.7, MPI-1 part\n"
    "# Benchmarking Alltoall\n"
    "# #processes = 4\n"
    "       #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]\n"
    "            8         1000         1.10         1.30         1.20\n"
    "           16         1000         2.10         2.30         2.25\n"
    "# All processes entering MPI_Finalize\n";

}  // namespace ringside
