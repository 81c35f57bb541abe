#include "formats/logs/dates.h"

#include "support/support.h"

namespace ringside {
namespace {

std::string date_in_words(const std::optional<Date>& date) { return date ? to_string(*date) : "none"; }

TEST(Dates, AreFoundInNames) {
  for (const auto& [name, date] : {std::pair{"nightly-20260301T020304Z", "2026-03-01T02:03:04"},
                                   {"gpu01_2026_03_01.log", "2026-03-01"},
                                   {"2026/3/1", "2026-03-01"},
                                   {"202603010215", "2026-03-01T02:15:00"},
                                   {"2026-03-01-1234567.out", "2026-03-01"},
                                   {"slurm-20261399.out", "none"},
                                   {"2026-02-30", "none"},
                                   {"01-03-2026", "none"}})
    EXPECT_EQ(date_in_words(find_date(name)), date) << name;
}

TEST(Dates, MayHaveTheirYearLastInASeriesOfNames) {
  for (const auto& [first, second] : {std::pair{"31-12-2025.log", "02-01-2026.log"},
                                      {"12-31-2025", "01-02-2026"},
                                      {"gpu01_31.12.25.log", "gpu01_02.01.26.log"},
                                      {"25-12-31", "26-01-02"},
                                      {"31Dec2025", "02Jan2026"},
                                      {"2025-Dec-31", "2026-Jan-02"},
                                      {"December_31_2025", "January_2_2026"},
                                      {"12312025", "01022026"},
                                      {"31-12-2025_02-15", "02-01-2026_02-15"}}) {
    const std::vector<std::optional<Date>> dates = dates_in_names({first, second});
    EXPECT_EQ(date_in_words(dates[0]) + " " + date_in_words(dates[1]), "2025-12-31 2026-01-02") << first;
  }
  EXPECT_EQ(date_in_words(dates_in_names({"01-03-2026", "02-03-2026"})[1]), "2026-03-02");
  EXPECT_EQ(date_in_words(dates_in_names({"03-01-2026", "03-02-2026"})[1]), "2026-03-02");
}

TEST(Dates, AreNotTheNumbersOfHostsOrVersions) {
  for (const char* name : {"ip-10-11-12-23.log", "10.11.12.23.log", "gpu-01-02-23.log", "nccl-2.10.25", "night01"})
    EXPECT_EQ(date_in_words(dates_in_names({name})[0]), "none") << name;
}

TEST(Dates, AreFoundInLinesThatSayWhenTheyWerePrinted) {
  for (const auto& [line, date] :
       {std::pair{"Sun Mar  1 02:00:00 UTC 2026", "2026-03-01T02:00:00"},
        {"Sun 01 Mar 2026 02:00:00 PM CET", "2026-03-01T14:00:00"},
        {"Sun Mar  1 12:10:00 AM UTC 2026", "2026-03-01T00:10:00"},
        {"# Date                  : Fri Oct 16 11:35:46 2020", "2020-10-16T11:35:46"},
        {"# date: 2026-03-01", "2026-03-01"},
        {"2026-03-01T00:30:00.123+01:00 starting", "2026-02-28T23:30:00"},
        {R"({"version":1,"start_time":"2026-03-01 02:00:00","args":[]})", "2026-03-01T02:00:00"},
        {"1024 256 float sum -1 20.1 0.05 0.09 0 2026-03-01 02:00:00", "2026-03-01T02:00:00"},
        {"# Version : #1 SMP Fri Oct 16 11:35:46 UTC 2020", "none"},
        {"MPICH Release date: Thu Apr  7 12:34:45 CDT 2022", "none"},
        {"20100104 1234 float sum", "none"}})
    EXPECT_EQ(date_in_words(date_of_line(line)), date) << line;
}

}  // namespace
}  // namespace ringside
