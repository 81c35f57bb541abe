// Prometheus's text format, as the node exporter's textfile collector and the Pushgateway take it: gauges in base
// units, without time stamps, and with each metric's samples together.
#include <array>
#include <map>
#include <set>
#include <utility>

#include "core/host_list.h"
#include "core/text.h"
#include "report/drain.h"
#include "report/verdicts.h"

namespace ringside {
namespace {

using MetricLabels = std::vector<std::pair<const char*, std::string>>;

/// How a key of the JSON ends, and the base unit that takes its place.
struct MetricUnit {
  std::string_view ending;
  std::string_view base;
  double factor = 1;
};
constexpr std::array metric_units = {MetricUnit{"gbs", "bytes_per_second", 1e9}, MetricUnit{"percent", "ratio", 0.01},
                                     MetricUnit{"seconds", "seconds"}, MetricUnit{"bytes", "bytes"}};

std::string label_value(const std::string& words) {
  std::string escaped;
  for (const char c : without_controls(words)) {
    if (c == '\\' || c == '"' || c == '\n') escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return escaped;
}

class Metrics {
 public:
  explicit Metrics(const Verdicts& verdicts) : shared_{{"command", verdicts.command}, {"plan", verdicts.plan}} {}

  void add(const std::string& name, const std::string& help, const MetricLabels& labels, double value) {
    const auto [number, fresh] = numbers_.emplace(name, families_.size());
    if (fresh) families_.push_back(text("# HELP ringside_{0} {1}\n# TYPE ringside_{0} gauge\n", name, help));
    std::vector<std::string> pairs;
    for (const MetricLabels* list : {&shared_, &labels}) {
      for (const auto& [key, words] : *list) {
        if (!words.empty()) pairs.push_back(text("{}=\"{}\"", key, label_value(words)));
      }
    }
    // Two names that differ only in control characters become one, and a repeated series would spoil the whole file.
    const std::string series = text("ringside_{}{{{}}}", name, join(pairs, ","));
    if (written_.insert(series).second) families_[number->second] += text("{} {:.12g}\n", series, value);
  }

  std::string finish() const { return join(families_, ""); }

 private:
  const MetricLabels shared_;
  std::map<std::string, std::size_t> numbers_;
  std::vector<std::string> families_;
  std::set<std::string> written_;
};

void add_host_metrics(const Verdicts& verdicts, Metrics& metrics) {
  const std::set<std::string> blamed(verdicts.blamed.hosts.begin(), verdicts.blamed.hosts.end());
  const std::vector<std::string> to_drain = hosts_to_drain(verdicts.findings, verdicts.blamed);
  const std::set<std::string> drained(to_drain.begin(), to_drain.end());
  std::set<std::string> hosts = blamed;
  hosts.insert(verdicts.hosts.begin(), verdicts.hosts.end());
  metrics.add("blamed_hosts", "The number of hosts that are at fault.", {}, static_cast<double>(blamed.size()));
  for (const std::string& host : in_host_order({hosts.begin(), hosts.end()})) {
    metrics.add("host_blamed", "1 if the host is at fault.", {{"host", host}}, blamed.contains(host) ? 1 : 0);
    metrics.add("host_drain", "1 if the host should be drained.", {{"host", host}}, drained.contains(host) ? 1 : 0);
  }
  for (const int rank : verdicts.blamed.ranks)
    metrics.add("rank_blamed", "1 for a rank that is at fault.", {{"rank", std::to_string(rank)}}, 1);
}

void add_case_metrics(const CaseVerdict& one, Metrics& metrics) {
  if (one.verdict.meaning == Verdict::planned) return;
  const auto whole = [&](const char* key) { return one.values.contains(key) ? text("{}", one.values.at(key)) : ""; };
  const MetricLabels labels = {
      {"kind", one.list},        {"case", one.name},        {"collective", one.collective},
      {"ranks", whole("ranks")}, {"nodes", whole("nodes")}, {"host", one.hosts.size() == 1 ? one.hosts.front() : ""}};
  metrics.add("case_status", "Of one case: 0 shown to be good, 1 shown to be bad, 3 can't tell.", labels,
              exit_status_of(one.verdict.meaning));
  for (const auto& [key, value] : one.values) {
    for (const MetricUnit& unit : metric_units) {
      if (!("_" + key).ends_with(text("_{}", unit.ending))) continue;
      metrics.add(text("case_{}{}", key.substr(0, key.size() - unit.ending.size()), unit.base),
                  text("The case's {} in the JSON, in base units.", key), labels, value * unit.factor);
    }
  }
}

}  // namespace

std::string render_prometheus(const Verdicts& verdicts) {
  Metrics metrics(verdicts);
  const Verdict meaning = verdicts.verdict.meaning;
  metrics.add("pass", "1 only if the result is shown to be good.", {}, meaning == Verdict::pass ? 1 : 0);
  metrics.add("status", "0 shown to be good or only planned, 1 shown to be bad, 2 bad input, 3 can't tell.", {},
              verdicts.verdict.word == "error" ? 2 : exit_status_of(meaning));
  metrics.add("verdict", "1, with the verdict in a label.", {{"verdict", verdicts.verdict.word}}, 1);
  std::map<std::pair<std::string, std::string>, int> findings;
  for (const Finding& one : verdicts.findings) ++findings[{name_of(one.code), std::string(name_of(one.severity))}];
  for (const auto& [kind, count] : findings)
    metrics.add("findings", "The number of findings.", {{"code", kind.first}, {"severity", kind.second}}, count);
  add_host_metrics(verdicts, metrics);
  for (const CaseVerdict& one : verdicts.cases) add_case_metrics(one, metrics);
  return metrics.finish();
}

}  // namespace ringside
