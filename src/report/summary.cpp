#include "report/summary.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <set>

#include "core/code.h"
#include "core/host_list.h"
#include "core/shortened.h"
#include "core/text.h"
#include "report/dates.h"
#include "report/drain.h"

namespace ringside {
namespace {

constexpr std::size_t most_main_findings = 3;

/// A cause that no log shows.
bool is_surmise(const Finding& cause) { return cause.severity == Severity::info || cause.code == Code::suspects; }

/// Picks findings one after the other, each the first of those left that is wanted.
class MainFindings {
 public:
  explicit MainFindings(const Findings& findings) : findings_(findings) {}

  void choose_for_good_verdict() {
    if (!choose(is_error)) choose([](const Finding& one) { return role_of(one.code) == Role::proof; });
    choose(matters);
  }

  /// What happened, who or what is behind it, and then other faults before more of the same.
  void choose_for(Verdict verdict) {
    if (!(verdict == Verdict::unjudged ? choose(is_doubt) : choose(is_error))) choose(matters);
    // Of two doubts, the second may be the one that says what would settle it.
    if (verdict == Verdict::unjudged)
      choose([](const Finding& one) { return is_doubt(one) && role_of(one.code) == Role::doubt; });
    choose([](const Finding& one) { return is_cause(one) && !is_surmise(one); });
    if (!has([](const Finding& one) { return one.blames; })) choose(blames);
    const bool explained = has([](const Finding& one) { return is_cause(one) || one.blames; });
    if (!explained) choose(is_cause);
    choose([&](const Finding& one) {
      return is_fault(one) && one.code != Code::below_expected &&
             !has([&](const Finding& chosen) { return chosen.code == one.code; });
    });
    while (choose(blames) || (!explained && choose(is_fault))) continue;
  }

  const Findings& chosen() const { return chosen_; }

 private:
  static bool is_error(const Finding& one) { return one.severity == Severity::error; }
  static bool matters(const Finding& one) { return one.severity != Severity::info; }
  static bool blames(const Finding& one) { return matters(one) && one.blames; }
  static bool is_cause(const Finding& one) { return role_of(one.code) == Role::cause; }
  static bool is_fault(const Finding& one) { return is_error(one) && role_of(one.code) <= Role::shortfall; }

  bool has(const std::function<bool(const Finding&)>& wanted) const {
    return std::any_of(chosen_.begin(), chosen_.end(), wanted);
  }

  bool choose(const std::function<bool(const Finding&)>& wanted) {
    for (const Finding& one : findings_) {
      if (chosen_.size() == most_main_findings || !wanted(one) || !taken_.insert(&one).second) continue;
      chosen_.push_back(one);
      return true;
    }
    return false;
  }

  const Findings& findings_;
  std::set<const Finding*> taken_;
  Findings chosen_;
};

std::string some_of_set(const std::set<std::string>& items) { return some_of({items.begin(), items.end()}); }

/// Of many logs only a sample is read again, which has the first and the last.
std::string dates_in_words(const RunSetup& setup) {
  constexpr std::size_t most_read = 8;
  if (!setup.dates.empty()) return span_in_words(setup.dates);
  std::set<std::string> logged;
  std::set<std::string> written;
  std::size_t number = 0;
  for (const std::string& file : setup.files) {
    if (number % (setup.files.size() / most_read + 1) == 0 || number + 1 == setup.files.size())
      logged.insert(logged_date(file));
    written.insert(modification_date(file));
    ++number;
  }
  logged.erase("");
  written.erase("");
  if (!logged.empty() || written.empty()) return span_in_words(logged);
  return span_in_words(written) + ", by the files' times";
}

std::string nodes_in_words(const RunSetup& setup) {
  constexpr std::size_t longest_list = 60;
  if (setup.hosts.empty()) return setup.most_nodes > 0 ? counted(setup.most_nodes, "node") : "";
  const std::string list = compact_host_list(in_host_order({setup.hosts.begin(), setup.hosts.end()}));
  const auto count = std::max<std::int64_t>(std::ssize(setup.hosts), setup.most_nodes);
  return counted(count, "node") + (list.size() > longest_list ? "" : " (" + list + ")");
}

}  // namespace

Summary summary_of(Verdict verdict, const Findings& findings) {
  MainFindings main(findings);
  if (verdict <= Verdict::pass) {
    main.choose_for_good_verdict();
  } else {
    main.choose_for(verdict);
  }
  const Blamed blamed = blamed_by(findings, verdict);
  return {.verdict = verdict, .blamed = blamed, .main = main.chosen(), .drain = drain_advice(findings, blamed)};
}

void add_fact(Summary& summary, const std::string& name, const std::string& value) {
  if (!value.empty()) summary.facts.push_back({name, value});
}

void add_setup(Summary& summary, const RunSetup& setup) {
  add_fact(summary, "Date", dates_in_words(setup));
  std::vector<std::string> hardware = {nodes_in_words(setup), some_of_set(setup.gpus), some_of_set(setup.networks)};
  std::erase(hardware, "");
  add_fact(summary, "Hardware", join(hardware, "; "));
  add_fact(summary, "Software", some_of_set(setup.software));
}

std::string culprits_of(const Summary& summary) {
  constexpr std::size_t most_spelt_out = 8;
  constexpr std::size_t longest_list = 200;
  const Blamed& blamed = summary.blamed;
  if (summary.verdict < Verdict::fail) return "";
  if (blamed.hosts.empty() && blamed.ranks.empty()) return "No host is shown to be at fault.";
  if (blamed.hosts.size() < most_spelt_out) return blamed_in_words(blamed);
  return text("{}: {}", counted(std::ssize(blamed.hosts), "host"),
              shortened(compact_host_list(in_host_order(blamed.hosts)), longest_list));
}

std::vector<std::string> next_steps_of(const Summary& summary) {
  const auto explains = [](const Finding& one) {
    return one.blames || (role_of(one.code) == Role::cause && !is_surmise(one));
  };
  Findings findings = summary.main;
  const bool explained = std::stable_partition(findings.begin(), findings.end(), explains) != findings.begin();
  std::vector<std::string> steps;
  for (const Finding& one : findings) {
    // Once the cause is known, the general steps towards finding it are of no use.
    const bool general = one.code == Code::below_expected || one.code == Code::below_threshold ||
                         one.code == Code::slower || one.code == Code::run_failed || one.code == Code::job_hung;
    if (!(explained && general) && !one.next_step.empty() && std::count(steps.begin(), steps.end(), one.next_step) == 0)
      steps.push_back(one.next_step);
  }
  return steps;
}

std::string role_in_words(const Finding& finding, Verdict verdict) {
  if (role_of(finding.code) == Role::proof) return "Result";
  if (verdict <= Verdict::pass) return finding.severity == Severity::error ? "Error" : "Warning";
  if (role_of(finding.code) == Role::cause) return is_surmise(finding) ? "Possible causes" : "Likely cause";
  return verdict == Verdict::unjudged ? "In doubt" : "What happened";
}

}  // namespace ringside
