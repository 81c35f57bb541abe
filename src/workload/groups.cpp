#include "workload/groups.h"

#include <random>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

/// The members of a group are `stride` ranks apart.
struct GridLine {
  int size = 1;
  int stride = 1;
};

std::vector<int> grid_sizes(const Machine& machine, const std::string& grid, int ranks) {
  std::vector<int> sizes;
  double product = 1;
  const std::string typed = lower(grid);
  for (const std::string_view word : split(typed, 'x')) {
    const std::optional<std::int64_t> size = to_integer(word);
    if (!size || *size < 1 || *size > most_ranks) {
      throw InputError(text("{} is not a grid; expected sizes joined by x, such as 128x64", in_quotes(grid)));
    }
    sizes.push_back(static_cast<int>(*size));
    product *= sizes.back();
  }
  if (product != ranks) {
    throw InputError(
        text("the grid {} holds {:.0f} ranks, but {} has {} ({} at {} per node); change the grid, "
             "--ranks, --nodes or --ranks-per-node",
             in_quotes(grid), product, machine.name, ranks, counted(machine.shape.nodes, "node"),
             machine.shape.ranks_per_node));
  }
  return sizes;
}

GridLine grid_line(const Machine& machine, const Grouping& grouping, int ranks) {
  const std::vector<int> sizes = grouping.grid.empty() ? std::vector<int>{} : grid_sizes(machine, grouping.grid, ranks);
  const std::string group = lower(trim(grouping.group));
  if (group == "world") return {ranks, 1};
  if (sizes.empty()) {
    throw InputError(text("the group {} needs a grid, such as --grid 128x64", in_quotes(grouping.group)));
  }
  std::vector<std::string> known = {"world"};
  if (sizes.size() == 2) {
    if (group == "row") return {sizes[1], 1};
    if (group == "column" || group == "col") return {sizes[0], sizes[1]};
    known.insert(known.end(), {"row", "column"});
  }
  int stride = ranks;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    stride /= sizes[i];
    known.push_back(text("dim{}", i));
    if (group == known.back()) return {sizes[i], stride};
  }
  throw InputError(
      text("the grid {} has no group {}; {}", grouping.grid, in_quotes(grouping.group), suggestion(group, known)));
}

void shuffle_hosts(std::vector<EndpointId>& hosts, std::string_view seed_word) {
  const std::optional<std::int64_t> seed = to_integer(seed_word);
  if (!seed) throw InputError(text("{} is not a seed; expected a placement such as random:7", in_quotes(seed_word)));
  // std::shuffle's result differs between standard libraries.
  std::mt19937_64 random(*seed);
  for (std::size_t i = hosts.size(); i > 1; --i) std::swap(hosts[i - 1], hosts[random() % i]);
}

}  // namespace

Groups make_groups(const Machine& machine, const Grouping& grouping) {
  const std::int64_t world =
      grouping.ranks > 0 ? grouping.ranks : std::int64_t{machine.shape.nodes} * machine.shape.ranks_per_node;
  if (world > most_ranks) {
    throw InputError(text("{} are too many; the limit is {}", counted(world, "rank"), with_commas(most_ranks)));
  }
  const int ranks = static_cast<int>(world);
  const GridLine line = grid_line(machine, grouping, ranks);

  const std::string placement = lower(trim(grouping.placement));
  std::vector<EndpointId> hosts =
      place_ranks(machine, ranks, placement == "cyclic" ? Placement::cyclic : Placement::block);
  if (placement == "random" || placement.starts_with("random:")) {
    shuffle_hosts(hosts, placement == "random" ? "1" : placement.substr(placement.find(':') + 1));
  } else if (!placement.empty() && placement != "block" && placement != "cyclic" && placement != "packed") {
    throw InputError(text("unknown placement {}; {}", in_quotes(grouping.placement),
                          suggestion(placement, {"block", "cyclic", "packed", "random"})));
  }

  const int stride = placement == "packed" ? 1 : line.stride;
  Groups groups(ranks / line.size);
  for (int rank = 0; rank < ranks; ++rank) {
    groups[rank / (stride * line.size) * stride + rank % stride].push_back(hosts[rank]);
  }
  return groups;
}

}  // namespace ringside
