#include "formats/logs/dates.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include "core/units.h"
#include "formats/line_reader.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

constexpr int seconds_per_day = 86400;
constexpr auto month_names =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
constexpr auto weekday_names =
    std::to_array<std::string_view>({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

/// From 1, for a name in lower case or its first three letters; otherwise 0.
int number_in_calendar(std::span<const std::string_view> names, std::string_view word) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (word == names[i] || word == names[i].substr(0, 3)) return static_cast<int>(i) + 1;
  }
  return 0;
}

/// Removes exactly so many digits; -1 if there are fewer.
int take_date_digits(std::string_view& words, std::size_t count) {
  if (scan::leading_digits(words).size() < count) return -1;
  const auto number = static_cast<int>(to_integer(words.substr(0, count)).value_or(-1));
  words.remove_prefix(count);
  return number;
}

bool skip_date_mark(std::string_view& words, std::string_view marks) {
  if (words.empty() || marks.find(words.front()) == std::string_view::npos) return false;
  words.remove_prefix(1);
  return true;
}

std::optional<Date> date_of_day(std::int64_t year, std::int64_t month, std::int64_t day) {
  if (year < 1990 || year > 2099 || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(year)),
                                         std::chrono::month(static_cast<unsigned>(month)),
                                         std::chrono::day(static_cast<unsigned>(day))};
  if (!date.ok()) return std::nullopt;
  return Date{std::int64_t{seconds_per_day} * std::chrono::sys_days(date).time_since_epoch().count()};
}

/// "02:00", "02-00-00" or "020000", and any "+01:00" after the seconds.
void add_time_of_day(std::string_view words, Date& date) {
  const int hour = take_date_digits(words, 2);
  const bool colons = words.starts_with(':');
  skip_date_mark(words, ":-_h");
  const int minute = take_date_digits(words, 2);
  skip_date_mark(words, ":-_m");
  const int second = std::max(take_date_digits(words, 2), 0);
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second > 60) return;
  if (!colons && !scan::leading_digits(words).empty()) return;  // too many digits for a time; perhaps a job's number
  date.seconds += 3600 * hour + 60 * minute + second;
  date.has_clock = true;
  if (skip_date_mark(words, ".,")) words.remove_prefix(scan::leading_digits(words).size());
  const int sign = words.starts_with('-') ? -1 : 1;
  if (!colons || !skip_date_mark(words, "+-")) return;
  const int hours = take_date_digits(words, 2);
  skip_date_mark(words, ":");
  if (hours >= 0 && hours <= 14) date.seconds -= sign * (3600 * hours + 60 * std::max(take_date_digits(words, 2), 0));
}

std::optional<Date> date_with_year_first(std::string_view words) {
  const std::size_t digits = scan::leading_digits(words).size();
  if (digits != 4 && digits != 8 && digits != 12 && digits != 14) return std::nullopt;
  const int year = take_date_digits(words, 4);
  const auto take_part = [&] {
    if (digits > 4) return take_date_digits(words, 2);
    const bool marked = skip_date_mark(words, "-_/.");
    const std::size_t length = scan::leading_digits(words).size();
    return marked && length <= 2 ? take_date_digits(words, length) : -1;
  };
  const int month = take_part();
  std::optional<Date> date = date_of_day(year, month, take_part());
  if (date && (digits > 8 || skip_date_mark(words, "T _-."))) add_time_of_day(words, *date);
  return date;
}

/// "Oct 16 11:35:46 2020", with any zone before the year; "16 Oct 2020 11:35:46"; either with AM or PM.
std::optional<Date> date_with_month_name(std::string_view words) {
  const std::string lowered = lower(words);
  const std::vector<std::string_view> all = split_blanks(lowered);
  const auto word = [&](std::size_t at) { return at < all.size() ? all[at] : std::string_view(); };
  const auto number = [&](std::size_t at) { return to_integer(scan::leading_digits(word(at))).value_or(0); };
  for (std::size_t at = 0; at < all.size(); ++at) {
    const int month = number_in_calendar(month_names, all[at]);
    if (month == 0) continue;
    const bool day_first = at > 0 && number(at + 1) > 31;
    const std::int64_t year = day_first ? number(at + 1) : std::max({number(at + 3), number(at + 4), number(at + 5)});
    std::optional<Date> date = date_of_day(year, month, number(day_first ? at - 1 : at + 1));
    if (!date || !scan::has(word(at + 2), ":")) continue;
    add_time_of_day(word(at + 2), *date);
    const bool twelve = number(at + 2) == 12;
    if (word(at + 3) == (twelve ? "am" : "pm")) date->seconds += (twelve ? -1 : 1) * seconds_per_day / 2;
    std::size_t first = day_first ? at - 1 : at;
    if (first > 0 && scan::has("mon, tue, wed, thu, fri, sat, sun,", all[first - 1])) --first;
    date->position = all[first].data() - lowered.data();
    return date;
  }
  return std::nullopt;
}

