// The library uses a slower algorithm or protocol than it could, by a setting, a tuner plugin or its own choice.
#include <map>

#include "analysis/causes/cause.h"
#include "analysis/compare/shape.h"
#include "analysis/faults/effort.h"

namespace ringside {
namespace {

std::string choice_in_words(const Row& row) { return row.algorithm + (row.protocol.empty() ? "" : " " + row.protocol); }

void weigh_forced_choice(const Subject& subject, Findings& findings) {
  const Simulated& simulated = *subject.simulated();
  FactList settings = {subject.evidence.setting("NCCL_ALGO"), subject.evidence.setting("NCCL_PROTO")};
  std::erase(settings, nullptr);
  const Row& forced = simulated.predicted.rows.back();
  if (settings.empty() || !simulated.unforced || simulated.unforced->seconds > 0.9 * forced.seconds) return;
  // A ring is the usual way to measure the network.
  const bool on_purpose = spans_nodes(subject.run) && forced.algorithm == "ring" && forced.protocol != "LL";
  Severity severity = on_purpose && !subject.slow() ? Severity::info : Severity::warning;
  // The prediction allows for the setting, and so would pass any speed that it causes.
  const bool crippling = 2 * subject.plateau_gbs.value_or(0) < simulated.unforced->busbw_gbs;
  const bool may_fail = !subject.threshold_replaces_prediction();
  if (crippling && may_fail && !on_purpose && subject.options.algorithm.empty()) severity = Severity::error;
  findings.push_back(
      {Code::slower_algorithm, severity,
       text("{}: the environment forces {}, which should give {}. NCCL's own choice, {}, should give {}.",
            describe(subject.run), choice_in_words(forced), format_gbs(forced.busbw_gbs.value_or(0)),
            choice_in_words(*simulated.unforced), format_gbs(simulated.unforced->busbw_gbs.value_or(0))),
       "Unless it is meant, remove NCCL_ALGO and NCCL_PROTO.", places_of(settings)});
}

void detect_slower_algorithm(const Subject& subject, Findings& findings) {
  if (subject.simulated() == nullptr || !subject.simulated()->gpus) return;
  weigh_forced_choice(subject, findings);
  const Row& used = subject.curve.back();
  const Row& usual = subject.simulated()->predicted.rows.back();
  if (used.algorithm.empty() || subject.share().value_or(1) >= 0.87) return;
  if (found_slow_way(findings) || find_code(findings, Code::nvls_off) != nullptr) return;
  // LL halves the bandwidth, while LL128 and Simple are close.
  if (equal_ignoring_case(used.algorithm, usual.algorithm) && (used.protocol != "LL" || usual.protocol == "LL")) return;
  findings.push_back(
      {Code::slower_algorithm,
       Severity::warning,
       text("{} uses {} at {} and gives {}. With {} it should give {}.", describe(subject.run), choice_in_words(used),
            format_bytes(static_cast<double>(used.total_bytes)), format_gbs(used.busbw_gbs.value_or(0)),
            choice_in_words(usual), format_gbs(usual.busbw_gbs.value_or(0))),
       text("Look for NCCL_ALGO, NCCL_PROTO or a tuner plugin, which the log need not mention. Then force {}.",
            usual.algorithm),
       {subject.plateau_place()}});
}

struct SizeChoice {
  std::string algorithm;
  std::string protocol;
  Place place;
};
using SizeChoices = std::map<std::uint64_t, SizeChoice>;

/// By the size that NCCL's tuning lines print.
SizeChoices choices_in_lines(const Run& run) {
  SizeChoices choices;
  for (const Fact* fact : facts_about(run.facts, Topic::tuning)) {
    const std::vector<std::string_view> call = split_blanks(fact->subject);
    const std::vector<std::string_view> choice = split_blanks(fact->value);
    if (call.empty() || choice.empty()) continue;
    if (call.size() > 1 && run.collective && call.front() != name_of(*run.collective)) continue;
    if (const std::optional<std::int64_t> bytes = to_integer(call.back()))
      choices.try_emplace(*bytes, std::string(choice[0]), std::string(choice.size() > 1 ? choice[1] : ""), fact->place);
  }
  return choices;
}

/// By total size, for the sizes that were timed.
SizeChoices choices_of(const PairSide& side) {
  SizeChoices choices;
  for (const RunPointers* runs : {&side.timed, &side.evidence}) {
    for (const Run* run : *runs) {
      if (run->collective && side.run.collective && run->collective != side.run.collective) continue;
      for (const Row& row : run->rows) {
        if (!row.algorithm.empty() || !row.protocol.empty())
          choices.try_emplace(row.total_bytes, row.algorithm, row.protocol, Place{run->place.file, row.line});
      }
    }
  }
  // A debug run may have no table, and its lines are better evidence than a row that they were applied to.
  for (const auto& [bytes, line] : choices_in_lines(side.run)) {
    SizeChoice& choice = choices.try_emplace(bytes, line).first->second;
    if (choice.algorithm == line.algorithm && choice.protocol == line.protocol) choice.place = line.place;
  }
  return choices;
}

struct ChoiceKind {
  std::string SizeChoice::* field;
  Code code;
  const char* noun;
  const char* variable;
};

void compare_one_choice(const Sides& sides, const SizeChoices& before, const SizeChoices& after, const ChoiceKind& kind,
                        Findings& found) {
  std::map<std::string, std::vector<std::uint64_t>> sizes_by_switch;
  std::vector<Place> places;
  bool compared = false;
  for (const auto& [bytes, choice] : after) {
    if (!before.contains(bytes)) continue;
    const std::string& old_name = before.at(bytes).*kind.field;
    const std::string& new_name = choice.*kind.field;
    if (old_name.empty() || new_name.empty()) continue;
    compared = true;
    if (equal_ignoring_case(old_name, new_name)) continue;
    std::vector<std::uint64_t>& sizes = sizes_by_switch[text("from {} to {}", old_name, new_name)];
    if (sizes.empty()) places.insert(places.end(), {choice.place, before.at(bytes).place});
    sizes.push_back(bytes);
  }
  std::vector<std::string> switches;
  switches.reserve(sizes_by_switch.size());
  for (const auto& [words, sizes] : sizes_by_switch) switches.push_back(words + " " + at_sizes(sizes));

  // Without tuning lines, an override is all there is to go by.
  const Difference forced(sides, Topic::environment, kind.variable);
  if (!compared && values_of(forced.before) != values_of(forced.after) &&
      (forced.shown() || (has_debug_lines(sides.base.run) && has_debug_lines(sides.changed.run)))) {
    const auto value = [](const FactList& facts) { return facts.empty() ? "NCCL's choice" : facts.front()->value; };
    switches.push_back(text("from {} to {}, by {}", value(forced.before), value(forced.after), kind.variable));
    places = forced.places();
  }
  if (switches.empty()) return;
  const bool nccl = has_debug_lines(sides.base.run) || !forced.after.empty();
  found.push_back({kind.code, Severity::warning, text("The {} went {}.", kind.noun, some_of(switches, "; ")),
                   text("Force the base's {}{} on the new side. If the time comes back, the choice is to blame.",
                        kind.noun, nccl ? text(" with {}", kind.variable) : ""),
                   places});
}

void compare_choices(const Sides& sides, Findings& found) {
  const SizeChoices before = choices_of(sides.pair.base);
  const SizeChoices after = choices_of(sides.pair.changed);
  compare_one_choice(sides, before, after, {&SizeChoice::algorithm, Code::algorithm_changed, "algorithm", "NCCL_ALGO"},
                     found);
  compare_one_choice(sides, before, after, {&SizeChoice::protocol, Code::protocol_changed, "protocol", "NCCL_PROTO"},
                     found);
}

/// `usual` is the healthy machine's choice at the largest size.
FaultClue choice_clue(const FaultScene& scene, std::string SizeChoice::* field, std::string_view variable,
                      std::string usual) {
  FaultClue clue{.evidence = scene.places_of_new({scene.evidence.setting(variable)})};
  const SizeChoices choices = choices_in_lines(scene.evidence.run);
  if (choices.empty()) return clue;
  clue.form = choices.rbegin()->second.*field;
  if (const SizeChoices before = scene.base ? choices_in_lines(scene.base->run) : SizeChoices{}; !before.empty())
    usual = before.rbegin()->second.*field;
  if (without_separators(clue.form) != without_separators(usual))
    clue.evidence.push_back(choices.rbegin()->second.place);
  return clue;
}

FaultClue other_algorithm_clue(const FaultScene& scene) {
  return choice_clue(scene, &SizeChoice::algorithm, "NCCL_ALGO", scene.healthy.back().algorithm);
}

FaultClue other_protocol_clue(const FaultScene& scene) {
  return choice_clue(scene, &SizeChoice::protocol, "NCCL_PROTO", scene.healthy.back().protocol);
}

std::vector<FaultTrial> other_algorithm(const FaultScene& scene) {
  if (!scene.job.request.algorithm.empty()) return {};
  std::vector<FaultTrial> trials;
  for (const std::string& algorithm : affordable_algorithms(scene.machine, scene.job)) {
    FaultTrial& trial = trials.emplace_back(trial_with(scene, text("the {} algorithm at every size", algorithm), {}));
    trial.form = trial.job.request.algorithm = algorithm;
  }
  return trials;
}

std::vector<FaultTrial> other_protocol(const FaultScene& scene) {
  if (!scene.machine.nccl || !scene.job.request.protocol.empty()) return {};
  std::vector<FaultTrial> trials;
  for (const Protocol protocol : all_protocols) {
    FaultTrial& trial =
        trials.emplace_back(trial_with(scene, text("the {} protocol at every size", name_of(protocol)), {}));
    trial.form = trial.job.request.protocol = name_of(protocol);
  }
  return trials;
}

constexpr CandidateFault algorithm_faults[] = {
    {"other-algorithm", other_algorithm, nullptr, 0, other_algorithm_clue,
     "force each algorithm in turn (NCCL_ALGO, or your MPI's setting), and see which gives this curve"},
    {"other-protocol", other_protocol, nullptr, 0, other_protocol_clue,
     "set NCCL_PROTO to LL, LL128 and Simple in turn, and see which gives this curve"},
};

}  // namespace

extern const Cause algorithm_cause = {detect_slower_algorithm, compare_choices, algorithm_faults};

}  // namespace ringside
