#include "core/verdict.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/text.h"

namespace ringside {

std::string_view name_of(Verdict verdict) {
  return std::array{"planned", "pass", "unjudged", "fail", "invalid"}.at(static_cast<std::size_t>(verdict));
}

int exit_status_of(Verdict verdict) {
  if (verdict == Verdict::unjudged) return 3;
  return verdict <= Verdict::pass ? 0 : 1;
}

bool is_doubt(const Finding& finding) {
  const Role role = role_of(finding.code);
  return finding.severity == Severity::warning &&
         (role == Role::failure || role == Role::shortfall || role == Role::doubt);
}

Verdict verdict_given_proof(const Findings& findings) {
  Verdict verdict = Verdict::pass;
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::error) {
      verdict = std::max(verdict, role_of(finding.code) == Role::failure ? Verdict::invalid : Verdict::fail);
    } else if (is_doubt(finding)) {
      verdict = std::max(verdict, Verdict::unjudged);
    }
  }
  return verdict;
}

Verdict verdict_of(const Findings& findings) {
  const bool proven = std::any_of(findings.begin(), findings.end(),
                                  [](const Finding& finding) { return role_of(finding.code) == Role::proof; });
  return std::max(verdict_given_proof(findings), proven ? Verdict::pass : Verdict::unjudged);
}

Blamed blamed_by(const Findings& findings, Verdict verdict) {
  std::set<int> ranks;
  std::set<std::string> hosts;
  for (const Finding& finding : findings) {
    if (verdict < Verdict::fail || !finding.blames || finding.severity == Severity::info) continue;
    ranks.insert(finding.ranks.begin(), finding.ranks.end());
    hosts.insert(finding.hosts.begin(), finding.hosts.end());
  }
  return {{ranks.begin(), ranks.end()}, {hosts.begin(), hosts.end()}};
}

std::string blamed_in_words(const Blamed& blamed) {
  std::vector<std::string> culprits = blamed.hosts;
  if (!blamed.ranks.empty())
    culprits.insert(culprits.begin(), text("{} {}", blamed.ranks.size() == 1 ? "rank" : "ranks", as_ranges(blamed.ranks)));
  return some_of(culprits);
}

}  // namespace ringside
