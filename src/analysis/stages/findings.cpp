#include "analysis/stages/findings.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/check/subject.h"
#include "analysis/statistics.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside::stages {
namespace {

/// A finding has the logs of this many launches at most.
constexpr std::size_t most_cited_launches = 16;

/// "a, b", or "a to h" for many neighbours in the list of hosts.
std::string hosts_in_words(const Hosts& hosts, const std::vector<std::string>& host_names) {
  std::vector<std::string> pieces;
  for (std::size_t first = 0; first < hosts.size();) {
    std::size_t last = first;
    while (last + 1 < hosts.size() && hosts[last + 1] == hosts[last] + 1) ++last;
    if (last < first + 3) last = first;
    const std::string& name = host_names[hosts[first]];
    pieces.push_back(last > first ? text("{} to {}", name, host_names[hosts[last]]) : name);
    first = last + 1;
  }
  return some_of(pieces);
}

class Narrator {
 public:
  Narrator(const Acceptance& done, const Staging& staging, const std::vector<std::string>& names)
      : done_(done), staging_(staging), names_(names) {}

  Findings tell() {
    Hosts untested;
    for (const Fault& fault : done_.outcome.faults) {
      if (fault.kind == Fault::Kind::untested) {
        untested.push_back(fault.hosts.front());
      } else {
        findings_.push_back(finding_of(fault));
      }
    }
    tell_untested(untested);
    for (const StageOutcome& stage : done_.outcome.stages) tell_what_all_share(stage.kind);
    tell_unfinished();
    tell_unused_hosts();
    tell_unexplained();
    tell_passing_failures();
    for (Finding& finding : findings_) finding.evidence.resize(std::min(finding.evidence.size(), most_cited_launches));
    return std::move(findings_);
  }

 private:
  std::vector<std::string> named(const Hosts& hosts) const {
    std::vector<std::string> names;
    names.reserve(hosts.size());
    for (const std::size_t host : hosts) names.push_back(names_[host]);
    return names;
  }

  std::string leaves_in_words(const Fault& fault) const {
    const std::string hosts = hosts_in_words(fault.hosts, names_);
    if (staging_.leaves_assumed)
      return text("the {} of {}", fault.kind == Fault::Kind::leaf ? "leaf" : "leaves", hosts);
    std::vector<std::string> names;
    names.reserve(fault.leaves.size());
    for (const std::size_t leaf : fault.leaves) names.push_back(staging_.leaf_names[leaf]);
    return text("{} ({})", some_of(names, " and "), hosts);
  }

  static std::string on_rails(const Fault& fault) {
    return fault.rails.empty() ? ""
                               : text(" on {} {}", fault.rails.size() == 1 ? "rail" : "rails", as_ranges(fault.rails));
  }

  /// "is slow", and after the place: ": allgather gives ...".
  static std::string what_happened(const Fault& fault, bool plural = false) {
    if (fault.symptom == Fault::Symptom::slow) return plural ? "are slow" : "is slow";
    if (fault.symptom == Fault::Symptom::collapsed) return "collapsed under load";
    return plural ? "fail" : "fails";
  }
  static std::string figures_of(const Fault& fault) {
    const std::string test = text("in the stage {}, {}", name_of(fault.stage), name_of(fault.collective));
    if (fault.symptom == Fault::Symptom::failed) return text(": {} gave no valid result", test);
    if (fault.symptom == Fault::Symptom::collapsed)
      return text(": {} fell from {} to {}", test, format_gbs(fault.standard_gbs), format_gbs(fault.gbs));
    if (!(fault.standard_gbs > 0)) return text(": {} gives {}", test, format_gbs(fault.gbs));
    return text(": {} gives {}, {:.0f}% of the {} of its peers", test, format_gbs(fault.gbs),
                100 * fault.gbs / fault.standard_gbs, format_gbs(fault.standard_gbs));
  }

