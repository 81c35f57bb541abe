#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "core/units.h"
#include "report/predict.h"
#include "report/step/step_report.h"

namespace ringside {
namespace {

std::string gibibytes(double bytes) { return text("{:.1f} GiB", bytes / 0x1p30); }

std::string job_in_words(const StepPrediction& point) {
  return text("{} on {} of {}", point.training.model.name, counted(point.training.gpus, "GPU"), point.machine);
}

std::string step_verdict(const StepPrediction& point) {
  const LayoutResult& best = point.best();
  const GpuRates& gpu = point.training.gpu;
  if (!best.fits) {
    return text("{} {}: {} needs {} of each GPU's {}.", job_in_words(point),
                point.fits_only_larger_gpu() ? "doesn't fit the smaller " + gpu.name : "doesn't fit",
                point.search.possible > 1 ? "the smallest layout" : "this layout", gibibytes(best.memory.bytes()),
                gibibytes(gpu.memory_bytes));
  }
  const auto [low, high] = point.range_of(best);
  return text("{}: {} a step ({:.3g} to {:.3g} s) with {}.", job_in_words(point), format_seconds(best.seconds), low,
              high, degrees_in_words(best.layout));
}

std::string fit_in_words(const StepPrediction& point) {
  const std::optional<GpuRates::Version>& larger = point.training.gpu.larger;
  if (larger && point.fits_only_larger_gpu()) return "needs the " + larger->name;
  return point.best().fits ? "fits" : "doesn't fit";
}

Paragraph step_summary(const StepPrediction& point) {
  const LayoutResult& best = point.best();
  const Training& training = point.training;
  const double tokens = point.tokens_per_second(best);
  return {
      text("Layout: {}; {}; {} in a step.\n{}{} tokens/s, or {} per GPU; MFU {:.1f}% of the 16-bit peak.\n"
           "Memory: {} of {} on the {}, so it {}.\nBottleneck: {}.",
           degrees_in_words(best.layout), variant_in_words(best.layout),
           text("{} microbatch{}", microbatches(training, best.layout),
                microbatches(training, best.layout) == 1 ? "" : "es"),
           best.fits ? "" : text("With enough memory: {} a step; ", format_seconds(best.seconds)),
           with_commas(std::llround(tokens)), with_commas(std::llround(tokens / training.gpus)), 100 * point.mfu(best),
           gibibytes(best.memory.bytes()), gibibytes(training.gpu.memory_bytes), training.gpu.name, fit_in_words(point),
           bottleneck_of(best).second)};
}

void add_step_parts(Document& document, const LayoutResult& result) {
  Table time{{{"part"}, {"time", true}, {"share", true}}};
  for (const auto& [part, seconds] : result.parts.named()) {
    if (seconds > 0)
      time.rows.push_back(
          {part_in_words(part), format_seconds(seconds), text("{:.1f}%", 100 * seconds / result.seconds)});
  }
  const StepMemory& memory = result.memory;
  const Table held{
      {{"weights", true}, {"gradients", true}, {"optimiser", true}, {"activations", true}, {"overhead", true}},
      {{gibibytes(memory.weight_bytes), gibibytes(memory.gradient_bytes), gibibytes(memory.optimiser_bytes),
        gibibytes(memory.activation_bytes), gibibytes(memory.overhead_bytes)}}};
  document.blocks.insert(document.blocks.end(),
                         {Heading{"Where the time goes"}, time,
                          Heading{result.layout.pp > 1 ? text("Memory of a GPU in stage {}, the fullest", memory.stage)
                                                       : "Memory of a GPU"},
                          held});
}

/// Layouts side by side.
class LayoutList {
 public:
  explicit LayoutList(std::vector<Column> first_columns) : table_{std::move(first_columns)} {
    for (const char* title : {"dp", "tp", "pp", "cp", "ep", "vp", "micro", "zero"})
      table_.columns.push_back({title, true});
    table_.columns.insert(
        table_.columns.end(),
        {{"recompute"}, {"step", true}, {"change", true}, {"MFU", true}, {"memory", true}, {"bottleneck"}});
  }

  void add(std::vector<std::string> cells, const std::string& label, const StepPrediction& point,
           const LayoutResult& result) {
    const Layout& layout = result.layout;
    if (table_.rows.empty()) first_seconds_ = result.seconds;
    for (const int number : {layout.dp, layout.tp, layout.pp, layout.cp, layout.ep, layout.vp, layout.micro_batch})
      cells.push_back(std::to_string(number));
    const bool hybrid = layout.zero > 0 && layout.shard_group < layout.dp * layout.cp;
    cells.insert(cells.end(), {hybrid ? text("{}/{}", layout.zero, layout.shard_group) : std::to_string(layout.zero),
                               std::string(recompute_names[static_cast<std::size_t>(layout.recompute)]),
                               format_seconds(result.seconds),
                               table_.rows.empty() ? "" : text("{:+.1f}%", 100 * (result.seconds / first_seconds_ - 1)),
                               text("{:.1f}%", 100 * point.mfu(result)), gibibytes(result.memory.bytes()),
                               result.fits ? bottleneck_of(result).first : "doesn't fit"});
    table_.rows.push_back(std::move(cells));
    chart_.labels.push_back(label);
    const auto parts = result.parts.named();
    chart_.series.resize(parts.size());
    for (std::size_t at = 0; at < parts.size(); ++at) {
      chart_.series[at].name = part_in_words(parts[at].first);
      chart_.series[at].values.push_back(parts[at].second);
    }
  }

