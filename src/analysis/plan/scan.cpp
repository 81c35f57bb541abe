// Each node alone and each pair counts with its best launch. It is slow if it is well below the fast ones of its kind,
// or if it misses the threshold or the prediction where clearly faster ones don't. What all nodes share marks none.
// check/slow_parts.cpp then says which nodes, paths or groups account for the slow ones.
#include "analysis/plan/scan.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/check/matrix.h"
#include "analysis/statistics.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

/// Results this close to each other may fall on either side of a threshold by chance.
constexpr double alike_share = 0.95;

class ScanAnalysis {
 public:
  explicit ScanAnalysis(const Scan& scan) : scan_(scan) {
    for (const ScanSample& sample : scan.samples) {
      Launches& launches = launches_[sample.nodes];
      if (launches.best == nullptr || merit(sample) > merit(*launches.best)) launches.best = &sample;
      if (launches.first == nullptr) launches.first = &sample;
      launches.last = &sample;
    }
    alone_ = standard_for(true);
    pairs_ = standard_for(false);
  }

  ScanResult finish() {
    RetestPlan plan = plan_retests(trials());
    const bool settled = plan.pairs.empty();
    result_.retests = lucky_.empty() ? std::move(plan.pairs) : std::vector{*lucky_.begin()};
    for (const bool alone : {true, false}) add_matrix(alone, settled);
    for (const ScanSample& sample : scan_.samples) result_.samples.push_back(outcome_of(sample, settled));
    if (pairs_.best_verdict >= Verdict::fail) {
      result_.findings.push_back(
          {Code::no_good_pair, Severity::error,
           "No pair of nodes gave a good result, so the fault is not that of a single node.",
           "Look for a cause that all share: the launch, the settings, the fabric or the threshold."});
    }
    if (!settled) add_unsettled(plan.suspects);
    add_recovered();
    return std::move(result_);
  }

 private:
  struct Launches {
    const ScanSample* best = nullptr;
    const ScanSample* first = nullptr;
    const ScanSample* last = nullptr;
  };
  /// What nodes alone, or pairs, are held against.
  struct Standard {
    std::optional<Verdict> best_verdict;
    double fast_gbs = 0;
    std::optional<double> passing_gbs;  // the median of those that nothing is held against
  };

  static bool is_alone(const NodePair& nodes) { return nodes.first == nodes.second; }
  static double speed(const ScanSample& sample) { return sample.busbw_gbs.value_or(0); }
  static std::pair<int, double> merit(const ScanSample& sample) {
    return {-static_cast<int>(std::max(sample.verdict, Verdict::unjudged)), speed(sample)};
  }

  /// The ninth decile: a slow node among four spoils half the pairs, and a slow leaf may spoil most.
  double fast_speed(std::vector<std::pair<double, NodePair>> speeds) {
    if (speeds.empty()) return 0;
    std::sort(speeds.begin(), speeds.end());
    const std::size_t at = speeds.size() * 9 / 10;
    // One result that makes all others slow may be luck, and is retested first.
    const bool unique =
        at > 0 && at + 1 == speeds.size() && speeds[at - 1].first < speeds[at].first * (1 - scan_.tolerance);
    if (unique && !launches_.at(speeds[at].second).last->retest) lucky_.insert(speeds[at].second);
    return speeds[at].first;
  }

  Standard standard_for(bool alone) {
    Standard standard;
    std::vector<std::pair<double, NodePair>> all;
    std::vector<std::pair<double, NodePair>> planned;
    std::vector<double> passing;
    for (const auto& [nodes, launches] : launches_) {
      if (is_alone(nodes) != alone) continue;
      standard.best_verdict = std::min(standard.best_verdict.value_or(Verdict::invalid), launches.best->verdict);
      if (launches.best->verdict == Verdict::invalid) continue;
      all.emplace_back(speed(launches.last->verdict == Verdict::invalid ? *launches.best : *launches.last), nodes);
      if (!launches.first->retest) planned.push_back(all.back());
      if (launches.best->verdict < Verdict::fail && !launches.best->below_expected)
        passing.push_back(speed(*launches.best));
    }
    // Retests are mostly of slow pairs, and must not lower the standard.
    standard.fast_gbs = std::max(fast_speed(all), fast_speed(planned));
    if (passing.empty()) return standard;
    standard.passing_gbs = median(passing);
    standard.fast_gbs = std::max(standard.fast_gbs, median(passing));
    return standard;
  }

