#include "analysis/history/series.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/check/validity.h"
#include "analysis/compare/hosts.h"
#include "analysis/compare/labels.h"
#include "analysis/compare/scale.h"
#include "core/cancel.h"
#include "core/text.h"
#include "core/verdict.h"

namespace ringside {
namespace {

/// The largest size of each band: latency rules the first, bandwidth the last, and the choice of algorithm the second.
constexpr std::array<std::uint64_t, 3> band_limits{64 << 10, 16 << 20, std::numeric_limits<std::uint64_t>::max()};

std::size_t range_of_size(std::uint64_t bytes) {
  return std::lower_bound(band_limits.begin(), band_limits.end(), bytes) - band_limits.begin();
}

/// One data type and operator of one run.
struct TimedSweep {
  std::size_t point = 0;
  const Run* run = nullptr;
  std::map<std::uint64_t, const Row*> rows;  // of several samples, the median one
};

using RunsByPoint = std::map<std::size_t, RunPointers>;

std::map<RunScale, RunsByPoint> valid_runs_by_scale(const std::vector<TimePoint>& points) {
  std::map<RunScale, RunsByPoint> scales;
  for (std::size_t point = 0; point < points.size(); ++point) {
    throw_if_cancelled();
    for (const Run& run : points[point].logs.runs) {
      if (!run.rows.empty() && verdict_given_proof(validity_of(run)) < Verdict::fail)
        scales[scale_of_run(run)][point].push_back(&run);
    }
  }
  return scales;
}

/// Those that tell a point's runs apart, and come again at the next.
std::vector<std::string> labels_of_jobs(const RunsByPoint& runs) {
  std::set<std::string> keys;
  const RunPointers* previous = &runs.begin()->second;
  for (const auto& [point, own] : runs) {
    for (std::string& key : label_roles(*previous, own).swept) keys.insert(std::move(key));
    previous = &own;
  }
  return {keys.begin(), keys.end()};
}

/// By data type and operator.
std::map<std::string, TimedSweep> sweeps_of_run(const Run& run, std::size_t point) {
  std::map<std::string, std::map<std::uint64_t, std::vector<const Row*>>> samples;
  for (const Row& row : run.rows) {
    if (row.seconds > 0 && (row.total_bytes > 0 || run.collective == Collective::barrier))
      samples[std::string(trim(row.type + " " + row.op))][row.total_bytes].push_back(&row);
  }
  std::map<std::string, TimedSweep> sweeps;
  for (auto& [type, sizes] : samples) {
    TimedSweep& sweep = sweeps[type] = {point, &run};
    for (auto& [bytes, rows] : sizes) {
      std::stable_sort(rows.begin(), rows.end(), [](const Row* a, const Row* b) { return a->seconds < b->seconds; });
      sweep.rows[bytes] = rows[(rows.size() - 1) / 2];
    }
  }
  return sweeps;
}

/// The median time of each size of a band. A size that only some runs have would hide a change that came with it.
std::map<std::uint64_t, double> usual_times_of(const std::vector<TimedSweep>& sweeps, std::size_t range) {
  constexpr double least_share = 0.8;
  std::map<std::uint64_t, std::vector<double>> times;
  std::size_t most = 0;
  for (const TimedSweep& sweep : sweeps) {
    for (const auto& [bytes, row] : sweep.rows) {
      if (range_of_size(bytes) != range) continue;
      times[bytes].push_back(row->seconds);
      most = std::max(most, times[bytes].size());
    }
  }
  std::map<std::uint64_t, double> usual;
  for (const auto& [bytes, seconds] : times) {
    if (static_cast<double>(seconds.size()) >= least_share * static_cast<double>(most)) usual[bytes] = median(seconds);
  }
  return usual;
}

/// Logs without hosts are told apart by their files' names, if those come again.
std::map<const Run*, std::string> names_of_hostless(const std::vector<TimedSweep>& sweeps) {
  std::map<const Run*, std::string> names;
  std::map<std::string, std::set<std::size_t>> points;
  for (const TimedSweep& sweep : sweeps) {
    if (!hosts_of_run(*sweep.run).empty()) continue;
    const std::string& file = sweep.run->place.file;
    points[names[sweep.run] = file.substr(file.rfind('/') + 1)].insert(sweep.point);
  }
  std::erase_if(names, [&](const auto& name) { return points.size() == 1 || points[name.second].size() == 1; });
  return names;
}

/// Of a run's logarithms at a band's sizes. One size that stands out from its neighbours hardly counts: it is an
/// outlier, or else its own series will show it.
double mean_over_sizes(const std::vector<double>& ratios) {
  constexpr double most_excess = 0.02;
  std::vector<double> capped = ratios;
  for (std::size_t at = 0; at < ratios.size() && ratios.size() > 2; ++at) {
    const double neighbours = std::max(ratios[at > 0 ? at - 1 : 1], ratios[at + 1 < ratios.size() ? at + 1 : at - 1]);
    capped[at] = std::min(ratios[at], neighbours + most_excess);
  }
  return mean_of(capped);
}

std::vector<HostSeries> series_of_host_sets(const std::vector<TimedSweep>& sweeps,
                                            const std::map<std::uint64_t, double>& usual, std::size_t point_count) {
  const std::map<const Run*, std::string> file_names = names_of_hostless(sweeps);
  std::map<std::string, std::map<std::size_t, std::vector<std::pair<double, Reading>>>> repeats;
  for (const TimedSweep& sweep : sweeps) {
    std::vector<double> ratios;
    Reading reading{sweep.run, nullptr, sweep.rows.rbegin()->first};
    for (const auto& [bytes, seconds] : usual) {
      if (!sweep.rows.contains(bytes)) continue;
      reading.row = sweep.rows.at(bytes);
      ratios.push_back(std::log(reading.row->seconds / seconds));
    }
    if (ratios.empty()) continue;
    const bool by_file = file_names.contains(sweep.run);
    repeats[by_file ? file_names.at(sweep.run) : join(hosts_of_run(*sweep.run), " + ")][sweep.point].emplace_back(
        mean_over_sizes(ratios), reading);
  }
  std::vector<HostSeries> sets;
  for (auto& [name, points] : repeats) {
    HostSeries set{name, hosts_of_run(*points.begin()->second.front().second.run), LogTimes(point_count, no_time),
                   std::vector<Reading>(point_count)};
    if (!set.hosts.empty()) set.name = some_of(set.hosts, " + ", 4);
    for (auto& [point, own] : points) {
      std::stable_sort(own.begin(), own.end(), [](auto& a, auto& b) { return a.first < b.first; });
      set.times[point] = (own[(own.size() - 1) / 2].first + own[own.size() / 2].first) / 2;
      set.readings[point] = own[own.size() / 2].second;
      std::uint64_t& most_bytes = set.readings[point].most_bytes;
      for (const auto& repeat : own) most_bytes = std::max(most_bytes, repeat.second.most_bytes);
    }
    sets.push_back(std::move(set));
  }
  return sets;
}

/// Each set is held against the median of its own earlier levels, so that slower or faster hosts that come and go move
/// nothing. Where few of a point's sets have run before, as when a scheduler picks the hosts, new ones are taken to be
/// like the rest.
LogTimes fleet_times(const std::vector<HostSeries>& sets, std::size_t point_count) {
  LogTimes fleet(point_count, no_time);
  std::vector<double> levels(sets.size());
  std::vector<std::vector<double>> seen(sets.size());  // ascending
  std::size_t previous_count = 0;
  double usual_level = 0;
  for (std::size_t point = 0; point < point_count; ++point) {
    std::vector<std::size_t> present;
    std::vector<double> of_known;
    std::vector<double> of_all;
    for (std::size_t i = 0; i < sets.size(); ++i) {
      if (!has_time(sets[i].times[point])) continue;
      present.push_back(i);
      of_all.push_back(sets[i].times[point] - (seen[i].empty() ? usual_level : levels[i]));
      if (!seen[i].empty()) of_known.push_back(of_all.back());
    }
    if (present.empty()) continue;
    const bool enough = !of_known.empty() && 2 * of_known.size() >= std::min(present.size(), previous_count);
    fleet[point] = median(enough ? of_known : of_all);
    std::vector<double> present_levels;
    for (const std::size_t i : present) {
      std::vector<double>& own = seen[i];
      const double level = sets[i].times[point] - fleet[point];
      own.insert(std::upper_bound(own.begin(), own.end(), level), level);
      levels[i] = (own[(own.size() - 1) / 2] + own[own.size() / 2]) / 2;
      present_levels.push_back(levels[i]);
    }
    usual_level = median(present_levels);
    previous_count = present.size();
  }
  return fleet;
}

/// Whether most sets of the newest point have a history of their own.
bool sets_come_again(const std::vector<HostSeries>& sets, const LogTimes& fleet) {
  const Attendance job = attendance_of(fleet, fleet);
  int balance = 0;
  for (const HostSeries& set : sets) {
    if (!has_time(set.times[job.last])) continue;
    balance += 2 * attendance_of(set.times, fleet).count > job.count || set.hosts.size() < 2 ? 1 : -1;
  }
  return balance > 0;
}

/// A host is as fast as its best run, since a slow partner spoils the others. With no two sets at any one point there
/// are no peers to tell hosts apart by, and all runs are one series.
std::vector<HostSeries> series_of_single_hosts(const std::vector<HostSeries>& sets, bool has_peers) {
  const std::vector<std::string> nobody{""};
  std::map<std::string, HostSeries> hosts;
  for (const HostSeries& set : sets) {
    for (const std::string& host : has_peers && !set.hosts.empty() ? set.hosts : nobody) {
      const auto [entry, fresh] = hosts.try_emplace(host, set);
      HostSeries& own = entry->second;
      own.name = host;
      own.hosts.assign(host.empty() ? 0 : 1, host);
      for (std::size_t point = 0; point < set.times.size() && !fresh; ++point) {
        if (!has_time(set.times[point]) || own.times[point] <= set.times[point]) continue;
        own.times[point] = set.times[point];
        own.readings[point] = set.readings[point];
      }
    }
  }
  std::vector<HostSeries> series;
  series.reserve(hosts.size());
  for (auto& host : hosts) series.push_back(std::move(host.second));
  return series;
}

SizeBand band_of_sizes(const std::vector<TimedSweep>& sweeps, const std::map<std::uint64_t, double>& usual,
                       std::size_t point_count) {
  throw_if_cancelled();
  SizeBand band{.members = series_of_host_sets(sweeps, usual, point_count),
                .range = range_of_size(usual.begin()->first)};
  for (const auto& size : usual) band.sizes.push_back(size.first);
  band.fleet = fleet_times(band.members, point_count);
  std::size_t readings = 0;
  std::size_t most_of_one = 0;
  for (const HostSeries& set : band.members) {
    const std::size_t count = attendance_of(set.times, band.fleet).count;
    readings += count;
    most_of_one = std::max(most_of_one, count);
  }
  const bool has_peers = readings > attendance_of(band.fleet, band.fleet).count;
  const bool wanders = !has_peers && band.members.size() > 1 && most_of_one < fewest_history_points;
  if (wanders || !sets_come_again(band.members, band.fleet))
    band.members = series_of_single_hosts(band.members, has_peers);
  return band;
}

std::vector<SizeBand> bands_of_job(const std::vector<TimedSweep>& sweeps, std::size_t point_count) {
  std::vector<SizeBand> bands;
  for (std::size_t range = 0; range < band_limits.size(); ++range) {
    const std::map<std::uint64_t, double> usual = usual_times_of(sweeps, range);
    if (!usual.empty()) bands.push_back(band_of_sizes(sweeps, usual, point_count));
  }
  return bands;
}

/// Each size of the newest point that isn't a band already.
std::vector<SizeBand> single_sizes_of(const std::vector<TimedSweep>& sweeps, const std::vector<SizeBand>& bands,
                                      std::size_t point_count) {
  std::map<std::uint64_t, double> newest;
  for (const TimedSweep& sweep : sweeps) {
    if (sweep.point != sweeps.back().point) continue;
    for (const auto& [bytes, row] : sweep.rows) newest[bytes] = row->seconds;
  }
  for (const SizeBand& band : bands) {
    if (band.sizes.size() == 1) newest.erase(band.sizes.front());
  }
  std::vector<SizeBand> sizes;
  for (const auto& size : newest) sizes.emplace_back(band_of_sizes(sweeps, {size}, point_count)).single = true;
  return sizes;
}

constexpr double least_lag_in_place = 1.1;

bool lags_in_place(const TimedSweep& sweep) {
  return std::any_of(sweep.rows.begin(), sweep.rows.end(), [](const auto& size) {
    return size.second->in_place_seconds > least_lag_in_place * size.second->seconds;
  });
}

void add_job_series(Run subject, const std::vector<TimedSweep>& sweeps, std::size_t point_count,
                    std::vector<JobSeries>& jobs) {
  JobSeries& job = jobs.emplace_back(JobSeries{subject, bands_of_job(sweeps, point_count)});
  job.single_sizes = single_sizes_of(sweeps, job.bands, point_count);
  const auto lags_now = [&](const TimedSweep& one) { return one.point == sweeps.back().point && lags_in_place(one); };
  if (std::none_of(sweeps.begin(), sweeps.end(), lags_now)) return;
  const auto kept_rows = std::make_shared<std::deque<std::vector<Row>>>();
  std::vector<TimedSweep> in_place;
  for (const TimedSweep& sweep : sweeps) {
    std::vector<Row> rows;
    rows.reserve(sweep.rows.size());
    for (const auto& size : sweep.rows) rows.push_back(*size.second);
    TimedSweep own{sweep.point, sweep.run};
    for (const Row& row : kept_rows->emplace_back(in_place_rows(rows))) own.rows[row.total_bytes] = &row;
    if (!own.rows.empty()) in_place.push_back(std::move(own));
  }
  subject.labels["buffer"] = "in-place";
  jobs.push_back({std::move(subject), bands_of_job(in_place, point_count), {}, kept_rows});
}

}  // namespace

std::vector<JobSeries> series_of(const std::vector<TimePoint>& points) {
  std::vector<JobSeries> jobs;
  for (const auto& [scale, runs] : valid_runs_by_scale(points)) {
    const std::vector<std::string> keys = labels_of_jobs(runs);
    std::map<std::pair<std::vector<std::string>, std::string>, std::vector<TimedSweep>> sweeps;
    std::set<std::string> types;
    for (const auto& [point, own] : runs) {
      for (const Run* run : own) {
        for (auto& [type, sweep] : sweeps_of_run(*run, point)) {
          sweeps[{label_values(*run, keys), type}].push_back(std::move(sweep));
          types.insert(type);
        }
      }
    }
    for (const auto& [key, own] : sweeps) {
      Run subject{.collective = scale.collective,
                  .ranks = scale.ranks,
                  .nodes = scale.nodes,
                  .group = scale.group,
                  .nonblocking = scale.nonblocking};
      for (std::size_t i = 0; i < keys.size(); ++i) {
        if (!key.first[i].empty()) subject.labels[keys[i]] = key.first[i];
      }
      if (types.size() > 1) subject.labels.try_emplace("type", key.second);
      add_job_series(subject, own, points.size(), jobs);
    }
  }
  return jobs;
}

LogTimes measured_points(std::span<const JobSeries> jobs, std::size_t point_count) {
  LogTimes measured(point_count, no_time);
  for (const JobSeries& job : jobs) {
    for (const SizeBand& band : job.bands) {
      for (std::size_t at = 0; at < point_count; ++at) measured[at] = std::fmin(measured[at], band.fleet[at]);
    }
  }
  return measured;
}

Attendance attendance_of(const LogTimes& times, const LogTimes& whole) {
  constexpr std::size_t fewest_missed_when_gone = 3;
  Attendance attendance;
  std::size_t longest_gap = 0;
  for (std::size_t point = 0; point < times.size(); ++point) {
    if (has_time(times[point])) {
      longest_gap = std::max(longest_gap, std::exchange(attendance.missed, 0));
      attendance.last = point;
      ++attendance.count;
    } else if (attendance.count > 0 && has_time(whole[point])) {
      ++attendance.missed;
    }
  }
  attendance.has_gaps = longest_gap > 0;
  attendance.gone = attendance.missed >= std::max(fewest_missed_when_gone, 2 * longest_gap);
  return attendance;
}

std::optional<std::size_t> point_before(const LogTimes& times, std::size_t point) {
  while (point > 0) {
    if (has_time(times[--point])) return point;
  }
  return std::nullopt;
}

}  // namespace ringside
