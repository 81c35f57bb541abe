// Finds the members and links that behave alike, by colour refinement. Each vertex of a graph starts with a colour for
// what it does by itself. In each pass it takes a new one, from its own and its neighbours'. Once a pass splits no
// class, nothing can ever tell the vertices of a class apart, since each sees the same classes around it. This needs
// no knowledge of the topology or the algorithm, and a fault merely leaves more classes.
//
// News travels one neighbour a pass, which is slow around a long ring. So a member also looks at the one that is 1, 2,
// 4... successors ahead.

#include "execute/folded/alike.h"

#include <algorithm>
#include <numeric>

#include "core/cancel.h"
#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

AlikeClasses classes_numbered_by_last(std::vector<std::uint32_t> numbers, std::uint32_t count) {
  std::vector<std::uint32_t> lasts(count);
  for (std::uint32_t vertex = 0; vertex < numbers.size(); ++vertex) lasts[numbers[vertex]] = vertex;
  AlikeClasses classes{.examples = {}, .sizes = std::vector<double>(count)};
  std::vector<std::uint32_t> places(count);
  for (std::uint32_t vertex = 0; vertex < numbers.size(); ++vertex) {
    if (lasts[numbers[vertex]] != vertex) continue;
    places[numbers[vertex]] = static_cast<std::uint32_t>(classes.examples.size());
    classes.examples.push_back(vertex);
  }
  for (std::uint32_t& number : numbers) ++classes.sizes[number = places[number]];
  classes.class_of = std::move(numbers);
  return classes;
}

}  // namespace

Colour colour_of_endpoint(const Machine& machine, EndpointId endpoint) {
  return Signature()
      .add_number(overhead_factor(machine, endpoint))
      .add_number(reduction_seconds(machine, endpoint, 1))
      .bits();
}

AlikeClasses find_alike(std::vector<Colour> colours, std::vector<std::uint32_t> successors,
                        const AddNeighbours& add_neighbours) {
  constexpr int max_passes = 40;
  const std::size_t members = successors.size();
  std::vector<std::uint32_t> numbers(colours.size());
  std::vector<Colour> sums(colours.size());
  std::vector<std::uint32_t> further(members);
  std::uint32_t classes_before = 0;
  for (int pass = 0; pass < max_passes; ++pass) {
    throw_if_cancelled();
    ClassNumbers numbering;
    std::uint32_t classes = 0;
    std::uint32_t member_classes = 0;
    for (std::size_t vertex = 0; vertex < colours.size(); ++vertex) {
      numbers[vertex] = numbering.number_of(Signature().add(colours[vertex])).first;
      classes = std::max(classes, numbers[vertex] + 1);
      if (vertex < members) member_classes = classes;
    }
    if (classes == classes_before) return classes_numbered_by_last(std::move(numbers), classes);
    if (2 * std::size_t{member_classes} > members + 1) break;
    classes_before = classes;

    std::fill(sums.begin(), sums.end(), 0);
    add_neighbours(colours, sums);
    for (std::size_t member = 0; member < members; ++member) {
      sums[member] += blend(colours[successors[member]], 0);
      further[member] = successors[successors[member]];
    }
    successors.swap(further);
    for (std::size_t vertex = 0; vertex < colours.size(); ++vertex)
      colours[vertex] = blend(colours[vertex], sums[vertex]);
  }
  std::iota(numbers.begin(), numbers.end(), 0);
  return classes_numbered_by_last(std::move(numbers), static_cast<std::uint32_t>(colours.size()));
}

}  // namespace ringside
