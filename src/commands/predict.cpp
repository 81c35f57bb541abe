#include "analysis/ranges.h"
#include "commands/commands.h"
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/text.h"
#include "core/units.h"
#include "execute/predict/schedule_predictor.h"
#include "formats/schedule_file.h"
#include "schedules/catalogue.h"
#include "schedules/synthesis/synthesiser.h"

namespace ringside::commands {
namespace {

constexpr const char* usual_sizes = "8:128M:8";
constexpr const char* usual_gpu_sizes = "8:8G:8";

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
  }
  const auto loaded = load(point.machine);
  const Machine& machine = loaded->machine;
  if (call.sizes.empty()) call.sizes = parse_sizes(machine.nccl ? usual_gpu_sizes : usual_sizes);
  if (call.collective == Collective::barrier) call.sizes = {0};
  PredictedVariant result{machine.name, point.labels, ringside::predict(machine, call)};
  if (request.save_schedule) write_schedule_file(*request.save_schedule, synthesised_schedule(machine, call));
  for (const Finding& notice : machine.notices) result.prediction.notes.push_back(notice.message);
  if (point.is_first) warn_of_idle_options(machine, context);
  for (Run& run : result.prediction.runs) {
    run.labels.insert(point.labels.begin(), point.labels.end());
    add_ranges(loaded->spec, machine, run);
  }
  return result;
}

}  // namespace

int parse_channels(const std::string& word) {
  const std::optional<std::int64_t> count = to_integer(word);
  if (count && *count > 0 && *count <= most_ranks) return static_cast<int>(*count);
  throw InputError(text("{} is not a number of channels; expected 1 or more", in_quotes(word)));
}

std::vector<PredictedVariant> predict(const PredictRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  const std::vector<SweepPoint> points = sweep_points(
      request.machine, request.sweeps, {"algorithm", "protocol", "channels", "grid", "group", "placement"});
  const ringside::PredictRequest common = common_call(request);
  std::vector<PredictedVariant> results(points.size());
  PartsProgress progress(context, points.size());
  const auto predict_one = [&](std::size_t i) {
    ringside::PredictRequest call = common;
    call.on_progress = progress.of_part(i);
    try {
      results[i] = predict_point(request, call, points[i], context);
    } catch (const InputError& error) {
      if (points.size() == 1 || error.has_place()) throw;
      throw InputError(text("with {}: {}", labels_in_words(points[i].labels), error.what()));
    }
    call.on_progress(1);
  };
  // The cores go to the points or to the sizes within each, whichever are more.
  if (points.size() >= (request.call.sizes.empty() ? parse_sizes(usual_sizes) : request.call.sizes).size()) {
    parallel_for(points.size(), predict_one);
  } else {
    for (std::size_t i = 0; i < points.size(); ++i) predict_one(i);
  }
  return results;
}

}  // namespace ringside::commands
