#include "commands/machine.h"

#include <algorithm>
#include <exception>

#include "core/parallel.h"
#include "core/text.h"
#include "formats/machine/load.h"
#include "formats/machine/machine_file.h"
#include "hardware/read_shape.h"
#include "report/predict.h"

namespace ringside::commands {

std::string machine_key(std::string key) {
  if (key.find_first_of("./") == std::string::npos) std::replace(key.begin(), key.end(), '-', '_');
  return key;
}

bool overrides_key(const MachineRequest& request, std::string_view key) {
  return std::any_of(request.overrides.begin(), request.overrides.end(),
                     [&](const Override& one) { return equal_ignoring_case(one.key, key); });
}

void change_machine(MachineRequest& request, const std::string& key, const std::string& value) {
  request.loaded = nullptr;
  if (key == "machine") {
    request.file = value;
  } else {
    request.overrides.push_back({machine_key(key), value});
  }
}

DescribedMachine describe(const MachineRequest& request) {
  if (is_simgrid_platform(request.file)) return {{}, load_machine(request.file, request.overrides)};
  MachineSpec spec = load_machine_spec(request.file, request.overrides);
  Machine machine = build_machine(spec);
  return {std::move(spec), std::move(machine)};
}

std::string machine_yaml(const DescribedMachine& described) {
  if (!described.spec.settings.empty()) return machine_file_text(described.spec);
  throw InputError({described.machine.name}, "a SimGrid platform can't be saved as YAML");
}

std::shared_ptr<const DescribedMachine> load(const MachineRequest& request) {
  return request.loaded ? request.loaded : std::make_shared<const DescribedMachine>(describe(request));
}

std::shared_ptr<const DescribedMachine> load_for_ranks(const MachineRequest& request, int ranks) {
  if (request.loaded || overrides_key(request, "nodes") || is_simgrid_platform(request.file)) return load(request);
  MachineSpec spec = load_machine_spec(request.file, request.overrides);
  const Shape shape = read_shape(spec);
  const int nodes = std::max(1, (ranks + shape.ranks_per_node - 1) / shape.ranks_per_node);
  // The shape of a grid is part of what the file says, and so stays while the ranks fit.
  const LevelKind outer = shape.levels.empty() ? LevelKind::links : shape.levels.back().kind;
  const bool keeps_shape = outer == LevelKind::mesh || outer == LevelKind::torus || outer == LevelKind::ring;
  const bool can_grow = outer != LevelKind::links && shape.levels.back().name != "node";
  if (can_grow && (!shape.places || nodes <= shape.nodes) && (nodes > shape.nodes || !keeps_shape))
    apply(spec, {"nodes", std::to_string(nodes)});
  return std::make_shared<const DescribedMachine>(DescribedMachine{spec, build_machine(spec)});
}

std::optional<MachineSpec> load_spec(const MachineRequest& request) {
  if (request.file.name.empty()) return std::nullopt;
  if (request.loaded && !request.loaded->spec.settings.empty()) return request.loaded->spec;
  MachineSpec spec = load_machine_spec(request.file, request.overrides);
  // A bad value is the user's to correct, not a finding about each run.
  build_machine(spec);
  return spec;
}

void warn_about_machine(const DescribedMachine& described, const Context& context) {
  for (const std::string& option : described.machine.idle_options) context.warn(option);
  if (!described.spec.notes.empty()) context.warn(join(described.spec.notes, " "));
  for (const MachineDoubt& doubt : described.spec.doubts) context.warn(doubt.message + " " + doubt.next_step);
}

std::vector<SweepPoint> sweep_points(const MachineRequest& machine, const std::vector<Sweep>& sweeps,
                                     const std::vector<std::string>& own_keys) {
  constexpr std::size_t max_points = 10000;
  std::vector<SweepPoint> points = {{machine}};
  for (const auto& [key, values] : sweeps) {
    if (values.empty() || std::count(values.begin(), values.end(), "") > 0)
      throw InputError(text("--sweep {} has an empty value; expected KEY=A,B,C", in_quotes(key)));
    if (points[0].labels.contains(key)) throw InputError(text("{} is swept twice", in_quotes(key)));
    if (points.size() * values.size() > max_points)
      throw InputError(text("the sweeps have more than the limit of {} combinations", with_commas(max_points)));
    std::vector<SweepPoint> crossed;
    for (const SweepPoint& point : points) {
      for (const std::string& value : values) {
        SweepPoint& next = crossed.emplace_back(point);
        next.labels[key] = value;
        if (std::count(own_keys.begin(), own_keys.end(), key) == 0) change_machine(next.machine, key, value);
      }
    }
    points = std::move(crossed);
  }
  if (points[0].machine.file.name.empty())
    throw InputError("--machine is required; 'ringside machines' lists the built-in ones");
  points[0].is_first = true;
  return points;
}

std::vector<std::string> run_points(const std::vector<SweepPoint>& points, bool in_parallel,
                                    const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> errors(points.size());
  const auto attempt = [&](std::size_t at) {
    try {
      work(at);
    } catch (const InputError&) {
      errors[at] = std::current_exception();
    }
  };
  if (in_parallel) parallel_for(points.size(), attempt);
  for (std::size_t at = 0; !in_parallel && at < points.size(); ++at) attempt(at);
  const bool none_ran = std::find(errors.begin(), errors.end(), nullptr) == errors.end();
  std::vector<std::string> refusals(points.size());
  for (std::size_t at = 0; at < points.size(); ++at) {
    try {
      if (errors[at]) std::rethrow_exception(errors[at]);
    } catch (const InputError& error) {
      if (none_ran && (points.size() == 1 || error.has_place())) throw;
      if (none_ran) throw InputError(text("with {}: {}", labels_in_words(points[at].labels), error.what()));
      refusals[at] = error.what();
    }
  }
  return refusals;
}

std::vector<DescribedMachine> builtin_machines() {
  std::vector<DescribedMachine> described;
  for (const std::string& name : builtin_machine_names()) described.push_back(describe({name}));
  return described;
}

}  // namespace ringside::commands
