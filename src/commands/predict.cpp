#include "analysis/ranges.h"
#include "commands/commands.h"
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside::commands {
namespace {

constexpr const char* usual_sizes = "8:128M:8";
constexpr const char* usual_gpu_sizes = "8:8G:8";

PredictedVariant predict_point(ringside::PredictRequest call, const SweepPoint& point) {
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
  std::vector<PredictedVariant> results(points.size());
  PartsProgress progress(context, points.size());
  const auto predict_one = [&](std::size_t i) {
    ringside::PredictRequest call = request.call;
    call.on_progress = progress.of_part(i);
    try {
      results[i] = predict_point(call, points[i]);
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
