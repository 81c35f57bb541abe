// A node is known to be good once it has been fast in some pair. Any other is a suspect, and is blamed only after
// it was slow again with two good nodes. A pair of good nodes that is slow twice has a slow path between them.
#include "analysis/plan/scan.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

class ScanAnalysis {
 public:
  ScanAnalysis(const std::vector<ScanSample>& samples, const Plan& plan) : samples_(samples), plan_(plan) {
    for (const ScanSample& sample : samples) {
      Trials& trials = trials_[{sample.first, sample.second}];
      if (trials.best == nullptr || speed(sample) > speed(*trials.best)) trials.best = &sample;
      trials.retested = trials.retested || sample.retest;
      trials.places.push_back(sample.place);
      partners_[sample.first].insert(sample.second);
      partners_[sample.second].insert(sample.first);
    }
    usual_alone_ = usual_speed(true);
    usual_pair_ = usual_speed(false);
    for (const auto& [nodes, trials] : trials_) {
      if (nodes.first == nodes.second || is_slow(*trials.best)) continue;
      for (const std::size_t node : {nodes.first, nodes.second}) {
        if (!slow_alone(node)) good_.insert(node);
      }
    }
  }

  ScanResult finish() {
    for (const auto& [node, partners] : partners_) {
      if (slow_alone(node)) {
        settle_alone(node);
      } else if (!good_.contains(node) && !good_.empty()) {
        settle_suspect(node);
      }
    }
    settle_paths();
    if (good_.empty() && !samples_.empty()) {
      result_.findings.push_back({Code::no_good_pair, Severity::error,
                                  "No pair of nodes gave a good result, so there is none to test the others against.",
                                  "Look for a cause that all share: the launch, the settings or the threshold."});
    }
    std::vector<Place> recovered;
    for (const ScanSample& sample : samples_) {
      result_.slow.push_back(is_slow(*trials_.at({sample.first, sample.second}).best));
      if (is_slow(sample) && !result_.slow.back()) recovered.push_back(sample.place);
    }
    if (recovered.empty()) return result_;
    result_.findings.push_back(
        {Code::not_reproduced, Severity::warning,
         text("{} went badly once, and well in a retest.", counted(std::ssize(recovered), "case")),
         "Scan again with a lower 'parallel': pairs that run at once may share links.", recovered});
    return result_;
  }

 private:
  using Nodes = std::pair<std::size_t, std::size_t>;
  struct Trials {
    const ScanSample* best = nullptr;
    bool retested = false;
    std::vector<Place> places;
  };

  static double speed(const ScanSample& sample) { return sample.valid ? sample.busbw_gbs.value_or(0) : -1; }
  static Nodes ordered(std::size_t a, std::size_t b) { return {std::min(a, b), std::max(a, b)}; }

  /// The upper quartile. One slow node among four spoils half the pairs, and with them the median.
  double usual_speed(bool alone) const {
    std::vector<double> speeds;
    for (const auto& [nodes, trials] : trials_) {
      if ((nodes.first == nodes.second) == alone && trials.best->valid) speeds.push_back(speed(*trials.best));
    }
    std::sort(speeds.begin(), speeds.end());
    return speeds.empty() ? 0 : speeds[speeds.size() * 3 / 4];
  }

  bool is_slow(const ScanSample& sample) const {
    const double usual = sample.first == sample.second ? usual_alone_ : usual_pair_;
    return speed(sample) < std::max(usual * (1 - plan_.scan.tolerance), sample.threshold_gbs.value_or(0));
  }

  bool slow_alone(std::size_t node) const {
    return trials_.contains({node, node}) && is_slow(*trials_.at({node, node}).best);
  }
  bool retested(const Nodes& nodes) const { return trials_.contains(nodes) && trials_.at(nodes).retested; }
  const std::string& name(std::size_t node) const { return plan_.hosts.at(node).name; }

  static std::string in_words(const ScanSample& sample) {
    return sample.valid ? format_bandwidth(speed(sample) * 1e9) : "no result";
  }

