// Cuts a file into JSON values, and hands each to its format's reader.

#include <nlohmann/json.hpp>

#include <cmath>

#include "core/units.h"
#include "formats/logs/json_values.h"
#include "formats/logs/scan.h"
#include "formats/logs/sources.h"

namespace ringside {
namespace {

constexpr std::size_t most_json_bytes = 64 << 20;
constexpr std::int64_t most_json_values = 4'000'000;
constexpr std::size_t deepest_json = 64;

/// Follows the brackets of one value, so that what precedes a cut can still be read.
class JsonPiece {
 public:
  bool empty() const { return words_.empty(); }
  bool is_whole() const { return !empty() && closers_.empty(); }
  /// Whether an object that begins now can't be part of this value.
  bool refuses_object() const { return in_string_ || (closers_.ends_with('}') && last_mark_ != ':'); }

  void add(char c) {
    words_ += c;
    if (words_.size() > most_json_bytes)
      throw InputError(text("the JSON is larger than the limit of {}", format_bytes(most_json_bytes)));
    if (!is_blank(c)) last_mark_ = c;
    if (std::exchange(escaped_, false)) return;
    escaped_ = in_string_ && c == '\\';
    if (c == '"') in_string_ = !in_string_;
    if (in_string_) return;
    if (c == ',' && ++commas_ > most_json_values)
      throw InputError(text("the JSON has more than the limit of {}", counted(most_json_values, "value")));
    if (c == '{' || c == '[') closers_ += c == '{' ? '}' : ']';
    if (closers_.size() > deepest_json)
      throw InputError(text("the JSON is nested deeper than the limit of {}", deepest_json));
    if (c != '}' && c != ']') return;
    closers_.pop_back();
    closed_length_ = words_.size();
    closed_depth_ = closers_.size();
  }

  const std::string& words() const { return words_; }
  /// The text up to its last closing bracket, followed by those that are still open there.
  std::string closed_early() const {
    return words_.substr(0, closed_length_).append(closers_.rend() - std::ptrdiff_t(closed_depth_), closers_.rend());
  }

 private:
  std::string words_;
  std::string closers_;  // that the open brackets need, the outermost first
  std::size_t closed_length_ = 0;
  std::size_t closed_depth_ = 0;
  std::int64_t commas_ = 0;
  char last_mark_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

nlohmann::json parse_json_at(const std::string& words, const Place& place) {
  try {
    return nlohmann::json::parse(words);
  } catch (const nlohmann::json::parse_error& error) {
    const std::string_view read = std::string_view(words).substr(0, error.byte - 1);
    // The library's message goes on to quote the text, which may hold an environment's secrets.
    const std::string_view reason = scan::before(scan::after(error.what(), " - "), ";");
    throw InputError({place.file, place.line + std::count(read.begin(), read.end(), '\n')},
                     text("expected JSON: {}", reason));
  } catch (const nlohmann::json::out_of_range&) {
    throw InputError(place, "a number in the JSON is too large");
  }
}

void read_json_piece(const JsonPiece& piece, LogFile& file) {
  const std::string words = piece.closed_early();
  if (words.empty() && !file.logs.runs.empty()) return file.unreadable_row(piece.words(), "it is cut off");
  if (words.empty()) throw InputError(file.place, "the JSON is cut off");
  const nlohmann::json value = parse_json_at(words, file.place);
  const JsonView whole(&value, "");
  at_place(file.place, [&] {
    if (whole["config"].exists() || (whole["args"].exists() && whole["start_time"].exists()))
      return read_nccl_tests_json(whole, file);
    if (!piece.is_whole()) throw InputError("the JSON is cut off");
    if (whole["runs"].exists()) return read_ringside_json(whole, file);
    for (const JsonView& record : value.is_array() ? whole.list() : std::vector{whole}) {
      if (record["busBw"].exists()) read_rccl_record(record, file);
    }
  });
}

}  // namespace

JsonView::JsonView(const nlohmann::json* value, std::string name)
    : value_(value != nullptr && !value->is_null() ? value : nullptr), name_(std::move(name)) {}

JsonView JsonView::operator[](const char* key) const {
  return {exists() && value_->contains(key) ? &value_->at(key) : nullptr, key};
}

void JsonView::refuse(std::string_view expected) const {
  throw InputError(text("the key {} holds {}; expected {}", in_quotes(name_),
                        value_->is_structured() ? text("an {}", value_->type_name()) : in_quotes(words()), expected));
}

std::vector<JsonView> JsonView::list() const {
  std::vector<JsonView> items;
  if (!exists()) return items;
  if (!value_->is_array()) refuse("a list");
  for (const nlohmann::json& item : *value_) items.emplace_back(&item, name_);
  return items;
}

std::vector<JsonView> JsonView::members() const {
  std::vector<JsonView> items;
  if (!exists()) return items;
  if (!value_->is_object()) refuse("an object");
  for (const auto& entry : value_->items()) items.emplace_back(&entry.value(), entry.key());
  return items;
}

std::string JsonView::words() const {
  if (!exists()) return "";
  if (value_->is_structured()) refuse("text");
  return value_->is_string() ? value_->get<std::string>() : value_->dump();
}

std::optional<double> JsonView::number() const {
  if (!exists()) return std::nullopt;
  if (value_->is_structured()) refuse("a number");
  const std::string written = value_->is_number() ? "" : words();
  if (written == "nan" || written == "inf" || written == "N/A") return std::nullopt;
  const double number = value_->is_number() ? value_->get<double>() : to_number(trim(written)).value_or(-1);
  if (number < 0) refuse("a number of 0 or more");
  return number;
}

std::optional<std::int64_t> JsonView::integer(std::int64_t least, std::int64_t most) const {
  const std::optional<double> value = number();
  if (!value) return std::nullopt;
  if (*value != std::floor(*value) || *value < static_cast<double>(least) || *value > static_cast<double>(most))
    refuse(text("a whole number from {} to {}", least, with_commas(most)));
  return static_cast<std::int64_t>(*value);
}

std::optional<int> JsonView::count() const {
  const std::optional<std::int64_t> value = integer(1, most_ranks);
  return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

bool is_json_log(const LogSource& source) {
  for (const std::string& given : source.head()) {
    const std::string_view line = trim(given);
    if (line.empty()) continue;
    if (line.starts_with('[')) return line.size() == 1 || trim(line.substr(1)).starts_with('{');
    // A text log may begin with some other program's record.
    const bool ours = scan::has_any(line, {"\"runs\"", "\"busBw\"", "\"config\""});
    return line.starts_with('{') && (ours || !line.ends_with('}'));
  }
  return false;
}

void read_json_log(LogSource& source, LogFile& file) {
  JsonPiece piece;
  for (std::string_view line; source.next(line);) {
    if (line.starts_with('{') && piece.refuses_object()) read_json_piece(std::exchange(piece, {}), file);
    for (std::size_t at = 0; at <= line.size(); ++at) {
      const char c = at < line.size() ? line[at] : '\n';
      if (piece.empty()) {
        if (is_blank(c) || c == ',') continue;
        file.place.line = source.line_number();
        if (c != '{' && c != '[') {
          file.unreadable_row(line.substr(at), "expected a JSON object");
          break;
        }
      }
      at_place(file.place, [&] { piece.add(c); });
      if (piece.is_whole()) read_json_piece(std::exchange(piece, {}), file);
    }
  }
  if (!piece.empty()) read_json_piece(piece, file);
}

}  // namespace ringside
