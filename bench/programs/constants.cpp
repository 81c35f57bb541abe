// Fits one set of costs for each GPU generation and each network stack to the logs of many sites, and then once more
// for each site without it. accuracy_parts/sites.py writes the input, and reads the output.
//
// A line of input is, between tabs: site, 1 to fit it or 0, log, collectives, nodes, ranks, machine, and KEY=VALUE
// words. The unknowns are the logarithms of the costs. Before the data each lies near its start, and shares part of
// its doubt with the same cost of the other generations or stacks, so that those with few sites borrow from the rest.
// The loss is Cauchy's, and each site weighs about the same. A fit without a site takes the other sites' times to be
// linear in the unknowns around the whole fit; the site that is left out is then simulated with the result.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <memory>
#include <set>

#include "analysis/fit/cases.h"
#include "analysis/ranges.h"
#include "core/text.h"
#include "core/units.h"
#include "execute/predict/predictor.h"
#include "formats/logs/logs.h"
#include "formats/machine/catalogue.h"
#include "formats/machine/load.h"
#include "hardware/keys.h"
#include "schedules/nccl/exchange.h"

namespace ringside {
namespace {

using Numbers = std::vector<double>;

constexpr double points_in_curve = 6;       // that count as independent
constexpr int most_exchanging_ranks = 128;  // larger exchanges are predicted, but too slow to fit

struct Unknown {
  std::string part;
  std::string key;
  ValueKind kind = ValueKind::seconds;
  double start = 0;
  double least = 0;
  double most = 0;
};

std::vector<Unknown> catalogue_unknowns() {
  std::vector<Unknown> unknowns;
  for (const char* path : {"nccl.generation", "stack"}) {
    for (const Part& part : builtin_catalogue().parts.at(path)) {
      for (const Setting& cost : part.settings) {
        if (cost.datasheet.empty()) continue;
        const ValueKind kind = key_at(cost.path)->kind;
        const auto log_of = [&](const std::string& word) { return std::log(parse_value(kind, word)); };
        unknowns.push_back(
            {part.name, cost.path.substr(5), kind, log_of(cost.datasheet), log_of(cost.least), log_of(cost.most)});
      }
    }
  }
  return unknowns;
}

/// One collective at one scale of one site.
struct Curve {
  std::string site;
  bool fitted = false;
  FitCase job;
  Machine machine;
  Groups groups;
  std::string kind;
  std::unique_ptr<Predictor> predictor;
  std::vector<std::pair<std::size_t, double*>> costs;  // an unknown, and its place in the machine
  double weight = 0;                                   // of each point
  Numbers gains;                                       // by point: its time over that at fixed shares

