#include "report/record_report.h"

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "report/json.h"

namespace ringside {
namespace {

std::vector<Finding> recording_findings(const Recording& recording) {
  std::vector<Finding> findings;
  std::vector<std::string> names;
  std::int64_t calls = 0;
  for (const auto& [name, count] : recording.unrecorded) {
    names.push_back(text("{} ({})", name, with_commas(count)));
    calls += count;
  }
  if (calls > 0) {
    findings.push_back({Code::unrecorded_calls, Severity::warning,
                        text("{} {} not recorded: {}.", counted(calls, "communication call"),
                             calls == 1 ? "was" : "were", join(names, ", ")),
                        "A replay lacks their time, so take its total as a lower bound."});
  }
  if (recording.several_threads) {
    findings.push_back({Code::several_threads, Severity::warning,
                        "Several threads of a rank called MPI, and the trace puts their calls in one sequence.",
                        "If the replay deadlocks, record the program with one communicating thread."});
  }
  return findings;
}

Document recording_document(const Recording& recording, const std::string& trace) {
  Document document{.title = "Recording",
                    .verdict = text("Recorded {} of {} in {}", counted(recording.actions, "action"),
                                    counted(recording.ranks, "rank"), trace)};
  std::string words = text("The run took {}, of which a rank computed for {} on average. ",
                           format_seconds(recording.elapsed_seconds), format_seconds(recording.compute_seconds));
  if (recording.failed_polls > 0) words += text("Left out: {}. ", counted(recording.failed_polls, "failed poll"));
  words += recording.extensions.empty() ? "SimGrid can replay this trace too."
                                        : text("Only Ringside can replay this trace, which has {}.",
                                               join({recording.extensions.begin(), recording.extensions.end()}, ", "));
  document.blocks.emplace_back(Paragraph{words});
  for (const Finding& finding : recording_findings(recording)) document.blocks.emplace_back(finding);
  return document;
}

std::string recording_json(const Recording& recording, const std::string& trace) {
  return json_text({{"trace", trace},
                    {"ranks", recording.ranks},
                    {"actions", recording.actions},
                    {"seconds", recording.elapsed_seconds},
                    {"compute_seconds", recording.compute_seconds},
                    {"failed_polls", recording.failed_polls},
                    {"extensions", recording.extensions},
                    {"unrecorded_calls", recording.unrecorded},
                    {"findings", findings_json(recording_findings(recording))}});
}

}  // namespace

Report record_report(const Recording& recording, const std::string& trace) {
  return {.document = [&] { return recording_document(recording, trace); },
          .json = [&] { return recording_json(recording, trace); }};
}

Report convert_report(const std::string& trace, int ranks) {
  const Document document{.title = "Converted trace",
                          .verdict = text("Wrote a merged trace of {}.", counted(ranks, "rank")),
                          .blocks = {Paragraph{"For SimGrid, put its path as the only line of a list file, and run"},
                                     Verbatim{text("smpirun -np {} -platform PLATFORM.xml -replay LIST", ranks)}}};
  return {.document = [document] { return Document(document); },
          .json = [trace, ranks] { return json_text({{"trace", trace}, {"ranks", ranks}}); }};
}

}  // namespace ringside
