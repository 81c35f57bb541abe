#include "execute/predict/predict.h"

#include <algorithm>
#include <atomic>

#include "core/parallel.h"
#include "core/text.h"
#include "execute/nccl/nccl.h"
#include "schedules/catalogue.h"
#include "workload/groups.h"

namespace ringside {
namespace {

std::unique_ptr<Library> library_for(const Question& question) {
  const std::string& algorithm = question.request.algorithm;
  const bool only_mpi_has_it =
      find_algorithm(algorithm) != nullptr && !is_nccl_algorithm(question.request.collective, algorithm);
  return question.machine.nccl && !only_mpi_has_it ? nccl_library(question) : mpi_library(question);
}

/// A torus that is really a ring would mislead a comparison of topologies.
void note_flat_grids(const Shape& shape, std::vector<std::string>& notes) {
  constexpr int least_grid = 4;
  for (const Level& level : shape.levels) {
    const bool is_torus = level.kind == LevelKind::torus;
    if ((!is_torus && level.kind != LevelKind::mesh) || level.dimensions.size() > 1 || level.members < least_grid)
      continue;
    notes.push_back(
        text("The {0} has one dimension, and so its {1} is a {2} of {3}. For two, give its size as a shape such as "
             "4x4, or its topology as {1}-2d.",
             level.name, is_torus ? "torus" : "mesh", is_torus ? "ring" : "line", level.members));
  }
}

Run run_without_rows(const Question& question) {
  return {.source = Source::predicted,
          .tool = "ringside",
          .collective = question.request.collective,
          .ranks = question.members(),
          .nodes = question.machine.shape.nodes,
          .group = lower(trim(question.request.grouping.group))};
}

struct Progress {
  const std::function<void(double)>& show;
  std::size_t rows = 0;
  std::atomic<std::size_t> done = 0;
};

std::vector<Row> time_each_size(const Library& library, const std::string& algorithm,
                                const std::vector<std::uint64_t>& sizes, Progress& progress) {
  std::vector<Row> rows(sizes.size());
  parallel_for(sizes.size(), [&](std::size_t i) {
    rows[i] = library.time(algorithm, sizes[i]);
    if (progress.show) progress.show(static_cast<double>(++progress.done) / static_cast<double>(progress.rows));
  });
  return rows;
}

std::string available_algorithm(const Library& library, const Question& question) {
  if (question.request.algorithm.empty()) return "";
  std::string name = library.resolve(question.request.algorithm);
  std::string reason;
  std::vector<std::string> others;
  for (const Offer& offer : library.offers()) {
    if (offer.algorithm == name) reason = offer.why_unavailable;
    if (offer.why_unavailable.empty()) others.push_back(offer.algorithm);
  }
  if (reason.empty()) return name;
  throw InputError(text("{} can't run here: {}. Available: {}", name, reason, join(others, ", ")));
}

void rank_all_algorithms(const Library& library, const Question& question, Prediction& prediction) {
  const std::vector<std::uint64_t>& sizes = question.request.sizes;
  std::vector<Offer> offers = library.offers();
  const auto can_run = [](const Offer& offer) { return offer.why_unavailable.empty(); };
  Progress progress{question.request.on_progress,
                    sizes.size() * (1 + std::count_if(offers.begin(), offers.end(), can_run))};
  prediction.default_rows = time_each_size(library, "", sizes, progress);
  std::vector<Run> runs(offers.size(), run_without_rows(question));
  parallel_for(offers.size(), [&](std::size_t i) {
    if (!offers[i].why_unavailable.empty()) return;
    try {
      runs[i].rows = time_each_size(library, offers[i].algorithm, sizes, progress);
      runs[i].labels["algorithm"] = offers[i].algorithm;
    } catch (const InputError& error) {
      offers[i].why_unavailable = error.what();
    }
  });
  for (std::size_t i = 0; i < offers.size(); ++i) {
    if (offers[i].why_unavailable.empty()) {
      prediction.runs.push_back(std::move(runs[i]));
    } else {
      prediction.unavailable.push_back({offers[i].algorithm, offers[i].why_unavailable});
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
  const Question question{machine, request, groups};
  const std::unique_ptr<Library> library = library_for(question);

  Prediction prediction;
  if (equal_ignoring_case(request.algorithm, "all")) {
    rank_all_algorithms(*library, question, prediction);
  } else {
    prediction.runs.push_back(run_without_rows(question));
    Progress progress{request.on_progress, request.sizes.size()};
    prediction.runs.back().rows =
        time_each_size(*library, available_algorithm(*library, question), request.sizes, progress);
  }
  if (!request.explain) return prediction;

  prediction.ceiling = find_ceiling(machine, request.collective, request.grouping);
  for (Run& run : prediction.runs) {
    for (Row& row : run.rows) {
      if (prediction.ceiling)
        row.ceiling_seconds = prediction.ceiling->seconds_per_byte * static_cast<double>(row.total_bytes);
    }
  }
  prediction.notes = library->notes(prediction);
  if (prediction.ceiling && !machine.healthy())
    prediction.notes.insert(prediction.notes.begin(), "The ceiling is that of the machine without its faults.");
  note_flat_grids(machine.shape, prediction.notes);
  return prediction;
}

}  // namespace ringside
