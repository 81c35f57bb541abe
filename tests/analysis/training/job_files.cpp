#include "job_files.h"

#include <algorithm>

#include "core/text.h"

namespace ringside {

Check check_files(const NamedFiles& files, const SampleOptions& options) {
  const Scratch scratch;
  for (const auto& [name, contents] : files) scratch.write(name, contents);
  return check_paths({scratch.path()}, options);
}

std::vector<int> culprits_of(const Check& check) { return blamed_by(check.findings, check.verdict).ranks; }

NamedFiles traces_of(const SampleTraining& job) {
  constexpr double call = 0.01;
  std::vector<std::vector<std::string>> events(job.ranks);
  double now = 1000;
  for (int step = 0; step < job.steps; ++step) {
    std::vector<double> arrivals;
    arrivals.reserve(job.ranks);
    for (int rank = 0; rank < job.ranks; ++rank)
      arrivals.push_back(now + job.loading(rank, step) + call + job.computing(rank, step));
    const double reduced = *std::max_element(arrivals.begin(), arrivals.end()) +
                           job.transfer * (job.slow_transfer_every > 0 && step % job.slow_transfer_every == 0 ? 40 : 1);
    const double end = std::max(reduced, arrivals.front() + job.hidden_under_compute) + call;
    for (int rank = 0; rank < job.ranks; ++rank) {
      const int host = rank / job.ranks_per_host;
      const auto add = [&](const char* category, const std::string& name, int lane, double from, double to,
                           const std::string& args) {
        events[rank].push_back(text(
            R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 1, "tid": {}, "ts": {:.3f}, "dur": {:.3f}, "args": {{{}}}}})",
            category, name, lane, 1e3 * (from + job.clock_per_host * host), 1e3 * (to - from), args));
      };
      const double loaded = now + job.loading(rank, step);
      const auto launch = [&](int number, const char* name, int stream, double from, double to,
                              const std::string& args) {
        const std::string correlation = text(R"("correlation": {})", 10 * step + number);
        add("cuda_runtime", "cudaLaunchKernel", 100, loaded + call * (number - 1) / 4, loaded + call * number / 4,
            correlation);
        add("kernel", name, stream, from, to, text(R"({}, "stream": {}{})", correlation, stream, args));
      };
      add("user_annotation", text("ProfilerStep#{}", step), 100, now, end, "");
      add("user_annotation", "load_batch", 100, now, loaded, "");
      launch(1, "gemm", 7, loaded + call, arrivals[rank], "");
      launch(
          2, "ncclDevKernel_AllReduce_Sum_f32_RING_LL", 20, arrivals[rank], reduced,
          R"(, "Collective name": "allreduce", "In msg nelems": 67108864, "Out msg nelems": 67108864, "dtype": "Float", "Process Group Name": "0")");
      if (job.hidden_under_compute > 0)
        launch(3, "norm", 7, arrivals[rank], arrivals[rank] + job.hidden_under_compute, "");
      add("cuda_runtime", "cudaDeviceSynchronize", 100, loaded + call, end, "");
    }
    now = end;
  }
  NamedFiles files;
  for (int rank = 0; rank < job.ranks; ++rank) {
    files.emplace_back(text("rank{}.json", rank),
                       text(R"({{"deviceProperties": [{{"name": "{}"}}], "host_name": "node{}", "traceEvents": [{}],
"distributedInfo": {{"rank": {}, "world_size": {}}}}})",
                            job.gpu, rank / job.ranks_per_host, join(events[rank], ",\n"), rank, job.ranks));
  }
  return files;
}

}  // namespace ringside
