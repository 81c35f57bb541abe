#include <map>
#include <utility>

#include "core/code.h"
#include "core/text.h"
#include "formats/logs/folder_file.h"
#include "formats/logs/log_file.h"
#include "formats/plans/case_logs.h"

namespace ringside {

void apply_archived_manifest(const Manifest& manifest, std::vector<FolderFile>& files) {
  std::map<std::string, FolderFile*> others;
  const std::string folder = manifest.path_of("");
  for (FolderFile& file : files) {
    if (file.path.starts_with(folder)) others[file.path] = &file;
  }
  const Place place{manifest.path_of(manifest_file_name)};
  Logs logs;
  std::int64_t missing = 0;
  for (const Case& one : manifest.cases) {
    const auto log = others.extract(manifest.path_of(one.log_name()));
    const bool read = log && log.mapped()->kind == FolderFile::Kind::log;
    Logs own = read ? std::exchange(log.mapped()->logs, {}) : Logs();
    hide_secrets(own, manifest.secrets);
    if (log) log.mapped()->kind = FolderFile::Kind::log;
    if (one.debug) {
      append_as_evidence(logs, std::move(own));
      continue;
    }
    if (own.runs.empty() || one.state != CaseState::finished) {
      ++missing;
      const std::string reason = one.has_log() ? "its log is missing, or holds no results" : "it was never launched";
      own.runs.push_back(dead_run(log ? Place{log.key(), 1} : place, one.reason.empty() ? reason : one.reason,
                                  {.collective = one.collective, .ranks = one.ranks(), .nodes = one.nodes}));
    }
    for (Run& run : own.runs) {
      if (!one.variant.name.empty()) run.labels["variant"] = one.variant.name;
    }
    append(logs, std::move(own));
  }
  for (const auto& [path, file] : others) *file = {path, FolderFile::Kind::stray, "it is no case's log"};
  const std::string unpack = "Unpack the archive, and give the run folder.";
  if (missing > 0) {
    logs.notes.push_back(
        {Code::cases_missing,
         Severity::error,
         text("{} of the plan's {} did not finish.", missing, counted(std::ssize(manifest.cases), "case")),
         unpack,
         {place}});
  }
  logs.notes.push_back({Code::threshold_not_checked,
                        Severity::warning,
                        "This run folder is in an archive, so its plan's machine and thresholds were not applied.",
                        unpack,
                        {place}});
  files.push_back({.path = place.file, .logs = std::move(logs)});
}

}  // namespace ringside
