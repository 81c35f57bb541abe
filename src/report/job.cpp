#include "report/job.h"

#include <algorithm>
#include <cmath>

#include "analysis/training/job_graph.h"
#include "core/text.h"
#include "core/units.h"
#include "report/compare.h"

namespace ringside {
namespace {

Json job_rank_json(const JobProfile::Rank& rank) {
  return {{"rank", rank.rank},
          {"host", or_null(rank.host)},
          {"span_seconds", rank.span_seconds},
          {"idle_seconds", rank.idle_seconds},
          {"compute_seconds", rank.compute_seconds},
          {"communication_seconds", rank.communication_seconds},
          {"overlap_percent", or_null(rank.overlap_percent)},
          {"exposed_transfer_seconds", rank.transfer_seconds},
          {"exposed_wait_seconds", rank.wait_seconds}};
}

Json job_call_json(const JobProfile::Call& call) {
  return {{"collective", call.operation},
          {"group", or_null(call.group)},
          {"ranks", call.ranks > 0 ? Json(call.ranks) : Json()},
          {"total_bytes", call.total_bytes > 0 ? Json(call.total_bytes) : Json()},
          {"step", or_null(call.step)},
          {"complete", call.is_complete},
          {"last_rank", or_null(call.last_rank)},
          {"wait_seconds", or_null(call.wait_seconds)},
          {"transfer_seconds", or_null(call.transfer_seconds)},
          {"expected_seconds", or_null(call.expected_seconds)}};
}

/// They add up to the step.
std::vector<JobChange::Part> shares_side_by_side(const StepShares& base, const StepShares& changed) {
  const auto rest = [](const StepShares& one) {
    return std::max(0.0, one.step - one.compute - one.transfer - one.wait - one.unmatched);
  };
  std::vector<JobChange::Part> parts = {{"step", base.step, changed.step},
                                        {"compute", base.compute, changed.compute},
                                        {"transfer", base.transfer, changed.transfer},
                                        {"waiting for other ranks", base.wait, changed.wait},
                                        {"host and copies", rest(base), rest(changed)}};
  if (base.unmatched + changed.unmatched > 0)
    parts.push_back({"unmatched communication", base.unmatched, changed.unmatched});
  return parts;
}

Table parts_table(const std::vector<JobChange::Part>& parts, const char* base, const char* changed) {
  Table table{{{"in each step"}, {base, true}, {changed, true}, {"change", true}}, {}};
  for (const JobChange::Part& part : parts) {
    const double more = part.changed - part.base;
    table.rows.push_back({part.words, format_seconds(part.base), format_seconds(part.changed),
                          (more < 0 ? "-" : "+") + format_seconds(std::abs(more))});
  }
  return table;
}

BarChart shares_chart(const std::vector<JobChange::Part>& parts, const char* base, const char* changed) {
  BarChart chart{
      "Where a step's time goes, as the mean over the ranks", {"time", Axis::Unit::seconds}, {base, changed}, {}};
  for (auto part = parts.begin() + 1; part != parts.end(); ++part)
    chart.series.push_back({part->words, {part->base, part->changed}});
  return chart;
}

}  // namespace

Json job_json(const JobProfile& job) {
  Json json = {
      {"ranks", Json::array()}, {"collectives", Json::array()}, {"steps", Json::array()}, {"waits", Json::array()}};
  for (const JobProfile::Rank& rank : job.ranks) json["ranks"].push_back(job_rank_json(rank));
  for (const JobProfile::Call& call : job.calls) json["collectives"].push_back(job_call_json(call));
  for (std::size_t at = 0; at < job.steps.size(); ++at)
    json["steps"].push_back({{"step", job.steps[at]}, {"seconds", job.step_seconds[at]}});
  for (const Standing& standing : job.standings)
    json["waits"].push_back(
        {{"ranks", standing.ranks}, {"call", or_null(standing.call)}, {"waits_for", standing.waits_for}});
  json["step_seconds"] = job.steps.empty() ? Json() : Json(mean_of(job.step_seconds));
  json["replayed_step_seconds"] = or_null(job.replayed_step_seconds);
  json["mended_step_seconds"] = or_null(job.mended_step_seconds);
  return json;
}

Table job_csv(const JobProfile& job) {
  Table table;
  const Json titles = job_rank_json({});
  for (const auto& item : titles.items()) table.columns.push_back({item.key(), item.key() != "host"});
  for (const JobProfile::Rank& rank : job.ranks) {
    std::vector<std::string>& row = table.rows.emplace_back();
    for (const Json& cell : job_rank_json(rank)) row.push_back(cell_of(cell));
  }
  return table;
}

Json job_change_json(const JobChange& change) {
  const auto list = [](const std::vector<JobChange::Part>& parts) {
    Json json = Json::array();
    for (const JobChange::Part& part : parts)
      json.push_back({{"part", part.words}, {"base_seconds", part.base}, {"new_seconds", part.changed}});
    return json;
  };
  return {{"change_percent", change.change_percent},
          {"shares", list(shares_side_by_side(change.base, change.changed))},
          {"parts", list(change.parts)}};
}

Table job_change_csv(const JobChange& change) {
  Table table{{{"part"}, {"base_seconds", true}, {"new_seconds", true}}, {}};
  for (const auto& parts : {shares_side_by_side(change.base, change.changed), change.parts}) {
    for (const JobChange::Part& part : parts)
      table.rows.push_back({part.words, text("{}", part.base), text("{}", part.changed)});
  }
  return table;
}

Document job_change_document(const Comparisons& result) {
  const JobChange& change = *result.job;
  Document document{"Comparison",
                    as_sentence(text("{}: the median step changed by {}.", verdict_name(result),
                                     signed_percent(change.change_percent))),
                    {},
                    compare_summary(result)};
  const Blamed blamed = blamed_by(result.findings, verdict_of(result));
  if (!blamed.ranks.empty()) document.verdict += text(" To blame: {}.", blamed_in_words(blamed));
  const std::vector<JobChange::Part> shares = shares_side_by_side(change.base, change.changed);
  document.blocks.emplace_back(shares_chart(shares, "base", "new"));
  document.blocks.insert(document.blocks.end(), result.findings.begin(), result.findings.end());
  document.blocks.insert(document.blocks.end(),
                         {Heading{"The mean over the ranks"}, parts_table(shares, "base", "new")});
  if (!change.parts.empty())
    document.blocks.insert(document.blocks.end(),
                           {Heading{"What changed most"}, parts_table(change.parts, "base", "new")});
  return document;
}

Document replayed_job_document(const ReplayResult& result) {
  const auto shares = shares_side_by_side(step_shares_of(result.job->measured), step_shares_of(result.job->predicted));
  Document document{
      "Replay on " + result.machine,
      text("On {} a step would take {}; it was measured at {}.", result.machine, format_seconds(shares.front().changed),
           format_seconds(shares.front().base)),
      {shares_chart(shares, "measured", "simulated"),
       Paragraph{"Collectives and sends are simulated. Kernels and the host's work keep their measured times."}}};
  document.blocks.insert(document.blocks.end(), result.findings.begin(), result.findings.end());
  document.blocks.insert(document.blocks.end(),
                         {Heading{"The mean over the ranks"}, parts_table(shares, "measured", "simulated")});
  return document;
}

}  // namespace ringside
