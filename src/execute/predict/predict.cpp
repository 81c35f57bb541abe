#include "execute/predict/predict.h"

#include <algorithm>

#include "core/parallel.h"
#include "core/text.h"
#include "execute/predict/fabric_notes.h"
#include "execute/predict/graph_bound.h"
#include "execute/predict/predictor.h"
#include "execute/predict/schedule_predictor.h"
#include "libraries/nccl/planner.h"
#include "schedules/catalogue.h"
#include "workload/groups.h"

namespace ringside {
namespace {

std::unique_ptr<Predictor> predictor_for(const PredictContext& context) {
  const std::string& algorithm = context.request.algorithm;
  const bool only_mpi_has_it =
      find_algorithm(algorithm) != nullptr && !is_nccl_algorithm(context.request.collective, algorithm);
  return context.machine.nccl && !only_mpi_has_it ? nccl_predictor(context) : mpi_predictor(context);
}

int nodes_in_use(const Shape& shape, const Grouping& grouping) {
  return grouping.ranks > 0 ? (grouping.ranks + shape.ranks_per_node - 1) / shape.ranks_per_node : shape.nodes;
}

/// Nothing if the algorithm needs the other groups. With faults, the first group would not stand for the others.
std::optional<double> seconds_of_first_group(const PredictContext& context, const std::string& algorithm,
                                             std::uint64_t total_bytes) {
  if (context.groups.size() == 1 || context.members() == 1 || !context.machine.healthy() || algorithm == "via-world")
    return std::nullopt;
  const Groups first = {context.groups.front()};
  PredictRequest quiet = context.request;
  quiet.on_progress = nullptr;
  try {
    const std::unique_ptr<Predictor> predictor = predictor_for({context.machine, quiet, first, false});
    check_available(algorithm, predictor->algorithms());
    return predictor->time(algorithm, total_bytes).seconds;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Run run_without_rows(const PredictContext& context) {
  return {.source = Source::predicted,
          .tool = "ringside",
          .collective = context.request.collective,
          .ranks = context.members(),
          .nodes = nodes_in_use(context.machine.shape, context.request.grouping),
          .group = lower(trim(context.request.grouping.group))};
}

std::vector<Row> time_each_size(const Predictor& predictor, const std::string& algorithm,
                                const std::vector<std::uint64_t>& sizes, const OnProgress& on_progress) {
  std::vector<Row> rows(sizes.size());
  PartsProgress progress(on_progress, sizes.size());
  parallel_for(sizes.size(), [&](std::size_t i) {
    rows[i] = predictor.time_with_progress(algorithm, sizes[i], progress.of_part(i));
    progress.of_part(i)(1);
  });
  return rows;
}

std::string available_algorithm(const Predictor& predictor, const PredictContext& context) {
  if (context.request.algorithm.empty()) return "";
  std::string name = predictor.resolve(context.request.algorithm);
  check_available(name, predictor.algorithms());
  return name;
}

void rank_all_algorithms(const Predictor& predictor, const PredictContext& context, Prediction& prediction) {
  const std::vector<std::uint64_t>& sizes = context.request.sizes;
  std::vector<AlgorithmOption> options = predictor.algorithms();
  std::vector<double> weights(options.size() + 1, 1);
  for (std::size_t i = 0; i < options.size(); ++i) weights[i] = options[i].why_unavailable.empty() ? 1 : 0;
  PartsProgress progress(context.request.on_progress, std::move(weights));
  prediction.default_rows = time_each_size(predictor, "", sizes, progress.of_part(options.size()));
  std::vector<Run> runs(options.size(), run_without_rows(context));
  parallel_for(options.size(), [&](std::size_t i) {
    if (!options[i].why_unavailable.empty()) return;
    try {
      runs[i].rows = time_each_size(predictor, options[i].algorithm, sizes, progress.of_part(i));
      runs[i].labels["algorithm"] = options[i].algorithm;
    } catch (const InputError& error) {
      options[i].why_unavailable = error.what();
      progress.of_part(i)(1);
    }
  });
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (options[i].why_unavailable.empty()) {
      prediction.runs.push_back(std::move(runs[i]));
    } else {
      prediction.unavailable.push_back({options[i].algorithm, options[i].why_unavailable});
    }
  }
  if (sizes.empty()) return;
  const auto largest = std::max_element(sizes.begin(), sizes.end()) - sizes.begin();
  std::stable_sort(prediction.runs.begin(), prediction.runs.end(),
                   [&](const Run& a, const Run& b) { return a.rows[largest].seconds < b.rows[largest].seconds; });
}

}  // namespace

Prediction predict(const Machine& machine, const PredictRequest& request) {
  const std::vector<std::string> methods = {"exact", "folded", "rough"};
  if (!request.method.empty() && std::count(methods.begin(), methods.end(), request.method) == 0) {
    throw InputError(text("unknown method {}; {}", in_quotes(request.method), suggestion(request.method, methods)));
  }
  const Groups groups = make_groups(machine, request.grouping);
  const PredictContext context{machine, request, groups};
  std::unique_ptr<Predictor> predictor =
      request.schedule && request.algorithm.empty() ? mpi_predictor(context) : predictor_for(context);
  if (request.schedule) predictor = with_schedule(std::move(predictor), context);

  Prediction prediction;
  if (equal_ignoring_case(request.algorithm, "all")) {
    rank_all_algorithms(*predictor, context, prediction);
  } else {
    prediction.runs.push_back(run_without_rows(context));
    prediction.runs.back().rows =
        time_each_size(*predictor, available_algorithm(*predictor, context), request.sizes,
                       progress_between(request.on_progress, 0, request.explain ? 1 - predictor->share_of_notes() : 1));
  }
  if (!request.explain) return prediction;

  prediction.ceiling = find_ceiling(machine, request.collective, request.grouping);
  for (Run& run : prediction.runs) {
    for (Row& row : run.rows) {
      if (prediction.ceiling)
        row.ceiling_seconds = prediction.ceiling->seconds_per_byte * static_cast<double>(row.total_bytes);
    }
  }
  prediction.notes = predictor->notes(prediction);
  if (prediction.ceiling && !machine.healthy())
    prediction.notes.insert(prediction.notes.begin(), "The ceiling is that of the machine without its faults.");
  add_graph_bound(machine, request.collective, groups, prediction);
  if (prediction.runs.empty() || request.sizes.empty()) return prediction;
  const auto largest = std::max_element(request.sizes.begin(), request.sizes.end()) - request.sizes.begin();
  const Row& top = prediction.runs.front().rows[largest];
  for (std::string& note : fabric_notes(machine, groups)) prediction.notes.push_back(std::move(note));
  if (prediction.default_rows.empty())
    prediction.alone_seconds = seconds_of_first_group(context, top.algorithm, request.sizes[largest]);
  return prediction;
}

}  // namespace ringside
