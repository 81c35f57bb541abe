// From paths to points in time, in four steps. Folders that hold several points are opened into entries. Each entry
// is read, and a table with a column of dates is split by it. The entries are put in order. Last, the files of one
// night, such as one for each node, are joined into one point.

#include "formats/logs/time_points.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>
#include <utility>

#include "core/code.h"
#include "formats/logs/log_file.h"
#include "formats/logs/log_names.h"
#include "formats/logs/log_source.h"
#include "formats/logs/own_report.h"
#include "formats/logs/scan.h"
#include "formats/plans/manifest_file.h"

namespace ringside {
namespace {

/// A file or a folder that is a point in time, or a part of one.
struct PointEntry {
  InputFile file;
  bool listed = false;  // found in a folder, and not named by the user
  bool folder = false;
  TimePoint point;
  std::optional<Date> date_in_name;  // `point.date` is at first the one that its files record
  std::int64_t order = 0;            // in seconds

  bool is_timed() const {
    return std::any_of(point.logs.runs.begin(), point.logs.runs.end(), [](auto& run) { return !run.rows.empty(); });
  }
};
using PointEntries = std::vector<PointEntry>;

/// Sorts night2 before night10.
std::string with_padded_numbers(std::string_view name) {
  constexpr std::size_t width = 20;
  std::string key;
  while (!name.empty()) {
    const std::size_t digits = scan::leading_digits(name).size();
    if (digits > 0 && digits < width) key.append(width - digits, '0');
    key += name.substr(0, std::max<std::size_t>(digits, 1));
    name.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return key;
}

bool is_numbered_before(const std::string& a, const std::string& b) {
  return with_padded_numbers(a) < with_padded_numbers(b);
}

std::string last_part_of(const std::string& path) { return std::string(scan::file_name(path)); }

std::vector<std::string> paths_in_folder_by_number(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    if (!at->path().filename().string().starts_with('.')) paths.push_back(at->path().string());
  }
  std::sort(paths.begin(), paths.end(), is_numbered_before);
  return paths;
}

/// More than two, as the files of one night may be dated before and after midnight.
bool names_many_days(const std::vector<std::string>& paths) {
  std::vector<std::string> names(paths.size());
  std::transform(paths.begin(), paths.end(), names.begin(), last_part_of);
  std::set<std::string> days;
  for (const std::optional<Date>& date : dates_in_names(names)) {
    if (date) days.insert(to_string(Date{date->seconds}));
  }
  return days.size() > 2;
}

void add_point_entries(InputFile file, bool listed, bool alone, PointEntries& entries) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  while (!file.contents && file.name.size() > 1 && file.name.ends_with('/')) file.name.pop_back();
  const bool folder = !file.contents && fs::is_directory(file.name, ignored);
  if (!listed && !file.contents && file.name != "-" && !fs::exists(file.name, ignored))
    throw InputError({file.name}, "there is no such file or folder");
  if (folder && !is_run_folder(file.name)) {
    const std::vector<std::string> paths = paths_in_folder_by_number(file.name);
    if (!paths.empty() && (alone || (!dates_in_names({last_part_of(file.name)}).front() && names_many_days(paths)))) {
      for (const std::string& path : paths) add_point_entries(path, true, false, entries);
      return;
    }
  }
  entries.push_back({std::move(file), listed, folder});
}

/// A link such as "latest" would count its night twice.
void drop_repeated_entries(PointEntries& entries) {
  std::set<std::filesystem::path> seen;
  for (const bool links : {false, true}) {
    std::erase_if(entries, [&](const PointEntry& entry) {
      std::error_code error;
      if (entry.file.contents || std::filesystem::is_symlink(entry.file.name, error) != links) return false;
      const std::filesystem::path target = std::filesystem::canonical(entry.file.name, error);
      return !error && !seen.insert(target).second;
    });
  }
}

std::vector<std::string> names_of_entries(const PointEntries& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const PointEntry& entry : entries) names.push_back(entry.point.name);
  return names;
}

void name_point_entries(PointEntries& entries) {
  std::string shared = entries.front().file.name;
  for (const PointEntry& entry : entries) {
    const std::string& name = entry.file.name;
    shared.erase(std::mismatch(shared.begin(), shared.end(), name.begin(), name.end()).first, shared.end());
  }
  const std::size_t length = shared.rfind('/') + 1;
  for (PointEntry& entry : entries) entry.point = {.name = entry.file.name.substr(length), .paths = {entry.file.name}};
  const std::vector<std::optional<Date>> dates = dates_in_names(names_of_entries(entries));
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i].date_in_name = dates[i];
}

