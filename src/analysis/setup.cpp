#include "analysis/setup.h"

#include <algorithm>
#include <cstdint>

#include "analysis/check/facts.h"
#include "core/text.h"
#include "core/units.h"
#include "records/date.h"

namespace ringside {
namespace {

/// NCCL prints CUDA 12.2 as 12020. RCCL prints HIP's longer number in the same line.
std::string driver_in_words(const std::string& value) {
  const std::int64_t code = to_integer(value).value_or(0);
  return code >= 1000 && code < 100'000 ? text("driver for CUDA {}.{}", code / 1000, code % 1000 / 10)
                                        : "driver " + value;
}

/// MPI's versions come with their library's name.
std::string library_in_words(const Run& run, const std::string& value) {
  if (value.empty() || !is_digit(value.front())) return value;
  return (run.tool == "rccl-tests" ? "RCCL " : "NCCL ") + value;
}

}  // namespace

void RunSetup::add(const Run& run) {
  if (run.source != Source::measured) return;
  if (const std::string date = date_of(run); !date.empty()) dates.insert(date);
  if (!run.place.file.empty()) files.insert(run.place.file);
  hosts.insert(run.hosts.begin(), run.hosts.end());
  most_nodes = std::max(most_nodes, run.nodes.value_or(0));
  for (const Fact& fact : run.facts) {
    switch (fact.topic) {
      case Topic::gpu:
        gpus.insert(fact.value);
        break;
      case Topic::network:
      case Topic::provider:
        networks.insert(fact.value);
        break;
      case Topic::nics:
        if (const auto ports = std::ssize(compute_ports(fact)); ports > 0)
          networks.insert(counted(ports, "NIC") + " per node");
        break;
      case Topic::nic_speed:
        if (const auto megabits = to_number(fact.value)) networks.insert(text("{:g} Gb/s", *megabits / 1000));
        break;
      case Topic::library_version:
        software.insert(library_in_words(run, fact.value));
        break;
      case Topic::driver_version:
        software.insert(driver_in_words(fact.value));
        break;
      case Topic::tool_version:
        software.insert(run.tool + " " + fact.value);
        break;
      case Topic::plugin:
        software.insert(fact.value);
        break;
      default:
        break;
    }
  }
}

}  // namespace ringside