  std::string against(const ScanSample& sample) const {
    const bool alone = sample.first == sample.second;
    const double usual = alone ? usual_alone_ : usual_pair_;
    if (sample.threshold_gbs > usual * (1 - plan_.scan.tolerance)) {
      return text(", against a threshold of {}", format_bandwidth(*sample.threshold_gbs * 1e9));
    }
    return usual > 0 ? text(", where good {} reach {}", alone ? "nodes" : "pairs", format_bandwidth(usual * 1e9)) : "";
  }

  /// False if one of the nodes is taken in this round.
  bool ask_for(const Nodes& nodes) {
    if (taken_.contains(nodes.first) || taken_.contains(nodes.second)) return false;
    taken_.insert({nodes.first, nodes.second});
    result_.retests.push_back(nodes);
    return true;
  }

  void settle_alone(std::size_t node) {
    const Trials& trials = trials_.at({node, node});
    if (!trials.retested) {
      ask_for({node, node});
      return;
    }
    result_.findings.push_back(
        {trials.best->valid ? Code::slow_node : Code::failed_node, Severity::error,
         text("{} {} on its own, twice: {}{}.", name(node), trials.best->valid ? "is slow" : "fails",
              in_words(*trials.best), against(*trials.best)),
         "The fault is inside the node. Check its devices, their links, its drivers and its load.", trials.places});
  }

  void settle_suspect(std::size_t node) {
    std::vector<std::string> results;
    std::vector<Place> places;
    const ScanSample* best = nullptr;
    for (const std::size_t partner : partners_.at(node)) {
      if (!good_.contains(partner) || !retested(ordered(node, partner))) continue;
      const Trials& trials = trials_.at(ordered(node, partner));
      results.push_back(text("{} with {}", in_words(*trials.best), name(partner)));
      places.insert(places.end(), trials.places.begin(), trials.places.end());
      if (best == nullptr || speed(*trials.best) > speed(*best)) best = trials.best;
    }
    if (best != nullptr && results.size() >= std::min<std::size_t>(2, good_.size())) {
      result_.findings.push_back(
          {best->valid ? Code::slow_node : Code::failed_node, Severity::error,
           text("{} {} with every partner. Retested against good nodes, it gave {}{}.", name(node),
                best->valid ? "is slow" : "fails", join(results, " and "), against(*best)),
           "Check its NIC, its cable and its switch port: the link's rate and the error counters.", places});
      return;
    }
    // A new partner says more than an old one, whose path to the suspect may be the fault.
    for (const bool known_partner : {false, true}) {
      for (const std::size_t partner : good_) {
        const Nodes nodes = ordered(node, partner);
        if (trials_.contains(nodes) == known_partner && !retested(nodes) && ask_for(nodes)) return;
      }
    }
  }

  void settle_paths() {
    constexpr std::size_t most_named = 12;
    std::vector<std::string> paths;
    Finding finding{
        .code = Code::slow_path,
        .severity = Severity::error,
        .next_step = "Check the switches and cables on the routes between them, and what these routes share."};
    std::string usual;
    for (const auto& [nodes, trials] : trials_) {
      if (!good_.contains(nodes.first) || !good_.contains(nodes.second) || !is_slow(*trials.best)) continue;
      if (!trials.retested) {
        ask_for(nodes);
        continue;
      }
      paths.push_back(text("{} and {} ({})", name(nodes.first), name(nodes.second), in_words(*trials.best)));
      finding.evidence.push_back(trials.best->place);
      usual = against(*trials.best);
    }
    if (paths.empty()) return;
    const std::string more = paths.size() > most_named ? text(", and {} more", paths.size() - most_named) : "";
    paths.resize(std::min(paths.size(), most_named));
    finding.message = text("The path is slow between {}{}{}. Each of these nodes is fast with another partner.",
                           join(paths, ", "), more, usual);
    result_.findings.push_back(finding);
  }

  const std::vector<ScanSample>& samples_;
  const Plan& plan_;
  std::map<Nodes, Trials> trials_;
  std::map<std::size_t, std::set<std::size_t>> partners_;
  double usual_alone_ = 0;
  double usual_pair_ = 0;
  std::set<std::size_t> good_;
  std::set<std::size_t> taken_;
  ScanResult result_;
};

}  // namespace

ScanResult analyse_scan(const std::vector<ScanSample>& samples, const Plan& plan) {
  return ScanAnalysis(samples, plan).finish();
}

}  // namespace ringside
