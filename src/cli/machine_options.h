#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "hardware/machine.h"
#include "hardware/spec.h"

namespace ringside {

/// The two sides of KEY=VALUE. `flag` and `expected` are for the error.
Override split_assignment(std::string_view flag, std::string_view words, std::string_view expected);

/// One point of a sweep.
struct MachineVariant {
  std::string name;
  std::vector<Override> overrides;            // --set, --nodes, --ranks-per-node, the faults and the swept values
  std::map<std::string, std::string> labels;  // the swept values, by their keys as typed

  /// Whether the user gave this key, such as "nodes".
  bool sets(const std::string& key) const;
  /// Safe to call from several threads.
  Machine build() const;
  /// A machine for this many ranks: unless the user gave the nodes, it grows or shrinks to the fewest that hold them.
  Machine build_for(int ranks) const;
};

/// The options that choose and change a machine.
struct MachineOptions {
  struct Offer {
    bool required = true;  // --machine
    bool scale = true;     // --nodes, --ranks-per-node
    bool faults = true;    // --slow-link, --dead-link, --dead-nic, --slow-rank, --slow-node
    bool sweep = true;
  };

  std::string name;  // empty if --machine wasn't given
  std::vector<std::string> sets;
  std::vector<std::string> sweeps;
  std::optional<int> nodes;
  std::optional<int> ranks_per_node;
  std::vector<std::string> slow_links;
  std::vector<std::string> dead_links;
  std::vector<std::string> dead_nics;
  std::vector<std::string> slow_ranks;
  std::vector<std::string> slow_nodes;

  /// `arguments`, followed by --machine, --set and the options on offer.
  std::vector<Argument> after(std::vector<Argument> arguments, const Offer& offer);
  /// Without the sweeps.
  MachineVariant variant() const;
  /// With --set applied, and checked. Nothing without --machine.
  std::optional<MachineSpec> spec_if_given() const;
  /// Every combination of the swept values, the last --sweep varying fastest. `--sweep machine=A,B` works too, and
  /// then --machine isn't needed. Keys in `own_keys` only become labels, for the command to act on.
  std::vector<MachineVariant> variants(const std::vector<std::string>& own_keys = {}) const;
};

}  // namespace ringside
