#include "mpi/bench/table.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "core/units.h"
#include "core/version.h"

namespace ringside::bench {
namespace {

constexpr int table_format = 1;

double time_of(const Timing& timing, Average average) {
  return average == Average::mean ? timing.mean : average == Average::min ? timing.min : timing.max;
}

std::string time_columns(const Timing& t) {
  return text("{:12.3f} {:12.3f} {:12.3f} {:12.3f} {:8}", t.first * 1e6, t.min * 1e6, t.mean * 1e6, t.max * 1e6,
              t.slowest_rank);
}

/// The best of the cycles; nothing if the size wasn't timed or its data was wrong.
std::optional<double> best_time(const Series& series, std::uint64_t bytes, Average average) {
  std::optional<double> best;
  for (const Measurement& row : series.rows) {
    if (row.bytes != bytes) continue;
    if (row.wrong.value_or(0) > 0) return std::nullopt;
    best = std::min(best.value_or(time_of(row.whole, average)), time_of(row.whole, average));
  }
  return best;
}

bool ran_the_same(const Series& one, const Series& other, std::uint64_t bytes) {
  const auto ran = [&](const Series& series) {
    return std::find_if(series.rows.begin(), series.rows.end(), [&](auto& row) { return row.bytes == bytes; })
        ->algorithm;
  };
  return !ran(one).empty() && ran(one) == ran(other);
}

std::string beaten_lines(const Series& base, const std::vector<Series>& all, Average average) {
  constexpr double least_gain = 1.1;  // runs of one algorithm often differ by less
  std::string lines;
  std::set<std::uint64_t> sizes;
  for (const Measurement& row : base.rows) sizes.insert(row.bytes);
  for (const std::uint64_t bytes : sizes) {
    const double seconds = best_time(base, bytes, average).value_or(0);
    double fastest = seconds / least_gain;
    const Series* winner = nullptr;
    for (const Series& rival : all) {
      if (rival.collective != base.collective || rival.group != base.group) continue;
      const std::optional<double> time = best_time(rival, bytes, average);
      if (!time || *time >= fastest || ran_the_same(base, rival, bytes)) continue;
      fastest = *time;
      winner = &rival;
    }
    if (winner == nullptr) continue;
    lines += text("#   {:>10}: {} takes {} against {} ({:.2f} times as fast)\n", format_bytes(bytes),
                  winner->emulation.empty() ? winner->algorithm : winner->emulation, format_seconds(fastest),
                  format_seconds(seconds), seconds / fastest);
  }
  const std::string subject = text("# the default for {} on {}", name_of(base.collective), base.group);
  return lines.empty() ? subject + " is never beaten by 10%\n" : subject + " is beaten at:\n" + lines;
}

}  // namespace

std::string job_heading(const Options& options, std::string_view library, const std::vector<std::string>& hosts) {
  std::string heading = text("# ringside-bench {} format={}\n# library: {}\n", version(), table_format, library);
  heading += text("# job: ranks={} nodes={}", hosts.size(), std::set(hosts.begin(), hosts.end()).size());
  if (options.grid_rows > 0) heading += text(" grid={}x{}", options.grid_rows, options.grid_columns);
  heading += text(" iters={} warmup_iters={} datatype={} op={} root={} time={}\n", options.iterations, options.warmups,
                  name_of(options.element), name_of(options.reduction), options.root, name_of(options.average));
  for (std::size_t first = 0, end = 0; first < hosts.size(); first = end) {
    while (end < hosts.size() && hosts[end] == hosts[first]) ++end;
    heading += text("# host: name={} first_rank={} ranks={}\n", hosts[first], first, end - first);
  }
  return heading;
}

std::string environment_lines(const char* const* environment) {
  std::set<std::string> settings;
  for (; *environment != nullptr; ++environment) {
    const std::string_view setting = *environment;
    for (const std::string_view prefix :
         {"OMPI_MCA_btl", "OMPI_MCA_pml", "OMPI_MCA_mtl", "OMPI_MCA_coll", "OMPI_MCA_mpi_yield", "MPIR_CVAR_",
          "UCX_TLS=", "UCX_NET_DEVICES=", "FI_PROVIDER="}) {
      if (setting.starts_with(prefix)) settings.emplace(setting.substr(0, setting.find('\n')));
    }
  }
  std::string lines;
  for (const std::string& setting : settings) lines += text("# environment: {}\n", setting);
  return lines;
}

std::string series_heading(const Series& series) {
  return text("#\n# run: collective={} group={} ranks={} {}\n", name_of(series.collective), series.group, series.ranks,
              series.emulation.empty() ? "algorithm=" + series.algorithm : "emulation=" + series.emulation) +
         text("#{:>11} {:>12} {:>12} {:>12} {:>12} {:>8} {:>11} {:>11} {:>6}  {}\n", "bytes", "first(us)", "min(us)",
              "mean(us)", "max(us)", "slowest", "algbw(GB/s)", "busbw(GB/s)", "wrong", "ran");
}

std::string row_lines(const Series& series, const Measurement& row, Average average) {
  const double seconds = time_of(row.whole, average);
  const double algbw = seconds > 0 ? row.bytes / seconds / 1e9 : 0;
  std::string lines = text("{:12} {} {:11.4f} {:11.4f} {:>6}  {}\n", row.bytes, time_columns(row.whole), algbw,
                           algbw * bus_factor(series.collective, series.ranks),
                           row.wrong ? std::to_string(*row.wrong) : "-", row.algorithm.empty() ? "-" : row.algorithm);
  for (const Timing& phase : row.phases) lines += text("#{:>11} {}  {}\n", "phase", time_columns(phase), phase.phase);
  return lines;
}

std::string comparison_lines(const std::vector<Series>& all, Average average) {
  std::string lines;
  for (const Series& base : all) {
    if (base.algorithm != "default" || !base.emulation.empty()) continue;
    const bool has_rival = std::any_of(all.begin(), all.end(), [&](const Series& other) {
      return &other != &base && other.collective == base.collective && other.group == base.group && !other.rows.empty();
    });
    if (has_rival) lines += "#\n" + beaten_lines(base, all, average);
  }
  return lines;
}

}  // namespace ringside::bench