  /// Of the logarithm of a time, between healthy sites. They agree best where only the links' rates count.
  double scatter(std::size_t point) const {
    const std::uint64_t bytes = job.points[point].bytes;
    return bytes <= most_small_bytes ? 0.1 : bytes < (std::uint64_t{1} << 30) ? 0.07 : 0.02;
  }
  bool exchanges() const { return is_nccl_exchange(job.request.collective); }
  /// A predictor of pipelines keeps only what no cost changes.
  void refresh() {
    if (!predictor || exchanges()) predictor = nccl_predictor({machine, job.request, groups});
  }
  void set(const Numbers& values) {
    for (const auto& [unknown, place] : costs) *place = std::exp(values[unknown]);
    refresh();
  }
  Row row(std::size_t point) const { return predictor->time(job.request.algorithm, job.points[point].bytes); }
  /// Phases take long to run, and what they gain on fixed shares changes slowly with the costs.
  Row quick_row(std::size_t point) {
    job.request.method = fixed_shares_method;
    Row quick = row(point);
    job.request.method.clear();
    quick.seconds *= gains[point];
    return quick;
  }
  void measure_gains() {
    gains.assign(job.points.size(), 1);
    for (std::size_t point = 0; point < gains.size() && !exchanges(); ++point)
      gains[point] = row(point).seconds / quick_row(point).seconds;
  }
  double residual(const Row& row, std::size_t point) const {
    return std::log(row.seconds / job.points[point].seconds) / scatter(point);
  }
};
using Curves = std::vector<std::unique_ptr<Curve>>;

void add_curves(const std::vector<std::string_view>& fields, const std::vector<Run>& runs,
                const std::vector<Unknown>& unknowns, Curves& curves) {
  std::vector<Override> changes;
  for (const std::string_view word : split_blanks(fields.at(7)))
    changes.push_back({std::string(split(word, '=').at(0)), std::string(split(word, '=').at(1))});
  const MachineSpec spec = load_machine_spec(std::string(fields.at(6)), changes);
  std::vector<Finding> warnings;
  for (FitCase& job : fit_cases_of(runs, spec, {}, warnings)) {
    Curve& curve = *curves.emplace_back(std::make_unique<Curve>());
    curve.site = fields[0];
    curve.job = std::move(job);
    curve.fitted = fields[1] == "1" && !(curve.exchanges() && curve.job.ranks > most_exchanging_ranks);
    curve.machine = machine_for(spec, curve.job);
    curve.groups = make_groups(curve.machine, curve.job.request.grouping);
    curve.kind = kinds_of_job(spec, curve.machine, curve.job.request.collective).front().name;
    const std::set parts{spec.find("nccl.generation")->value, curve.job.nodes > 1 ? spec.find("stack")->value : ""};
    for (const NcclKey& key : nccl_keys(*curve.machine.nccl)) {
      for (std::size_t at = 0; at < unknowns.size(); ++at) {
        if (unknowns[at].key == key.name && parts.contains(unknowns[at].part)) curve.costs.emplace_back(at, key.number);
      }
    }
    curve.refresh();
    curve.job.request.algorithm =
        curve.job.request.algorithm.empty() ? "" : curve.predictor->resolve(curve.job.request.algorithm);
  }
}

Curves read_curves(const std::vector<Unknown>& unknowns) {
  Curves curves;
  for (std::string line; std::getline(std::cin, line);) {
    const std::vector<std::string_view> fields = split(line, '\t');
    const std::vector<std::string_view> logs = split_blanks(fields.at(2));
    const std::vector<std::string_view> collectives = split_blanks(fields.at(3));
    LogOptions options;
    if (collectives.size() == 1) options.collective = parse_collective(collectives.front());
    if (to_integer(fields.at(4))) options.nodes = to_integer(fields[4]);
    if (to_integer(fields.at(5))) options.ranks = to_integer(fields[5]);
    std::vector<InputFile> files;
    files.reserve(logs.size());
    for (const std::string_view log : logs) files.emplace_back(std::string(log));
    std::vector<Run> runs = read_logs(files, options).runs;
    std::erase_if(runs, [&](const Run& run) { return std::ranges::count(collectives, collective_name(run)) == 0; });
    // The model has to find NCCL's choice by itself, except in the tables of a study that forced it.
    for (Run& run : runs) {
      for (Row& row : run.rows) {
        if (!run.place.file.ends_with(".csv"))
          row = make_row(*run.collective, *run.ranks, row.total_bytes, row.seconds);
      }
    }
    add_curves(fields, runs, unknowns, curves);
  }
  std::map<std::string, double> in_site;
  for (const auto& curve : curves) in_site[curve->site] += curve->fitted ? 1 : 0;
  for (const auto& curve : curves) {
    const auto points = static_cast<double>(curve->job.points.size());
    const double share = std::pow(in_site[curve->site], -0.75);
    curve->weight = curve->fitted ? share * std::min(points / 2, points_in_curve) / points : 0;
  }
  return curves;
}

/// A point's residual in scatters, and how it moves with each unknown that it depends on.
struct Linear {
  const Curve* curve = nullptr;
  double residual = 0;
  std::vector<std::pair<std::size_t, double>> slopes;
};

bool can_depend_on(const Curve& curve, const Row& row, const std::string& key) {
  if (key.starts_with("p2p_")) return curve.exchanges();
  if (key.starts_with("nvls_")) return row.algorithm.starts_with("nvls");
  for (const Protocol protocol : all_protocols) {
    if (key.starts_with(lower(name_of(protocol)) + "_"))
      return row.protocol == name_of(protocol) && (!curve.exchanges() || key.ends_with("_latency"));
  }
  return !curve.exchanges() || key.starts_with("host") || key.starts_with("root");
}

std::vector<Linear> linearise(const Curves& curves, const std::vector<Unknown>& unknowns, const Numbers& values) {
  constexpr double step = 0.03;
  std::vector<Linear> points;
  for (const auto& curve : curves) {
    if (!curve->fitted) continue;
    curve->set(values);
    const std::size_t first = points.size();
    std::vector<Row> rows;
    for (std::size_t point = 0; point < curve->job.points.size(); ++point)
      points.push_back({curve.get(), curve->residual(rows.emplace_back(curve->quick_row(point)), point)});
    for (const auto& [unknown, place] : curve->costs) {
      const auto depends = [&, key = unknowns[unknown].key](const Row& row) { return can_depend_on(*curve, row, key); };
      if (std::none_of(rows.begin(), rows.end(), depends)) continue;
      const double move = unknowns[unknown].kind == ValueKind::seconds ? step : -step;
      *place *= std::exp(move);
      curve->refresh();
      for (std::size_t point = 0; point < rows.size(); ++point) {
        Linear& linear = points[first + point];
        const double slope =
            depends(rows[point]) ? (curve->residual(curve->quick_row(point), point) - linear.residual) / move : 0;
        if (std::abs(slope) > 1e-6) linear.slopes.emplace_back(unknown, slope);
      }
      *place = std::exp(values[unknown]);
    }
  }
  return points;
}

/// The inverse of the unknowns' covariance before the data.
std::vector<Numbers> prior_precision(const std::vector<Unknown>& unknowns) {
  std::vector<Numbers> precision(unknowns.size(), Numbers(unknowns.size()));
  for (std::size_t row = 0; row < unknowns.size(); ++row) {
    const Unknown& one = unknowns[row];
    const double alike = static_cast<double>(std::ranges::count(unknowns, one.key, &Unknown::key));
    const bool is_link_share = one.most <= 0 && one.kind == ValueKind::number;
    const double own = std::pow(is_link_share ? 0.08 : 0.4, 2);
    const double shared = std::pow(is_link_share ? 0.08 : 0.4, 2);
    for (std::size_t column = 0; column < unknowns.size(); ++column) {
      if (unknowns[column].key == one.key)
        precision[row][column] = ((row == column ? 1 : 0) - shared / (own + alike * shared)) / own;
    }
  }
  return precision;
}

/// By elimination without pivots, which a positive definite matrix allows.
Numbers solve(std::vector<Numbers> matrix, Numbers right) {
  const std::size_t size = right.size();
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    for (std::size_t row = pivot + 1; row < size; ++row) {
      const double factor = matrix[row][pivot] / matrix[pivot][pivot];
      for (std::size_t column = pivot; column < size && factor != 0; ++column)
        matrix[row][column] -= factor * matrix[pivot][column];
      right[row] -= factor * right[pivot];
    }
  }
  for (std::size_t row = size; row-- > 0;) {
    for (std::size_t column = row + 1; column < size; ++column) right[row] -= matrix[row][column] * right[column];
    right[row] /= matrix[row][row];
  }
  return right;
}

class Fitter {
 public:
  Fitter(const Curves& curves, const std::vector<Unknown>& unknowns)
      : curves_(curves), unknowns_(unknowns), prior_(prior_precision(unknowns)) {}

