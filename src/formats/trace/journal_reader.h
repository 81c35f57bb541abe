#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "records/journal.h"

namespace ringside {

/// Reads one rank's journal, entry by entry.
class JournalReader {
 public:
  /// Throws an InputError if the rank left none, or one of another version.
  JournalReader(const std::string& folder, int rank);

  /// False after the end entry. Throws an InputError if the journal stops short of it.
  bool next();

  int ranks = 0;
  journal::Entry entry;
  std::vector<std::int64_t> values;

 private:
  int rank_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace ringside