/// The runs of digits, and those of letters in lower case.
std::vector<std::string> parts_of_name(std::string_view name) {
  std::vector<std::string> parts;
  char last = ' ';
  for (const char c : lower(name)) {
    const char kind = is_digit(c) ? '0' : (c >= 'a' && c <= 'z' ? 'a' : ' ');
    if (kind != ' ' && kind != last) parts.emplace_back();
    if (kind != ' ') parts.back() += c;
    last = kind;
  }
  return parts;
}

struct DateOrder {
  std::size_t year, month, day;  // their places among three parts
};

std::optional<Date> date_of_parts(std::span<const std::string> parts, const DateOrder& order) {
  const auto number = [&](std::size_t at) { return parts[at].size() <= 4 ? to_integer(parts[at]).value_or(0) : 0; };
  const int named = number_in_calendar(month_names, parts[order.month]);
  const bool short_year = parts[order.year].size() == 2 && number(order.year) >= 20;
  return date_of_day(number(order.year) + (short_year ? 2000 : 0), named > 0 ? named : number(order.month),
                     number(order.day));
}

/// Three pairs of digits are often a host's, as in ip-10-11-12-23 or gpu-01-02-23. So they must have dots or begin the
/// name, and no fourth number may belong to them.
bool is_short_date(const std::string& name, std::span<const std::string> three) {
  constexpr std::size_t length = 8;
  const auto is_one = [&](char mark) {
    const std::string date = text("{}{}{}{}{}", three[0], mark, three[1], mark, three[2]);
    const std::size_t start = name.find(date);
    if (date.size() != length || start == std::string::npos || (start > 0 && mark != '.')) return false;
    const std::size_t end = start + length;
    return !(start > 1 && name[start - 1] == mark && is_digit(name[start - 2])) &&
           !(end + 1 < name.size() && name[end] == mark && is_digit(name[end + 1]));
  };
  return is_one('.') || is_one('-');
}

/// As 01-03-2026_02-15 does, in which find_date would take the year and the time of day for February 15.
bool begins_with_year_last(std::string_view name) {
  const bool day_and_month = take_date_digits(name, 2) > 0 && skip_date_mark(name, "-.") &&
                             take_date_digits(name, 2) > 0 && skip_date_mark(name, "-.");
  return day_and_month && scan::leading_digits(name).size() == 4;
}

/// The last date in the name that has its parts in this order.
std::optional<Date> date_in_order(const std::string& name, const DateOrder& order) {
  const std::vector<std::string> parts = parts_of_name(name);
  std::optional<Date> found;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const std::string& part = parts[at];
    std::optional<Date> date;
    if (part.size() == 8 && is_digit(part.front()) && order.year == 2) {
      date = date_of_parts(std::array{part.substr(0, 2), part.substr(2, 2), part.substr(4)}, order);
    } else if (at + 3 <= parts.size()) {
      const auto three = std::span(parts).subspan(at, 3);
      const bool plain = three[order.year].size() == 4 || !is_digit(three[order.month].front());
      if (plain || is_short_date(name, three)) date = date_of_parts(three, order);
    }
    if (date) found = date;
  }
  return found;
}

}  // namespace

