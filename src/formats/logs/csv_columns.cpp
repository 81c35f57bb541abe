#include "formats/logs/csv_columns.h"

#include <algorithm>
#include <array>
#include <optional>

#include "core/error.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

enum class CsvMeasure : std::uint8_t { none, size, time, rate };

struct CsvUnit {
  std::string_view names;
  CsvMeasure measure;
  double factor;
};

// Rates come first, as "gb s" ends in "s". "Gbps" is written for bits and for bytes alike, so it has no factor.
constexpr auto csv_units = std::to_array<CsvUnit>({
    {"gb s,gbs,gb sec,gbytes sec,gb per s", CsvMeasure::rate, 1},
    {"mb s,mbs,mb sec,mbytes sec,mb per s", CsvMeasure::rate, 1e-3},
    {"gbit s", CsvMeasure::rate, 0.125},
    {"gib s", CsvMeasure::rate, 0x1p30 / 1e9},
    {"gbps,mbps", CsvMeasure::rate, -1},
    {"s,sec,secs,seconds", CsvMeasure::time, 1},
    {"ms,msec,milliseconds", CsvMeasure::time, 1e-3},
    {"us,usec,usecs,microseconds,\xC2\xB5s,\xCE\xBCs,\xB5s", CsvMeasure::time, 1e-6},
    {"ns,nsec,nanoseconds", CsvMeasure::time, 1e-9},
    {"ps", CsvMeasure::time, 1e-12},
    {"b,byte,bytes", CsvMeasure::size, 1},
    {"kb,kib", CsvMeasure::size, 0x1p10},
    {"mb,mib", CsvMeasure::size, 0x1p20},
    {"gb,gib", CsvMeasure::size, 0x1p30},
});

struct CsvMeaning {
  CsvRole role;
  CsvMeasure measure;
  std::string_view stems;  // the names without unit and spaces, the best first. The empty one matches a unit alone
};

constexpr auto csv_meanings = std::to_array<CsvMeaning>({
    {CsvRole::bytes, CsvMeasure::size,
     ",size,messagesize,msgsize,message,msg,payload,payloadsize,buffersize,datasize,nbytes,num,n"},
    {CsvRole::total_bytes, CsvMeasure::size, "total,totalsize"},
    {CsvRole::time, CsvMeasure::time,
     ",time,latency,outofplacetime,timeoutofplace,ooptime,outofplace,mediantime,medianlatency,median,avgtime,"
     "avglatency,"
     "meantime,meanlatency,averagetime,averagelatency,timeavg,timemean,latencyavg,tavg,avg,mean,duration,elapsed,"
     "elapsedtime,runtime,lat,t"},
    {CsvRole::algbw, CsvMeasure::rate, "algbw,algobw,outofplacealgbw,oopalgbw,algorithmbandwidth,medianalgbw"},
    {CsvRole::busbw, CsvMeasure::rate, "busbw,outofplacebusbw,oopbusbw,busbandwidth,medianbusbw"},
    {CsvRole::in_place_time, CsvMeasure::time, "inplacetime,timeinplace,iptime,inplace"},
    {CsvRole::min_time, CsvMeasure::time, "min,mintime,minlatency,tmin"},
    {CsvRole::max_time, CsvMeasure::time, "max,maxtime,maxlatency,tmax"},
    {CsvRole::first_call_time, CsvMeasure::time, "firstcall"},
    {CsvRole::ceiling_time, CsvMeasure::time, "ceiling"},
    {CsvRole::collective, CsvMeasure::none, "collective,coll"},
    {CsvRole::ranks, CsvMeasure::none, "ranks,nranks,numranks,worldsize,processes,nprocs,numprocs,procs,np"},
    {CsvRole::nodes, CsvMeasure::none, "nodes,nnodes,numnodes"},
    {CsvRole::group, CsvMeasure::none, "group"},
    {CsvRole::source, CsvMeasure::none, "source"},
    {CsvRole::tool, CsvMeasure::none, "tool"},
    {CsvRole::status, CsvMeasure::none, "status"},
    {CsvRole::algorithm, CsvMeasure::none, "algorithm,algo"},
    {CsvRole::protocol, CsvMeasure::none, "protocol,proto"},
    {CsvRole::channels, CsvMeasure::none, "channels,nchannels"},
    {CsvRole::slowest_rank, CsvMeasure::none, "slowestrank"},
    {CsvRole::wrong_values, CsvMeasure::none, "wrongvalues,wrong,nwrong,outofplacewrong,inplacewrong"},
    {CsvRole::bottleneck, CsvMeasure::none, "bottleneck"},
    {CsvRole::method, CsvMeasure::none, "method"},
});

constexpr auto csv_statistics = std::to_array<std::string_view>(
    {"cv", "std", "stdev", "stddev", "p50", "p90", "p95", "p99", "median", "mean", "avg", "algbw", "busbw"});

/// The narrow, thin and figure spaces.
constexpr auto thousands_marks = std::to_array<std::string_view>({"\u202F", "\u2009", "\u2007"});

/// " time us" from "Time (us)".
std::string csv_name_words(std::string_view name) {
  std::string plain(name);
  if (const std::size_t at = plain.find("Gb/s"); at != std::string::npos) plain.replace(at, 2, "gbit");
  if (const std::size_t at = plain.find("Mb/s"); at != std::string::npos) plain.replace(at, 4, "mbps");
  if (const std::size_t at = plain.find("GBps"); at != std::string::npos) plain.replace(at, 4, "gbs");
  plain = lower(plain);
  std::replace_if(plain.begin(), plain.end(), [](char c) { return scan::has("_-.#/()[]", {&c, 1}); }, ' ');
  return " " + scan::single_spaced(plain);
}

