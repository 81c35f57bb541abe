#include "commands/step.h"

#include <bit>

#include "core/cancel.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/model/config.h"
#include "report/predict.h"
#include "report/timeline.h"

namespace ringside::commands {
namespace {

/// A machine that holds the job, and the traffic that has been timed on it.
struct StepMachine {
  StepMachine(std::shared_ptr<const DescribedMachine> described, int job_gpus)
      : loaded(std::move(described)), gpus(job_gpus), network(loaded->machine) {}

  std::shared_ptr<const DescribedMachine> loaded;
  int gpus;
  StepNetwork network;
};

std::optional<int> gpus_asked_for(const StepSettings& settings, const MachineRequest& machine) {
  const LayoutChoices& layout = settings.layout;
  if (settings.gpus || machine.loaded || overrides_key(machine, "nodes") || !layout.dp) return settings.gpus;
  const double product = 1.0 * *layout.dp * layout.tp.value_or(1) * layout.pp.value_or(1) * layout.cp.value_or(1);
  if (product > most_ranks)
    throw InputError(text("the degrees make more than the limit of {} GPUs", with_commas(most_ranks)));
  return static_cast<int>(product);
}

std::unique_ptr<StepMachine> machine_for_step(MachineRequest request, std::optional<int> gpus) {
  auto loaded = gpus ? load_for_ranks(request, *gpus) : load(request);
  const Shape shape = loaded->machine.shape;
  if (!loaded->machine.nccl)
    throw InputError(
        text("{} has no GPUs; step needs a machine with an 'nccl' section", in_quotes(loaded->machine.name)));
  if (shape.ranks_per_node > shape.hosts_per_node)
    throw InputError(text("step needs a GPU for each rank, and a node has {}", counted(shape.hosts_per_node, "GPU")));
  const int held = shape.nodes * shape.ranks_per_node;
  if (gpus > held)
    throw InputError(
        text("the job needs {}, and the machine has {}", counted(gpus.value_or(0), "GPU"), with_commas(held)));

  // Where groups can't tile an NVLink domain, as in a rack of 72, jobs use a power of two of its GPUs. If only one of
  // --gpus and --nodes is given, the machine gets enough racks for that.
  const int job = gpus.value_or(held);
  const int domain = ranks_in_nvlink_domain(shape);
  const auto usable = static_cast<int>(std::bit_floor(static_cast<unsigned>(domain)));
  if (!request.loaded && gpus.has_value() != overrides_key(request, "nodes") && domain > shape.ranks_per_node &&
      job > domain && job % domain != 0) {
    request.overrides.push_back(
        {"nodes", std::to_string((job + usable - 1) / usable * (domain / shape.ranks_per_node))});
    loaded = load(request);
  }
  return std::make_unique<StepMachine>(std::move(loaded), job);
}

Training training_on(const StepMachine& site, const Transformer& model, const StepSettings& settings) {
  if (!settings.sequence || !settings.global_batch) throw InputError("--sequence and --global-batch are required");
  const Machine& machine = site.loaded->machine;
  const GpuRates gpu = gpu_rates(machine.shape.host_model, settings.gpu);
  if (gpu.flops_per_second == 0 || gpu.memory_bytes_per_second == 0 || gpu.memory_bytes == 0) {
    throw InputError(
        text("the rates of the GPU of {} are unknown{}; give a --gpu such as H100 or RTX-4090, or else --gpu-flops, "
             "--gpu-bandwidth and --gpu-memory",
             in_quotes(machine.name), gpu.name.empty() ? "" : " (" + in_quotes(gpu.name) + ")"));
  }
  const Precision precision = settings.software.precision;
  if ((precision == Precision::fp8 && gpu.fp8_speedup == 0) || (precision == Precision::fp4 && gpu.fp4_speedup == 0))
    throw InputError(text("the {} has no {}", gpu.name, precision_names[static_cast<std::size_t>(precision)]));
  return {model, *settings.sequence, *settings.global_batch, site.gpus, gpu, settings.software, settings.constants};
}

StepPrediction::Calibration calibrate(const StepRequest& request, const Transformer& model, double measured_seconds,
                                      double& scale) {
  MachineRequest machine = request.machine;
  std::vector<Override> given = request.settings;
  for (const auto& [key, value] : request.measured_at) {
    if (find_step_key(key) != nullptr) {
      given.push_back({key, value});
    } else {
      change_machine(machine, key, value);
    }
  }
  if (machine.file.name.empty())
    throw InputError("name the measured step's machine, with --machine or --measured-at machine=M");
  const StepSettings settings = step_settings(given);
  const std::unique_ptr<StepMachine> site = machine_for_step(machine, gpus_asked_for(settings, machine));
  const Training training = training_on(*site, model, settings);
  const LayoutResult best = search_layouts(training, settings.layout, site->network).layouts.front();
  scale = calibrated_compute_scale(training, best.layout, site->network, measured_seconds);
  return {measured_seconds, best.seconds, best.layout};
}

/// Goes through the points in turn, so that those on one machine share what has been timed there.
class StepPoints {
 public:
  StepPoints(const StepRequest& request, const Context& context)
      : request_(request), context_(context), model_(load_model(request.model, context.warn)) {
    if (request.measured_seconds) calibration_ = calibrate(request, model_, *request.measured_seconds, scale_);
  }

