#pragma once

#include <mutex>
#include <unordered_map>

#include "hardware/simgrid/platform.h"
#include "hardware/simgrid/shortest_paths.h"

namespace ringside::simgrid {

enum class Routing : std::uint8_t { none, full, floyd, dijkstra };

struct DeclaredRoute {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  Gateways gateways;  // a host or a router is its own
  std::vector<LinkId> links;
};

/// A zone whose routes are declared. Floyd and Dijkstra routing chain them.
class GraphZone : public Zone {
 public:
  /// `loopback` joins a host to itself if no route does. Throws an InputError if there are too many members to chain.
  GraphZone(std::string id, Routing routing, std::vector<std::string> member_names, LinkId loopback);

  /// Throws an InputError if the two members have a route in this direction already.
  void declare(DeclaredRoute route);
  /// Declares a route without links in each direction that has none; `number` is this zone's. False if both had one.
  bool complete(std::uint32_t number, std::uint32_t a, std::uint32_t b);
  const std::string& member_name(std::uint32_t member) const { return member_names_[member]; }
  Gateways route(std::uint32_t from, std::uint32_t to, const Walk& walk) const override;

 private:
  const DeclaredRoute* find(std::uint32_t from, std::uint32_t to) const;
  const Predecessors& predecessors(std::uint32_t from) const;
  Gateways chain(const Predecessors& before, std::uint32_t from, std::uint32_t to, const Walk& walk) const;

  void chain_backwards(const Predecessors& before, std::uint32_t from, std::uint32_t to, const Walk& walk) const;

  std::string id_;
  Routing routing_;
  std::vector<std::string> member_names_;
  LinkId loopback_;
  std::unordered_map<std::uint64_t, DeclaredRoute> routes_;
  bool joins_zones_ = false;
  Graph graph_;
  // Paths are found when they are first needed: for all sources at once by Floyd, for one at a time by Dijkstra.
  mutable std::vector<std::once_flag> found_;
  mutable std::vector<Predecessors> predecessors_;
};

}  // namespace ringside::simgrid
