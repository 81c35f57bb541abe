#include "report/summary.h"

#include <algorithm>
#include <cstdint>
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

/// What happened, then who or what is behind it.
Findings main_findings(const Findings& findings, Verdict verdict) {
  std::vector<const Finding*> chosen;
  const auto choose = [&](auto wanted) {
    const auto found = std::find_if(findings.begin(), findings.end(), [&](const Finding& one) {
      return wanted(one) && std::count(chosen.begin(), chosen.end(), &one) == 0;
    });
    if (found == findings.end() || chosen.size() == most_main_findings) return false;
    chosen.push_back(&*found);
    return true;
  };
  const auto is_error = [](const Finding& one) { return one.severity == Severity::error; };
  const auto matters = [](const Finding& one) { return one.severity != Severity::info; };
  const auto blames = [&](const Finding& one) { return matters(one) && one.blames; };
  const auto is_cause = [](const Finding& one) { return role_of(one.code) == Role::cause; };
  if (verdict <= Verdict::pass) {
    if (!choose(is_error)) choose([](const Finding& one) { return role_of(one.code) == Role::proof; });
    choose(matters);
  } else {
    if (!(verdict == Verdict::unjudged ? choose(is_doubt) : choose(is_error))) choose(matters);
    // Of two doubts, the second may be the one that says what would settle it.
    if (verdict == Verdict::unjudged)
      choose([](const Finding& one) { return is_doubt(one) && role_of(one.code) == Role::doubt; });
    choose([&](const Finding& one) { return is_cause(one) && matters(one) && one.code != Code::suspects; });
    while (choose(blames)) continue;
    const auto explains = [&](const Finding* one) { return is_cause(*one) || one->blames; };
    if (std::none_of(chosen.begin(), chosen.end(), explains)) choose(is_cause);
  }
  Findings main;
  for (const Finding* finding : chosen) main.push_back(*finding);
  return main;
}

std::string some_of_set(const std::set<std::string>& items) { return some_of({items.begin(), items.end()}); }

std::string nodes_in_words(const RunSetup& setup) {
  constexpr std::size_t longest_list = 60;
  if (setup.hosts.empty()) return setup.most_nodes > 0 ? counted(setup.most_nodes, "node") : "";
  const std::string list = compact_host_list(in_host_order({setup.hosts.begin(), setup.hosts.end()}));
  const auto count = std::max<std::int64_t>(std::ssize(setup.hosts), setup.most_nodes);
  return counted(count, "node") + (list.size() > longest_list ? "" : " (" + list + ")");
}

}  // namespace

Summary summary_of(Verdict verdict, const Findings& findings) {
  Summary summary{.verdict = verdict, .blamed = blamed_by(findings, verdict), .main = main_findings(findings, verdict)};
  summary.drain = drain_advice(findings, summary.blamed);
  return summary;
}

void add_fact(Summary& summary, const std::string& name, const std::string& value) {
  if (!value.empty()) summary.facts.push_back({name, value});
}

void add_setup(Summary& summary, const RunSetup& setup) {
  std::set<std::string> written;
  for (const std::string& file : setup.dates.empty() ? setup.files : std::set<std::string>{})
    written.insert(modification_date(file));
  written.erase("");
  add_fact(summary, "Date",
           written.empty() ? span_in_words(setup.dates) : span_in_words(written) + ", by the files' times");
  std::vector<std::string> hardware = {nodes_in_words(setup), some_of_set(setup.gpus), some_of_set(setup.networks)};
  std::erase(hardware, "");
  add_fact(summary, "Hardware", join(hardware, "; "));
  add_fact(summary, "Software", some_of_set(setup.software));
}

std::string first_word_of(const std::string& headline) { return headline.substr(0, headline.find(' ')); }

std::string culprits_of(const Summary& summary) {
  constexpr std::size_t most_spelt_out = 8;
  constexpr std::size_t longest_list = 200;
  const Blamed& blamed = summary.blamed;
  if (summary.verdict < Verdict::fail) return "";
  if (blamed.hosts.empty() && blamed.ranks.empty()) return "No single host";
  if (blamed.hosts.size() < most_spelt_out) return blamed_in_words(blamed);
  return text("{}: {}", counted(std::ssize(blamed.hosts), "host"),
              shortened(compact_host_list(in_host_order(blamed.hosts)), longest_list));
}

std::vector<std::string> next_steps_of(const Summary& summary) {
  std::vector<std::string> steps;
  for (const bool of_cause : {true, false}) {
    // Once the cause is known, the steps towards finding it are of no use.
    if (!steps.empty() && summary.verdict != Verdict::unjudged) break;
    for (const Finding& finding : summary.main) {
      const bool cause = finding.blames || (role_of(finding.code) == Role::cause && finding.severity != Severity::info);
      if (cause == of_cause && !finding.next_step.empty() &&
          std::count(steps.begin(), steps.end(), finding.next_step) == 0)
        steps.push_back(finding.next_step);
    }
  }
  return steps;
}

std::string role_in_words(const Finding& finding, Verdict verdict) {
  if (role_of(finding.code) == Role::proof) return "Result";
  if (verdict <= Verdict::pass) return finding.severity == Severity::error ? "Error" : "Warning";
  if (role_of(finding.code) == Role::cause) return finding.severity == Severity::info ? "Possible cause" : "Cause";
  return verdict == Verdict::unjudged ? "In doubt" : "What happened";
}

}  // namespace ringside
