// Which flows collide under ECMP, and which links fail, is a matter of chance. One draw can therefore reverse a
// comparison of two fabrics, and so a prediction is repeated with several seeds.

#include "commands/seeds.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "commands/context.h"
#include "core/parallel.h"
#include "core/text.h"
#include "hardware/keys.h"
#include "hardware/random_cables.h"

namespace ringside::commands {
namespace {

bool depends_on_seed(const DescribedMachine& described) {
  const Section faults(described.spec, "faults");
  for (const char* key : {"dead_link", "slow_link"}) {
    const std::vector<std::string> links = faults.list(key);
    if (std::any_of(links.begin(), links.end(), is_random_link)) return true;
  }
  const std::vector<Level>& levels = described.machine.shape.levels;
  return std::any_of(levels.begin(), levels.end(),
                     [](const Level& level) { return level.routing == Routing::hashed && level.members > 1; });
}

/// That of the outermost level that has one.
std::optional<int> stated_seed(const MachineSpec& spec) {
  std::optional<int> seed;
  for (const std::string& level : spec.level_names()) {
    if (const Section keys(spec, "levels." + level); keys.has("seed")) seed = keys.count("seed", 0);
  }
  return seed;
}

/// Fewer for a larger job, so that the wait stays about the same. Odd, so that the median is one of them.
int usual_seed_count(const Machine& machine, const ringside::PredictRequest& call) {
  const int ranks = call.grouping.ranks > 0 ? call.grouping.ranks : machine.shape.nodes * machine.shape.ranks_per_node;
  const int small = !machine.nccl || call.method == "exact"   ? 256
                    : call.collective == Collective::alltoall ? 1024
                                                              : 4096;
  return ranks <= small ? 15 : ranks <= 4 * small ? 5 : ranks <= 16 * small ? 3 : 1;
}

Machine machine_with_seed(MachineSpec spec, int seed) {
  for (const std::string& level : spec.level_names())
    apply(spec, {text("levels.{}.seed", level), std::to_string(seed)});
  return build_machine(spec);
}

/// Gives the place of the median, or of the slower of the two in the middle.
std::size_t place_of_median(const std::vector<double>& seconds) {
  std::vector<std::size_t> order(seconds.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](auto a, auto b) { return std::pair(seconds[a], a) < std::pair(seconds[b], b); });
  return order[order.size() / 2];
}

using RowsBySeed = std::vector<const std::vector<Row>*>;

std::vector<double> seconds_by_seed(const RowsBySeed& draws, std::size_t row) {
  std::vector<double> seconds;
  seconds.reserve(draws.size());
  for (const std::vector<Row>* rows : draws) seconds.push_back((*rows)[row].seconds);
  return seconds;
}

std::vector<Row> median_rows(const RowsBySeed& draws) {
  std::vector<Row> rows;
  for (std::size_t at = 0; at < draws.front()->size(); ++at) {
    const std::vector<double> seconds = seconds_by_seed(draws, at);
    Row& row = rows.emplace_back((*draws[place_of_median(seconds)])[at]);
    row.min_seconds = *std::min_element(seconds.begin(), seconds.end());
    row.max_seconds = *std::max_element(seconds.begin(), seconds.end());
  }
  return rows;
}

/// Under "all", each seed ranks its runs in an order of its own.
RowsBySeed rows_like(const Run& wanted, const std::vector<Prediction>& draws) {
  RowsBySeed found;
  for (const Prediction& draw : draws) {
    for (const Run& run : draw.runs) {
      if (run.labels == wanted.labels) found.push_back(&run.rows);
    }
  }
  return found;
}

void merge_draws(const std::vector<Prediction>& draws, std::size_t largest, PredictedVariant& result) {
  RowsBySeed first_rows;
  RowsBySeed default_rows;
  for (const Prediction& draw : draws) {
    first_rows.push_back(&draw.runs.front().rows);
    default_rows.push_back(&draw.default_rows);
  }
  Prediction& merged = result.prediction = draws[place_of_median(seconds_by_seed(first_rows, largest))];
  merged.default_rows = median_rows(default_rows);
  for (Run& run : merged.runs) run.rows = median_rows(rows_like(run, draws));
  std::stable_sort(merged.runs.begin(), merged.runs.end(),
                   [&](const Run& a, const Run& b) { return a.rows[largest].seconds < b.rows[largest].seconds; });
  for (const Run& run : merged.runs) {
    const RowsBySeed rows = rows_like(run, draws);
    auto& by_row = result.draws.seconds.emplace_back();
    for (std::size_t row = 0; row < run.rows.size(); ++row) by_row.push_back(seconds_by_seed(rows, row));
  }
}

}  // namespace

PredictedVariant predict_over_seeds(const DescribedMachine& described, const ringside::PredictRequest& call,
                                    int seeds) {
  const bool is_random = depends_on_seed(described);
  const std::optional<int> stated = stated_seed(described.spec);
  const int count = !is_random ? 1 : seeds > 0 ? seeds : stated ? 1 : usual_seed_count(described.machine, call);
  PredictedVariant result;
  if (count == 1) {
    result.prediction = ringside::predict(described.machine, call);
    if (!is_random && seeds > 1)
      result.prediction.notes.emplace_back(
          "The seed changes nothing here: no routing is hashed, and no fault is random.");
    if (is_random && seeds == 0 && !stated)
      result.prediction.notes.emplace_back("A job this large is drawn with one seed. --seeds N draws more.");
    return result;
  }

  const Context context{.progress = call.on_progress};
  PartsProgress progress(context, count);
  std::vector<Prediction> draws(count);
  std::vector<std::optional<InputError>> errors(count);
  const int first = stated.value_or(0);
  parallel_for(count, [&](std::size_t at) {
    ringside::PredictRequest own = call;
    own.on_progress = progress.of_part(at);
    try {
      draws[at] = ringside::predict(machine_with_seed(described.spec, first + static_cast<int>(at)), own);
    } catch (const InputError& error) {
      errors[at] = error;
    }
    own.on_progress(1);
  });
  for (int at = 0; at < count; ++at) {
    if (errors[at] && result.draws.refused.empty()) result.draws.refusal = errors[at]->what();
    (draws[at].runs.empty() ? result.draws.refused : result.draws.seeds).push_back(first + at);
  }
  if (result.draws.seeds.empty()) throw InputError(errors.front().value_or(InputError("no algorithm can run")));
  std::erase_if(draws, [](const Prediction& draw) { return draw.runs.empty(); });
  merge_draws(draws, std::max_element(call.sizes.begin(), call.sizes.end()) - call.sizes.begin(), result);
  return result;
}

}  // namespace ringside::commands