  Finding finding_of_node(const Fault& fault) const {
    const std::string& name = names_[fault.hosts.front()];
    const std::string gpu = fault.gpu ? text(" Of its GPUs, number {} is the slow one.", *fault.gpu) : "";
    Finding finding{.code = Code::slow_node,
                    .message = text("{} {}{}.{}", name, what_happened(fault), figures_of(fault), gpu)};
    if (fault.symptom == Fault::Symptom::failed) {
      finding.code = Code::failed_node;
      finding.next_step = "Drain it, and read its logs.";
    } else if (fault.symptom == Fault::Symptom::collapsed) {
      finding.code = Code::late_collapse;
      finding.next_step = "Drain it. Look at its temperatures and clocks under load, and for links that retrained.";
    } else if (fault.stage != StageKind::nodes) {
      finding.next_step = "Drain it. Compare its NICs (ibstat), their PCIe links and its drivers with a good node's.";
    } else {
      finding.next_step = staging_.gpus > 0 ? "Drain it. Look at its GPUs' links and clocks, and for errors in dmesg."
                                            : "Drain it. Look at its clocks and memory, and for other processes.";
    }
    return finding;
  }

  Finding finding_of_group(const Fault& fault) const {
    const bool pair = fault.hosts.size() == 2;
    const bool collapsed = fault.symptom == Fault::Symptom::collapsed;
    return {.code = collapsed ? Code::late_collapse : (pair ? Code::slow_path : Code::slow_groups),
            .message = text("{} {} together{}{}. No smaller part of them was shown to be the cause.",
                            hosts_in_words(fault.hosts, names_), what_happened(fault, true), on_rails(fault),
                            figures_of(fault)),
            .next_step = "Drain nothing yet. Look at the error and congestion counters of the switches between them."};
  }

  Finding finding_of_part(const Fault& fault) const {
    switch (fault.kind) {
      case Fault::Kind::nic:
        return {
            .code = Code::slow_nic,
            .message = text("The NIC{} of {}{} {}{}.", fault.rails.size() > 1 ? "s" : "", names_[fault.hosts.front()],
                            on_rails(fault), what_happened(fault, fault.rails.size() > 1), figures_of(fault)),
            .next_step = text("Drain the node. Check the NIC nearest to GPU {} (nvidia-smi topo -m): its rate in "
                              "ibstat, its PCIe link, its cable and its switch port.",
                              as_ranges(fault.rails))};
      case Fault::Kind::rail:
        return {.code = Code::slow_rail,
                .message = text("Rail {} {} {}{}.", as_ranges(fault.rails), what_happened(fault),
                                fault.stage == StageKind::across_leaves ? "between all leaves" : "on every leaf",
                                figures_of(fault)),
                .next_step = text("Drain nothing. Check that rail's switches, and the settings of the NIC nearest to "
                                  "GPU {} in the nodes.{}",
                                  as_ranges(fault.rails),
                                  names_.size() == 2 ? " With two hosts, one NIC alone would look the same." : "")};
      case Fault::Kind::leaf:
        return {.code = Code::slow_leaf,
                .message = text("Every pair of hosts within {} {}{}{}.", leaves_in_words(fault), what_happened(fault),
                                on_rails(fault), figures_of(fault)),
                .next_step =
                    "Drain nothing. Check the leaf switch: its ports' rates, its error counters and its settings."};
      case Fault::Kind::uplinks:
        return {.code = Code::slow_uplinks,
                .message = text("The uplinks {} {} {}{}{}.", fault.leaves.size() > 1 ? "between" : "of",
                                leaves_in_words(fault), what_happened(fault, true), on_rails(fault), figures_of(fault)),
                .next_step = "Drain nothing. Look for cables to the spines that are down or slow, and at the routing."};
      case Fault::Kind::group:
        return finding_of_group(fault);
      default:
        return finding_of_node(fault);
    }
  }