  bool is_slow(const ScanSample& sample) const {
    const Standard& standard = is_alone(sample.nodes) ? alone_ : pairs_;
    if (sample.verdict == Verdict::invalid) return standard.best_verdict != Verdict::invalid;
    return speed(sample) < standard.fast_gbs * (1 - scan_.tolerance) ||
           (sample.verdict == Verdict::fail && speed(sample) < alike_share * standard.passing_gbs.value_or(0));
  }

  bool is_slow_alone(std::size_t node) const {
    return launches_.contains({node, node}) && is_slow(*launches_.at({node, node}).best);
  }
  /// A pair with a node that is slow alone says nothing of its partner or its path.
  bool is_spoilt(const NodePair& nodes) const {
    return !is_alone(nodes) && (is_slow_alone(nodes.first) || is_slow_alone(nodes.second));
  }

  Trials trials() const {
    Trials trials;
    for (const auto& [nodes, launches] : launches_) {
      // Where all pairs so far crossed a bad link, they agree with each other.
      const bool slow = is_slow(*launches.best) || (!pairs_.passing_gbs && !is_alone(nodes));
      if (!is_spoilt(nodes)) trials[nodes] = {slow, launches.last->retest};
    }
    return trials;
  }

  /// Until all is settled, a slow result counts only if it was retested.
  bool counts(const Launches& launches, bool settled) const {
    return !is_spoilt(launches.best->nodes) && (settled || launches.last->retest || !is_slow(*launches.best));
  }

  void add_matrix(bool alone, bool settled) {
    NodeMatrix shown{.title = text("{} on {}", scan_.title, alone ? "nodes alone" : "pairs"), .hosts = scan_.hosts};
    NodeMatrix known = shown;
    for (const auto& [nodes, launches] : launches_) {
      const ScanSample& best = *launches.best;
      const bool valid = best.verdict != Verdict::invalid;
      if (is_alone(nodes) != alone || (valid && !best.busbw_gbs)) continue;
      shown.cells.push_back(
          {nodes.first, nodes.second, valid ? best.busbw_gbs : std::nullopt, best.place, is_slow(best)});
      if (counts(launches, settled)) known.cells.push_back(shown.cells.back());
    }
    if (shown.cells.empty()) return;
    Findings findings;
    const bool complete = known.cells.size() == shown.cells.size();
    explain_matrix(known, findings);
    for (Finding& finding : findings) {
      if (complete || finding.code != Code::nodes_alike) result_.findings.push_back(std::move(finding));
    }
    // explain_matrix puts the nodes of a group side by side.
    result_.matrices.push_back(complete ? std::move(known) : std::move(shown));
  }

  ScanResult::Sample outcome_of(const ScanSample& sample, bool settled) const {
    const Launches& launches = launches_.at(sample.nodes);
    const ScanSample& best = *launches.best;
    if (sample.verdict == Verdict::invalid) return {Verdict::invalid, false};
    if (!is_slow(best)) return {best.verdict, &sample != &best};
    const auto confirmed = [&](std::size_t node) {
      return is_slow_alone(node) && counts(launches_.at({node, node}), settled);
    };
    if (counts(launches, settled) || confirmed(sample.nodes.first) || confirmed(sample.nodes.second))
      return {Verdict::fail, true};
    return {std::max(sample.verdict, Verdict::unjudged), false};
  }

  void add_unsettled(const std::set<std::size_t>& suspects) {
    Finding finding{.code = Code::scan_unsettled,
                    .severity = Severity::warning,
                    .next_step = "Run the retests with: ringside run --resume FOLDER"};
    for (const std::size_t node : suspects) finding.hosts.push_back(scan_.hosts[node]);
    finding.message = text("The scan ended before it had retested {}.", some_of(finding.hosts));
    result_.findings.push_back(std::move(finding));
  }

  void add_recovered() {
    std::vector<Place> places;
    for (const ScanSample& sample : scan_.samples) {
      if (is_slow(sample) && !is_slow(*launches_.at(sample.nodes).best)) places.push_back(sample.place);
    }
    if (places.empty()) return;
    result_.findings.push_back({Code::not_reproduced, Severity::warning,
                                text("{} went badly once, and well in a retest.", counted(std::ssize(places), "case")),
                                "Scan again with a lower 'parallel': pairs that run at once may share links.", places});
  }

  const Scan& scan_;
  std::map<NodePair, Launches> launches_;
  std::set<NodePair> lucky_;
  Standard alone_;
  Standard pairs_;
  ScanResult result_;
};

}  // namespace

ScanResult analyse_scan(const Scan& scan) { return ScanAnalysis(scan).finish(); }

}  // namespace ringside
