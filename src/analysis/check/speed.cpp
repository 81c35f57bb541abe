// The plateau against the user's threshold and against the prediction.
#include <algorithm>
#include <cmath>

#include "analysis/check/facts.h"
#include "analysis/check/plateau.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

/// These ride on single connections, whose rate depends on how many channels a site gives each peer.
bool rides_single_connections(const Run& run) {
  using enum Collective;
  return run.collective == sendrecv || run.collective == gather || run.collective == scatter ||
         run.collective == hypercube;
}

/// Latencies differ between healthy sites by far more than bandwidths do.
bool is_latency_bound(const Simulated& simulated) {
  if (simulated.saturated_gbs) return simulated.plateau_gbs < 0.5 * *simulated.saturated_gbs;
  const std::vector<Row>& rows = simulated.predicted.rows;
  return rows.back().total_bytes < (std::uint64_t{1} << 20);
}

/// The shares of the prediction below which a run fails, and below which it gets a warning.
struct Bars {
  double fail = 0;
  double warn = 0;
};

/// They are lower where the model knows less.
Bars bars_for(const Subject& subject) {
  if (const std::optional<double> given = subject.options.min_share) return {*given, *given};
  const Simulated& simulated = *subject.simulated();
  const std::optional<Guess>& guess = subject.expectation.guess;
  Bars bars{0.75, 0.85};
  if (!simulated.gpus || subject.run.tool == "osu" || subject.run.tool == "imb") {
    bars = {0.15, 0.4};  // the model takes the best algorithm and copies at the memory's full rate; no MPI does
  } else if (guess && guess->pcie_only && simulated.shape.ranks_per_node > 2) {
    bars = {0.3, 0.3};  // so many cards usually span CPU sockets
  } else if (rides_single_connections(subject.run) || (guess && guess->pcie_only)) {
    bars = {0.5, 0.55};
  }
  if (guess) bars.warn = bars.fail;
  return is_latency_bound(simulated) ? Bars{bars.fail / 2, bars.warn / 2} : bars;
}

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

void weigh_gpu_model(const Subject& subject, Findings& findings) {
  const FactList gpus = facts_about(subject.run.facts, Topic::gpu);
  const Simulated& simulated = *subject.simulated();
  const std::string& model = simulated.shape.host_model;
  if (gpus.empty() || (simulated.gpus && mentions(gpus.front()->value, model))) return;
  findings.push_back({Code::machine_differs,
                      simulated.gpus && subject.at_full_speed() ? Severity::info : Severity::warning,
                      text("The log's GPU is {}, but {} has {}.", in_quotes(gpus.front()->value), simulated.machine,
                           simulated.gpus ? model : "none"),
                      "Unless their links are the same, give another --machine, or leave it out for a guess.",
                      {gpus.front()->place}});
}

std::string machine_in_words(const Subject& subject) {
  return subject.expectation.guess ? "the guessed machine" : subject.simulated()->machine;
}

/// Empty if the speed calls for an alarm.
std::string why_speed_passes(const Subject& subject, double share) {
  if (share > 1.25) return " That is well above it, so the real machine is probably a better one.";
  const double least = bars_for(subject).warn;
  const std::optional<Row>& unforced = subject.simulated()->unforced;
  if (share >= least && unforced && 0.75 * unforced->busbw_gbs.value_or(0) > subject.simulated()->plateau_gbs)
    return text(" That allows for the forced algorithm or protocol; NCCL's own choice should give {}.",
                format_gbs(unforced->busbw_gbs.value_or(0)));
  if (share >= least && subject.at_full_speed()) return " Nothing is wrong with this speed." + reassurance(subject);
  if (share >= least) return text(" Healthy machines differ that much; an alarm comes below {:.0f}%.", 100 * least);
  if (subject.options.min_share) return "";
  if (subject.above_link_rate()) return " That is more than a ring could give, and trees differ much between sites.";
  if (!subject.expectation.guess || !subject.reaches_ring_speed()) return "";
  return text(
      " A ring, as with NCCL_ALGO=Ring or an older NCCL, gives {}. If NCCL had its own choice, some NICs may idle.",
      format_gbs(*subject.simulated()->ring_gbs));
}

}  // namespace

