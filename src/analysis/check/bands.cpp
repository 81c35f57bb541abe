// Bands of sizes that are slow although the plateau is sound. There are two tests.
//
// The first needs no machine. A call's time is about a latency plus the size over a bandwidth, so the measured time
// over that line changes gently from size to size. Where it jumps, the sizes on the high side are slow.
// The second holds each size against the prediction, with a margin that is wider where latency rules.
#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/check/facts.h"
#include "analysis/check/plateau.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

// The jump between neighbouring sizes that a healthy change of protocol or algorithm stays below.
constexpr double most_gpu_jump = 3;
constexpr double most_cpu_jump = 4;
constexpr double most_jump_of_one_small_size = 4;  // the last before a change of protocol is often slow
constexpr double failing_jump = 8;
constexpr std::uint64_t wide_band = 64;      // its largest size over its smallest
constexpr double failing_slowdown = 4;       // of sizes that bandwidth rules, against the prediction
constexpr double failing_wide_slowdown = 6;  // of a wide band, on geometric average

constexpr const char* mistuned_advice =
    "The model has NCCL's tuner choose badly there on a healthy machine too. If those sizes matter, 'ringside tune' "
    "finds better choices.";

/// Neighbouring sizes of a curve, and by how many times they are slower than they should be.
struct Band {
  const Row* first = nullptr;
  const Row* last = nullptr;
  double factor = 0;
  const Row* neighbour = nullptr;  // on the other side of the jump
  bool in_place = false;
  double log_sum = 0;  // of the slowdowns against the prediction
  int sizes_summed = 0;
  bool mistuned = false;  // see is_mistuned

  /// A slower network stack would show at the smallest sizes too, so it can't explain such a band.
  bool is_wide_and_slow() const {
    return neighbour != nullptr && neighbour < first && last->total_bytes >= wide_band * first->total_bytes &&
           log_sum > sizes_summed * std::log(failing_wide_slowdown);
  }
  bool is_side_matter() const {
    return mistuned || (first == last && last->total_bytes <= most_small_bytes && factor < most_jump_of_one_small_size);
  }
  bool is_worse_than(const Band& other) const {
    return is_side_matter() != other.is_side_matter() ? other.is_side_matter() : factor > 1.1 * other.factor;
  }
  std::string sizes() const {
    return first == last ? "at " + size_of_row(*first) : text("from {} to {}", size_of_row(*first), size_of_row(*last));
  }
};

double seconds_of(const Row& row, bool in_place) {
  return in_place && row.in_place_seconds > 0 ? *row.in_place_seconds : row.seconds;
}

/// The time that both of a row's measurements reach.
double confirmed_seconds(const Row& row) { return std::min(row.seconds, seconds_of(row, true)); }

/// Each time over the quickest time plus the size at the best rate.
std::vector<double> times_over_line(const std::vector<Row>& curve, bool in_place) {
  double latency = seconds_of(curve.front(), in_place);
  double rate = 0;
  for (const Row& row : curve) {
    latency = std::min(latency, seconds_of(row, in_place));
    rate = std::max(rate, static_cast<double>(row.total_bytes) / seconds_of(row, in_place));
  }
  // The quickest time may itself be mostly the moving of bytes.
  latency = std::max(0.0, latency - static_cast<double>(curve.front().total_bytes) / rate);
  std::vector<double> ratios;
  ratios.reserve(curve.size());
  for (const Row& row : curve)
    ratios.push_back(seconds_of(row, in_place) / (latency + static_cast<double>(row.total_bytes) / rate));
  return ratios;
}

/// One slow size may be noise, unless its second measurement agrees. On CPUs there is none, and noise is common.
bool is_more_than_noise(const Band& band, const std::vector<Row>& curve, bool gpus) {
  if (band.first != band.last) return true;
  const bool confirmed = 2 * confirmed_seconds(*band.first) > seconds_of(*band.first, band.in_place);
  return confirmed && (gpus || band.last == &curve.back());
}

/// The sizes from `high` on, away from its neighbour `low`, that stay well above that.
Band band_beyond_jump(const std::vector<Row>& curve, const std::vector<double>& ratios, std::size_t low,
                      std::size_t high) {
  const auto stays = [&](std::size_t at) { return ratios[at] > 2 * ratios[low] && 2.5 * ratios[at] > ratios[high]; };
  std::size_t first = high;
  std::size_t last = high;
  while (high > low && last + 1 < curve.size() && stays(last + 1)) ++last;
  while (high < low && first > 0 && stays(first - 1)) --first;
  return {&curve[first], &curve[last], ratios[high] / ratios[low], &curve[low]};
}

