#pragma once

// Hosts as people write them for Slurm, Open MPI and MPICH.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input/input_file.h"
#include "records/plan.h"

namespace ringside {

/// A name or one of Slurm's lists, with the slots of each of its hosts.
struct HostEntry {
  std::string names;
  std::optional<std::int64_t> slots;
};

/// The entries of a line, between commas or blanks: HOST, MPICH's HOST:COUNT, or Open MPI's HOST slots=COUNT. A comment
/// and the launchers' other keys are left out.
std::vector<HostEntry> parse_host_line(std::string_view line);

/// The hosts of such a line, with names that no shell reads anything into. Some may repeat.
std::vector<PlanHost> hosts_in_line(std::string_view line);
/// Throws an InputError if two have the same name or address, or if there are too many.
void refuse_repeated_hosts(const std::vector<PlanHost>& hosts);

/// A file of such lines. A host that it names several times has the sum of their slots, as the launchers count them.
std::vector<PlanHost> read_host_file(const InputFile& file);

}  // namespace ringside
