#include "analysis/check/guess.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/check/facts.h"
#include "analysis/check/plateau.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/machine/load.h"
#include "formats/machine/logged_settings.h"
#include "hardware/keys.h"
#include "hardware/read_shape.h"

namespace ringside {
namespace {

constexpr double least_common_gigabits = 100;

void set_in_guess(Guess& guess, const std::string& key, const std::string& value) {
  const Setting* setting = guess.spec.find(path_of(guess.spec, key));
  const std::string before = setting != nullptr ? setting->value : "";
  if (before == value) return;
  apply(guess.spec, {key, value});
  const std::string earlier = text(" --set {}={}", key, before);
  if (const std::size_t at = guess.options.find(earlier); at != std::string::npos)
    guess.options.erase(at, earlier.size());
  guess.options += text(" --set {}={}", key, value);
}

int nic_count_of(const Guess& guess) { return read_shape(guess.spec).nics_per_node; }

double slot_rate_of(const Guess& guess) { return Section(guess.spec, "levels.node").required("bandwidth"); }

double nic_gigabits_of(const Guess& guess) {
  return parse_bandwidth(guess.spec.find("constants.nic_bandwidth")->value) * 8 / 1e9;
}

/// What the evidence says of a node's NICs; 0 where it doesn't.
struct SeenNics {
  int working = 0;
  int installed = 0;  // with those that are down or slower, which may be broken or spare
  double gigabits = 0;
  std::string_view count_source = "assumed";
  std::string_view rate_source = "assumed";
  std::vector<Place> places;
  bool one_lane = false;
};

void see_listed_ports(const std::vector<NicPort>& ports, SeenNics& seen) {
  std::set<std::string_view> working;
  std::set<std::string_view> installed;
  for (const NicPort& port : ports) seen.gigabits = std::max(seen.gigabits, port.active ? port.gigabits : 0);
  for (const NicPort& port : ports) {
    if (port.active && port.gigabits == seen.gigabits) working.insert(port.device);
    installed.insert(port.device);
    seen.one_lane = seen.one_lane || (port.active && port.gigabits == seen.gigabits && port.one_lane);
  }
  seen.working = static_cast<int>(working.size());
  seen.installed = static_cast<int>(installed.size());
  seen.count_source = seen.rate_source = "from ibstat";
  seen.places.push_back(ports.front().fact->place);
}

SeenNics nics_in_evidence(const Evidence& evidence, const Guess& guess, int gpus) {
  SeenNics seen;
  if (!evidence.listed_ports.empty()) {
    see_listed_ports(evidence.listed_ports, seen);
    return seen;
  }
  if (!evidence.nccl_ports.empty()) {
    seen.working = seen.installed = static_cast<int>(evidence.nccl_ports.size());
    seen.places.push_back(evidence.nccl_ports.front().fact->place);
  } else if (evidence.nics_in_use > 0 &&
             (ranks_per_node(evidence.run) == read_shape(guess.spec).hosts_per_node || gpus == evidence.nics_in_use) &&
             evidence.via(Transport::sockets).empty()) {
    // A plugin lists no devices, so those in use stand in, provided that every GPU took part.
    seen.working = seen.installed = evidence.nics_in_use;
    seen.places.push_back(facts_about(evidence.run.facts, Topic::nic_used).front()->place);
  }
  if (seen.working > 0) seen.count_source = "from the log";
  const std::vector<NicPort>& rated = evidence.rated_ports;
  const auto fastest =
      std::max_element(rated.begin(), rated.end(), [](auto& a, auto& b) { return a.gigabits < b.gigabits; });
  if (fastest != rated.end()) {
    seen.gigabits = fastest->gigabits;
    seen.rate_source = "from the log";
    seen.places.push_back(fastest->fact->place);
  } else if (evidence.slingshot) {
    seen.gigabits = 200;
    seen.rate_source = "as on Slingshot 11";
  } else if (evidence.efa && guess.spec.find("nic")->value.starts_with("efa")) {
    seen.gigabits = nic_gigabits_of(guess);
    seen.rate_source = "as on EFA";
  }
  return seen;
}

/// The divisor of the GPUs that is nearest to `nics`, or the one below. Seven NICs are eight of which one has failed.
int even_count(int nics, int gpus, bool nearest) {
  int below = std::clamp(nics, 1, gpus);
  int above = below;
  while (gpus % below != 0) --below;
  while (gpus % above != 0) ++above;
  return nearest && above - nics <= nics - below ? above : below;
}

/// Grace's link to the GPU is faster than any NIC, so that one rank may use several.
int nics_per_rank(const Evidence& evidence) {
  if (!has_grace_cpu(evidence.gpu)) return 1;
  std::map<std::string_view, int> used;
  int most = 0;
  for (const Fact* nic : facts_about(evidence.run.facts, Topic::nic_used)) {
    for (const Sighting& sighting : nic->hosts) most = std::max(most, ++used[sighting.host]);
  }
  return std::max(1, most / ranks_per_node(evidence.run).value_or(most + 1));
}

std::string value_given(const std::vector<Override>& settings, std::string_view key) {
  std::string value;
  for (const Override& change : settings) value = equal_ignoring_case(change.key, key) ? lower(change.value) : value;
  return value;
}

bool sets_constant(const Guess& guess, const std::vector<Override>& settings, std::string_view name) {
  return std::any_of(settings.begin(), settings.end(), [&](const Override& change) {
    return path_of(guess.spec, change.key).ends_with(text(".{}", name));
  });
}

/// The likeliest first.
std::vector<int> possible_counts(const SeenNics& seen, int usual, int gpus) {
  std::vector<int> counts = {seen.installed > 0 ? even_count(seen.installed, gpus, true) : usual};
  const int least = seen.working > 0 ? even_count(seen.working, gpus, false) : 1;
  while (counts.back() > least) counts.push_back(even_count(counts.back() - 1, gpus, false));
  return counts;
}

void guess_nics(const Evidence& evidence, const std::vector<Override>& settings, Guess& guess) {
  const int bundle = nics_per_rank(evidence);
  const int gpus =
      std::max(bundle * read_shape(guess.spec).hosts_per_node, guess.system.any_nics ? 0 : nic_count_of(guess));
  SeenNics seen = nics_in_evidence(evidence, guess, gpus);
  const bool rate_given = sets_constant(guess, settings, "nic_bandwidth") ||
                          sets_constant(guess, settings, "fabric.bandwidth") || !value_given(settings, "nic").empty();
  // A link that trained badly must not lower what is expected of it.
  const double least_built = guess.system.any_nics ? 0 : std::min(least_common_gigabits, nic_gigabits_of(guess) / 4);
  guess.ports_too_slow = !rate_given && seen.gigabits > 0 && (seen.gigabits < least_built || seen.one_lane);
  if (guess.ports_too_slow) {
    seen.gigabits = 0;
    seen.rate_source = "assumed";
  }
  // NCCL_IB_HCA often leaves out the NICs of storage. Where it leaves very few, it may hide most of the rails too.
  const int usual = std::min(nic_count_of(guess), ranks_per_node(evidence.run).value_or(0));
  if (evidence.setting("NCCL_IB_HCA") != nullptr && evidence.listed_ports.empty() && !guess.system.any_nics &&
      seen.working > 0 && 4 * seen.working <= usual) {
    seen.installed = nic_count_of(guess);
    seen.count_source = "through NCCL_IB_HCA";
  }
  guess.nic_counts = possible_counts(seen, guess.system.any_nics ? 1 : nic_count_of(guess), gpus);
  guess.nic_gigabits = {seen.gigabits > 0 ? seen.gigabits : nic_gigabits_of(guess)};
  while (seen.gigabits == 0 && guess.nic_gigabits.back() >= 2 * least_common_gigabits)
    guess.nic_gigabits.push_back(guess.nic_gigabits.back() / 2);
  const bool count_given = sets_constant(guess, settings, "nics");
  if (count_given) guess.nic_counts = {nic_count_of(guess)};
  if (rate_given) guess.nic_gigabits = {nic_gigabits_of(guess)};
  guess.nics_known = (count_given || seen.working > 0) && (rate_given || seen.gigabits > 0);
  const bool as_seen = seen.working == 0 || seen.working == guess.nic_counts.front();
  guess.assumptions.push_back(text("{} per node ({})", counted(guess.nic_counts.front(), "NIC"),
                                   count_given ? "given"
                                   : as_seen   ? std::string(seen.count_source)
                                               : text("assumed; {} seen, {}", seen.working, seen.count_source)));
  guess.assumptions.push_back(
      text("{:g} Gb/s per NIC ({})", guess.nic_gigabits.front(), rate_given ? "given" : seen.rate_source));
  guess.assumptions.push_back(text("the network stack {} ({})", guess.spec.find("stack")->value,
                                   !value_given(settings, "stack").empty() ? "given"
                                   : stack_in(evidence.run.facts).empty()  ? "assumed"
                                                                           : "from the log"));
  guess.assumptions.emplace_back("a fabric that doesn't block (assumed)");
  guess.evidence.insert(guess.evidence.end(), seen.places.begin(), seen.places.end());
  guess = with_nics(guess, guess.nic_counts.front(), guess.nic_gigabits.front());
}

/// NCCL's rings on an unknown card show the rate of its PCIe link: 12 GB/s for PCIe 3, and so on. 0 if they don't.
double logged_pcie_rate(const Evidence& evidence) {
  if (evidence.rings.fact == nullptr || evidence.nvlink_paths || spans_nodes(evidence.run)) return 0;
  const std::vector<std::string_view> words = split_blanks(evidence.rings.fact->value);
  const double gbs = evidence.rings.value * to_number(split(words.at(2), '/').front()).value_or(0);
  if (!(gbs > 1 && gbs < 100) || words.back().starts_with("XGMI") || words.back().starts_with("NVB")) return 0;
  return pcie3_bytes_per_second * (gbs <= 12 ? 1 : gbs <= 24 ? 2 : 4);
}

Guess guess_system(const Evidence& evidence, const GpuSystem& system, const std::vector<Override>& settings) {
  Guess guess{.spec = load_machine_spec(system.machine),
              .system = system,
              .options = text("--machine {}", system.machine),
              .assumptions = {evidence.gpu + " (from the log)", text("GPUs joined by {} (assumed)", system.inside)},
              .evidence = {facts_about(evidence.run.facts, Topic::gpu).front()->place}};
  set_in_guess(guess, "gpu", system.gpu);
  if (system.gpu == "card")
    set_in_guess(guess, "pcie_bandwidth", value_text(ValueKind::bandwidth, logged_pcie_rate(evidence), 6));
  const int gpus = ranks_per_node(evidence.run).value_or(0);
  if (gpus > read_shape(guess.spec).hosts_per_node) {
    set_in_guess(guess, "gpus", std::to_string(gpus));
    set_in_guess(guess, "nics", std::to_string(even_count(nic_count_of(guess), gpus, false)));
  }
  if (system.pcie_only && !evidence.via(Transport::p2p).empty() && evidence.via(Transport::host_memory).empty())
    set_in_guess(guess, "NCCL_P2P_LEVEL", "SYS");
  const bool one_node = node_count(evidence.run) == 1;
  if (nics_per_rank(evidence) > 1 && !system.rack_nvlink) set_in_guess(guess, "gpus", std::to_string(gpus));
  if (const std::string stack = stack_in(evidence.run.facts); !stack.empty() && !one_node)
    set_in_guess(guess, "stack", stack);
  for (const Override& change : settings) set_in_guess(guess, change.key, change.value);
  if (!settings.empty()) build_machine(guess.spec);
  if (!one_node) guess_nics(evidence, settings, guess);
  return guess;
}

/// Nodes of different racks share no NVLink.
Guess in_separate_racks(Guess guess) {
  set_in_guess(guess, "gpus", std::to_string(guess.system.most_gpus));
  guess.system.grade = GpuSystem::Grade::lesser;
  guess.system.inside = "NVLink within each node only, as across racks";
  return guess;
}

/// Servers put cards into slots of eight lanes or of an older generation, and several behind one switch.
Guess in_slower_slots(Guess guess, int divisor) {
  const double rate = slot_rate_of(guess) / divisor;
  set_in_guess(guess, "pcie_bandwidth", value_text(ValueKind::bandwidth, rate, 6));
  guess.system.grade = GpuSystem::Grade::lesser;
  guess.system.inside = text("PCIe links of {}", format_bandwidth(rate));
  return guess;
}

/// A bus bandwidth is the rate on each GPU's own link. If it fills a card's PCIe link, no NICs could make it higher,
/// and so it doesn't matter which the server has. NVLink bridges could, where a node has several ranks.
bool outruns_any_nics(const Evidence& evidence, const std::vector<Guess>& guesses) {
  const Guess& usual = guesses.front();
  const auto is_better = [](const Guess& guess) { return guess.system.grade == GpuSystem::Grade::better; };
  return usual.system.pcie_only && spans_nodes(evidence.run) && !usual.nics_known &&
         (ranks_per_node(evidence.run) == 1 || std::none_of(guesses.begin(), guesses.end(), is_better)) &&
         plateau_of(curve_of(evidence.run)) >= full_share_of_slot * slot_rate_of(usual) / 1e9;
}

/// Each card has a NIC beside it that is as fast as its slot allows, and reaches all the others directly.
Guess with_best_nics(const Evidence& evidence, const Guess& usual, const std::vector<Override>& settings) {
  const double gigabits = least_common_gigabits * slot_rate_of(usual) / pcie3_bytes_per_second;
  std::vector<Override> best = {{"nics", std::to_string(read_shape(usual.spec).hosts_per_node)},
                                {"nic_bandwidth", text("{:g}Gb/s", gigabits)},
                                {"NCCL_P2P_LEVEL", "SYS"},
                                {"NCCL_NET_GDR_LEVEL", "SYS"}};
  best.insert(best.end(), settings.begin(), settings.end());
  Guess guess = guess_system(evidence, system_of(usual.system.gpu, "pcie-switched", GpuSystem::Grade::usual), best);
  std::erase_if(guess.assumptions, [](const std::string& one) { return mentions(one, " NIC"); });
  guess.assumptions.emplace_back("NICs that keep up with the cards' PCIe links (from the speed, which fills those)");
  return guess;
}

/// Cards on one node that are too fast for copies through host memory reach each other directly. NCCL does that by
/// itself on some CPUs, and sites often ask for it on the others.
void allow_p2p_if_faster(const Evidence& evidence, const std::vector<Override>& settings, Guess& guess) {
  constexpr double most_share_through_memory = 0.55;  // of a card's PCIe link; public logs reach 0.52
  const auto sets_p2p = [](const Override& change) { return mentions(change.key, "p2p"); };
  if (!guess.system.pcie_only || node_count(evidence.run) != 1 || !evidence.via(Transport::host_memory).empty() ||
      !evidence.via(Transport::p2p).empty() || !offers_gpudirect(evidence.gpu) ||
      std::ranges::any_of(settings, sets_p2p) ||
      plateau_of(curve_of(evidence.run)) <= most_share_through_memory * slot_rate_of(guess) / 1e9)
    return;
  set_in_guess(guess, "NCCL_P2P_LEVEL", "SYS");
  guess.assumptions.emplace_back("direct transfers between the cards (from the speed, which host memory can't give)");
}

std::vector<GpuSystem> systems_that_fit(const Evidence& evidence, const std::vector<Override>& settings) {
  std::string stack = value_given(settings, "stack");
  if (stack.empty() && node_count(evidence.run) != 1) stack = stack_in(evidence.run.facts);
  std::vector<GpuSystem> systems = systems_with(evidence.gpu, stack, ranks_per_node(evidence.run) == 1);
  if (systems.empty() && !evidence.gpu.empty() && !has_nvlink(evidence.gpu) && logged_pcie_rate(evidence) > 0)
    systems = {system_of("card", "pcie-server", GpuSystem::Grade::usual)};
  // A server with many NICs has them on switches, beside the cards.
  constexpr std::int64_t many_nics = 4;
  const std::int64_t nics = to_integer(value_given(settings, "nics")).value_or(std::ssize(evidence.nccl_ports));
  if (!systems.empty() && systems.front().pcie_only && nics >= many_nics)
    systems.front() = system_of(systems.front().gpu, "pcie-switched", GpuSystem::Grade::usual);
  return systems;
}

}  // namespace

Guess with_nics(Guess guess, int count, double gigabits) {
  if (count != nic_count_of(guess)) set_in_guess(guess, "nics", std::to_string(count));
  if (gigabits != nic_gigabits_of(guess)) set_in_guess(guess, "nic_bandwidth", text("{:g}Gb/s", gigabits));
  return guess;
}

std::vector<Guess> guess_machines(const Evidence& evidence, const std::vector<Override>& settings) {
  std::vector<Guess> guesses;
  for (const GpuSystem& system : systems_that_fit(evidence, settings)) {
    if (ranks_per_node(evidence.run).value_or(1) > system.most_gpus) continue;
    try {
      guesses.push_back(guess_system(evidence, system, settings));
    } catch (const InputError&) {
      // The other machines are only alternatives, and may lack a key that the usual one has.
      if (guesses.empty() && !settings.empty()) throw;
    }
  }
  if (evidence.nvlink_paths && guesses.size() > 1 && guesses.front().system.pcie_only) guesses.erase(guesses.begin());
  if (!guesses.empty() && outruns_any_nics(evidence, guesses))
    return {with_best_nics(evidence, guesses.front(), settings)};
  if (!guesses.empty() && guesses.front().system.rack_nvlink && spans_nodes(evidence.run) &&
      evidence.via(Transport::mnnvl).empty())
    guesses.push_back(in_separate_racks(guesses.front()));
  if (!guesses.empty() && guesses.front().system.pcie_only &&
      !sets_constant(guesses.front(), settings, "pcie_bandwidth")) {
    for (const int divisor : {2, 4}) guesses.push_back(in_slower_slots(guesses.front(), divisor));
  }
  if (!guesses.empty()) allow_p2p_if_faster(evidence, settings, guesses.front());
  return guesses;
}

}  // namespace ringside
