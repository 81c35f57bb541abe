#include "analysis/plan/learnt_design.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/check/gpu_systems.h"
#include "analysis/evidence.h"
#include "analysis/plan/settings.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/scan.h"
#include "formats/machine/load.h"
#include "formats/plans/manifest_file.h"
#include "hardware/keys.h"
#include "hardware/read_shape.h"

namespace ringside {
namespace {

/// The NICs that a job's GPUs have in each node.
struct NodeNics {
  int count = 0;
  double gigabits = 0;

  double total() const { return count * gigabits; }
  std::string words() const { return text("{} of {:g} Gb/s", counted(count, "NIC"), gigabits); }
};

NodeNics nics_for_gpus(const MachineSpec& spec, int gpus) {
  return {read_shape(spec).nics_for(gpus), parse_bandwidth(spec.find("constants.nic_bandwidth")->value) * 8 / 1e9};
}

/// The most that a port of the cards in use can carry, by ibstat's "CA type"; 0 if unknown.
double gigabits_of_cards(const std::string& listing, const Evidence& evidence, double rate) {
  // ConnectX-4, 5, 5 Ex, 6, 7 and 8, and BlueField-3: their PCI device numbers and rates, recalled from NVIDIA's lists.
  const std::map<std::string_view, double> cards = {{"MT4115", 100}, {"MT4119", 100}, {"MT4121", 100}, {"MT4123", 200},
                                                    {"MT4129", 400}, {"MT4131", 800}, {"MT41692", 400}};
  std::ifstream file(listing);
  std::string device;
  double most = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("CA '")) device = text("{}:", scan::before(scan::after(line, "'"), "'"));
    const auto card = cards.find(scan::word_after(line, "CA type: "));
    const auto is_in_use = [&](const NicPort& port) {
      return port.active && port.gigabits == rate && port.device.starts_with(device);
    };
    if (card != cards.end() && std::any_of(evidence.listed_ports.begin(), evidence.listed_ports.end(), is_in_use))
      most = std::max(most, card->second);
  }
  return most;
}

int lines_in(const std::string& path) {
  std::ifstream file(path);
  return static_cast<int>(std::count(std::istreambuf_iterator<char>(file), {}, '\n'));
}

int gpus_of_case(const Case& one) { return one.ranks() / one.nodes; }

/// Of the cases across nodes that only a guess can pass, the one with the most GPUs and the best NICs. Null for none.
const CheckedCase* best_guessed_case(const std::vector<CheckedCase>& cases) {
  const bool any_threshold =
      std::any_of(cases.begin(), cases.end(), [](auto& one) { return one.threshold_gbs.has_value(); });
  const CheckedCase* best = nullptr;
  std::tuple<int, double> most;
  for (const CheckedCase& one : cases) {
    const Case& planned = *one.planned;
    const Judgement* main = one.main_run();
    // A typed threshold is for whole nodes, and speaks for their rails too.
    const bool typed = one.threshold_gbs || (any_threshold && !planned.gpus.empty());
    if (main == nullptr || !main->guessed || planned.nodes == 1 || planned.retest || typed) continue;
    const std::tuple merit(gpus_of_case(planned), nics_for_gpus(*main->guessed, gpus_of_case(planned)).total());
    if (best != nullptr && merit <= most) continue;
    best = &one;
    most = merit;
  }
  return best;
}

}  // namespace

Findings doubts_about_design(const Manifest& manifest, const CheckedCases& checked, const CheckOptions& options) {
  const CheckedCase* best = best_guessed_case(checked.cases);
  if (best == nullptr) return {};
  const Judgement& judged = *best->main_run();
  std::vector<Override> settings = settings_of(manifest);
  settings.insert(settings.end(), options.guess_settings.begin(), options.guess_settings.end());
  const auto is_given = [&](std::string_view ending) {
    return std::any_of(settings.begin(), settings.end(), [&](const Override& change) {
      return ("." + path_of(*judged.guessed, change.key)).ends_with(ending);
    });
  };
  const int gpus = gpus_of_case(*best->planned);
  const Evidence evidence(judged.run);
  const NodeNics seen = nics_for_gpus(*judged.guessed, gpus);
  const double of_cards = gigabits_of_cards(manifest.path_of(learnt_ports_name), evidence, seen.gigabits);
  const bool any_nics = system_of("", judged.machine, GpuSystem::Grade::usual).any_nics;
  const int idle_cards = seen.count < gpus ? lines_in(manifest.path_of(idle_cards_name)) : 0;
  const NodeNics usual = any_nics ? NodeNics{seen.count + idle_cards, std::max(of_cards, seen.gigabits)}
                                  : nics_for_gpus(load_machine_spec(judged.machine), gpus);
  const bool listed = nics_named_in(best->planned->environment).has_value();
  const bool fewer = seen.count < usual.count && !is_given(".nics") && !listed;
  // A card that runs at its highest rate has no fault.
  const bool slower = seen.gigabits < usual.gigabits && seen.gigabits != of_cards && !is_given(".nic_bandwidth") &&
                      !is_given(".fabric.bandwidth") && !is_given(".nic");
  if (seen.total() >= usual.total() || (!fewer && !slower)) return {};

  std::vector<std::string> signs;
  if (!any_nics) signs.push_back(text("such a node usually has {}", usual.words()));
  if (of_cards > seen.gigabits) signs.push_back(text("cards of their type can give {:g} Gb/s", of_cards));
  if (idle_cards > 0) signs.push_back(text("lspci shows {} without a driver", counted(idle_cards, "more NIC")));
  if (!evidence.down_ports.empty())
    signs.push_back(text("ibstat shows {} down", counted(std::ssize(evidence.down_ports), "port")));
  return {
      {Code::missing_hardware,
       Severity::warning,
       text("No node was seen to have more than {} for {}, but {}. That is their design, or a fault that all share.",
            seen.words(), counted(gpus, "GPU"), join(signs, ", and ")),
       text("If they were built so: ringside check {} --set nics={} --set nic_bandwidth={:g}Gb/s. Otherwise look at "
            "the NICs' driver and firmware, the cables and the switches' port settings.",
            shell_word(manifest.folder), read_shape(*judged.guessed).nics_per_node, seen.gigabits),
       {evidence.listed_ports.empty() ? judged.run.place : evidence.listed_ports.front().fact->place}}};
}

}  // namespace ringside
