#include "analysis/fit/parameters.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"

namespace ringside {
namespace {

// Where a file gives no range.
constexpr double usual_min_efficiency = 0.05;
constexpr double usual_latency_factor = 30;
constexpr double usual_bandwidth_factor = 10;
constexpr double usual_small_seconds = 1e-7;  // the start of a latency or an overhead that the file leaves at zero

/// The key of the path or, for a constant, of its first use.
const Key* key_for_parameter(const MachineSpec& spec, const std::string& path) {
  if (const Key* key = key_at(path)) return key;
  for (const Setting& setting : spec.settings) {
    const Key* key = key_at(setting.path);
    if (key != nullptr && spec.resolve(setting.path)->path == path) return key;
  }
  return nullptr;
}

/// What the machine does where its file is silent, or a typical figure where it does nothing.
double value_when_absent(const MachineSpec& spec, const std::string& path, const Key& key) {
  NcclLibrary defaults;
  for (const NcclKey& known : nccl_keys(defaults)) {
    if (path == "nccl." + known.name && std::isfinite(*known.number)) return *known.number;
  }
  if (key.name == "trunk_latency") {
    const std::string level = path.substr(0, path.rfind('.'));
    return Section(spec, level).value("latency").value_or(0);
  }
  if (key.kind == ValueKind::bandwidth) return 10e9;
  if (key.kind == ValueKind::bytes) return 65536;
  return key.kind == ValueKind::seconds ? 0 : 1;
}

FitParameter make_parameter(const MachineSpec& spec, const std::string& path, std::string least, std::string most) {
  const Key* key = key_for_parameter(spec, path);
  FitParameter parameter{.path = path};
  if (key == nullptr || !is_numeric(key->kind) || key->kind == ValueKind::count) {
    throw InputError(text("{} can't be fitted; expected a time, a bandwidth, a size or a fraction", parameter.key()));
  }
  parameter.kind = key->kind;
  const Setting* setting = spec.resolve(path);
  if (setting != nullptr && least.empty()) {
    least = setting->least;
    most = setting->most;
  }
  parameter.start = setting != nullptr ? parse_value(key->kind, setting->value) : value_when_absent(spec, path, *key);
  if (!least.empty()) {
    parameter.max = parse_value(key->kind, most);
    parameter.min = parse_value(key->kind, least);
    if (parameter.min == 0) parameter.min = key->kind == ValueKind::bytes ? 1 : parameter.max * 1e-3;
    if (!(parameter.min < parameter.max)) {
      throw InputError(text("the range of {} is {} to {}; expected the lower end first", parameter.key(), least, most));
    }
  } else if (key->most == 1) {
    parameter.min = std::min(usual_min_efficiency, parameter.start);
    parameter.max = 1;
  } else {
    if (parameter.start == 0) parameter.start = key->kind == ValueKind::seconds ? usual_small_seconds : 1;
    const double factor = key->kind == ValueKind::bandwidth ? usual_bandwidth_factor : usual_latency_factor;
    parameter.min = parameter.start / factor;
    parameter.max = std::max(parameter.start * factor, key->kind == ValueKind::seconds ? 1e-4 : 0);
  }
  parameter.min = std::clamp(parameter.min, key->least, key->most);
  parameter.max = std::clamp(parameter.max, key->least, key->most);
  parameter.start = std::clamp(parameter.start, parameter.min, parameter.max);
  return parameter;
}

/// For a file that gives no ranges. Link rates stay as the user stated them, and their efficiencies move instead.
std::vector<std::string> usual_parameter_paths(const MachineSpec& spec) {
  std::vector<std::string> paths;
  if (Section(spec, "nccl").exists()) {
    for (const std::string& path : possible_paths(spec)) {
      const ValueKind kind = key_at(path)->kind;
      // What a plugin reports only steers NCCL's choice, and a stack of RDMA has no limit of its own.
      const bool is_cost = !path.ends_with(".reported_latency") && !path.ends_with(".stack_bandwidth") &&
                           !path.ends_with(".p2p_network_channel_bandwidth") && !path.ends_with(".log_line_time");
      if (path.starts_with("nccl.") && kind > ValueKind::count && kind != ValueKind::bytes && is_cost)
        paths.push_back(path);
    }
    return paths;
  }
  for (const std::string& level : spec.level_names()) {
    paths.insert(paths.end(), {text("levels.{}.latency", level), text("levels.{}.efficiency", level)});
  }
  paths.insert(paths.end(), {"software.call_overhead", "software.send_overhead"});
  for (const char* path : {"host.add_bandwidth", "host.memory_bandwidth", "host.copy_bandwidth", "host.memory_latency",
                           "tree_network.latency", "software.receive_overhead", "software.flow_bandwidth",
                           "software.eager_efficiency", "software.rendezvous_latency"}) {
    if (spec.find(path) != nullptr) paths.emplace_back(path);
  }
  return paths;
}

std::string origin_path(const MachineSpec& spec, const std::string& path) {
  const Setting* origin = spec.resolve(path);
  return origin != nullptr ? origin->path : path;
}

}  // namespace

std::string FitParameter::key() const { return path.substr(path.starts_with("constants.") ? path.find('.') + 1 : 0); }

std::vector<FitParameter> choose_parameters(const MachineSpec& spec, const ParameterChoice& choice) {
  std::vector<std::string> offered;
  for (const Setting& setting : spec.settings) {
    if (!setting.least.empty() && key_for_parameter(spec, setting.path) != nullptr) offered.push_back(setting.path);
  }
  if (offered.empty()) offered = usual_parameter_paths(spec);

  std::vector<FitParameter> parameters;
  const auto drop = [&](const std::string& path) {
    std::erase_if(parameters, [&](const FitParameter& one) { return one.path == path; });
  };
  for (const std::string& offer : offered) {
    const std::string path = origin_path(spec, offer);
    drop(path);
    const Setting* setting = spec.find(path);
    parameters.push_back(at_place(setting != nullptr ? setting->place : Place{spec.file},
                                  [&] { return make_parameter(spec, path, "", ""); }));
  }
  for (const std::string& key : choice.hold) {
    if (key == "all") {
      parameters.clear();
    } else {
      drop(origin_path(spec, path_of(spec, key)));
    }
  }
  for (const std::string& words : choice.free) {
    const std::vector<std::string_view> sides = split(words, '=');
    const std::vector<std::string_view> ends =
        sides.size() == 2 ? split(sides[1], ':') : std::vector<std::string_view>(2);
    if (sides.size() > 2 || ends.size() != 2 || ends[0].empty() != ends[1].empty()) {
      throw InputError(text("--free is {}; expected KEY or KEY=LEAST:MOST", in_quotes(words)));
    }
    const std::string path = origin_path(spec, path_of(spec, sides[0]));
    drop(path);
    parameters.push_back(make_parameter(spec, path, std::string(ends[0]), std::string(ends[1])));
  }
  if (parameters.empty())
    throw InputError("every constant is held, and so there is nothing to fit; name one with --free");
  return parameters;
}

MachineSpec with_datasheet_values(MachineSpec spec) {
  for (Setting& setting : spec.settings) {
    if (setting.datasheet.empty()) continue;
    setting.value = setting.datasheet;
    setting.source = "the figure before any measurement";
  }
  return spec;
}

MachineSpec with_parameters(MachineSpec spec, const std::vector<FitParameter>& parameters,
                            std::span<const double> logarithms) {
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const FitParameter& parameter = parameters[index];
    Setting* setting = spec.find(parameter.path);
    if (setting == nullptr)
      setting = &spec.settings.emplace_back(Setting{.path = parameter.path, .place = {spec.file}});
    setting->value =
        value_text(parameter.kind, std::clamp(std::exp(logarithms[index]), parameter.min, parameter.max), 12);
  }
  return spec;
}

}  // namespace ringside
