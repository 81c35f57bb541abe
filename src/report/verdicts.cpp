#include "report/verdicts.h"

#include <algorithm>
#include <cstdint>

#include "core/host_list.h"
#include "core/parse_code.h"
#include "core/text.h"
#include "report/json.h"

namespace ringside {
namespace {

/// Empty unless the key holds a string or a number.
std::string json_word(const Json& object, const char* key) {
  const auto value = object.find(key);
  return value == object.end() || value->is_structured() ? "" : cell_of(*value);
}

std::vector<std::string> json_words(const Json& object, const char* key) {
  std::vector<std::string> words;
  const auto list = object.find(key);
  if (list == object.end() || !list->is_array()) return words;
  for (const Json& item : *list) words.push_back(cell_of(item));
  return words;
}

WordedVerdict worded_verdict(const std::string& word) {
  if (word == "planned") return {word, Verdict::planned};
  if (word == "pass" || word == "same" || word == "faster") return {word, Verdict::pass};
  if (word == "fail" || word == "slower") return {word, Verdict::fail};
  return {word, word == "invalid" ? Verdict::invalid : Verdict::unjudged};
}

Finding finding_from_json(const Json& object) {
  const std::string severity = json_word(object, "severity");
  Finding finding{.code = parse_code(json_word(object, "code")),
                  .severity = severity == "error"     ? Severity::error
                              : severity == "warning" ? Severity::warning
                                                      : Severity::info,
                  .message = json_word(object, "message"),
                  .next_step = json_word(object, "next_step"),
                  .hosts = json_words(object, "hosts")};
  for (const Json& place : object.at("evidence"))
    finding.evidence.push_back(
        {place.at("file"), place.at("line").is_null() ? 0 : place.at("line").get<std::int64_t>()});
  return finding;
}

/// A log's name often holds a job's number, so it is used only where no hosts tell the runs apart.
std::string name_of_case(const Json& object, const CaseVerdict& one) {
  constexpr std::size_t longest_list = 80;
  if (const std::string label = json_word(object, "label"); !label.empty()) return label;
  std::vector<std::string> parts = {json_word(object, "name"), one.collective};
  for (const char* key : {"ranks", "nodes", "total_bytes", "group", "variant", "reference", "setting"}) {
    const std::string value = json_word(object, key);
    if (!value.empty() && value != "world") parts.push_back(text("{}={}", key, value));
  }
  if (const auto labels = object.find("labels"); labels != object.end() && labels->is_object()) {
    for (const auto& [key, value] : labels->items()) {
      if (key != "hosts" || one.hosts.empty()) parts.push_back(text("{}={}", key, cell_of(value)));
    }
  }
  const std::string hosts = compact_host_list(in_host_order(one.hosts));
  if (hosts.empty()) parts.push_back(one.file.substr(one.file.rfind('/') + 1));
  if (!hosts.empty() && hosts.size() <= longest_list) parts.push_back("on " + hosts);
  std::erase(parts, "");
  return parts.empty() ? one.list : join(parts, " ");
}

CaseVerdict case_from_json(const std::string& list, const Json& object) {
  CaseVerdict one{.list = list,
                  .verdict = worded_verdict(json_word(object, "verdict")),
                  .collective = json_word(object, "collective"),
                  .hosts = json_words(object, "hosts"),
                  .file = json_word(object, object.contains("log") ? "log" : "file")};
  if (json_word(object, "valid") == "false" && one.verdict.meaning != Verdict::fail)
    one.verdict = worded_verdict("invalid");
  if (const std::string host = json_word(object, "host"); !host.empty()) one.hosts.push_back(host);
  one.name = name_of_case(object, one);
  std::vector<std::string> remarks = {join(json_words(object, "codes"), ", "), json_word(object, "summary"),
                                      json_word(object, "reason")};
  std::erase(remarks, "");
  one.remarks = join(remarks, "; ");
  for (const auto& [key, value] : object.items()) {
    if (value.is_number()) one.values[key] = value;
  }
  return one;
}

void add_cases_in(const std::string& list, const Json& objects, std::vector<CaseVerdict>& cases) {
  std::map<std::string, int> uses;
  for (const Json& object : objects) {
    if (!object.is_object() || !object.contains("verdict")) continue;
    CaseVerdict& one = cases.emplace_back(case_from_json(list, object));
    // A numbered name may be taken too, by a label that ends so.
    for (int use = ++uses[one.name]; use > 1; use = ++uses[one.name]) one.name += text(" #{}", use);
  }
}

/// As JSON's text is.
std::string as_valid_utf8(const std::string& words) {
  return Json::parse(Json(words).dump(-1, ' ', false, Json::error_handler_t::replace));
}

/// Those of cases, and of the members of a history's series.
void add_hosts_in(const Json& objects, std::set<std::string>& hosts) {
  for (const Json& object : objects) {
    if (!object.is_object()) continue;
    for (const std::string& host : json_words(object, "hosts")) hosts.insert(host);
    if (object.contains("members")) add_hosts_in(object.at("members"), hosts);
  }
}

}  // namespace

Verdicts verdicts_of_error(const std::string& command, const std::string& message) {
  return {.command = command, .headline = as_valid_utf8(message), .verdict = worded_verdict("error")};
}

Verdicts verdicts_of(const Report& report, const std::string& command) {
  const Json json = Json::parse(report.json());
  const std::string word = report.verdict ? std::string(name_of(*report.verdict)) : json_word(json, "verdict");
  if (word.empty())
    throw InputError("this result has no verdict, which junit, prometheus and drain need; use --format json");
  Verdicts verdicts{.command = command,
                    .plan = json_word(json, "name"),
                    .date = json_word(json, "date"),
                    .headline = as_valid_utf8(report.document().verdict),
                    .verdict = worded_verdict(word)};
  for (const auto& [key, value] : json.items()) {
    if (key == "findings") {
      for (const Json& finding : value) verdicts.findings.push_back(finding_from_json(finding));
    } else if (key == "blamed") {
      verdicts.blamed = {value.at("ranks"), value.at("hosts")};
    } else if (value.is_array()) {
      add_cases_in(key, value, verdicts.cases);
      add_hosts_in(value, verdicts.hosts);
    }
  }
  for (const CaseVerdict& one : verdicts.cases) verdicts.hosts.insert(one.hosts.begin(), one.hosts.end());
  // A plan that cannot pass.
  if (verdicts.verdict.meaning == Verdict::planned && verdict_given_proof(verdicts.findings) >= Verdict::fail)
    verdicts.verdict.meaning = Verdict::fail;
  return verdicts;
}

}  // namespace ringside
