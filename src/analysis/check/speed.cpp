// The plateau against the user's threshold and against the prediction.
#include <algorithm>
#include <cmath>

#include "analysis/causes/cause.h"
#include "analysis/check/rules.h"
#include "formats/machine/catalogue.h"

namespace ringside {
namespace {

std::string limit_in_words(const Simulated& simulated) {
  const Bottleneck& bottleneck = simulated.predicted.rows.back().bottleneck;
  const Ports ports = ports_of(simulated);
  if (ports.count > 0 && bottleneck.kind == Bottleneck::Kind::nics)
    return text("; the limit is {} x {:.4g} Gb/s of NICs per node", ports.count, ports.gigabits);
  return bottleneck.words.empty() ? "" : ", where the limit is " + bottleneck.words;
}

/// The usual reasons for worrying about a healthy run.
std::string reassurance(const Subject& subject) {
  if (subject.run.collective == Collective::alltoall && ports_of(*subject.simulated()).count > 0)
    return " Across nodes, alltoall is far below allreduce by nature: each rank has only its own share of the NICs.";
  double sum = 0;
  for (const Row& row : subject.curve) sum += row.busbw_gbs.value_or(0);
  if (!mentions(subject.run.tool, "ccl-tests") ||
      sum / static_cast<double>(subject.curve.size()) > 0.9 * *subject.plateau_gbs)
    return "";
  return " The footer's average is lower only because it counts the small sizes too.";
}

std::string why_speed_passes(const Subject& subject) {
  const std::optional<Row>& unforced = subject.simulated()->unforced;
  if (subject.share() > 1.25) return " That is well above it, so the real machine is probably a better one.";
  if (unforced && 0.75 * unforced->busbw_gbs.value_or(0) > subject.simulated()->plateau_gbs)
    return text(" That allows for the forced algorithm or protocol; NCCL's own choice should give {}.",
                format_gbs(unforced->busbw_gbs.value_or(0)));
  if (subject.at_full_speed()) return " Nothing is wrong with this speed." + reassurance(subject);
  return text(" Healthy machines differ that much; a pass takes {:.0f}%.", 100 * subject.margins.pass);
}

/// Whether the log itself shows why the run is slow, so that no machine could excuse it.
bool shows_cause(const Subject& subject, Findings findings) {
  // Servers of PCIe cards often have no RDMA NICs at all.
  const std::optional<Guess>& guess = subject.expectation.guess;
  const bool plain_ethernet =
      guess && guess->system.any_nics && subject.evidence.listed_ports.empty() && !subject.evidence.no_rdma.empty();
  // Nor GPUDirect RDMA, which the prediction for them does without.
  if (guess && guess->system.pcie_only && !guess->nics_known && subject.evidence.gpudirect.empty())
    std::erase_if(findings, [](const Finding& one) { return one.code == Code::gdr_off; });
  const auto warns = [&](Code code) {
    const Finding* found = find_code(findings, code);
    return found != nullptr && found->severity != Severity::info;
  };
  // Nodes of different racks share no NVLink.
  const bool other_racks =
      warns(Code::mnnvl_off) && subject.evidence.setting("NCCL_MNNVL_ENABLE", {"0"}) == nullptr && guess;
  return (found_slow_way(findings) && !plain_ethernet && !other_racks) || warns(Code::fewer_channels) ||
         (warns(Code::nvls_off) && !subject.evidence.no_nvls.empty());
}

/// Whether the guess says nothing about the network that the run used.
bool has_unknown_nics(const Subject& subject) {
  const std::optional<Guess>& guess = subject.expectation.guess;
  return guess && guess->system.any_nics && !guess->nics_known && subject.simulated()->shape.nodes > 1;
}

Finding unknown_nics(const Subject& subject) {
  return {Code::not_predicted,
          Severity::warning,
          text("{} gives {}, but servers with this GPU come with any NICs, and the log doesn't say which these have.",
               describe(subject.run), format_gbs(*subject.plateau_gbs)),
          "Give them with --set nics=N --set nic_bandwidth=RATE, or put the output of ibstat beside the log.",
          {subject.plateau_place()}};
}

/// A PCIe server that beats its prediction by far has other paths than were assumed, and may be able to do more yet.
std::optional<Finding> unknown_paths(const Subject& subject) {
  const Simulated& simulated = *subject.simulated();
  const Level& node = simulated.shape.levels.front();
  if (node.kind != LevelKind::pcie || subject.share() <= 1.25 || !simulated.ceiling || subject.threshold ||
      subject.options.min_share)
    return std::nullopt;
  const double links_gbs = std::min(simulated.ceiling->busbw_gbs, node.member_bytes_per_second / 1e9);
  if (subject.plateau_gbs >= full_share_of_slot * links_gbs) return std::nullopt;
  return Finding{Code::machine_differs,
                 Severity::warning,
                 text("{} is too fast for the paths of {}, yet well below the {} that its links carry, so what it "
                      "should give is unknown.",
                      describe(subject.run), subject.machine_name(), format_gbs(links_gbs)),
                 "Give the server's own paths: --machine takes NCCL's topology file, the output of 'nvidia-smi topo "
                 "-m' or a debug log.",
                 {subject.plateau_place()}};
}

/// In a broadcast, most ranks wait nearly as long as the last. In a gather or a reduce, most leave at once.
std::optional<Finding> unknown_slowest_rank(const Subject& subject) {
  const Run& run = subject.run;
  if (!ranks_finish_apart(run) || run.collective == Collective::broadcast || run.ranks <= 2 ||
      subject.curve.back().max_seconds || subject.threshold || subject.options.min_share)
    return std::nullopt;
  return Finding{
      Code::within_model_error,
      Severity::warning,
      text("{} gives only the mean of the ranks' times. Most ranks leave this call early, so the slowest may "
           "take many times as long.",
           describe(run)),
      "Run OSU with -f, which prints the maximum too.",
      {subject.plateau_place()}};
}

/// Why a run below its margin may be healthy all the same. Nothing if it can't be.
std::optional<Finding> excuse_for_shortfall(const Subject& subject) {
  const double gbs = *subject.plateau_gbs;
  const Margins& margins = subject.margins;
  const std::vector<LesserMachine>& lesser = subject.expectation.lesser;
  const bool within_error = subject.share() >= margins.fail;
  auto suited =
      std::find_if(lesser.begin(), lesser.end(), [&](auto& one) { return gbs >= margins.pass * one.plateau_gbs; });
  if (suited == lesser.end() && !within_error)
    suited = std::find_if(lesser.begin(), lesser.end(), [&](auto& one) { return gbs >= margins.fail * one.least_gbs; });
  if (suited != lesser.end() && (!within_error || gbs < 1.15 * suited->plateau_gbs)) {
    const std::string ring =
        subject.reaches_ring_speed() ? " So would a ring in place of NCCL's usual choice on two nodes." : "";
    return Finding{
        Code::lesser_machine,
        Severity::warning,
        text("That would be healthy on a lesser machine that fits the log too: with {}, which should give {}.{}",
             suited->words, format_gbs(suited->plateau_gbs), ring),
        text("If that is your hardware, give {}. If it is the usual one, give {}.{}", suited->guess.options,
             subject.expectation.guess->options,
             subject.evidence.listed_ports.empty() ? " The output of ibstat beside the log settles the NICs too." : ""),
        {subject.plateau_place()}};
  }
  // GPUs before the A100 may run a release of NCCL that has only rings.
  constexpr int ampere_sm = 80;
  const GpuModel* gpu = gpu_named(subject.simulated()->shape.host_model);
  const bool may_be_ring = subject.expectation.guess || (gpu != nullptr && gpu->sm > 0 && gpu->sm < ampere_sm);
  if (!within_error && !(may_be_ring && subject.reaches_ring_speed())) return std::nullopt;
  const std::string ring = subject.reaches_ring_speed() ? "If a ring was forced, give --algorithm ring. " : "";
  const std::string message =
      !within_error
          ? "That is the speed of a ring. It is healthy if one was forced, or if NCCL is too old to have trees."
          : text("Both healthy and faulty machines give that: a pass takes {:.0f}%, and a run fails below {:.0f}%{}.",
                 100 * margins.pass, 100 * margins.fail, margins.reason.empty() ? "" : ", since " + margins.reason);
  return Finding{Code::within_model_error,
                 Severity::warning,
                 message,
                 ring +
                     "Compare it with a run that is known to be good ('ringside compare'), or set your own limit with "
                     "--min-percent or --min-busbw.",
                 {subject.plateau_place()}};
}

}  // namespace

void weigh_threshold(const Subject& subject, Findings& findings) {
  if (!subject.threshold) return;
  const AskedThreshold& threshold = *subject.threshold;
  const Run& run = subject.run;
  if (!threshold.measured_gbs) {
    findings.push_back({Code::threshold_not_checked,
                        Severity::warning,
                        text("{} has no bus bandwidth to hold against {}.", describe(run), format_gbs(threshold.gbs)),
                        "A bus bandwidth needs timings, data to move, and two ranks or more. Give --collective and "
                        "--ranks where the log lacks them.",
                        {run.place}});
    return;
  }
  const std::string figures =
      text("{}: the {} of {} busbw{} is {:.0f}% of the threshold of {}.", describe(run),
           threshold.of_plan ? "peak" : "plateau", format_gbs(*threshold.measured_gbs),
           threshold.variety.empty() ? "" : " with " + threshold.variety,
           std::floor(100 * *threshold.measured_gbs / threshold.gbs), format_gbs(threshold.gbs));
  if (threshold.is_met()) {
    findings.push_back({Code::meets_threshold, Severity::info, figures, "", {subject.plateau_place()}});
    return;
  }
  const Simulated* simulated = subject.simulated();
  std::string next_step;
  if (simulated == nullptr && subject.options.machine == nullptr) {
    next_step = "Give --machine to learn whether this hardware can reach the threshold.";
  } else if (simulated != nullptr && simulated->plateau_gbs && simulated->plateau_gbs < threshold.gbs) {
    next_step = text("Question the threshold: at these sizes {} should give {}.", subject.machine_name(),
                     format_gbs(*simulated->plateau_gbs));
  }
  if (simulated != nullptr && simulated->ceiling && threshold.gbs > simulated->ceiling->busbw_gbs) {
    findings.push_back({Code::impossible_threshold,
                        subject.expectation.guess ? Severity::warning : Severity::error,
                        text("{} can't reach {} on {}. {}", describe(run), format_gbs(threshold.gbs),
                             subject.machine_name(), simulated->ceiling->arithmetic),
                        text("Check the threshold's unit (Gb/s or GB/s) and column (busbw or algbw). A fair one is {}, "
                             "90% of the prediction.",
                             format_gbs(0.9 * simulated->plateau_gbs.value_or(0))),
                        {run.place}});
  }
  findings.push_back({Code::below_threshold, Severity::error, figures, next_step, {subject.plateau_place()}});
}

void weigh_expectation(const Subject& subject, Findings& findings) {
  if (!subject.share() || subject.run.ranks == 1) return;
  // The margin is for what can't be known, and doesn't cover a loss whose cause is in the log.
  const bool cause_shown = (subject.below_expected() || (!subject.at_full_speed() && subject.margins.reason.empty() &&
                                                         !subject.options.min_share)) &&
                           shows_cause(subject, findings);
  if (has_unknown_nics(subject) && !cause_shown) {
    if (!subject.threshold_replaces_prediction()) findings.push_back(unknown_nics(subject));
    return;
  }
  const Simulated& simulated = *subject.simulated();
  const std::string nodes = subject.run.nodes || simulated.shape.nodes == 0
                                ? ""
                                : text(" ({} assumed)", counted(simulated.shape.nodes, "node"));
  const bool by_slowest = ranks_finish_apart(subject.run) && subject.curve.back().max_seconds;
  Finding finding{.code = Code::as_expected,
                  .message = text("{}{}: {} busbw{} is {:.0f}% of the {} expected on {}{}.", describe(subject.run),
                                  nodes, format_gbs(*subject.plateau_gbs), by_slowest ? " for the slowest rank" : "",
                                  100 * *subject.share(), format_gbs(*simulated.plateau_gbs), subject.machine_name(),
                                  limit_in_words(simulated)),
                  .evidence = {subject.plateau_place()}};
  if (!subject.below_expected() && !cause_shown) {
    if (const std::optional<Finding> doubt = unknown_slowest_rank(subject)) return findings.push_back(*doubt);
    finding.message += why_speed_passes(subject);
    findings.push_back(std::move(finding));
    if (const std::optional<Finding> doubt = unknown_paths(subject)) findings.push_back(*doubt);
    return;
  }
  const std::optional<Finding> excuse = cause_shown ? std::nullopt : excuse_for_shortfall(subject);
  finding.code = Code::below_expected;
  finding.severity = excuse ? Severity::warning : Severity::error;
  if (mentions(subject.run.tool, "ccl") && !shows_transports(subject.run) && !cause_shown)
    finding.next_step = debug_run_advice;
  if (!excuse && !cause_shown && !subject.expectation.lesser.empty())
    finding.message += text(" Even with {} it should give more.", subject.expectation.lesser.back().words);
  // The user's own threshold settles what the model can't.
  const bool has_threshold = subject.threshold && subject.threshold->measured_gbs;
  const bool waived =
      has_threshold && subject.threshold->is_met() && (excuse || subject.threshold_replaces_prediction());
  if (waived) finding.severity = Severity::info;
  if (!waived && subject.threshold_replaces_prediction()) finding.severity = Severity::warning;
  findings.push_back(std::move(finding));
  if (excuse && !has_threshold) findings.push_back(*excuse);
  if (!waived || excuse) return;
  findings.push_back({Code::threshold_lenient,
                      Severity::warning,
                      text("{} meets its threshold, but gives only {:.0f}% of what {} should.", describe(subject.run),
                           100 * *subject.share(), subject.machine_name()),
                      "Without the threshold it would fail. Raise it, unless the machine is a lesser one.",
                      {subject.plateau_place()}});
}

}  // namespace ringside
