#include "analysis/compare/variants.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "core/text.h"

namespace ringside {
namespace {

/// Removes a label, whatever its letter case, and gives its value.
std::string take_label(Run& run, std::string_view key) {
  const auto found = std::find_if(run.labels.begin(), run.labels.end(),
                                  [&](const auto& label) { return equal_ignoring_case(label.first, key); });
  return found == run.labels.end() ? "" : run.labels.extract(found).mapped();
}

/// These columns of a table belong to its rows and not to its runs.
std::string variant_of_row(const Row& row, std::string_view by) {
  if (equal_ignoring_case(by, "algorithm")) return row.algorithm;
  if (equal_ignoring_case(by, "protocol")) return row.protocol;
  return equal_ignoring_case(by, "channels") && row.channels > 0 ? std::to_string(row.channels) : "";
}

class VariantSorter {
 public:
  void add(Run run, const std::string& by) {
    const std::string name = take_label(run, by);
    if (!name.empty()) return add_to(name, std::move(run));
    std::map<std::string, std::vector<Row>> rows;
    for (Row& row : std::exchange(run.rows, {})) rows[variant_of_row(row, by)].push_back(std::move(row));
    for (auto& [row_name, its_rows] : rows) {
      run.rows = std::move(its_rows);
      add_to(row_name.empty() ? "(none)" : row_name, run);
    }
  }

  /// Null if there is none. Letter case counts only where it tells two variants apart.
  VariantLogs* find(const std::string& name) {
    if (numbers_.contains(name)) return &variants[numbers_.at(name)];
    const auto found = std::find_if(variants.begin(), variants.end(),
                                    [&](const VariantLogs& one) { return equal_ignoring_case(one.name, name); });
    return found == variants.end() ? nullptr : &*found;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(variants.size());
    for (const VariantLogs& variant : variants) all.push_back(variant.name);
    return all;
  }

  std::vector<VariantLogs> variants;

 private:
  void add_to(const std::string& name, Run run) {
    const auto [entry, fresh] = numbers_.try_emplace(name, variants.size());
    VariantLogs& variant = fresh ? variants.emplace_back(name) : variants[entry->second];
    if (std::string reference = take_label(run, "reference"); !reference.empty()) variant.reference = reference;
    variant.logs.runs.push_back(std::move(run));
  }

  std::map<std::string, std::size_t> numbers_;
};

[[noreturn]] void refuse_lone_variant(const Logs& logs, const std::string& by, const VariantSorter& sorter) {
  if (!sorter.variants.empty() && sorter.variants.front().name != "(none)")
    throw InputError(text("every run has the {} {}; expected two values or more", by, in_quotes(sorter.names()[0])));
  std::set<std::string> keys;
  for (const Run& run : logs.runs) {
    for (const auto& label : run.labels) keys.insert(label.first);
  }
  throw InputError(text("no run has a label or column {} to compare by; {}", in_quotes(by),
                        keys.empty() ? "to compare two logs, give both: ringside compare BASE NEW"
                                     : suggestion(by, {keys.begin(), keys.end()})));
}

/// Gives each variant the exact name of its reference, and the number of those that have one.
std::size_t settle_references(VariantSorter& sorter, const std::string& by, const std::string& reference) {
  std::size_t compared = 0;
  for (VariantLogs& variant : sorter.variants) {
    const std::string wanted = reference.empty() ? variant.reference : reference;
    if (wanted.empty()) continue;
    const VariantLogs* found = sorter.find(wanted);
    if (found == nullptr)
      throw InputError(text("no run has the {} {}; {}", by, in_quotes(wanted), suggestion(wanted, sorter.names())));
    variant.reference = found == &variant ? "" : found->name;
    if (found != &variant) ++compared;
  }
  if (compared == 0)
    throw InputError(
        text("--reference must name the {} to compare the others with; {}", by, suggestion("", sorter.names())));
  return compared;
}

}  // namespace

std::vector<VariantLogs> split_variants(const Logs& logs, const std::string& by, const std::string& reference) {
  VariantSorter sorter;
  for (const Run& run : logs.runs) sorter.add(run, by);
  if (sorter.variants.size() < 2) refuse_lone_variant(logs, by, sorter);
  const std::size_t compared = settle_references(sorter, by, reference);

  for (Run run : logs.evidence) {
    const std::string name = take_label(run, by);
    take_label(run, "reference");
    const std::string file = std::filesystem::path(run.place.file).filename().string();
    VariantLogs* owner = sorter.find(name.empty() ? file.substr(0, file.find('.')) : name);
    if (owner == nullptr && name.empty()) {
      if (compared > 1) {
        throw InputError({run.place.file}, text("this debug log could belong to any {}; expected a file named after "
                                                "one, such as {}.log",
                                                by, sorter.variants.back().name));
      }
      owner = &*std::find_if(sorter.variants.begin(), sorter.variants.end(),
                             [](const VariantLogs& one) { return !one.reference.empty(); });
    }
    if (owner != nullptr) owner->logs.evidence.push_back(std::move(run));
  }
  return std::move(sorter.variants);
}

}  // namespace ringside