/// On some networks a ring with LL is slower than NCCL's tuner expects, and so it is chosen for sizes at which it
/// loses. That is no fault if the model makes that choice too, and the times lie within its range. LL's rate differs
/// much between sites, so times that climb out of the range, and then drop with the next choice, get the second test's
/// margin.
bool is_mistuned(const Band& band, const std::vector<Row>& curve, const Subject& subject) {
  if (subject.simulated() == nullptr || band.last->total_bytes > most_small_bytes) return false;
  const auto is_explained = [&](const Row& row, double margin) {
    const std::vector<Row>& predicted = subject.simulated()->predicted.rows;
    const auto due = std::ranges::find(predicted, row.total_bytes, &Row::total_bytes);
    return due != predicted.end() && due->algorithm == "ring" && due->protocol == name_of(Protocol::ll) && due->range &&
           seconds_of(row, band.in_place) <= margin * due->range->max_seconds;
  };
  const bool climbs = band.neighbour > band.last && band.first != curve.data() && is_explained(band.first[-1], 1);
  return std::all_of(band.first, band.last + 1,
                     [&](const Row& row) { return is_explained(row, climbs ? doubtful_factor : 1); });
}

std::optional<Band> band_at_largest_jump(const Subject& subject, const std::vector<Row>& curve, bool gpus) {
  std::optional<Band> worst;
  for (const bool in_place : {false, true}) {
    const std::vector<double> ratios = times_over_line(curve, in_place);
    for (std::size_t at = 1; at < curve.size(); ++at) {
      // Across a wide gap, a healthy curve leaves the line by more.
      const bool sparse = curve[at].total_bytes > 5 * curve[at - 1].total_bytes;
      const double most = (gpus ? most_gpu_jump : most_cpu_jump) * (sparse ? 1.4 : 1);
      const auto [low, high] = ratios[at] > ratios[at - 1] ? std::pair(at - 1, at) : std::pair(at, at - 1);
      if (ratios[high] < most * ratios[low]) continue;
      Band band = band_beyond_jump(curve, ratios, low, high);
      band.in_place = in_place;
      band.mistuned = is_mistuned(band, curve, subject);
      if (is_more_than_noise(band, curve, gpus) && (!worst || band.is_worse_than(*worst))) worst = band;
    }
  }
  return worst;
}

std::optional<Finding> jump_finding(const Subject& subject, const Variety& variety, bool only_one) {
  const bool gpus = used_gpus(subject.run);
  const std::optional<Band> band =
      variety.curve.size() > 2 ? band_at_largest_jump(subject, variety.curve, gpus) : std::nullopt;
  if (!band) return std::nullopt;
  // Libraries tune a few small sizes badly on healthy machines too.
  const bool wide =
      band->last->total_bytes > most_small_bytes || band->last->total_bytes >= wide_band * band->first->total_bytes;
  const bool fails = gpus && band->factor > failing_jump && band->first != band->last && wide;
  const Severity severity = fails ? Severity::error : band->is_side_matter() ? Severity::info : Severity::warning;
  const Row& edge = band->neighbour < band->first ? *band->first : *band->last;
  return Finding{
      Code::slow_sizes,
      severity,
      text("{}{} is about {:.0f} times too slow {}{}, going by its own other sizes: {} takes {}, and {} takes {}.",
           describe(subject.run), only_one ? "" : " with " + variety.name, band->factor, band->sizes(),
           band->in_place ? " in place" : "", size_of_row(edge), format_seconds(seconds_of(edge, band->in_place)),
           size_of_row(*band->neighbour), format_seconds(seconds_of(*band->neighbour, band->in_place))),
      band->mistuned ? std::string(mistuned_advice)
                     : text("Repeat the run. If the same sizes stay slow, force each {} in turn; if others do, look "
                            "for other work on "
                            "the nodes or the network.",
                            gpus ? "of NCCL_PROTO's and NCCL_ALGO's values" : "algorithm"),
      {subject.place_of(edge), subject.place_of(*band->neighbour)}};
}

