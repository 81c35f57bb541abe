#include "formats/trace/sources.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/reading_progress.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

std::filesystem::file_type trace_file_type(const std::string& path) {
  std::error_code ignored;  // opening the file reports it
  return std::filesystem::status(path, ignored).type();
}

/// A trace may need a second pass, so what can be read only once is copied to a nameless file.
TraceFile rereadable_trace_file(const std::string& path) {
  if (path != "-" && trace_file_type(path) == std::filesystem::file_type::regular) return {path, path};
  LineReader reader(path);
  const auto fail = [&] {
    throw InputError({reader.name()}, text("cannot be copied to a temporary file: {}", std::strerror(errno)));
  };
  std::FILE* const copy = std::tmpfile();
  if (copy == nullptr) fail();
  TraceFile file{reader.name(), text("/dev/fd/{}", fileno(copy)), {copy, [](std::FILE* open) { std::fclose(open); }}};
  for (std::string_view line; reader.next(line);) {
    if (std::fwrite(line.data(), 1, line.size(), copy) != line.size() || std::fputc('\n', copy) == EOF) fail();
  }
  if (std::fflush(copy) != 0) fail();
  return file;
}

bool begins_with_action(const std::string& path) {
  LineReader reader(path);
  std::string_view words;
  return next_content_line(reader, words) && looks_like_action(words);
}

TraceSources trace_folder_sources(const std::string& folder, const TraceOptions& options) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) paths.push_back(entry.path());
  }
  if (error) throw InputError({folder}, text("cannot be read: {}", error.message()));
  // Shorter names first puts rank 2 before rank 10.
  std::sort(paths.begin(), paths.end(), [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  TraceSources sources{folder};
  for (const std::string& path : paths) {
    if (begins_with_action(path)) {
      sources.files.push_back({path, path});
    } else if (options.warn && !path.ends_with(".list")) {
      options.warn(text("{} is skipped: it does not begin with 'RANK ACTION ...'", path));
    }
  }
  if (sources.files.empty()) {
    throw InputError({folder}, "the folder holds no trace; expected files of 'RANK ACTION ...' lines");
  }
  return sources;
}

TraceSources trace_list_sources(const TraceFile& list) {
  TraceSources sources{list.name};
  LineReader reader(list.path);
  for (std::string_view words; next_content_line(reader, words);) {
    const Place place{list.name, reader.line_number()};
    const std::optional<std::string> path = resolve_listed_path(std::string(trim(words)), list.name);
    if (!path) {
      throw InputError(place, text("expected {}the path of a trace file, but {} is neither in the working directory "
                                   "nor beside this file",
                                   sources.files.empty() ? "'RANK ACTION ...' or " : "", in_quotes(trim(words))));
    }
    if (sources.files.size() == most_ranks) {
      throw InputError(place, text("the list is longer than the limit of {}", counted(most_ranks, "rank")));
    }
    sources.files.push_back(rereadable_trace_file(*path));
  }
  if (sources.files.empty()) {
    throw InputError({list.name}, "the file is empty; expected 'RANK ACTION ...' lines or a list of trace files");
  }
  sources.file_per_rank = sources.files.size() > 1;
  return sources;
}

}  // namespace

void TraceSources::expect_passes(int passes) const {
  std::size_t bytes = 0;
  for (const TraceFile& file : files) {
    std::error_code error;
    const std::size_t size = std::filesystem::file_size(file.path, error);
    bytes += error ? 0 : size;
  }
  ReadingProgress::expect(passes * bytes);
}

std::optional<std::string> resolve_listed_path(const std::string& listed, const std::string& listing_file) {
  const auto exists = [](const std::string& path) {
    const std::filesystem::file_type type = trace_file_type(path);
    return type != std::filesystem::file_type::not_found && type != std::filesystem::file_type::none;
  };
  if (exists(listed)) return listed;
  const std::filesystem::path folder = std::filesystem::path(listing_file).parent_path();
  const std::filesystem::path given = listed;
  const std::string beside = folder / given;
  const std::string moved = folder / given.parent_path().filename() / given.filename();
  for (const std::string& path : {beside, listed + ".gz", beside + ".gz", moved, moved + ".gz"}) {
    if (exists(path)) return path;
  }
  return std::nullopt;
}

TraceSources find_trace_sources(const std::string& path, const TraceOptions& options) {
  if (trace_file_type(path) == std::filesystem::file_type::directory) return trace_folder_sources(path, options);
  const TraceFile file = rereadable_trace_file(path);
  if (begins_with_action(file.path)) return {file.name, {file}};
  return trace_list_sources(file);
}

}  // namespace ringside
