#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ringside {

/// A cluster by leaf, node and rail, with what is known of each. Only the hosts are required.
struct ClusterMap {
  /// From best to worst.
  enum class State : std::uint8_t {
    untested,
    good,
    unjudged,
    affected,  // it took part in a bad result, and is not shown to be at fault
    bad,
  };
  /// A leaf switch or a rail.
  struct Part {
    std::string name;
    State state = State::untested;
    std::string note;
  };
  struct Host {
    std::string name;
    std::string leaf;  // empty if unknown
    State state = State::untested;
    std::string note;
    std::vector<State> rails;  // of its NIC on each rail; empty if they weren't told apart
  };

  std::vector<Host> hosts;   // leaves are drawn in the order of their first hosts
  std::vector<Part> leaves;  // one that is missing here is drawn without a state
  std::vector<Part> rails;   // in the order of Host::rails
};

/// "at fault".
std::string_view words_for(ClusterMap::State state);

/// The hosts of one leaf. It points into its map.
struct LeafOfMap {
  /// Hosts that have one thing in common, such as "at fault" or "NIC on rail 3 at fault".
  struct Remark {
    ClusterMap::State state = ClusterMap::State::untested;
    std::string words;
    std::vector<std::string> hosts;
  };

  ClusterMap::Part part;
  std::vector<const ClusterMap::Host*> hosts;
  std::vector<Remark> remarks;  // the worst first
};

std::vector<LeafOfMap> leaves_of(const ClusterMap& map);
/// Its own, or else "rail N".
std::string rail_name(const ClusterMap& map, std::size_t rail);

}  // namespace ringside
