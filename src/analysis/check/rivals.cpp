// Runs of one job that get the same result in different ways: on the world or on a part of it, with a forced
// algorithm, or by an emulation.
#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "analysis/check/facts.h"
#include "analysis/check/plateau.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/mpi_call.h"
#include "core/text.h"
#include "core/units.h"
#include "records/case.h"

namespace ringside {
namespace {

struct TimedWay {
  const Run* run = nullptr;
  std::string algorithm;  // empty for the library's choice
  std::string emulation;
  std::vector<Row> curve;

  bool is_default() const { return algorithm.empty() && emulation.empty(); }
  bool rivals(const TimedWay& other) const { return run->group == other.run->group && run->ranks == other.run->ranks; }
};
using TimedWays = std::vector<TimedWay>;

/// Other work on the machine only ever adds time, so the best sample of each size says most about an algorithm.
std::vector<Row> best_curve_of(const Run& run) {
  std::vector<Row> curve = curve_of(run);
  for (const Row& row : run.rows) {
    const auto kept = std::partition_point(curve.begin(), curve.end(),
                                           [&](const Row& other) { return other.total_bytes < row.total_bytes; });
    if (kept != curve.end() && kept->total_bytes == row.total_bytes && row.seconds > 0 && row.seconds < kept->seconds)
      *kept = row;
  }
  return curve;
}

/// The valid runs of each collective in each job.
std::vector<TimedWays> ways_by_job(const std::vector<Judgement>& runs) {
  using Labels = std::map<std::string, std::string>;
  std::map<std::tuple<std::string, std::vector<std::string>, Labels>, TimedWays> jobs;
  for (const Judgement& judged : runs) {
    const Run& run = judged.run;
    if (judged.verdict == Verdict::invalid || !run.collective || !(run.ranks > 1)) continue;
    std::string setup = text("{} {} {} {}", run.place.file, run.tool, collective_name(run), run.nodes.value_or(0));
    for (const Topic topic : {Topic::library_version, Topic::environment, Topic::setting})
      setup += join(values_of(facts_about(run.facts, topic)), " ");
    Labels labels = run.labels;
    TimedWay way{&run, labels["algorithm"] == "default" ? "" : labels["algorithm"], labels["emulation"],
                 best_curve_of(run)};
    for (const char* label : {"algorithm", "emulation", "grid"}) labels.erase(label);
    // No library offers this many ways, and each is compared with each.
    constexpr std::size_t most_ways = 100;
    if (TimedWays& ways = jobs[{setup, run.hosts, labels}]; ways.size() < most_ways) ways.push_back(std::move(way));
  }
  std::vector<TimedWays> result;
  result.reserve(jobs.size());
  for (auto& [key, ways] : jobs) result.push_back(std::move(ways));
  return result;
}

/// Neighbouring sizes at which one way is clearly slower than another.
struct Lead {
  const TimedWay* winner = nullptr;
  std::vector<std::pair<const Row*, const Row*>> rows;  // the slower and the faster

