#include "report/compare.h"

#include <set>

#include "core/text.h"
#include "report/dates.h"
#include "report/job.h"
#include "report/json.h"

namespace ringside {
namespace {

Json compared_run_json(const Run& run, const std::string& variant) {
  return {{"collective", or_null(collective_name(run))},
          {"ranks", or_null(run.ranks)},
          {"nodes", or_null(run.nodes)},
          {"group", run.group},
          {"hosts", run.hosts},
          {"variant", or_null(variant)},
          {"labels", run.labels}};
}

Json statistics_json(const Statistics& side) {
  return {{"samples", side.samples},
          {"processes", side.processes},
          {"median_seconds", side.median_seconds},
          {"p95_seconds", side.p95_seconds},
          {"min_seconds", side.min_seconds},
          {"max_seconds", side.max_seconds},
          {"cv_percent", or_null(side.cv_percent)},
          {"median_busbw_gbs", or_null(side.median_busbw_gbs)}};
}

Json compared_size_json(const SizeComparison& size) {
  return {{"total_bytes", size.total_bytes},
          {"verdict", name_of(size.verdict)},
          {"change_percent", size.change_percent},
          {"change_low_percent", size.interval ? Json(size.interval->low) : Json()},
          {"change_high_percent", size.interval ? Json(size.interval->high) : Json()},
          {"base", statistics_json(size.base)},
          {"new", statistics_json(size.changed)}};
}

std::string compare_json_text(const Comparisons& result) {
  Json unmatched = Json::array();
  for (const Unmatched& one : result.unmatched) {
    Json object = compared_run_json(one.run, one.variant);
    object.update({{"side", one.in_base ? "base" : "new"},
                   {"file", one.run.place.file},
                   {"line", one.run.place.line},
                   {"reason", one.reason}});
    unmatched.push_back(std::move(object));
  }
  return json_text({{"verdict", verdict_name(result)},
                    {"blamed", blamed_json(blamed_by(result.findings, verdict_of(result)))},
                    {"findings", findings_json(result.findings)},
                    {"comparisons", comparisons_json(result.comparisons)},
                    {"unmatched", unmatched},
                    {"job", result.job ? job_change_json(*result.job) : Json()}});
}

/// One line of the CSV: the JSON's keys, with those of a side prefixed by its name.
Json flat_compared_size(const Comparison& comparison, const SizeComparison& size, const std::set<std::string>& labels) {
  Json line = compared_run_json(comparison.subject, comparison.variant);
  line.erase("labels");
  line.erase("hosts");
  line["reference"] = comparison.reference;
  const Json nested = compared_size_json(size);
  for (const auto& [key, value] : nested.items()) {
    if (!value.is_object()) line[key] = value;
  }
  for (const std::string side : {"base", "new"}) {
    for (const auto& [key, value] : nested[side].items()) line[text("{}_{}", side, key)] = value;
  }
  for (const std::string& key : labels) {
    const auto label = comparison.subject.labels.find(key);
    line[line.contains(key) ? "label_" + key : key] = label == comparison.subject.labels.end() ? "" : label->second;
  }
  // A label of this name has only the first few.
  if (!comparison.subject.hosts.empty() || !line.contains("hosts")) line["hosts"] = join(comparison.subject.hosts, " ");
  line.emplace("base_date", comparison.base_date);
  line.emplace("new_date", comparison.changed_date);
  line.emplace("valid", !comparison.invalid);
  return line;
}

Table compare_csv(const Comparisons& result) {
  std::set<std::string> labels;
  for (const Comparison& comparison : result.comparisons) {
    for (const auto& label : comparison.subject.labels) labels.insert(label.first);
  }
  Table table;
  const Json titles = flat_compared_size({}, {}, labels);
  for (const auto& item : titles.items()) table.columns.push_back({item.key()});
  const auto first_date = [](const RunSetup& side) {
    return side.files.empty() ? "" : logged_date(*side.files.begin());
  };
  const std::string base_date = first_date(result.base);
  const std::string changed_date = first_date(result.changed);
  for (Comparison comparison : result.comparisons) {
    if (comparison.base_date.empty()) comparison.base_date = base_date;
    if (comparison.changed_date.empty()) comparison.changed_date = changed_date;
    for (const SizeComparison& size : comparison.sizes) {
      std::vector<std::string>& row = table.rows.emplace_back();
      for (const Json& cell : flat_compared_size(comparison, size, labels)) row.push_back(cell_of(cell));
    }
  }
  return table;
}

}  // namespace

Json comparisons_json(const std::vector<Comparison>& comparisons) {
  Json list = Json::array();
  for (const Comparison& comparison : comparisons) {
    Json sizes = Json::array();
    for (const SizeComparison& size : comparison.sizes) sizes.push_back(compared_size_json(size));
    Json object = compared_run_json(comparison.subject, comparison.variant);
    object.update({{"reference", or_null(comparison.reference)},
                   {"verdict", name_of(comparison.verdict)},
                   {"valid", !comparison.invalid},
                   {"shape", or_null(comparison.shape)},
                   {"summary", comparison.summary},
                   {"change_percent", or_null(quoted_change_of(comparison))},
                   {"changed", names_of(comparison.codes)},
                   {"sizes", sizes}});
    list.push_back(std::move(object));
  }
  return list;
}

Report compare_report(const Comparisons& result) {
  return {[&] { return result.job ? job_change_document(result) : compare_document(result); },
          [&] { return compare_json_text(result); },
          [&] {
            return with_overall_verdict(result.job ? job_change_csv(*result.job) : compare_csv(result),
                                        verdict_name(result));
          }};
}

}  // namespace ringside