struct CsvName {
  CsvColumn column;
  CsvMeasure measure = CsvMeasure::none;
  std::ptrdiff_t preference = 0;  // among columns of one role, the lowest wins
};

CsvName parse_csv_name(const std::string& name) {
  CsvName result{.column = {name}};
  std::string stem = csv_name_words(name);
  const std::vector<std::string_view> words = split_blanks(stem);
  const bool statistic =
      std::find_first_of(words.begin(), words.end(), csv_statistics.begin(), csv_statistics.end()) != words.end();
  const bool counts_wrong = std::find(words.begin(), words.end(), "wrong") != words.end();
  for (const CsvUnit& unit : csv_units) {
    for (const std::string_view ending : split(unit.names, ',')) {
      if (result.measure != CsvMeasure::none || !stem.ends_with(text(" {}", ending))) continue;
      stem.resize(stem.size() - ending.size());
      if (stem.ends_with(" in ")) stem.resize(stem.size() - 3);
      result.measure = unit.measure;
      result.column.unit = unit.factor;
    }
  }
  std::erase(stem, ' ');
  // Alone, words such as "n", "t" and "max" say too little.
  const bool is_specific = result.measure != CsvMeasure::none || stem == "nbytes" || stem == "payload" ||
                           stem.ends_with("size") || scan::has_any(stem, {"time", "latency"}) || stem.ends_with("bw");
  for (const CsvMeaning& meaning : csv_meanings) {
    if (meaning.measure != result.measure && result.measure != CsvMeasure::none) continue;
    if (meaning.measure != CsvMeasure::none && !is_specific) continue;
    const std::vector<std::string_view> stems = split(meaning.stems, ',');
    const auto found = std::find(stems.begin(), stems.end(), stem);
    if (found == stems.end()) continue;
    result.column.role = meaning.role;
    result.preference = (found - stems.begin()) + (result.measure == meaning.measure ? 0 : 100);
    return result;
  }
  if (result.measure == CsvMeasure::time || result.measure == CsvMeasure::rate) result.column.role = CsvRole::quantity;
  if (statistic || name.empty()) result.column.role = CsvRole::ignored;
  if (counts_wrong) result.column.role = CsvRole::wrong_values;
  return result;
}

void map_csv_column(CsvName& theirs, const std::string& our_name) {
  const CsvName ours = parse_csv_name(our_name);
  const CsvRole role = ours.column.role;
  theirs.preference = -1;
  theirs.column.role = role;
  // "--column variant=setup" renames a label.
  if (role < CsvRole::bytes) theirs.column.name = our_name;
  const bool plain = our_name == "bytes" || our_name == "total_bytes" || our_name == "seconds";
  if (ours.column.unit != 0 && !(plain && theirs.measure == ours.measure)) theirs.column.unit = ours.column.unit;
}

}  // namespace

std::vector<CsvColumn> csv_columns(const std::vector<std::string>& names,
                                   const std::map<std::string, std::string>& mapping) {
  std::vector<CsvName> parsed;
  std::map<CsvRole, std::size_t> best;
  for (const std::string& name : names) {
    CsvName& one = parsed.emplace_back(parse_csv_name(name));
    for (const auto& [ours, theirs] : mapping) {
      if (equal_ignoring_case(theirs, name)) map_csv_column(one, ours);
    }
    std::size_t& holder = best.try_emplace(one.column.role, parsed.size() - 1).first->second;
    if (one.preference < parsed[holder].preference) holder = parsed.size() - 1;
  }
  std::vector<CsvColumn> columns;
  for (std::size_t i = 0; i < parsed.size(); ++i) {
    CsvRole& role = columns.emplace_back(parsed[i].column).role;
    const bool shared = role == CsvRole::label || role == CsvRole::quantity || role == CsvRole::wrong_values;
    if (!shared && best.at(role) != i) role = role < CsvRole::bytes ? CsvRole::label : CsvRole::ignored;
  }
  return columns;
}

double csv_unit(const std::string& name) { return parse_csv_name(name).column.unit; }

int csv_column_of(const std::vector<CsvColumn>& columns, CsvRole role) {
  const auto found = std::find_if(columns.begin(), columns.end(), [&](auto& column) { return column.role == role; });
  return found == columns.end() ? -1 : static_cast<int>(found - columns.begin());
}

int csv_column_named(const std::vector<CsvColumn>& columns, std::string_view name) {
  const auto found = std::find_if(columns.begin(), columns.end(),
                                  [&](auto& column) { return equal_ignoring_case(column.name, name); });
  return found == columns.end() ? -1 : static_cast<int>(found - columns.begin());
}

bool split_csv(std::string_view record, char separator, std::vector<std::string>& cells) {
  cells.assign(1, "");
  bool quoted = false;
  for (std::size_t i = 0; i < record.size(); ++i) {
    const char c = record[i];
    if (quoted && record.substr(i, 2) == "\"\"") {
      cells.back() += record[i++];
    } else if (c == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      cells.emplace_back();
    } else if (record.substr(i, 2) == "\xC2\xA0") {
      cells.back() += ' ';
      ++i;
    } else if (scan::is_one_of(record.substr(i, 3), thousands_marks)) {
      cells.back() += ' ';
      i += 2;
    } else {
      cells.back() += c;
    }
  }
  for (std::string& cell : cells) {
    cell = std::string(trim(cell));
    // Ringside's CSV has an apostrophe before text that a spreadsheet would take for a formula.
    if (cell.starts_with('\'') && cell.find_first_of("=+-@") == 1) cell.erase(0, 1);
  }
  return !quoted;
}

}  // namespace ringside
