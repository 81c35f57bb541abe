// What the shape and the height of a curve mean.
#include "analysis/check/rules.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

std::string size_of_row(const Row& row) { return format_bytes(static_cast<double>(row.total_bytes)); }

/// The largest size's bandwidth over that of the size nearest below half of it.
std::optional<double> last_gain(const std::vector<Row>& curve) {
  for (auto row = curve.rbegin(); row != curve.rend(); ++row) {
    if (row->total_bytes > curve.back().total_bytes / 2 + 1024 || row == curve.rbegin()) continue;
    if (row->busbw_gbs > 0 && curve.back().busbw_gbs) return *curve.back().busbw_gbs / *row->busbw_gbs;
  }
  return std::nullopt;
}

}  // namespace

void find_small_sizes(const Subject& subject, Findings& findings) {
  if (!subject.plateau_gbs) return;
  const Simulated* simulated = subject.simulated();
  const std::optional<double> gain = last_gain(subject.curve);
  std::string reason;
  bool far = subject.curve.back().total_bytes < (std::uint64_t{1} << 20);
  if (simulated != nullptr && simulated->saturated_gbs && simulated->plateau_gbs) {
    const double reached = *simulated->plateau_gbs / *simulated->saturated_gbs;
    far = reached < 0.75;
    if (reached < 0.93) {
      reason = text("the model gives {} there, and {} at large sizes", format_gbs(*simulated->plateau_gbs),
                    format_gbs(*simulated->saturated_gbs));
    }
  } else if (gain > 1.15) {
    reason = text("the bandwidth still rose by {:.0f}% in the last step", 100 * (*gain - 1));
  } else if (far) {
    reason = "latency sets the time of such sizes";
  }
  if (reason.empty()) return;
  const bool matters = far || find_code(findings, "below-threshold") != nullptr;
  findings.push_back({"sizes-too-small",
                      matters ? Severity::warning : Severity::info,
                      text("{} ends at {}, short of the plateau: {}.", describe(subject.run),
                           size_of_row(subject.curve.back()), reason),
                      "To judge bandwidth, sweep further (for nccl-tests: -b 8 -e 8G -f 2), and read busbw at the "
                      "largest sizes, not algbw or the footer's average.",
                      {subject.plateau_place()}});
}

void find_dip(const Subject& subject, Findings& findings) {
  // Below this size a change of protocol makes steps on healthy machines too.
  constexpr std::uint64_t least_bytes = std::uint64_t{16} << 20;
  const Row* best = nullptr;
  const Row* before = nullptr;
  const Row* worst = nullptr;
  double lowest = 0.6;
  for (const Row& row : subject.curve) {
    if (!(row.busbw_gbs > 0)) continue;
    if (best == nullptr || row.busbw_gbs > best->busbw_gbs) best = &row;
    // Caches make small sizes faster than large ones on CPUs; and a dip that in-place doesn't share is noise.
    const bool repeated = row.in_place_seconds > 0.75 * row.seconds;
    if (row.total_bytes < least_bytes || !repeated || *row.busbw_gbs / *best->busbw_gbs >= lowest) continue;
    lowest = *row.busbw_gbs / *best->busbw_gbs;
    worst = &row;
    before = best;
  }
  if (worst == nullptr) return;
  const std::string& file = subject.run.place.file;
  findings.push_back({"bandwidth-dip",
                      Severity::warning,
                      text("{} gives {} at {}, but only {} at {}. Either the library switches to a worse algorithm or "
                           "protocol there, or other traffic got in the way.",
                           describe(subject.run), format_gbs(*before->busbw_gbs), size_of_row(*before),
                           format_gbs(*worst->busbw_gbs), size_of_row(*worst)),
                      "Repeat the run. If the dip stays at that size, force NCCL_ALGO=Ring, then Tree, then "
                      "NCCL_PROTO=Simple.",
                      {{file, worst->line}, {file, before->line}}});
}

void explain_high_figure(const Subject& subject, Findings& findings) {
  const Simulated* simulated = subject.simulated();
  if (simulated == nullptr || !simulated->ceiling || !subject.plateau_gbs) return;
  const std::string figure = text("{}: {} busbw", describe(subject.run), format_gbs(*subject.plateau_gbs));
  if (*subject.plateau_gbs > 1.02 * simulated->ceiling->busbw_gbs) {
    std::erase_if(findings, [](const Finding& finding) { return finding.code == "as-expected"; });
    findings.push_back(
        {"above-ceiling",
         subject.expectation.guess ? Severity::info : Severity::warning,
         text("{} is more than {} allows, so the real machine is a better one, or the data took a "
              "shorter way. {}",
              figure, subject.expectation.guess ? "the guessed machine" : simulated->machine,
              simulated->ceiling->arithmetic),
         "Correct the machine with --machine and --set, and check that the ranks ran on the nodes meant.",
         {subject.plateau_place()}});
    return;
  }
  if (subject.run.collective != Collective::allreduce || simulated->shape.nodes != 2) return;
  const Ports ports = ports_of(*simulated);
  const double line_gbs = ports.count * ports.gigabits / 8;
  if (ports.count == 0 || *subject.plateau_gbs <= line_gbs) return;
  findings.push_back({"above-link-rate",
                      Severity::info,
                      text("{} is above the {} of the NICs in use, and is valid. busbw assumes a ring; between two "
                           "nodes a tree sends less over the wire.",
                           figure, format_gbs(line_gbs)),
                      "To measure the network on two nodes, set NCCL_ALGO=Ring.",
                      {subject.plateau_place()}});
}

}  // namespace ringside