  Finding finding_of(const Fault& fault) const {
    Finding finding = finding_of_part(fault);
    finding.severity = Severity::error;
    finding.evidence = fault.evidence;
    finding.hosts = named(fault.hosts);
    finding.blames = fault.blames();
    return finding;
  }

  void tell_untested(const Hosts& hosts) {
    if (hosts.empty()) return;
    findings_.push_back({.code = Code::hosts_untested,
                         .severity = Severity::error,
                         .message = text("{} of the {} could not be tested: {}.", hosts.size(),
                                         counted(std::ssize(names_), "host"), hosts_in_words(hosts, names_)),
                         .next_step = "Bring them into service and give --resume, or leave them out of the hosts.",
                         .hosts = named(hosts)});
  }

  void tell_fleet_slow(StageKind stage, const Results& launches) {
    std::vector<double> speeds;
    std::vector<double> shares;
    Finding finding{.code = Code::fleet_slow, .severity = Severity::warning};
    for (const Result* result : launches) {
      const Sample& sample = result->sample;
      speeds.push_back(sample.gbs.value_or(0));
      if (sample.expected_gbs) shares.push_back(speeds.back() / *sample.expected_gbs);
      if (sample.verdict == Verdict::fail) finding.severity = Severity::error;
      finding.evidence.push_back(sample.place);
    }
    finding.message = text("In the stage {}, {} is slow throughout, at about {}{}. No single part is to blame.",
                           name_of(stage), name_of(launches.front()->trial.collective), format_gbs(median(speeds)),
                           shares.empty() ? "" : text(", {:.0f}% of the prediction", 100 * median(shares)));
    finding.next_step = stage == StageKind::across_leaves
                            ? "If the fabric is oversubscribed by design, say so: 'ringside check' on the run folder "
                              "takes --set oversubscription=2. Otherwise look at the spines and the routing."
                            : "Look for a cause that all share: a setting, a driver, or the rate of the links.";
    findings_.push_back(std::move(finding));
  }

  bool worked_again(const Result& failure) const {
    const Trial& trial = failure.trial;
    return std::any_of(done_.results.begin(), done_.results.end(), [&](const Result& later) {
      return later.round > failure.round && !later.failed() && later.trial.stage == trial.stage &&
             later.trial.collective == trial.collective && later.trial.hosts == trial.hosts &&
             later.trial.gpus == trial.gpus;
    });
  }

  /// A crash that comes and goes still stands in the way of a pass, by its own log.
  void tell_passing_failures() {
    std::vector<Place> places;
    for (const Result& result : done_.results) {
      if (result.sample.state == Sample::State::failed && !result.explained && worked_again(result))
        places.push_back(result.sample.place);
    }
    if (places.empty()) return;
    findings_.push_back({Code::not_reproduced, Severity::warning,
                         text("{} failed once, and worked when repeated.", counted(std::ssize(places), "case")),
                         "Read the log for the cause. --resume runs the failed launches again.", places});
  }

  void tell_what_all_share(StageKind stage) {
    std::map<Collective, Results> first_launches;
    for (const Result& result : done_.results) {
      if (result.trial.stage == stage && !result.trial.retest && !result.explained)
        first_launches[result.trial.collective].push_back(&result);
    }
    for (auto& [collective, launches] : first_launches) {
      const std::size_t count = launches.size();
      const auto never_worked = [&](const Result* one) { return one->failed() && !worked_again(*one); };
      if (std::all_of(launches.begin(), launches.end(), never_worked)) {
        findings_.push_back({Code::stage_failed,
                             Severity::error,
                             text("In the stage {}, {} gave no valid result in {}, and no single part is to blame.",
                                  name_of(stage), name_of(collective), counted(std::ssize(launches), "case")),
                             "Look for a cause that all share: the launcher, the programs, the settings or the fabric.",
                             {launches.front()->sample.place}});
        continue;
      }
      std::erase_if(launches, [](const Result* one) { return !one->sample.falls_short; });
      if (2 * launches.size() > count && (count > 1 || stage == StageKind::across_leaves))
        tell_fleet_slow(stage, launches);
    }
  }

