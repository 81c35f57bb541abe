#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input/input_file.h"

namespace ringside {

struct Date {
  std::int64_t seconds = 0;  // since 1970: in UTC if the text gave its offset, and otherwise by the writer's clock
  bool has_clock = false;
  std::size_t position = 0;  // in the text
};

/// "2026-03-01T02:00:00", or "2026-03-01" without a time of day.
std::string to_string(const Date& date);

/// The first date that has its year first ("2026-03-01 02:00", "20260301-020000", "2026/03/01") or its month in
/// letters, as `date` prints it. "01/03/2026" could be either of two days, and is none.
std::optional<Date> find_date(std::string_view words);

/// The date in each of a series of names, which may also have its year last: "01-03-2026", "1.3.26", "01Mar2026". Day,
/// month and year are taken in the order that dates most names, and then in that which puts them closest together.
std::vector<std::optional<Date>> dates_in_names(const std::vector<std::string>& names);

/// Whether the names hold months or weekdays that don't follow each other: Apr01, Mar31.
bool skips_in_calendar(const std::vector<std::string>& names);

/// The time at which a line of a log says that it was printed. The dates of builds and releases don't count.
std::optional<Date> date_of_line(std::string_view line);
/// That of the first such line near the file's start. Nothing if the file can't be read a second time.
std::optional<Date> date_in_log(const InputFile& file);

}  // namespace ringside