std::optional<Date> recorded_date(const PointEntry& entry) {
  constexpr std::size_t most_files_tried = 4;
  if (!entry.folder) return date_in_log(entry.file);
  std::set<std::string> tried;
  for (const std::vector<Run>* runs : {&entry.point.logs.runs, &entry.point.logs.evidence}) {
    const std::size_t most = tried.size() + most_files_tried;
    for (const Run& run : *runs) {
      if (tried.size() == most || !tried.insert(run.place.file).second) continue;
      if (const std::optional<Date> date = date_in_log(run.place.file)) return date;
    }
  }
  return std::nullopt;
}

void read_point_entry(PointEntry& entry, const LogOptions& options) try {
  TimePoint& point = entry.point;
  if (entry.folder && is_run_folder(entry.file.name)) {
    const Manifest manifest = read_manifest(entry.file.name);
    point.date = find_date(manifest.started);
    point.versions = manifest.versions;
  } else if (entry.listed && !entry.folder && is_own_report(LogSource(open_input(entry.file)).head())) {
    throw InputError({entry.file.name}, "this is one of Ringside's reports, which are read only where they are named");
  }
  point.logs = read_logs({entry.file}, options);
  if (!point.date) point.date = recorded_date(entry);
} catch (const InputError& error) {
  entry.point.lack = error.what();
}

/// What can't be read is a failed night if it is named like the others, or is a folder that the user named.
void drop_stray_entries(PointEntries& entries, const LogOptions& options, Findings& notes) {
  LogNames names;
  std::set<std::string> patterns;
  for (const PointEntry& entry : entries) {
    if (!entry.point.lack.empty()) continue;
    patterns.insert(without_numbers(entry.point.name));
    if (!entry.folder) names.add(entry.file.name);
  }
  if (patterns.empty()) throw InputError(entries.front().point.lack);
  Finding skipped{.code = Code::file_skipped};
  std::erase_if(entries, [&](const PointEntry& entry) {
    const TimePoint& point = entry.point;
    if (point.lack.empty() || patterns.contains(without_numbers(point.name))) return false;
    if (entry.folder ? !entry.listed || entry.date_in_name
                     : !is_document_name(point.name) && names.is_like(point.name, false))
      return false;
    skipped.evidence.push_back({entry.file.name});
    return true;
  });
  skipped.message = text("Skipped {} without benchmark results.", counted(std::ssize(skipped.evidence), "path"));
  if (!skipped.evidence.empty()) notes.push_back(std::move(skipped));
  for (PointEntry& entry : entries) {
    if (entry.folder || entry.point.lack.empty()) continue;
    entry.point.logs.runs.push_back(dead_run({entry.file.name, 1}, std::exchange(entry.point.lack, {}), options));
  }
}

/// Removes the label that dates a run.
std::optional<Date> take_date_label(Run& run) {
  for (const auto& [key, value] : run.labels) {
    const std::optional<Date> date = find_date(value);
    if (!date || !scan::has_any(lower(key), {"date", "day", "night", "week", "time", "start"})) continue;
    run.labels.erase(run.labels.find(key));
    return date;
  }
  return std::nullopt;
}

/// Rows of several days would be taken for repeats of one.
void refuse_unreadable_dates(const std::vector<Run>& runs) {
  std::map<std::string, std::string> first_of_file;
  for (const Run& run : runs) {
    for (const auto& [key, value] : run.labels) {
      if (!equal_ignoring_case(key, "date") || first_of_file.try_emplace(run.place.file, value).first->second == value)
        continue;
      throw InputError(run.place, text("the date is {}; expected its year first, as in 2026-03-01", in_quotes(value)));
    }
  }
}

