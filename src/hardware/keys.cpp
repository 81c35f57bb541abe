#include "hardware/keys.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.h"
#include "core/units.h"
#include "hardware/nccl.h"

namespace ringside {
namespace {

constexpr Key time_key(std::string_view name) { return {name, ValueKind::seconds, 0, 3600}; }
constexpr Key rate_key(std::string_view name) { return {name, ValueKind::bandwidth, 1, 1e21}; }
constexpr Key count_key(std::string_view name, double most = most_ranks) { return {name, ValueKind::count, 1, most}; }
constexpr Key ratio_key(std::string_view name) { return {name, ValueKind::number, 1, 1e4}; }

constexpr auto top_keys = std::to_array<Key>({{"name"},
                                              {"description"},
                                              count_key("nodes"),
                                              count_key("ranks_per_node"),
                                              {"hosts"},
                                              {"nodelist"},
                                              {"blocks", ValueKind::flag},
                                              {"gpu"},
                                              {"board"},
                                              {"nic"},
                                              {"stack"}});
constexpr auto pcie_keys = std::to_array<Key>({
    {"tree"},
    {"cpu"},
    rate_key("bandwidth"),
    rate_key("c2c_bandwidth"),
    {"p2p", ValueKind::flag},
    {"gpudirect", ValueKind::flag},
});
constexpr auto host_keys = std::to_array<Key>({
    {"name"},
    {"model"},
    count_key("per_node"),
    count_key("cores"),
    {"flops", ValueKind::number, 1, 1e21},
    rate_key("add_bandwidth"),
    rate_key("memory_bandwidth"),
    rate_key("copy_bandwidth"),
    time_key("memory_latency"),
});
constexpr auto level_keys = std::to_array<Key>({
    {"size", ValueKind::shape},
    {"topology"},
    rate_key("bandwidth"),
    {"efficiency", ValueKind::number, 1e-3, 1},
    time_key("latency"),
    count_key("nics", 256),
    {"routing"},
    {"seed", ValueKind::count, 0, 2e9},
    {"reduction", ValueKind::flag},
    time_key("reduction_latency"),
    rate_key("trunk_bandwidth"),
    time_key("trunk_latency"),
    count_key("queue_pairs", 128),
    {"radix", ValueKind::count, 4, 65536},
    {"downlink_share", ValueKind::number, 1e-3, 1},
    ratio_key("oversubscription"),
    count_key("nodes_per_leaf"),
    count_key("leaves_per_pod"),
    ratio_key("pod_oversubscription"),
    count_key("nodes_per_router"),
    count_key("routers_per_group", 1024),
    time_key("global_latency"),
    {"gateway", ValueKind::count, 0, most_ranks},
    {"links", ValueKind::list},
    rate_key("link_bandwidth"),
});
constexpr auto tree_keys = std::to_array<Key>({rate_key("bandwidth"), time_key("latency")});
constexpr auto software_keys = std::to_array<Key>({
    time_key("call_overhead"),
    time_key("send_overhead"),
    time_key("receive_overhead"),
    {"eager_limit", ValueKind::bytes},
    {"eager_efficiency", ValueKind::number, 1e-3, 1},
    time_key("rendezvous_latency"),
    rate_key("flow_bandwidth"),
    {"header", ValueKind::bytes, 0, 1 << 20},
    {"library", ValueKind::list},
    {"replay", ValueKind::list},
});
constexpr auto fault_keys = std::to_array<Key>({
    {"slow_link", ValueKind::list},
    {"dead_link", ValueKind::list},
    {"dead_nic", ValueKind::list},
    {"slow_rank", ValueKind::list},
    {"slow_node", ValueKind::list},
});

std::span<const Key> nccl_section_keys() {
  static NcclLibrary unused;
  static const std::vector<NcclKey> table = nccl_keys(unused);
  static const std::vector<Key> keys = [] {
    std::vector<Key> all = {{"generation"},
                            {"version"},
                            {"algo"},
                            {"proto"},
                            {"network_algo"},
                            {"network_proto"},
                            {"p2p_level"},
                            {"net_gdr_level"},
                            {"p2p_disable", ValueKind::flag},
                            {"shm_disable", ValueKind::flag},
                            {"pxn_disable", ValueKind::flag},
                            {"nvls_enable", ValueKind::count, 0, 2},
                            {"cross_nic", ValueKind::count, 0, 2},
                            {"pat_enable", ValueKind::count, 0, 2},
                            {"min_nchannels", ValueKind::count, 0, 1e6},
                            {"max_nchannels", ValueKind::count, 0, 1e6},
                            count_key("sm", 999)};
    for (const NcclKey& key : table) {
      using enum NcclKey::Unit;
      all.push_back(key.unit == seconds     ? time_key(key.name)
                    : key.unit == bandwidth ? rate_key(key.name)
                    : key.unit == bytes     ? Key{key.name, ValueKind::bytes}
                    : key.unit == fraction  ? Key{key.name, ValueKind::number, 1e-3, 1}
                    : key.unit == ratio     ? Key{key.name, ValueKind::number, 0.01, 100}
                    : key.unit == count     ? count_key(key.name)
                                            : Key{key.name, ValueKind::flag});
    }
    return all;
  }();
  return keys;
}

struct Scale {
  std::string_view unit;
  double factor;
};
constexpr auto time_scales = std::to_array<Scale>({{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}});
constexpr auto rate_scales = std::to_array<Scale>({{"B/s", 1}, {"MB/s", 1e6}, {"GB/s", 1e9}, {"TB/s", 1e12}});

std::string scaled_text(double value, std::span<const Scale> scales, int digits) {
  const Scale* best = scales.data();
  for (const Scale& scale : scales) {
    if (value >= scale.factor) best = &scale;
  }
  return text("{:.{}g}{}", value / best->factor, digits, best->unit);
}

}  // namespace

std::span<const Key> keys_of(std::string_view section) {
  if (section.empty()) return top_keys;
  if (section == "host") return host_keys;
  if (section.starts_with("levels.")) return level_keys;
  if (section == "tree_network") return tree_keys;
  if (section == "software") return software_keys;
  if (section == "nccl") return nccl_section_keys();
  if (section == "pcie") return pcie_keys;
  if (section == "faults") return fault_keys;
  return {};
}

const Key* key_at(std::string_view path) {
  const std::size_t dot = path.rfind('.');
  const std::string_view name = path.substr(dot + 1);
  for (const Key& key : keys_of(dot == std::string_view::npos ? "" : path.substr(0, dot))) {
    if (key.name == name) return &key;
  }
  return nullptr;
}

std::vector<std::string> possible_paths(const MachineSpec& spec) {
  std::vector<std::string> sections = {"", "host"};
  for (const std::string& level : spec.level_names()) sections.push_back("levels." + level);
  sections.insert(sections.end(), {"tree_network", "software", "faults"});
  if (Section(spec, "nccl").exists()) sections.insert(sections.end(), {"nccl", "pcie"});
  std::vector<std::string> paths;
  for (const std::string& section : sections) {
    for (const Key& key : keys_of(section))
      paths.push_back(text("{}{}{}", section, section.empty() ? "" : ".", key.name));
  }
  return paths;
}

double parse_value(ValueKind kind, std::string_view word) {
  if (kind == ValueKind::seconds) return parse_seconds(word);
  if (kind == ValueKind::bandwidth) return parse_bandwidth(word);
  if (kind == ValueKind::bytes) return static_cast<double>(parse_size(word));
  const bool percent = kind == ValueKind::number && word.ends_with('%');
  const std::size_t colon = kind == ValueKind::number && !percent ? word.find(':') : std::string_view::npos;
  std::optional<double> number = to_number(trim(word.substr(0, std::min(colon, word.size() - percent))));
  if (number && colon != std::string_view::npos) {
    const double divisor = to_number(trim(word.substr(colon + 1))).value_or(0);
    if (divisor <= 0) throw InputError(text("{} is not a ratio such as 3:1 or 3:2", in_quotes(word)));
    *number /= divisor;
  }
  if (!number || (kind == ValueKind::count && *number != std::floor(*number))) {
    throw InputError(text("{} is not a {}number", in_quotes(word), kind == ValueKind::count ? "whole " : ""));
  }
  return percent ? *number / 100 : *number;
}

std::string value_text(ValueKind kind, double value, int digits) {
  if (kind == ValueKind::seconds) return scaled_text(value, time_scales, digits);
  if (kind == ValueKind::bandwidth) return scaled_text(value, rate_scales, digits);
  return kind == ValueKind::number ? text("{:.{}g}", value, digits) : text("{:.0f}", value);
}

}  // namespace ringside
