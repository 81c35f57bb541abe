#include "report/dates.h"

#include <sys/stat.h>

#include <array>
#include <ctime>
#include <optional>

#include "formats/logs/dates.h"
#include "formats/logs/log_lines.h"
#include "records/date.h"
#include "records/manifest.h"

namespace ringside {

std::string logged_date(const std::string& file) {
  // Each row of a table may have a date of its own, and a manifest has those of all its cases.
  if (file.ends_with(".csv") || file.ends_with(manifest_file_name)) return "";
  const std::optional<Date> date = date_in_log(file);
  return date ? to_string(*date) : "";
}

std::string recorded_date(const Run& run) {
  const std::string own = date_of(run);
  return !own.empty() || run.source != Source::measured || run.tool == "csv" ? own : logged_date(run.place.file);
}

std::string modification_date(const std::string& file) {
  struct stat status{};
  if (stat(file_on_disk(file).c_str(), &status) != 0) return "";
  std::tm parts{};
  std::array<char, 32> words{};
  if (gmtime_r(&status.st_mtime, &parts) != nullptr) std::strftime(words.data(), words.size(), "%FT%TZ", &parts);
  return words.data();
}

std::string span_in_words(const std::set<std::string>& dates) {
  constexpr std::size_t day_length = 10;
  if (dates.empty()) return "";
  const auto to_the_minute = [](std::string date) {
    if (date.size() > day_length) date[day_length] = ' ';
    return date.substr(0, day_length + 6);
  };
  const std::string first = to_the_minute(*dates.begin());
  const std::string last = to_the_minute(*dates.rbegin());
  const std::string zone = dates.rbegin()->ends_with('Z') ? " UTC" : "";
  if (first == last) return first + zone;
  const bool one_day = last.size() > day_length && first.compare(0, day_length, last, 0, day_length) == 0;
  return first + " to " + (one_day ? last.substr(day_length + 1) : last) + zone;
}

}  // namespace ringside
