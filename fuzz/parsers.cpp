// A libFuzzer target for each parser; RINGSIDE_PARSER names the one to run. Any input may be refused with an
// InputError. Another exception, a crash, a hang or a sanitizer's report is a defect.

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>

#include "analysis/graphs/replay_graph.h"
#include "analysis/training/jobs.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/graphs/chakra.h"
#include "formats/graphs/goal.h"
#include "formats/line_reader.h"
#include "formats/logs/dates.h"
#include "formats/logs/logs.h"
#include "formats/machine/dumps.h"
#include "formats/machine/load.h"
#include "formats/machine/machine_file.h"
#include "formats/model/config.h"
#include "formats/plans/host_file.h"
#include "formats/plans/manifest_file.h"
#include "formats/plans/read_plan.h"
#include "formats/schedule_file.h"
#include "formats/simgrid/hostfile.h"
#include "formats/simgrid/options.h"
#include "formats/simgrid/platform.h"
#include "formats/trace/convert.h"
#include "workload/step/memory.h"

namespace ringside {
namespace {

const TraceOptions quiet{.warn = [](std::string_view) {}};

void route_between_a_few(const Machine& machine) {
  const auto last = static_cast<EndpointId>(machine.hosts.size() - 1);
  for (const EndpointId source : {last / 3, last}) {
    for (const EndpointId destination : {last / 2, EndpointId{0}}) {
      Route route;
      machine.topology->route(machine, source, destination, 0, route);
      for (const Hop& hop : route.hops) machine.topology->link_name(hop.link);
    }
  }
}

void ignoring_refusal(const std::function<void()>& parse) {
  try {
    parse();
  } catch (const InputError&) {
    return;
  }
}

void fuzz_trace(const std::string& path) {
  ignoring_refusal([&] { read_applications(path, quiet); });
  read_trace(path, quiet);
  OutputFile nowhere("/dev/null");
  convert_trace(path, quiet, nowhere);
}

void fuzz_machine(const std::string& path) {
  const MachineSpec spec = read_machine_spec(read_yaml(path));
  const std::string written = machine_file_text(spec);
  route_between_a_few(build_machine(spec));
  try {
    build_machine(read_machine_spec(parse_yaml(written, path)));
  } catch (const InputError& error) {
    throw std::logic_error(text("a good machine doesn't read back: {}", error.what()));
  }
}

/// NCCL's topology XML and logs, nvidia-smi's matrix, ibstat and topology.conf.
void fuzz_dump(const std::string& path) {
  if (!read_dumps(path)) return;
  const MachineSpec spec = load_machine_spec(path, {{"nodes", "2"}});
  route_between_a_few(build_machine(spec));
  build_machine(read_machine_spec(parse_yaml(machine_file_text(spec), path)));
}

/// SimGrid's platforms and hostfiles.
void fuzz_simgrid(const std::string& path) {
  static const Machine machine = load_machine("cpu-cluster");
  ignoring_refusal([&] { read_hostfile(path, machine); });
  route_between_a_few(read_simgrid_platform(path, {}));
}

/// The analyses rely on these.
void check_numbers(const Logs& logs) {
  const auto usable = [](std::optional<double> number) { return !number || (std::isfinite(*number) && *number >= 0); };
  for (const Run& run : logs.runs) {
    if (run.ranks.value_or(1) < 1 || run.ranks > most_ranks || run.nodes.value_or(1) < 1)
      throw std::logic_error("a run has an impossible scale");
    for (const Row& row : run.rows) {
      if (!usable(row.seconds) || !usable(row.algbw_gbs) || !usable(row.busbw_gbs) || !usable(row.in_place_seconds) ||
          !usable(row.min_seconds) || !usable(row.max_seconds))
        throw std::logic_error("a row has a negative or infinite number");
    }
  }
}

/// A file's contents choose its reader, so the targets for text, CSV, JSON and packed files differ only in their seeds.
void fuzz_log(const std::string& path) {
  const LogOptions supplied{Collective::allgather, 8, 2, {{"bytes", "bytes_per_pe"}}, {{"ranks", "8"}}};
  ignoring_refusal([&] { check_numbers(read_logs({path}, supplied)); });
  check_numbers(read_logs({path}));
}

/// Pickles, dumps, profiler traces, and the output of ncclras and the inspector. A dump's name must hold its rank, as a
/// descriptor's does.
void fuzz_training(const std::string& path) {
  const Logs logs = read_logs({path});
  // A job of millions of ranks takes seconds.
  const auto is_small = [](int ranks) { return ranks < 1000; };
  if (!logs.job.dumps.empty() && !is_small(logs.job.dumps.front().job_ranks)) return;
  if (!logs.job.traces.empty() && !is_small(ranks_of_capture({&logs.job.traces.front()}).count)) return;
  if (!logs.job.empty()) check(logs);
}

void fuzz_model(const std::string& path) {
  const Training training{load_model(path, quiet.warn), 2048, 8, 1, gpu_rates("H100", {})};
  if (!std::isfinite(peak_memory(training, {}, blocks_of(training, {})).bytes()))
    throw std::logic_error("a model needs infinite memory");
}

void replay_if_small(const GraphTrace& trace) {
  static const Machine machine = load_machine("dgx-h100");
  if (trace.ranks <= 8) replay_graph(trace, machine, place_ranks(machine, trace.ranks), {}, {});
}

void fuzz_goal(const std::string& path) { replay_if_small(read_goal_schedule(path)); }

void fuzz_chakra(const std::string& path) { replay_if_small(read_chakra(path, {{0, path}, {1, path}}, {})); }

void fuzz_schedule(const std::string& path) { read_schedule_file(path); }

void fuzz_plan(const std::string& path) { parse_plan(read_plan_text(path), path, "/plans"); }

void fuzz_hosts(const std::string& path) { read_host_file(path); }

void fuzz_manifest(const std::string& path) { manifest_text(parse_manifest(read_plan_text(path), "folder")); }

/// What people type on the command line: the first word chooses the parser.
void fuzz_words(const std::string& path) {
  LineReader reader(path);
  std::string_view line;
  if (!reader.next(line)) return;
  const std::string kind(line.substr(0, line.find(' ')));
  const std::string rest(trim(line.substr(kind.size())));
  if (kind == "sizes") parse_sizes(rest);
  if (kind == "bandwidth") parse_bandwidth(rest);
  if (kind == "seconds") parse_seconds(rest);
  if (kind == "date") to_string(date_of_line(rest).value_or(find_date(rest).value_or(Date{})));
  if (kind == "date") dates_in_names({std::string(rest)});
  if (kind == "collective") parse_collective(rest);
  if (kind.find('/') != std::string::npos) simgrid::Options().set(kind, rest);
  if (kind.starts_with('=')) route_between_a_few(load_machine("dgx-h100", {{"nodes", "4"}, {kind.substr(1), rest}}));
}

const std::map<std::string, std::function<void(const std::string&)>> parsers = {
    {"trace", fuzz_trace},       {"simgrid", fuzz_simgrid}, {"machine", fuzz_machine},   {"words", fuzz_words},
    {"log", fuzz_log},           {"csv", fuzz_log},         {"json", fuzz_log},          {"plan", fuzz_plan},
    {"manifest", fuzz_manifest}, {"packed", fuzz_log},      {"training", fuzz_training}, {"dump", fuzz_dump},
    {"model", fuzz_model},       {"goal", fuzz_goal},       {"chakra", fuzz_chakra},     {"schedule", fuzz_schedule},
    {"hosts", fuzz_hosts},
};

}  // namespace
}  // namespace ringside

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("RINGSIDE_PARSER");
  static const auto& parse = ringside::parsers.at(name != nullptr ? name : "");
  static const int descriptor = memfd_create("input", 0);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size, 0) < 0) std::abort();
  ringside::ignoring_refusal([&] { parse(ringside::text("/proc/self/fd/{}", descriptor)); });
  return 0;
}
