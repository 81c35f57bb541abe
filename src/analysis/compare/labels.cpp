#include "analysis/compare/labels.h"

#include <algorithm>
#include <set>

#include "core/text.h"

namespace ringside {
namespace {

bool label_is_among(const std::string& key, std::initializer_list<std::string_view> names) {
  std::string name = lower(key);
  for (const std::string_view suffix : {"_id", "_index", "_no", "_number"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool counts_samples(const std::string& key) { return label_is_among(key, {"cycle", "iteration", "iter", "sample"}); }

bool counts_repeats(const std::string& key) {
  return counts_samples(key) || label_is_among(key, {"replicate", "repeat", "repetition", "rep", "run", "trial",
                                                     "process", "pid", "job", "seed", "attempt"});
}

std::set<std::string> distinct_label_values(const RunPointers& runs, const std::string& key) {
  std::set<std::string> values;
  for (const Run* run : runs) values.insert(label_values(*run, {key}).front());
  return values;
}

}  // namespace

bool names_host(const std::string& key) { return label_is_among(key, {"host", "hostname", "node", "nodename"}); }

LabelRoles label_roles(const RunPointers& base, const RunPointers& changed) {
  std::set<std::string> keys;
  for (const RunPointers* side : {&base, &changed}) {
    for (const Run* run : *side) {
      for (const auto& label : run->labels) keys.insert(label.first);
    }
  }
  LabelRoles roles;
  for (const std::string& key : keys) {
    const std::set<std::string> before = distinct_label_values(base, key);
    const std::set<std::string> after = distinct_label_values(changed, key);
    if (counts_repeats(key) || names_host(key) || (before.size() < 2 && after.size() < 2)) continue;
    const std::size_t shared =
        std::count_if(before.begin(), before.end(), [&](const std::string& value) { return after.contains(value); });
    // A column of dates or of readings may share a value by chance, but not half of them.
    const bool swept = shared > 0 && 2 * shared >= std::min(before.size(), after.size());
    (swept ? roles.swept : roles.pooled).push_back(key);
  }
  return roles;
}

std::vector<std::string> label_values(const Run& run, const std::vector<std::string>& keys) {
  std::vector<std::string> values;
  values.reserve(keys.size());
  for (const std::string& key : keys) values.push_back(run.labels.contains(key) ? run.labels.at(key) : "");
  return values;
}

std::map<std::string, std::string> labels_in_common(const RunPointers& runs) {
  std::map<std::string, std::string> labels = runs.front()->labels;
  std::erase_if(labels, [&](const auto& label) {
    return counts_repeats(label.first) || distinct_label_values(runs, label.first).size() > 1;
  });
  return labels;
}

std::vector<RunPointers> runs_by_process(const RunPointers& runs) {
  std::vector<RunPointers> processes;
  std::map<std::pair<std::string, std::map<std::string, std::string>>, std::size_t> known;
  for (const Run* run : runs) {
    std::map<std::string, std::string> labels = run->labels;
    std::size_t process = processes.size();
    if (std::erase_if(labels, [](const auto& label) { return counts_samples(label.first); }) > 0) {
      std::erase_if(labels, [](const auto& label) { return !counts_repeats(label.first); });
      process = known.try_emplace({run->place.file, std::move(labels)}, process).first->second;
    }
    if (process == processes.size()) processes.emplace_back();
    processes[process].push_back(run);
  }
  return processes;
}

}  // namespace ringside
