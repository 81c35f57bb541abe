// Each struct's keys are listed once, in a function list_keys, to which a Writer or a Reader is handed.

#include "formats/plans/manifest_file.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <concepts>
#include <fstream>
#include <type_traits>

#include "core/parse_code.h"
#include "core/text.h"
#include "formats/line_reader.h"
#include "formats/machine/load.h"
#include "formats/machine/machine_file.h"
#include "formats/plans/read_plan.h"
#include "formats/plans/values.h"

namespace ringside {
namespace {
namespace manifest_json {

using Json = nlohmann::ordered_json;

/// The first key, whose value is the format's version.
constexpr const char* signature = "ringside_manifest";
constexpr int format_version = 1;
constexpr int deepest = 8;

/// `Kind` for the reader, and `const Kind` for the writer.
template <typename Value, typename Kind>
concept Is = std::same_as<std::remove_const_t<Value>, Kind>;

void list_keys(auto& key, Is<PlanHost> auto& host) {
  key("name", host.name);
  key("addr", host.address);
  key("slots", host.slots);
}

void list_keys(auto& key, Is<PlanVariant> auto& variant) {
  key("name", variant.name);
  key("reference", variant.reference);
  key("env", variant.environment);
  key("cpus", variant.cpus);
  key("busy_cpu", variant.busy_cpu);
  key("launcher_options", variant.launcher_options);
  key("arguments", variant.arguments);
}

void list_keys(auto& key, Is<Attempt> auto& attempt) {
  key("log", attempt.log);
  key("state", attempt.state);
  key("reason", attempt.reason);
}

void list_keys(auto& key, Is<Case> auto& one) {
  key("id", one.id);
  key("label", one.label);
  key("topology", one.topology);
  key("collective", one.collective);
  key("hosts", one.hosts);
  key.count("nodes", one.nodes, 1, most_plan_hosts);
  key.count("ranks_per_node", one.ranks_per_node, 1, most_plan_ranks_per_node);
  key.count("gpus_per_rank", one.gpus_per_rank, 1, 64);
  key.nullable("variant", one.variant, one.variant.name.empty());
  key("replicate", one.replicate);
  key("debug", one.debug);
  key("round", one.round);
  key("retest", one.retest);
  key("threshold_gbs", one.threshold.busbw_gbs);
  key("threshold_share", one.threshold.share);
  key("threshold_line", one.threshold.place);
  key("command", one.command_text);
  key("busy_commands", one.busy_command_texts);
  key("env", one.environment);
  key("state", one.state);
  key("reason", one.reason);
  key("started", one.started);
  key("seconds", one.seconds);
  key("exit_status", one.exit_status);
  key.only_written("log", one.has_log() ? Json(one.log_name()) : Json());
  key("earlier_attempts", one.earlier_attempts);
  if (!key.has("stage", one.stage.has_value())) return;
  key("stage", one.stage);
  key("gpus", one.gpus);
  key("cycles", one.cycles);
  key("queued", one.queued);
}

void list_keys(auto& key, Is<Staging::Stage> auto& stage) {
  key("stage", stage.kind);
  key("collectives", stage.collectives);
  key.count("iterations", stage.iterations, 1, 1'000'000'000);
  key("seconds", stage.seconds);
}

void list_keys(auto& key, Is<Staging> auto& staging) {
  key("stages", staging.stages);
  key("leaves", staging.leaf_names);
  key("leaf_of_host", staging.leaf_of_host);
  key("leaves_assumed", staging.leaves_assumed);
  key.count("ranks_per_node", staging.ranks_per_node, 1, most_plan_ranks_per_node);
  key.count("gpus", staging.gpus, 0, most_plan_ranks_per_node);
  key("nic_per_gpu", staging.nic_per_gpu);
}

void list_keys(auto& key, Is<Finding> auto& finding) {
  key("code", finding.code);
  key("severity", finding.severity);
  key("message", finding.message);
  key("next_step", finding.next_step);
  key("lines", finding.evidence);
  key("hosts", finding.hosts);
}

void list_keys(auto& key, Is<Manifest> auto& manifest) {
  key.only_written(signature, format_version);
  key("name", manifest.name);
  key("kind", manifest.kind);
  key("tool", manifest.benchmark);
  key("plan", manifest.plan_file);
  key("started", manifest.started);
  key("updated", manifest.updated);
  key("launched_from", manifest.launched_from);
  key("hosts", manifest.hosts);
  key("versions", manifest.versions);
  key("machine", manifest.machine);
  key("machine_settings", manifest.machine_settings);
  if (key.has("limits", true)) {
    key("machine_text", manifest.machine_text);
    auto limit = key.within("limits");
    limit("scan_tolerance", manifest.scan_tolerance);
    limit("same_within_percent", manifest.same_within_percent);
    limit("unstable_above_percent", manifest.unstable_cv_percent);
    key("findings", manifest.findings);
  }
  if (key.has("hosts_given", true)) key("hosts_given", manifest.hosts_given);
  if (manifest.kind == Plan::Kind::staged) key("staging", manifest.staging);
  key("cases", manifest.cases);
}

struct Writer {
  Json& object;

  void operator()(const char* key, const auto& value) const { object[key] = json_of(value); }
  void count(const char* key, int value, int /*least*/, int /*most*/) const { object[key] = value; }
  void nullable(const char* key, const auto& value, bool is_null) const {
    object[key] = is_null ? Json() : json_of(value);
  }
  void only_written(const char* key, const Json& value) const { object[key] = value; }
  static bool has(const char* /*key*/, bool is_written) { return is_written; }
  /// Valid until the next key of this object.
  Writer within(const char* key) const { return {object[key]}; }

  template <typename Value>
  static Json json_of(const Value& value) {
    Json json;
    if constexpr (std::is_enum_v<Value>) {
      json = name_of(value);
    } else if constexpr (std::is_aggregate_v<Value>) {
      const Writer writer{json};
      list_keys(writer, value);
    } else {
      json = value;
    }
    return json;
  }
  template <typename Value>
  static Json json_of(const std::optional<Value>& value) {
    return value ? json_of(*value) : Json();
  }
  template <typename Value>
  static Json json_of(const std::vector<Value>& values) {
    Json list = Json::array();
    for (const Value& value : values) list.push_back(json_of(value));
    return list;
  }
  static Json json_of(const Environment& environment) { return Json::object_t(environment.begin(), environment.end()); }
  static Json json_of(const Place& in_plan) { return in_plan.line; }
};

struct Reader {
  const Json& object;
  const std::string& plan_copy;  // the file of every place

  void operator()(const char* key, auto& value) const { read(object.at(key), value); }
  void count(const char* key, int& value, int least, int most) const {
    const double count = object.at(key);
    if (count < least || count > most) throw InputError(text("{} is {}; expected {} to {}", key, count, least, most));
    value = static_cast<int>(count);
  }
  void nullable(const char* key, auto& value, bool /*is_null*/) const {
    if (!object.at(key).is_null()) read(object.at(key), value);
  }
  static void only_written(const char* /*key*/, const Json& /*value*/) {}
  bool has(const char* key, bool /*is_written*/) const { return object.contains(key); }
  Reader within(const char* key) const { return {object.at(key), plan_copy}; }

  template <typename Value>
  void read(const Json& json, Value& value) const {
    if constexpr (std::is_enum_v<Value>) {
      parse(json.get<std::string>(), value);
    } else if constexpr (std::is_aggregate_v<Value>) {
      const Reader reader{json, plan_copy};
      list_keys(reader, value);
    } else {
      json.get_to(value);
    }
  }
  template <typename Value>
  void read(const Json& json, std::optional<Value>& value) const {
    if (!json.is_null()) read(json, value.emplace());
  }
  template <typename Value>
  void read(const Json& json, std::vector<Value>& values) const {
    for (const Json& item : json.get_ref<const Json::array_t&>()) read(item, values.emplace_back());
  }
  static void read(const Json& json, Environment& environment) {
    for (const auto& entry : json.items()) environment.emplace_back(entry.key(), entry.value());
  }
  void read(const Json& json, Place& place) const { place = {plan_copy, json}; }

  static void parse(const std::string& name, Collective& value) { value = parse_collective(name); }
  static void parse(const std::string& name, StageKind& value) { value = parse_stage_kind(name); }
  static void parse(const std::string& name, Plan::Kind& value) { value = parse_plan_kind(name); }
  static void parse(const std::string& name, Benchmark& value) { value = parse_benchmark(name); }
  static void parse(const std::string& name, Code& value) { value = parse_code(name); }
  static void parse(const std::string& name, Severity& value) {
    value = static_cast<Severity>(position_among(name, {"info", "warning", "error"}, "severity"));
  }
  static void parse(const std::string& name, CaseState& value) {
    const std::optional<CaseState> state = find_case_state(name);
    if (!state) throw InputError(text("{} is no state of a case", in_quotes(name)));
    value = *state;
  }
};

void check_manifest(const Manifest& manifest) {
  const std::vector<std::size_t>& leaves = manifest.staging.leaf_of_host;
  if (manifest.kind == Plan::Kind::staged &&
      (leaves.empty() || leaves.size() != manifest.hosts.size() ||
       *std::max_element(leaves.begin(), leaves.end()) >= manifest.staging.leaf_names.size()))
    throw InputError("the manifest is damaged: its hosts don't each have one of its leaves");
  for (const Case& one : manifest.cases) {
    // The id names a file, which must lie in the folder.
    if (!std::all_of(one.id.begin(), one.id.end(),
                     [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_'; }))
      throw InputError(text("a case's id is {}; expected letters, digits, hyphens and underscores", in_quotes(one.id)));
  }
}

/// Nothing if the copy is private to another user, was left out when the folder was handed on, or no longer parses.
std::optional<Plan> plan_in(const Manifest& manifest, const std::string* archived = nullptr) {
  const std::string copy = manifest.path_of(plan_copy_name);
  try {
    return parse_plan(archived != nullptr ? *archived : read_plan_text(copy), copy, "/",
                      manifest.hosts_given ? manifest.hosts : std::vector<PlanHost>{});
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Earlier releases wrote no key "limits", since they read those from the plan, and they hid no secrets.
void complete_early_manifest(Manifest& manifest, const std::optional<Plan>& plan) {
  if (plan) manifest.take_limits_from(*plan);
  for (const Case& one : manifest.cases) {
    manifest.secrets.add(one.environment);
    manifest.secrets.add(parse_command_line(one.command_text).words);
  }
  for (Case& one : manifest.cases) {
    const CommandLine command = parse_command_line(one.command_text);
    one.environment = overlaid(variables_set_by(command.words), one.environment);
    const auto program = std::find_if(command.words.begin(), command.words.end(),
                                      [](const std::string& word) { return word.ends_with("_perf"); });
    if (uses_gpus(manifest.benchmark))
      one.gpus_per_rank = gpus_per_process({program, command.words.end()}, one.gpus_per_rank);
    one.command_text = manifest.secrets.shell_line(command);
    for (std::string& busy : one.busy_command_texts) busy = manifest.secrets.shell_line(parse_command_line(busy));
    manifest.secrets.hide_in(one);
  }
}

Manifest to_manifest(const Json& root, const std::string& folder) {
  if (root.at(signature) != format_version) {
    throw InputError(text("the format is {}; this version of Ringside reads manifests of format {}",
                          in_quotes(root.at(signature).dump()), format_version));
  }
  Manifest manifest{.folder = folder};
  Reader{root, manifest.path_of(plan_copy_name)}.read(root, manifest);
  check_manifest(manifest);
  const std::optional<Plan> plan = plan_in(manifest);
  if (plan) manifest.secrets = secrets_of(*plan);
  if (!root.contains("limits")) complete_early_manifest(manifest, plan);
  return manifest;
}

}  // namespace manifest_json
}  // namespace

std::string manifest_text(const Manifest& manifest) {
  using namespace manifest_json;
  return Writer::json_of(manifest).dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Manifest parse_manifest(const std::string& source, const std::string& folder) {
  using namespace manifest_json;
  const std::string file = folder + "/" + manifest_file_name;
  const auto shallow = [](int depth, Json::parse_event_t, Json&) {
    if (depth > deepest) throw InputError(text("the manifest is nested deeper than the limit of {}", deepest));
    return true;
  };
  const auto damaged = [](std::string_view what) {
    return text("the manifest is damaged: {}; the files in logs/ can still be read",
                what.substr(what.find(' ') + 1, 200));
  };
  try {
    return at_place({file}, [&] { return to_manifest(Json::parse(source, shallow), folder); });
  } catch (const Json::parse_error& error) {
    const std::string_view before = std::string_view(source).substr(0, error.byte);
    throw InputError({file, std::count(before.begin(), before.end(), '\n') + 1}, damaged(error.what()));
  } catch (const Json::exception& error) {
    throw InputError({file}, damaged(error.what()));
  }
}

void take_secrets_from(const std::string& plan_text, Manifest& manifest) {
  if (const std::optional<Plan> plan = manifest_json::plan_in(manifest, &plan_text))
    manifest.secrets = secrets_of(*plan);
}

Manifest read_manifest(const std::string& folder) {
  return parse_manifest(read_text(folder + "/" + manifest_file_name, std::size_t{128} << 20), folder);
}

std::vector<Override> settings_of(const Manifest& manifest) {
  std::vector<Override> settings;
  for (const std::string& setting : manifest.machine_settings) {
    const std::size_t sign = setting.find('=');
    settings.push_back({setting.substr(0, sign), setting.substr(sign + 1)});
  }
  return settings;
}

void apply_machine_settings(const Manifest& manifest, MachineSpec& spec) {
  for (const Override& change : settings_of(manifest)) apply(spec, change);
}

std::optional<MachineSpec> machine_of(const Manifest& manifest) {
  if (manifest.machine.empty()) return std::nullopt;
  MachineSpec spec = manifest.machine_text.empty()
                         ? load_machine_spec(manifest.machine)
                         : read_machine_spec(parse_yaml(manifest.machine_text, manifest.machine));
  apply_machine_settings(manifest, spec);
  return spec;
}

bool is_run_folder(const std::string& folder) {
  std::array<char, 128> head{};
  std::ifstream(folder + "/" + manifest_file_name).read(head.data(), head.size() - 1);
  return std::string_view(head.data()).find(manifest_json::signature) != std::string_view::npos;
}

}  // namespace ringside
