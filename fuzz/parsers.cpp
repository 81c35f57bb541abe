// A libFuzzer target for each parser; RINGSIDE_PARSER names the one to run. Any input may be refused with an
// InputError. Another exception, a crash, a hang or a sanitizer's report is a defect.

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>

#include "core/text.h"
#include "core/units.h"
#include "formats/line_reader.h"
#include "formats/machine/load.h"
#include "formats/machine/machine_file.h"
#include "formats/simgrid/hostfile.h"
#include "formats/simgrid/options.h"
#include "formats/simgrid/platform.h"
#include "formats/trace/convert.h"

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

void fuzz_trace(const std::string& path) {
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

void fuzz_hostfile(const std::string& path) {
  static const Machine machine = load_machine("cpu-cluster");
  read_hostfile(path, machine);
}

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
  if (kind == "collective") parse_collective(rest);
  if (kind.find('/') != std::string::npos) simgrid::Options().set(kind, rest);
  if (kind.starts_with('=')) route_between_a_few(load_machine("dgx-h100", {{"nodes", "4"}, {kind.substr(1), rest}}));
}

const std::map<std::string, std::function<void(const std::string&)>> parsers = {
    {"trace", fuzz_trace},
    {"applications", [](const std::string& path) { read_applications(path, quiet); }},
    {"platform", [](const std::string& path) { route_between_a_few(read_simgrid_platform(path, {})); }},
    {"hostfile", fuzz_hostfile},
    {"machine", fuzz_machine},
    {"words", fuzz_words},
};

}  // namespace
}  // namespace ringside

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("RINGSIDE_PARSER");
  static const auto& parse = ringside::parsers.at(name != nullptr ? name : "");
  static std::FILE* const file = std::tmpfile();
  const int descriptor = fileno(file);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size, 0) < 0) std::abort();
  try {
    parse(ringside::text("/proc/self/fd/{}", descriptor));
  } catch (const ringside::InputError&) {
    return 0;
  }
  return 0;
}
