#include "cli/machine_options.h"

#include <algorithm>

#include "core/text.h"
#include "core/units.h"
#include "formats/machine/load.h"
#include "hardware/read_shape.h"

namespace ringside {
namespace {

constexpr std::size_t most_sweep_points = 10000;

/// "A,B,C", or FIRST:LAST:FACTOR of whole numbers.
std::vector<std::string> swept_values(const Override& sweep) {
  std::vector<std::string> values;
  if (sweep.value.find(',') == std::string::npos && std::count(sweep.value.begin(), sweep.value.end(), ':') == 2) {
    for (const std::uint64_t value : parse_sizes(sweep.value)) values.push_back(std::to_string(value));
    return values;
  }
  for (const std::string_view value : split(sweep.value, ',')) {
    if (value.empty())
      throw InputError(text("--sweep {} has an empty value; expected KEY=A,B,C", in_quotes(sweep.key)));
    values.emplace_back(value);
  }
  return values;
}

/// So that `--sweep ranks-per-node=...` is spelt like the flag.
std::string underscored_key(std::string key) {
  if (key.find_first_of("./") == std::string::npos) std::replace(key.begin(), key.end(), '-', '_');
  return key;
}

}  // namespace

Override split_assignment(std::string_view flag, std::string_view words, std::string_view expected) {
  const std::size_t sign = words.find('=');
  if (sign == std::string_view::npos || trim(words.substr(0, sign)).empty() || trim(words.substr(sign + 1)).empty()) {
    throw InputError(text("{} is {}; expected {}", flag, in_quotes(words), expected));
  }
  return {std::string(trim(words.substr(0, sign))), std::string(trim(words.substr(sign + 1)))};
}

bool MachineVariant::sets(const std::string& key) const { return overrides_key(overrides, key); }

Machine MachineVariant::build() const { return load_machine(name, overrides); }

Machine MachineVariant::build_for(int ranks) const {
  if (sets("nodes") || is_simgrid_platform(name)) return build();
  MachineSpec spec = load_machine_spec(name, overrides);
  const Shape shape = read_shape(spec);
  const int nodes = std::max(1, (ranks + shape.ranks_per_node - 1) / shape.ranks_per_node);
  // The shape of a grid is part of what the file says, and so stays while the ranks fit.
  const LevelKind outer = shape.levels.empty() ? LevelKind::links : shape.levels.back().kind;
  const bool keeps_shape = outer == LevelKind::mesh || outer == LevelKind::torus || outer == LevelKind::ring;
  const bool can_grow = outer != LevelKind::links && shape.levels.back().name != "node";
  if (can_grow && (nodes > shape.nodes || !keeps_shape)) apply(spec, {"nodes", std::to_string(nodes)});
  return build_machine(spec);
}

std::vector<Argument> MachineOptions::after(std::vector<Argument> arguments, const Offer& offer) {
  const auto add = [&](std::initializer_list<Argument> more) { arguments.insert(arguments.end(), more); };
  add({{"--machine", &name, "M", "A built-in machine (see 'ringside machines'), a YAML file or a SimGrid XML file",
        offer.required && !offer.sweep},
       {"--set", &sets, "KEY=VALUE", "Change a value that 'ringside machines M' lists"}});
  if (offer.sweep)
    add({{"--sweep", &sweeps, "KEY=A,B", "Run once for each value; KEY may be 'nodes' or 'machine' too"}});
  if (offer.scale) {
    add({{"--nodes", &nodes, "N", "Grow or shrink the machine to this many nodes"},
         {"--ranks-per-node", &ranks_per_node, "G", "By default one rank for each core or GPU"}});
  }
  if (offer.faults) {
    add({{"--slow-link", &slow_links, "LINK=2x", "What if this link were slower?"},
         {"--dead-link", &dead_links, "LINK", "What if this link were dead?"},
         {"--dead-nic", &dead_nics, "NODE:NIC", "What if this NIC were dead?"},
         {"--slow-rank", &slow_ranks, "RANK=2x", "What if this rank's processor were slower?"},
         {"--slow-node", &slow_nodes, "NODE=2x", "What if this node's processors and NICs were slower?"}});
  }
  return arguments;
}

MachineVariant MachineOptions::variant() const {
  MachineVariant result{.name = name};
  for (const std::string& words : sets) {
    const Override change = split_assignment("--set", words, "KEY=VALUE");
    result.overrides.push_back({underscored_key(change.key), change.value});
  }
  if (nodes) result.overrides.push_back({"nodes", std::to_string(*nodes)});
  if (ranks_per_node) result.overrides.push_back({"ranks_per_node", std::to_string(*ranks_per_node)});
  for (const auto& [key, faults] : {std::pair{"faults.slow_link", &slow_links},
                                    {"faults.dead_link", &dead_links},
                                    {"faults.dead_nic", &dead_nics},
                                    {"faults.slow_rank", &slow_ranks},
                                    {"faults.slow_node", &slow_nodes}}) {
    for (const std::string& fault : *faults) result.overrides.push_back({key, fault});
  }
  return result;
}

std::optional<MachineSpec> MachineOptions::spec_if_given() const {
  if (name.empty()) {
    if (!sets.empty()) throw InputError("--set changes a machine; name one with --machine");
    return std::nullopt;
  }
  MachineSpec spec = load_machine_spec(name, variant().overrides);
  // A bad value is the user's to correct, not a finding about each run.
  build_machine(spec);
  return spec;
}

std::vector<MachineVariant> MachineOptions::variants(const std::vector<std::string>& own_keys) const {
  std::vector<MachineVariant> points = {variant()};
  for (const std::string& words : sweeps) {
    const Override sweep = split_assignment("--sweep", words, "KEY=A,B,C");
    const std::vector<std::string> values = swept_values(sweep);
    if (points[0].labels.contains(sweep.key)) throw InputError(text("{} is swept twice", in_quotes(sweep.key)));
    if (points.size() * values.size() > most_sweep_points) {
      throw InputError(text("the sweeps have more than the limit of {} combinations", with_commas(most_sweep_points)));
    }
    std::vector<MachineVariant> crossed;
    for (const MachineVariant& point : points) {
      for (const std::string& value : values) {
        MachineVariant& next = crossed.emplace_back(point);
        next.labels[sweep.key] = value;
        if (sweep.key == "machine") {
          next.name = value;
        } else if (std::find(own_keys.begin(), own_keys.end(), sweep.key) == own_keys.end()) {
          next.overrides.push_back({underscored_key(sweep.key), value});
        }
      }
    }
    points = std::move(crossed);
  }
  if (points[0].name.empty()) throw InputError("--machine is required; 'ringside machines' lists the built-in ones");
  return points;
}

}  // namespace ringside