void add_by_date_column(PointEntry entry, PointEntries& entries) {
  std::vector<Run>& runs = entry.point.logs.runs;
  std::vector<Date> dates;
  for (Run& run : runs) {
    if (const std::optional<Date> date = take_date_label(run)) dates.push_back(*date);
  }
  refuse_unreadable_dates(runs);
  if (!dates.empty()) entry.point.date = dates.front();
  if (!dates.empty() && dates.size() < runs.size() && !entry.folder)
    throw InputError({entry.file.name}, "only some rows have a date; expected one in each, as in 2026-03-01");
  if (entry.folder || dates.empty()) return entries.push_back(std::move(entry));
  std::map<std::int64_t, PointEntry> parts;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const TimePoint point{.name = to_string(dates[i]), .paths = entry.point.paths, .date = dates[i]};
    PointEntry& part = parts.try_emplace(dates[i].seconds, PointEntry{.listed = true, .point = point}).first->second;
    part.point.logs.runs.push_back(std::move(runs[i]));
  }
  runs.clear();
  append(parts.rbegin()->second.point.logs, std::move(entry.point.logs));
  for (auto& part : parts) entries.push_back(std::move(part.second));
}

/// A shell sorts night10 before night2, which nobody means.
void undo_shell_order(PointEntries& entries, Findings& notes) {
  const auto by_letters = [](const PointEntry& a, const PointEntry& b) { return a.point.name < b.point.name; };
  const auto by_numbers = [](auto& a, auto& b) { return is_numbered_before(a.point.name, b.point.name); };
  const auto is_alike = [&](const PointEntry& entry) {
    return without_numbers(entry.point.name) == without_numbers(entries.front().point.name);
  };
  if (!std::all_of(entries.begin(), entries.end(), is_alike) ||
      !std::is_sorted(entries.begin(), entries.end(), by_letters) ||
      std::is_sorted(entries.begin(), entries.end(), by_numbers))
    return;
  std::stable_sort(entries.begin(), entries.end(), by_numbers);
  notes.push_back({Code::order_assumed, Severity::info,
                   "The paths came in alphabetical order, with 10 before 2. They were ordered by their numbers."});
}

void check_given_order(const PointEntries& entries, Findings& notes) {
  const std::vector<std::string> names = names_of_entries(entries);
  if (std::is_sorted(names.begin(), names.end(), is_numbered_before) && skips_in_calendar(names)) {
    throw InputError(
        text("the points are in the order of the alphabet, not of time: {}; give the paths with the oldest "
             "first, or put a date such as 2026-03-01 in each name",
             some_of(names)));
  }
  const TimePoint* previous = nullptr;
  for (const PointEntry& entry : entries) {
    if (!entry.point.date) continue;
    if (previous != nullptr && entry.point.date->seconds < previous->date->seconds) {
      const auto undated = std::find_if(entries.begin(), entries.end(), [](auto& one) { return !one.point.date; });
      notes.push_back({Code::order_assumed, Severity::warning,
                       text("{} has no date, so the points are in the order given, though {} is older than {}.",
                            undated->point.name, entry.point.name, previous->name),
                       "Give the paths with the oldest first, or put a date such as 2026-03-01 in each name."});
      return;
    }
    previous = &entry.point;
  }
}

/// Gives whether the dates decided. An entry that has neither timings nor a date stays behind the one before it.
bool order_point_entries(PointEntries& entries, Findings& notes) {
  undo_shell_order(entries, notes);
  const auto all_timed = [&](auto has) {
    return std::all_of(entries.begin(), entries.end(), [&](auto& entry) { return has(entry) || !entry.is_timed(); });
  };
  std::set<std::int64_t> recorded;
  for (const PointEntry& entry : entries) {
    if (entry.point.date) recorded.insert(entry.point.date->seconds);
  }
  // A date that is the same in all logs is not that of their runs, and then the names decide.
  const bool by_names = all_timed([](const PointEntry& entry) { return entry.date_in_name.has_value(); }) &&
                        (recorded.size() < 2 || !all_timed([](auto& entry) { return entry.point.date.has_value(); }));
  std::int64_t order = 0;
  for (PointEntry& entry : entries) {
    if (entry.date_in_name && (by_names || !entry.point.date)) entry.point.date = entry.date_in_name;
    entry.order = order = entry.point.date ? entry.point.date->seconds : order;
  }
  if (order == 0 || !all_timed([](const PointEntry& entry) { return entry.point.date.has_value(); })) {
    check_given_order(entries, notes);
    return false;
  }
  std::stable_sort(entries.begin(), entries.end(), [](auto& a, auto& b) { return a.order < b.order; });
  return true;
}