  double weight() const {
    double sum = 0;
    for (const auto& [slow, fast] : rows) sum += std::log(slow->seconds / fast->seconds);
    return sum;
  }
};

/// Sizes are rounded to whole elements per rank, so groups of different ranks get slightly different ones.
const Row* row_of_like_size(const std::vector<Row>& curve, std::uint64_t bytes) {
  const auto first_from = [&](std::uint64_t least) {
    return std::partition_point(curve.begin(), curve.end(), [&](const Row& row) { return row.total_bytes < least; });
  };
  auto found = first_from(bytes);
  if (found == curve.end() || found->total_bytes != bytes) found = first_from(bytes - bytes / 20);
  return found != curve.end() && found->total_bytes <= bytes + bytes / 20 ? &*found : nullptr;
}

void keep_larger_lead(Lead& largest, const TimedWay& slow, const TimedWay& fast) {
  constexpr double least_ratio = 1.25;  // runs of one algorithm often differ by 10%, and seldom by this much
  std::vector<Lead> leads(1, {&fast});
  int shared_sizes = 0;
  for (const Row& row : slow.curve) {
    const Row* other = row_of_like_size(fast.curve, row.total_bytes);
    if (other == nullptr) continue;
    ++shared_sizes;
    const bool same_code = slow.rivals(fast) && !row.algorithm.empty() && row.algorithm == other->algorithm;
    if (!same_code && row.seconds > least_ratio * other->seconds) {
      leads.back().rows.emplace_back(&row, other);
    } else if (!leads.back().rows.empty()) {
      leads.push_back({&fast});
    }
  }
  for (Lead& lead : leads) {
    // One size of a whole sweep may be noise.
    if ((lead.rows.size() > 1 || shared_sizes <= 3) && lead.weight() > largest.weight()) largest = std::move(lead);
  }
}

template <typename Counts>
Lead largest_lead(const TimedWay& slow, const TimedWays& ways, const Counts& counts) {
  Lead largest;
  for (const TimedWay& way : ways) {
    if (counts(way)) keep_larger_lead(largest, slow, way);
  }
  return largest;
}

std::string sizes_of_lead(const Lead& lead) {
  const std::string first = format_bytes(static_cast<double>(lead.rows.front().first->total_bytes));
  if (lead.rows.size() == 1) return "at " + first;
  return text("from {} to {}", first, format_bytes(static_cast<double>(lead.rows.back().first->total_bytes)));
}

Finding lead_finding(Code code, const TimedWay& slow, const Lead& lead, std::string_view rival, std::string advice) {
  const auto ratio = [](const auto& rows) { return rows.first->seconds / rows.second->seconds; };
  const auto& worst =
      *std::max_element(lead.rows.begin(), lead.rows.end(), [&](auto& a, auto& b) { return ratio(a) < ratio(b); });
  const std::string where =
      lead.rows.size() == 1 ? "It" : text("At {} it", format_bytes(static_cast<double>(worst.first->total_bytes)));
  if (slow.run->rows.size() < 2 * slow.curve.size())
    advice += " Each size was timed once, so confirm this first with ringside-bench -N 5.";
  return {code,
          Severity::warning,
          text("{} is slower than {} {}. {} takes {} against {}, or {:.1f} times as long.", describe(*slow.run), rival,
               sizes_of_lead(lead), where, format_seconds(worst.first->seconds), format_seconds(worst.second->seconds),
               ratio(worst)),
          std::move(advice),
          {{slow.run->place.file, worst.first->line}, {lead.winner->run->place.file, worst.second->line}}};
}

/// "force ring with ...".
std::string how_to_take(const TimedWay& way) {
  if (way.emulation == "via-world")
    return "call MPI_Allgather on the world, and let each rank copy out its group's blocks";
  if (way.emulation == "reduce-broadcast") return "call MPI_Reduce and then MPI_Bcast in place of MPI_Allreduce";
  if (!way.emulation.empty()) return "use " + way.emulation;
  const std::string library = value_of(way.run->facts, Topic::library_version);
  const Collective collective = way.run->collective.value_or(Collective::barrier);
  if (mentions(library, "Open MPI")) {
    // The library itself knows gatherv_bcast only as number 1, or as "default".
    return text("force {} with --mca coll_tuned_use_dynamic_rules 1 --mca {} {}", way.algorithm,
                open_mpi_algorithm_variable(collective),
                way.algorithm == "gatherv_bcast" ? "1" : shell_word(way.algorithm));
  }
  if (!mentions(library, "MPICH")) return "force " + way.algorithm;
  return text("force {0} with MPIR_CVAR_DEVICE_COLLECTIVES=none {1}={0}", shell_word(way.algorithm),
              mpich_algorithm_variable(collective));
}

std::string advice_of_lead(const Lead& lead) {
  return text("For calls {}, {}.", sizes_of_lead(lead), how_to_take(*lead.winner));
}

void weigh_against_world(const TimedWay& part, const TimedWays& ways, Findings& findings) {
  // Between neighbours, the number of ranks doesn't count.
  if (part.run->collective == Collective::sendrecv || part.run->collective == Collective::pingpong) return;
  const Lead lead = largest_lead(part, ways, [&](const TimedWay& way) {
    return way.is_default() && way.run->group == "world" && way.run->ranks > part.run->ranks;
  });
  if (lead.winner == nullptr) return;
  const Lead remedy =
      largest_lead(part, ways, [&](const TimedWay& way) { return !way.is_default() && way.rivals(part); });
  findings.push_back(lead_finding(
      Code::slow_subcommunicator, part, lead,
      text("the same bytes on the world's {}", counted(lead.winner->run->ranks.value_or(0), "rank")),
      remedy.winner != nullptr
          ? advice_of_lead(remedy)
          : "Place each group's ranks close together, so that the groups share fewer links. The library may also keep "
            "its best algorithm for the world: ringside-bench --algorithm all --emulate times the other ways."));
}

}  // namespace

void find_faster_ways(const std::vector<Judgement>& runs, Findings& findings) {
  for (const TimedWays& ways : ways_by_job(runs)) {
    for (const TimedWay& usual : ways) {
      if (!usual.is_default()) continue;
      if (usual.run->group != "world") weigh_against_world(usual, ways, findings);
      for (const bool emulated : {true, false}) {
        const Lead lead = largest_lead(usual, ways, [&](const TimedWay& way) {
          return way.rivals(usual) && !way.is_default() && way.emulation.empty() != emulated;
        });
        if (lead.winner == nullptr) continue;
        const std::string rival =
            emulated ? "its emulation " + lead.winner->emulation : "with the algorithm " + lead.winner->algorithm;
        findings.push_back(lead_finding(emulated ? Code::slower_than_emulation : Code::default_beaten, usual, lead,
                                        rival, advice_of_lead(lead)));
      }
    }
  }
}

}  // namespace ringside