/// The stretch that is furthest beyond its margin. Its factor is its least slowdown.
std::optional<Band> band_below_prediction(const Subject& subject) {
  std::vector<Band> bands(1);
  const Row* before = nullptr;
  for (const Row& due : subject.simulated()->predicted.rows) {
    const auto row = std::partition_point(subject.curve.begin(), subject.curve.end(),
                                          [&](const Row& one) { return one.total_bytes < due.total_bytes; });
    if (row == subject.curve.end() || !(due.seconds > 0)) continue;
    const double slowdown = confirmed_seconds(*row) / due.seconds;
    Band& open = bands.back();
    if (slowdown > allowed_slowdown(subject.margins, row->total_bytes)) {
      open = {open.first != nullptr ? open.first : &*row,
              &*row,
              open.first != nullptr ? std::min(open.factor, slowdown) : slowdown,
              open.first != nullptr ? open.neighbour : before,
              false,
              open.log_sum + std::log(slowdown),
              open.sizes_summed + 1};
    } else if (open.first != nullptr) {
      if (open.neighbour == nullptr) open.neighbour = &*row;
      bands.emplace_back();
    }
    before = &*row;
  }
  // One size between near neighbours is left to the test for jumps.
  std::erase_if(bands, [](const Band& band) {
    if (band.first != band.last || band.first == nullptr) return band.first == nullptr;
    if (band.neighbour == nullptr) return true;
    const auto [less, more] = std::minmax(band.first->total_bytes, band.neighbour->total_bytes);
    return more <= 8 * less;
  });
  const auto worst = std::max_element(bands.begin(), bands.end(), [](auto& a, auto& b) {
    return std::pair(a.is_wide_and_slow(), a.factor) < std::pair(b.is_wide_and_slow(), b.factor);
  });
  return worst == bands.end() ? std::nullopt : std::optional(*worst);
}

Finding prediction_finding(const Subject& subject, const Band& band) {
  const bool latency = band.first->total_bytes <= most_small_bytes;
  const bool large = band.first->total_bytes > most_middle_bytes && band.first != band.last;
  const bool fails =
      subject.simulated()->gpus && ((large && band.factor > failing_slowdown) || band.is_wide_and_slow());
  const bool has_threshold = subject.threshold && subject.threshold->is_met();
  const bool uses_network = ports_of(*subject.simulated()).count > 0;
  return {latency && !fails ? Code::high_latency : Code::slow_sizes,
          fails                      ? Severity::error
          : has_threshold && latency ? Severity::info
                                     : Severity::warning,
          text("{} takes at least {:.1f} times as long as expected on {}{}: {} at {}.{}", describe(subject.run),
               band.factor, subject.machine_name(), band.first == band.last ? "" : " " + band.sizes(),
               format_seconds(band.first->seconds), size_of_row(*band.first),
               latency && uses_network ? " That is a fault on RDMA, but usual on other network stacks: give --set "
                                         "stack=efa, tcpx, tcpxo or the like."
                                       : ""),
          latency
              ? "Check the CPU binding and frequency, GDRCopy and NCCL_PROTO, and that NCCL doesn't log every call "
                "(NCCL_DEBUG_SUBSYS with COLL or ALL). If that latency is normal here, "
                "calibrate the machine with 'ringside fit' on a good run, or judge bandwidth alone with --min-busbw."
              : "Repeat the run, and force each algorithm and protocol at those sizes.",
          {subject.place_of(*band.first), subject.place_of(*band.last)}};
}

}  // namespace

void find_slow_bands(const Subject& subject, Findings& findings) {
  if (subject.run.ranks == 1 || subject.run.collective == Collective::barrier) return;
  const Finding* dip = find_code(findings, Code::bandwidth_dip);
  const Severity told = dip != nullptr ? dip->severity : Severity::info;
  const std::vector<Variety> varieties = varieties_of(subject.run);
  std::optional<Finding> worst;
  for (const Variety& variety : varieties) {
    std::optional<Finding> jump = jump_finding(subject, variety, varieties.size() == 1);
    if (jump && (!worst || jump->severity > worst->severity)) worst = std::move(jump);
  }
  if (subject.share() && !subject.below_expected() && find_code(findings, Code::as_expected) != nullptr) {
    if (const std::optional<Band> band = band_below_prediction(subject)) {
      Finding finding = prediction_finding(subject, *band);
      if (!worst || finding.severity > worst->severity) worst = std::move(finding);
    }
  }
  if (worst && (dip == nullptr || worst->severity > told)) findings.push_back(std::move(*worst));
}

}  // namespace ringside
