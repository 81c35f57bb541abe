#include "sample_job.h"

#include <set>

#include "core/text.h"
#include "formats/machine/load.h"

namespace ringside {

std::string row_of(const SampleJob& job, std::uint64_t bytes, int wrong) {
  constexpr double latency_us = 30;
  const int ranks = job.gpus * static_cast<int>(job.hosts.size());
  const double factor = bus_factor(job.collective, ranks);
  const double kilobytes = static_cast<double>(bytes) / 1e3;
  const double us = latency_us + kilobytes * factor / job.busbw_gbs;
  const std::string cells = text("{:.2f} {:.2f} {:.2f} {}", us, kilobytes / us, kilobytes / us * factor, wrong);
  const bool shared = size_is_sum_of_blocks(job.collective);
  return text("{} {} float {} -1 {} {}\n", bytes, bytes / 4 / (shared ? ranks : 1), shared ? "none" : "sum", cells,
              cells);
}

std::string log_of(const SampleJob& job) {
  std::string log = text("# Collective test starting: {}_perf\n", name_of(job.collective));
  log += "# nThread 1 nGpus 1 step: 2(factor) warmup iters: 1 iters: 20 validation: 1\n# Using devices\n";
  int rank = 0;
  for (const std::string& host : job.hosts) {
    for (int gpu = 0; gpu < job.gpus; ++gpu)
      log += text("#  Rank {} Group 0 Pid 7 on {} device {} [0x1{}] {}\n", rank++, host, gpu, gpu, job.gpu);
  }
  log += job.debug + "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";
  for (std::uint64_t bytes = job.first_bytes; bytes <= job.last_bytes; bytes *= 2) log += row_of(job, bytes);
  return log + job.ending;
}

std::string info_on(const std::string& hosts, const std::string& message) {
  std::string lines;
  for (const std::string_view host : split_blanks(hosts)) lines += text("{}:7:8 [0] NCCL INFO {}\n", host, message);
  return lines;
}

std::string warning_on(const std::string& hosts, const std::string& source, const std::string& message) {
  std::string lines;
  for (const std::string_view host : split_blanks(hosts))
    lines += text("{}:7:8 [0] {}:100 NCCL WARN {}\n", host, source, message);
  return lines;
}

std::string rdma_on(const std::string& hosts, int found, int used, const std::string& suffix, const std::string& port) {
  std::string ports;
  for (int nic = 0; nic < found; ++nic)
    ports += text("[{}]{} ", nic, std::string(port).replace(port.find('#'), 1, std::to_string(nic)));
  std::string lines = info_on(hosts, "NET/IB : Using " + ports + "[RO]; OOB eth0:192.0.2.1<0>");
  for (int nic = 0; nic < used; ++nic) {
    for (const char* way : {"receive", "send"})
      lines += info_on(hosts, text("Channel 0{}/0 : 8[0] -> 0[0] [{}] via NET/IB/{}{}", nic, way, nic, suffix));
  }
  return lines;
}

Check check_paths(const std::vector<std::string>& paths, const SampleOptions& options) {
  const MachineSpec machine =
      options.machine.empty() ? MachineSpec{} : load_machine_spec(options.machine, options.sets);
  CheckOptions given{.machine = options.machine.empty() ? nullptr : &machine, .algorithm = options.algorithm};
  if (options.machine.empty()) given.guess_settings = options.sets;
  if (options.min_gbs) given.min_busbw_bytes_per_second = *options.min_gbs * 1e9;
  return check(read_logs({paths.begin(), paths.end()}, options.logs), given);
}

Check check_texts(const std::vector<std::string>& logs, const SampleOptions& options) {
  const Scratch scratch;
  std::vector<std::string> paths;
  paths.reserve(logs.size());
  for (const std::string& log : logs) paths.push_back(scratch.write(text("{}.log", paths.size()), log));
  return check_paths(paths, options);
}

Check check_job(const SampleJob& job, const SampleOptions& options) { return check_texts({log_of(job)}, options); }

std::string alarms_of(const Check& check) {
  std::set<std::string> codes;
  for (const Finding& finding : check.findings) {
    if (finding.severity != Severity::info) codes.insert(name_of(finding.code));
  }
  return join({codes.begin(), codes.end()}, " ");
}

std::string first_cause_of(const Check& check) {
  for (const Finding& finding : check.findings) {
    if (role_of(finding.code) == Role::cause) return name_of(finding.code);
  }
  return "";
}

std::string said_as(const Check& check, const std::string& code) {
  std::string words;
  for (const Finding& finding : check.findings) {
    if (name_of(finding.code) == code)
      words += text("{}: {} {}\n", name_of(finding.severity), finding.message, finding.next_step);
  }
  return words;
}

}  // namespace ringside
