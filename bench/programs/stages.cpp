// Takes a stand-in cluster through the standard stages many times. The arguments are the hosts, the hosts per leaf, the
// trials and what to seed: "healthy", "faults" (one to three) or "large-jobs". Each trial gives a line with its
// verdict, the number of faults that were found, whether they are exactly the seeded ones, the hosts that were blamed
// without having a fault, the rounds and the launches.

#include <algorithm>
#include <iostream>
#include <span>

#include "core/text.h"
#include "core/units.h"
#include "support/stand_in_cluster.h"

namespace ringside {
namespace {

std::vector<SeededFault> faults_to_seed(const StandInCluster& cluster, std::string_view what, int trial,
                                        std::mt19937& random) {
  if (what == "faults") return cluster.draw_faults(1 + trial % 3, random);
  if (what == "large-jobs") return {{SeededFault::Kind::large_jobs, random() % cluster.names.size()}};
  return {};
}

void explain_miss(int trial, const std::vector<SeededFault>& faults, const stages::Acceptance& done) {
  for (const SeededFault& fault : faults) {
    std::cerr << text("trial {} seeded: kind {}, host {}, rail {}, speed {}\n", trial, static_cast<int>(fault.kind),
                      fault.host, fault.rail, fault.speed);
  }
  for (const Finding& finding : done.findings) std::cerr << "  " << finding.message << '\n';
  for (const stages::Result& result : done.results) {
    if (result.explained || result.verdict == Verdict::pass) continue;
    std::cerr << text("  trial {}, {}: {} at {:.4g} GB/s, where {:.4g} are expected\n", trial,
                      name_of(result.trial.stage), name_of(result.verdict), result.sample.gbs.value_or(0),
                      result.sample.expected_gbs.value_or(0));
  }
}

void run_trials(std::span<char*> words) {
  const auto number = [&](std::size_t at) { return static_cast<std::size_t>(to_integer(words[at]).value_or(1)); };
  StandInCluster cluster(number(1), number(2));
  for (int trial = 0; trial < static_cast<int>(number(3)); ++trial) {
    std::mt19937 random(trial);
    const std::vector<SeededFault> faults = faults_to_seed(cluster, words[4], trial, random);
    const stages::Acceptance done = cluster.accept(faults, random);
    const auto is_innocent = [&](const stages::Fault& found) {
      return found.blames() && std::none_of(faults.begin(), faults.end(), [&](const SeededFault& seeded) {
               return seeded.host == found.hosts.front();
             });
    };
    const std::vector<stages::Fault>& found = done.outcome.faults;
    const bool exact = cluster.is_exact(done, faults);
    if (!exact || (faults.empty() && done.verdict != Verdict::pass)) explain_miss(trial, faults, done);
    std::cout << text("{} {} {} {} {} {}\n", name_of(done.verdict), found.size(), exact ? 1 : 0,
                      std::count_if(found.begin(), found.end(), is_innocent), done.results.back().round,
                      done.results.size())
              << std::flush;
  }
}

}  // namespace
}  // namespace ringside

int main(int count, char** words) {
  if (count != 5) {
    std::cerr << "usage: ringside-stages HOSTS HOSTS_PER_LEAF TRIALS healthy|faults|large-jobs\n";
    return 2;
  }
  try {
    ringside::run_trials({words, static_cast<std::size_t>(count)});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
  return 0;
}
