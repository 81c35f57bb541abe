#include "execute/predict/schedule_predictor.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "execute/bottleneck.h"
#include "execute/predict/run_plans.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/placed_group.h"
#include "schedules/synthesis/synthesiser.h"

namespace ringside {
namespace {

class SchedulePredictor final : public Predictor {
 public:
  SchedulePredictor(std::unique_ptr<Predictor> library, const PredictContext& context)
      : library_(std::move(library)),
        context_(context),
        listed_(*context.request.schedule),
        schedule_(schedule_from(context.request.schedule)),
        ranks_all_(equal_ignoring_case(context.request.algorithm, "all")) {
    const PredictRequest& request = context.request;
    if (!ranks_all_ && (!request.algorithm.empty() || !request.protocol.empty() || request.channels != 0))
      throw InputError(
          "--schedule takes the place of --algorithm, --protocol and --channels; only --algorithm all goes with it");
    if (listed_.collective != request.collective) {
      throw InputError({listed_.file}, text("the schedule is for {}, not for {}", name_of(listed_.collective),
                                            name_of(request.collective)));
    }
    if (listed_.members != context.members()) {
      throw InputError(
          {listed_.file},
          text("the schedule has {}, but the group has {}; match them with --nodes, --ranks-per-node or --group",
               counted(listed_.members, "member"), counted(context.members(), "rank")));
    }
  }

  std::vector<AlgorithmOption> algorithms() const override {
    std::vector<AlgorithmOption> options = library_->algorithms();
    options.push_back({std::string(file_schedule_name)});
    return options;
  }

  std::string resolve(const std::string& typed) const override { return library_->resolve(typed); }

  Row time(const std::string& algorithm, std::uint64_t total_bytes) const override {
    if (ranks_all_ && algorithm != file_schedule_name) return library_->time(algorithm, total_bytes);
    const PredictRequest& request = context_.request;
    const Call call{.collective = request.collective,
                    .members = listed_.members,
                    .count = block_bytes(request.collective, listed_.members, total_bytes)};
    std::vector<CollectivePlan> plans;
    plans.reserve(context_.groups.size());
    for (const auto& hosts : context_.groups)
      plans.push_back({schedule_, call, listed_.lanes, hosts, file_schedule_name});
    // Folding judges a schedule by a few of its members, who in a file need not be typical.
    const std::optional<MethodOutcome> result = run_plans(
        context_.machine, plans, {request.method.empty() ? "exact" : request.method, request.method == "rough"});
    if (!result)
      throw InputError({listed_.file}, "the schedule has too many messages to follow each; try --method folded");
    Row row = make_row(request.collective, listed_.members, total_bytes, result->outcome.seconds);
    row.algorithm = file_schedule_name;
    row.method = result->method;
    if (request.explain) {
      MpiCostModel costs(context_.machine);
      row.bottleneck = find_bottleneck(context_.machine, result->outcome,
                                       [&] { return critical_path(context_.machine, plans.front(), costs); });
    }
    return row;
  }

  std::vector<std::string> notes(const Prediction& prediction) const override {
    std::vector<std::string> notes;
    if (ranks_all_) {
      Prediction others = prediction;
      std::erase_if(others.runs, [](const Run& run) { return run.labels.at("algorithm") == file_schedule_name; });
      notes = library_->notes(others);
    }
    notes.push_back(text(
        "The schedule in {} is a correct {}: on symbolic data, every member ends with the right result. It has {} in "
        "{}.{}",
        listed_.file, name_of(listed_.collective), counted(std::ssize(listed_.messages), "message"),
        counted(listed_.messages.empty() ? 0 : listed_.messages.back().step + 1, "step"),
        context_.machine.nccl ? " They ran at the links' full rate, without the costs of NCCL's kernels and protocols."
                              : ""));
    return notes;
  }

 private:
  std::unique_ptr<Predictor> library_;
  PredictContext context_;
  const ListedSchedule& listed_;
  Schedule schedule_;
  bool ranks_all_;
};

}  // namespace

std::unique_ptr<Predictor> with_schedule(std::unique_ptr<Predictor> library, const PredictContext& context) {
  return std::make_unique<SchedulePredictor>(std::move(library), context);
}

ListedSchedule synthesised_schedule(const Machine& machine, const PredictRequest& request) {
  const Algorithm& algorithm = algorithm_for(request.collective, synthesised_name);
  const Groups groups = make_groups(machine, request.grouping);
  MpiCostModel costs(machine);
  const PlacedGroup group = place_group(machine, groups.front(), groups.size() == 1, costs);
  const std::string reason = why_unavailable(algorithm, *group.shape);
  if (!reason.empty()) throw InputError(text("no schedule can be synthesised here: {}", reason));
  const int members = group.shape->members;
  const std::uint64_t block =
      block_bytes(request.collective, members, *std::max_element(request.sizes.begin(), request.sizes.end()));
  return list_synthesised(request.collective, *group.shape,
                          static_cast<double>(block) * static_cast<double>(blocks_in(request.collective, members)));
}

}  // namespace ringside
