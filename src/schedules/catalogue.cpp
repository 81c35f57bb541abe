#include "schedules/catalogue.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "schedules/phases.h"
#include "schedules/synthesis/synthesiser.h"

namespace ringside {
namespace {

template <typename... Collectives>
constexpr std::uint32_t set_of(Collectives... collectives) {
  return ((1U << static_cast<unsigned>(collectives)) | ...);
}

std::string needs_even_nodes(const GroupShape& shape) {
  return shape.per_node > 0 ? "" : "the group's nodes hold different numbers of its members";
}

std::string needs_box(const GroupShape& shape) {
  std::int64_t places = 1;
  for (const Dimension& dimension : shape.dimensions) places *= dimension.size;
  return places == shape.members ? "" : "the group's members don't fill a box along the machine's dimensions";
}

std::string needs_grid(const GroupShape& shape) {
  const bool on_grid = std::any_of(shape.dimensions.begin(), shape.dimensions.end(),
                                   [](const Dimension& dimension) { return dimension.grid; });
  return on_grid || shape.members == 1 ? needs_box(shape) : "the group spans no ring, mesh or torus";
}

std::string needs_switch(const GroupShape& shape) { return shape.why_no_switch; }

std::string needs_larger_world(const GroupShape& shape) {
  return shape.is_world ? "the group is the world already" : "";
}

int two_lanes(Collective /*collective*/, const GroupShape& /*shape*/) { return 2; }

constexpr auto catalogue_rows() {
  using enum Collective;
  using enum Numbering;
  constexpr std::uint32_t of_parts = set_of(allreduce, allgather, reduce_scatter);
  constexpr std::uint32_t of_trees = set_of(allreduce, broadcast, reduce);
  constexpr std::uint32_t rooted = set_of(broadcast, reduce, gather, scatter);
  constexpr std::uint32_t uneven = set_of(allgatherv, alltoallv);
  return std::to_array<Algorithm>({
      {"recursive-doubling", "rd rdb butterfly", set_of(allreduce, allgather, barrier, scan, exscan, hypercube),
       recursive_doubling_rounds},
      {"halving-doubling", "rabenseifner recursive-halving recursive-halving-doubling rhd", of_parts | of_trees,
       halving_doubling_rounds},
      {"binomial-tree", "binomial", of_parts | rooted | set_of(barrier), binomial_rounds},
      {"bruck", "dissemination", of_parts | set_of(alltoall, barrier), bruck_rounds},
      {"ring", "chain pipeline", of_parts | rooted | set_of(alltoall, barrier, scan, exscan), ring_rounds},
      {"pairwise", "pairwise-exchange", of_parts | uneven | set_of(alltoall), pairwise_rounds},
      {"direct", "linear flat",
       of_parts | rooted | uneven | set_of(alltoall, barrier, gatherv, scatterv, sendrecv, pingpong), direct_rounds},
      {"pipelined-tree", "binary-tree pipelined", of_trees, pipelined_tree_rounds},
      {"double-binary-tree", "tree double-tree two-tree dbt", of_trees, double_tree_rounds, by_rank, nullptr,
       two_lanes},
      {"hierarchical", "smp leader two-level", of_parts | rooted | set_of(barrier), hierarchical_rounds, by_node,
       needs_even_nodes},
      {"hierarchical-ring", "", of_parts | of_trees | set_of(alltoall), hierarchical_ring_rounds, by_node,
       needs_even_nodes},
      {"hierarchical-halving", "hierarchical-rabenseifner", of_parts | of_trees, hierarchical_halving_rounds, by_node,
       needs_even_nodes},
      {"torus", "per-dimension bucket", of_parts | of_trees | set_of(alltoall), torus_rounds, by_dimension, needs_grid,
       torus_lanes},
      {"in-network-tree", "in-network tree-network sharp", of_trees | set_of(allgather, barrier), in_network_rounds,
       by_switch_port, needs_switch},
      {"via-allreduce", "", set_of(allgather), via_allreduce_rounds, by_switch_port},
      {"via-world", "", set_of(allgather), nullptr, by_rank, needs_larger_world},
      {"centre-root", "center-root intercube_allreduce intercube", set_of(allreduce, barrier), centre_root_rounds,
       by_dimension, needs_grid},
      {"corner-root", "", set_of(allreduce, barrier), corner_root_rounds, by_dimension, needs_grid},
      {synthesised_name, "synthesized synthesis", of_parts, synthesised_rounds, by_dimension, why_no_synthesis,
       synthesised_lanes},
  });
}

constexpr auto catalogue = catalogue_rows();

}  // namespace

std::span<const Algorithm> all_algorithms() { return catalogue; }

const Algorithm* find_algorithm(std::string_view name) {
  const std::string wanted = without_separators(name);
  for (const Algorithm& algorithm : catalogue) {
    if (without_separators(algorithm.name) == wanted) return &algorithm;
    for (const std::string_view alias : split_blanks(algorithm.aliases)) {
      if (without_separators(alias) == wanted) return &algorithm;
    }
  }
  return nullptr;
}

const Algorithm& algorithm_for(Collective collective, std::string_view name) {
  const Algorithm* found = find_algorithm(name);
  if (found != nullptr && found->does(collective)) return *found;
  std::vector<std::string> names;
  for (const Algorithm& algorithm : catalogue) {
    if (algorithm.does(collective)) names.emplace_back(algorithm.name);
  }
  if (found == nullptr) throw InputError(text("unknown algorithm {}; {}", in_quotes(name), suggestion(name, names)));
  throw InputError(
      text("{} is no algorithm for {}; expected one of: {}", found->name, name_of(collective), join(names, ", ")));
}

std::string why_unavailable(const Algorithm& algorithm, const GroupShape& shape) {
  return algorithm.why_unavailable != nullptr ? algorithm.why_unavailable(shape) : "";
}

int lanes_of(const Algorithm& algorithm, Collective collective, const GroupShape& shape) {
  return algorithm.lanes != nullptr ? algorithm.lanes(collective, shape) : 1;
}

bool uses_switch(const Algorithm& algorithm, const GroupShape& shape) {
  return algorithm.numbering == Numbering::by_switch_port && shape.why_no_switch.empty();
}

}  // namespace ringside
