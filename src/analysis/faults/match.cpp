#include "analysis/faults/match.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "core/text.h"

namespace ringside {
namespace {

constexpr double outlier_knee = 0.15;          // a larger error counts in proportion, not squared
constexpr double least_curve_scatter = 0.015;  // no benchmark repeats better, nor is the model more exact
constexpr double telling_chi_squared = 6;      // a likelihood ratio of 20
constexpr int most_refinements = 4;
constexpr double factor_precision = 1.015;

/// By the factor at which each was simulated.
using CurvesByFactor = std::map<double, TimeCurve>;

/// A time is a sum of terms, or the largest of several, that grow in proportion to the factor. So straight lines
/// between simulated curves are good guesses at those between them.
double most_promising_factor(const CurvesByFactor& known, const TargetCurve& target) {
  double best = known.begin()->first;
  double least_error = target.error_of(known.begin()->second);
  for (auto low = known.begin(), high = std::next(low); high != known.end(); ++low, ++high) {
    const int steps = 1 + static_cast<int>(std::log(high->first / low->first) / std::log(factor_precision));
    TimeCurve guess(low->second.size());
    for (int step = 1; step <= steps; ++step) {
      const double factor = low->first * std::pow(high->first / low->first, static_cast<double>(step) / steps);
      const double part = (factor - low->first) / (high->first - low->first);
      for (std::size_t at = 0; at < guess.size(); ++at) guess[at] = std::lerp(low->second[at], high->second[at], part);
      if (const double error = target.error_of(guess); error < least_error) {
        least_error = error;
        best = factor;
      }
    }
  }
  return best;
}

/// A fault with a free factor can make up for the model's errors, and would always beat one that has only forms. So
/// the slowdown of a form may be somewhat more or less than simulated.
void allow_for_model_error(FaultMatch& match, const TimeCurve& healthy, const TargetCurve& target) {
  const TimeCurve simulated = match.curve;
  for (const double power : {0.8, 0.85, 0.9, 0.95, 1.05, 1.1, 1.15, 1.2}) {
    TimeCurve curve = healthy;
    for (std::size_t at = 0; at < curve.size(); ++at) curve[at] *= std::pow(simulated[at] / healthy[at], power);
    if (const double error = target.error_of(curve); error < match.error) match = {match.trial, curve, error};
  }
}

}  // namespace

TargetCurve::TargetCurve(TimeCurve times, const FaultScenes& scenes, double latency_doubt) : times_(std::move(times)) {
  for (const FaultScene& scene : scenes) {
    const std::vector<Row>& healthy = scene.healthy;
    for (const Row& row : healthy) {
      // What is left of the time after moving the bytes at the largest size's rate.
      const double moving = healthy.back().seconds * static_cast<double>(row.total_bytes) /
                            static_cast<double>(std::max<std::uint64_t>(1, healthy.back().total_bytes));
      const double doubt = std::lerp(1, latency_doubt, std::max(0.0, 1 - moving / row.seconds));
      weights_.push_back(1 / (doubt * doubt));
    }
  }
  const double sum = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  for (double& weight : weights_) weight /= sum;
}

double TargetCurve::error_of(const TimeCurve& curve) const {
  double loss = 0;  // Huber's, in its smooth form
  for (std::size_t at = 0; at < times_.size(); ++at) {
    loss += weights_[at] * std::hypot(outlier_knee, std::log(curve[at] / times_[at]));
  }
  return std::sqrt(std::max(0.0, loss * loss - outlier_knee * outlier_knee));
}

bool TargetCurve::tells_apart(const TimeCurve& best, const TimeCurve& other) const {
  // Where the model is wrong, neighbouring sizes err together, and are worth fewer independent measurements.
  double squares = 0;
  double products = 0;
  double squared_weights = 0;
  double previous = 0;
  for (std::size_t at = 0; at < times_.size(); ++at) {
    const double residual = std::sqrt(weights_[at]) * std::log(best[at] / times_[at]);
    squares += residual * residual;
    products += residual * std::exchange(previous, residual);
    squared_weights += weights_[at] * weights_[at];
  }
  const double correlation = std::max(0.0, products) / (squares + least_curve_scatter * least_curve_scatter);
  const double independent = std::max(2.0, (1 - correlation) / (1 + correlation) / squared_weights);
  const double least = std::pow(error_of(best), 2);
  return independent * (std::pow(error_of(other), 2) - least) >
         telling_chi_squared * std::max(least, least_curve_scatter * least_curve_scatter);
}

TimeCurve healthy_times(const FaultScenes& scenes) {
  TimeCurve curve;
  for (const FaultScene& scene : scenes) {
    for (const Row& row : scene.healthy) curve.push_back(row.seconds);
  }
  return curve;
}

std::optional<TimeCurve> simulate_curve(const MachineSpec& spec, const FitCase& job) {
  try {
    TimeCurve curve;
    for (const Row& row : simulate_case(spec, job)) curve.push_back(row.seconds);
    return curve;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

namespace {

using TrialsByForm = std::map<std::pair<const FaultScene*, std::string>, FaultTrial>;

TrialsByForm trials_of_forms(const CandidateFault& fault, const FaultScenes& scenes) {
  TrialsByForm trials;
  for (const FaultScene& scene : scenes) {
    for (const FaultTrial& trial : fault.forms(scene)) trials.emplace(std::pair(&scene, trial.words), trial);
  }
  return trials;
}

/// A scene that the fault can't touch stays healthy.
void append_times(const FaultScene& scene, const MaybeTrial& trial, TimeCurve& curve) {
  const std::optional<TimeCurve> more = trial ? simulate_curve(scene.spec, trial->job) : std::nullopt;
  for (std::size_t at = 0; at < scene.healthy.size(); ++at)
    curve.push_back(more ? (*more)[at] : scene.healthy[at].seconds);
}

}  // namespace

std::optional<FaultMatch> match_fault(const CandidateFault& fault, const FaultScenes& scenes, const TargetCurve& target,
                                      const std::string& form) {
  std::optional<FaultMatch> best;
  // `put_into` gives a scene's trial.
  const auto attempt = [&](const auto& put_into) -> std::optional<TimeCurve> {
    const MaybeTrial trial = put_into(scenes.front());
    if (!trial || (!form.empty() && without_separators(trial->form) != without_separators(form))) return std::nullopt;
    std::optional<TimeCurve> curve = simulate_curve(scenes.front().spec, trial->job);
    for (auto scene = scenes.begin() + 1; curve && scene != scenes.end(); ++scene)
      append_times(*scene, put_into(*scene), *curve);
    if (curve && (!best || target.error_of(*curve) < best->error)) best = {*trial, *curve, target.error_of(*curve)};
    return curve;
  };
  if (fault.forms != nullptr) {
    const TrialsByForm trials = trials_of_forms(fault, scenes);
    for (const FaultTrial& first : fault.forms(scenes.front())) {
      attempt([&](const FaultScene& scene) {
        const auto found = trials.find({&scene, first.words});
        return found != trials.end() ? MaybeTrial(found->second) : std::nullopt;
      });
    }
    if (best) allow_for_model_error(*best, healthy_times(scenes), target);
    return best;
  }
  CurvesByFactor known;
  const auto simulate_at = [&](double factor) {
    const auto near = known.lower_bound(factor / factor_precision);
    if (near != known.end() && near->first < factor * factor_precision) return false;
    const std::optional<TimeCurve> curve =
        attempt([&](const FaultScene& scene) { return fault.slowed(scene, factor); });
    return curve && known.emplace(factor, *curve).second;
  };
  // Links mostly come up at a half or a quarter of their rate, and the library's choices change in jumps around there.
  for (const double factor : {1.0, 2.0, 4.0, fault.most_factor}) simulate_at(factor);
  for (int step = 0; step < most_refinements && !known.empty(); ++step) {
    if (!simulate_at(most_promising_factor(known, target))) break;
  }
  return best;
}

}  // namespace ringside