  StepPrediction predict(const SweepPoint& point, const OnProgress& on_progress) {
    std::vector<Override> given = request_.settings;
    std::map<std::string, std::string> of_machine;
    for (const auto& [key, value] : point.labels) {
      if (find_step_key(key) != nullptr) {
        given.push_back({key, value});
      } else {
        of_machine[key] = value;
      }
    }
    StepSettings settings = step_settings(given);
    if (calibration_) settings.constants.compute_scale = scale_;
    const std::pair site_key(of_machine, gpus_asked_for(settings, point.machine));
    if (!site_ || site_key != site_key_) site_ = machine_for_step(point.machine, site_key.second);
    site_key_ = site_key;
    if (point.is_first) warn_about_machine(*site_->loaded, context_);
    const Training training = training_on(*site_, model_, settings);
    return {site_->loaded->machine.name, point.labels, training,
            search_layouts(training, settings.layout, site_->network, on_progress), calibration_};
  }

  /// Of the point that was predicted last.
  Gantt draw(const StepPrediction& last) { return step_gantt(last.training, last.best().layout, site_->network); }

 private:
  const StepRequest& request_;
  const Context& context_;
  Transformer model_;
  std::optional<StepPrediction::Calibration> calibration_;
  double scale_ = 1;
  std::unique_ptr<StepMachine> site_;
  std::pair<std::map<std::string, std::string>, std::optional<int>> site_key_;
};

}  // namespace

StepPredictions step(const StepRequest& request, const Context& context) {
  const CancelScope scope(context.stop);
  std::vector<std::string> own_keys;
  for (const Sweep& sweep : request.sweeps) {
    if (find_step_key(sweep.key) != nullptr) own_keys.push_back(sweep.key);
  }
  const std::vector<SweepPoint> points = sweep_points(request.machine, request.sweeps, own_keys);
  if (request.timeline && points.size() > 1)
    throw InputError("--timeline shows one step, so it doesn't go with --sweep");
  if (!request.measured_seconds && !request.measured_at.empty()) throw InputError("--measured-at needs --measured");
  StepPoints predictor(request, context);
  StepPredictions results;
  PartsProgress progress(context, points.size());
  const std::vector<std::string> reasons = run_points(points, false, [&](std::size_t i) {
    results.points.push_back(predictor.predict(points[i], progress.of_part(i)));
  });
  for (std::size_t i = 0; i < points.size(); ++i) {
    progress.of_part(i)(1);
    if (reasons[i].empty()) continue;
    results.refused.push_back({points[i].labels, reasons[i]});
    context.warn(text("with {}: {}", labels_in_words(points[i].labels), reasons[i]));
  }
  if (request.timeline) TimelineFile(*request.timeline).finish(predictor.draw(results.points.front()));
  return results;
}

}  // namespace ringside::commands
