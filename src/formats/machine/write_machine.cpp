#include <yaml-cpp/emitter.h>

#include <algorithm>

#include "core/text.h"
#include "formats/machine/machine_file.h"
#include "hardware/keys.h"

namespace ringside {
namespace {

void emit_value(YAML::Emitter& out, const Setting& setting) {
  const Key* key = key_at(setting.path);
  if (key == nullptr || key->kind != ValueKind::list) {
    out << setting.value;
    return;
  }
  out << YAML::Flow << YAML::BeginSeq;
  for (const std::string_view item : split(setting.value, ',')) {
    if (!item.empty()) out << std::string(item);
  }
  out << YAML::EndSeq;
}

void emit_setting(YAML::Emitter& out, const Setting& setting) {
  out << YAML::Key << setting.path.substr(setting.path.rfind('.') + 1) << YAML::Value;
  if (setting.source.empty() && setting.datasheet.empty() && setting.least.empty()) return emit_value(out, setting);
  out << YAML::BeginMap << YAML::Key << "value" << YAML::Value;
  emit_value(out, setting);
  if (!setting.datasheet.empty()) out << YAML::Key << "datasheet" << YAML::Value << setting.datasheet;
  if (!setting.least.empty()) {
    out << YAML::Key << "range" << YAML::Value << YAML::Flow << YAML::BeginSeq << setting.least << setting.most
        << YAML::EndSeq;
  }
  if (!setting.source.empty()) out << YAML::Key << "source" << YAML::Value << setting.source;
  out << YAML::EndMap;
}

void emit_settings_under(YAML::Emitter& out, const MachineSpec& spec, const std::string& prefix) {
  for (const Setting& setting : spec.settings) {
    if (!setting.path.starts_with(prefix) || setting.path.find('.', prefix.size()) != std::string::npos) continue;
    if (setting.is_inherited()) continue;
    // A constant may have lost its last use to --set, and the reader refuses those.
    const auto uses = [&](const Setting& other) {
      return !other.path.starts_with(prefix) && spec.resolve(other.path) == &setting;
    };
    if (prefix != "constants." || std::any_of(spec.settings.begin(), spec.settings.end(), uses))
      emit_setting(out, setting);
  }
}

bool has_own_values(const MachineSpec& spec, const std::string& prefix) {
  return std::any_of(spec.settings.begin(), spec.settings.end(), [&](const Setting& setting) {
    return setting.path.starts_with(prefix) && !setting.is_inherited();
  });
}

void emit_section(YAML::Emitter& out, const MachineSpec& spec, const std::string& name) {
  if (!has_own_values(spec, name + ".")) return;
  out << YAML::Key << name << YAML::Value << YAML::BeginMap;
  emit_settings_under(out, spec, name + ".");
  out << YAML::EndMap;
}

/// Whether it has keys or words that format 1 lacks, or reads otherwise.
bool needs_format_2(const MachineSpec& spec) {
  const auto is_new = [&](const std::string& level) {
    const Section keys(spec, "levels." + level);
    const std::string routing = lower(keys.word("routing"));
    return keys.has("radix") || keys.has("downlink_share") || keys.has("queue_pairs") || routing == "adaptive" ||
           routing == "ugal" || routing == "valiant" || without_separators(keys.word("topology")) == "railonly";
  };
  const std::vector<std::string> levels = spec.level_names();
  return Section(spec, "nccl").exists() || spec.find("hosts") != nullptr ||
         std::any_of(levels.begin(), levels.end(), is_new);
}

}  // namespace

std::string machine_file_text(const MachineSpec& spec) {
  YAML::Emitter out;
  out << YAML::BeginMap << YAML::Key << "format" << YAML::Value << (needs_format_2(spec) ? machine_file_format : 1);
  emit_settings_under(out, spec, "");
  for (const char* section : {"constants", "host", "pcie"}) emit_section(out, spec, section);
  const bool has_levels = spec.find("gpu") == nullptr || has_own_values(spec, "levels.");
  if (has_levels) out << YAML::Key << "levels" << YAML::Value << YAML::BeginSeq;
  for (const std::string& level : spec.level_names()) {
    if (!has_own_values(spec, text("levels.{}.", level))) continue;
    out << YAML::BeginMap << YAML::Key << "name" << YAML::Value << level;
    emit_settings_under(out, spec, text("levels.{}.", level));
    out << YAML::EndMap;
  }
  if (has_levels) out << YAML::EndSeq;
  for (const char* section : {"tree_network", "software", "nccl", "faults"}) emit_section(out, spec, section);
  out << YAML::EndMap;
  std::string notes;
  std::vector<std::string> lines = spec.notes;
  for (const MachineDoubt& doubt : spec.doubts) lines.push_back(doubt.message);
  for (std::string note : lines) {
    std::replace_if(note.begin(), note.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    notes += text("# {}\n", note);
  }
  return notes + out.c_str() + "\n";
}

}  // namespace ringside
