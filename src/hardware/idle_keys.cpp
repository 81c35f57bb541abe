#include "hardware/idle_keys.h"

#include <string_view>

#include "core/text.h"
#include "hardware/keys.h"
#include "hardware/wiring.h"

namespace ringside {
namespace {

/// Empty if the key has an effect.
std::string why_idle(std::string_view key, const Level& level) {
  const Fabric& fabric = *level.fabric;
  const bool is_dragonfly = level.kind == LevelKind::dragonfly;
  if (key == "queue_pairs")
    return level.routing == Routing::hashed ? "" : text("the {}'s routing is not hashed", level.name);
  const bool of_dragonfly = key == "nodes_per_router" || key == "routers_per_group" || key == "global_latency";
  const bool of_both = key == "radix" || key == "oversubscription";
  if (!has_trunks(level.kind) || (!of_both && of_dragonfly != is_dragonfly))
    return text("the {}'s topology is {}", level.name, topology_entry(level.kind).name);
  if (key == "pod_oversubscription" && fabric.cuts.size() < 2) return text("the {} has no pods", level.name);
  if ((key == "oversubscription" || key == "global_latency") && fabric.cuts.empty())
    return text("the {} has no {}", level.name, is_dragonfly ? "second group" : "uplinks");
  if (key == "oversubscription" && fabric.has_spare_uplinks)
    return "the leaves have so few NICs that the uplinks which are left carry them all";
  return {};
}

}  // namespace

std::vector<std::string> idle_key_notes(const MachineSpec& spec, const Shape& shape) {
  std::vector<std::string> notes;
  for (const Level& level : shape.levels) {
    const auto add = [&](const char* key) {
      if (const std::string why = why_idle(key, level); !why.empty())
        notes.push_back(text("The value of {} changes nothing here: {}.", key, why));
    };
    for (const char* key : {"queue_pairs", "oversubscription", "pod_oversubscription"}) {
      if (Section(spec, "levels." + level.name).value(key).value_or(1) > 1) add(key);
    }
    // A file may well hold these for another topology than the one that is being tried.
    for (const char* key : {"radix", "downlink_share", "nodes_per_leaf", "leaves_per_pod", "nodes_per_router",
                            "routers_per_group", "global_latency"}) {
      const Setting* setting = spec.find(text("levels.{}.{}", level.name, key));
      if (setting != nullptr && setting->overridden) add(key);
    }
  }
  return notes;
}

}  // namespace ringside
