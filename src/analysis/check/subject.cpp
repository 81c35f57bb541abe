#include "analysis/check/subject.h"

#include "analysis/check/plateau.h"
#include "core/units.h"
#include "formats/plans/case_logs.h"

namespace ringside {
namespace {

std::optional<AskedThreshold> threshold_for(const Run& run, const CheckOptions& options) {
  const double planned_gbs = to_number(value_of(run.facts, Topic::note, threshold_note)).value_or(0);
  if (!options.min_busbw_bytes_per_second && !(planned_gbs > 0)) return std::nullopt;
  AskedThreshold threshold{
      .gbs = options.min_busbw_bytes_per_second ? *options.min_busbw_bytes_per_second / 1e9 : planned_gbs,
      .of_plan = !options.min_busbw_bytes_per_second};
  const std::vector<Variety> varieties = varieties_of(run);
  for (const Variety& variety : varieties) {
    const std::optional<double> gbs = threshold.of_plan ? peak_of(variety.curve) : plateau_of(variety.curve);
    if (!gbs || (threshold.measured_gbs && gbs >= threshold.measured_gbs)) continue;
    threshold.measured_gbs = gbs;
    if (varieties.size() > 1) threshold.variety = variety.name;
  }
  // One rank sends nothing, whatever figure the benchmark prints.
  if (run.ranks == 1) threshold.measured_gbs.reset();
  return threshold;
}

}  // namespace

Subject::Subject(const Run& of_run, const CheckOptions& given, SimulatedJobs& jobs)
    : run(of_run),
      options(given),
      evidence(of_run),
      curve(curve_of(of_run)),
      plateau_gbs(plateau_of(curve)),
      threshold(threshold_for(of_run, given)),
      expectation(expect(evidence, curve, given, jobs)) {
  if (share()) margins = margins_for(*this);
}

std::string Subject::machine_name() const { return expectation.guess ? "the guessed machine" : simulated()->machine; }

Ports Subject::given_ports() const { return expectation.guess ? Ports{} : known_ports(); }

Ports Subject::known_ports() const {
  if (simulated() == nullptr) return {};
  const std::optional<Guess>& guess = expectation.guess;
  return !guess || (!evidence.listed_ports.empty() && guess->nic_counts.size() == 1) ? ports_of(*simulated()) : Ports{};
}

bool Subject::threshold_replaces_prediction() const {
  return threshold && threshold->measured_gbs && !options.min_share && (threshold->of_plan || expectation.guess);
}

std::optional<double> Subject::share() const {
  if (!plateau_gbs || simulated() == nullptr || !simulated()->plateau_gbs) return std::nullopt;
  return *plateau_gbs / *simulated()->plateau_gbs;
}

bool Subject::reaches_ring_speed() const {
  return share() && simulated()->ring_gbs && curve.back().algorithm.empty() &&
         plateau_gbs > 0.87 * *simulated()->ring_gbs;
}

double Subject::line_gbs() const {
  const Ports ports = simulated() != nullptr ? ports_of(*simulated()) : Ports{};
  return ports.count * ports.gigabits / 8;
}

bool Subject::above_link_rate() const {
  return run.collective == Collective::allreduce && line_gbs() > 0 && simulated()->shape.nodes == 2 &&
         plateau_gbs > line_gbs();
}

Place Subject::plateau_place() const { return curve.empty() ? run.place : place_of(curve.back()); }

std::string format_gbs(double gbs) { return format_bandwidth(gbs * 1e9); }

std::string size_of_row(const Row& row) { return format_bytes(static_cast<double>(row.total_bytes)); }

}  // namespace ringside
