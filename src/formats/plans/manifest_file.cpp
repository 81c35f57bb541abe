#include "formats/plans/manifest_file.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>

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

template <typename Value>
Json known(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename Value>
std::optional<Value> if_known(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<Value>());
}

Json from_hosts(const std::vector<PlanHost>& hosts) {
  Json list = Json::array();
  for (const PlanHost& host : hosts)
    list.push_back({{"name", host.name}, {"addr", host.address}, {"slots", known(host.slots)}});
  return list;
}

std::vector<PlanHost> to_hosts(const Json& list) {
  std::vector<PlanHost> hosts;
  for (const Json& host : list) hosts.push_back({host.at("name"), host.at("addr"), if_known<int>(host.at("slots"))});
  return hosts;
}

Json from_environment(const Environment& environment) {
  Json object = Json::object();
  for (const auto& [name, value] : environment) object[name] = value;
  return object;
}

Environment to_environment(const Json& object) {
  Environment environment;
  for (const auto& entry : object.items()) environment.emplace_back(entry.key(), entry.value());
  return environment;
}

Json from_variant(const PlanVariant& variant) {
  if (variant.name.empty()) return {};
  return {{"name", variant.name},
          {"reference", variant.reference},
          {"env", from_environment(variant.environment)},
          {"cpus", variant.cpus},
          {"busy_cpu", known(variant.busy_cpu)},
          {"launcher_options", variant.launcher_options},
          {"arguments", variant.arguments}};
}

PlanVariant to_variant(const Json& object) {
  if (object.is_null()) return {};
  return {object.at("name"),
          object.at("reference"),
          to_environment(object.at("env")),
          object.at("cpus"),
          if_known<int>(object.at("busy_cpu")),
          object.at("launcher_options"),
          object.at("arguments")};
}

Json from_case(const Case& one) {
  Json attempts = Json::array();
  for (const Attempt& attempt : one.earlier_attempts) {
    attempts.push_back({{"log", attempt.log}, {"state", name_of(attempt.state)}, {"reason", attempt.reason}});
  }
  Json object = {{"id", one.id},
                 {"label", one.label},
                 {"topology", one.topology},
                 {"collective", name_of(one.collective)},
                 {"hosts", from_hosts(one.hosts)},
                 {"nodes", one.nodes},
                 {"ranks_per_node", one.ranks_per_node},
                 {"gpus_per_rank", one.gpus_per_rank},
                 {"variant", from_variant(one.variant)},
                 {"replicate", one.replicate},
                 {"debug", one.debug},
                 {"round", one.round},
                 {"retest", one.retest},
                 {"threshold_gbs", known(one.threshold.busbw_gbs)},
                 {"threshold_share", known(one.threshold.share)},
                 {"threshold_line", one.threshold.place.line},
                 {"command", one.command_text},
                 {"busy_commands", one.busy_command_texts},
                 {"env", from_environment(one.environment)},
                 {"state", name_of(one.state)},
                 {"reason", one.reason},
                 {"started", one.started},
                 {"seconds", one.seconds},
                 {"exit_status", known(one.exit_status)},
                 {"log", one.has_log() ? Json(one.log_name()) : Json()},
                 {"earlier_attempts", attempts}};
  if (one.stage) {
    object.update({{"stage", name_of(*one.stage)}, {"gpus", one.gpus}, {"cycles", one.cycles}, {"queued", one.queued}});
  }
  return object;
}

CaseState to_state(const std::string& name) {
  const std::optional<CaseState> state = find_case_state(name);
  if (!state) throw InputError(text("{} is no state of a case", in_quotes(name)));
  return *state;
}

int count_at(const Json& object, const char* key, int most) {
  const double count = object.at(key);
  if (count < 1 || count > most) throw InputError(text("{} is {}; expected 1 to {}", key, count, most));
  return static_cast<int>(count);
}

