#include "analysis/fit/cases.h"

#include <algorithm>
#include <array>
#include <set>

#include "analysis/plan/settings.h"
#include "analysis/statistics.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/machine/logged_settings.h"
#include "hardware/keys.h"
#include "hardware/nccl_lists.h"
#include "hardware/read_shape.h"
#include "schedules/catalogue.h"
#include "schedules/nccl/exchange.h"

namespace ringside {
namespace {

std::string forced_choice(const std::string& word) {
  const std::string plain = lower(word);
  return plain == "auto" || plain == "default" ? "" : word;
}

std::string label_or_nothing(const Run& run, const std::string& name) {
  for (const auto& [label, value] : run.labels) {
    if (equal_ignoring_case(label, name)) return value;
  }
  return "";
}

/// ringside-bench states what the library chose, under the library's own name for it, which may mean nothing here.
std::string algorithm_of_row(const Run& run, const Row& row) {
  if (!run.collective || label_or_nothing(run, "algorithm") != "default") return forced_choice(row.algorithm);
  const Algorithm* known = find_algorithm(row.algorithm);
  return known != nullptr && known->does(*run.collective) ? row.algorithm : "";
}

/// ringside-bench puts no barrier between its calls. They overlap where some ranks can finish long before others.
int overlapping_calls(const Run& run) {
  constexpr std::int64_t usual_calls = 20;
  constexpr std::int64_t most_calls = 1000000;
  if (run.tool != "ringside-bench" || !ranks_finish_apart(run)) return 1;
  const std::int64_t calls = to_integer(value_of(run.facts, Topic::setting, "iters")).value_or(usual_calls);
  return static_cast<int>(std::clamp<std::int64_t>(calls, 1, most_calls));
}

std::string only_choice_in(const std::vector<std::string>& choices) {
  return choices.size() == 1 ? choices.front() : "";
}

/// NCCL_IB_HCA selects verbs devices. A network with a rendezvous protocol is libfabric's, as Slingshot and EFA are.
void limit_nics(MachineSpec& spec, int nics) {
  if (spec.find("nccl.network_eager_limit") == nullptr && nics < read_shape(spec).nics_per_node)
    apply(spec, {"nics", std::to_string(nics)});
}

bool label_is_machine_key(const MachineSpec& spec, const std::string& label) {
  try {
    const std::string path = path_of(spec, label);
    const Key* key = key_at(path);
    if (key != nullptr && key->kind == ValueKind::word && (path.starts_with("nccl.") || path.starts_with("pcie.")))
      return false;
    if (lower(label).starts_with("nccl_")) return false;
    // These say how the run was made or what it is called, not what the machine is like.
    return path.find('.') != std::string::npos && !path.ends_with(".size") && !path.ends_with(".name") &&
           !path.ends_with(".library") && !path.ends_with(".model") && !path.ends_with(".seed") &&
           (path.starts_with("constants.") ||
            (!equal_ignoring_case(label, "latency") && !equal_ignoring_case(label, "bandwidth")));
  } catch (const InputError&) {
    return false;
  }
}

std::vector<Override> overrides_of_run(const Run& run, const MachineSpec& spec,
                                       const std::map<std::string, std::string>& columns) {
  std::map<std::string, std::string> values;
  for (const auto& [label, value] : run.labels) {
    if (!value.empty() && label_is_machine_key(spec, label)) values[label] = value;
  }
  for (const auto& [key, column] : columns) {
    if (const std::string value = label_or_nothing(run, column); !value.empty()) values[key] = value;
  }
  std::vector<Override> overrides;
  overrides.reserve(values.size());
  for (const auto& [key, value] : values) overrides.push_back({key, value});
  return overrides;
}

}  // namespace

std::vector<std::string> allowed_algorithms(std::string_view value) {
  return choices_left(value, Collective::allreduce,
                      {"ring", "tree", "nvls", "nvlstree", "collnetdirect", "collnetchain"});
}

std::vector<std::string> allowed_protocols(std::string_view value, Collective collective) {
  return choices_left(value, collective, {"LL", "LL128", "Simple"});
}

bool ranks_finish_apart(const Run& run) {
  using enum Collective;
  constexpr std::array uneven = {broadcast, reduce, gather, gatherv, scatter, scatterv, scan, exscan};
  return (run.tool == "ringside-bench" || run.tool == "osu" || run.tool == "imb") &&
         std::ranges::count(uneven, run.collective) > 0;
}

double seconds_to_predict(const Run& run, const Row& row) {
  return row.max_seconds > row.seconds && ranks_finish_apart(run) ? row.max_seconds.value_or(0) : row.seconds;
}

std::optional<FitCase> case_of_run(const Run& run, std::string& why_not) {
  if (!run.collective) {
    why_not = "its collective is unknown; give --collective";
    return std::nullopt;
  }
  if (is_bandwidth_test(*run.collective)) {
    why_not = "bandwidth tests are not simulated";
    return std::nullopt;
  }
  if (run.tool == "osu" && (run.labels.contains("library") || run.labels.contains("calls"))) {
    why_not = "of OSU's tests, only those of MPI's ordinary calls are simulated";
    return std::nullopt;
  }
  if (run.labels.contains("emulation")) {
    why_not = "it times an emulation of the collective";
    return std::nullopt;
  }
  FitCase one{.ranks = run.ranks.value_or(0), .nodes = run.nodes.value_or(0)};
  one.request.collective = *run.collective;
  one.request.explain = false;
  one.request.calls = overlapping_calls(run);
  one.launch = launch_settings_in(run.facts);
  // NCCL has a choice of algorithms only for allreduce; for the others it mostly ignores the variable.
  const auto variable = [&](std::string_view name) { return value_of(run.facts, Topic::environment, name); };
  if (run.collective == Collective::allreduce)
    one.request.algorithm = only_choice_in(allowed_algorithms(variable("NCCL_ALGO")));
  if (!is_nccl_exchange(*run.collective))
    one.request.protocol = only_choice_in(allowed_protocols(variable("NCCL_PROTO"), *run.collective));
  if (run.group != "world") {
    one.request.grouping = {.grid = label_or_nothing(run, "grid"), .group = run.group};
    std::int64_t ranks = 1;
    for (const std::string_view size : split(one.request.grouping.grid, 'x')) {
      ranks = std::min<std::int64_t>(most_ranks + 1,
                                     ranks * std::clamp<std::int64_t>(to_integer(size).value_or(0), 0, most_ranks));
    }
    if (ranks == 0) {
      why_not = text("the grid of its group {} is unknown", in_quotes(run.group));
      return std::nullopt;
    }
    one.ranks = static_cast<int>(ranks);
  }
  if (std::string obstacle = allow_for_plan(run, one); !obstacle.empty()) {
    why_not = std::move(obstacle);
    return std::nullopt;
  }
  return one;
}

std::string column_value(const Run& run, const Row& row, const std::string& column) {
  const std::pair<std::string_view, std::string> own[] = {{"collective", collective_name(run)},
                                                          {"ranks", run.ranks ? std::to_string(*run.ranks) : ""},
                                                          {"nodes", run.nodes ? std::to_string(*run.nodes) : ""},
                                                          {"group", run.group},
                                                          {"algorithm", row.algorithm},
                                                          {"protocol", row.protocol},
                                                          {"channels", std::to_string(row.channels)}};
  for (const auto& [name, value] : own) {
    if (equal_ignoring_case(name, column) && !value.empty()) return value;
  }
  return label_or_nothing(run, column);
}

FitCases fit_cases_of(const std::vector<Run>& runs, const MachineSpec& spec,
                      const std::map<std::string, std::string>& columns, std::vector<Finding>& warnings) {
  FitCases cases;
  std::map<std::string, std::size_t> numbers;
  std::vector<std::map<std::uint64_t, std::pair<Place, std::vector<double>>>> samples;
  std::vector<Place> failed;
  for (const Run& run : runs) {
    std::string why_not;
    std::optional<FitCase> one = case_of_run(run, why_not);
    if (!one) {
      warnings.push_back(
          {Code::run_left_out, Severity::warning, "A run is left out: " + why_not + ".", "", {run.place}});
      continue;
    }
    if (run.status == RunStatus::failed && !run.rows.empty()) failed.push_back(run.place);
    one->overrides = overrides_of_run(run, spec, columns);
    const PredictRequest forced = one->request;
    for (const Row& row : run.rows) {
      // Benchmarks skip the work, or most of it, for a size of zero.
      if (!(row.seconds > 0) || (row.total_bytes == 0 && run.collective != Collective::barrier)) continue;
      one->request.algorithm = row.algorithm.empty() ? forced.algorithm : algorithm_of_row(run, row);
      // The protocol and the channels of sends and receives follow from their size.
      if (!is_nccl_exchange(one->request.collective)) {
        one->request.protocol = row.protocol.empty() ? forced.protocol : forced_choice(row.protocol);
        one->request.channels = row.channels;
      }
      const auto [entry, is_new] = numbers.emplace(lower(identity_of(*one)), cases.size());
      if (is_new) {
        cases.push_back(*one);
        samples.emplace_back();
      }
      auto& [place, times] = samples[entry->second][row.total_bytes];
      if (times.empty()) place = {run.place.file, row.line};
      times.push_back(seconds_to_predict(run, row));
    }
  }
  for (std::size_t index = 0; index < cases.size(); ++index) {
    for (const auto& [bytes, found] : samples[index])
      cases[index].points.push_back({bytes, median(found.second), found.first});
    const std::vector<double>& largest = samples[index].rbegin()->second.second;
    constexpr double widest_repeats = 1.3;
    if (const double ratio = quantile(largest, 0.8) / quantile(largest, 0.2); ratio > widest_repeats) {
      warnings.push_back({Code::mixed_runs,
                          Severity::warning,
                          text("The repeats of {} differ by {:.0f}% at the largest size; their median is fitted.",
                               describe(cases[index]), 100 * (ratio - 1)),
                          "See 'ringside check', and fit the healthy runs alone.",
                          {cases[index].points.back().place}});
    }
  }
  if (!failed.empty()) {
    warnings.push_back({Code::failed_run_used, Severity::warning,
                        text("{} failed validation or ended in an error; the timings are used all the same.",
                             counted(static_cast<std::int64_t>(failed.size()), "run")),
                        "See 'ringside check', and leave a log out if its timings can't be trusted.", failed});
  }
  return cases;
}

std::size_t point_count(const FitCases& cases) {
  std::size_t count = 0;
  for (const FitCase& one : cases) count += one.points.size();
  return count;
}

std::string describe(const FitCase& one) {
  const PredictRequest& request = one.request;
  std::string words(name_of(request.collective));
  if (one.ranks > 0) words += " on " + counted(one.ranks, "rank");
  if (one.nodes > 0) words += ", " + counted(one.nodes, "node");
  if (request.grouping.group != "world") words += text(", {} of {}", request.grouping.group, request.grouping.grid);
  for (const std::string& choice : {request.algorithm, request.protocol}) {
    if (!choice.empty()) words += ", " + choice;
  }
  if (request.channels > 0) words += ", " + counted(request.channels, "channel");
  if (one.most_nics) words += ", " + counted(*one.most_nics, "NIC");
  if (one.without_mnnvl) words += ", without MNNVL";
  for (const Override& change : one.overrides) words += text(", {}={}", change.key, change.value);
  return words;
}

std::string identity_of(const FitCase& one) {
  std::string words = describe(one);
  for (const Override& change : one.launch) words += text(", {}={}", change.key, change.value);
  return one.request.calls > 1 ? text("{}, {} calls", words, one.request.calls) : words;
}

Machine machine_for(const MachineSpec& spec, const FitCase& one) {
  MachineSpec changed = spec;
  if (one.most_nics) limit_nics(changed, *one.most_nics);
  for (const Override& change : one.launch) {
    const Setting* own = spec.find(change.key);
    if (Section(spec, "nccl").exists() && (own == nullptr || !own->overridden)) apply(changed, change);
  }
  for (const Override& change : one.overrides) apply(changed, change);
  int nodes = one.nodes;
  if (one.ranks > 0) {
    if (nodes == 0) nodes = (one.ranks - 1) / read_shape(changed).ranks_per_node + 1;
    nodes = std::min(nodes, one.ranks);
    if (one.ranks % nodes != 0) {
      throw InputError(text("{} don't divide evenly among {}", counted(one.ranks, "rank"), counted(nodes, "node")));
    }
    apply(changed, {"ranks_per_node", std::to_string(one.ranks / nodes)});
  }
  if (nodes > 0) apply(changed, {"nodes", std::to_string(nodes)});
  Machine machine = build_machine(changed);
  const Shape& shape = machine.shape;
  if (one.without_mnnvl && shape.nodes > 1 && shape.levels.front().hosts_per_unit() > shape.hosts_per_node)
    throw InputError(
        text("{} joins its nodes by NVLink, which the plan's NCCL_MNNVL_ENABLE=0 switches off", machine.name));
  return machine;
}

std::vector<Row> simulate_case(const MachineSpec& spec, const FitCase& one,
                               const std::vector<std::string>& algorithms) {
  const Machine machine = machine_for(spec, one);
  // NCCL's tuner chooses by formula, which costs nothing.
  const bool chosen = !algorithms.empty() && !machine.nccl && one.request.algorithm.empty();
  std::map<std::string, std::vector<std::size_t>> by_algorithm;
  for (std::size_t point = 0; point < one.points.size(); ++point) {
    by_algorithm[chosen ? algorithms[point] : one.request.algorithm].push_back(point);
  }
  std::vector<Row> rows(one.points.size());
  for (const auto& [algorithm, points] : by_algorithm) {
    PredictRequest request = one.request;
    request.algorithm = algorithm;
    for (const std::size_t point : points) request.sizes.push_back(one.points[point].bytes);
    std::vector<Row> predicted = predict(machine, request).runs.at(0).rows;
    for (std::size_t index = 0; index < points.size(); ++index) rows[points[index]] = std::move(predicted.at(index));
  }
  return rows;
}

}  // namespace ringside