/// What ran where. Entries that have one of these in common are different points.
std::set<std::string> placements_in(const Logs& logs) {
  std::set<std::string> placements;
  for (const Run& run : logs.runs) {
    if (run.rows.empty()) continue;
    std::string key = describe(run) + " " + join(run.hosts, " ");
    for (const auto& [name, value] : run.labels) key += text(" {}={}", name, value);
    placements.insert(std::move(key));
  }
  return placements;
}

/// As night1.log to night12.log do, and gpu1-night1.log to gpu2-night6.log don't.
bool differ_in_one_number(const std::vector<std::string>& names) {
  const auto [least, most] = std::minmax_element(names.begin(), names.end());
  const auto shared = std::ranges::mismatch(*least, *most).in1 - least->begin();
  std::set<std::string_view> endings;
  for (const std::string& name : names) {
    const std::string_view rest = std::string_view(name).substr(shared);
    endings.insert(rest.substr(scan::leading_digits(rest).size()));
  }
  return endings.size() == 1;
}

/// Whether undated files are parts of points: each holds one set of hosts, and either no set recurs (one point) or
/// every set does (several points). But in one numbered series, a set that only follows another has replaced it.
bool are_files_of_hosts(const PointEntries& entries) {
  std::map<std::set<std::string>, int> counts;
  std::set<std::string> previous;
  std::size_t stretches = 0;  // of files with the same set
  for (const PointEntry& entry : entries) {
    const std::vector<Run>& runs = entry.point.logs.runs;
    const auto is_elsewhere = [&](const Run& run) { return run.hosts != runs.front().hosts; };
    if (!entry.listed || std::any_of(runs.begin(), runs.end(), is_elsewhere)) return false;
    if (!entry.is_timed()) continue;
    const std::set<std::string> own = placements_in(entry.point.logs);
    ++counts[own];
    stretches += std::exchange(previous, own) == own ? 0 : 1;
  }
  const auto once = std::count_if(counts.begin(), counts.end(), [](auto& one) { return one.second == 1; });
  const bool replaced = stretches == counts.size() && differ_in_one_number(names_of_entries(entries));
  return counts.size() > 1 && (once == 0 ? !replaced : once == std::ssize(counts));
}

std::vector<TimePoint> joined_into_points(PointEntries entries, bool by_date) {
  constexpr std::int64_t night_seconds = 12 * 3600;
  const bool undated_join = !by_date && are_files_of_hosts(entries);
  std::vector<TimePoint> points;
  std::vector<std::set<std::string>> placed;  // of each point
  std::size_t first_open = 0;
  std::int64_t night = 0;
  for (PointEntry& entry : entries) {
    const bool may_join = undated_join || (by_date && entry.point.date && (entry.listed || !entry.folder));
    if (!may_join || (by_date && entry.order - night >= night_seconds)) {
      first_open = points.size();
      night = may_join ? entry.order : 0;
    }
    std::set<std::string> own = placements_in(entry.point.logs);
    // A run that died may not say where it ran. It joins the newest point, so that it is never taken for history.
    std::size_t at = own.empty() && first_open < points.size() ? points.size() - 1 : first_open;
    const auto is_taken = [&](const std::string& key) { return placed[at].contains(key); };
    while (at < points.size() && std::any_of(own.begin(), own.end(), is_taken)) ++at;
    if (at == points.size() || !entry.point.lack.empty()) {
      points.push_back(std::move(entry.point));
      placed.push_back(std::move(own));
      continue;
    }
    TimePoint& point = points[at];
    if (point.date) point.name = to_string(*point.date);
    point.paths.push_back(entry.point.paths.front());
    point.lack.clear();
    append(point.logs, std::move(entry.point.logs));
    placed[at].merge(own);
  }
  return points;
}

}  // namespace

TimePoints read_time_points(const std::vector<InputFile>& files, const LogOptions& options) {
  PointEntries found;
  for (const InputFile& file : files) add_point_entries(file, false, files.size() == 1, found);
  drop_repeated_entries(found);
  name_point_entries(found);
  for (PointEntry& entry : found) read_point_entry(entry, options);
  TimePoints result;
  drop_stray_entries(found, options, result.notes);
  PointEntries entries;
  for (PointEntry& entry : found) add_by_date_column(std::move(entry), entries);
  result.by_date = order_point_entries(entries, result.notes);
  result.points = joined_into_points(std::move(entries), result.by_date);
  return result;
}

}  // namespace ringside
