#include "core/collective.h"

#include <array>

#include "core/error.h"
#include "core/text.h"

namespace ringside {
namespace {

constexpr std::array<std::string_view, collective_count> collective_names = {
    "allreduce",  "allgather", "reduce_scatter", "alltoall", "broadcast", "reduce",
    "gather",     "scatter",   "sendrecv",       "barrier",  "scan",      "exscan",
    "allgatherv", "alltoallv", "gatherv",        "scatterv", "hypercube", "pingpong"};

constexpr auto bandwidth_test_names = std::to_array<std::string_view>(
    {"bw", "bibw", "mbw_mr", "uniband", "biband", "pingping", "exchange", "put_bw", "get_bw", "put_bibw", "get_bibw"});

}  // namespace

std::string_view name_of(Collective collective) {
  const auto number = static_cast<std::size_t>(collective);
  return is_bandwidth_test(collective) ? bandwidth_test_names.at(number - collective_count)
                                       : collective_names.at(number);
}

std::optional<Collective> find_bandwidth_test(std::string_view name) {
  for (std::size_t i = 0; i < bandwidth_test_names.size(); ++i) {
    if (equal_ignoring_case(name, bandwidth_test_names.at(i))) return static_cast<Collective>(collective_count + i);
  }
  return std::nullopt;
}

std::optional<Collective> find_collective(std::string_view name) {
  const std::string letters = without_separators(name);
  std::string_view stem = letters;
  for (const std::string_view prefix : {"mpi", "osu"}) {
    if (stem.starts_with(prefix)) stem.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"mpi", "perf", "block"}) {
    if (stem.ends_with(suffix)) stem.remove_suffix(suffix.size());
  }
  if (stem == "bcast") return Collective::broadcast;
  for (int i = 0; i < collective_count; ++i) {
    if (stem == without_separators(collective_names.at(i))) return static_cast<Collective>(i);
  }
  return std::nullopt;
}

Collective parse_collective(std::string_view name) {
  if (const std::optional<Collective> collective = find_collective(name)) return *collective;
  throw InputError(text("unknown collective {}; {}", in_quotes(name),
                        suggestion(name, {collective_names.begin(), collective_names.end()})));
}

double bus_factor(Collective collective, int ranks) {
  const double others = (ranks - 1.0) / ranks;
  if (collective == Collective::allreduce) return 2 * others;
  return size_is_sum_of_blocks(collective) ? others : 1;
}

bool size_is_sum_of_blocks(Collective collective) {
  using enum Collective;
  switch (collective) {
    case allgather:
    case allgatherv:
    case reduce_scatter:
    case alltoall:
    case alltoallv:
    case gather:
    case gatherv:
    case scatter:
    case scatterv:
    case hypercube:
      return true;
    default:
      return false;
  }
}

std::uint64_t block_bytes(Collective collective, int members, std::uint64_t total_bytes) {
  const std::uint64_t blocks = size_is_sum_of_blocks(collective) ? members : 1;
  return total_bytes / blocks + (total_bytes % blocks != 0 ? 1 : 0);
}

}  // namespace ringside