std::vector<std::optional<Date>> dates_in_names(const std::vector<std::string>& names) {
  std::vector<std::optional<Date>> best;
  best.reserve(names.size());
  for (const std::string& name : names) best.push_back(begins_with_year_last(name) ? std::nullopt : find_date(name));
  // More dates are better, and then a shorter span.
  const auto score = [](const std::vector<std::optional<Date>>& dates) {
    std::vector<std::int64_t> times;
    for (const std::optional<Date>& date : dates) {
      if (date) times.push_back(date->seconds);
    }
    std::sort(times.begin(), times.end());
    return std::pair(times.size(), times.empty() ? 0 : times.front() - times.back());
  };
  if (score(best).first == names.size()) return best;
  const std::vector<std::optional<Date>> year_first = best;
  for (const DateOrder order : {DateOrder{0, 1, 2}, DateOrder{2, 1, 0}, DateOrder{2, 0, 1}}) {
    std::vector<std::optional<Date>> dates = year_first;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!dates[i] && (order.year > 0 || !begins_with_year_last(names[i]))) dates[i] = date_in_order(names[i], order);
    }
    if (score(dates) > score(best)) best = std::move(dates);
  }
  return best;
}

bool skips_in_calendar(const std::vector<std::string>& names) {
  const auto skips = [&](std::span<const std::string_view> calendar) {
    int previous = 0;
    for (const std::string& name : names) {
      int number = 0;
      for (const std::string& part : parts_of_name(name)) number = std::max(number, number_in_calendar(calendar, part));
      if (number == 0) continue;
      if (previous > 0 && number != previous && number != previous % std::ssize(calendar) + 1) return true;
      previous = number;
    }
    return false;
  };
  return skips(month_names) || skips(weekday_names);
}

std::string to_string(const Date& date) {
  const std::chrono::year_month_day day{std::chrono::sys_days(std::chrono::days(date.seconds / seconds_per_day))};
  const std::int64_t clock = date.seconds % seconds_per_day;
  return text("{}-{:02}-{:02}{}", static_cast<int>(day.year()), static_cast<unsigned>(day.month()),
              static_cast<unsigned>(day.day()),
              date.has_clock ? text("T{:02}:{:02}:{:02}", clock / 3600, clock / 60 % 60, clock % 60) : "");
}

std::optional<Date> find_date(std::string_view words) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!is_digit(words[at]) || (at > 0 && is_digit(words[at - 1]))) continue;
    if (std::optional<Date> date = date_with_year_first(words.substr(at))) {
      date->position = at;
      return date;
    }
  }
  return scan::has(words, ":") ? date_with_month_name(words) : std::nullopt;
}

std::optional<Date> date_of_line(std::string_view line) {
  constexpr std::size_t longest_read = 300;
  // nccl-tests' JSON is one long line.
  if (const std::size_t key = line.find("\"start_time\""); key != std::string_view::npos) line.remove_prefix(key);
  line = trim(line.substr(0, longest_read));
  const std::optional<Date> date = find_date(line);
  if (!date) return std::nullopt;
  const std::string lead = lower(line.substr(0, date->position));
  const auto says = [&](scan::List parts) { return scan::has_any(lead, parts); };
  if (says({"release", "buil", "version", "compile", "update", "boot", "/"})) return std::nullopt;
  // A size such as 20100104 looks like a date too.
  const bool punctuated = scan::leading_digits(line.substr(date->position)).size() <= 4;
  if (!date->has_clock) return says({"date"}) && !says({"validate"}) ? date : std::nullopt;
  const bool begins_line = lead.find_first_not_of("#[=*-> \t") == std::string::npos;
  const bool ends_row = is_digit(line.front()) && date->position > 0;
  return says({"date", "start", "time", "begin"}) || (punctuated && (begins_line || ends_row)) ? date : std::nullopt;
}

std::optional<Date> date_in_log(const InputFile& file) try {
  constexpr std::int64_t most_lines = 5000;
  std::error_code ignored;
  if (!file.contents && (file.name == "-" || !std::filesystem::is_regular_file(file.name, ignored)))
    return std::nullopt;
  LineReader reader(file);
  for (std::string_view line; reader.line_number() < most_lines && reader.next(line);) {
    if (const std::optional<Date> date = date_of_line(line)) return date;
  }
  return std::nullopt;
} catch (const InputError&) {
  return std::nullopt;  // an archive, or damage that the log's reader reports
}

}  // namespace ringside