void state_machine(const Subject& subject, Findings& findings) {
  const Expectation& expectation = subject.expectation;
  if (subject.curve.empty()) {
    findings.push_back({Code::no_timings,
                        Severity::info,
                        "This log has no timings, so only its evidence is judged.",
                        "Run a benchmark such as all_reduce_perf -b 8 -e 8G -f 2 with the same settings.",
                        {subject.run.place}});
  } else if (!expectation.simulated) {
    const bool given = subject.options.machine != nullptr;
    findings.push_back(
        {Code::not_predicted,
         given ? Severity::warning : Severity::info,
         text("The speed is not compared with a prediction: {}.", expectation.why_not),
         given ? "Supply what the log lacks, or adjust the machine with --set; 'ringside machines M' lists its keys."
               : "Give --machine ('ringside machines' lists the built-in ones) or --min-busbw.",
         {subject.run.place}});
  } else if (!expectation.why_not.empty()) {
    findings.push_back({Code::algorithm_ignored,
                        Severity::warning,
                        text("--algorithm doesn't apply: {}.", expectation.why_not),
                        "This run is held against the library's own choice instead.",
                        {subject.run.place}});
  }
  if (subject.run.ranks == 1 && !subject.curve.empty()) {
    findings.push_back(
        {Code::one_rank,
         Severity::info,
         "A single rank sends nothing, so this run says nothing about the links.",
         "If more were launched, the benchmark was built without MPI, or with another MPI than mpirun's.",
         {subject.run.place}});
  }
  if (!expectation.simulated) return;
  if (!expectation.guess) return weigh_gpu_model(subject, findings);
  const Guess& guess = *expectation.guess;
  findings.push_back({Code::machine_guessed, Severity::info,
                      text("The machine is a guess, which can warn but not fail: {}.", join(guess.assumptions, "; ")),
                      text("To confirm it, give {}; correct it with --set.", guess.options), guess.evidence});
}

void weigh_threshold(const Subject& subject, Findings& findings) {
  if (!subject.options.min_busbw_bytes_per_second) return;
  const double threshold = *subject.options.min_busbw_bytes_per_second / 1e9;
  const Run& run = subject.run;
  if (!subject.plateau_gbs) {
    // A gate must not open merely because its figure is missing.
    const bool has_none = run.collective == Collective::barrier || run.ranks == 1;
    findings.push_back({Code::threshold_not_checked,
                        has_none ? Severity::warning : Severity::error,
                        text("{} has no bus bandwidth to hold against {}.", describe(run), format_gbs(threshold)),
                        "A bus bandwidth needs timings, data to move, and two ranks or more. Give --collective and "
                        "--ranks where the log lacks them.",
                        {run.place}});
    return;
  }
  const bool peak = subject.options.threshold_of_plan;
  const double gbs = peak ? peak_of(subject.curve).value_or(0) : *subject.plateau_gbs;
  const std::string figures =
      text("{}: the {} of {} busbw is {:.0f}% of the threshold of {}.", describe(run), peak ? "peak" : "plateau",
           format_gbs(gbs), std::floor(100 * gbs / threshold), format_gbs(threshold));
  if (gbs >= threshold) {
    findings.push_back({Code::meets_threshold, Severity::info, figures, "", {subject.plateau_place()}});
    return;
  }
  const Simulated* simulated = subject.simulated();
  std::string next_step = "See the other findings for the cause.";
  if (simulated == nullptr) {
    next_step = "Give --machine to learn whether this hardware can reach the threshold.";
  } else if (simulated->plateau_gbs && simulated->plateau_gbs < threshold) {
    next_step = text("Question the threshold: at these sizes {} should give {}.", machine_in_words(subject),
                     format_gbs(*simulated->plateau_gbs));
  }
  if (simulated != nullptr && simulated->ceiling && threshold > simulated->ceiling->busbw_gbs) {
    findings.push_back({Code::impossible_threshold,
                        subject.expectation.guess ? Severity::warning : Severity::error,
                        text("{} can't reach {} on {}. {}", describe(run), format_gbs(threshold),
                             machine_in_words(subject), simulated->ceiling->arithmetic),
                        text("Check the threshold's unit (Gb/s or GB/s) and column (busbw or algbw). A fair one is "
                             "{}, 90% of the prediction.",
                             format_gbs(0.9 * simulated->plateau_gbs.value_or(0))),
                        {run.place}});
  }
  findings.push_back({Code::below_threshold, Severity::error, figures, next_step, {subject.plateau_place()}});
}

void weigh_expectation(const Subject& subject, Findings& findings) {
  const std::optional<double> share = subject.share();
  if (!share) return;
  const Simulated& simulated = *subject.simulated();
  const std::string nodes = subject.run.nodes || simulated.shape.nodes == 0
                                ? ""
                                : text(" ({} assumed)", counted(simulated.shape.nodes, "node"));
  const std::string figures =
      text("{}{}: {} busbw is {:.0f}% of the {} expected on {}{}.", describe(subject.run), nodes,
           format_gbs(*subject.plateau_gbs), 100 * *share, format_gbs(*simulated.plateau_gbs),
           machine_in_words(subject), limit_in_words(simulated));
  if (const std::string reason = why_speed_passes(subject, *share); !reason.empty()) {
    findings.push_back({Code::as_expected, Severity::info, figures + reason, "", {subject.plateau_place()}});
    return;
  }
  const bool fails =
      !subject.expectation.guess && !subject.options.threshold_of_plan && *share < bars_for(subject).fail;
  const bool blind = mentions(subject.run.tool, "ccl") && !shows_transports(subject.run);
  findings.push_back({Code::below_expected,
                      fails ? Severity::error : Severity::warning,
                      figures,
                      blind ? debug_run_advice : "See the other findings for the cause.",
                      {subject.plateau_place()}});
}

}  // namespace ringside