Case to_case(const Json& object, const Manifest& manifest) {
  Case one{.id = object.at("id"),
           .label = object.at("label"),
           .topology = object.at("topology"),
           .collective = parse_collective(object.at("collective").get<std::string>()),
           .hosts = to_hosts(object.at("hosts")),
           .nodes = count_at(object, "nodes", most_plan_hosts),
           .ranks_per_node = count_at(object, "ranks_per_node", most_plan_ranks_per_node),
           .gpus_per_rank = count_at(object, "gpus_per_rank", 64),
           .environment = to_environment(object.at("env")),
           .threshold = {if_known<double>(object.at("threshold_gbs")),
                         if_known<double>(object.at("threshold_share")),
                         {manifest.path_of(plan_copy_name), object.at("threshold_line")}},
           .variant = to_variant(object.at("variant")),
           .replicate = object.at("replicate"),
           .debug = object.at("debug"),
           .round = object.at("round"),
           .retest = object.at("retest"),
           .command_text = object.at("command"),
           .busy_command_texts = object.at("busy_commands"),
           .state = to_state(object.at("state")),
           .reason = object.at("reason"),
           .started = object.at("started"),
           .seconds = object.at("seconds"),
           .exit_status = if_known<int>(object.at("exit_status"))};
  if (object.contains("stage")) {
    one.stage = parse_stage_kind(object.at("stage").get<std::string>());
    one.gpus = object.at("gpus").get<std::vector<int>>();
    one.cycles = object.at("cycles");
    one.queued = object.at("queued");
  }
  // The id names a file, which must lie in the folder.
  if (!std::all_of(one.id.begin(), one.id.end(),
                   [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_'; })) {
    throw InputError(text("a case's id is {}; expected letters, digits, hyphens and underscores", in_quotes(one.id)));
  }
  for (const Json& attempt : object.at("earlier_attempts")) {
    one.earlier_attempts.push_back({attempt.at("log"), to_state(attempt.at("state")), attempt.at("reason")});
  }
  return one;
}

Json from_staging(const Staging& staging) {
  Json stages = Json::array();
  for (const Staging::Stage& stage : staging.stages) {
    Json collectives = Json::array();
    for (const Collective collective : stage.collectives) collectives.push_back(name_of(collective));
    stages.push_back({{"stage", name_of(stage.kind)},
                      {"collectives", collectives},
                      {"iterations", stage.iterations},
                      {"seconds", stage.seconds}});
  }
  return {{"stages", stages},
          {"leaves", staging.leaf_names},
          {"leaf_of_host", staging.leaf_of_host},
          {"leaves_assumed", staging.leaves_assumed},
          {"ranks_per_node", staging.ranks_per_node},
          {"gpus", staging.gpus},
          {"nic_per_gpu", staging.nic_per_gpu}};
}

Staging to_staging(const Json& object, std::size_t hosts) {
  Staging staging{.leaf_names = object.at("leaves"),
                  .leaf_of_host = object.at("leaf_of_host").get<std::vector<std::size_t>>(),
                  .leaves_assumed = object.at("leaves_assumed"),
                  .ranks_per_node = count_at(object, "ranks_per_node", most_plan_ranks_per_node),
                  .gpus = object.at("gpus") == 0 ? 0 : count_at(object, "gpus", most_plan_ranks_per_node),
                  .nic_per_gpu = object.at("nic_per_gpu")};
  for (const Json& one : object.at("stages")) {
    Staging::Stage& stage = staging.stages.emplace_back();
    stage = {parse_stage_kind(one.at("stage").get<std::string>()),
             {},
             count_at(one, "iterations", 1'000'000'000),
             one.at("seconds")};
    for (const Json& name : one.at("collectives"))
      stage.collectives.push_back(parse_collective(name.get<std::string>()));
  }
  const std::vector<std::size_t>& leaves = staging.leaf_of_host;
  if (hosts == 0 || leaves.size() != hosts ||
      *std::max_element(leaves.begin(), leaves.end()) >= staging.leaf_names.size())
    throw InputError("the manifest is damaged: its hosts don't each have one of its leaves");
  return staging;
}

/// Their evidence is in the plan.
Json from_findings(const Findings& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json lines = Json::array();
    for (const Place& place : finding.evidence) lines.push_back(place.line);
    list.push_back({{"code", name_of(finding.code)},
                    {"severity", name_of(finding.severity)},
                    {"message", finding.message},
                    {"next_step", finding.next_step},
                    {"lines", lines},
                    {"hosts", finding.hosts}});
  }
  return list;
}

Finding to_finding(const Json& object, const Manifest& manifest) {
  Finding finding{.code = parse_code(object.at("code").get<std::string>()),
                  .severity = static_cast<Severity>(position_among(object.at("severity").get<std::string>(),
                                                                   {"info", "warning", "error"}, "severity")),
                  .message = object.at("message"),
                  .next_step = object.at("next_step"),
                  .hosts = object.at("hosts")};
  for (const Json& line : object.at("lines")) finding.evidence.push_back({manifest.path_of(plan_copy_name), line});
  return finding;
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

/// A manifest without the key "limits" left those to the plan, and holds the values of all variables.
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
  Manifest manifest{.folder = folder,
                    .name = root.at("name"),
                    .kind = parse_plan_kind(root.at("kind").get<std::string>()),
                    .benchmark = parse_benchmark(root.at("tool").get<std::string>()),
                    .plan_file = root.at("plan"),
                    .started = root.at("started"),
                    .updated = root.at("updated"),
                    .launched_from = root.at("launched_from"),
                    .hosts = to_hosts(root.at("hosts")),
                    .hosts_given = root.value("hosts_given", false),
                    .versions = root.at("versions"),
                    .machine = root.at("machine"),
                    .machine_settings = root.at("machine_settings")};
  if (manifest.kind == Plan::Kind::staged) manifest.staging = to_staging(root.at("staging"), manifest.hosts.size());
  for (const Json& one : root.at("cases")) manifest.cases.push_back(to_case(one, manifest));
  const std::optional<Plan> plan = plan_in(manifest);
  if (plan) manifest.secrets = secrets_of(*plan);
  if (!root.contains("limits")) {
    complete_early_manifest(manifest, plan);
    return manifest;
  }
  const Json& limits = root.at("limits");
  manifest.machine_text = root.at("machine_text");
  manifest.scan_tolerance = limits.at("scan_tolerance");
  manifest.same_within_percent = if_known<double>(limits.at("same_within_percent"));
  manifest.unstable_cv_percent = if_known<double>(limits.at("unstable_above_percent"));
  for (const Json& finding : root.at("findings")) manifest.findings.push_back(to_finding(finding, manifest));
  return manifest;
}

}  // namespace manifest_json
}  // namespace

std::string manifest_text(const Manifest& manifest) {
  using namespace manifest_json;
  Json root = {{signature, format_version},
               {"name", manifest.name},
               {"kind", name_of(manifest.kind)},
               {"tool", name_of(manifest.benchmark)},
               {"plan", manifest.plan_file},
               {"started", manifest.started},
               {"updated", manifest.updated},
               {"launched_from", manifest.launched_from},
               {"hosts", from_hosts(manifest.hosts)},
               {"versions", manifest.versions},
               {"machine", manifest.machine},
               {"machine_settings", manifest.machine_settings},
               {"machine_text", manifest.machine_text},
               {"limits",
                {{"scan_tolerance", manifest.scan_tolerance},
                 {"same_within_percent", known(manifest.same_within_percent)},
                 {"unstable_above_percent", known(manifest.unstable_cv_percent)}}},
               {"findings", from_findings(manifest.findings)},
               {"hosts_given", manifest.hosts_given}};
  if (manifest.kind == Plan::Kind::staged) root["staging"] = from_staging(manifest.staging);
  root["cases"] = Json::array();
  for (const Case& one : manifest.cases) root["cases"].push_back(from_case(one));
  return root.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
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
