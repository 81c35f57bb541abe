#include "analysis/plan/untested.h"

#include <set>
#include <string>
#include <vector>

#include "core/code.h"
#include "core/text.h"

namespace ringside {

Findings untested_hosts_of(const Manifest& manifest) {
  if (manifest.kind != Plan::Kind::acceptance) return {};
  std::set<std::string> alone;
  std::set<std::string> together;
  const Case* smallest = nullptr;
  for (const Case& one : manifest.cases) {
    for (const PlanHost& host : one.hosts) (one.nodes == 1 ? alone : together).insert(host.name);
    if (one.nodes > 1 && (smallest == nullptr || one.nodes < smallest->nodes)) smallest = &one;
  }
  Findings findings;
  const auto add = [&](const std::set<std::string>& tested, const char* kind, const std::string& next_step) {
    std::vector<std::string> rest = host_names_of(manifest.hosts);
    std::erase_if(rest, [&](const std::string& name) { return tested.contains(name); });
    if (tested.empty() || rest.empty()) return;
    findings.push_back({.code = Code::hosts_untested,
                        .severity = Severity::warning,
                        .message = text("No case {} runs on {}, so that is left untested.", kind, some_of(rest)),
                        .next_step = next_step,
                        .hosts = rest});
  };
  add(alone, "of one node",
      text("{} runs alone each host that the launcher can reach and that has the slots.",
           manifest.folder.empty() ? "The plan" : "ringside run --resume " + shell_word(manifest.folder)));
  add(together, "across nodes",
      "To test every host, use a plan with 'stages', or 'ringside run accept'. Take spare hosts out of the list.");
  if (findings.empty() && smallest != nullptr && smallest->nodes < std::ssize(manifest.hosts)) {
    findings.push_back({Code::first_hosts_only, Severity::info,
                        text("{} runs on the first {} hosts only; the others take part in larger cases.",
                             smallest->topology, smallest->nodes),
                        "To test every pair, use a plan with 'stages' or 'scan'."});
  }
  return findings;
}

}  // namespace ringside
