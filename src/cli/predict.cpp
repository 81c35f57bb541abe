#include "report/predict.h"

#include <memory>

#include "cli/machine_options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/parallel.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr const char* usual_sizes = "8:128M:8";
constexpr const char* usual_gpu_sizes = "8:8G:8";

struct PredictOptions {
  std::string collective;
  std::optional<std::string> sizes;
  std::optional<int> channels;
  PredictRequest request;
  MachineOptions machine;
  Output output;
};

std::vector<std::uint64_t> sizes_to_predict(const PredictOptions& options, Collective collective,
                                            const Machine& machine) {
  const std::vector<std::uint64_t> sizes =
      parse_sizes(options.sizes.value_or(machine.nccl ? usual_gpu_sizes : usual_sizes));
  return collective == Collective::barrier ? std::vector<std::uint64_t>{0} : sizes;
}

int channel_count(const std::string& typed) {
  const std::optional<std::int64_t> count = to_integer(typed);
  if (count && *count > 0 && *count <= most_ranks) return static_cast<int>(*count);
  throw InputError(text("{} is not a number of channels; expected 1 or more", in_quotes(typed)));
}

PredictedVariant predict_variant(const PredictOptions& options, const MachineVariant& variant,
                                 const std::function<void(double)>& on_progress) {
  PredictRequest request = options.request;
  request.on_progress = on_progress;
  request.collective = parse_collective(options.collective);
  if (options.channels) request.channels = channel_count(std::to_string(*options.channels));
  for (const auto& [key, value] : variant.labels) {
    if (key == "algorithm") request.algorithm = value;
    if (key == "protocol") request.protocol = value;
    if (key == "channels") request.channels = channel_count(value);
    if (key == "grid") request.grouping.grid = value;
    if (key == "group") request.grouping.group = value;
    if (key == "placement") request.grouping.placement = value;
  }
  const Machine machine = variant.build();
  request.sizes = sizes_to_predict(options, request.collective, machine);
  PredictedVariant result{machine.name, variant.labels, predict(machine, request)};
  for (Run& run : result.prediction.runs) run.labels.insert(variant.labels.begin(), variant.labels.end());
  return result;
}

int run_predict(const PredictOptions& options) {
  options.output.format();
  const std::vector<MachineVariant> variants =
      options.machine.variants({"algorithm", "protocol", "channels", "grid", "group", "placement"});
  std::vector<PredictedVariant> results(variants.size());
  std::optional<ProgressBar> bar(std::in_place, "Predicting", variants.size());
  const auto predict_one = [&](std::size_t i) {
    try {
      results[i] = predict_variant(options, variants[i], [&](double done) { bar->show(done, i); });
    } catch (const InputError& error) {
      if (variants.size() == 1 || error.has_place()) throw;
      throw InputError(text("with {}: {}", labels_in_words(variants[i].labels), error.what()));
    }
  };
  // The cores go to the variants or to the sizes within each, whichever are more.
  if (variants.size() >= parse_sizes(options.sizes.value_or(usual_sizes)).size()) {
    parallel_for(variants.size(), predict_one);
  } else {
    for (std::size_t i = 0; i < variants.size(); ++i) predict_one(i);
  }
  bar.reset();
  options.output.write(predict_report(results));
  return 0;
}

}  // namespace

Command predict_command() {
  const auto options = std::make_shared<PredictOptions>();
  PredictRequest& request = options->request;
  std::vector<Argument> arguments = {
      {"COLLECTIVE", &options->collective, "", "allreduce, allgather, reduce_scatter, alltoall, broadcast...", true},
      {"--sizes", &options->sizes, "SIZES", "Total bytes, as in nccl-tests: 1K,256K,64M or FIRST:LAST:FACTOR"},
      {"--algorithm", &request.algorithm, "NAME",
       "An algorithm, or 'all' to rank them; by default the library's choice"},
      {"--protocol", &request.protocol, "NAME", "NCCL's protocol: LL, LL128 or Simple"},
      {"--channels", &options->channels, "N", "The number of NCCL channels"},
      {"--grid", &request.grouping.grid, "AxB", "Arrange the ranks in a grid, the last dimension varying fastest"},
      {"--group", &request.grouping.group, "GROUP", "world, row, column, dim0, dim1...; all such groups run at once"},
      {"--placement", &request.grouping.placement, "HOW", "block (the default), cyclic, packed or random[:SEED]"},
      {"--method", &request.method, "HOW",
       "exact follows every message; folded merges alike ones wherever that is sound, and rough in any large job"}};
  return {"predict", "Predict how fast a collective should be, and what limits it",
          "ringside predict allreduce --machine dgx-h100 --nodes 8 --sizes 1K,1M,1G --algorithm all",
          options->output.after(options->machine.after(std::move(arguments), {})),
          [options] { return run_predict(*options); }};
}

}  // namespace ringside
