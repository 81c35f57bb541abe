#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "execute/folded/signature.h"
#include "hardware/machine.h"

namespace ringside {

/// A digest of all that is known about a member or a link. Those with equal colours can't yet be told apart.
using Colour = std::uint64_t;

inline Colour blend(Colour first, Colour second) {
  constexpr std::uint64_t odd = 0xD6E8FEB86659FD93;
  return Signature().add(first * odd + second).bits();
}

/// Equal for endpoints that take equally long to send, receive and add.
Colour colour_of_endpoint(const Machine& machine, EndpointId endpoint);

struct AlikeClasses {
  std::vector<std::uint32_t> class_of;  // by vertex
  /// By class: its last vertex, which stands for it. Classes are numbered in the order of these.
  std::vector<std::uint32_t> examples;
  std::vector<double> sizes;

  bool is_example(std::uint32_t vertex) const { return examples[class_of[vertex]] == vertex; }
};

/// Adds to each vertex's sum a digest of each of its neighbours' colours, and of how the two are related.
using AddNeighbours = std::function<void(const std::vector<Colour>& colours, std::vector<Colour>& sums)>;

/// Sorts the vertices of a graph into classes whose vertices have equal colours and, class by class, equally many
/// neighbours. The first vertices are members, and `successors` has one of each's neighbours: the first that it sends
/// to. Where over half of the members would remain, every vertex gets a class of its own.
AlikeClasses find_alike(std::vector<Colour> colours, std::vector<std::uint32_t> successors,
                        const AddNeighbours& add_neighbours);

}  // namespace ringside
