// NCCL's choices without the simulation that `predict` would add. A line of input is, between tabs: a machine,
// KEY=VALUE words, a collective and its sizes. The answer is a line with the choice for each size, between commas.

#include <iostream>
#include <optional>

#include "core/text.h"
#include "core/units.h"
#include "formats/machine/load.h"
#include "libraries/nccl/planner.h"
#include "workload/groups.h"

namespace ringside {
namespace {

void answer_all() {
  std::string loaded;
  Machine machine;
  std::optional<NcclCommunicator> communicator;
  for (std::string line; std::getline(std::cin, line);) {
    const std::vector<std::string_view> fields = split(line, '\t');
    if (const std::string wanted = text("{} {}", fields.at(0), fields.at(1)); wanted != loaded) {
      loaded = wanted;
      std::vector<Override> changes;
      for (const std::string_view word : split_blanks(fields[1]))
        changes.push_back({std::string(split(word, '=').at(0)), std::string(split(word, '=').at(1))});
      machine = load_machine(std::string(fields[0]), changes);
      communicator.emplace(machine, make_groups(machine, {}));
    }
    const NcclPlanner planner(*communicator, parse_collective(fields.at(2)));
    std::vector<std::string> choices;
    for (const std::string_view size : split_blanks(fields.at(3))) {
      const auto bytes = static_cast<double>(parse_size(size));
      const NcclChoice choice = planner.choose("", bytes);
      choices.push_back(text("{} {} {}", name_of(choice.algorithm), name_of(choice.protocol),
                             chunk_call(*communicator, planner.collective, choice, bytes).channels));
    }
    const RouteSearch& search = communicator->search;
    std::vector<std::string> graphs;
    for (const RouteGraph& graph : {search.ring, search.tree}) {
      graphs.push_back(
          text("{} {:g} {:g} {}", graph.routes, graph.inner_gbs, graph.network_gbs, name_of(graph.inner_type)));
    }
    std::cout << join(choices, ",") << '\t' << join(graphs, ",") << '\n';
  }
}

}  // namespace
}  // namespace ringside

int main() {
  try {
    ringside::answer_all();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
