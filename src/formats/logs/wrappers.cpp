#include "formats/logs/wrappers.h"

#include <nlohmann/json.hpp>

#include <optional>
#include <utility>

#include "formats/logs/scan.h"

namespace ringside {
namespace {

/// Runtimes cut lines at 16 KiB, and no line of a log that matters is longer.
constexpr std::size_t longest_wrapped_line = 1 << 20;

struct RuntimeRecord {
  std::string words;
  bool is_stderr = false;
  bool ends_line = true;
};

/// {"log":"TEXT\n","stream":"stdout","time":"..."}
std::optional<RuntimeRecord> docker_record(std::string_view line) {
  if (!line.starts_with('{') || line.size() > longest_wrapped_line || !scan::has(line, "\"log\"")) return std::nullopt;
  const nlohmann::json object = nlohmann::json::parse(line, nullptr, false);
  const auto log = object.find("log");
  if (log == object.end() || !log->is_string()) return std::nullopt;
  RuntimeRecord record{log->get<std::string>(), object.contains("stream") && object.at("stream") == "stderr"};
  // Log collectors drop the line ending, and add keys of their own to Docker's three.
  record.ends_line = record.words.ends_with('\n') || object.size() != 3 || !object.contains("stream");
  record.words.erase(record.words.find_last_not_of("\r\n") + 1);
  return record;
}

/// "2026-01-02T03:04:05.678Z stdout F TEXT", with P for a piece.
std::optional<RuntimeRecord> cri_record(std::string_view line) {
  if (line.size() < 20 || line[10] != 'T' || line[4] != '-' || !is_digit(line.front())) return std::nullopt;
  scan::take_word(line);
  const std::string_view stream = scan::take_word(line);
  const std::string_view tag = scan::take_word(line);
  if ((stream != "stdout" && stream != "stderr") || (tag != "F" && tag != "P")) return std::nullopt;
  scan::skip(line, " ");
  return RuntimeRecord{std::string(line), stream == "stderr", tag == "F"};
}

/// Marks often share their line with the log's first or last.
std::string_view without_markup(std::string_view line) {
  if (line.empty()) return line;
  if (const char first = line.front(); first == '{' || first == '`' || first == '<') {
    if (line.starts_with("{noformat") || line.starts_with("{code")) line = scan::after(line, "}");
    // A fence may name its language.
    if (scan::skip(line, "```") && !scan::has(trim(line), " ")) return {};
    scan::skip(line, "<pre>");
    scan::skip(line, "<code>");
  }
  if (!line.ends_with('}') && !line.ends_with('`') && !line.ends_with('>')) return line;
  for (const std::string_view mark : {"{noformat}", "{code}", "```", "</pre>", "</code>"}) {
    if (line.ends_with(mark)) line.remove_suffix(mark.size());
  }
  return line;
}

}  // namespace

bool Unwrapper::unwrap(std::string_view& line) {
  line = without_markup(line);
  const std::optional<RuntimeRecord> record = line.starts_with('{') ? docker_record(line) : cri_record(line);
  return !record || join(record->words, record->is_stderr, record->ends_line, line);
}

bool Unwrapper::join(std::string_view piece, bool is_stderr, bool ends_line, std::string_view& line) {
  std::string& unended = unended_.at(is_stderr ? 1 : 0);
  unended += piece;
  if (!ends_line && unended.size() < longest_wrapped_line) return false;
  line = whole_ = std::exchange(unended, {});
  return true;
}

bool Unwrapper::flush(std::string_view& line) {
  if (unended_.front().empty() && unended_.back().empty()) return false;
  return join("", unended_.front().empty(), true, line);
}

}  // namespace ringside
