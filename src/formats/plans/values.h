#pragma once

// The values that both plan formats hold. Launchers paste host names, logins, interfaces and their own path into
// a remote shell's command line, so those are limited to characters that mean nothing to a shell.

#include <set>
#include <string>
#include <vector>

#include "formats/yaml.h"
#include "records/plan.h"

namespace ringside {

constexpr int most_plan_hosts = 4096;
constexpr int most_plan_ranks_per_node = 1024;
constexpr int most_plan_cases = 20000;
constexpr int most_staged_cases = 50000;
constexpr int most_parallel_launches = 256;

/// A map's entry; null if it is absent or has no value.
const Yaml* given(const Yaml& map, std::string_view key);
/// The items of a list, or a single value as a list of one.
std::vector<Yaml> items_of(const Yaml& node);

/// A single value without control characters.
std::string plan_text(const Yaml& node);
/// Likewise; the items of a list are joined by commas.
std::string plan_list_text(const Yaml& node);
/// Letters, digits and `punctuation`, not beginning with a hyphen.
std::string plan_word(const Yaml& node, std::string_view punctuation);
/// Made absolute, so that it can't be taken for an option.
std::string plan_path(const Yaml& node, const std::string& base_folder);
/// As plan_path, but a name without a slash stays, to be found on the PATH.
std::string plan_program(const Yaml& node, const std::string& base_folder);
std::string plan_launcher_path(const Yaml& node, const std::string& base_folder);
/// A built-in machine's name, or a path.
std::string plan_machine(const Yaml& node, const std::string& base_folder);
std::vector<std::string> plan_library_path(const Yaml& node, const std::string& base_folder);
/// A list of words, or one string that is split at blanks outside quotes. Nothing is expanded.
std::vector<std::string> plan_options(const Yaml& node);
std::vector<std::string> plan_ssh_options(const Yaml& node);
/// Variables without a value are left out.
Environment plan_environment(const Yaml& node);
std::map<Collective, Environment> plan_collective_environment(const Yaml& node);
/// Names, Slurm's ranges and the lines of a host file, or maps.
std::vector<PlanHost> plan_hosts(const Yaml& node);
/// Seconds from "90s", "30min" or "2h".
double plan_duration(const Yaml& node);
/// "80%" or 0.8.
double plan_share(const Yaml& node);
/// A collective that is the key of `entry`, and not yet in `seen`.
Collective collective_of_key(const Yaml& entry, std::set<Collective>& seen);

}  // namespace ringside
