#include "report/machine_report.h"

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "core/units.h"
#include "hardware/idle_keys.h"
#include "hardware/link_names.h"
#include "hardware/node/paths.h"
#include "hardware/read_shape.h"
#include "hardware/wiring.h"
#include "report/json.h"

namespace ringside {
namespace {

std::string description_of(const DescribedMachine& described) {
  return Section(described.spec, "").word("description");
}

std::int64_t world_ranks_of(const Shape& shape) { return std::int64_t{shape.nodes} * shape.ranks_per_node; }

const char* routing_word(const Level& level) {
  if (level.detours != Detours::free) return level.detours == Detours::adaptive ? "adaptive" : "valiant";
  return level.routing == Routing::fixed ? "static" : level.routing == Routing::hashed ? "hashed" : "spread";
}

/// The links within a node or an NVLink rack come with it, and a single member needs none.
bool has_parts_to_buy(const Shape& shape, const Level& level) {
  return level.members > 1 && level.hosts_per_member >= shape.hosts_per_node && level.name != "node";
}

constexpr int transceivers_per_cable = 2;

std::vector<std::string> switch_tier_row(const SwitchTier& tier) {
  const bool routers = tier.noun == "router";
  std::string ports = tier.ports_down > 0 ? counted(tier.ports_down, "port") : "";
  if (tier.ports_up > 0) ports += text(" down, {} {}", with_commas(tier.ports_up), routers ? "to other routers" : "up");
  return {routers ? "routers" : tier.noun + (tier.count == 1 ? " switch" : " switches"), with_commas(tier.count),
          ports};
}

void add_fabric_parts(Document& document, const Shape& shape) {
  for (const Level& level : shape.levels) {
    if (!has_parts_to_buy(shape, level)) continue;
    const Fabric& fabric = *level.fabric;
    Table table{{{"part"}, {"count", true}, {"each"}}};
    table.rows.resize(fabric.switches.size());
    std::transform(fabric.switches.begin(), fabric.switches.end(), table.rows.begin(), switch_tier_row);
    if (fabric.port_cables > 0)
      table.rows.push_back(
          {level.nics > 0 ? "cables from NICs" : "cables from members", with_commas(fabric.port_cables), ""});
    if (fabric.trunk_cables > 0)
      table.rows.push_back(
          {fabric.port_cables > 0 ? "cables between switches" : "cables", with_commas(fabric.trunk_cables), ""});
    const std::int64_t switches = fabric.switch_count();
    document.blocks.emplace_back(
        Paragraph{text("The {} has {} switch{}, {} and, if all those are optical, {}.", level.name,
                       with_commas(switches), switches == 1 ? "" : "es", counted(fabric.cables(), "cable"),
                       counted(transceivers_per_cable * fabric.cables(), "transceiver"))});
    document.blocks.emplace_back(std::move(table));
    if (!fabric.doubt.empty()) document.blocks.emplace_back(Paragraph{fabric.doubt});
    for (const std::string& remark : fabric.remarks) document.blocks.emplace_back(Paragraph{remark});
  }
}

Json fabric_parts_json(const Shape& shape, const Level& level) {
  if (!has_parts_to_buy(shape, level)) return nullptr;
  const Fabric& fabric = *level.fabric;
  Json tiers = Json::array();
  for (const SwitchTier& tier : fabric.switches) {
    tiers.push_back(
        {{"name", tier.noun}, {"switches", tier.count}, {"ports_down", tier.ports_down}, {"ports_up", tier.ports_up}});
  }
  return {{"switches", fabric.switch_count()},
          {"cables", fabric.cables()},
          {"trunk_cables", fabric.trunk_cables},
          {"transceivers", transceivers_per_cable * fabric.cables()},
          {"tiers", tiers}};
}

std::string settable_key(const Setting& setting) {
  return setting.path.substr(setting.path.starts_with("constants.") ? setting.path.find('.') + 1 : 0);
}

Table machine_level_table(const Shape& shape) {
  Table table{
      {{"level"}, {"joins"}, {"topology"}, {"routing"}, {"per member", true}, {"least latency", true}, {"also"}}};
  for (std::size_t index = 0; index < shape.levels.size(); ++index) {
    const Level& level = shape.levels[index];
    std::vector<std::string> sizes;
    sizes.reserve(level.dimensions.size());
    for (const int size : level.dimensions) sizes.push_back(with_commas(size));
    std::vector<std::string> also;
    if (level.nics > 0) also.push_back(counted(shape.nics_per_node, "NIC") + " per " + node_noun_of(shape));
    if (level.fabric->queue_pairs > 1) also.push_back(counted(level.fabric->queue_pairs, "queue pair"));
    if (level.first_reducer != 0) also.emplace_back("switches reduce");
    table.rows.push_back(
        {level.name,
         text("{} {}{}", join(sizes, " x "), index == 0 ? shape.host_noun : shape.levels[index - 1].name,
              level.members == 1 ? "" : "s"),
         std::string(topology_entry(level.kind).name), routing_word(level),
         format_bandwidth(level.member_bytes_per_second), format_seconds(level.min_latency_seconds), join(also, ", ")});
  }
  return table;
}

Table machine_link_table(const Machine& machine) {
  Table table{{{"links"}, {"such as"}, {"each way", true}, {"latency", true}}};
  for (const LinkClass& links : machine.link_classes) {
    if (links.role == LinkClass::Role::detour) continue;
    std::vector<std::string> row = {links.words + (links.cables > 1 ? text(", {} pooled", links.cables) : ""),
                                    cable_name(machine.topology->link_name(links.first)),
                                    format_bandwidth(links.bytes_per_second), format_seconds(links.latency_seconds)};
    const auto alike = [&](const auto& other) {
      return other[0] == row[0] && other[2] == row[2] && other[3] == row[3];
    };
    if (std::none_of(table.rows.begin(), table.rows.end(), alike)) table.rows.push_back(std::move(row));
  }
  return table;
}

/// Like nvidia-smi's matrix, with a star where the data is staged in host memory.
Table node_path_table(const Machine& machine) {
  std::vector<int> gpus(std::min(machine.shape.ranks_per_node, machine.node->gpu_count()));
  std::iota(gpus.begin(), gpus.end(), 0);
  const NodePaths paths = find_paths(*machine.node, gpus, *machine.nccl);
  const auto cell = [](const NodePath& path) { return text("{}{}", name_of(path.type), path.staged ? "*" : ""); };
  Table table{{{"from"}}};
  for (const int gpu : gpus) table.columns.push_back({text("gpu{}", gpu)});
  if (paths.nic_count() > 0) table.columns.push_back({"its NICs"});
  for (const int gpu : gpus) {
    std::vector<std::string>& row = table.rows.emplace_back(1, text("gpu{}", gpu));
    for (const NodePath& path : paths.between[gpu]) row.push_back(cell(path));
    if (paths.nic_count() == 0) continue;
    std::vector<std::string> nics;
    for (const int nic : machine.shape.host_nics[gpu])
      nics.push_back(text("nic{} {}", nic, cell(paths.to_nic[gpu][nic])));
    row.push_back(some_of(nics, ", ", 4));
  }
  return table;
}

Table machine_value_table(const MachineSpec& spec) {
  Table table{{{"key"}, {"value"}, {"source"}}};
  for (const Setting& setting : spec.settings) {
    if (setting.path == "name" || setting.path == "description") continue;
    const Setting& origin = *spec.resolve(setting.path);
    const bool named = &origin != &setting && !setting.path.starts_with("constants.");
    table.rows.push_back({settable_key(setting), named ? origin.value : setting.value,
                          named ? "the constant " + settable_key(origin) : setting.source});
  }
  return table;
}

Document machine_document_of(const DescribedMachine& described) {
  const Machine& machine = described.machine;
  const Shape& shape = machine.shape;
  const std::string about = description_of(described);
  Document document{.title = machine.name, .verdict = about.empty() ? machine.name : machine.name + ": " + about};
  const std::string noun = node_noun_of(shape);
  document.blocks.emplace_back(
      Paragraph{text("{}{}, with {} each: {} in all.", counted(shape.nodes, noun),
                     noun == shape.host_noun ? "" : " of " + counted(shape.hosts_per_node, shape.host_noun),
                     counted(shape.ranks_per_node, "rank"), counted(world_ranks_of(shape), "rank"))});
  for (const std::string& note : described.spec.notes) document.blocks.emplace_back(Paragraph{note});
  for (const MachineDoubt& doubt : described.spec.doubts)
    document.blocks.emplace_back(Paragraph{doubt.message + " " + doubt.next_step});
  if (!shape.levels.empty()) document.blocks.emplace_back(machine_level_table(shape));
  if (!machine.link_classes.empty()) document.blocks.emplace_back(machine_link_table(machine));
  add_fabric_parts(document, shape);
  for (const std::string& note : idle_key_notes(described.spec, shape)) document.blocks.emplace_back(Paragraph{note});
  constexpr int max_gpus_shown = 16;
  if (machine.node && machine.node->gpu_count() <= max_gpus_shown) {
    document.blocks.emplace_back(Heading{"NCCL's paths within a node (* through host memory)"});
    document.blocks.emplace_back(node_path_table(machine));
  }
  if (described.spec.settings.empty()) {
    document.blocks.emplace_back(Paragraph{text("A SimGrid platform of {}. --set takes SimGrid's options.",
                                                counted(static_cast<std::int64_t>(machine.links.size()), "link"))});
  } else {
    document.blocks.emplace_back(Heading{"Values for --set and --sweep"});
    document.blocks.emplace_back(machine_value_table(described.spec));
  }
  return document;
}

Json machine_summary_json(const DescribedMachine& described) {
  const Shape& shape = described.machine.shape;
  return {{"name", described.machine.name},
          {"description", or_null(description_of(described))},
          {"nodes", shape.nodes},
          {"hosts_per_node", shape.hosts_per_node},
          {"ranks_per_node", shape.ranks_per_node},
          {"ranks", world_ranks_of(shape)},
          {"nics_per_node", shape.nics_per_node}};
}

std::string machine_json(const DescribedMachine& described) {
  Json json = machine_summary_json(described);
  json["notes"] = described.spec.notes;
  for (const MachineDoubt& doubt : described.spec.doubts)
    json["notes"].push_back(doubt.message + " " + doubt.next_step);
  json["levels"] = json["values"] = Json::array();
  for (const Level& level : described.machine.shape.levels) {
    json["levels"].push_back({{"name", level.name},
                              {"topology", topology_entry(level.kind).name},
                              {"size", level.dimensions},
                              {"routing", routing_word(level)},
                              {"member_gbs", level.member_bytes_per_second / 1e9},
                              {"least_latency_seconds", level.min_latency_seconds},
                              {"reduction", level.first_reducer != 0},
                              {"parts", fabric_parts_json(described.machine.shape, level)}});
    if (!level.fabric->doubt.empty()) json["notes"].push_back(level.fabric->doubt);
    for (const std::string& remark : level.fabric->remarks) json["notes"].push_back(remark);
  }
  for (const std::string& note : idle_key_notes(described.spec, described.machine.shape)) json["notes"].push_back(note);
  for (const std::vector<std::string>& row : machine_value_table(described.spec).rows) {
    json["values"].push_back({{"key", row[0]}, {"value", row[1]}, {"source", or_null(row[2])}});
  }
  return json_text(json);
}

}  // namespace

Report machine_list_report(const std::vector<DescribedMachine>& machines) {
  const auto table = [&machines] {
    Table list{{{"name"}, {"nodes", true}, {"ranks", true}, {"description"}}};
    for (const DescribedMachine& one : machines) {
      list.rows.push_back({one.machine.name, std::to_string(one.machine.shape.nodes),
                           std::to_string(world_ranks_of(one.machine.shape)), description_of(one)});
    }
    return list;
  };
  const auto document = [table] {
    return Document{
        .title = "Built-in machines",
        .blocks = {table(), Paragraph{"--nodes changes a machine's size. 'ringside machines NAME' describes one, "
                                      "and with --save FILE writes it out as a start for your own."}}};
  };
  const auto json = [&machines] {
    Json list = Json::array();
    for (const DescribedMachine& one : machines) list.push_back(machine_summary_json(one));
    return json_text({{"machines", list}});
  };
  return {document, json, table};
}

Report machine_report(const DescribedMachine& described) {
  return {[&described] { return machine_document_of(described); }, [&described] { return machine_json(described); },
          [&described] { return machine_value_table(described.spec); }};
}

}  // namespace ringside
