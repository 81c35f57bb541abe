#include "analysis/plan/settings.h"

#include <algorithm>
#include <set>

#include "analysis/check/facts.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "schedules/nccl/exchange.h"

namespace ringside {
namespace {

// Subjects of Topic::note.
constexpr const char* planned_variable_note = "planned variable";
constexpr const char* planned_nics_note = "planned NICs";

constexpr std::int64_t most_default_channels = 32;

std::string setting_in(const Environment& environment, std::string_view name) {
  return lower(trim(variable_in(environment, name).value_or("")));
}

bool is_level_off(const Environment& environment, std::string_view name) {
  const std::string level = setting_in(environment, name);
  return level == "0" || level == "loc";
}

bool is_p2p_off(const Environment& environment) {
  return setting_in(environment, "NCCL_P2P_DISABLE") == "1" || is_level_off(environment, "NCCL_P2P_LEVEL");
}

bool is_gdr_off(const Environment& environment) {
  return is_level_off(environment, "NCCL_NET_GDR_LEVEL") || is_level_off(environment, "NCCL_IB_GDR_LEVEL");
}

bool asks_for_sockets(const Environment& environment) {
  return setting_in(environment, "NCCL_IB_DISABLE") == "1" || setting_in(environment, "NCCL_NET") == "socket";
}

/// Zero if there is none.
int channel_limit(const Environment& environment) {
  std::int64_t limit = most_default_channels;
  for (const char* name : {"NCCL_MAX_NCHANNELS", "NCCL_MAX_NRINGS", "NCCL_MAX_CTAS"}) {
    if (const std::int64_t value = to_integer(setting_in(environment, name)).value_or(0); value > 0)
      limit = std::min(limit, value);
  }
  return limit < most_default_channels ? static_cast<int>(limit) : 0;
}

/// The model takes one choice or all. Of a list it takes one that is sure to be there: NCCL leaves it only for a
/// faster.
void allow_for_lists(const Environment& environment, FitCase& job) {
  const Collective collective = job.request.collective;
  const std::vector<std::string> algorithms = allowed_algorithms(setting_in(environment, "NCCL_ALGO"));
  const std::vector<std::string> protocols = allowed_protocols(setting_in(environment, "NCCL_PROTO"), collective);
  const auto has = [](const std::vector<std::string>& names, std::string_view name) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  if (collective == Collective::allreduce && !algorithms.empty()) {
    if (algorithms.size() == 1 || has(algorithms, "ring") != has(algorithms, "tree"))
      job.request.algorithm = algorithms.front();
    if (!has(algorithms, job.nodes > 1 ? "nvlstree" : "nvls")) job.overrides.push_back({"nccl.nvls", "false"});
  }
  if (is_nccl_exchange(collective) || protocols.empty()) return;
  if (protocols.size() == 1 || !has(protocols, "Simple")) job.request.protocol = protocols.back();
  if (!has(protocols, "LL128")) job.overrides.push_back({"nccl.ll128", "false"});
}

bool uses_verbs(const Environment& environment) {
  const std::string network = setting_in(environment, "NCCL_NET");
  if (asks_for_sockets(environment)) return false;
  if (!network.empty()) return network.starts_with("ib");
  const std::string plugin = setting_in(environment, "NCCL_NET_PLUGIN");
  if (!plugin.empty()) return plugin == "none";
  const std::string libraries = setting_in(environment, "LD_LIBRARY_PATH") + setting_in(environment, "LD_PRELOAD");
  return !mentions(libraries, "ofi-nccl") && std::none_of(environment.begin(), environment.end(), [](const auto& one) {
    return one.first.starts_with("FI_") || one.first.starts_with("OFI_NCCL_");
  });
}

/// A driver's name, or a name by PCI address that ends before its slot: ibp1 selects ibp12s0 and ibp154s0.
bool is_device_prefix(std::string_view device) {
  if (!is_digit(device.back()) || device == "mlx4" || device == "mlx5" || device == "hfi1") return true;
  const std::string name = lower(device);
  return (name.starts_with("ibp") || name.starts_with("rocep")) && name.find('s') == std::string::npos;
}

}  // namespace

std::string allow_for(const Environment& environment, FitCase& job) {
  if (environment.empty()) return "";
  allow_for_lists(environment, job);
  if (setting_in(environment, "NCCL_NVLS_ENABLE") == "0") job.overrides.push_back({"nccl.nvls", "false"});
  if (setting_in(environment, "NCCL_PXN_DISABLE") == "1" || setting_in(environment, "NCCL_P2P_PXN_LEVEL") == "0")
    job.overrides.push_back({"nccl.pxn", "false"});
  job.request.channels = channel_limit(environment);
  job.without_mnnvl = setting_in(environment, "NCCL_MNNVL_ENABLE") == "0";
  if (is_p2p_off(environment) && job.ranks > job.nodes)
    return "the plan switches peer-to-peer off (NCCL_P2P_DISABLE or NCCL_P2P_LEVEL), and copies through host memory "
           "differ too much between servers to be judged";
  if (is_gdr_off(environment) && job.nodes > 1)
    return "the plan switches GPUDirect RDMA off (NCCL_NET_GDR_LEVEL), and copies through host memory differ too much "
           "between servers to be judged";
  return "";
}

std::optional<int> nics_named_in(const Environment& environment) {
  const std::string typed = variable_in(environment, "NCCL_IB_HCA").value_or("");
  std::string_view list = typed;
  const bool exact = list.starts_with('=');
  if (exact) list.remove_prefix(1);
  if (list.starts_with('^') || !uses_verbs(environment)) return std::nullopt;
  std::set<std::string_view> entries;
  for (const std::string_view entry : split(list, ',')) {
    const std::string_view device = entry.substr(0, entry.find(':'));
    if (device.empty()) continue;
    if (mentions(device, "bond") || (!exact && is_device_prefix(device))) return std::nullopt;
    entries.insert(entry);
  }
  return entries.empty() ? std::nullopt : std::optional(static_cast<int>(entries.size()));
}

std::optional<int> nics_in_use(const Environment& environment, const Run& run) {
  const std::optional<int> named = nics_named_in(environment);
  const FactList networks = facts_about(run.facts, Topic::network);
  const auto is_verbs = [](const Fact* fact) { return fact->value.starts_with("IB"); };
  const bool other = networks.empty() ? !facts_about(run.facts, Topic::provider).empty()
                                      : std::none_of(networks.begin(), networks.end(), is_verbs);
  if (!named || other) return std::nullopt;
  int nics = *named;
  for (const Fact* list : facts_about(run.facts, Topic::nics, "IB"))
    nics = std::max(nics, static_cast<int>(compute_ports(*list).size()));
  return nics;
}

void note_plan(Run& run, const Environment& environment, std::optional<int> nics) {
  for (const auto& [name, value] : environment)
    run.facts.push_back({Topic::note, planned_variable_note, text("{}={}", name, value), run.place});
  if (nics) run.facts.push_back({Topic::note, planned_nics_note, std::to_string(*nics), run.place});
}

void forget_plan(Run& run) {
  std::erase_if(run.facts, [](const Fact& fact) {
    return fact.topic == Topic::note && (fact.subject == planned_variable_note || fact.subject == planned_nics_note);
  });
}

Environment planned_variables_of(const Run& run) {
  Environment environment;
  for (const Fact* fact : facts_about(run.facts, Topic::note, planned_variable_note)) {
    const std::size_t sign = fact->value.find('=');
    environment.emplace_back(fact->value.substr(0, sign), fact->value.substr(sign + 1));
  }
  return environment;
}

std::string allow_for_plan(const Run& run, FitCase& job) {
  if (const auto nics = to_integer(value_of(run.facts, Topic::note, planned_nics_note)))
    job.most_nics = static_cast<int>(std::clamp<std::int64_t>(*nics, 1, most_ranks));
  return allow_for(planned_variables_of(run), job);
}

bool is_asked_for(Code code, const Environment& environment) {
  const auto is_set = [&](std::string_view name) { return !setting_in(environment, name).empty(); };
  switch (code) {
    case Code::slower_algorithm:
      return is_set("NCCL_ALGO") || is_set("NCCL_PROTO");
    case Code::nvls_off:
      return setting_in(environment, "NCCL_NVLS_ENABLE") == "0" || is_set("NCCL_ALGO");
    case Code::fewer_channels:
      return channel_limit(environment) > 0;
    case Code::p2p_off:
      return is_p2p_off(environment);
    case Code::gdr_off:
      return is_gdr_off(environment);
    case Code::mnnvl_off:
      return setting_in(environment, "NCCL_MNNVL_ENABLE") == "0";
    case Code::socket_fallback:
      return asks_for_sockets(environment);
    default:
      return false;
  }
}

}  // namespace ringside