  void tell_unfinished() {
    std::vector<std::string> not_run;
    std::string reason;
    for (const StageOutcome& stage : done_.outcome.stages) {
      if (stage.state == StageOutcome::State::not_run) {
        not_run.emplace_back(name_of(stage.kind));
        reason = stage.reason;
      } else if (stage.state == StageOutcome::State::unfinished) {
        findings_.push_back({Code::stage_unfinished, Severity::warning,
                             text("The stage {} is unfinished: {}.", name_of(stage.kind), stage.reason),
                             "Go on with: ringside run --resume FOLDER. A short burn-in needs a benchmark that takes "
                             "-N, or more iterations."});
      }
    }
    if (!not_run.empty()) {
      findings_.push_back(
          {Code::stage_unfinished, Severity::warning, text("Not run, as {}: {}.", reason, join(not_run, ", "))});
    }
    if (!done_.results.empty() || !findings_.empty()) return;
    findings_.push_back({Code::stage_unfinished, Severity::warning, "None of the stages has anything to test here.",
                         "Give more hosts, or add the stage nodes."});
  }

  /// A plan of few stages may have no case for a host, as where it is the odd one of two leaves.
  void tell_unused_hosts() {
    if (find_code(findings_, Code::stage_unfinished) != nullptr) return;
    std::vector<bool> used(names_.size());
    for (const Result& result : done_.results) {
      for (const std::size_t host : result.trial.hosts) used[host] = true;
    }
    Hosts unused;
    for (std::size_t host = 0; host < used.size(); ++host) {
      if (!used[host]) unused.push_back(host);
    }
    if (unused.empty()) return;
    findings_.push_back({.code = Code::hosts_untested,
                         .severity = Severity::warning,
                         .message = text("No stage of this plan has a case for {}.", hosts_in_words(unused, names_)),
                         .next_step = "Add the stages nodes and pairs.",
                         .hosts = named(unused)});
  }

  /// Slow launches that no fault accounts for.
  void tell_unexplained() {
    std::vector<Place> once;
    std::vector<Place> open;
    std::map<std::size_t, std::vector<Place>> by_host;
    for (const Result& result : done_.results) {
      if (!result.slow || result.verdict > Verdict::unjudged) continue;
      (result.explained ? once : open).push_back(result.sample.place);
      if (!result.explained || result.trial.hosts.size() > 2) continue;
      for (const std::size_t host : result.trial.hosts) by_host[host].push_back(result.sample.place);
    }
    for (const auto& [host, places] : by_host) {
      if (places.size() < 2) continue;
      findings_.push_back({Code::unstable,
                           Severity::warning,
                           text("{} was in {} slow launches, and did well in others.", names_[host], places.size()),
                           "Look for other jobs on it and for links that flap, then run the plan again.",
                           places,
                           {names_[host]}});
    }
    if (!once.empty()) {
      findings_.push_back({Code::not_reproduced, Severity::warning,
                           text("{} went badly once, and well in a retest.", counted(std::ssize(once), "case")),
                           "If that recurs, lower 'parallel': launches that run at once may share links.", once});
    }
    if (!open.empty()) {
      findings_.push_back({Code::stage_unfinished, Severity::warning,
                           text("No retest has settled {} slower than its peers.",
                                open.size() == 1 ? "a case that is" : text("{} cases, each", open.size())),
                           "Give --resume if the run ended early; otherwise run the plan again.", open});
    }
  }

  const Acceptance& done_;
  const Staging& staging_;
  const std::vector<std::string>& names_;
  Findings findings_;
};

}  // namespace

Findings findings_of(const Acceptance& done, const Staging& staging, const std::vector<std::string>& host_names) {
  return Narrator(done, staging, host_names).tell();
}

}  // namespace ringside::stages
