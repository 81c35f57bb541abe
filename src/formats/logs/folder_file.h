#pragma once

#include <string>
#include <vector>

#include "formats/logs/logs.h"
#include "records/manifest.h"

namespace ringside {

/// What one file of a folder or an archive gave.
struct FolderFile {
  enum class Kind : std::uint8_t {
    log,
    stray,       // certainly no log: a document, a script, a report of Ringside's
    empty,       // its name decides whether it is a dead job's
    unknown,     // likewise
    unreadable,  // damaged, cut off or past a limit
  };

  std::string path;
  Kind kind = Kind::log;
  std::string reason;  // for any other kind
  Logs logs;
};

/// Holds the files of an archived run folder against its manifest: a case that didn't finish is a dead run, a debug run
/// is evidence, and what is no case's log is stray.
void apply_archived_manifest(const Manifest& manifest, std::vector<FolderFile>& files);

}  // namespace ringside
