// Each channel copies at a limited rate, so too few of them can't fill the links.
#include <algorithm>
#include <utility>

#include "analysis/causes/cause.h"

namespace ringside {
namespace {

/// Zero where the model's count says nothing about this run.
int channels_expected(const Subject& subject, const Findings& findings) {
  const std::optional<Guess>& guess = subject.expectation.guess;
  if (!subject.below_expected() || found_slow_way(findings)) return 0;
  if (guess && (guess->system.pcie_only || spans_nodes(subject.run))) return 0;
  return subject.simulated()->predicted.rows.back().channels;
}

LoggedCount cap_on_channels(const Evidence& evidence) {
  for (const char* variable : {"NCCL_MAX_NCHANNELS", "NCCL_MAX_CTAS", "NCCL_MAX_NRINGS"}) {
    const Fact* setting = evidence.setting(variable);
    const std::int64_t most = setting != nullptr ? to_integer(setting->value).value_or(0) : 0;
    if (most > 0 && most < most_ranks) return {static_cast<int>(most), setting};
  }
  return {};
}

const Fact* topology_override(const Evidence& evidence) {
  const Fact* topology = evidence.setting("NCCL_TOPO_FILE");
  return topology != nullptr ? topology : evidence.setting("NCCL_GRAPH_FILE");
}

/// `cap` is the setting that limits them, if one does.
Finding channels_finding(const Evidence& evidence, const Fact* cap, std::string message, std::vector<Place> places) {
  std::string next_step =
      "Look for NCCL_MAX_NCHANNELS in the environment, /etc/nccl.conf and ~/.nccl.conf. If it isn't set, NCCL found "
      "fewer paths: look for links that are down with nvidia-smi nvlink -s and nvidia-smi topo -m.";
  if (const Fact* cause = cap != nullptr ? cap : topology_override(evidence)) {
    message += text(" {} {}.", as_typed(*cause), cause == cap ? "limits them" : "may describe less than the node has");
    next_step = text("Rerun without {}.", cause->subject);
    places.push_back(cause->place);
  }
  return {Code::fewer_channels, Severity::warning, std::move(message), std::move(next_step), std::move(places)};
}

void detect_few_channels(const Subject& subject, Findings& findings) {
  const Evidence& evidence = subject.evidence;
  LoggedCount cap = cap_on_channels(evidence);
  const int channels = evidence.channels.fact != nullptr ? evidence.channels.value : cap.value;
  if (channels == 0 || subject.at_full_speed()) return;
  if (channels < cap.value) cap = {};
  // NCCL runs two channels on each ring that its search finds.
  const int due = channels <= evidence.rings.value && channels < 16 ? 2 * evidence.rings.value
                                                                    : channels_expected(subject, findings);
  const bool few = 2 * channels <= due;
  if (!few && (cap.fact == nullptr || (channels > 4 && !subject.slow()))) return;
  FactList lines = {evidence.channels.fact, evidence.rings.fact};
  std::erase(lines, nullptr);
  findings.push_back(channels_finding(
      evidence, cap.fact,
      text("NCCL uses {}{}.", counted(channels, "channel"), few ? text(" where about {} are due", due) : ""),
      places_of(lines)));
}

int most_channels_in(const std::vector<Row>& rows) {
  int most = 0;
  for (const Row& row : rows) most = std::max(most, row.channels);
  return most;
}

/// From the debug lines, or else from rccl-tests' column.
std::pair<int, Place> channels_in_use(const Evidence& evidence, bool point_to_point) {
  const LoggedCount& count = point_to_point ? evidence.p2p_channels : evidence.channels;
  if (count.fact != nullptr) return {count.value, count.fact->place};
  return {most_channels_in(evidence.run.rows), evidence.run.place};
}

void compare_graphs(const Sides& sides, Findings& found) {
  std::vector<std::string> changes;
  std::vector<Place> places;
  for (const std::string& pattern : subjects_of(sides, Topic::graph)) {
    const Difference graph(sides, Topic::graph, pattern);
    if (!graph.shown()) continue;
    changes.push_back(text("{} {}", pattern, graph.words()));
    if (places.empty()) places = graph.places();
  }
  if (changes.empty()) return;
  found.push_back({Code::graph_changed, Severity::warning,
                   text("NCCL's search of the topology found other paths: {}.", join(changes, "; ")),
                   "Write both topologies with NCCL_TOPO_DUMP_FILE, and compare the files.", places});
}

void compare_channels(const Sides& sides, Findings& findings) {
  using enum Collective;
  const std::optional<Collective> collective = sides.changed.run.collective;
  const bool point_to_point =
      (collective == sendrecv || collective == alltoall || collective == gather || collective == scatter) &&
      sides.base.p2p_channels.fact != nullptr && sides.changed.p2p_channels.fact != nullptr;
  const auto [before, old_place] = channels_in_use(sides.base, point_to_point);
  const auto [after, new_place] = channels_in_use(sides.changed, point_to_point);
  if (after > before && before > 0) {
    findings.push_back({Code::more_channels,
                        Severity::info,
                        text("NCCL uses {} channels, up from {}.", after, before),
                        "",
                        {new_place, old_place}});
  } else if (after < before && after > 0) {
    const LoggedCount cap = cap_on_channels(sides.changed);
    findings.push_back(channels_finding(sides.changed, cap.value < before ? cap.fact : nullptr,
                                        text("NCCL uses {}, down from {}.", counted(after, "channel"), before),
                                        {new_place, old_place}));
  }
  compare_graphs(sides, findings);
}

FaultClue fewer_channels_clue(const FaultScene& scene) {
  const LoggedCount& now = scene.evidence.channels;
  if (now.value == 0) return {.evidence = scene.places_of_new({cap_on_channels(scene.evidence).fact})};
  const int usual =
      scene.base && scene.base->channels.value > 0 ? scene.base->channels.value : most_channels_in(scene.healthy);
  if (now.value >= usual) return {.refuted = true};
  return {.evidence = {now.fact->place}, .form = std::to_string(now.value)};
}

std::vector<FaultTrial> with_fewer_channels(const FaultScene& scene) {
  std::vector<FaultTrial> trials;
  for (int channels = 1; channels < most_channels_in(scene.healthy); ++channels) {
    if (channels > 4 && channels % 4 != 0 && channels != 6 && channels != scene.evidence.channels.value) continue;
    FaultTrial& trial = trials.emplace_back(trial_with(scene, "only " + counted(channels, "channel"), {}));
    trial.job.request.channels = channels;
    trial.form = std::to_string(channels);
  }
  return trials;
}

constexpr CandidateFault channels_faults[] = {
    {"fewer-channels", with_fewer_channels, nullptr, 0, fewer_channels_clue,
     "run with NCCL_MIN_NCHANNELS=32 and without NCCL_MAX_NCHANNELS"},
};

}  // namespace

extern const Cause channels_cause = {detect_few_channels, compare_channels, channels_faults};

}  // namespace ringside