  Numbers fit_all() {
    constexpr int steps = 40;
    constexpr int steps_per_gain = 10;
    for (const Unknown& unknown : unknowns_) centre_.push_back(unknown.start);
    double damping = 3;
    for (int step = 0; step < steps; ++step) {
      // A wide loss first, so that curves which start far off are not given up.
      scale_ = std::max(1.2, 8 * std::pow(0.7, step));
      if (step % steps_per_gain == 0) measure_gains();
      points_ = linearise(curves_, unknowns_, centre_);
      const double now = cost(centre_);
      for (int attempt = 0; attempt < 4; ++attempt, damping *= 5) {
        const Numbers next = improved(centre_, "", damping);
        if (cost(next) >= now) continue;
        centre_ = next;
        break;
      }
      damping = std::clamp(damping / 3, 0.3, 300.0);
    }
    measure_gains();
    points_ = linearise(curves_, unknowns_, centre_);
    return centre_;
  }

  Numbers fit_without(const std::string& site) const {
    constexpr int steps = 12;
    Numbers values = centre_;
    for (int step = 0; step < steps; ++step) values = improved(values, site, 0);
    return values;
  }

 private:
  void measure_gains() const {
    for (const auto& curve : curves_) {
      if (!curve->fitted) continue;
      curve->set(centre_);
      curve->measure_gains();
    }
  }

