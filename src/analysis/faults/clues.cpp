#include "analysis/faults/clues.h"

#include <algorithm>

#include "analysis/check/facts.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

/// The facts of the slow run on this topic that the base run lacks. An empty subject or value matches any.
std::vector<Place> places_of_new(const FaultScene& scene, Topic topic, std::string_view subject,
                                 std::string_view value = "") {
  std::vector<Place> places;
  for (const Fact* fact : facts_about(scene.run.facts, topic)) {
    if ((!subject.empty() && fact->subject != subject) || (!value.empty() && fact->value != value)) continue;
    const auto same = [&](const Fact& other) {
      return other.topic == topic && other.subject == fact->subject && other.value == fact->value;
    };
    if (scene.base_run == nullptr || std::none_of(scene.base_run->facts.begin(), scene.base_run->facts.end(), same))
      places.push_back(fact->place);
  }
  return places;
}

void add_evidence(FaultClue& clue, const std::vector<Place>& places) {
  clue.evidence.insert(clue.evidence.end(), places.begin(), places.end());
}

/// A fact and the number that it gives; 0 if the log has none.
struct LoggedNumber {
  double value = 0;
  Place place;
};

template <typename Number>
LoggedNumber least_logged(const FactList& facts, Number number_of) {
  LoggedNumber least;
  for (const Fact* fact : facts) {
    const auto value = static_cast<double>(number_of(fact->value));
    if (value > 0 && (least.value == 0 || value < least.value)) least = {value, fact->place};
  }
  return least;
}

double number_or_zero(const std::string& word) { return to_number(word).value_or(0); }

LoggedNumber channels_in_log(const Run& run) {
  const LoggedNumber stated = least_logged(facts_about(run.facts, Topic::channels, "coll"), number_or_zero);
  return stated.value > 0 ? stated : least_logged(facts_about(run.facts, Topic::channels, "rings"), number_or_zero);
}

LoggedNumber nics_in_log(const Run& run) {
  return least_logged(facts_about(run.facts, Topic::nics, "IB"),
                      [](const std::string& names) { return split_blanks(names).size(); });
}

/// The words of the library's choice at the largest size for which the log has one: algorithm, then protocol.
std::pair<std::vector<std::string>, Place> choice_in_log(const Run& run) {
  const Fact* last = nullptr;
  double largest = -1;
  for (const Fact* fact : facts_about(run.facts, Topic::tuning)) {
    const std::vector<std::string_view> subject = split_blanks(fact->subject);
    if (subject.size() != 2 || subject[0] != collective_name(run)) continue;
    if (const double bytes = to_number(subject[1]).value_or(0); bytes > largest) {
      largest = bytes;
      last = fact;
    }
  }
  if (last == nullptr) return {};
  const std::vector<std::string_view> words = split_blanks(last->value);
  return {{words.begin(), words.end()}, last->place};
}

/// `part` is 0 for the algorithm and 1 for the protocol.
FaultClue choice_clue(const FaultScene& scene, std::size_t part, std::string_view variable, std::string usual) {
  FaultClue clue{.evidence = places_of_new(scene, Topic::environment, variable)};
  const auto [choice, place] = choice_in_log(scene.run);
  if (choice.size() <= part) return clue;
  clue.words = text("the {} ", choice[part]);
  if (scene.base_run != nullptr) {
    const std::vector<std::string> before = choice_in_log(*scene.base_run).first;
    if (before.size() > part) usual = before[part];
  }
  if (!equal_ignoring_case(choice[part], usual)) clue.evidence.push_back(place);
  return clue;
}

}  // namespace

int logged_channels(const Run& run) { return static_cast<int>(std::min(channels_in_log(run).value, 1024.0)); }

FaultClue missing_nics_clue(const FaultScene& scene) {
  const LoggedNumber now = nics_in_log(scene.run);
  const double usual =
      scene.base_run != nullptr ? nics_in_log(*scene.base_run).value : scene.machine.shape.nics_per_node;
  // A NIC that is listed may still be idle, so a full list refutes nothing.
  return now.value > 0 && now.value < usual ? FaultClue{.evidence = {now.place}} : FaultClue{};
}

FaultClue slow_network_clue(const FaultScene& scene) {
  FaultClue clue;
  if (!sockets_clue(scene).evidence.empty()) return clue;
  // Healthy PCIe nodes often send without GPUDirect RDMA.
  clue.evidence = places_of_new(scene, Topic::gpudirect, scene.base_run != nullptr ? "" : "receive", "off");
  const Level* network = scene.network();
  if (network == nullptr) return clue;
  constexpr double bytes_per_megabit = 1e6 / 8;
  const auto speed_of = [](const Run& run) {
    return least_logged(facts_about(run.facts, Topic::nic_speed), number_or_zero);
  };
  const LoggedNumber now = speed_of(scene.run);
  const double usual = scene.base_run != nullptr ? speed_of(*scene.base_run).value
                                                 : network->bytes_per_second / network->efficiency / bytes_per_megabit;
  if (now.value > 0 && now.value < 0.9 * usual) clue.evidence.push_back(now.place);
  return clue;
}

FaultClue sockets_clue(const FaultScene& scene) {
  FaultClue clue{.evidence = places_of_new(scene, Topic::transport, "", "NET/Socket")};
  add_evidence(clue, places_of_new(scene, Topic::network, "", "Socket"));
  add_evidence(clue, places_of_new(scene, Topic::provider, "", "tcp"));
  clue.refuted = clue.evidence.empty() && (find_value(scene.run.facts, Topic::network, "IB") != nullptr ||
                                           find_value(scene.run.facts, Topic::transport, "NET/IB") != nullptr);
  return clue;
}

FaultClue no_p2p_clue(const FaultScene& scene) {
  FaultClue clue{.evidence = places_of_new(scene, Topic::transport, "", "SHM")};
  if (const Fact* setting = p2p_switch(scene.run))
    add_evidence(clue, places_of_new(scene, Topic::environment, setting->subject, setting->value));
  clue.refuted = clue.evidence.empty() && find_value(scene.run.facts, Topic::transport, "P2P") != nullptr;
  return clue;
}

FaultClue fewer_channels_clue(const FaultScene& scene) {
  const LoggedNumber now = channels_in_log(scene.run);
  if (now.value == 0) return {.evidence = places_of_new(scene, Topic::environment, "NCCL_MAX_NCHANNELS")};
  double usual = scene.base_run != nullptr ? channels_in_log(*scene.base_run).value : 0;
  if (usual == 0) {
    for (const Row& row : scene.healthy) usual = std::max<double>(usual, row.channels);
  }
  if (now.value >= usual) return {.refuted = true};
  return {.evidence = {now.place}, .words = text("only {} ", now.value)};
}

FaultClue other_algorithm_clue(const FaultScene& scene) {
  FaultClue clue = choice_clue(scene, 0, "NCCL_ALGO", scene.healthy.back().algorithm);
  const std::vector<Place> nvls_off = places_of_new(scene, Topic::environment, "NCCL_NVLS_ENABLE", "0");
  return nvls_off.empty() ? clue : FaultClue{.evidence = nvls_off, .words = "NVLS"};
}

FaultClue other_protocol_clue(const FaultScene& scene) {
  return choice_clue(scene, 1, "NCCL_PROTO", scene.healthy.back().protocol);
}

}  // namespace ringside