  const Table& table() const { return table_; }
  BarChart chart() const {
    BarChart chart = chart_;
    std::erase_if(chart.series, [](const BarChart::Series& one) {
      return *std::max_element(one.values.begin(), one.values.end()) <= 0;
    });
    return chart;
  }

 private:
  Table table_;
  BarChart chart_{.title = "Time of a step", .value = {"time", Axis::Unit::seconds}};
  double first_seconds_ = 0;
};

Document step_sweep_document(const StepPredictions& result) {
  const std::vector<StepPrediction>& points = result.points;
  Document document{.title = "Training step sweep",
                    .verdict = text("A step of {} at {}, each with its best layout.",
                                    points.front().training.model.name, counted(std::ssize(points), "point"))};
  std::vector<Column> columns;
  for (const auto& label : points.front().labels) columns.push_back({label.first});
  LayoutList list(columns);
  std::vector<std::string> notes;
  notes.reserve(result.refused.size());
  for (const auto& [labels, reason] : result.refused)
    notes.push_back(text("Refused with {}: {}.", labels_in_words(labels), reason));
  if (!notes.empty()) document.verdict += text(" {} of {} could not run.", notes.size(), notes.size() + points.size());
  for (const StepPrediction& point : points) {
    std::vector<std::string> cells;
    cells.reserve(point.labels.size());
    for (const auto& label : point.labels) cells.push_back(label.second);
    list.add(cells, labels_in_words(point.labels), point, point.best());
    for (const std::string& note : step_notes(point)) {
      if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
    }
  }
  document.blocks = {list.table(), list.chart()};
  if (!notes.empty()) document.blocks.emplace_back(Paragraph{join(notes, "\n")});
  return document;
}

}  // namespace

std::vector<std::string> step_notes(const StepPrediction& point) {
  std::vector<std::string> notes = point.best().notes;
  const Training& training = point.training;
  const GpuRates& gpu = training.gpu;
  const double bytes = point.best().memory.bytes();
  constexpr double memory_error = 0.1;
  if (point.best().fits && bytes * (1 + memory_error) > gpu.memory_bytes)
    notes.emplace_back("Less than a tenth of the memory is left, which is within the error of its prediction.");
  if (gpu.larger) {
    notes.push_back(text(
        "Nothing says which {} this is, so it is taken to be the smaller one, with {}. For the larger, give --gpu {}.",
        gpu.name, gibibytes(gpu.memory_bytes), gpu.larger->name));
  }
  if (gpu.generation == KernelGeneration::cdna)
    notes.emplace_back(
        "The efficiency of AMD's kernels is recalled, and was fitted to no measurement; --measured corrects it.");
  if (point.calibration) {
    notes.push_back(
        text("Calibrated to a step of {} with {}; {}, for which {} was predicted. Computing takes {:.3f} times as long "
             "as in the model.",
             format_seconds(point.calibration->measured_seconds), degrees_in_words(point.calibration->layout),
             variant_in_words(point.calibration->layout), format_seconds(point.calibration->predicted_seconds),
             training.constants.compute_scale));
  }
  return notes;
}

Document step_document(const StepPredictions& predictions) {
  const StepPrediction& point = predictions.points.front();
  if (!point.labels.empty()) return step_sweep_document(predictions);
  Document document{.title = "Training step of " + job_in_words(point),
                    .verdict = step_verdict(point),
                    .blocks = {step_summary(point)}};
  if (const std::vector<std::string> notes = step_notes(point); !notes.empty())
    document.blocks.emplace_back(Paragraph{join(notes, "\n")});
  add_step_parts(document, point.best());
  LayoutList list({});
  for (const LayoutResult& result : point.search.layouts)
    list.add({}, degrees_in_words(result.layout) + "; " + variant_in_words(result.layout), point, result);
  if (point.search.layouts.size() > 1) {
    const auto count = [](std::size_t number) { return with_commas(static_cast<std::int64_t>(number)); };
    document.blocks.insert(
        document.blocks.end(),
        {Heading{"Best layouts"}, list.table(),
         Paragraph{text("{}\nOf {} possible layouts, {} fit, and the most promising {} were simulated.",
                        why_best(point.search), count(point.search.possible), count(point.search.fitting),
                        count(point.search.simulated))}});
  }
  document.blocks.emplace_back(list.chart());
  return document;
}

}  // namespace ringside