  double cost(const Numbers& values) const {
    double sum = 0;
    for (const auto& curve : curves_) {
      if (curve->fitted) curve->set(values);
      for (std::size_t point = 0; curve->fitted && point < curve->job.points.size(); ++point)
        sum += curve->weight * scale_ * scale_ *
               std::log1p(std::pow(curve->residual(curve->quick_row(point), point) / scale_, 2));
    }
    for (std::size_t row = 0; row < values.size(); ++row) {
      for (std::size_t column = 0; column < values.size(); ++column)
        sum += (values[row] - unknowns_[row].start) * prior_[row][column] * (values[column] - unknowns_[column].start);
    }
    return sum;
  }

  /// One step of reweighted least squares on the linear form.
  Numbers improved(Numbers values, const std::string& left_out, double damping) const {
    std::vector<Numbers> normal = prior_;
    Numbers gradient(values.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      for (std::size_t column = 0; column < values.size(); ++column)
        gradient[row] += prior_[row][column] * (values[column] - unknowns_[column].start);
      normal[row][row] += damping;
    }
    for (const Linear& point : points_) {
      if (point.curve->site == left_out) continue;
      double residual = point.residual;
      for (const auto& [unknown, slope] : point.slopes) residual += slope * (values[unknown] - centre_[unknown]);
      const double weight = point.curve->weight / (1 + std::pow(residual / scale_, 2));
      for (const auto& [row, slope] : point.slopes) {
        gradient[row] += weight * slope * residual;
        for (const auto& [column, other] : point.slopes) normal[row][column] += weight * slope * other;
      }
    }
    // An unknown that presses against its bound stays there.
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (gradient[at] < 0 ? values[at] >= unknowns_[at].most : values[at] <= unknowns_[at].least)
        normal[at][at] += 1e9;
    }
    const Numbers move = solve(std::move(normal), std::move(gradient));
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] = std::clamp(values[at] - move[at], unknowns_[at].least, unknowns_[at].most);
    return values;
  }

  const Curves& curves_;
  const std::vector<Unknown>& unknowns_;
  std::vector<Numbers> prior_;
  Numbers centre_;  // where `points_` were taken
  std::vector<Linear> points_;
  double scale_ = 1;  // of the loss, in scatters
};

void print_values(const std::string& site, const std::vector<Unknown>& unknowns, const Numbers& values) {
  for (std::size_t at = 0; at < values.size(); ++at) {
    const Unknown& one = unknowns[at];
    std::cout << text("value\t{}\t{}\t{}\t{}\n", site, one.part, one.key,
                      value_text(one.kind, std::exp(values[at]), 3));
  }
}

void print_points(Curve& curve, const Numbers& whole, const Numbers& unseen) {
  std::vector<Row> seen;
  curve.set(whole);
  for (std::size_t point = 0; point < curve.job.points.size(); ++point) seen.push_back(curve.row(point));
  curve.set(unseen);
  for (std::size_t point = 0; point < seen.size(); ++point) {
    std::cout << text("point\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{} {} x{}\n", curve.site, describe(curve.job), curve.kind,
                      seen[point].total_bytes, curve.job.points[point].seconds, seen[point].seconds,
                      curve.row(point).seconds, seen[point].algorithm, seen[point].protocol, seen[point].channels);
  }
}

void fit_sites() {
  const std::vector<Unknown> unknowns = catalogue_unknowns();
  const Curves curves = read_curves(unknowns);
  Fitter fitter(curves, unknowns);
  const Numbers whole = fitter.fit_all();
  print_values("", unknowns, whole);
  std::map<std::string, Numbers> without;
  for (const auto& curve : curves) {
    const auto [entry, is_new] = without.try_emplace(curve->site);
    if (is_new) print_values(curve->site, unknowns, entry->second = fitter.fit_without(curve->site));
    print_points(*curve, whole, entry->second);
  }
}

}  // namespace
}  // namespace ringside

int main() {
  try {
    ringside::fit_sites();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
