#include <algorithm>

#include "analysis/ranges.h"
#include "commands/commands.h"
#include "commands/seeds.h"
#include "core/cancel.h"
#include "core/text.h"
#include "core/units.h"
#include "execute/predict/nccl_notes.h"
#include "execute/predict/schedule_predictor.h"
#include "formats/schedule_file.h"
#include "hardware/fabric.h"
#include "hardware/idle_keys.h"
#include "schedules/catalogue.h"
#include "schedules/synthesis/synthesiser.h"
#include "workload/groups.h"

namespace ringside::commands {
namespace {

constexpr const char* usual_sizes = "8:128M:8";
constexpr const char* usual_gpu_sizes = "8:8G:8";
constexpr int max_seeds = 1000;
constexpr int max_calls = 1000000;

int parse_count(const std::string& word, const char* noun, int most) {
  const std::optional<std::int64_t> count = to_integer(word);
  if (count && *count > 0 && *count <= most) return static_cast<int>(*count);
  throw InputError(text("{} is not a number of {}; expected 1 {}", in_quotes(word), noun,
                        count > most ? "to " + with_commas(most) : "or more"));
}

/// The fewest nodes that hold the ranks. If the request fixes the nodes and not the ranks on each, the ranks are
/// divided among them.
std::shared_ptr<const DescribedMachine> load_for_job(MachineRequest request, int ranks) {
  if (ranks == 0) return load(request);
  request.loaded = nullptr;
  auto loaded = load_for_ranks(request, ranks);
  const Shape& shape = loaded->machine.shape;
  const int each = (ranks + shape.nodes - 1) / shape.nodes;
  if (!overrides_key(request, "nodes") || overrides_key(request, "ranks_per_node") || each >= shape.ranks_per_node)
    return loaded;
  request.overrides.push_back({"ranks_per_node", std::to_string(each)});
  return load(request);
}

/// What collisions under a fat tree's static routing cost at the largest size that links limit. Empty if that is
/// little.
std::string static_routing_note(const DescribedMachine& described, ringside::PredictRequest call,
                                const Prediction& prediction) {
  constexpr double min_slowdown = 1.05;
  if (described.machine.shape.levels.empty() || prediction.runs.empty()) return {};
  const Level& level = described.machine.shape.levels.back();
  if (level.routing != Routing::fixed || level.kind == LevelKind::dragonfly || level.fabric->cuts.empty()) return {};
  const auto limited_size = [](const Row& row) {
    return row.bottleneck.kind == Bottleneck::Kind::links ? row.total_bytes : 0;
  };
  const std::vector<Row>& rows = prediction.runs.front().rows;
  const auto at = std::ranges::max_element(rows, {}, limited_size) - rows.begin();
  const Row& row = rows[at];
  if (limited_size(row) == 0) return {};
  MachineSpec spec = described.spec;
  apply(spec, {text("levels.{}.routing", level.name), "spread"});
  call.sizes = {call.sizes[at]};
  if (equal_ignoring_case(call.algorithm, "all")) call.algorithm = prediction.runs.front().labels.at("algorithm");
  call.explain = false;
  call.on_progress = nullptr;
  try {
    const double slowdown = row.seconds / ringside::predict(build_machine(spec), call).runs.at(0).rows.at(0).seconds;
    if (slowdown < min_slowdown) return {};
    const bool on_trees = !row.protocol.empty() && row.algorithm.ends_with("tree");
    const Machine& machine = described.machine;
    const std::string cause =
        on_trees ? describe_tree_collisions({machine, make_groups(machine, call.grouping), call.channels}) : "";
    return text(
        "Static routing picks an uplink by the destination's place under its leaf, and so loads the uplinks unevenly "
        "here: {} takes {:.2f} times as long as with spread routing.{}{}",
        format_bytes(static_cast<double>(row.total_bytes)), slowdown, cause.empty() ? "" : " ", cause);
  } catch (const InputError&) {
    return {};
  }
}

/// What all the points of a sweep share.
ringside::PredictRequest common_call(const PredictRequest& request) {
  ringside::PredictRequest call = request.call;
  if (request.save_schedule) {
    if (call.algorithm.empty()) call.algorithm = synthesised_name;
    const bool has_it = find_algorithm(call.algorithm) == find_algorithm(synthesised_name) ||
                        equal_ignoring_case(call.algorithm, "all");
    if (!has_it || request.schedule || !request.sweeps.empty())
      throw InputError(
          "--save-schedule saves one synthesised schedule, so it goes with no other algorithm, --schedule or --sweep");
  }
  if (request.schedule) call.schedule = std::make_shared<const ListedSchedule>(read_schedule_file(*request.schedule));
  return call;
}

PredictedVariant predict_point(const PredictRequest& request, ringside::PredictRequest call, const SweepPoint& point,
                               const Context& context) {
  for (const auto& [key, value] : point.labels) {
    if (key == "algorithm") call.algorithm = value;
    if (key == "protocol") call.protocol = value;
    if (key == "channels") call.channels = parse_channels(value);
    if (key == "grid") call.grouping.grid = value;
    if (key == "group") call.grouping.group = value;
    if (key == "placement") call.grouping.placement = value;
    if (key == "ranks") call.grouping.ranks = parse_ranks(value);
  }
  const auto loaded = load_for_job(point.machine, call.grouping.ranks);
  const Machine& machine = loaded->machine;
  if (call.calls > 1 && (machine.nccl || call.schedule))
    throw InputError(call.schedule ? "--calls doesn't go with --schedule"
                                   : "--calls is for MPI; NCCL's calls are always timed back to back");
  if (call.sizes.empty()) call.sizes = parse_sizes(machine.nccl ? usual_gpu_sizes : usual_sizes);
  if (call.collective == Collective::barrier) call.sizes = {0};
  PredictedVariant result = predict_over_seeds(*loaded, call, request.seeds);
  if (call.explain) {
    std::vector<std::string>& notes = result.prediction.notes;
    for (std::string& note : idle_key_notes(loaded->spec, machine.shape)) notes.push_back(std::move(note));
    if (result.draws.seeds.empty()) notes.push_back(static_routing_note(*loaded, call, result.prediction));
    std::erase(notes, "");
  }
  result.machine = machine.name;
  result.job_ranks = call.grouping.ranks > 0 ? call.grouping.ranks : machine.shape.nodes * machine.shape.ranks_per_node;
  if (request.save_schedule) write_schedule_file(*request.save_schedule, synthesised_schedule(machine, call));
  for (const Finding& notice : machine.notices) result.prediction.notes.push_back(notice.message);
  if (point.is_first) warn_about_machine(*loaded, context);
  for (Run& run : result.prediction.runs) {
    run.labels.insert(point.labels.begin(), point.labels.end());
    add_ranges(loaded->spec, machine, run);
  }
  return result;
}

}  // namespace

int parse_calls(const std::string& word) { return parse_count(word, "calls", max_calls); }
int parse_channels(const std::string& word) { return parse_count(word, "channels", most_ranks); }
int parse_ranks(const std::string& word) { return parse_count(word, "ranks", most_ranks); }
int parse_seeds(const std::string& word) { return parse_count(word, "seeds", max_seeds); }

std::vector<PredictedVariant> predict(const PredictRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  const std::vector<SweepPoint> points = sweep_points(
      request.machine, request.sweeps, {"algorithm", "protocol", "channels", "grid", "group", "placement", "ranks"});
  const ringside::PredictRequest common = common_call(request);
  std::vector<PredictedVariant> results(points.size());
  PartsProgress progress(context, points.size());
  // The cores go to the points or to the sizes within each, whichever are more.
  const std::size_t sizes = (common.sizes.empty() ? parse_sizes(usual_sizes) : common.sizes).size();
  const std::vector<std::string> refusals = run_points(points, points.size() >= sizes, [&](std::size_t i) {
    ringside::PredictRequest call = common;
    call.on_progress = progress.of_part(i);
    results[i] = predict_point(request, call, points[i], context);
    call.on_progress(1);
  });
  for (std::size_t i = 0; i < points.size(); ++i) {
    results[i].labels = points[i].labels;
    results[i].refusal = refusals[i];
    progress.of_part(i)(1);
    if (!refusals[i].empty()) context.warn(text("with {}: {}", labels_in_words(points[i].labels), refusals[i]));
  }
  return results;
}

}  // namespace ringside::commands
