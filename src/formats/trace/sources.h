#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "formats/line_reader.h"
#include "formats/trace/extension.h"
#include "formats/trace/trace_files.h"

namespace ringside {

struct TraceFile {
  std::string name;                  // for messages
  std::string path;                  // can be read more than once
  std::shared_ptr<std::FILE> spool;  // keeps the copy of a pipe that `path` names
};

/// The files that make up a trace.
struct TraceSources {
  std::string name;
  std::vector<TraceFile> files;
  bool file_per_rank = false;  // file i is rank i's, as in a list of several; else the lines say whose they are

  /// Tells this thread's ReadingProgress how often the files will be read from now on.
  void expect_passes(int passes) const;
};

/// `path` is a list file, a merged trace or a folder.
TraceSources find_trace_sources(const std::string& path, const TraceOptions& options);

/// A path that a file gives: relative to the working directory, else beside that file. Since then it may have been
/// gzipped, or moved along with that file and its own folder.
std::optional<std::string> resolve_listed_path(const std::string& listed, const std::string& listing_file);

/// Gives the next line that is neither blank nor a comment, without its leading blanks. A comment that is the
/// extension's header is noted in `trace_line`.
inline bool next_content_line(LineReader& reader, std::string_view& words, TraceLine* trace_line = nullptr) {
  while (reader.next(words)) {
    while (!words.empty() && (words.front() == ' ' || words.front() == '\t')) words.remove_prefix(1);
    if (words.empty()) continue;
    if (words.front() != '#') return true;
    if (trace_line != nullptr) read_extension_header(words, *trace_line);
  }
  return false;
}

/// Calls visit(line, file index, line number) with each line's head split, until it returns false; false if it did.
/// Errors get their place. One file is open at a time. A line without the extension is first offered whole to
/// take(words, file index, line number), and is done with if that returns true.
template <typename Visit, typename Take>
bool for_each_trace_line(const TraceSources& sources, Visit&& visit, Take&& take) {
  TraceLine line;
  for (std::uint32_t file = 0; file < sources.files.size(); ++file) {
    LineReader reader(sources.files[file].path);
    line.extended = line.cpu_time = false;
    try {
      for (std::string_view words; next_content_line(reader, words, &line);) {
        if (!line.extended && take(words, file, reader.line_number())) continue;
        line.split_head(words);
        if (!visit(line, file, reader.line_number())) return false;
      }
    } catch (const InputError& error) {
      if (error.has_place()) throw;
      throw InputError({sources.files[file].name, reader.line_number()}, error.what());
    }
  }
  return true;
}

template <typename Visit>
bool for_each_trace_line(const TraceSources& sources, Visit&& visit) {
  return for_each_trace_line(sources, visit, [](std::string_view, std::uint32_t, std::int64_t) { return false; });
}

}  // namespace ringside
