#include "formats/machine/logged_settings.h"

#include <algorithm>

#include "core/text.h"
#include "core/units.h"
#include "hardware/read_nccl.h"

namespace ringside {

std::string stack_in(const std::vector<Fact>& facts) {
  struct Sign {
    Topic topic;
    std::string_view words;
    const char* stack;
  };
  static constexpr Sign signs[] = {
      {Topic::provider, "efa", "efa"},      {Topic::provider, "cxi", "slingshot"},
      {Topic::network, "fastrak", "tcpxo"}, {Topic::plugin, "fastrak", "tcpxo"},
      {Topic::network, "tcpxo", "tcpxo"},   {Topic::network, "tcpx", "tcpx"},
      {Topic::plugin, "tcpx", "tcpx"},      {Topic::nics, "/ib", "infiniband"},
      {Topic::nics, "/roce", "roce"},       {Topic::port, " infiniband", "infiniband"},
      {Topic::port, " ethernet", "roce"},
  };
  for (const Sign& sign : signs) {
    std::size_t with = 0;
    std::size_t on_ethernet = 0;
    for (const Fact* fact : facts_about(facts, sign.topic)) {
      const std::string value = lower(fact->value);
      if (value.starts_with("down")) continue;
      for (std::size_t at = value.find(sign.words); at != std::string::npos; at = value.find(sign.words, at + 1))
        ++with;
      for (std::size_t at = value.find("/roce"); at != std::string::npos; at = value.find("/roce", at + 1))
        ++on_ethernet;
    }
    // Of two kinds of ports, the fewer serve storage.
    if (with > 0 && with >= on_ethernet) return sign.stack;
  }
  return {};
}

std::vector<Override> launch_settings_in(const std::vector<Fact>& facts) {
  std::vector<Override> settings;
  if (const std::string version = value_of(facts, Topic::library_version);
      parse_nccl_version(version) < 30000 && parse_nccl_version(version))
    settings.push_back({"nccl.version", version});
  const auto add_count = [&](const char* key, const std::string& value, int least, int most) {
    if (to_integer(value) >= least && to_integer(value) <= most) settings.push_back({key, value});
  };
  // The threads of one process take turns in the driver, as the GPUs of one thread do.
  const auto count_of = [&](const char* setting, int otherwise) {
    return std::clamp<std::int64_t>(to_integer(value_of(facts, Topic::setting, setting)).value_or(otherwise), 0, 1024);
  };
  add_count("nccl.gpus_per_thread", std::to_string(count_of("nGpus", 0) * count_of("nThread", 1)), 1, most_ranks);
  add_count("nccl.cross_nic", value_of(facts, Topic::environment, "NCCL_CROSS_NIC"), 0, 2);
  add_count("nccl.min_nchannels", value_of(facts, Topic::environment, "NCCL_MIN_NCHANNELS"), 1, 1024);
  for (const char* variable : {"NCCL_P2P_LEVEL", "NCCL_NET_GDR_LEVEL"}) {
    const std::string level = value_of(facts, Topic::environment, variable);
    if (find_path_level(level) > PathType::pxb) settings.push_back({"nccl." + lower(variable).substr(5), level});
  }
  return settings;
}

}  // namespace ringside
