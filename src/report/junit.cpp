// CI systems count a skipped test as green. So what is shown to be bad is a <failure>, and what can't be told is an
// <error>. The file is red exactly when the command's exit status is not 0.
#include <pugixml.hpp>

#include <map>
#include <sstream>

#include "core/text.h"
#include "report/verdicts.h"

namespace ringside {
namespace {

/// XML 1.0 has no way to write these characters, not even as references.
std::string xml_characters(const std::string& words) {
  std::string plain = without_controls(words);
  for (const std::string_view refused : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (std::size_t at = plain.find(refused); at != std::string::npos; at = plain.find(refused, at))
      plain.replace(at, refused.size(), "?");
  }
  return plain;
}

void set_xml_attribute(pugi::xml_node node, const char* name, const std::string& value) {
  if (!value.empty()) node.append_attribute(name) = xml_characters(value).c_str();
}

std::string findings_as_text(const std::vector<const Finding*>& findings) {
  constexpr std::size_t most_shown = 50;
  Document document;
  for (const Finding* finding : findings) {
    if (document.blocks.size() < most_shown) document.blocks.emplace_back(*finding);
  }
  return render_text(document);
}

class JunitWriter {
 public:
  explicit JunitWriter(const Verdicts& verdicts)
      : verdicts_(verdicts),
        name_("ringside" + (verdicts.command.empty() ? "" : "." + verdicts.command) +
              (verdicts.plan.empty() ? "" : "." + verdicts.plan)) {
    pugi::xml_node declaration = xml_.append_child(pugi::node_declaration);
    declaration.append_attribute("version") = "1.0";
    declaration.append_attribute("encoding") = "UTF-8";
    root_ = xml_.append_child("testsuites");
    root_.append_attribute("name") = "ringside";
    suite_ = root_.append_child("testsuite");
    set_xml_attribute(suite_, "name", name_);
    // JUnit's schema has no time zone.
    set_xml_attribute(suite_, "timestamp", verdicts.date.substr(0, verdicts.date.find('Z')));
    for (const Finding& finding : verdicts.findings) index(finding);
  }

  std::string finish() {
    std::vector<const Finding*> all;
    all.reserve(verdicts_.findings.size());
    for (const Finding& finding : verdicts_.findings) all.push_back(&finding);
    add_test("", "verdict", verdicts_.verdict, verdicts_.headline, findings_as_text(all));
    for (const std::string& host : verdicts_.blamed.hosts) {
      const std::vector<const Finding*>& findings = by_host_[host];
      add_test(".blamed", host, {"blamed", Verdict::fail}, host + " is to blame.", findings_as_text(findings));
    }
    for (const CaseVerdict& one : verdicts_.cases) add_case(one);
    for (pugi::xml_node node : {root_, suite_}) {
      node.append_attribute("tests") = tests_;
      node.append_attribute("failures") = counts_["failure"];
      node.append_attribute("errors") = counts_["error"];
    }
    suite_.append_attribute("skipped") = counts_["skipped"];
    std::ostringstream out;
    xml_.save(out, "  ");
    return out.str();
  }

 private:
  void index(const Finding& finding) {
    if (finding.severity == Severity::info) return;
    const auto add = [&](std::vector<const Finding*>& list) {
      if (list.empty() || list.back() != &finding) list.push_back(&finding);
    };
    for (const Place& place : finding.evidence) add(by_file_[place.file]);
    for (const std::string& host : finding.hosts) add(by_host_[host]);
  }

  void add_case(const CaseVerdict& one) {
    std::vector<std::string> values;
    values.reserve(one.values.size());
    for (const auto& [key, value] : one.values) {
      if (key.find('_') != std::string::npos) values.push_back(text("{} {:.5g}", key, value));
    }
    std::string details = values.empty() ? "" : join(values, ", ") + "\n";
    if (one.verdict.meaning > Verdict::pass) details += findings_as_text(by_file_[one.file]);
    // Under a good verdict, a case that isn't good is a side matter.
    WordedVerdict verdict = one.verdict;
    if (verdicts_.verdict.meaning <= Verdict::pass && verdict.meaning > Verdict::pass)
      verdict.meaning = Verdict::planned;
    const pugi::xml_node test = add_test("." + one.list, one.name, verdict,
                                         verdict.word + (one.remarks.empty() ? "" : ": " + one.remarks), details);
    set_xml_attribute(test, "file", one.file);
    if (const auto seconds = one.values.find("seconds"); seconds != one.values.end())
      set_xml_attribute(test, "time", text("{:.3f}", seconds->second));
  }

  pugi::xml_node add_test(const std::string& kind, const std::string& name, const WordedVerdict& verdict,
                          const std::string& message, const std::string& details) {
    ++tests_;
    pugi::xml_node test = suite_.append_child("testcase");
    set_xml_attribute(test, "classname", name_ + kind);
    set_xml_attribute(test, "name", name);
    if (verdict.meaning == Verdict::pass) {
      test.append_child("system-out").text() = xml_characters(message + "\n" + details).c_str();
      return test;
    }
    const char* tag = verdict.meaning == Verdict::planned    ? "skipped"
                      : verdict.meaning == Verdict::unjudged ? "error"
                                                             : "failure";
    ++counts_[tag];
    pugi::xml_node result = test.append_child(tag);
    if (verdict.meaning != Verdict::planned) set_xml_attribute(result, "type", verdict.word);
    set_xml_attribute(result, "message", message);
    if (!details.empty()) result.text() = xml_characters(details).c_str();
    return test;
  }

  const Verdicts& verdicts_;
  std::string name_;
  pugi::xml_document xml_;
  pugi::xml_node root_;
  pugi::xml_node suite_;
  int tests_ = 0;
  std::map<std::string, int> counts_;
  std::map<std::string, std::vector<const Finding*>> by_file_;
  std::map<std::string, std::vector<const Finding*>> by_host_;
};

}  // namespace

std::string render_junit(const Verdicts& verdicts) { return JunitWriter(verdicts).finish(); }

}  // namespace ringside
